//! Gives each kind of thing a model of its own, where `--or-on` says that a table has two, such as people and companies.

use serde_json::value::{RawValue, to_raw_value};

use super::schema::Schema;
use super::scorer::{
    Candidate, Fitted, Input, Model, ModelSummary, Origin, Part, Rival, Rivals, SavedModel, Scorer, StoredModel, Tally,
};
use crate::error::{Error, Result};
use crate::ids::{Id, RecordId};
use crate::monitor::Monitor;

/// The keys of each kind's statistics are moved by this much, so that they can share the index.
const KEY_OFFSETS: [u64; 2] = [0, 0x5851_F42D_4C95_7F2D];

/// For each record, its place among those of one kind.
struct Places(Vec<Option<RecordId>>);

struct TwoKinds(Vec<(Places, Box<dyn Model>)>);

/// A text that is looked up may be of either kind.
pub(crate) fn is_of_kind(origin: &Origin, kind: usize) -> bool {
    usize::from(origin.ends.len() == 1) == kind || origin.is_query && origin.ends.is_empty()
}

impl Places {
    fn new(input: &Input, kind: usize) -> Self {
        let mut numbers = (0..).map(RecordId::at);
        Self(input.origins.iter().map(|origin| is_of_kind(origin, kind).then(|| numbers.next())?).collect())
    }

    fn of_pair(&self, pair: Candidate) -> Option<Candidate> {
        Some(Candidate { left: self.0[pair.left]?, right: self.0[pair.right]?, ..pair })
    }

    /// Lends `work` the input that the things of this kind would be alone.
    fn alone<T>(&self, input: &Input, kind: usize, work: impl FnOnce(Input) -> T) -> T {
        let records = || RecordId::below(self.0.len()).filter(|record| self.0[*record].is_some());
        let origin = |origin: Origin<'_>| if kind == 0 { origin.ends.len() } else { 0 };
        let rival = |it: &Rival| Some(Rival { own: self.0[it.own]?, other: self.0[it.other]?, ..*it });
        let rivals = match input.rivals {
            Rivals::AmongCandidates => Rivals::AmongCandidates,
            Rivals::Unknown => Rivals::Unknown,
            Rivals::Given(all) => Rivals::Given(all.iter().filter_map(rival).collect()),
        };
        work(Input {
            job_sizes: input.job_sizes.get(kind..).unwrap_or_default(),
            rivals: &rivals,
            records: records().map(|record| input.records[record]).collect(),
            origins: records()
                .map(|it| input.origins[it])
                .map(|it| Origin { ends: &it.ends[..origin(it)], ..it })
                .collect(),
            schema: &Schema { on: [&input.schema.on, &input.schema.or_on][kind].clone(), ..input.schema.clone() },
            candidates: &Vec::from_iter(input.candidates.iter().filter_map(|pair| self.of_pair(*pair))),
            exclusive: records().map(|record| input.exclusive.get(record).iter().copied()).collect(),
            ..*input
        })
    }
}

fn both_models(json: &RawValue) -> Result<[&RawValue; 2]> {
    serde_json::from_str(json.get())
        .map_err(|error| Error::failed(format!("the stored model is damaged ({error}). Fit it anew with --full")))
}

/// Scores the candidates with the `stored` model, or else with one that is fitted to the records.
pub(crate) fn score(
    scorer: &dyn Scorer,
    input: Input,
    mut stored: Option<StoredModel>,
    monitor: &Monitor,
) -> Result<Fitted> {
    if input.schema.or_on.is_empty() {
        return match stored {
            Some(stored) => scorer.load(input, stored, monitor),
            None => scorer.fit(input, monitor),
        };
    }
    let least = if matches!(input.rivals, Rivals::Unknown) { f64::NEG_INFINITY } else { 0.0 };
    let (mut models, mut scores) = (Vec::new(), vec![least; input.candidates.len()]);
    for (kind, offset) in KEY_OFFSETS.into_iter().enumerate() {
        let places = Places::new(&input, kind);
        let fitted = places.alone(&input, kind, |input| {
            let Some(stored) = &mut stored else { return scorer.fit(input, monitor) };
            let statistics = &mut |keys: Vec<u64>| {
                let found = (stored.statistics)(keys.into_iter().map(|key| key ^ offset).collect())?;
                Ok(found.into_iter().map(|(key, figure)| (key ^ offset, figure)).collect())
            };
            scorer.load(input, StoredModel { json: both_models(stored.json)?[kind], statistics }, monitor)
        })?;
        let own = scores.iter_mut().zip(input.candidates).filter(|(_, pair)| places.of_pair(**pair).is_some());
        own.zip(fitted.scores).for_each(|((score, _), own)| *score = own);
        models.push((places, fitted.model));
    }
    Ok(Fitted { model: Box::new(TwoKinds(models)), scores })
}

/// What these records add to the statistics of a stored model.
pub(crate) fn tally(scorer: &dyn Scorer, input: &Input, json: &RawValue) -> Result<Vec<Tally>> {
    if input.schema.or_on.is_empty() {
        return scorer.tally(input, json);
    }
    let mut all = Vec::new();
    for (kind, (offset, json)) in KEY_OFFSETS.into_iter().zip(both_models(json)?).enumerate() {
        let places = Places::new(input, kind);
        let records = Vec::from_iter(RecordId::below(places.0.len()).filter(|record| places.0[*record].is_some()));
        let own = places.alone(input, kind, |input| scorer.tally(&input, json))?.into_iter();
        all.extend(own.map(|Tally { record, key, dependent }| Tally {
            record: records[record],
            key: key ^ offset,
            dependent: dependent.map(|key| key ^ offset),
        }));
    }
    Ok(all)
}

impl TwoKinds {
    /// The model of a pair, and the pair as it knows it. Things of different kinds have none.
    fn of_pair(&self, pair: Candidate) -> Option<(&dyn Model, Candidate)> {
        self.0.iter().find_map(|(places, model)| Some((&**model, places.of_pair(pair)?)))
    }
}

impl Model for TwoKinds {
    fn score(&self, pair: Candidate) -> f64 {
        self.of_pair(pair).map_or(0.0, |(model, pair)| model.score(pair))
    }

    fn parts(&self, pair: Candidate) -> Vec<Part> {
        let unlike = || vec![Part::new("texts", "one_is_from_or_on", 1.0, None)];
        self.of_pair(pair).map_or_else(unlike, |(model, pair)| model.parts(pair))
    }

    fn aliases(&self, pair: Candidate) -> [Option<usize>; 2] {
        self.of_pair(pair).map_or([None; 2], |(model, pair)| model.aliases(pair))
    }

    fn identities(&self, pair: Candidate) -> [u64; 2] {
        self.of_pair(pair).map_or([0; 2], |(model, pair)| model.identities(pair))
    }

    fn summary(&self) -> Option<ModelSummary> {
        let (mut all, mut second) = (self.0[0].1.summary()?, self.0[1].1.summary()?);
        let matches = all.expected_matches + second.expected_matches;
        all.separation += (second.separation - all.separation) * second.expected_matches as f64 / matches.max(1) as f64;
        second.columns.iter_mut().for_each(|column| column.name.push_str(" (--or-on)"));
        all.columns.extend(second.columns);
        Some(ModelSummary { expected_matches: matches, doubt: all.doubt.or(second.doubt), ..all })
    }

    fn save(&self) -> Result<Option<SavedModel>> {
        let Some((first, second)) = self.0[0].1.save()?.zip(self.0[1].1.save()?) else { return Ok(None) };
        let json = to_raw_value(&[first.json, second.json]).map_err(|error| Error::failed(error.to_string()))?;
        let moved = second.statistics.into_iter().map(|(key, figure)| (key ^ KEY_OFFSETS[1], figure));
        Ok(Some(SavedModel { json, statistics: first.statistics.into_iter().chain(moved).collect() }))
    }
}
