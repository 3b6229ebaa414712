//! Fits the weights of `msm-plus`, and measures them on sets that the fit has not seen.

mod logistic;
mod set;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::set::Set;
use crate::error::{Error, Result};
use crate::score::plus::title::signals::{Context, Evidence, Weights};

/// Lines of a set's folder, its recorded F1 and its arguments.
const SETS: &str = include_str!("../../../benches/quality.tsv");

/// The sets after the line that starts so are in no fit.
const NOT_FITTED: &str = "# In no fit";
const ROUNDS: usize = 4;

/// Looks for each set in `folders`, and rewrites `weights.tsv`.
pub(super) fn run(folders: &[PathBuf]) -> Result<()> {
    let folders: Vec<PathBuf> = folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let mut sets = Vec::new();
    for line in SETS.lines().take_while(|line| !line.starts_with(NOT_FITTED)).filter(|line| !line.starts_with('#')) {
        let [name, _, arguments] = line.split('\t').collect::<Vec<_>>()[..] else { continue };
        let folder = folders.iter().map(|folder| folder.join(data_of(name))).find(|folder| folder.is_dir());
        sets.push(Set::load(
            name,
            &folder.ok_or_else(|| Error::usage(format!("no folder has the set {name}")))?,
            arguments,
        )?);
    }
    let weights = fit(&sets.iter().collect::<Vec<_>>());
    let named = Evidence::LIST.iter().zip(&weights.evidence).chain(Context::LIST.iter().zip(&weights.context));
    let lines: String = named.map(|(signal, weight)| format!("{}\t{weight:.3}\n", signal.name)).collect();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/score/plus/title/weights.tsv");
    std::fs::write(&path, lines).map_err(|error| Error::failed(format!("{}: {error}", path.display())))?;

    let others = |set: &Set| sets.iter().filter(|other| data_of(&other.name) != data_of(&set.name)).collect::<Vec<_>>();
    let left_out: Vec<Weights> = sets.par_iter().map(|set| fit(&others(set))).collect();
    println!("| Set | F1 when left out |\n|---|---|");
    for (set, weights) in sets.iter_mut().zip(left_out) {
        let f1 = set.f1(weights)?;
        println!("| {} | {f1:.3} |", set.name);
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
    };
    for round in 0..ROUNDS {
        let weights = (round > 0).then(|| split(&found));
        let examples: Vec<_> = sets.par_iter().flat_map_iter(|set| set.examples(weights.as_ref())).collect();
        logistic::improve(&mut found, &examples, &signals);
    }
    split(&found)
}
