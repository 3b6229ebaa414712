//! What is measured of a pair, and the weights that turn it into log-odds.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::score::Part;

/// One measure. Its sign says whether it may speak for a match or against, which keeps the fit
/// from learning the quirks of one table.
#[cfg_attr(not(any(test, feature = "experiments")), expect(dead_code, reason = "only the fit reads the sign"))]
pub(crate) struct Signal {
    pub name: &'static str,
    pub part: &'static str,
    pub sign: i8,
}

macro_rules! signals {
    ($type:ident { $($part:literal { $($(#[$doc:meta])* $name:ident: $sign:literal,)+ })+ }) => {
        #[derive(Debug, Default, Clone, Copy)]
        pub(crate) struct $type {
            $($($(#[$doc])* pub $name: f64,)+)+
        }

        impl $type {
            pub(crate) const LIST: &[Signal] = &[$($(Signal { name: stringify!($name), part: $part, sign: $sign },)+)+];

            pub(crate) fn values(&self) -> [f64; Self::LIST.len()] {
                [$($(self.$name,)+)+]
            }
        }
    };
}

signals!(Evidence {
    "" {
        constant: 0,
    }
    "cosine" {
        cosine: 1,
    }
    "words" {
        /// The share of a title's weight that the other has, for the better and the worse covered.
        most_covered: 1,
        least_covered: 1,
        shared_weight: 1,
        /// The weight of the words that only one title has, on the side that has less.
        replaced_weight: -1,
        /// In names without attributes a word is seldom noise, so these count the same weight again, that of the
        /// other side, and rival numbers or codes.
        replaced_in_names: -1,
        added_in_names: -1,
        rivals_in_names: -1,
        first_word_missing: -1,
        /// What looks like a typo or an abbreviation is a word of its own in other titles too.
        established_spellings: -1,
        same_terms: 1,
    }
    "firm words" {
        /// A word that likely matches hardly ever lose, such as a brand, is missing on both sides, or on one.
        firm_replaced: -1,
        firm_added: -1,
    }
    "codes" {
        /// The rarity of the rarest code that both titles have.
        shared_code: 1,
        /// They share a rare one in any way: whole, with another ending, or in the attributes.
        rare_code: 1,
        /// The other title has the longest number of a code.
        code_stem: 1,
        code_in_attributes: 1,
        shared_attribute_code: 1,
        rival_codes: -1,
        sibling_codes: -1,
        rivals_beside_shared: -1,
    }
    "variants" {
        rival_numbers: -1,
        /// Rivals with the same unit, or after the same word.
        rival_quantities: -1,
        rival_marks: -1,
        /// Makes up for numbers that differ when a rare code does not.
        code_despite_numbers: 1,
        /// These count as far as the words are otherwise the same.
        only_numbers_differ: -1,
        only_marks_differ: -1,
        only_codes_differ: -1,
        lone_number: -1,
        lone_mark: -1,
        shared_number: 1,
    }
    "attributes" {
        agreement: 1,
        disagreement: -1,
        net_agreement: 1,
        /// The match weight of the rare terms that the values share, under whatever keys.
        shared_values: 1,
        /// The share of the telling attributes that are unlike, and that again for a common title.
        unlike_share: -1,
        unlike_in_crowd: -1,
    }
    "density" {
        /// How far the rows of this table come in large groups, by their words or by a code that the pair shares.
        dense_by_words: 1,
        dense_by_codes: 1,
    }
});

signals!(Context {
    "margins" {
        /// Where only one of several can match: how far the pair leads its best rival, or trails it.
        lead: 1,
        trail: -1,
        /// It has no better rival, in a table where most rows have a match.
        best_where_matched: 1,
        /// The log of the odds that all of its rivals have together, as in the column model.
        rivals: -1,
    }
});

signals!(Fit {
    "" {
        base: 0,
    }
    "cosine" {
        text_cosine: 1,
    }
    "listed name" {
        /// The share of the name's weight that the query has. It is cubed, since half a name says little.
        name_covered: 1,
        name_lacks_head: -1,
        /// The query lacks what the name has in brackets, or has something else there.
        aside_lacks: -1,
        aside_replaced: -1,
        name_words: -1,
    }
    "shared words" {
        /// Their weight without that of noise, their rarity, and that of the rarest.
        found_weight: 1,
        found_rarity: 1,
        found_rare: 1,
        found_shortened: -1,
        found_similar: -1,
        out_of_order: -1,
        /// The two texts are one edit apart.
        one_edit: 1,
        /// The name is found only in another spelling, which in a short list is seldom by chance.
        loose_in_short_list: 1,
    }
    "query" {
        /// The share of the query's weight that the name has, and that again for only the phrases in which the name is.
        query_covered: 1,
        phrase_covered: 1,
        /// The weight of the words that those phrases add. There is none if they are just the whole name.
        phrase_adds: -1,
        whole_phrase: 1,
        /// The whole name stands among more words than a related name would add.
        within_long_query: 1,
    }
    "companies" {
        /// In a list of companies, a word that the query lacks or adds is often that of a related company.
        company_lacks: -1,
        company_adds: -1,
        company_replaces: -1,
        other_legal_form: -1,
    }
    "acronym" {
        acronym_alone: 1,
        acronym_letters: 1,
        /// It leaves out a word, or takes more than a letter of one.
        acronym_liberties: -1,
    }
    "codes" {
        /// From here on, most are the signals of deduplication.
        same_code: 1,
        same_rare_code: 1,
        same_code_stem: 1,
        other_code: -1,
        other_number: -1,
        other_mark: -1,
        only_other_mark: -1,
        further_number: -1,
        further_mark: -1,
        other_firm_word: -1,
    }
    "attributes" {
        /// The words of the query that are in the listed row's attributes, such as its town.
        found_in_attributes: 1,
        attributes_agree: 1,
        attributes_share_values: 1,
        attributes_disagree: -1,
        attributes_unlike: -1,
    }
});

#[derive(Debug, Clone)]
pub(crate) struct Weights {
    pub evidence: Vec<f64>,
    pub context: Vec<f64>,
    pub fit: Vec<f64>,
}

impl Weights {
    const SIGNALS: [&[Signal]; 3] = [Evidence::LIST, Context::LIST, Fit::LIST];

    /// Those that the `fit` experiment wrote.
    pub(crate) fn fitted() -> Result<Self> {
        let lines = include_str!("weights.tsv").lines().filter_map(|line| line.split_once('\t'));
        Self::named(&lines.filter_map(|(name, weight)| Some((name.to_owned(), weight.parse().ok()?))).collect())
    }

    /// Every signal must have a weight, and every weight a signal.
    pub(super) fn named(by_name: &BTreeMap<String, f64>) -> Result<Self> {
        let is_known = |name: &&String| Self::SIGNALS.into_iter().flatten().any(|signal| signal.name == *name);
        if let Some(unknown) = by_name.keys().find(|name| !is_known(name)) {
            return Err(Error::failed(format!("it has the unknown weight {unknown:?}")));
        }
        let weight = |Signal { name, .. }: &Signal| {
            by_name.get(*name).copied().ok_or_else(|| Error::failed(format!("it lacks the weight {name:?}")))
        };
        let of = |signals: &[Signal]| signals.iter().map(weight).collect::<Result<_>>();
        Ok(Self { evidence: of(Evidence::LIST)?, context: of(Context::LIST)?, fit: of(Fit::LIST)? })
    }

    /// Each signal's name with its weight, in the order of `weights.tsv`.
    pub(crate) fn listed(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let weights = [&self.evidence, &self.context, &self.fit].into_iter().flatten();
        Self::SIGNALS.into_iter().flatten().map(|signal| signal.name).zip(weights.copied())
    }
}

/// The signals that add something, as `explain` shows them.
pub(super) fn parts(signals: &[Signal], values: &[f64], weights: &[f64]) -> impl Iterator<Item = Part> {
    let weighed = signals.iter().zip(values).zip(weights);
    let parts = weighed.map(|((signal, value), weight)| Part::new(signal.part, signal.name, *value, value * weight));
    parts.filter(|part| part.log_odds != Some(0.0))
}

pub(crate) fn dot(values: &[f64], weights: &[f64]) -> f64 {
    values.iter().zip(weights).map(|(value, weight)| value * weight).sum()
}
