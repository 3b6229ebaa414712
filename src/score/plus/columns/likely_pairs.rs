//! Finds rows that are likely to be one thing before anything is known of their columns, and measures columns by them.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::text::{fingerprint, normalise};
use crate::value::is_dummy;

/// This many rows look for their partner, among the holders of tokens that at most this many rows have.
const SEARCHES: (usize, usize) = (3_000, 32);
/// The most alike pairs are kept, since the others are often no match.
const KEPT_PAIRS: usize = 300;
/// The start of a long text is enough to tell which column it belongs to.
const MOST_WORDS: usize = 40;

/// A hash whose lowest bit says that it is of a word. Two columns share numbers by chance, but seldom words.
type Token = u32;

/// The sorted tokens of each cell of one column.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tokens(Vec<Vec<Token>>);

/// A cell's words. An e-mail address, a date and a phone number are one token, and a decimal is one for each precision.
fn tokens(cell: &str) -> Vec<Token> {
    let digits: String = cell.matches(|c: char| c.is_ascii_digit()).collect();
    let whole: Vec<String> = match cell.parse::<f64>() {
        _ if is_dummy(cell) => Vec::new(),
        Ok(number) if cell.contains('.') => {
            vec![format!("{number:.0e}"), format!("{number:.1e}"), format!("{number:.4e}")]
        }
        _ if cell.contains('@') && !cell.contains(' ') => vec![cell.to_lowercase()],
        _ if matches!(cell.as_bytes(), [_, _, _, _, b'-', _, _, b'-', ..]) && digits.len() >= 8 => {
            vec![digits[..8].to_owned()]
        }
        _ if digits.len() >= 7 && cell.chars().all(|c| c.is_ascii_digit() || "+-()./ ".contains(c)) => {
            vec![digits[digits.len() - 7..].to_owned()]
        }
        _ => normalise(cell)
            .split_whitespace()
            .take(MOST_WORDS)
            .map(|word| word.trim_start_matches('0').to_owned())
            .collect(),
    };
    let token = |text: &String| (fingerprint(text) as Token) << 1 | Token::from(text.chars().all(char::is_alphabetic));
    sorted(whole.iter().map(token))
}

fn sorted(tokens: impl Iterator<Item = Token>) -> Vec<Token> {
    let mut all = Vec::from_iter(tokens);
    all.sort_unstable();
    all.dedup();
    all
}

fn of_row(columns: &[&Tokens], row: usize) -> Vec<Token> {
    sorted(columns.iter().filter_map(|column| column.0.get(row)).flatten().copied())
}

fn dice(a: &[Token], b: &[Token]) -> f32 {
    2.0 * a.iter().filter(|token| b.binary_search(token).is_ok()).count() as f32 / (a.len() + b.len()) as f32
}

impl Tokens {
    pub(crate) const NONE: &Self = &Self(Vec::new());

    /// The cells must be in the one spelling of their values.
    pub(crate) fn new(cells: &[String]) -> Self {
        Self(cells.par_iter().map(|cell| tokens(cell)).collect())
    }
}

/// For each word of some columns, the root of its share of their tokens.
pub(crate) struct Vocabulary(FxHashMap<Token, f32>);

impl Vocabulary {
    pub(crate) fn new(columns: &[&Tokens]) -> Self {
        let (mut counts, all) =
            (FxHashMap::<Token, f32>::default(), columns.iter().flat_map(|it| it.0.iter().flatten()));
        all.clone().filter(|token| *token & 1 == 1).for_each(|token| *counts.entry(*token).or_default() += 1.0);
        let total = all.count() as f32;
        counts.values_mut().for_each(|count| *count = (*count / total).sqrt());
        Self(counts)
    }

    /// The Bhattacharyya coefficient, from 0 to 1. A few words, such as yes and no, fit many columns and count for less.
    pub(crate) fn overlap(&self, other: &Self) -> f32 {
        let sum: f32 = self.0.iter().filter_map(|(token, own)| Some(own * other.0.get(token)?)).sum();
        sum * (self.0.len().min(other.0.len()) as f32 / 6.0).min(1.0)
    }
}

/// How far columns agree in likely pairs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Agreement {
    /// From 0, where they agree as they do in random pairs, to 1.
    pub excess: f32,
    /// The number of pairs that have shown it.
    pub pairs: usize,
}

/// Two rows, and the tokens that they share with their weights.
type Pair = ([usize; 2], Vec<(Token, f32)>);

pub(crate) struct LikelyPairs {
    /// The most alike come first.
    pairs: Vec<Pair>,
    /// Rows that share less weight than this may do so by chance.
    least_weight: f32,
}

impl LikelyPairs {
    /// Pairs rows of `left` with those of `right`, or else with each other.
    pub(crate) fn new(left: &[&Tokens], right: Option<&[&Tokens]>) -> Self {
        let rows_of = |columns: &[&Tokens]| -> Vec<Vec<Token>> {
            let count = columns.iter().map(|column| column.0.len()).max().unwrap_or(0);
            (0..count).into_par_iter().map(|row| of_row(columns, row)).collect()
        };
        let (own, others) = (rows_of(left), right.map(rows_of));
        let (mut counts, mut holders) = (FxHashMap::<Token, f32>::default(), FxHashMap::<Token, Vec<usize>>::default());
        own.iter().chain(others.iter().flatten()).flatten().for_each(|token| *counts.entry(*token).or_default() += 1.0);
        let (all, others) = ((own.len() + others.as_ref().map_or(0, Vec::len)) as f32, others.as_ref().unwrap_or(&own));
        for (row, tokens) in others.iter().enumerate() {
            tokens.iter().for_each(|token| holders.entry(*token).or_default().push(row));
        }
        let weight = |token: &Token| (all / (counts[token] - 1.0).max(1.0)).ln();
        let search = |row: usize| {
            let mut sums: FxHashMap<usize, f32> = FxHashMap::default();
            for (token, rows) in
                own[row].iter().filter_map(|it| Some((it, holders.get(it).filter(|rows| rows.len() <= SEARCHES.1)?)))
            {
                let rows = rows.iter().filter(|other| right.is_some() || **other > row);
                rows.for_each(|other| *sums.entry(*other).or_default() += weight(token));
            }
            let (best, _) = sums.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)))?;
            let shared = own[row].iter().filter(|token| others[best].binary_search(token).is_ok());
            let shared: Vec<(Token, f32)> = shared.map(|token| (*token, weight(token))).collect();
            let [a, b] = [&own[row], &others[best]].map(|tokens| tokens.iter().map(weight).sum::<f32>());
            Some((shared.iter().map(|it| it.1).sum::<f32>() / (a * b).sqrt(), ([row, best], shared)))
        };
        let mut found: Vec<_> = (0..own.len().min(SEARCHES.0)).into_par_iter().filter_map(search).collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let pairs = found.into_iter().take(KEPT_PAIRS).map(|(_, pair)| pair).collect();
        Self { pairs, least_weight: 1.4 * all.max(2.0).ln() }
    }

    /// Lets every pair count, which suits columns that make up most of what the rows share.
    pub(crate) fn all_counting(self) -> Self {
        Self { least_weight: 0.0, ..self }
    }

    /// How far some columns of the left rows agree with some of the right ones, in at most `most` pairs. A pair counts only
    /// if it is likely without what these columns share, since otherwise it could have been chosen for that.
    pub(crate) fn agreement(&self, [left, right]: [&[&Tokens]; 2], most: usize) -> Agreement {
        let cells = self.pairs.iter().filter_map(|([x, y], shared)| {
            let (a, b) = (of_row(left, *x), of_row(right, *y));
            let elsewhere =
                shared.iter().filter(|(token, _)| a.binary_search(token).and(b.binary_search(token)).is_err());
            let is_likely = elsewhere.map(|it| it.1).sum::<f32>() >= self.least_weight;
            (is_likely && !a.is_empty() && !b.is_empty()).then_some((a, b))
        });
        let cells: Vec<_> = cells.take(most).collect();
        let mean = |shift: usize| {
            let others = cells.iter().cycle().skip(shift);
            cells.iter().zip(others).map(|(own, other)| dice(&own.0, &other.1)).sum::<f32>() / cells.len().max(1) as f32
        };
        // The margin leaves a column that has one value everywhere some agreement.
        let (matched, random) = (mean(0), if cells.len() > 1 { 0.9 * mean(cells.len() / 2) } else { 0.0 });
        let excess = ((matched - random) / (1.0 - random)).max(0.0) * cells.len() as f32 / (cells.len() as f32 + 0.5);
        Agreement { excess, pairs: cells.len() }
    }
}
