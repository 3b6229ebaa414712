//! Trains the networks of `msm-plus`, and measures them on sets that they have not seen.
//!
//! The families of sets are dealt into folds. Each network is trained once without each fold, and once on everything. A set
//! is always fitted and scored by the networks that lack its fold, so each later network learns from what the earlier ones
//! make of a table that is new to them.

mod descent;
mod set;

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use self::descent::{Example, train};
use self::set::Set;
use crate::error::{Error, Result};
use crate::meaning::{DEFAULT_MODEL, Embedder};
use crate::score::plus::network::Networks;

/// The family of the generated sets, which are never left out.
const GENERATED: &str = "generated";
/// What a generated set weighs, and what share of a public set's examples it gives.
const GENERATED_WEIGHT: (f32, f32) = (0.036, 0.2);
/// The number of batches for each of the networks.
const BATCHES: [usize; 4] = [4_000, 9_000, 7_000, 5_000];
/// The first is the default.
const THRESHOLDS: [f64; 4] = [0.5, 0.2, 0.35, 0.7];
/// More folds leave less out with each family, and take longer.
const FOLDS: usize = 10;
/// What the false pairs of a generated table weigh, and those of a generated lookup. They are what such tables are to teach.
const GENERATED_FALSE_PAIRS: (f32, f32) = (1.3, 2.0);
const BINS: usize = 10;

/// A line of a list: one job on one folder, or on each folder within it.
struct Listed {
    name: String,
    /// The generated sets are of the last fold, whose networks are trained on everything.
    fold: usize,
    is_generated: bool,
    sets: Vec<Set>,
    examples: Vec<Example>,
}

fn load(listing: &str, parents: [&Path; 2], meaning: Option<&Arc<Embedder>>) -> Result<Vec<Listed>> {
    let lines = listing.lines().filter(|line| !line.starts_with('#')).map(|line| line.split('\t').collect::<Vec<_>>());
    let lines: Vec<[&str; 4]> = lines.filter_map(|cells| cells.try_into().ok()).collect();
    let public: Vec<&str> = lines.iter().map(|line| line[1]).filter(|family| *family != GENERATED).collect();
    let numbers = crate::groups::numbered(public.iter());
    let load = |&[name, family, emphasis, arguments]: &[&str; 4]| {
        let own = name.split(':').next().unwrap_or(name);
        let folder = parents.iter().map(|parent| parent.join(own)).find(|folder| folder.is_dir());
        let folder = folder.ok_or_else(|| Error::usage(format!("no folder has the set {name}")))?;
        let within = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut folders: Vec<_> = within.chain([folder.clone()]).filter(|it| it.join("truth.csv").is_file()).collect();
        folders.sort();
        let fold =
            public.iter().position(|other| *other == family).map_or(FOLDS, |place| numbers[place] as usize % FOLDS);
        // Relatives say much the same, so each weighs less.
        let relatives = public.iter().filter(|other| **other == family).count() as f32;
        let weight = if fold == FOLDS {
            GENERATED_WEIGHT.0 * if name.starts_with("teaching") { emphasis.parse().unwrap_or(1.0) } else { 2.0 }
        } else {
            relatives.powf(-0.4)
        } / (folders.len() as f32).powf(0.8);
        let sets = folders
            .iter()
            .map(|folder| Set::load(folder, arguments, weight, meaning.cloned()))
            .collect::<Result<_>>()?;
        Ok(Listed { name: name.to_owned(), fold, is_generated: fold == FOLDS, sets, examples: Vec::new() })
    };
    lines.par_iter().with_max_len(1).map(load).collect()
}

/// Replaces the examples of every set. `examples` is given a set, its fold, and the share of examples that it is to give.
fn collect(
    all: &mut [Listed],
    is_context: bool,
    examples: impl Fn(&mut Set, usize, f32) -> Result<Vec<Example>> + Sync,
) -> Result<()> {
    all.par_iter_mut().with_max_len(1).try_for_each(|listed| {
        let most = if listed.is_generated { GENERATED_WEIGHT.1 } else { 1.0 } / (listed.sets.len() as f32).powf(0.8);
        let each = listed.sets.iter_mut().map(|set| examples(set, listed.fold, most)).collect::<Result<Vec<_>>>()?;
        listed.examples = each.into_iter().flatten().collect();
        let factor =
            if listed.sets.iter().any(Set::is_lookup) { GENERATED_FALSE_PAIRS.1 } else { GENERATED_FALSE_PAIRS.0 };
        // The context of a pair in a table with few duplicates says enough against it.
        let is_raised = listed.is_generated && (!is_context || factor == GENERATED_FALSE_PAIRS.1);
        listed.examples.iter_mut().filter(|it| is_raised && !it.is_match).for_each(|it| it.weight *= factor);
        Ok(())
    })
}

/// Trains one of the networks of each fold.
fn train_folds(all: &[Listed], folds: &mut [Networks], stage: usize) {
    eprintln!("Training network {}", stage + 1);
    folds.par_iter_mut().enumerate().with_max_len(1).for_each(|(fold, networks)| {
        let others = all.iter().filter(|listed| listed.is_generated || listed.fold != fold);
        let examples: Vec<&Example> = others.flat_map(|listed| &listed.examples).collect();
        let (_, network, signals) = &mut networks.each()[stage];
        **network = train(&examples, signals, BATCHES[stage]);
    });
}

/// Rewrites `weights.tsv`, and prints the figures of `docs/accuracy.md`.
pub(super) fn run(data: &Path, generated: &Path) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let listing =
        [root.join("benches/quality.tsv"), generated.join("sets.tsv")].map(|path| crate::source::read_text(&path));
    let mut folds = vec![Networks::shipped().clone(); FOLDS + 1];
    let mut all = load(&listing.into_iter().collect::<Result<String>>()?, [data, generated], None)?;

    collect(&mut all, false, |set, _, most| Ok(set.pair_examples(&[], most)))?;
    train_folds(&all, &mut folds, 0);
    // The pair network learns first from tables that the first network has fitted, and then from those that it has itself.
    for rounds in [1, 2] {
        collect(&mut all, false, |set, fold, most| {
            Ok(set.pair_examples(&[&folds[fold].first, &folds[fold].pair][..rounds], most))
        })?;
        train_folds(&all, &mut folds, 1);
    }
    let without_context = &*folds.clone().leak();
    collect(&mut all, true, |set, fold, most| set.context_examples(&without_context[fold], most))?;
    train_folds(&all, &mut folds, 2);
    write(folds[FOLDS].clone())?;
    report(&mut all, folds.leak());
    Ok(())
}

/// Trains only the network of `--meaning`, on the jobs that the `generated` folder lists.
pub(super) fn run_meaning(data: &Path, generated: &Path) -> Result<()> {
    let mut folds = vec![Networks::shipped().clone(); FOLDS + 1];
    let embedder = Arc::new(Embedder::new(DEFAULT_MODEL)?);
    let mut all = load(&crate::source::read_text(&generated.join("sets.tsv"))?, [data, generated], Some(&embedder))?;
    collect(&mut all, true, |set, _, most| set.meaning_examples(most))?;
    train_folds(&all, &mut folds, 3);
    write(folds[FOLDS].clone())?;
    report(&mut all, folds.leak());
    Ok(())
}

fn write(mut networks: Networks) -> Result<()> {
    let path = &Path::new(env!("CARGO_MANIFEST_DIR")).join("src/score/plus/weights.tsv");
    let mut text = "# benches/train writes this file. network.rs says what it holds.\n".to_owned();
    for (name, network, signals) in networks.each() {
        let rest = [("bias", &network.biases[..]), ("output", &network.outputs), ("base", &[network.base])];
        let rows = signals.iter().zip(&network.weights).map(|(signal, row)| (signal.key(), &row[..]));
        for (key, row) in rows.chain(rest.map(|(key, row)| (key.to_owned(), row))) {
            let numbers: String =
                row.iter().map(|weight| format!("\t{}", (weight * 1e3).round() / 1e3 + 0.0)).collect();
            text += &format!("{name}\t{key}{numbers}\n");
        }
    }
    std::fs::write(path, text).map_err(|error| Error::failed(format!("{}: {error}", path.display())))
}

fn report(all: &mut [Listed], folds: &'static [Networks]) {
    println!("| Set | F1 when left out | At the best threshold | That threshold |\n|---|---|---|---|");
    // For each bin of the score: the weights of its pairs, of their scores and of the true ones.

    let mut bins = [[0.0; 3]; BINS];
    for listed in all.iter_mut().filter(|listed| !listed.is_generated) {
        let (each, scored): (Vec<_>, Vec<_>) =
            listed.sets.iter_mut().map(|set| set.measure(&folds[listed.fold], &THRESHOLDS)).unzip();
        let means = (0..THRESHOLDS.len()).map(|place| each.iter().map(|f1| f1[place]).sum::<f64>() / each.len() as f64);
        let means: Vec<(f64, f64)> = means.zip(THRESHOLDS).collect();
        let best = means.iter().fold(means[0], |best, other| if other.0 > best.0 { *other } else { best });
        println!("| {} | {:.3} | {:.3} | {} |", listed.name, means[0].0, best.0, best.1);

        let scored: Vec<&(f64, bool)> = scored.iter().flatten().filter(|(score, _)| *score >= 0.02).collect();
        for (score, is_true) in scored.iter().filter(|_| !listed.name.contains(':')) {
            let bin = &mut bins[((score * BINS as f64) as usize).min(BINS - 1)];
            bin.iter_mut()
                .zip([1.0, *score, f64::from(*is_true)])
                .for_each(|(sum, own)| *sum += own / scored.len() as f64);
        }
    }
    println!("\n| Mean score | Share of true pairs |\n|---|---|");
    bins.iter()
        .for_each(|[pairs, scores, true_pairs]| println!("| {:.2} | {:.2} |", scores / pairs, true_pairs / pairs));
}
