//! Compares two records, and gives the signals of the pair.

use super::columns::{Compared, DIFFERENT, Role, Value, Weighed, weigh};
use super::compare_texts::{NamePair, damped, shared_grams};
use super::fit::Learned;
use super::network::Network;
use super::signals::{Columns, Lookup, Loose, PAIR_SIGNALS, PairSignals, Setting};
use super::table::{Cell, Entry, LEAST_COUNT, Name, Table, shared};
use crate::groups::least;
use crate::ids::RecordId;

/// Of the pairs of two records' names, this many with the most similar 3-grams are scored besides the two texts.
const TRIED_ALIASES: usize = 3;
/// An alias is paired with at most this many aliases of the other record, so that a pair takes linear time.
const PAIRED_ALIASES: usize = 8;
/// The level of a name that stands in another column of the text, as a surname does in that of the given names.
pub(super) const IN_OTHER_COLUMN: u8 = 2;

/// Two people's log-odds exceed the score of Fellegi and Sunter by at most this much. The networks were trained on small tables, and
/// do not know how many of a million people share a given name and a birthday.
const BEYOND_WEIGHTS: f32 = 2.0;

/// The log-odds of records that differ in nothing but case, accents, spacing and punctuation, which score 1.
const EQUAL: f64 = 30.0;
/// The log-odds of records that also differ in a legal form or a small word.
const SAME_WORDS: f64 = 11.0;

pub(crate) struct Comparison<'a> {
    pub(super) names: NamePair<'a>,
    pub(super) compared: Vec<Compared>,
    pub(super) weighed: Vec<Weighed>,
    pub(super) similar_grams: f32,
    pub signals: [f32; PAIR_SIGNALS],
    pub log_odds: f32,
    /// The log of the odds against any record of the table sharing as much with one of the two by chance.
    pub(super) beyond_chance: f32,
}

impl Comparison<'_> {
    /// How alike the records are by no trained measure. The first training draws its false pairs by it.
    #[cfg(any(test, feature = "experiments"))]
    pub(crate) fn likeness(&self) -> f32 {
        self.similar_grams + self.weighed.iter().map(|own| own.weight.max(0.0) / 30.0).sum::<f32>()
    }
}

impl Table {
    /// The pairs of values that two records have in the same columns.
    pub(super) fn common_cells<'a>(
        &self,
        entries: [&'a Entry; 2],
        names: [&'a Name; 2],
    ) -> impl Iterator<Item = (&'a Cell, &'a Cell)> + use<'a> {
        let common = |a, b| shared(a, b, |cell: &Cell| cell.0);
        common(&names[0].cells, &names[1].cells).chain(common(&entries[0].cells, &entries[1].cells))
    }

    pub(super) fn compare_columns(&self, entries: [&Entry; 2], names: [&Name; 2]) -> Vec<Compared> {
        let compare = |(&(column, a), &(_, b)): (&Cell, &Cell)| {
            let (column, values) = (column as usize, [a, b].map(|place| &self.values[place as usize]));
            let mut level = if a == b { 0 } else { values[0].0.compare(&values[1].0) };
            let is_in_other_name = |side: usize| match &values[side].0 {
                Value::Words(part) => {
                    part.content().all(|word| names[1 - side].text.content().any(|it| it.hash == word.hash))
                }
                _ => false,
            };
            if self.layout.columns[column].role == Role::Name && level > IN_OTHER_COLUMN && (0..2).all(is_in_other_name)
            {
                level = IN_OTHER_COLUMN;
            }
            Compared { column, level, others: (values[0].1.max(values[1].1) - LEAST_COUNT) as f32 }
        };
        self.common_cells(entries, names).map(compare).collect()
    }

    /// The log-odds of two records between which there is nothing to weigh. They have the same words in a text or an alias, and the same values
    /// but for noise. A query may also lack attributes.
    pub(crate) fn certain_log_odds(&self, [a, b]: [RecordId; 2], learned: &Learned) -> Option<f64> {
        let (a, b) = (&self.entries[a], &self.entries[b]);
        let has = |entry: &Entry, name: &Name| {
            let is_same = |own: &Name| {
                own.text.key == name.text.key || own.text.inverts(&name.text) || name.text.inverts(&own.text)
            };
            !name.text.words.is_empty() && entry.names.iter().any(is_same)
        };
        let shares_name =
            |own: &Entry, other: &Entry| own.names.iter().take(PAIRED_ALIASES).any(|name| has(other, name));
        (shares_name(a, b) || a.names.len() > PAIRED_ALIASES && shares_name(b, a)).then_some(())?;
        let key = |cell: &Cell| (cell.0, self.values[cell.1 as usize].0.key());
        let is_within = |own: &Entry, other: &Entry| {
            let mut cells = own.cells.iter().filter(|cell| !learned.columns[cell.0 as usize].is_noise());
            other.is_query && !own.is_query
                || cells.all(|cell| other.cells.iter().any(|it| key(it) == key(cell)))
                    && [0, other.loose_key].contains(&own.loose_key)
        };
        let titles = [a, b]
            .map(|entry| entry.names[0].text.words.iter().find(|word| !word.is_content() && word.choice_bit() != 0));
        (is_within(a, b) && is_within(b, a) && titles[0].zip(titles[1]).is_none_or(|(a, b)| a.hash == b.hash))
            .then_some(())?;
        let [own, other] = [a, b].map(|entry| &entry.names[0].text);
        // An equal alias comes after an equal text, and a name with another legal form after that.
        Some(if a.text_key == b.text_key {
            EQUAL
        } else {
            SAME_WORDS
                - f64::from(own.key != other.key) / 2.0
                - f64::from(own.key == other.key && own.legal_form != other.legal_form)
        })
    }

    /// Compares two records by the two of their names that score best.
    pub(crate) fn compare(&self, pair: [RecordId; 2], learned: &Learned, network: &Network) -> Comparison<'_> {
        let [a, b] = pair.map(|record| &self.entries[record]);
        let of_texts = self.compare_names(pair, [0, 0], learned, network);
        if a.names.len() + b.names.len() == 2 {
            return of_texts;
        }
        let places = (0..a.names.len()).flat_map(|x| {
            let reach = if x < PAIRED_ALIASES { b.names.len() } else { b.names.len().min(PAIRED_ALIASES) };
            (0..reach).map(move |y| [x, y])
        });
        let rank = |[x, y]: [usize; 2]| (u32::MAX - shared_grams(self, [&a.names[x], &b.names[y]]).1.to_bits(), [x, y]);
        let tried = least(places.skip(1).map(rank), TRIED_ALIASES, |ranked| *ranked).into_iter();
        let tried = tried.map(|(_, places)| self.compare_names(pair, places, learned, network));
        tried.fold(of_texts, |best, other| if other.log_odds > best.log_odds { other } else { best })
    }

    fn compare_names(
        &self,
        pair: [RecordId; 2],
        places: [usize; 2],
        learned: &Learned,
        network: &Network,
    ) -> Comparison<'_> {
        let entries = pair.map(|record| &self.entries[record]);
        let names = NamePair::new(entries, [0, 1].map(|side| &entries[side].names[places[side]]));
        let compared = self.compare_columns(entries, names.names);
        let mut weighed = weigh(&learned.columns, &compared, self.size);
        if !learned.is_fitted {
            // An attribute may be noise, so it counts against a pair only once the table has shown that it is not.
            for own in weighed.iter_mut().filter(|own| self.layout.columns[own.column].role != Role::Name) {
                (own.weight, own.near_weight) = (own.weight.max(0.0), own.near_weight.max(0.0));
            }
        }
        // Where likely matches often differ in the given name, as in a table with many errors, it parts no one.
        let given_name = learned.columns.get(self.layout.given_name).filter(|_| self.layout.in_text() > 0);
        let is_telling = given_name.map_or(1.0, |column| (-column.range()[1] - 2.0).clamp(0.0, 1.5));
        let other_given_name = is_telling * self.layout.person * names.lacks_head(0).min(names.lacks_head(1));
        // Two given names may be those of one household, in which all else is often shared.
        weighed.iter_mut().filter(|own| own.weight > 0.0).for_each(|own| own.weight *= 1.0 - other_given_name / 2.0);
        let agreeing = weighed.iter().filter(|own| self.layout.columns[own.column].role != Role::Name);
        let against = weighed.iter().map(|own| own.weight.min(0.0)).sum::<f32>() + learned.prior(self);
        let ((mut texts, beyond_chance), lacking) = (
            names.texts(self, agreeing.map(|own| own.weight.max(0.0)).sum(), against),
            [0, 1].map(|side| names.lacking(side)),
        );
        texts.other_given_name = other_given_name;
        texts.text_decides = 2.0 * texts.all_words_found * (1.0 - self.layout.person) * (1.0 - learned.has_attributes);
        texts.one_typo *= 2.0 * texts.text_decides;
        let columns = self.column_signals(&weighed);
        let is_confirmed = (4.0 * columns.birth_agrees.min(columns.contact_agrees)).min(1.0);
        texts.renamed_person =
            3.0 * self.layout.person * is_confirmed * (1.0 - names.lacks_head(0).max(names.lacks_head(1)));
        let query = (0..2).find(|side| self.is_query(pair[*side]) && !self.is_query(pair[1 - side]));
        let lookup = query.map(|side| (lacking[side], lacking[1 - side])).map(|(query, listed)| Lookup {
            listed_share: listed.share,
            listed_kept_words: listed.kept_words,
            listed_first_word: listed.first_word,
            listed_designator: listed.designator,
            query_share: query.share_in_record,
            query_share_in_phrases: query.share_in_phrases,
            query_kept_words: query.kept_words,
            query_choices: query.choices,
            query_last_number: 2.0 * query.last_number,
            replaced_word: 8.0
                * self.smallness()
                * query.share_in_phrases.min(listed.share)
                * query.last_word
                * listed.last_word,
        });
        let lengths = [0, 1].map(|side| damped(names.content(side).count() as f32) / 2.0);
        let setting = Setting {
            shorter_text: lengths[0].min(lengths[1]),
            longer_text: lengths[0].max(lengths[1]),
            other_scripts: f32::from(names.has_other_scripts()),
            person: self.layout.person,
            is_lookup: f32::from(query.is_some()),
            has_attributes: learned.has_attributes,
            few_records: self.smallness(),
            is_unique: f32::from(pair.iter().all(|record| self.is_unique(*record))),
        };
        let loose = loose_signals(entries);
        let signals =
            PairSignals { texts, lacking, lookup: lookup.unwrap_or_default(), columns, loose, setting }.values();
        let unbounded = network.log_odds(&signals);
        // The weights leave out what a block or a rule says, are a guess in a small table, and overrate a change of surname.
        let are_trusted = f32::from(!self.is_narrowed) * (1.0 - self.smallness()) * (1.0 - is_confirmed);
        let trust = are_trusted * self.layout.person * learned.has_attributes;
        let log_odds = unbounded - trust * (unbounded - beyond_chance - BEYOND_WEIGHTS).max(0.0);

        Comparison { beyond_chance, names, compared, weighed, similar_grams: texts.similar_grams, signals, log_odds }
    }

    pub(super) fn column_signals(&self, weighed: &[Weighed]) -> Columns {
        let (mut own, mut differing) = (Columns::default(), 0.0);
        for &Weighed { column, level, weight, near_weight } in weighed {
            let (role, [agreement, difference]) =
                (self.layout.columns[column].role, [weight / 10.0, -weight / 5.0].map(|it| it.max(0.0)));
            if role == Role::Name {
                (own.names_agree, own.names_differ) = (own.names_agree + agreement, own.names_differ + difference);
                continue;
            }
            // The columns come in the order of their weights, and a further difference says less than the first.
            differing += f32::from(difference > 0.0);
            (own.attributes_agree, own.attributes_differ) =
                (own.attributes_agree + agreement, own.attributes_differ + difference / differing.max(1.0));
            own.differing_share += difference / 2.0;
            own.second_attribute = own.second_attribute.max(own.best_attribute.min(agreement));
            (own.best_attribute, own.worst_attribute) =
                (own.best_attribute.max(agreement), own.worst_attribute.max(difference));
            (own.near_agree, own.near_differ) =
                (own.near_agree + near_weight.max(0.0), own.near_differ - near_weight.min(0.0));
            if role == Role::Position && level >= DIFFERENT - 3 {
                own.far_apart = own.far_apart.max((3.0 * difference).min(1.0));
            }
            let (agrees, differs) = match role {
                Role::Birth => (&mut own.birth_agrees, &mut own.birth_differs),
                Role::Contact => (&mut own.contact_agrees, &mut own.contact_differs),
                Role::Address => (&mut own.address_agrees, &mut own.address_differs),
                _ => continue,
            };
            (*agrees, *differs) = (agrees.max(agreement), differs.max(f32::from(level >= DIFFERENT - 2)));
        }
        own.differing_share /= own.differing_share + own.attributes_agree + 0.3;
        // Many columns are never as independent as the sums take them to be.
        (own.attributes_agree, own.attributes_differ) = (own.attributes_agree.asinh(), own.attributes_differ.asinh());
        (own.near_agree, own.near_differ) =
            (damped(own.near_agree / 2.0), damped(own.near_differ / 2.0 / differing.max(1.0).sqrt()));
        own
    }
}

fn loose_signals(entries: [&Entry; 2]) -> Loose {
    let (mut own, mut product, weight) = (Loose::default(), 0.0, |rarity: u8| (f32::from(rarity) / 255.0).powi(2));
    for (word, other) in shared(&entries[0].words, &entries[1].words, |word| word.hash) {
        if word.is_loose || other.is_loose {
            product += weight(word.rarity);
            own.shared_code = own.shared_code.max(if word.is_code { weight(word.rarity) } else { 0.0 });
        }
    }
    if product > 0.0 {
        let norm = |entry: &Entry| entry.words.iter().map(|word| weight(word.rarity)).sum::<f32>();
        (own.shared_words, own.similar_words) =
            (damped(product) / 2.0, product / (norm(entries[0]) * norm(entries[1])).sqrt());
    }
    own
}
