//! The whole model of one table, which scores any pair of its records.

use super::columns::Layout;
use super::context::{FAINT, MOST_OF_FAINT, Partners};
use super::fit::Learned;
use super::meaning::Neighbours;
use super::network::Networks;
use super::signals::{Context, Meaning};
use super::table::{Counts, LEAST_COUNT, Table, shared};
use super::{log_odds, probability};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::score::scorer::for_each_candidate;
use crate::score::{Candidate, Fitted, Input, Model, ModelSummary, Part, Rivals, SavedModel};
use crate::text::round9;

/// The log-odds of a pair that is weighed stay below those of any that is certain.
const NEARLY_CERTAIN: f64 = 10.0;

pub(crate) struct Matcher {
    pub table: Table,
    pub learned: Learned,
    pub networks: &'static Networks,
    pub partners: Partners,
    /// They are there under `--meaning`.
    pub(super) neighbours: Option<Neighbours>,
    /// The counts that a stored result keeps.
    pub(super) counts: Counts,
    /// The sum of the candidates' scores, and of their squares.
    pub(super) sums: (f64, f64),
}

/// A pair beside the other candidates of its records.
pub(crate) struct AmongRivals {
    pub context: Context,
    /// Its log-odds by spelling alone.
    pub spelled: f32,
    /// What the last network is given under `--meaning`.
    pub meaning: Option<Meaning>,
}

impl Table {
    /// Reads the records, and weighs them by their own counts.
    pub(crate) fn of_input(input: Input) -> (Self, Counts) {
        let (mut table, records) = (Self::new(&input, Layout::new(&input)), input.job_records());
        drop(input);
        let mut counts = table.count();
        counts.retain(|_, count| *count > LEAST_COUNT);
        counts.shrink_to_fit();
        table.weigh(&counts, records as f32);
        (table, counts)
    }
}

impl Matcher {
    /// Scores the candidates.
    pub(crate) fn score_all(
        (mut table, counts, mut learned): (Table, Counts, Learned),
        networks: &'static Networks,
        (candidates, rivals): (&[Candidate], &Rivals),
        monitor: &Monitor,
    ) -> Result<(Self, Vec<f32>, Vec<f64>)> {
        let alone = |_, pair: Candidate| {
            let pair = [pair.left, pair.right];
            (table.compare(pair, &learned, &networks.pair).log_odds, table.certain_log_odds(pair, &learned).is_some())
        };
        let alone = for_each_candidate(candidates, monitor, |pairs| table.fetch(pairs), alone)?;
        let (log_odds, is_certain): (Vec<f32>, Vec<bool>) = alone.into_iter().unzip();
        let partners = match rivals {
            Rivals::AmongCandidates => Partners::new(table.entries.len(), candidates, &log_odds),
            Rivals::Unknown => Partners::given(table.entries.len(), &[]),
            Rivals::Given(rivals) => {
                rivals.iter().for_each(|rival| table.identities[rival.other] = rival.identity);
                Partners::given(table.entries.len(), rivals)
            }
        };
        let neighbours = Neighbours::new(&table, candidates, &log_odds);
        if let Some(neighbours) = &neighbours {
            learned.meaning.get_or_insert_with(|| neighbours.scale(&table, &partners));
        }
        let mut model = Self { table, learned, networks, partners, neighbours, counts, sums: (0.0, 0.0) };
        let alone = |(own, is_certain): (&f32, &bool)| {
            if *own > FAINT || *is_certain { f64::from(*own) } else { f64::NEG_INFINITY }
        };
        let scores = match rivals {
            Rivals::Unknown => log_odds.iter().zip(&is_certain).map(alone).collect(),
            _ => model.final_scores(candidates, &log_odds, |place| is_certain[place], monitor)?,
        };
        let distinct = candidates.iter().zip(&scores).filter(|(pair, _)| pair.left != pair.right);
        model.sums = distinct.fold((0.0, 0.0), |(sum, squares), (_, score)| (sum + score, squares + score * score));
        Ok((model, log_odds, scores))
    }

    /// The scores of the candidates, given their own log-odds. The records of a pair are read only if it `may_be_certain`.
    pub(crate) fn final_scores(
        &self,
        candidates: &[Candidate],
        log_odds: &[f32],
        may_be_certain: impl Fn(usize) -> bool + Sync,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let score = |place, pair| {
            let weigh = if may_be_certain(place) { Self::final_log_odds } else { Self::weighed_log_odds };
            round9(probability(weigh(self, pair, log_odds[place])))
        };
        for_each_candidate(candidates, monitor, |pairs| self.partners.fetch(pairs), score)
    }

    pub(crate) fn among_rivals(&self, pair: Candidate, own: f32) -> AmongRivals {
        let context = self.partners.context(&self.table, &self.learned, [pair.left, pair.right], own);
        let spelled = self.networks.context.log_odds(&context.values());
        let meaning = self.neighbours.as_ref().zip(self.learned.meaning.as_ref());
        let meaning = meaning.map(|(near, scale)| near.signals(&self.table, scale, pair, &context, [own, spelled]));
        AmongRivals { context, spelled, meaning }
    }

    /// What `--meaning` adds to the log-odds by spelling. Where a record has many partners, its leads say little, and a
    /// small change moves whole clusters.
    pub(super) fn added_by_meaning(&self, pair: Candidate, among: &AmongRivals) -> Option<f32> {
        let signals = among.meaning.as_ref()?;
        let crowding = if signals.unique_sides == 0.0 { self.learned.partners } else { 0.0 };
        let added = self.networks.meaning.log_odds(&signals.values()) - among.spelled;
        Some(self.left_to_text(pair) * (-crowding).exp() * added)
    }

    /// How much the texts of a pair have to decide: from 1 if the two have no attribute in common, to 0 if they have enough
    /// to single out a record.
    fn left_to_text(&self, pair: Candidate) -> f32 {
        let [a, b] = [pair.left, pair.right].map(|record| &self.table.entries[record].cells);
        let equal = shared(a, b, |cell| cell.0).map(|(cell, _)| self.learned.columns[cell.0 as usize].range()[0]);
        (1.0 - (equal.sum::<f32>() / self.table.size.ln()).powi(2)).max(0.0)
    }

    pub(super) fn final_log_odds(&self, pair: Candidate, own: f32) -> f64 {
        let certain = self.table.certain_log_odds([pair.left, pair.right], &self.learned);
        certain.unwrap_or_else(|| self.weighed_log_odds(pair, own))
    }

    fn weighed_log_odds(&self, pair: Candidate, own: f32) -> f64 {
        let among = self.among_rivals(pair, own);
        let most = if own <= FAINT && among.meaning.is_none() { log_odds(MOST_OF_FAINT) } else { f64::INFINITY };
        let log_odds = f64::from(among.spelled + self.added_by_meaning(pair, &among).unwrap_or(0.0)).min(most);
        // High log-odds keep their order.
        if log_odds > 0.0 { NEARLY_CERTAIN * (log_odds / NEARLY_CERTAIN).tanh() } else { log_odds }
    }

    pub(super) fn fitted(
        parts: (Table, Counts, Learned),
        candidates: (&[Candidate], &Rivals),
        monitor: &Monitor,
    ) -> Result<Fitted> {
        let (model, _, scores) = Self::score_all(parts, Networks::shipped(), candidates, monitor)?;
        Ok(Fitted { model: Box::new(model), scores })
    }
}

impl Model for Matcher {
    fn score(&self, pair: Candidate) -> f64 {
        let own = self.table.compare([pair.left, pair.right], &self.learned, &self.networks.pair).log_odds;
        probability(self.final_log_odds(pair, own))
    }

    fn parts(&self, pair: Candidate) -> Vec<Part> {
        self.explain(pair)
    }

    fn aliases(&self, pair: Candidate) -> [Option<usize>; 2] {
        let names = self.table.compare([pair.left, pair.right], &self.learned, &self.networks.pair).names;
        [0, 1].map(|side| names.entries[side].names[1..].iter().position(|name| std::ptr::eq(name, names.names[side])))
    }

    fn identities(&self, pair: Candidate) -> [u64; 2] {
        [pair.left, pair.right].map(|record| self.table.identities[record])
    }

    fn summary(&self) -> Option<ModelSummary> {
        Some(self.summarise())
    }

    fn save(&self) -> Result<Option<SavedModel>> {
        super::stored::save(&self.table, &self.counts, &self.learned).map(Some)
    }
}
