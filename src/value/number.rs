//! Numbers as they are written, and as exact decimals.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, Sign};
use serde::{Deserialize, Serialize};

/// The signs and codes that may stand beside a number. Those of one entry mean the same.
const UNITS: &str = "USD/$/US$ EUR/€/Euro GBP/£ JPY/¥ INR/₹/Rs/Rs. CHF/Fr./SFr. PLN/zł CZK/Kč HUF/Ft RON/lei RUB/₽ \
                     TRY/₺ UAH/₴ KRW/₩ ILS/₪ BRL/R$ CAD/C$/CA$ AUD/A$/AU$ NZD/NZ$ HKD/HK$ SGD/S$ kr/kr. SEK NOK DKK \
                     CNY MXN ZAR %";
const MINUS_SIGNS: [char; 2] = ['-', '\u{2212}'];
/// Besides the point and the comma, these may stand between groups of digits.
const GROUP_MARKS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
/// No float has a larger exponent, and a number is kept with all of its zeros.
const LARGEST_EXPONENT: i32 = 400;
/// A spreadsheet writes a shorter integer in full.
const LEAST_CUT_EXPONENT: i32 = 7;

/// The decimal mark.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    #[default]
    Point,
    Comma,
}

impl Mark {
    pub(super) fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    fn sign(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

/// A decimal of any length. It remembers how many decimals it was written with, which do not count in comparisons.
#[derive(Debug, Clone, Default)]
pub(crate) struct Number {
    is_negative: bool,
    /// The digits before the mark, without leading zeros.
    whole: String,
    fraction: String,
}

/// A cell that has the form of a number, before its decimal mark is known.
pub(super) struct Numeral<'a> {
    is_negative: bool,
    has_plus: bool,
    /// The digits, with the marks between them.
    pub digits: &'a str,
    exponent: Option<(i32, &'a str)>,
    /// The code of its currency, or a per cent sign.
    pub unit: Option<&'static str>,
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The digits of an integer that may have passed through a float, as `80202.0` has. Three zeros may be a thousand.
pub(super) fn integer_digits(cell: &str) -> Option<&str> {
    let (digits, zeros) = cell.split_once('.').unwrap_or((cell, "0"));
    let is_whole = !matches!(zeros.len(), 0 | 3) && zeros.bytes().all(|byte| byte == b'0');
    (is_whole && !digits.is_empty() && are_digits(digits)).then_some(digits)
}

fn unit_of(text: &str) -> Option<&'static str> {
    // Most texts with a digit end here, before the search.
    text.get(5..).is_none_or(str::is_empty).then_some(())?;
    UNITS.split(' ').find(|names| names.split('/').any(|name| name.eq_ignore_ascii_case(text)))?.split('/').next()
}

impl<'a> Numeral<'a> {
    pub(super) fn of(cell: &'a str) -> Option<Self> {
        let in_brackets = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let cell = in_brackets.unwrap_or(cell);
        let (mut start, end) =
            (cell.find(|c: char| c.is_ascii_digit())?, cell.rfind(|c: char| c.is_ascii_digit())? + 1);
        if cell[..start].strip_suffix(['.', ',']).is_some_and(|before| !before.ends_with(char::is_alphabetic)) {
            start -= 1;
        }
        let (digits, exponent) = match cell[start..end].split_once(['e', 'E']) {
            // A code such as 12E5 or 0E17 is no number.
            Some((digits, _)) if digits.starts_with('0') || digits.split(['.', ',']).next()?.len() != 1 => return None,
            Some((digits, written)) => {
                let exponent =
                    written.parse().ok().filter(|power| (-LARGEST_EXPONENT..=LARGEST_EXPONENT).contains(power))?;
                (digits, Some((exponent, written)))
            }
            None => (&cell[start..end], None),
        };
        digits.chars().all(|c| matches!(c, '0'..='9' | '.' | ',') || GROUP_MARKS.contains(&c)).then_some(())?;
        // A dash in place of the cents is no minus sign.
        let after = [",-", ".-", ",–", ".–", "."].iter().find_map(|dash| cell[end..].strip_prefix(dash));
        let sides = [&cell[..start], after.unwrap_or(&cell[end..])];
        let minus_signs = sides.iter().map(|side| side.matches(MINUS_SIGNS).count()).sum::<usize>();
        let has_plus = sides[0].contains('+');
        let is_around = |c: char| c.is_whitespace() || MINUS_SIGNS.contains(&c) || c == '+' && has_plus;
        let unit = match sides.map(|side| side.trim_matches(is_around)) {
            ["", ""] => None,
            // A code such as USD-100 is no debt.
            [unit, ""] if unit.ends_with(char::is_alphabetic) && sides[0].strip_prefix(unit) == Some("-") => {
                return None;
            }
            [unit, ""] | ["", unit] => Some(unit_of(unit)?),
            _ => return None,
        };
        let negations = minus_signs + usize::from(in_brackets.is_some());
        let numeral = Self { is_negative: negations == 1, has_plus, digits, exponent, unit };
        (negations + usize::from(has_plus) <= 1).then_some(numeral)
    }

    /// The digits before and after this decimal mark, if the other marks then stand between proper groups.
    fn split(&self, mark: Mark) -> Option<(&'a str, &'a str)> {
        let (whole, fraction) = self.digits.split_once(mark.sign()).unwrap_or((self.digits, ""));
        let is_grouped = |between: char| {
            let (first, rest) = whole.split_once(between)?;
            let mut groups = rest.rsplit(between);
            let last = groups.next()?;
            // India has groups of two before the last.
            let are_of = |length| groups.clone().all(|group| group.len() == length && are_digits(group));
            let has_ends = (1..=3).contains(&first.len()) && !first.starts_with('0') && last.len() == 3;
            Some(has_ends && are_digits(first) && are_digits(last) && (are_of(3) || between == ',' && are_of(2)))
        };
        let is_proper = match whole.chars().find(|c| !c.is_ascii_digit()) {
            Some(between) => self.exponent.is_none() && is_grouped(between) == Some(true),
            None => true,
        };
        (is_proper && are_digits(fraction)).then_some((whole, fraction))
    }

    pub(super) fn fits(&self, mark: Mark) -> bool {
        self.split(mark).is_some()
    }

    /// Reads it with this decimal mark, or else with the other.
    pub(super) fn read(&self, mark: Mark) -> Option<Number> {
        let (whole, fraction) = self.split(mark).or_else(|| self.split(mark.other()))?;
        let digits = whole.chars().filter(char::is_ascii_digit).chain(fraction.chars()).collect();
        Some(Number::new(
            self.is_negative,
            digits,
            fraction.len() as i64 - i64::from(self.exponent.map_or(0, |it| it.0)),
        ))
    }

    /// Whether it starts as a code or a phone number does, and no quantity.
    pub(super) fn is_code(&self) -> bool {
        let is_padded = matches!(self.digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
        self.unit.is_none() && (is_padded || self.has_plus && !self.digits.contains(['.', ',']))
    }

    /// Whether it is a long integer without its last digits, as a spreadsheet writes `4.15555E+09`.
    pub(super) fn lacks_digits(&self) -> bool {
        self.exponent.is_some_and(|(power, written)| {
            written.starts_with('+')
                && power >= LEAST_CUT_EXPONENT
                && power as usize > self.digits.len().saturating_sub(2)
        })
    }

    pub(super) fn is_integer(&self) -> bool {
        self.exponent.is_none() && are_digits(self.digits)
    }
}

impl Number {
    /// `decimals` says how many of the digits follow the mark. If it is negative, zeros follow the digits.
    fn new(is_negative: bool, mut digits: String, decimals: i64) -> Self {
        digits.extend((decimals..0).map(|_| '0'));
        digits.insert_str(0, &"0".repeat((decimals.max(0) as usize).saturating_sub(digits.len())));
        let is_negative = is_negative && digits.contains(|c| c != '0');
        let fraction = digits.split_off(digits.len() - decimals.max(0) as usize);
        digits.drain(..digits.len() - digits.trim_start_matches('0').len());
        Self { is_negative, whole: digits, fraction }
    }

    /// The exact sum, with as many decimals as the longest of the numbers has.
    pub(crate) fn sum(numbers: &[Self]) -> Self {
        let decimals = numbers.iter().map(|number| number.fraction.len()).max().unwrap_or(0);
        let scaled = |Self { is_negative, whole, fraction }: &Self| {
            let digits = whole.bytes().chain(fraction.bytes()).map(|digit| digit - b'0');
            let digits: Vec<u8> = digits.chain((fraction.len()..decimals).map(|_| 0)).collect();
            BigInt::from_radix_be(if *is_negative { Sign::Minus } else { Sign::Plus }, &digits, 10)
        };
        let total: BigInt = numbers.iter().filter_map(scaled).sum();
        Self::new(total.sign() == Sign::Minus, total.magnitude().to_string(), decimals as i64)
    }

    /// The same number without zeros at the end of its decimals.
    pub(super) fn shortest(mut self) -> Self {
        self.fraction.truncate(self.fraction.trim_end_matches('0').len());
        self
    }

    pub(crate) fn to_f64(&self) -> Option<f64> {
        self.to_string().parse().ok().filter(|number: &f64| number.is_finite())
    }
}

impl From<bool> for Number {
    fn from(is_true: bool) -> Self {
        Self::new(false, u8::from(is_true).to_string(), 0)
    }
}

/// Writes it with a decimal point and without groups.
impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (sign, point) = (if self.is_negative { "-" } else { "" }, if self.fraction.is_empty() { "" } else { "." });
        write!(out, "{sign}{}{point}{}", if self.whole.is_empty() { "0" } else { &self.whole }, self.fraction)
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        let [a, b] = [self, other].map(|it| (it.whole.len(), &it.whole, it.fraction.trim_end_matches('0')));
        other.is_negative.cmp(&self.is_negative).then(if self.is_negative { b.cmp(&a) } else { a.cmp(&b) })
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}
