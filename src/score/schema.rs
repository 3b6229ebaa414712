//! The columns that a job has named, and their types.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::choice::{Choice, choices};
use crate::text::agreement_key;
use crate::value::{DayOrder, Kind, Mark, Stated};

choices! {
    /// How the values of a column are read and compared.
    ColumnType {
        Name = "name": "A person's name, or a part of it",
        Email = "email": "An e-mail address",
        Phone = "phone": "A phone number, with or without its country code",
        Date = "date": "A date in any common spelling",
        Number = "number": "A number with its sign",
        Code = "code": "Letters and digits that identify, such as a postcode",
        Latitude = "latitude": "Degrees north, compared with the longitude by distance",
        Longitude = "longitude": "Degrees east",
        List = "list": "Several items in any order",
        Text = "text": "Any other text, taken as it is written",
        Dmy = "dmy": "A date, with the day first where the column leaves that open",
        Mdy = "mdy": "A date, with the month first where the column leaves that open",
        DecimalPoint = "decimal-point": "A number, with a decimal point where the column leaves that open",
        DecimalComma = "decimal-comma": "A number, with a decimal comma where the column leaves that open",
    }
}

impl ColumnType {
    /// What it says of how the column's values are read.
    pub(crate) fn stated(self) -> Stated {
        let of_kind = |kind| Stated { kind: Some(kind), ..Stated::default() };
        match self {
            Self::Name | Self::Email | Self::Phone | Self::Code | Self::List => of_kind(Kind::Text),
            Self::Text => of_kind(Kind::Verbatim),
            Self::Date => of_kind(Kind::Time),
            Self::Dmy => Stated { order: Some(DayOrder::DayFirst), ..of_kind(Kind::Time) },
            Self::Mdy => Stated { order: Some(DayOrder::MonthFirst), ..of_kind(Kind::Time) },
            Self::Number | Self::Latitude | Self::Longitude => of_kind(Kind::Number),
            Self::DecimalPoint => Stated { mark: Some(Mark::Point), ..of_kind(Kind::Number) },
            Self::DecimalComma => Stated { mark: Some(Mark::Comma), ..of_kind(Kind::Number) },
        }
    }
}

/// The type that the user has given a column. Of several, the last counts.
pub(crate) fn stated_type(types: &[(String, ColumnType)], column: &str) -> Option<ColumnType> {
    types.iter().rev().find(|(name, _)| agreement_key(name) == agreement_key(column)).map(|(_, kind)| *kind)
}

impl Serialize for ColumnType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for ColumnType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| serde::de::Error::custom(format!("the type {name:?} is unknown")))
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Schema {
    /// For each source, the columns that make its text. The list is empty where the user has not named them.
    pub on: Vec<Vec<String>>,
    /// The same for the things of a second kind. It is empty if the job has only one.
    pub or_on: Vec<Vec<String>>,
    /// For each source, the columns of its attributes.
    pub attributes: Vec<Vec<String>>,
    /// The names that `--rename` has given.
    pub renamed: Vec<String>,
    /// The types that the user has given.
    pub types: Vec<(String, ColumnType)>,
    /// Whether two records of one source may match.
    pub within_sources: bool,
    /// Whether a block or a rule lets only records pair that agree on some column.
    pub is_narrowed: bool,
}

impl Schema {
    pub(crate) const EMPTY: Self = Self {
        on: Vec::new(),
        or_on: Vec::new(),
        attributes: Vec::new(),
        renamed: Vec::new(),
        types: Vec::new(),
        within_sources: false,
        is_narrowed: false,
    };

    /// The type by which the user has a column compared.
    pub(crate) fn type_of(&self, column: &str) -> Option<ColumnType> {
        stated_type(&self.types, column).map(|kind| match kind {
            ColumnType::Dmy | ColumnType::Mdy => ColumnType::Date,
            ColumnType::DecimalPoint | ColumnType::DecimalComma => ColumnType::Number,
            kind => kind,
        })
    }
}
