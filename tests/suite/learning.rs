//! `--learn`: verdicts change pairs that they do not name.

use serde_json::json;

use crate::harness::{Database, Review, Sandbox, Table, USAGE};

const PAIRS: usize = 40;
const JUDGED: usize = 12;

/// Pairs of rows whose second adds a word, which the model alone takes for noise.
fn branches() -> Table {
    let names = Table::of_names([""; 0]).among_unrelated().rows.into_iter().take(PAIRS);
    Table::of_names(names.flat_map(|row| [row.cell(0).to_owned(), format!("{} Northside", row.cell(0))]))
}

fn verdicts(verdict: &str) -> String {
    let lines = (0..JUDGED).map(|pair| format!("{},{},{verdict}\n", 2 * pair + 1, 2 * pair + 2));
    format!("left_id,right_id,verdict\n{}", lines.collect::<String>())
}

#[test]
fn verdicts_decide_the_pairs_that_are_like_them() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &branches());
    let run = |flags: &str| sandbox.textjoin(&format!("run names.csv {flags}")).duplicates();
    assert_eq!(run("").len(), PAIRS);
    sandbox.write("marks.csv", verdicts("different"));
    assert!(run("--overrides marks.csv").len() > JUDGED);
    assert_eq!(run("--overrides marks.csv --learn"), [""; 0]);

    let why = sandbox.textjoin("explain names.csv --overrides marks.csv --learn --left 79 --right 80 --json");
    let (json, score) = (why.json(), why.json()["score"].as_f64().unwrap());
    let sum: f64 = json["parts"].as_array().unwrap().iter().filter_map(|part| part["log_odds"].as_f64()).sum();
    assert!((1.0 / (1.0 + (-sum).exp()) - score).abs() < 1e-5, "{sum} {score}");
    assert!(why.level("verdicts").1 < 0.0);

    let review = Review::start(&sandbox, "names.csv --overrides marks.csv");
    review.ask(&json!({ "ask": "refit" }));
    assert_eq!(review.duplicates(), [""; 0]);
    review.fetch("POST /keep", "").unwrap();
    assert_eq!(sandbox.textjoin("run").duplicates(), [""; 0]);
}

#[test]
fn without_verdicts_nothing_changes_and_another_scorer_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::messy(2));
    let learned = sandbox.textjoin("run names.csv --on name --emit pairs --learn");
    assert_eq!(learned.stdout(), sandbox.textjoin("run names.csv --on name --emit pairs").stdout());
    assert!(learned.stderr().contains("--learn has no verdicts"));
    sandbox.textjoin("run names.csv --on name --learn --scorer msm").fails(USAGE, &["--learn"]);
}

#[test]
fn a_stored_result_keeps_what_it_has_learned_for_new_rows() {
    let ends = ["same", "different"].map(|verdict| {
        let db = Database::sqlite();
        db.load("names", &branches().filtered(|row| row.id < 80));
        db.sandbox.write("marks.csv", verdicts(verdict));
        db.store("run names --into found --overrides marks.csv --learn").succeeds();
        let name = branches().rows[79].cell(0).to_owned();
        let answer = textjoin::Stored::open(&db.url, "found").unwrap().lookup_record([("name", &name)]).unwrap();
        db.execute(&format!("INSERT INTO names VALUES (80, '{name}')"));
        db.store("run names --into found --incremental").fails(USAGE, &["--learn was true"]);
        db.store("run names --into found --incremental --learn").succeeds();
        (answer.matches.len(), db.lines("cluster_id", "found WHERE id > 78 GROUP BY cluster_id").len())
    });
    assert_eq!(ends, [(1, 1), (0, 2)]);
}
