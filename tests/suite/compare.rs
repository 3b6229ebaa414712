//! `compare` reports the figures that the oracle gives.

use crate::harness::{Database, Pair, Record, Sandbox, Table};
use crate::oracle::Join;

/// The pairs of `a` that `b` lacks.
fn without<'a>(a: &'a [Pair], b: &[Pair]) -> Vec<&'a Pair> {
    let lacks = |pair: &&Pair| b.iter().all(|other| other.rows() != pair.rows());
    a.iter().filter(lacks).collect()
}

#[track_caller]
fn assert_figures(lines: &[Record], method: &str, sample: &str, found: &[Pair], exact: &[Pair]) {
    let line = lines
        .iter()
        .find(|line| line["method"] == method && line["sample"] == sample)
        .unwrap_or_else(|| panic!("no {method} at {sample:?} in {lines:#?}"));
    let hits = (found.len() - without(found, exact).len()) as f64;
    for (column, expected) in
        [("pairs", found.len() as f64), ("precision", hits / found.len() as f64), ("recall", hits / exact.len() as f64)]
    {
        let figure: f64 = line[column].parse().unwrap();
        assert!((figure - expected).abs() < 1e-3, "{column} should be {expected}: {line:?}");
    }
}

fn precision_and_recall_are_against_the_exact_join(db: &Database) {
    let table = Table::messy(1);
    db.load("names", &table);
    db.sandbox.load("names", &table);
    let sources = [("names", &table)];
    let exact = Join::DEFAULT.exact(&sources);
    let estimate = Join::DEFAULT.estimate(&sources, 4);
    let sampled = db.sandbox.textjoin("join names.csv --on name --sample 4");

    // The budget is one that no busy machine runs out of.
    let outcome = db.textjoin("compare names --on name --phi 0.8 --sample 4 --budget 86400");
    let lines = outcome.records();
    assert_eq!(lines.len(), 3, "{outcome}");
    assert_figures(&lines, "exact", "", &exact, &exact);
    assert_figures(&lines, "sampled", "4", &sampled.pairs(), &exact);
    assert_figures(&lines, "estimate", "4", &estimate, &exact);
}

on_every_database!(precision_and_recall_are_against_the_exact_join);
on_spark!(precision_and_recall_are_against_the_exact_join);

#[test]
fn past_the_budget_the_figures_are_against_a_probe() {
    let table = Table::messy(1);
    let sandbox = Sandbox::new();
    sandbox.load("names", &table);
    let lines = sandbox.textjoin("compare names.csv --on name --sample 100000 --budget 0.000001").records();
    assert!(lines.iter().all(|line| line["against"] == "probe"), "{lines:#?}");
    let exact = Join::DEFAULT.exact(&[("names", &table)]);
    assert_figures(&lines, "sampled", "100000", &exact, &exact);
}

/// The paper's baseline needs hours for these rows, so no machine finishes it within the budget.
#[test]
fn the_methods_that_the_budget_leaves_out_are_named() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::of_names((0..30_000).map(|number| format!("Holdings Limited {number}"))));
    let outcome = sandbox.textjoin("compare names.csv --sample 2 --baseline --budget 1");
    assert!(!outcome.column("method").contains(&"baseline".to_owned()), "{outcome}");
    assert!(outcome.stderr().contains("were skipped") && outcome.stderr().contains("baseline. Raise it"), "{outcome}");
}

#[test]
fn each_sample_size_gets_its_lines_and_a_command_is_recommended() {
    let table = Table::messy(1);
    let sandbox = Sandbox::new();
    sandbox.load("names", &table);
    let command = "compare names.csv --on name --phi 0.8 --sample 8,100000 --baseline";
    let outcome = sandbox.textjoin(command);
    let header = "method,sample,seconds,candidates,pairs,precision,recall";
    assert!(outcome.stdout().starts_with(header), "{outcome}");

    let sources = [("names", &table)];
    let (lines, exact) = (outcome.records(), Join::DEFAULT.exact(&sources));
    assert_eq!(lines.len(), 6, "{outcome}");
    assert_figures(&lines, "baseline", "", &exact, &exact);
    assert_figures(&lines, "sampled", "100000", &exact, &exact);
    for s in [8, 100_000] {
        let estimate = Join::DEFAULT.estimate(&sources, s);
        assert_figures(&lines, "estimate", &s.to_string(), &estimate, &exact);
    }

    let (_, advice) = outcome.stderr().rsplit_once("textjoin ").expect("advice");
    let arguments = advice.lines().next().unwrap().trim_end_matches('`');
    assert!(!sandbox.textjoin(arguments).records().is_empty());
}

#[test]
fn diff_lists_the_missed_and_the_false_pairs() {
    let table = Table::messy(1);
    let sandbox = Sandbox::new();
    sandbox.load("names", &table);
    let exact = Join::DEFAULT.exact(&[("names", &table)]);
    let estimate = Join::DEFAULT.estimate(&[("names", &table)], 3);

    let command = "compare names.csv --on name --phi 0.8 --sample 3 --emit diff";
    let lines = sandbox.textjoin(command).records();
    for (kind, expected) in [("missed", without(&exact, &estimate)), ("false", without(&estimate, &exact))] {
        let listed: Vec<_> = lines
            .iter()
            .filter(|line| line["method"] == "estimate" && line["kind"] == kind)
            .map(Pair::from_record)
            .collect();
        assert!(!expected.is_empty(), "the data has no {kind} pair");
        assert_eq!(
            Vec::from_iter(listed.iter().map(|pair| (pair.rows(), &pair.texts))),
            Vec::from_iter(expected.iter().map(|pair| (pair.rows(), &pair.texts))),
            "{kind}"
        );
    }
}

#[test]
fn the_plot_has_a_point_for_each_sample() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::messy(1));
    sandbox.textjoin("compare names.csv --on name --sample 2,16 --plot recall.svg").succeeds();
    let svg = sandbox.read("recall.svg");
    assert!(svg.starts_with("<svg"), "{svg}");
    // One for `sampled` and one for `estimate`.
    assert_eq!([svg.matches("S = 2\n").count(), svg.matches("S = 16\n").count()], [2, 2], "{svg}");
}
