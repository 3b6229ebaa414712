//! What the driver tells every task, and the job that a task makes of it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::choice::Choice;
use crate::db::{Column, Dialect};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::rules::Rules;
use crate::source::{Layout, Readings, Wanted, complete_layouts};
use crate::spec::{Emit, Spec, Verdict};
use crate::store::Settings;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// It grows as the run learns of its table, and its size does not depend on that table's.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Brief {
    version: String,
    settings: Settings,
    /// The options that a stored result does not keep as they were given.
    emit: Option<String>,
    threshold: Option<f64>,
    scores: bool,
    lineage: bool,
    brands: Option<String>,
    synonyms: Option<String>,
    /// Each verdict's rows by their sources and ids, and whether they are the same.
    verdicts: Vec<([(String, String); 2], bool)>,
    dialect: String,
    /// The name and type of each column of each source.
    columns: Vec<Vec<(String, String)>>,
    pub is_stored: bool,
    /// The most records of a component.
    pub largest_component: usize,
    /// The number of pieces into which the rows are cut.
    pub pieces: i64,
    pub readings: Option<Readings>,
    pub wholes: Option<Vec<Vec<usize>>>,
    pub texts: u64,
    pub members: usize,
    /// The records that search by their blocking keys, and whether those include sounds.
    pub searching: usize,
    pub with_sounds: bool,
    pub model: Option<Box<RawValue>>,
    /// The counts of the commonest keys, and what else the model has learned of single words.
    pub statistics: Vec<(u64, u32)>,
}

/// A job as a brief describes it.
pub(super) struct Briefed<'a> {
    pub brief: &'a Brief,
    pub job: Job,
    /// They have no overrides.
    pub rules: Rules,
    pub layouts: Vec<Layout>,
    pub wanted: Wanted,
    pub monitor: &'a Monitor,
}

impl Brief {
    pub(super) fn new(spec: &Spec, job: &Job, rules: &Rules, (dialect, layouts): (Dialect, &[Layout])) -> Self {
        let named = |it: &Verdict| ([&it.left, &it.right].map(|row| (row.source.clone(), row.id.clone())), it.is_same);
        let columns =
            |layout: &Layout| layout.all_columns.iter().map(|it| (it.name.clone(), it.declared.clone())).collect();
        Self {
            version: VERSION.to_owned(),
            settings: Settings::of(spec, job),
            emit: spec.emit.map(|emit| emit.name().to_owned()),
            threshold: spec.threshold,
            scores: spec.scores,
            lineage: spec.lineage,
            brands: rules.settings.brand_list.clone(),
            synonyms: rules.settings.synonym_list.clone(),
            verdicts: rules.overrides.verdicts.iter().map(named).collect(),
            dialect: dialect.name().to_owned(),
            columns: layouts.iter().map(columns).collect(),
            is_stored: job.into.is_some(),
            ..Self::default()
        }
    }

    pub(super) fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.verdicts.iter().map(|([a, b], is_same)| Verdict::new((&a.0, &a.1), (&b.0, &b.1), *is_same))
    }

    pub(super) fn open<'a>(&'a self, monitor: &'a Monitor) -> Result<Briefed<'a>> {
        let Some(dialect) = Dialect::named(&self.dialect).filter(|_| self.version == VERSION) else {
            let fault =
                format!("an executor has textjoin {VERSION}, and the driver {}. Install the same on all", self.version);
            return Err(Error::failed(fault));
        };
        let Self { threshold, scores, lineage, .. } = *self;
        let emit = self.emit.as_deref().and_then(Emit::named);
        let mut job =
            Job::for_run(&Spec { emit, threshold, scores, lineage, skips_report: true, ..self.settings.spec()? })?;
        (job.rules.brand_list, job.rules.synonym_list) = (self.brands.clone(), self.synonyms.clone());
        let (rules, mut wanted) = (Rules::read(&job, monitor)?, Wanted::of(&job));
        let layouts = job.sources.iter().zip(&self.columns).map(|(source, columns)| {
            let columns = columns.iter().map(|(name, declared)| Column::declared(dialect, name, declared, declared));
            Layout::new(source, &Vec::from_iter(columns), &wanted)
        });
        let mut layouts: Vec<Layout> = layouts.collect::<Result<_>>()?;
        complete_layouts(&job.sources, &mut Vec::from_iter(&mut layouts), &mut wanted)?;
        (wanted.readings, wanted.wholes) = (self.readings.clone().unwrap_or_default(), self.wholes.clone());
        Ok(Briefed { brief: self, job, rules, layouts, wanted, monitor })
    }
}
