//! `textjoin audit`. The judge knows the truth, and the true figures are counted from a run.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::harness::{Database, Review, Sandbox, Table, USAGE};

/// The cosine makes mistakes of both kinds here.
const JOB: &str = "names.csv --on name --scorer cosine --phi 0.75";

/// Three spellings of each of 150 firms, whose names share words. The first three ids are one firm, and so on.
fn firms() -> Table {
    let mut random = fastrand::Rng::with_seed(5);
    let words: Vec<String> = (0..30).map(|_| (0..7).map(|_| random.lowercase()).collect()).collect();
    Table::of_names((0..150).flat_map(|firm| {
        let name =
            format!("{} {} {}", words[firm % 30], words[(firm % 30 + 1 + firm / 60) % 30], &words[firm / 30][..3]);
        [0, 1, 2].map(|typos| {
            let mut letters: Vec<char> = name.chars().collect();
            (0..typos).for_each(|_| letters[random.usize(..name.len())] = random.lowercase());
            String::from_iter(letters)
        })
    }))
}

fn is_same(a: &str, b: &str) -> bool {
    [a, b].map(|id| (id.parse::<u32>().unwrap() - 1) / 3).windows(2).all(|firms| firms[0] == firms[1])
}

/// Fills in the first `count` verdicts of `pairs.csv`.
fn judge(sandbox: &Sandbox, count: usize) {
    let file = sandbox.read("pairs.csv");
    let mut lines: Vec<Vec<&str>> = file.lines().map(|line| line.split(',').collect()).collect();
    let [left, right, verdict] =
        ["left_id", "right_id", "verdict"].map(|name| lines[0].iter().position(|own| *own == name).unwrap());
    for line in lines.iter_mut().skip(1).take(count) {
        line[verdict] = if is_same(line[left], line[right]) { "same" } else { "different" };
    }
    sandbox.write("pairs.csv", Vec::from_iter(lines.iter().map(|line| line.join(","))).join("\n"));
}

fn findings(sandbox: &Sandbox, job: &str) -> Value {
    sandbox.textjoin(&format!("audit {job} --answers pairs.csv --summary found.json --report audit.html")).succeeds();
    serde_json::from_str::<Value>(&sandbox.read("found.json")).unwrap()["audit"].take()
}

#[test]
fn the_intervals_hold_the_true_figures_and_narrow_with_more_answers() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &firms());
    let mut counts = HashMap::from([(true, 0.0), (false, 0.0)]);
    for cluster in sandbox.textjoin(&format!("run {JOB}")).duplicates() {
        let ids: Vec<&str> = cluster.split(' ').collect();
        (1..ids.len()).for_each(|b| (0..b).for_each(|a| *counts.get_mut(&is_same(ids[a], ids[b])).unwrap() += 1.0));
    }
    let (found, wrong) = (counts[&true], counts[&false]);
    let truth = [("precision", found / (found + wrong)), ("recall", found / 450.0), ("duplicates_left", 450.0 - found)];
    assert!(truth[0].1 < 0.97 && truth[1].1 < 0.9, "{truth:?}");

    sandbox.textjoin(&format!("audit {JOB} --size 400 --output pairs.csv")).succeeds();
    let header = sandbox.read("pairs.csv").lines().next().unwrap().to_owned();
    assert!(!header.contains("score") && !header.contains("cluster"), "{header}");
    sandbox.textjoin(&format!("audit {JOB} --answers pairs.csv")).fails(USAGE, &["no verdict"]);
    let [few, many] = [60, 400].map(|count| {
        judge(&sandbox, count);
        findings(&sandbox, JOB)
    });
    for (name, value) in truth {
        let ends = |found: &Value| ["low", "high"].map(|end| found[name][end].as_f64().unwrap());
        let ([low, high], [wide_low, wide_high]) = (ends(&many), ends(&few));
        assert!((low..=high).contains(&value) && high - low < wide_high - wide_low, "{name} is {value}: {many}");
    }
    let page = sandbox.read("audit.html");
    assert!(page.contains("<svg") && page.contains("cannot see") && !page.contains(firms().rows[0].cell(0)));
}

#[test]
fn the_page_asks_blindly_and_goes_on_where_it_stopped() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &firms());
    for earlier in [0, 5] {
        let review = Review::start(&sandbox, JOB);
        let before = review.duplicates();
        for count in earlier..earlier + 5 {
            let view = review.ask(&json!({ "ask": "audit" }));
            let [a, b] = [0, 1].map(|side| &view["pair"][side]);
            assert!(
                view["answers"] == count && a["cluster"] == b["cluster"] && !view.to_string().contains("\"score\""),
                "{view}"
            );
            let is_same = is_same(a["label"].as_str().unwrap(), b["label"].as_str().unwrap());
            review.ask(&json!({ "ask": "answer", "rows": [a["number"], b["number"]], "is_same": is_same }));
        }
        assert_eq!(review.duplicates(), before);
    }
    sandbox.write("pairs.csv", sandbox.read("audit.csv"));
    assert_eq!(findings(&sandbox, JOB)["answers"], 10);
}

fn a_stored_result_keeps_its_last_audit(db: &Database) {
    db.load("names", &firms());
    db.store("run names --on name --into found --emit clusters").succeeds();
    let stored = format!("--into found --url '{}'", db.url);
    db.sandbox.textjoin(&format!("audit {stored} --output pairs.csv")).succeeds();
    judge(&db.sandbox, 30);
    let found = findings(&db.sandbox, &stored);
    db.store("run names --on name --into found --emit clusters").succeeds();
    db.sandbox.textjoin(&format!("audit {stored} --summary last.json")).succeeds();
    let last: Value = serde_json::from_str(&db.sandbox.read("last.json")).unwrap();
    assert_eq!((&last["audit"]["answers"], &last["audit"]["date"]), (&json!(30), &found["date"]));
}

on_every_database!(a_stored_result_keeps_its_last_audit);
