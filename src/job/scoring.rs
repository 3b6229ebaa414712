//! How pairs are scored and clusters merged, with the scorer's defaults filled in.

use super::{JoinSettings, Phi, RuleSettings};
use crate::choice::Choice;
use crate::cluster::Merging;
use crate::error::{Error, Result};
use crate::score::{PaperParameters, Schema, ScorerName};
use crate::spec::Spec;
use crate::spelling::did_you_mean;
use crate::text::{agreement_key, round9};

#[derive(Debug, Clone, Copy)]
pub(crate) struct ScoreSettings {
    pub scorer: ScorerName,
    /// Those of a scorer that has parameters.
    pub parameters: Option<PaperParameters>,
    pub merging: Merging,
}

impl ScoreSettings {
    pub(super) fn check(spec: &Spec) -> Result<Self> {
        let name = spec.scorer.unwrap_or(ScorerName::MsmPlus);
        let scorer = name.scorer();
        if spec.learn && !scorer.learns() {
            let name = name.name();
            return Err(Error::usage(format!("--scorer {name} cannot learn. Drop --learn, or use the default scorer")));
        }
        let parameters = match scorer.default_parameters() {
            Some(defaults) => Some(PaperParameters {
                alpha: share("alpha", spec.alpha, defaults.alpha)?,
                beta: share("beta", spec.beta, defaults.beta)?,
                gamma: share("gamma", spec.gamma, defaults.gamma)?,
                mu: share("mu", spec.mu, defaults.mu)?,
            }),
            None if [spec.alpha, spec.beta, spec.gamma, spec.mu].iter().all(Option::is_none) => None,
            None => {
                return Err(Error::usage(
                    "--alpha, --beta, --gamma and --mu are for the paper's scorers. Add --scorer msm",
                ));
            }
        };
        let threshold = scorer.default_threshold(spec.phi.unwrap_or(Phi::DEFAULT.get()));
        let linkage = spec.linkage.unwrap_or(scorer.default_linkage());
        let threshold = round9(share("threshold", spec.threshold, threshold)?);
        let merging = Merging { linkage, threshold, max_size: spec.max_cluster_size.unwrap_or(u32::MAX) };
        Ok(Self { scorer: name, parameters, merging })
    }

    pub(super) fn check_other_names(&self, spec: &Spec) -> Result<()> {
        let has_aliases = spec.sources.iter().any(|source| !source.aliases.is_empty());
        let given = [
            ("--aliases", has_aliases),
            ("--synonyms", spec.synonyms.is_some()),
            ("--meaning", spec.meaning.is_some()),
        ];
        match given.into_iter().find(|(_, is_given)| *is_given && !self.scorer.scorer().reads_other_names()) {
            Some((flag, _)) => Err(Error::usage(format!(
                "--scorer {} compares the texts as they are. Drop {flag}, or use the default scorer",
                self.scorer.name()
            ))),
            None => Ok(()),
        }
    }
}

/// The value of a flag that takes a number from 0 to 1.
pub(crate) fn share(flag: &str, value: Option<f64>, default: f64) -> Result<f64> {
    match value {
        Some(value) if !(0.0..=1.0).contains(&value) => {
            Err(Error::usage(format!("--{flag} must be from 0 to 1; it is {value}")))
        }
        _ => Ok(value.unwrap_or(default)),
    }
}

/// The columns that the scorer compares. Each column of `--types` must be one of them, or be read by a rule.
pub(super) fn schema(spec: &Spec, join: &JoinSettings, rules: &RuleSettings) -> Result<Schema> {
    let on: Vec<_> = spec.sources.iter().map(|source| source.on.clone()).collect();
    let attributes: Vec<_> =
        spec.sources.iter().map(|source| [&source.attributes[..], &spec.also_on].concat()).collect();
    let of_rules = rules.columns();
    let blocks = spec.sources.iter().flat_map(|source| [&source.block, &source.or_on]);
    let named = on.iter().chain(&attributes).chain(blocks).chain([&of_rules]).flatten();
    let named: Vec<&str> = named.chain(rules.merge.iter().map(|(column, _)| column)).map(String::as_str).collect();
    let is_unknown = |column: &&String| named.iter().all(|name| agreement_key(name) != agreement_key(column));
    if let Some(unknown) = spec.types.iter().map(|(column, _)| column).find(is_unknown) {
        return Err(Error::usage(format!(
            "--types: {unknown:?} is not compared.{} Name it in --on, --attributes or a rule too",
            did_you_mean(unknown, named)
        )));
    }
    let mut or_on: Vec<_> = spec.sources.iter().map(|source| source.or_on.clone()).collect();
    // A source that has both kinds of thing in one column must be matched with both.
    or_on.retain(|_| spec.sources.iter().all(|source| !source.or_on.is_empty()));
    let renamed = spec.sources.iter().flat_map(|source| &source.rename).map(|(_, new)| new.clone()).collect();
    let is_narrowed = !(spec.sources.iter().all(|source| source.block.is_empty())
        && rules.must_agree.is_empty()
        && rules.within.is_empty());
    Ok(Schema {
        on,
        or_on,
        attributes,
        renamed,
        types: spec.types.clone(),
        within_sources: join.within_sources,
        is_narrowed,
    })
}
