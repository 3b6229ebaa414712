//! What the driver learns from its samples: how the columns are read, how they are compared, and the model.

use minijinja::context;

use super::driver::Driver;
use super::line::Note;
use super::piece::OF_KIND;
use crate::error::Result;
use crate::pipeline::check_output;
use crate::pipeline::wholes::wholes;
use crate::score::plus::columns::pairing::PAIRED_ROWS;
use crate::score::plus::fit::DRAWN_RECORDS;
use crate::score::{JobSize, ModelSummary};

impl Driver<'_> {
    /// Tells from a sample of each source what its values mean.
    pub(super) fn infer_readings(&mut self) -> Result<()> {
        let lines = self.lines("sampled_rows", context! { limit => DRAWN_RECORDS })?.take("row");
        let briefed = self.brief.open(self.monitor)?;
        let mut rows = briefed.rows(lines.iter().map(|line| &*line.data))?;
        briefed.rules.clone().apply_to(&mut rows, self.monitor)?;
        check_output(self.job, &rows)?;
        (self.brief.wholes, self.brief.readings) = (Some(wholes(&rows)), Some(rows.wanted.readings));
        Ok(())
    }

    /// Fits the model to a sample, and puts it into the brief. `census` is the note of the task `records`. Without the
    /// `pair_ends` of each kind there are no candidates yet, and only the model's columns are of use.
    pub(super) fn fit(&mut self, census: &Note, pair_ends: Option<[u64; 2]>) -> Result<(Option<ModelSummary>, usize)> {
        let (mut sizes, mut drawn, mut seeds) = (Vec::new(), Vec::new(), Vec::new());
        for (kind, bit) in OF_KIND.into_iter().enumerate() {
            let of_sources = Vec::from_iter(census.all_of(&format!("kind {kind} of source ")));
            let records = of_sources.iter().map(|(_, records)| *records as usize).sum();
            let size = *sizes.push_mut(JobSize { records, pair_ends: pair_ends.map_or(0, |ends| ends[kind] as usize) });
            let [of_drawn, of_seeds] = size.sample_bounds().map(|bound| bound >> 1);
            seeds.extend(pair_ends.map(|_| (bit, of_seeds)));
            // Columns are paired by some rows of each source, however small that is beside the others.
            let least = |records: u64| (i64::MAX as f64 * (1.1 * PAIRED_ROWS as f64 / records as f64)) as i64;
            drawn.extend(
                of_sources
                    .into_iter()
                    .map(|(source, records)| (bit, source, least(records).max(of_drawn.cast_signed()))),
            );
        }
        let mut sample = self.lines("sample", context! { drawn, seeds })?;
        let briefed = self.brief.open(self.monitor)?;
        let mut piece = briefed.records(&sample.take("record"))?;
        piece.add_pairs(&sample.take("pair"))?;
        piece.dataset.surroundings.job_sizes = sizes;
        let counts = piece.statistics.clone();
        let (scored, ids) = piece.score()?;
        let (summary, saved) = (scored.model.summary(), scored.model.save()?);
        drop(scored);
        if let Some(saved) = saved {
            let learned =
                saved.statistics.into_iter().filter(|(key, _)| pair_ends.is_some() && !counts.contains_key(key));
            self.brief.statistics.extend(learned);
            self.brief.model = Some(saved.json);
        }
        Ok((summary, ids.len()))
    }
}
