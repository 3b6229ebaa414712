//! Measures how well a listed name fits a query. The two are not treated alike: a query may add words, but should have
//! those of the name.

use super::noise::Noise;
use super::reading::{Read, Reading};
use crate::score::plus::places::Places;
use crate::score::plus::ramp;
use crate::score::plus::spelling::within_edits;
use crate::score::plus::terms::{Kind, Term, Terms};
use crate::score::plus::title::alignment::Alignment;
use crate::score::plus::title::learned::Learned;
use crate::score::plus::title::profile::Profile;
use crate::score::plus::title::signals::{Evidence, Fit};

/// Names of more bytes than this are not compared letter by letter.
const LONGEST_SPELLED: usize = 48;
/// A table is short up to the first of these logs of its number of titles, and long from the second.
const SHORT_LIST: (f64, f64) = (4.0, 9.0);
/// A table shows which words are rare as its number of titles rises between these bounds.
const RARITY_KNOWN: (f64, f64) = (50.0, 400.0);

/// A term that is no stop word, and how it was read.
struct Word<'a> {
    term: &'a Term,
    read: Read,
    rarity: f64,
    /// Its rarity, less the share in which the table shows it to be noise.
    weight: f64,
    /// The number of the phrase that it is in.
    phrase: usize,
}

impl Word<'_> {
    fn is_missing(&self) -> bool {
        self.read == Read::No
    }

    fn is_in_title(&self) -> bool {
        self.read > Read::InAttributes
    }
}

fn words<'a>(profile: &'a Profile, read: &[Read], noise: impl Fn(&Term) -> f64) -> Vec<Word<'a>> {
    let mut phrase = 0;
    let word = |((term, read), rarity): ((&'a Term, &Read), &f32)| {
        let rarity = f64::from(*rarity);
        phrase += usize::from(term.starts_phrase);
        (term.kind != Kind::StopWord).then(|| Word {
            term,
            read: *read,
            rarity,
            weight: rarity * (1.0 - noise(term)),
            phrase,
        })
    };
    profile.title.terms.iter().zip(read).zip(&profile.rarity).filter_map(word).collect()
}

fn weight<'a>(words: impl IntoIterator<Item = &'a Word<'a>>, is_counted: impl Fn(&Word<'a>) -> bool) -> f64 {
    words.into_iter().filter(|word| is_counted(word)).map(|word| word.weight).sum()
}

fn covered<'a>(words: impl Iterator<Item = &'a Word<'a>>) -> f64 {
    let (found, all) =
        words.fold((0.0, 0.0), |(found, all), word| (found + word.weight * word.read.credit(), all + word.weight));
    if all > 0.0 { found / all } else { 0.0 }
}

/// A name proper in ASCII letters, whatever its script.
fn letters(title: &Terms) -> Option<String> {
    let letters: String = title.core().map(|term| title.text(term)).collect();
    (letters.len() <= LONGEST_SPELLED).then(|| any_ascii::any_ascii(&letters).to_ascii_lowercase())
}

/// `pair` has the query and then the name. `evidence` is what deduplication finds in them.
pub(super) fn measure(
    pair: [&Profile; 2],
    alignment: &Alignment,
    evidence: &Evidence,
    noise: &Noise,
    learned: &Learned,
) -> Fit {
    let titles = pair.map(|profile| &profile.title);
    let reading = Reading::new(titles, alignment);
    let [query, name] = [0, 1].map(|side| words(pair[side], &reading.terms[side], |term| noise.of(side, term)));
    let core = || name.iter().filter(|word| !word.term.is_aside);
    let found = || query.iter().filter(|word| word.read > Read::Initial);
    let flag = |is: bool| f64::from(u8::from(is));

    // A phrase counts as the name's if it has a word of it, unless that is only a town or the like that comes twice.
    let is_own = |phrase: &&[Word]| phrase.iter().any(Word::is_in_title);
    let mut phrases: Vec<&[Word]> = query.chunk_by(|a, b| a.phrase == b.phrase).filter(is_own).collect();
    if let Some(best) =
        phrases.iter().copied().max_by(|a, b| weight(*a, Word::is_in_title).total_cmp(&weight(*b, Word::is_in_title)))
    {
        let of_best = Places::new(best.iter().map(|word| word.term.hash));
        let is_new = |word: &Word| word.is_in_title() && of_best.first(word.term.hash).is_none();
        phrases.retain(|phrase| phrase[0].phrase == best[0].phrase || phrase.iter().any(is_new));
    }
    let near = || phrases.iter().copied().flatten();
    let added = weight(near(), Word::is_missing);
    let is_whole = core().all(Word::is_in_title);
    // A field of fixed width cuts a name short, and what is then lacking says nothing.
    let is_cut = core().is_sorted_by_key(Word::is_missing)
        && found().next_back().is_some_and(|word| word.read == Read::Shortened);
    // Even the commonest word may tell two companies apart, unless the table shows it to be noise. A code is a reference.
    let telling = |word: &Word| flag(word.is_missing()) * word.weight / word.rarity;
    let (lacks, adds) = (
        core().map(telling).fold(0.0, f64::max) * flag(!is_cut),
        near().filter(|word| word.term.kind != Kind::Code).map(telling).fold(0.0, f64::max),
    );
    let asides = [&query, &name].map(|words| weight(words, |word| word.term.is_aside && word.is_missing()).min(1.0));
    let of_query = Places::new(query.iter().map(|word| word.term.hash));
    let place_in_query = |word: &Word| of_query.first(word.term.hash);
    let is_one_edit = letters(titles[0])
        .zip(letters(titles[1]))
        .is_some_and(|(a, b)| a.len().max(b.len()) >= 4 && within_edits(&a, &b, 1));
    let places: Vec<usize> = (0..query.len()).filter(|place| query[*place].is_in_title()).collect();
    let is_in_one_piece = places.windows(2).all(|two| two[1] == two[0] + 1);
    let is_loose = reading.acronym.is_some() || found().any(|word| word.read < Read::Yes);
    let (companies, titles_in_table) = (learned.genre.companies, f64::from(learned.frequencies.all()[0].records));
    // In a list of a few rows even "Tools" is rare, so a shared word must not make up for one that is replaced.
    let is_replaced = added > 0.0 && core().any(Word::is_missing);
    let rarity_known = if is_replaced { ramp(titles_in_table, RARITY_KNOWN) } else { 1.0 };
    let forms = titles[0].legal_form.zip(titles[1].legal_form);
    Fit {
        base: 1.0,
        text_cosine: evidence.cosine,

        name_covered: covered(core()).powi(3),
        name_lacks_head: name.first().filter(|word| word.is_missing()).map_or(0.0, |word| word.weight),
        aside_lacks: asides[1],
        aside_replaced: asides[0].min(asides[1]),
        name_words: (name.len() as f64).ln_1p(),

        found_weight: found().map(|word| word.weight * word.read.credit()).sum::<f64>().min(4.0).ln_1p(),
        found_rarity: found().map(|word| word.rarity * word.read.credit()).sum::<f64>().min(4.0).ln_1p(),
        found_rare: found().map(|word| word.weight * word.read.credit()).fold(0.0, f64::max).powi(4) * rarity_known,
        found_shortened: flag(found().any(|word| word.read == Read::Shortened)),
        found_similar: flag(found().any(|word| word.read == Read::Similar)),
        out_of_order: flag(!core().filter_map(place_in_query).is_sorted()),
        one_edit: flag(is_one_edit),
        loose_in_short_list: flag(is_loose && is_whole) * (1.0 - ramp(titles_in_table.ln_1p(), SHORT_LIST)),

        query_covered: covered(query.iter()).powi(2),
        phrase_covered: covered(near()).powi(2),
        phrase_adds: added.min(2.0).ln_1p(),
        whole_phrase: flag(is_whole && added == 0.0),
        within_long_query: flag(is_whole && is_in_one_piece && query.len() >= places.len() + 3)
            * weight(found(), |_| true).min(2.0),

        company_lacks: companies * lacks,
        company_adds: companies * adds * flag(near().count() <= name.len() + 1),
        company_replaces: companies * lacks * adds,
        other_legal_form: flag(forms.is_some_and(|(a, b)| a != b)),

        acronym_alone: flag(reading.acronym.is_some() && query.len() <= 2),
        acronym_letters: reading.acronym.map_or(0.0, |(letters, _)| (letters.min(6) as f64 - 1.0).ln()),
        acronym_liberties: reading.acronym.map_or(0.0, |(_, liberties)| f64::from(liberties).sqrt()),

        same_code: evidence.shared_code,
        same_rare_code: evidence.rare_code,
        same_code_stem: evidence.code_stem,
        other_code: evidence.rival_codes,
        other_number: evidence.rival_numbers,
        other_mark: evidence.rival_marks,
        only_other_mark: evidence.only_marks_differ,
        further_number: evidence.lone_number,
        further_mark: evidence.lone_mark,
        other_firm_word: evidence.firm_replaced,

        found_in_attributes: weight(&query, |word| word.read == Read::InAttributes).min(1.0),
        attributes_agree: evidence.net_agreement,
        attributes_share_values: evidence.shared_values,
        attributes_disagree: evidence.disagreement,
        attributes_unlike: evidence.unlike_share,
    }
}
