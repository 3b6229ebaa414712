//! After random acts, what the review page gives out is what the next run writes, byte for byte.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Database, Review, Sandbox, Table};

fn names(seed: u64) -> Table {
    Table::messy(seed).with_column("note", |row| format!("n{}", row.id % 7))
}

/// Plays splits, merges, verdicts, undos and these thresholds, and returns the flag for the last of those.
fn play(review: &Review, rows: usize, thresholds: &[f64], random: &mut Rng) -> String {
    let (mut changes, mut flag, mut undos) = (0, String::new(), Vec::<Value>::new());
    for _ in 0..80 {
        let row = random.usize(..rows);
        let view = review.ask(&json!({ "ask": "cluster", "row": row, "filter": "", "count": 99 }));
        let pairs = view[if random.bool() { "members" } else { "nearest" }].as_array().unwrap();
        let Some(pair) = random.choice(pairs) else { continue };
        let ([left, right], is_together) = ([0, 1].map(|side| &pair["rows"][side]), pair["is_together"] == true);
        let request = match random.u8(..10) {
            0 => {
                if let Some(threshold) = random.choice(thresholds) {
                    review.ask(&json!({ "ask": "threshold", "threshold": threshold }));
                    flag = format!("--threshold {threshold}");
                }
                continue;
            }
            1 | 2 => {
                undos.pop().map(|marks| review.ask(&json!({ "ask": "mark", "marks": marks })));
                continue;
            }
            3..6 if is_together => json!({ "ask": "split", "rows": [right["number"]] }),
            3..6 => json!({ "ask": "merge", "rows": [row, right["number"]] }),
            _ => {
                json!({ "ask": "mark", "marks": [{ "left": left["cells"], "right": right["cells"], "is_same": !is_together }] })
            }
        };
        let Ok(mut effect) = review.try_ask(&request) else { continue };
        undos.push(effect["undo"].take());
        changes += 1;
        let after = review.ask(&json!({ "ask": "pairs", "pairs": [[row, right["number"]]] }));
        assert_eq!(after[0]["is_together"], !is_together, "{request}");
    }
    assert!(changes > 10, "{changes}");
    flag
}

#[test]
fn on_files() {
    let jobs = [
        "",
        "--learn",
        "--scorer cosine --linkage average",
        "--scorer cosine --max-cluster-size 4",
        "--scorer msm --phi 0.5",
    ];
    for (seed, flags) in (1..).zip(jobs) {
        let (sandbox, table) = (Sandbox::new(), names(seed));
        sandbox.load("names", &table);
        sandbox.write("marks.csv", "left_id,right_id,verdict\n");
        let job = format!("names.csv --on name --keep name,note --overrides marks.csv {flags}");
        let review = Review::start(&sandbox, &job);
        let threshold = play(&review, table.rows.len(), &[0.4, 0.6, 0.85], &mut Rng::with_seed(seed));
        for (file, emit) in [("clusters", "clusters"), ("merged", "golden")] {
            let run = sandbox.textjoin(&format!("run {job} {threshold} --emit {emit}"));
            assert_eq!(review.fetch(&format!("GET /{file}.csv"), "").unwrap(), run.stdout(), "{flags} {emit}");
        }
    }
}

fn on_a_stored_result(db: &Database) {
    let table = names(7);
    db.load("names", &table);
    let run = |flags: &str| db.store(&format!("run names --on name --keep name,note --into found {flags}"));
    run("--emit clusters").succeeds();
    let mut random = Rng::with_seed(7);
    for (thresholds, mode) in [(&[][..], "--incremental"), (&[0.3, 0.8][..], "--max-change 100%")] {
        let review = Review::start(&db.sandbox, &format!("--into found --url '{}'", db.url));
        let threshold = play(&review, table.rows.len(), thresholds, &mut random);
        let [clusters, merged] =
            ["clusters", "merged"].map(|file| review.fetch(&format!("GET /{file}.csv"), "").unwrap());
        assert_eq!(clusters, run(&format!("{mode} {threshold} --emit clusters")).stdout(), "{mode}");
        assert_eq!(merged, run(&format!("--incremental {threshold} --emit golden")).stdout(), "{mode}");
    }
}

on_every_database!(on_a_stored_result);
