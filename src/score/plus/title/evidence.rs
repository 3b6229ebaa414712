//! What two titles say: their words, their codes, and the numbers and marks of variants.

use super::alignment::{Alignment, Found};
use super::genre::Genre;
use super::profile::Profile;
use super::retention::Retention;
use super::signals::Evidence;
use crate::score::plus::terms::Kind;

/// A code of this rarity or less names a standard or a size, and one of `RARE` or more names a thing.
const COMMON: f64 = 0.3;
const RARE: f64 = 0.55;
const UNIQUE: f64 = 0.8;
/// Shared weight beyond this does not count in a name without attributes, because long names are often those of a
/// family of things that share most of their words.
const NAME_WEIGHT: f64 = 1.5;
/// So many missing codes are looked for by their stems, so that the time is linear in the length of the titles.
const STEMS_TRIED: usize = 32;

/// One title, measured against the other.
#[derive(Default)]
struct Side {
    weight: f64,
    covered: f64,
    word_weight: f64,
    missing_words: f64,
    first_word_missing: f64,
    /// How common the commonest word is that matches only in another spelling.
    established: f64,
    most_retained_missing: f64,
    /// The weight or rarity of the most telling term of each sort.
    missing_number: f64,
    missing_mark: f64,
    missing_code: f64,
    sibling_code: f64,
    shared_code: f64,
    variant_code: f64,
    code_in_attributes: f64,
    shared_number: f64,
    /// The terms beside the numbers that are missing, each with whether it stands after its number. They are sorted.
    number_neighbours: Vec<(bool, u64)>,
}

fn at_least(figure: &mut f64, more: f64) {
    *figure = figure.max(more);
}

/// From 0 for a common code to 1 for a rare one.
pub(super) fn identifying(rarity: f64) -> f64 {
    ((rarity - COMMON) / (RARE - COMMON)).clamp(0.0, 1.0)
}

impl Side {
    fn new(profile: &Profile, found: &[Found], retention: &Retention) -> Self {
        let mut side = Self::default();
        let terms = &profile.title.terms;
        let mut is_first = true;
        for (place, (term, found)) in
            terms.iter().zip(found).enumerate().filter(|(_, (term, _))| term.kind != Kind::StopWord)
        {
            let (rarity, retained) = (f64::from(profile.rarity[place]), retention.of(term));
            let weight = rarity * retained;
            let credit = match found {
                Found::No | Found::Sibling => 0.0,
                Found::InAttributes | Found::Abbreviated => 0.75,
                Found::Misspelt | Found::Variant => 0.85,
                Found::Yes => 1.0,
            };
            side.weight += weight;

            side.covered += weight * credit;
            if term.kind == Kind::Word {
                side.word_weight += weight;
            }
            if std::mem::take(&mut is_first) && credit == 0.0 {
                side.first_word_missing = retained;
            }
            match (term.kind, found) {
                (Kind::Word, Found::No) => {
                    side.missing_words += weight;
                    at_least(&mut side.most_retained_missing, retention.surprise(term));
                }
                (Kind::Word | Kind::Mark, Found::Misspelt | Found::Abbreviated) => {
                    // A rare word that recurs is a name. A common one that varies is a plural or the like.
                    at_least(&mut side.established, (6.0 * (1.0 - rarity)).min(1.0) * rarity * retained);
                }
                (Kind::Number, Found::No) => {
                    at_least(&mut side.missing_number, retained);
                    // A roman numeral is never a quantity that a title may leave out.
                    if !profile.title.text(term).contains(char::is_numeric) {
                        at_least(&mut side.missing_mark, retained);
                    }
                    let beside = [(false, terms[..place].last()), (true, terms.get(place + 1))].into_iter();
                    side.number_neighbours.extend(beside.filter_map(|(is_after, term)| Some((is_after, term?.hash))));
                }
                (Kind::Number, Found::Yes) => at_least(&mut side.shared_number, rarity),
                (Kind::Mark, Found::No) => at_least(&mut side.missing_mark, retained),
                (Kind::Code, Found::No) => at_least(&mut side.missing_code, identifying(rarity)),
                (Kind::Code, Found::Sibling) => at_least(&mut side.sibling_code, identifying(rarity)),
                (Kind::Code, Found::InAttributes) => at_least(&mut side.code_in_attributes, rarity),
                (Kind::Code, Found::Variant) => at_least(&mut side.variant_code, rarity),
                (Kind::Code, Found::Yes) => at_least(&mut side.shared_code, rarity),
                _ => {}
            }
        }
        side.number_neighbours.sort_unstable();
        side
    }

    fn coverage(&self) -> f64 {
        if self.weight > 0.0 { self.covered / self.weight } else { 0.0 }
    }
}

pub(super) fn are_bare(pair: [&Profile; 2]) -> bool {
    pair.iter().all(|profile| profile.attributes.is_empty())
}

/// The evidence of the titles, and of the codes wherever they stand.
pub(super) fn of_titles(
    pair: [&Profile; 2],
    alignment: &Alignment,
    cosine: f64,
    retention: &Retention,
    genre: Genre,
) -> Evidence {
    let [a, b] = [0, 1].map(|side| Side::new(pair[side], &alignment[side], retention));
    let least = |of: fn(&Side) -> f64| of(&a).min(of(&b));
    let most = |of: fn(&Side) -> f64| of(&a).max(of(&b));
    let flag = |is: bool| f64::from(u8::from(is));

    // In a company's name, what looks like a code is a year or a series, which other companies' names have too.
    let by_codes = 1.0 - flag(are_bare(pair)) * genre.companies;
    let (shared_code, variant_code) =
        (by_codes * most(|side| side.shared_code), by_codes * least(|side| side.variant_code));
    // A code that hardly another record has makes a title a product's, whose other words are only description.
    let bare = flag(are_bare(pair) && shared_code.max(variant_code) < UNIQUE);
    let in_attributes =
        most(|side| side.code_in_attributes).max(code_in_title(pair[0], pair[1])).max(code_in_title(pair[1], pair[0]));
    let (same_code, variant_code) = (identifying(shared_code), identifying(variant_code));
    let code_in_attributes = (identifying(in_attributes) - same_code).max(0.0);
    let any_code = (same_code + code_in_attributes).max(variant_code);
    let rivals = least(|side| side.missing_code.max(side.sibling_code));

    let words = a.word_weight + b.word_weight;
    let same_words =
        if words > 0.0 { (1.0 - (a.missing_words + b.missing_words) / words).max(0.0).powi(4) } else { 1.0 };
    let (rival_numbers, rival_marks) = (least(|side| side.missing_number), least(|side| side.missing_mark));
    let rival_variants = least(|side| side.missing_number.max(side.missing_mark));
    let is_same_quantity = |neighbour: &(bool, u64)| b.number_neighbours.binary_search(neighbour).is_ok();
    // Descriptions vary in any word, so only one that stands out among equal words counts as it does in a name.
    let described = genre.of_descriptions(pair);
    let (named, stands_out) = (bare * (1.0 - described), bare * (1.0 - described * (1.0 - same_words)));
    // Two companies that each have a word of their own are seldom one, though they may share a town.
    let named = named.max(genre.companies * flag(least(|side| side.missing_words) > 0.0));
    Evidence {
        constant: 1.0,
        cosine,

        most_covered: most(Side::coverage),
        least_covered: least(Side::coverage),
        shared_weight: least(|side| side.covered).min(if are_bare(pair) { NAME_WEIGHT } else { f64::MAX }).ln_1p(),

        replaced_weight: least(|side| side.missing_words).ln_1p() * (1.0 - any_code),
        replaced_in_names: stands_out
            * least(|side| side.missing_words + side.missing_code + side.missing_mark).min(1.0),
        added_in_names: named * most(|side| side.missing_words).min(1.0),
        rivals_in_names: stands_out * rival_variants.max(rivals),
        first_word_missing: (a.first_word_missing + b.first_word_missing) * (1.0 - any_code),

        established_spellings: least(|side| side.established),
        same_terms: flag(alignment.iter().flatten().all(|found| *found >= Found::Abbreviated)),
        firm_replaced: least(|side| side.most_retained_missing),
        firm_added: most(|side| side.most_retained_missing),
        shared_code,
        rare_code: any_code,

        code_stem: by_codes * code_stem(pair, alignment) * (1.0 - any_code),
        code_in_attributes,
        shared_attribute_code: identifying(shared_attribute_code(pair)),

        rival_codes: rivals * (1.0 - any_code),
        sibling_codes: least(|side| side.sibling_code),
        rivals_beside_shared: rivals * any_code,

        rival_numbers,
        rival_quantities: rival_numbers * flag(a.number_neighbours.iter().any(is_same_quantity)),
        rival_marks,
        code_despite_numbers: any_code * rival_variants,
        only_numbers_differ: rival_numbers * same_words,
        only_marks_differ: rival_variants * same_words,
        only_codes_differ: rivals * same_words,
        lone_number: (most(|side| side.missing_number) - rival_numbers) * same_words,
        lone_mark: (most(|side| side.missing_mark) - rival_marks) * same_words,
        shared_number: least(|side| side.shared_number),
        ..Evidence::default()
    }
}

/// The rarity of the rarest code of one record's attributes that the other's title has.
fn code_in_title(own: &Profile, other: &Profile) -> f64 {
    let found = own.attribute_codes.iter().find(|(code, _)| other.title.find(code).is_some());
    found.map_or(0.0, |(_, rarity)| f64::from(*rarity))
}

fn shared_attribute_code([a, b]: [&Profile; 2]) -> f64 {
    let found = a.attribute_codes.iter().find(|code| b.attribute_codes.contains(code));
    found.map_or(0.0, |(_, rarity)| f64::from(*rarity))
}

/// How far a code that is missing has its longest number in the other title, as "DU1100SS" has in "DU1100XT".
fn code_stem(pair: [&Profile; 2], alignment: &Alignment) -> f64 {
    let mut best = 0.0;
    for (side, other) in [(0, 1), (1, 0)] {
        let own = pair[side];
        let terms = own.title.terms.iter().zip(&alignment[side]).zip(&own.rarity);
        let missing = terms.filter(|((term, found), _)| term.kind == Kind::Code && **found <= Found::Sibling);
        for ((term, _), rarity) in missing.take(STEMS_TRIED) {
            if let Some(number) =
                own.title.text(term).split(|c: char| !c.is_ascii_digit()).max_by_key(|digits| digits.len())
                && number.len() >= 3
                && pair[other].title.find(number).is_some()
            {
                at_least(&mut best, identifying(f64::from(*rarity)));
            }
        }
    }
    best
}
