//! The settings that decide a result, as they are stored.
//!
//! These types repeat the options of a [`Spec`] on purpose: a change to an option must not change what is stored.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::damaged;
use crate::choice::Choice;
use crate::error::Result;
use crate::job::Job;
use crate::score::ColumnType;
use crate::score::correction::Correction;
use crate::source::RecordShape;
use crate::spec::{Edit, LegalForms, RowLimits, Source, Spec, TokenName, Verdict};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    sources: Vec<SourceSettings>,
    join: JoinOptions,
    pub(super) score: ScoreOptions,
}

/// A source's location is not a setting, because a nightly export has a different name each night.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct SourceSettings {
    name: String,
    rename: Vec<(String, String)>,
    on: Vec<String>,
    or_on: Vec<String>,
    id: Vec<String>,
    attributes: Vec<String>,
    aliases: Vec<String>,
    attribute_table: Option<AttributeTable>,
    keep: Vec<String>,
    block: Vec<String>,
    r#where: Option<String>,
    null_values: Vec<String>,
    limits: Limits,
}

#[derive(Clone, Serialize, Deserialize)]
struct AttributeTable {
    table: String,
    id: String,
    key: String,
    value: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
struct Limits {
    max_text_length: usize,
    max_attributes: usize,
    max_json_depth: u8,
    skip_oversized: bool,
}

/// The limits of a result that does not name them, whatever today's defaults are.
impl Default for Limits {
    fn default() -> Self {
        Self { max_text_length: 50_000, max_attributes: 1_000, max_json_depth: 32, skip_oversized: false }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct JoinOptions {
    phi: Option<f64>,
    top: Option<u32>,
    /// It has at most one size.
    sample: Vec<u32>,
    seed: Option<u64>,
    method: Option<String>,
    tokens: Option<String>,
    q: Option<u8>,
    dedupe: bool,
    in_database: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ScoreOptions {
    scorer: Option<String>,
    threshold: Option<f64>,
    linkage: Option<String>,
    max_cluster_size: Option<u32>,
    types: Vec<(String, ColumnType)>,
    same_if: Vec<Vec<String>>,
    also_on: Vec<String>,
    must_agree: Vec<String>,
    within: Vec<(String, String)>,
    unique_within: Vec<String>,
    unique: Vec<String>,
    one_to_one: bool,
    /// It is None for the default, as in a result that was stored before there was a choice.
    legal_forms: Option<String>,
    meaning: Option<String>,
    learn: bool,
    pub prefer: Vec<String>,
    merge: Vec<(String, String)>,
    alpha: Option<f64>,
    beta: Option<f64>,
    gamma: Option<f64>,
    mu: Option<f64>,
}

/// The contents of a stored job's files of brands, synonyms and overrides. A later run uses them if it names no such file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Remembered {
    pub brands: Option<String>,
    #[serde(default)]
    pub synonyms: Option<String>,
    verdicts: Vec<StoredVerdict>,
    /// How many entries of the [log of reviews](super::verdict_log) the verdicts include.
    #[serde(default)]
    pub logged: usize,
    /// What `--learn` has learned in the last full run.
    #[serde(default, skip_serializing_if = "Correction::is_empty")]
    pub correction: Correction,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredVerdict {
    left: StoredName,
    right: StoredName,
    is_same: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct StoredName {
    source: String,
    id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
}

impl StoredVerdict {
    pub(super) fn of(verdict: &Verdict) -> Self {
        let [left, right] = [(&verdict.left, 0), (&verdict.right, 1)].map(|(row, side)| StoredName {
            source: row.source.clone(),
            id: row.id.clone(),
            fingerprint: verdict.fingerprints[side].clone(),
        });
        Self { left, right, is_same: verdict.is_same }
    }

    pub(super) fn verdict(&self) -> Verdict {
        let Self { left, right, is_same } = self;
        let fingerprints = [left, right].map(|row| row.fingerprint.clone());
        Verdict { fingerprints, ..Verdict::new((&left.source, &left.id), (&right.source, &right.id), *is_same) }
    }
}

impl Remembered {
    pub(super) fn verdicts(&self) -> Vec<Verdict> {
        self.verdicts.iter().map(StoredVerdict::verdict).collect()
    }

    /// The verdicts with the entries of the log that they do not include yet.
    pub(super) fn verdicts_after(&self, log: &[Vec<Edit>]) -> Vec<Verdict> {
        Edit::apply(&log.get(self.logged..).unwrap_or_default().concat(), &self.verdicts())
    }

    pub(super) fn set_verdicts(&mut self, verdicts: &[Verdict]) {
        self.verdicts = verdicts.iter().map(StoredVerdict::of).collect();
    }

    /// Gives a job the brands, synonyms and overrides that it does not bring itself.
    pub(super) fn complete(&self, job: &mut Job, log: &[Vec<Edit>]) {
        job.rules.brand_list.clone_from(&self.brands);
        job.rules.synonym_list.clone_from(&self.synonyms);
        job.rules.correction.clone_from(&self.correction);
        if job.rules.override_file.is_none() && job.rules.verdicts.is_empty() {
            job.rules.verdicts = self.verdicts_after(log);
        } else {
            job.rules.reviewed = Edit::apply(&log.concat(), &[]);
        }
    }
}

impl SourceSettings {
    /// A source with these settings and no rows.
    fn source(&self) -> Source {
        let Self { name, rename, on, or_on, id, attributes, aliases, keep, block, null_values, limits, .. } =
            self.clone();
        let Limits { max_text_length, max_attributes, max_json_depth, skip_oversized } = limits;
        let limits = RowLimits { max_text_length, max_attributes, max_json_depth, skip_oversized };
        let empty = Source::rows(name, [""; 0], [[""; 0]; 0]);
        Source { rename, on, or_on, id, attributes, aliases, keep, block, null_values, limits, ..empty }
    }

    fn of(source: Source) -> Self {
        let Source { name, rename, on, or_on, id, attributes, aliases, keep, block, filter, null_values, .. } = source;
        let RowLimits { max_text_length, max_attributes, max_json_depth, skip_oversized } = source.limits;
        let limits = Limits { max_text_length, max_attributes, max_json_depth, skip_oversized };
        let attribute_table = (source.attribute_table)
            .map(|crate::spec::AttributeTable { table, id, key, value }| AttributeTable { table, id, key, value });
        Self {
            name,
            rename,
            on,
            or_on,
            id,
            attributes,
            aliases,
            attribute_table,
            keep,
            block,
            r#where: filter,
            null_values,
            limits,
        }
    }
}

fn name(value: impl Choice) -> Option<String> {
    Some(value.name().to_owned())
}

fn named<T: Choice>(name: Option<String>) -> Result<Option<T>> {
    name.map(|name| T::named(&name).ok_or_else(|| damaged(format!("{name:?} is unknown")))).transpose()
}

impl Settings {
    /// The defaults are written out, because a later release may choose others.
    pub(crate) fn of(spec: &Spec, job: &Job) -> Self {
        let Spec { phi, top, seed, dedupe, in_database, max_cluster_size, one_to_one, alpha, beta, gamma, mu, .. } =
            *spec;
        let Spec { sources, types, same_if, also_on, must_agree, unique_within, unique, prefer, .. } = spec.clone();
        let q = job.join.tokens.q().map(|q| q as u8);
        let tokens = name(if q.is_some() { TokenName::Qgrams } else { TokenName::Words });
        let (sample, method) = (spec.sample.into_iter().collect(), spec.method.and_then(name));
        let (scorer, merging) = (name(job.scoring.scorer), job.scoring.merging);
        let (threshold, linkage) = (Some(merging.threshold), name(merging.linkage));
        Self {
            sources: sources.into_iter().map(SourceSettings::of).collect(),
            join: JoinOptions { phi, top, sample, seed, method, tokens, q, dedupe, in_database },
            score: ScoreOptions {
                types,
                same_if,
                scorer,
                threshold,
                linkage,
                max_cluster_size,
                also_on,
                must_agree,
                within: spec.within.iter().map(|(column, tolerance)| (column.clone(), tolerance.to_string())).collect(),
                unique_within,
                unique,
                one_to_one,
                legal_forms: spec.legal_forms.filter(|forms| *forms != LegalForms::Loose).and_then(name),
                meaning: job.meaning.as_ref().map(|embedder| embedder.name.clone()),
                learn: spec.learn,
                prefer,
                merge: spec.merge.iter().map(|(column, rule)| (column.clone(), rule.to_string())).collect(),
                alpha,
                beta,
                gamma,
                mu,
            },
        }
    }

    /// See [`super::recall_columns`].
    pub(super) fn recall_columns(&self, spec: &mut Spec) -> bool {
        if !self.sources.iter().map(|source| &source.name).eq(spec.sources.iter().map(|source| &source.name)) {
            return false;
        }
        for (source, stored) in spec.sources.iter_mut().zip(self.sources.clone()) {
            if !spec.incremental {
                let old_names = |name: &String| {
                    let old = stored.rename.iter().find(|(_, new)| new == name);
                    old.map_or(name, |(old, _)| old).clone()
                };
                source.is_key_settled = true;
                source.id.extend(Vec::from_iter(stored.id.iter().filter(|_| source.id.is_empty()).map(old_names)));
                continue;
            }
            let own = [&mut source.on, &mut source.or_on, &mut source.id, &mut source.attributes, &mut source.aliases];
            let lists = own.into_iter().zip([stored.on, stored.or_on, stored.id, stored.attributes, stored.aliases]);
            lists.filter(|(own, _)| own.is_empty()).for_each(|(own, stored)| *own = stored);
            source.rename = stored.rename;
        }
        if spec.incremental {
            let has_all = spec.types.iter().all(|given| self.score.types.contains(given));
            spec.types = if has_all { self.score.types.clone() } else { std::mem::take(&mut spec.types) };
            spec.dedupe |= self.join.dedupe;
        }
        spec.incremental
    }

    /// The columns of each source, by which a record that is looked up is read.
    pub(super) fn shapes(&self) -> Vec<RecordShape> {
        let shape = |stored: &SourceSettings| {
            let source = Source { keep: Vec::new(), limits: RowLimits::default(), ..stored.source() };
            RecordShape { source, has_any_attributes: stored.attribute_table.is_some() }
        };
        self.sources.iter().map(shape).collect()
    }

    /// A job for the stored rows.
    pub(super) fn job(&self, remembered: &Remembered) -> Result<Job> {
        let mut job = Job::for_run(&self.spec()?)?;
        job.rules.learns = self.score.learn;
        remembered.complete(&mut job, &[]);
        Ok(job)
    }

    /// A spec with these settings. Its sources cannot be read.
    pub(crate) fn spec(&self) -> Result<Spec> {
        let JoinOptions { phi, top, sample, seed, method, tokens, q, dedupe, .. } = self.join.clone();
        let ScoreOptions { threshold, max_cluster_size, one_to_one, alpha, beta, gamma, mu, .. } = self.score;
        let ScoreOptions {
            scorer, linkage, types, same_if, also_on, must_agree, unique_within, unique, prefer, ..
        } = self.score.clone();
        let sources = self.sources.iter().map(SourceSettings::source).collect();
        let (sample, method, tokens) = (sample.first().copied(), named(method)?, named(tokens)?);
        let (scorer, linkage) = (named(scorer)?, named(linkage)?);
        let spec = Spec { sources, phi, top, sample, seed, method, tokens, q, dedupe, ..Spec::default() };
        let spec =
            Spec { types, same_if, scorer, threshold, linkage, max_cluster_size, alpha, beta, gamma, mu, ..spec };
        let merge = self.score.merge.iter().map(|(column, rule)| Ok((column.clone(), rule.parse().map_err(damaged)?)));
        let spec =
            Spec { merge: merge.collect::<Result<_>>()?, legal_forms: named(self.score.legal_forms.clone())?, ..spec };
        let within =
            self.score.within.iter().map(|(column, typed)| Ok((column.clone(), typed.parse().map_err(damaged)?)));
        let spec = Spec { within: within.collect::<Result<_>>()?, meaning: self.score.meaning.clone(), ..spec };
        Ok(Spec { also_on, must_agree, unique_within, unique, one_to_one, prefer, ..spec })
    }

    /// The first setting that is not as in `stored`, in words.
    pub(super) fn difference(&self, stored: &Self) -> Option<String> {
        let names =
            |settings: &Self| settings.sources.iter().map(|source| &*source.name).collect::<Vec<_>>().join(", ");
        if names(self) != names(stored) {
            return Some(format!("the sources were {} and are now {}", names(stored), names(self)));
        }
        let [now, before] = [self, stored].map(|settings| serde_json::to_value(settings).unwrap_or_default());
        first_difference("", &now, &before)
    }
}

fn first_difference(key: &str, now: &Value, before: &Value) -> Option<String> {
    let spell = |value: &Value| match value {
        Value::Null => "not given".to_owned(),
        Value::Array(values) if values.is_empty() => "not given".to_owned(),
        value => value.to_string(),
    };
    match (now, before) {
        (Value::Object(now), Value::Object(_)) if key != "attribute_table" => {
            now.iter().find_map(|(key, now)| first_difference(key, now, &before[key]))
        }
        (Value::Array(now), Value::Array(before)) if key == "sources" => {
            now.iter().zip(before).find_map(|(now, before)| first_difference("", now, before))
        }
        // A row that a changed limit lets in or leaves out counts as a changed row.
        _ if now == before || ["max_text_length", "max_attributes", "max_json_depth"].contains(&key) => None,
        _ if key == "attribute_table" => Some("attribute_table has changed".to_owned()),
        _ => Some(format!("--{} was {} and is now {}", key.replace('_', "-"), spell(before), spell(now))),
    }
}
