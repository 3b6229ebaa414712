//! The records as the title model sees them, and how rare each of their parts is.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::score::Record;
use crate::score::plus::LegalForms;
use crate::score::plus::counts::{Counts, shared_weights};
use crate::score::plus::terms::{Kind, Terms};
use crate::score::plus::values::Value;
use crate::text::{fingerprint, normalise};

/// So many of the rarest terms and codes stand for all of a record's attributes.
const BAG_TERMS: usize = 64;
const ATTRIBUTE_CODES: usize = 8;

pub(super) struct Profile {
    pub title: Terms,
    /// For each term of the title, from 0 for one that every title has to 1 for one that no other has.
    pub rarity: Vec<f32>,
    /// For each term of the title, the number of distinct titles that have it.
    pub holders: Vec<u32>,
    /// Sorted by key. The values of a repeated key are one.
    pub attributes: Vec<(u64, Value)>,
    /// The terms of all values, sorted.
    pub attribute_terms: Vec<u64>,
    /// The codes among them, rarest first, with their rarities.
    pub attribute_codes: Vec<(Box<str>, f32)>,
    /// The rarest of them, sorted, with weights of unit length.
    pub bag: Vec<(u64, f32)>,
    /// How many different sets of attributes go with this title.
    pub variants: u32,
}

#[derive(Default)]
pub(super) struct Frequencies {
    /// The terms of the titles, counted over distinct titles.
    title_terms: Counts,
    /// The terms of titles and values, counted over records.
    pub terms: Counts,
    /// The keys, and the values under their keys, counted over records.
    pub values: Counts,
    variants_of_titles: Counts,
}

impl Frequencies {
    pub(super) fn all(&self) -> [&Counts; 4] {
        [&self.title_terms, &self.terms, &self.values, &self.variants_of_titles]
    }

    pub(super) fn all_mut(&mut self) -> [&mut Counts; 4] {
        [&mut self.title_terms, &mut self.terms, &mut self.values, &mut self.variants_of_titles]
    }
}

/// The hash of a value under its key.
pub(super) fn keyed(key: u64, value: &Value) -> u64 {
    key.rotate_left(21) ^ value.hash
}

pub(super) fn profiles(records: &[Record]) -> (Vec<Profile>, Frequencies, LegalForms) {
    let mut profiles: Vec<Profile> = records.par_iter().map(Profile::new).collect();
    let legal_forms = LegalForms::learn(profiles.iter().map(|profile| &profile.title));
    profiles.par_iter_mut().for_each(|profile| legal_forms.mark(&mut profile.title));
    let mut frequencies = Frequencies::default();
    let (mut titles, mut variants) = (FxHashSet::default(), FxHashSet::default());
    for profile in &profiles {
        let (title, terms) = (fingerprint(&profile.title.squashed), profile.title.terms.iter().map(|term| term.hash));
        if titles.insert(title) {
            frequencies.title_terms.add(terms.clone());
        }
        let values = profile.attributes.iter().map(|(key, value)| keyed(*key, value));
        if variants.insert((title, values.clone().fold(0, u64::wrapping_add))) {
            frequencies.terms.add(terms.chain(profile.attribute_terms.iter().copied()));
            frequencies.values.add(values.chain(profile.attributes.iter().map(|(key, _)| *key)));
            frequencies.variants_of_titles.add([title].into_iter());
        }
    }
    profiles.par_iter_mut().for_each(|profile| profile.weigh(&frequencies));
    (profiles, frequencies, legal_forms)
}

impl Profile {
    /// The title has no stop words until the table's [`LegalForms`] have marked them.
    pub(super) fn new(record: &Record) -> Self {
        let mut by_key: BTreeMap<u64, Vec<&str>> = BTreeMap::new();
        for (key, value) in record.attributes {
            by_key.entry(fingerprint(&normalise(key))).or_default().push(value);
        }
        let (mut attributes, mut attribute_terms, mut attribute_codes) = (Vec::new(), Vec::new(), Vec::new());
        for (key, mut values) in by_key {
            values.sort_unstable();
            let cut = Terms::new(&values.join("; "));
            let codes = cut.terms.iter().filter(|term| term.kind == Kind::Code).map(|term| cut.text(term));
            attribute_codes.extend(codes.map(|code| (code.into(), 0.0)));
            attribute_terms.extend(cut.terms.iter().map(|term| term.hash));
            attributes.extend(Value::new(cut).map(|value| (key, value)));
        }
        attribute_terms.sort_unstable();
        attribute_terms.dedup();
        let title = Terms::cut(record.text);
        Self {
            title,
            rarity: Vec::new(),
            holders: Vec::new(),
            attributes,
            attribute_terms,
            attribute_codes,
            bag: Vec::new(),
            variants: 1,
        }
    }

    /// The hashes of all the counts that this record needs.
    pub(super) fn hashes(&self) -> impl Iterator<Item = u64> {
        let title = self.title.terms.iter().map(|term| term.hash);
        let whole = (!self.title.squashed.is_empty()).then(|| fingerprint(&self.title.squashed));
        let values = self.attributes.iter().flat_map(|(key, value)| [*key, keyed(*key, value)]);
        let codes = self.attribute_codes.iter().map(|(code, _)| fingerprint(code));
        title.chain(whole).chain(values).chain(codes).chain(self.attribute_terms.iter().copied())
    }

    pub(super) fn weigh(&mut self, frequencies: &Frequencies) {
        let Frequencies { title_terms, terms, variants_of_titles, .. } = frequencies;
        self.rarity = (self.title.terms.iter())
            .map(|term| if term.kind == Kind::Code { terms } else { title_terms }.rarity(term.hash))
            .collect();
        self.holders = self.title.terms.iter().map(|term| title_terms.of(term.hash)).collect();
        self.variants = variants_of_titles.of(fingerprint(&self.title.squashed));
        self.attributes.iter_mut().for_each(|(_, value)| value.weigh(terms));

        self.attribute_codes.iter_mut().for_each(|(code, rarity)| *rarity = terms.rarity(fingerprint(code)));
        self.attribute_codes.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        self.attribute_codes.dedup();
        self.attribute_codes.truncate(ATTRIBUTE_CODES);

        let shared = self.attribute_terms.iter().filter(|hash| terms.of(**hash) > 1);
        self.bag = shared.map(|hash| (*hash, terms.rarity(*hash).powi(2))).collect();
        self.bag.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.bag.truncate(BAG_TERMS);
        self.bag.shrink_to_fit();
        self.bag.sort_unstable_by_key(|(hash, _)| *hash);
        let length = self.bag.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        self.bag.iter_mut().for_each(|(_, weight)| *weight /= length);
    }

    /// The weights were fitted on tables that hold their queries, where a shared term is in at least two titles. The
    /// counts of a stored list lack the text that is looked up.
    pub(super) fn count_a_query(&mut self, frequencies: &Frequencies) {
        let most = frequencies.title_terms.rarity_of_count(2);
        self.rarity.iter_mut().for_each(|rarity| *rarity = rarity.min(most));
    }

    pub(super) fn has_code(&self) -> bool {
        self.title.terms.iter().any(|term| term.kind == Kind::Code)
    }

    /// The cosine of two records' values, whatever their keys.
    pub(super) fn bag_cosine(&self, other: &Self) -> f64 {
        f64::from(shared_weights(&self.bag, &other.bag).map(|(a, b)| a * b).sum::<f32>())
    }
}
