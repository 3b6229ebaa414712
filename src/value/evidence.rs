//! Infers how a column is read from its cells.

use std::collections::BTreeSet;

use super::date::{DateParts, DayOrder, Precision};
use super::number::{Mark, Numeral, integer_digits};
use super::reading::{Kind, Reading};
use super::words::{is_placeholder, truth_value};

/// A convention holds for a column if the cells that show it are this many times as many as those that show the other, which are
/// then taken for slips.
const CLEAR_MAJORITY: u64 = 4;
/// A longer cell is no date.
const LONGEST_DATE: usize = 64;

/// What the user has said of a column.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Stated {
    pub kind: Option<Kind>,
    /// These two hold for the sources whose own cells do not show them.
    pub mark: Option<Mark>,
    pub order: Option<DayOrder>,
}

/// Counts of the cells of one column of one source. They do not depend on the order of the cells.
#[derive(Debug, Clone, Default)]
pub(crate) struct Evidence {
    /// Whether the source has spelled the values itself, from a type. They are then never ambiguous.
    is_typed: bool,
    filled: u64,
    /// The cells that could be false, and true.
    truth_values: [u64; 2],
    has_single_letters: bool,
    /// The cells of two to four capitals.
    abbreviations: u64,
    has_plus: bool,
    numbers: u64,
    fractions: u64,
    cut_numbers: u64,
    units: BTreeSet<&'static str>,
    marks: Votes,
    /// For each mark, the ambiguous cells that end in a zero, and that are whole under that mark.
    round_numbers: [u64; 2],
    /// The least and the greatest length of the plain integers.
    integer_lengths: Option<(usize, usize)>,
    has_leading_zeros: bool,
    times: u64,
    orders: Votes,
}

/// The cells that bear on a choice between two conventions, of which the first is the default.
#[derive(Debug, Clone, Copy, Default)]
struct Votes {
    /// The cells that fit only one.
    shown: [u64; 2],
    /// The cells that fit both, and mean something else in each.
    ambiguous: u64,
    /// Those of them that are much likelier in one.
    hinted: [u64; 2],
}

impl Votes {
    fn decided(&self, stated: Option<usize>) -> Option<usize> {
        let winner =
            |votes: [u64; 2]| (0..2).find(|own| votes[*own] > 0 && votes[*own] >= CLEAR_MAJORITY * votes[1 - own]);
        winner(self.shown).or(stated).or(winner(self.hinted).filter(|_| self.shown == [0, 0]))
    }

    /// The choice for one source, and whether it is a guess. A guess follows the other sources, so that equal
    /// spellings still agree.
    fn choose(&self, stated: Option<usize>, mut all: impl Iterator<Item = Self>) -> (usize, bool) {
        let leaning = (self.shown[0] != self.shown[1]).then_some(usize::from(self.shown[1] > self.shown[0]));
        match self.decided(stated) {
            Some(choice) => (choice, false),
            None => (leaning.or_else(|| all.find_map(|other| other.decided(None))).unwrap_or(0), self.ambiguous > 0),
        }
    }
}

impl Evidence {
    pub(crate) fn typed(self, is_typed: bool) -> Self {
        Self { is_typed, ..self }
    }

    pub(crate) fn add(&mut self, cell: &str) {
        let cell = cell.trim();
        if is_placeholder(cell) {
            return;
        }
        self.filled += 1;
        self.has_plus |= cell == "+";
        self.abbreviations +=
            u64::from((2..=4).contains(&cell.len()) && cell.bytes().all(|it| it.is_ascii_uppercase()));
        let integer = integer_digits(cell);
        if let Some(is_true) = truth_value(integer.unwrap_or(cell)) {
            self.truth_values[usize::from(is_true)] += 1;
            self.has_single_letters |= cell.len() == 1 && integer.is_none();
        }
        if let Some(digits) = integer {
            let (least, most) = self.integer_lengths.unwrap_or((usize::MAX, 0));
            self.integer_lengths = Some((least.min(digits.len()), most.max(digits.len())));
            self.has_leading_zeros |= digits.len() > 1 && digits.starts_with('0');
        }
        if let Some(numeral) = Numeral::of(cell) {
            self.add_numeral(&numeral);
        }
        let parts = (cell.len() <= LONGEST_DATE).then(|| DateParts::of(integer.unwrap_or(cell), DayOrder::DayFirst));
        if let Some(parts) = parts.flatten()
            && parts.time().is_some_and(|time| time.precision != Precision::Year)
        {
            self.times += 1;
            self.orders.ambiguous += u64::from(parts.is_ambiguous);
            // No country writes the month first with points.
            self.orders.hinted[0] += u64::from(parts.is_ambiguous && cell.bytes().take(3).any(|byte| byte == b'.'));
            parts.shown_order.into_iter().for_each(|order| self.orders.shown[order as usize] += 1);
        }
    }

    fn add_numeral(&mut self, numeral: &Numeral) {
        let fits = [Mark::Point, Mark::Comma].map(|mark| numeral.fits(mark));
        if fits == [false; 2] || numeral.is_code() {
            return;
        }
        self.numbers += 1;
        self.units.extend(numeral.unit);
        if numeral.lacks_digits() {
            self.cut_numbers += 1;
        } else if !numeral.is_integer() && integer_digits(numeral.digits).is_none() {
            self.fractions += 1;
        }
        if fits[0] != fits[1] {
            self.marks.shown[usize::from(fits[1])] += 1;
        } else if numeral.digits.contains(['.', ',']) {
            self.marks.ambiguous += 1;
            let whole_under = if numeral.digits.contains('.') { Mark::Comma } else { Mark::Point };
            // Money seldom has three decimals, but a price in dollars or pounds as seldom has a point between groups.
            let is_whole = match numeral.unit {
                None | Some("%") => false,
                Some("USD" | "GBP") => whole_under == Mark::Point,
                Some(_) => true,
            };
            self.marks.hinted[whole_under as usize] += u64::from(is_whole);
            self.round_numbers[whole_under as usize] += u64::from(numeral.digits.ends_with('0'));
        }
    }

    fn marks(&self) -> Votes {
        let mut marks = self.marks;
        // What writes 980 without decimals would write one and a quarter as 1.25, so its 1.250 is a thousand and more.
        if self.integer_lengths.is_some_and(|(_, most)| most <= 3) {
            (0..2).for_each(|mark| marks.hinted[mark] += self.round_numbers[mark]);
        }
        marks
    }

    /// The reading of one column in each source. The sources share its kind, so that equal spellings agree between
    /// them, and each has its own decimal mark and order of day and month.
    pub(crate) fn readings(sources: &[Self], stated: Stated) -> Vec<Reading> {
        let total = |count: fn(&Self) -> u64| sources.iter().map(count).sum::<u64>();
        let (filled, any) = (total(|it| it.filled), |has: fn(&Self) -> bool| sources.iter().any(has));
        let truth_values = [total(|it| it.truth_values[0]), total(|it| it.truth_values[1])];
        // A column of nothing but F and N has some other meaning.
        let is_boolean = truth_values[0] + truth_values[1] == filled.max(1)
            && !(truth_values.contains(&0) && any(|it| it.has_single_letters));
        let kind = stated.kind.unwrap_or(match () {
            () if is_boolean => Kind::Boolean,
            () if 2 * total(|it| it.times) > filled => Kind::Time,
            () if 2 * total(|it| it.numbers) > filled => Kind::Number,
            () => Kind::Text,
        });
        let units: BTreeSet<_> = sources.iter().flat_map(|source| &source.units).collect();
        let code_length = |source: &Self| {
            source.integer_lengths.filter(|(least, most)| source.has_leading_zeros && least == most).map(|it| it.0)
        };
        let code_length = sources.iter().find_map(code_length);
        let shared = Reading {
            kind,
            has_several_units: units.len() > 1,
            has_code_na: kind == Kind::Text && 2 * total(|it| it.abbreviations) > filled,
            has_signs: any(|it| it.has_plus),
            ..Reading::default()
        };
        let untyped = sources.iter().filter(|source| !source.is_typed);
        let read = |source: &Self| {
            let (mark, is_mark_guessed) = match source.is_typed {
                true => (0, false),
                false => source.marks().choose(stated.mark.map(|it| it as usize), untyped.clone().map(Self::marks)),
            };
            let (order, is_order_guessed) =
                source.orders.choose(stated.order.map(|it| it as usize), sources.iter().map(|it| it.orders));
            let has_lost_zeros =
                |length: &usize| !source.has_leading_zeros && source.integer_lengths.is_some_and(|it| it.1 <= *length);
            Reading {
                mark: [Mark::Point, Mark::Comma][mark],
                order: [DayOrder::DayFirst, DayOrder::MonthFirst][order],
                is_mark_guessed,
                is_order_guessed,
                is_measured: source.is_typed || 2 * source.fractions > source.filled - source.cut_numbers,
                code_length: code_length.filter(has_lost_zeros).unwrap_or(0),
                ..shared
            }
        };
        sources.iter().map(read).collect()
    }
}

impl Reading {
    /// The reading of a column of text that has these cells.
    pub(crate) fn infer<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut evidence = Evidence::default();
        cells.into_iter().for_each(|cell| evidence.add(cell));
        Evidence::readings(&[evidence], Stated::default())[0]
    }
}
