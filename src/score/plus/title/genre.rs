//! What kind of text a table has, and how many duplicates. Both decide how much a word more or less says.

use serde::{Deserialize, Serialize};

use super::profile::Profile;
use crate::score::plus::ramp;
use crate::text::round9;

/// A table is one of companies as the share of its titles with a legal form rises between these bounds.
const LEGAL_FORMS: (f64, f64) = (0.1, 0.3);
/// It is one of descriptions as the mean number of terms rises between these, and so is a title in it.
const MEAN_TERMS: (f64, f64) = (5.0, 7.0);
const OWN_TERMS: (f64, f64) = (4.0, 7.0);
/// The weights expect so many matches for each record that are not spelt alike.
const EXPECTED_RATE: f64 = 0.2;
/// A table's own rate is estimated as if it had so many more records at that rate.
const PRIOR_RECORDS: f64 = 2_000.0;
/// The rate shifts the log-odds by at most this much down, and in a table of descriptions up.
const SHIFTS: (f64, f64) = (-2.5, 2.0);
/// It shifts them up less as the share of titles with a code rises between these bounds.
const CODED: (f64, f64) = (0.25, 0.75);

/// Each figure is from 0 to 1. It is part of a stored model.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Genre {
    /// Related companies have names that differ in a word, and what looks like a model code in them is a series.
    pub companies: f64,
    /// A seller's description of a product has words that another seller leaves out.
    descriptions: f64,
}

impl Genre {
    pub(super) fn learn(profiles: &[Profile]) -> Self {
        let titles = profiles.iter().map(|profile| &profile.title).filter(|title| !title.terms.is_empty());
        let count = titles.clone().count().max(1) as f64;
        let companies =
            ramp(titles.clone().filter(|title| title.legal_form.is_some()).count() as f64 / count, LEGAL_FORMS);
        let terms = titles.map(|title| title.content().count()).sum::<usize>() as f64 / count;
        Self { companies: round9(companies), descriptions: round9((1.0 - companies) * ramp(terms, MEAN_TERMS)) }
    }

    /// How far two titles are descriptions.
    pub(super) fn of_descriptions(self, pair: [&Profile; 2]) -> f64 {
        let terms = pair.map(|profile| profile.title.content().count());
        self.descriptions * ramp(terms[0].max(terms[1]) as f64, OWN_TERMS)
    }

    /// What the table's rate of duplicates adds to the log-odds of its pairs. The two are found in turns. `log_odds` are
    /// those of the candidates without attributes, and the profiles are `share_given` of all.
    pub(super) fn prior_shift(self, log_odds: &[f64], profiles: &[Profile], share_given: f64) -> f64 {
        let bare = profiles.iter().filter(|profile| profile.attributes.is_empty());
        let records = bare.clone().count() as f64 / share_given;
        // Where titles have model codes, those say what is a match, and many close titles are only one range of products.
        let coded = bare.filter(|profile| profile.has_code()).count() as f64 / share_given / records.max(1.0);
        let most = SHIFTS.1 * self.descriptions * (1.0 - ramp(coded, CODED));
        let step = |shift: f64, _| {
            // The links are counted, since the probabilities of a large table's many look-alikes would add up to more.
            let matches = log_odds.iter().filter(|log_odds| **log_odds + shift > 0.0).count() as f64;
            let ratio = (matches / EXPECTED_RATE + PRIOR_RECORDS) / (records + PRIOR_RECORDS);
            ratio.ln().clamp(SHIFTS.0, most)
        };
        round9((0..5).fold(0.0, step))
    }
}
