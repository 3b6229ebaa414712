//! The file of `--save-model` and `--model`. Users keep it, so every later release must read what this one writes.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::ScoreSettings;
use crate::error::{Error, Result};
use crate::score::SavedModel;
use crate::score::correction::Correction;
use crate::spec::{Source, Spec};

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    textjoin_model: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ModelFile {
    textjoin_model: u32,
    sources: Vec<Columns>,
    /// The model of `--meaning`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    meaning: Option<String>,
    /// The scorer's own JSON.
    pub model: Box<RawValue>,
    pub(super) correction: Correction,
    pub statistics: BTreeMap<u64, u32>,
}

/// The columns that the model compares of one source.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Columns {
    rename: Vec<(String, String)>,
    on: Vec<String>,
    or_on: Vec<String>,
    attributes: Vec<String>,
    aliases: Vec<String>,
}

impl Columns {
    fn of(source: &Source) -> Self {
        let Source { rename, on, or_on, attributes, aliases, .. } = source.clone();
        Self { rename, on, or_on, attributes, aliases }
    }
}

impl ModelFile {
    pub(crate) fn text(
        Spec { sources, meaning, .. }: &Spec,
        (saved, correction): (SavedModel, Correction),
    ) -> Result<String> {
        let (sources, statistics) = (sources.iter().map(Columns::of).collect(), saved.statistics.into_iter().collect());
        let file = Self {
            textjoin_model: VERSION,
            sources,
            meaning: meaning.clone(),
            model: saved.json,
            correction,
            statistics,
        };
        serde_json::to_string_pretty(&file)
            .map(|json| json + "\n")
            .map_err(|error| Error::failed(format!("cannot save the model: {error}")))
    }

    fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let bytes = std::fs::read(path)
            .map_err(|error| Error::usage(format!("--model: cannot read {shown}: {}", error.kind())))?;
        let json = encoding_rs::UTF_8.decode(&bytes).0;
        let wrong = |error| {
            Error::usage(format!("--model: {shown} is no whole model ({error}). Give a file that --save-model wrote"))
        };
        match serde_json::from_str::<Versioned>(&json).map_err(wrong)?.textjoin_model {
            VERSION => serde_json::from_str(&json).map_err(wrong),
            other => Err(Error::usage(format!(
                "--model: {shown} has version {other}, which a newer textjoin wrote. Upgrade"
            ))),
        }
    }

    /// Gives the sources of a spec that names a model the columns of that model, where they name none, and its `--meaning`.
    pub(crate) fn complete(spec: &mut Spec) -> Result<()> {
        let Some(path) = &spec.model else { return Ok(()) };
        let file = Self::read(path)?;
        spec.meaning = spec.meaning.take().or(file.meaning);
        for (source, saved) in spec.sources.iter_mut().zip(file.sources) {
            let own = [&mut source.on, &mut source.or_on, &mut source.attributes, &mut source.aliases];
            let lists = own.into_iter().zip([saved.on, saved.or_on, saved.attributes, saved.aliases]);
            lists.filter(|(own, _)| own.is_empty()).for_each(|(own, saved)| *own = saved);
            if source.rename.is_empty() {
                source.rename = saved.rename;
            }
        }
        Ok(())
    }

    /// Checks both flags, and reads the model that the spec names.
    pub(super) fn of_job(spec: &Spec, scoring: &ScoreSettings) -> Result<Option<Self>> {
        let has_either = spec.model.is_some() || spec.save_model.is_some();
        let faults = [
            (has_either && !scoring.scorer.scorer().learns(), "only the default scorer has a model. Drop --scorer"),
            (
                has_either && (spec.incremental || spec.in_database),
                "a model file is for a full run on this machine. Drop --incremental and --in-database",
            ),
            (
                spec.model.is_some() && (spec.learn || spec.save_model.is_some()),
                "--model fits nothing. Drop --learn and --save-model",
            ),
            (
                spec.model.is_some() && spec.into.is_some(),
                "a stored result keeps a model of its own. Drop --model or --into",
            ),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|(is_so, _)| *is_so) {
            return Err(Error::usage(fault));
        }
        let Some(file) = spec.model.as_deref().map(Self::read).transpose()? else { return Ok(None) };
        if file.meaning.is_none() && spec.meaning.is_some() {
            return Err(Error::usage(
                "--model was fitted without --meaning. Drop the flag, or fit the model anew with it",
            ));
        }
        if file.sources != Vec::from_iter(spec.sources.iter().map(Columns::of)) {
            let each = file
                .sources
                .iter()
                .map(|it| format!("--on '{}' --attributes '{}'", it.on.join(","), it.attributes.join(",")));
            return Err(Error::usage(format!(
                "--model was fitted on {} source(s) with {}. Give as many sources, and name those columns or none",
                file.sources.len(),
                Vec::from_iter(each).join(" ")
            )));
        }
        Ok(Some(file))
    }
}
