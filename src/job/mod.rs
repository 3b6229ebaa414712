//! A [`Spec`] that has been checked, with its defaults filled in. Everything after this works from a [`Job`].

mod join;
mod model_file;
mod placement;
mod rules;
mod scoring;
mod work_place;

pub(crate) use join::{JoinSettings, Method, Phi, Probes, Sample, Top};
pub(crate) use model_file::ModelFile;
pub(crate) use placement::{Placement, result_name};
pub(crate) use rules::{Preference, RuleSettings};
pub(crate) use scoring::{ScoreSettings, share};
use work_place::WorkPlace;
pub(crate) use work_place::origins;

use std::sync::Arc;

use crate::error::Result;
use crate::meaning::Embedder;
use crate::score::Schema;
use crate::spec::{Emit, Source, Spec};

const DEFAULT_LISTED: u32 = 5;

#[derive(Debug, Clone)]
pub(crate) struct Job {
    pub sources: Vec<Source>,
    pub join: JoinSettings,
    pub place: WorkPlace,
    pub scoring: ScoreSettings,
    /// The columns for the scorer. It is None where only texts are compared.
    pub schema: Option<Schema>,
    pub rules: RuleSettings,
    pub emit: Emit,
    /// Under `--emit candidates`, which is otherwise a job for matches: the most rows of a query, and their least score.
    pub listing: Option<(usize, f64)>,
    /// The model of `--model`.
    pub model: Option<Arc<ModelFile>>,
    pub saves_model: bool,
    /// The model of `--meaning`.
    pub meaning: Option<Arc<Embedder>>,
    /// Whether the result shows confidences and nearest rows.
    pub shows_scores: bool,
    /// Whether a report may be made of the result.
    pub has_report: bool,
    /// Whether the result must have all rows, even where it is stored.
    pub has_all_rows: bool,
    pub max_output_rows: Option<u64>,
    pub into: Option<Placement>,
    /// Whether the score is the cosine and no φ is given, so that the join must find every pair that reaches the threshold.
    phi_follows_threshold: bool,
}

impl Job {
    /// The job of a plain join, which takes no notice of the options for scoring and clustering.
    pub(crate) fn for_join(spec: &Spec) -> Result<Self> {
        Ok(Self {
            sources: spec.sources.clone(),
            into: Placement::check(spec)?,
            join: JoinSettings::check(spec)?,
            place: WorkPlace::check(spec)?,
            scoring: ScoreSettings::check(&Spec::default())?,
            schema: None,
            rules: RuleSettings::default(),
            emit: Emit::Pairs,
            listing: None,
            model: None,
            saves_model: false,
            meaning: None,
            shows_scores: false,
            has_report: !spec.skips_report,
            has_all_rows: !spec.skips_rows || spec.scores || spec.merges(),
            phi_follows_threshold: false,
            max_output_rows: spec.max_output_rows,
        })
    }

    /// The job of the join that a run would do, which depends on the scorer.
    fn for_candidates(spec: &Spec) -> Result<Self> {
        let mut job = Self::for_join(spec)?;
        (job.scoring, job.emit) = (ScoreSettings::check(spec)?, spec.emit.unwrap_or(Emit::Clusters));
        if spec.top.is_none() && job.scoring.scorer.scorer().reads_records() {
            let probes = if job.emit == Emit::Matches { Probes::FirstSource } else { Probes::EverySource };
            job.join.adds_nearest = spec.phi.is_none().then_some(probes);
            job.join.probes_below_phi = spec.phi.is_some();
        } else {
            job.phi_follows_threshold = spec.top.is_none() && spec.phi.is_none();
        }
        Ok(job.for_lower_threshold(job.scoring.merging.threshold).unwrap_or(job))
    }

    /// The job that finds the further candidates which a lower threshold needs, if it needs any.
    pub(crate) fn for_lower_threshold(&self, threshold: f64) -> Option<Self> {
        let mut job = (self.phi_follows_threshold && threshold < self.join.phi.get()).then(|| self.clone())?;
        job.join.phi = Phi::new(threshold).unwrap_or(Phi::NONE);
        Some(job)
    }

    /// Whether the stored index leads from a changed row to all rows that it may match. A φ or a rule that promises every pair, and
    /// the search by meaning, need the whole table.
    pub(crate) fn searches_nearby(&self) -> bool {
        self.join.adds_nearest.is_some()
            && self.scoring.scorer.scorer().reads_other_names()
            && self.meaning.is_none()
            && self.rules.same_if.is_empty()
            && self.rules.also_on.is_empty()
    }

    /// Whether the database of the stored result can tell an incremental run which rows to read.
    pub(crate) fn follows_changes(&self) -> bool {
        let is_beside =
            |source: &Source| source.attribute_table.is_none() && source.url() == self.into.as_ref().map(|it| &it.url);
        self.into.is_some() && self.searches_nearby() && self.sources.iter().all(is_beside)
    }

    /// Keeps every column, unless a source names some.
    pub(crate) fn keep_all_by_default(&mut self) {
        if self.sources.iter().all(|source| source.keep.is_empty()) {
            self.sources.iter_mut().for_each(|source| source.keep = vec!["*".to_owned()]);
        }
    }

    /// The job of a whole run.
    pub(crate) fn for_run(spec: &Spec) -> Result<Self> {
        if spec.emit == Some(Emit::Candidates) && spec.top != Some(0) {
            let mut job = Self::for_run(&Spec { emit: Some(Emit::Matches), top: None, ..spec.clone() })?;
            let top = spec.top.unwrap_or(DEFAULT_LISTED);
            (job.listing, job.join.least_nearest) =
                (Some((top as usize, spec.threshold.unwrap_or(0.0))), top.saturating_mul(2));
            return Ok(job);
        }
        let mut job = Self::for_candidates(spec)?;
        // A merged row without columns would be of no use.
        if spec.merges() {
            job.keep_all_by_default();
        }
        Placement::check_run(job.into.as_ref(), spec)?;
        job.scoring.check_other_names(spec)?;
        let (mut rules, model) = (RuleSettings::check(spec)?, ModelFile::of_job(spec, &job.scoring)?.map(Arc::new));
        if let Some(model) = &model {
            (rules.learns, rules.correction) = (!model.correction.is_empty(), model.correction.clone());
        }
        let schema = Some(scoring::schema(spec, &job.join, &rules)?);
        let meaning = spec.meaning.as_deref().map(Embedder::new).transpose()?.map(Arc::new);
        Ok(Self {
            rules,
            schema,
            model,
            meaning,
            saves_model: spec.save_model.is_some(),
            shows_scores: spec.scores,
            ..job
        })
    }

    /// Takes `--learn` out of a job whose verdicts are given later, and returns whether it had the flag.
    pub(crate) fn take_learning(&mut self) -> bool {
        self.model.is_none() && std::mem::take(&mut self.rules.learns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::choice::Choice;
    use crate::db::Url;
    use crate::score::ScorerName;

    /// A changed default changes what users' programs do, so it must be meant.
    #[test]
    fn snapshot_of_every_default() {
        let mut spec = Spec::new([Source::file("rows.csv").unwrap()]);
        (spec.into, spec.url) = (Some("result".into()), Some(Url::parse("sqlite://results.db").unwrap()));
        let job = Job::for_run(&spec).unwrap();
        let mut defaults = format!("{job:#?}\nwork limit: {}\n", job.join.work_limit());
        for scorer in ScorerName::ALL {
            spec.scorer = Some(*scorer);
            defaults += &format!("{:?}\n", Job::for_run(&spec).unwrap().scoring);
        }
        insta::assert_snapshot!(defaults);
    }
}
