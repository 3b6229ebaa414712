//! Fits the weights of `msm-plus`, and measures them on sets that the fit has not seen.

mod logistic;
mod set;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::set::Set;
use crate::choice::Choice;
use crate::cluster::{Linkage, Merging};
use crate::error::{Error, Result};
use crate::score::plus::signals::{Context, Evidence, Weights};

/// Lines of a set's folder, its recorded F1 and its arguments.
const SETS: &str = include_str!("../../../benches/quality.tsv");

const ROUNDS: usize = 4;

/// Looks for each set in `folders`, and rewrites `weights.tsv`.
pub(super) fn run(folders: &[PathBuf], is_brief: bool) -> Result<()> {
    let folders: Vec<PathBuf> = folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let mut sets = Vec::new();
    for line in SETS.lines().filter(|line| !line.starts_with('#')) {
        let [name, _, arguments] = line.split('\t').collect::<Vec<_>>()[..] else { continue };
        let folder = folders.iter().map(|folder| folder.join(data_of(name))).find(|folder| folder.is_dir());
        sets.push(Set::load(
            name,
            &folder.ok_or_else(|| Error::usage(format!("no folder has the set {name}")))?,
            arguments,
        )?);
    }
    let weights = fit(&sets.iter().collect::<Vec<_>>(), None);
    let named = Evidence::LIST.iter().zip(&weights.evidence).chain(Context::LIST.iter().zip(&weights.context));
    let lines: String = named.map(|(signal, weight)| format!("{}\t{weight:.3}\n", signal.name)).collect();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/score/plus/weights.tsv");
    std::fs::write(&path, lines).map_err(|error| Error::failed(format!("{}: {error}", path.display())))?;

    let (all, on_all): (Vec<&Set>, _) = (sets.iter().collect(), vec![weights; sets.len()]);
    let without =
        |set: &Set| sets.iter().filter(|other| data_of(&other.name) != data_of(&set.name)).collect::<Vec<_>>();
    let left_out: Vec<Weights> = sets.par_iter().map(|set| fit(&without(set), None)).collect();
    let mut parts: Vec<&str> = Evidence::LIST.iter().chain(Context::LIST).map(|signal| signal.part).collect();
    parts.retain(|part| !part.is_empty() && !is_brief);
    parts.dedup();
    let without_parts: Vec<_> = parts.iter().map(|part| (part, vec![fit(&all, Some(part)); sets.len()])).collect();

    let names: Vec<&str> = sets.iter().map(|set| set.name.as_str()).collect();
    println!("| F1 | {} | mean |\n|{}", names.join(" | "), "---|".repeat(names.len() + 2));
    let mut row = |title: &str, weights: &[Weights], change: &(dyn Fn(Merging) -> Merging + Sync)| {
        let f1 = |(set, weights): (&mut Set, &Weights)| set.f1(weights, change(set.merging));
        let figures: Vec<f64> = sets.par_iter_mut().zip(weights).map(f1).collect::<Result<_>>()?;
        let cells: Vec<String> = figures.iter().map(|figure| format!("{figure:.3}")).collect();
        println!("| {title} | {} | {:.3} |", cells.join(" | "), figures.iter().sum::<f64>() / figures.len() as f64);
        Ok::<_, Error>(())
    };
    row("Fitted on all", &on_all, &|merging| merging)?;
    for threshold in [0.35, 0.65] {
        row(&format!("`--threshold {threshold}`"), &on_all, &|merging| Merging { threshold, ..merging })?;
    }
    row("Fitted without the set", &left_out, &|merging| merging)?;
    for linkage in [Linkage::Single, Linkage::Complete].into_iter().filter(|_| !is_brief) {
        row(&format!("`--linkage {}`", linkage.name()), &on_all, &|merging| Merging { linkage, ..merging })?;
    }
    without_parts
        .iter()
        .try_for_each(|(part, weights)| row(&format!("Fitted without {part}"), weights, &|merging| merging))
}

fn data_of(name: &str) -> &str {
    name.split_once(':').map_or(name, |(folder, _)| folder)
}

/// The context depends on the weights of the evidence, so the two are found in turns.
fn fit(sets: &[&Set], without: Option<&str>) -> Weights {
    let signals: Vec<_> = Evidence::LIST.iter().chain(Context::LIST).collect();
    let mut found = vec![0.0; signals.len()];
    let split = |all: &[f64]| Weights {
        evidence: all[..Evidence::LIST.len()].into(),
        context: all[Evidence::LIST.len()..].into(),
    };
    for round in 0..ROUNDS {
        let weights = (round > 0).then(|| split(&found));
        let examples: Vec<_> = sets.par_iter().flat_map_iter(|set| set.examples(weights.as_ref())).collect();
        logistic::improve(&mut found, &examples, &signals, without);
    }
    split(&found)
}
