//! `explain`, of a job and of its stored result, which must agree.

use serde_json::Value;

use crate::harness::{Database, Sandbox, Table, USAGE};

fn explain(db: &Database, job: &str, rows: &str) -> Value {
    db.store(&format!("run {job} --into found --max-change 1")).succeeds();
    let [mut live, mut stored] = [job, "--into found"].map(|subject| {
        serde_json::from_str::<Value>(db.textjoin(&format!("explain {subject} {rows} --json")).stdout()).unwrap()
    });
    for key in ["together", "reason", "because", "cosine", "score", "shared_tokens"] {
        assert_eq!(live[key], stored[key].take(), "{key}");
    }
    live.take()
}

fn the_parts_add_up_to_the_cosine_and_the_score(db: &Database) {
    db.load(
        "vendors",
        &Table::of_names(["Halvorsen Marine Engineering", "Halvorsen Marine Enginering Ltd"]).among_unrelated(),
    );
    let why = explain(db, "vendors", "--left 1 --right vendors:2");
    assert_eq!((&why["together"], &why["reason"]), (&true.into(), &"linked".into()));
    let number = |value: &Value| value.as_f64().unwrap();
    let sum = |list: &str, of: &dyn Fn(&Value) -> f64| why[list].as_array().unwrap().iter().map(of).sum::<f64>();
    let cosine = sum("shared_tokens", &|token| number(&token["left_weight"]) * number(&token["right_weight"]));
    let score = 1.0 / (1.0 + (-sum("parts", &|part| number(&part["log_odds"]))).exp());
    let pair = &db.textjoin("run vendors --emit pairs").records()[0];
    assert_eq!(
        [cosine, score].map(|figure| format!("{figure:.6}")),
        [&pair["cosine"], &pair["score"]].map(String::clone)
    );
}

on_every_database!(the_parts_add_up_to_the_cosine_and_the_score);

#[test]
fn every_reason_is_named() {
    let db = Database::sqlite();
    let rows = [
        ["red green", "N", "a"],
        ["red green blue pink", "N", "b"],
        ["blue pink", "S", "a"],
        ["red green", "N", "c"],
        ["--", "N", "d"],
    ];
    db.load("names", &Table::new(["name", "region", "shop"], rows).among_unrelated());
    db.sandbox.write("verdicts.csv", "left_id,right_id,verdict\n1,2,different\n3,5,same\n");
    for (flags, [left, right], reason, words) in [
        ("", [1, 3], "chain", "2 links"),
        ("", [1, 4], "linked", "threshold"),
        ("", [1, 5], "no_text", "no letter"),
        ("", [1, 100_001], "score", "below"),
        ("--threshold 0", [1, 100_001], "no_candidate", "--phi"),
        ("--block region", [2, 3], "block", "--block"),
        ("--unique-within shop", [1, 3], "rule", "--unique-within shop"),
        ("--unique-within shop", [2, 3], "rule", "names:1 and names:3"),
        ("--max-cluster-size 3", [2, 3], "rule", "--max-cluster-size"),
        ("--linkage complete", [2, 3], "linkage", "complete"),
        ("--overrides verdicts.csv", [1, 2], "rule", "names:1 and names:2 are different"),
        ("--overrides verdicts.csv", [5, 3], "override", "the same"),
    ] {
        let job = format!("names --on name --tokens words --phi 0.7 --scorer cosine {flags}");
        let why = explain(&db, &job, &format!("--left {left} --right {right}"));
        assert!(why["reason"] == reason && why["because"].as_str().unwrap().contains(words), "{flags}: {why:#}");
    }
}

#[test]
fn in_words() {
    let db = Database::sqlite();
    db.load("names", &Table::of_names(["red green\u{1b}", "red green blue pink", "blue pink"]));
    let job = "explain names --tokens words --phi 0.7 --scorer cosine";
    insta::assert_snapshot!(db.textjoin(&format!("{job} --left 1 --right 3")).stdout());
    db.textjoin(&format!("{job} --left 1 --right 9")).fails(USAGE, &["--right", "\"9\""]);
    db.textjoin("explain --into lost --left 1 --right 2").fails(USAGE, &["no stored result"]);
}

#[test]
fn jsonl_is_the_json_on_one_line() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id,name\n1,Tarn Foods\n2,Tarn Food\n");
    // A job's own format is for its result.
    sandbox.write("textjoin.yaml", "sources: [{file: a.csv}]\nformat: csv\n");
    let explain = |flag: &str| sandbox.textjoin(&format!("explain --left 1 --right 2 {flag}")).stdout().to_owned();
    let parse = |json: &str| serde_json::from_str::<serde_json::Value>(json).unwrap();
    assert_eq!(explain("--format jsonl").lines().count(), 1);
    assert_eq!(parse(&explain("--format jsonl")), parse(&explain("--json")));
    assert_eq!(explain("--format table"), explain(""));
}
