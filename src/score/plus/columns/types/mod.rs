//! The types of column: how the values of each are read, and the comparison levels at which two of them agree.

mod code;
pub(super) mod date;
pub(super) mod email;
mod level;
pub(super) mod name;
pub(super) mod number;
mod phone;
mod position;
#[cfg(test)]
mod tests;
mod text;

use self::date::Date;
pub(super) use self::level::Level;
use self::name::Name;
use self::phone::Phone;
use self::position::Position;
use crate::score::ColumnType;
use crate::score::plus::terms::Terms;
use crate::score::plus::values::Value as Text;
use crate::text::fingerprint;

/// Places in one cube of this side, in metres, are candidates of each other.
const BLOCKING_CELL: f64 = 200.0;

/// The level of two names of which one stands in another name column of the other record.
pub(super) const SWAPPED_NAME: usize = name::Agreement::Swapped as usize;

/// A value that has been read as its column's type.
pub(super) enum Value {
    Name(Name),
    Email(Box<str>),
    Phone(Phone),
    Date(Date),
    Number(f64),
    Code(Box<str>),
    Position(Position),
    Text(Text),
}

pub(super) fn levels(kind: ColumnType) -> &'static [Level] {
    match kind {
        ColumnType::Name => name::LEVELS,
        ColumnType::Email => email::LEVELS,
        ColumnType::Phone => phone::LEVELS,
        ColumnType::Date | ColumnType::Dmy | ColumnType::Mdy => date::LEVELS,
        ColumnType::Number | ColumnType::DecimalPoint | ColumnType::DecimalComma => number::LEVELS,
        ColumnType::Code => code::LEVELS,
        ColumnType::Latitude | ColumnType::Longitude => position::LEVELS,
        ColumnType::List => text::LIST_LEVELS,
        ColumnType::Text => text::LEVELS,
    }
}

impl Value {
    /// Returns None for a cell that says nothing, or that is not of the type. `longitude` goes with a latitude.
    pub(super) fn parse(kind: ColumnType, cell: &str, longitude: Option<&str>, day_first: bool) -> Option<Self> {
        let degrees = |cell: &str| number::parse(cell).filter(|degrees| degrees.abs() <= 360.0);
        Some(match kind {
            ColumnType::Name => Self::Name(Name::parse(cell)?),
            ColumnType::Email => Self::Email(email::parse(cell)?),
            ColumnType::Phone => Self::Phone(Phone::parse(cell)?),
            ColumnType::Date | ColumnType::Dmy | ColumnType::Mdy => Self::Date(Date::parse(cell, day_first)?),
            ColumnType::Number | ColumnType::DecimalPoint | ColumnType::DecimalComma => {
                Self::Number(number::parse(cell)?)
            }
            ColumnType::Code => Self::Code(code::parse(cell)?),
            ColumnType::Latitude => {
                Self::Position(Position::new(degrees(cell)?, longitude.map_or(Some(0.0), degrees)?)?)
            }
            ColumnType::Longitude => Self::Position(Position::new(0.0, degrees(cell)?)?),
            ColumnType::List | ColumnType::Text => Self::Text(Text::new(Terms::new(cell))?),
        })
    }

    /// A hash that equal values share, however they are spelled.
    pub(super) fn key(&self) -> u64 {
        match self {
            Self::Name(name) => name.key,
            Self::Email(text) | Self::Code(text) => fingerprint(text),
            Self::Phone(phone) => phone.key(),
            Self::Date(date) => date.digits(),
            Self::Number(number) => number.to_bits(),
            Self::Position(position) => position.cell(1.0),
            Self::Text(text) => text.hash,
        }
    }

    /// The key by which records are blocked. It is coarser for places, which seldom agree exactly, and for e-mail
    /// addresses, which people keep in part when they change their provider.
    pub(super) fn blocking_key(&self) -> u64 {
        match self {
            Self::Position(position) => position.cell(BLOCKING_CELL),
            Self::Email(address) => fingerprint(email::user(address)),
            _ => self.key(),
        }
    }

    /// The place, among the levels of their type, of the level at which two values of one column agree.
    pub(super) fn level(&self, other: &Self) -> Option<usize> {
        Some(match (self, other) {
            (Self::Name(a), Self::Name(b)) => a.compare(b) as usize,
            (Self::Email(a), Self::Email(b)) => email::compare(a, b) as usize,
            (Self::Phone(a), Self::Phone(b)) => a.compare(b) as usize,
            (Self::Date(a), Self::Date(b)) => a.compare(*b) as usize,
            (Self::Number(a), Self::Number(b)) => number::compare(*a, *b) as usize,
            (Self::Code(a), Self::Code(b)) => code::compare(a, b) as usize,
            (Self::Position(a), Self::Position(b)) => a.compare(b) as usize,
            (Self::Text(a), Self::Text(b)) => text::compare(a, b) as usize,
            _ => return None,
        })
    }
}
