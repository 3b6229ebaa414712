//! Fits the weights of `msm-plus`, and measures them on sets that the fit has not seen.

mod choice;
mod logistic;
mod set;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::choice::Query;
use self::set::Set;
use crate::error::{Error, Result};
use crate::score::plus::title::signals::{Context, Evidence, Weights};

/// Lines of a set's folder, its recorded F1 and its arguments.
const SETS: &str = include_str!("../../../benches/quality.tsv");

/// The sets after the line that starts with the first are only in the fit of lookups, and those after the second in none.
const ONLY_LOOKUPS: &str = "# Only in the fit of lookups";
const NOT_FITTED: &str = "# In no fit";
const ROUNDS: usize = 4;

/// A line of the list: one job on one folder, or on each folder within it.
struct Listed {
    name: &'static str,
    sets: Vec<Set>,
    queries: Vec<Query>,
    is_only_lookup: bool,
}

impl Listed {
    fn load(name: &'static str, arguments: &str, is_only_lookup: bool, parents: &[PathBuf]) -> Result<Self> {
        let folder = parents.iter().map(|parent| parent.join(data_of(name))).find(|folder| folder.is_dir());
        let folder = folder.ok_or_else(|| Error::usage(format!("no folder has the set {name}")))?;
        let within = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut folders: Vec<PathBuf> =
            within.chain([folder.clone()]).filter(|folder| folder.join("truth.csv").is_file()).collect();
        folders.sort();
        let sets: Vec<Set> = folders.iter().map(|folder| Set::load(folder, arguments)).collect::<Result<_>>()?;
        let queries = sets.iter().map(|set| set.queries(1.0 / sets.len() as f64)).collect::<Result<Vec<_>>>()?;
        Ok(Self { name, sets, queries: queries.into_iter().flatten().collect(), is_only_lookup })
    }
}

/// Looks for each set in `folders`, and rewrites `weights.tsv`.
pub(super) fn run(folders: &[PathBuf]) -> Result<()> {
    let folders: Vec<PathBuf> = folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let (mut all, mut is_only_lookup) = (Vec::new(), false);
    for line in SETS.lines().take_while(|line| !line.starts_with(NOT_FITTED)) {
        is_only_lookup |= line.starts_with(ONLY_LOOKUPS);
        if let [name, _, arguments] = line.split('\t').collect::<Vec<_>>()[..] {
            all.push(Listed::load(name, arguments, is_only_lookup, &folders)?);
        }
    }
    let without = |left_out: &str| {
        let others = all.iter().filter(|other| data_of(other.name) != left_out);
        let of_titles = others.clone().filter(|other| !other.is_only_lookup).flat_map(|other| &other.sets);
        (of_titles.collect::<Vec<&Set>>(), others.flat_map(|other| &other.queries).collect::<Vec<&Query>>())
    };
    let (sets, queries) = without("");
    let weights = Weights { fit: choice::fit(&queries), ..fit(&sets) };
    let lines: String = weights.listed().map(|(name, weight)| format!("{name}\t{weight:.3}\n")).collect();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/score/plus/title/weights.tsv");
    std::fs::write(&path, lines).map_err(|error| Error::failed(format!("{}: {error}", path.display())))?;

    // A part of the weights is fitted again only if the set had a say in it.
    let refit = |name: &'static str| {
        let (other_sets, other_queries) = without(name);
        let of_titles = if other_sets.len() < sets.len() { fit(&other_sets) } else { weights.clone() };
        let fit = if other_queries.len() < queries.len() { choice::fit(&other_queries) } else { weights.fit.clone() };
        (name, Weights { fit, ..of_titles })
    };
    let names: BTreeSet<&str> = all.iter().map(|listed| data_of(listed.name)).collect();
    let left_out: BTreeMap<&str, Weights> = names.into_par_iter().map(refit).collect();
    println!("| Set | F1 when left out |\n|---|---|");
    for Listed { name, sets, .. } in &mut all {
        let total: f64 = sets.iter_mut().map(|set| set.f1(left_out[data_of(name)].clone())).sum::<Result<_>>()?;
        println!("| {name} | {:.3} |", total / sets.len() as f64);
    }
    Ok(())
}

fn data_of(name: &str) -> &str {
    name.split_once(':').map_or(name, |(folder, _)| folder)
}

/// The context depends on the weights of the evidence, so the two are found in turns.
fn fit(sets: &[&Set]) -> Weights {
    let signals: Vec<_> = Evidence::LIST.iter().chain(Context::LIST).collect();
    let mut found = vec![0.0; signals.len()];
    let split = |all: &[f64]| Weights {
        evidence: all[..Evidence::LIST.len()].into(),
        context: all[Evidence::LIST.len()..].into(),
        fit: Vec::new(),
    };
    for round in 0..ROUNDS {
        let weights = (round > 0).then(|| split(&found));
        let examples: Vec<_> = sets.par_iter().flat_map_iter(|set| set.examples(weights.as_ref())).collect();
        logistic::improve(&mut found, &examples, &signals);
    }
    split(&found)
}
