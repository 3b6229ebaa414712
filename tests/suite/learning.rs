//! `--learn`: verdicts change pairs that they do not name.

use serde_json::json;

use crate::harness::{Database, Review, Sandbox, Table, USAGE};

const PAIRS: usize = 100;
const JUDGED: usize = 24;

/// Pairs of rows whose second adds a word: "Trading" to even pairs, and "Northside" to odd ones. The model links them all.
fn branches() -> Table {
    let names = Table::of_names([""; 0])
        .among_unrelated()
        .rows
        .into_iter()
        .take(PAIRS)
        .zip(["Trading", "Northside"].iter().cycle());
    Table::of_names(names.flat_map(|(row, word)| [row.cell(0).to_owned(), format!("{} {word}", row.cell(0))]))
}

/// The verdicts on the first pairs, by their word.
fn verdicts(of_word: [&str; 2]) -> String {
    let lines = (0..JUDGED).map(|pair| format!("{},{},{}\n", 2 * pair + 1, 2 * pair + 2, of_word[pair % 2]));
    format!("left_id,right_id,verdict\n{}", lines.collect::<String>())
}

#[test]
fn verdicts_on_mistakes_alone_do_not_turn_the_model_around() {
    let sandbox = Sandbox::new();
    // Each pair has a typo, of which the model is sure.
    let names = Table::of_names([""; 0]).among_unrelated().rows.into_iter().take(PAIRS);
    sandbox
        .load("names", &Table::of_names(names.flat_map(|row| [row.cell(0).to_owned(), format!("{}e", row.cell(0))])));
    sandbox.write("marks.csv", verdicts(["different"; 2]));
    let run =
        |flags: &str| sandbox.textjoin(&format!("run names.csv --overrides marks.csv {flags}")).duplicates().len();
    assert_eq!([run(""), run("--learn")], [PAIRS - JUDGED; 2]);
}

#[test]
fn verdicts_decide_the_pairs_that_are_like_them() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &branches());
    let run = |flags: &str| sandbox.textjoin(&format!("run names.csv {flags}")).duplicates();
    let taught: Vec<String> = (0..PAIRS).step_by(2).map(|pair| format!("{} {}", 2 * pair + 1, 2 * pair + 2)).collect();
    sandbox.write("marks.csv", verdicts(["same", "different"]));
    assert!(run("--overrides marks.csv").len() > taught.len() + JUDGED / 2);
    assert_eq!(run("--overrides marks.csv --learn"), taught);

    let why = sandbox.textjoin("explain names.csv --overrides marks.csv --learn --left 199 --right 200 --json");
    let (json, score) = (why.json(), why.json()["score"].as_f64().unwrap());
    let sum: f64 = json["parts"].as_array().unwrap().iter().filter_map(|part| part["log_odds"].as_f64()).sum();
    assert!((1.0 / (1.0 + (-sum).exp()) - score).abs() < 1e-5, "{sum} {score}");
    assert!(why.level("verdicts").1 < 0.0);

    let review = Review::start(&sandbox, "names.csv --overrides marks.csv");
    review.ask(&json!({ "ask": "refit" }));
    assert_eq!(review.duplicates(), taught);
    review.fetch("POST /keep", "").unwrap();
    assert_eq!(sandbox.textjoin("run").duplicates(), taught);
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
    let ends = [["different", "same"], ["same", "different"]].map(|verdict| {
        let db = Database::sqlite();
        db.load("names", &branches().filtered(|row| row.id < 200));
        db.sandbox.write("marks.csv", verdicts(verdict));
        db.store("run names --into found --overrides marks.csv --learn").succeeds();
        let name = branches().rows[199].cell(0).to_owned();
        let answer = textjoin::Stored::open(&db.url, "found").unwrap().lookup_record([("name", &name)]).unwrap();
        db.execute(&format!("INSERT INTO names VALUES (200, '{name}')"));
        db.store("run names --into found --incremental").fails(USAGE, &["--learn was true"]);
        db.store("run names --into found --incremental --learn").succeeds();
        (answer.matches.len(), db.lines("cluster_id", "found WHERE id > 198 GROUP BY cluster_id").len())
    });
    assert_eq!(ends, [(1, 1), (0, 2)]);
}
