//! `--scores`.

use crate::harness::{Database, Sandbox, Table};

fn a_blank_match_still_shows_its_nearest_row(db: &Database) {
    db.load("typed", &Table::of_names(["Tarn Foods Inc", "Zyxq Tools", "NULL"]));
    db.load("listed", &Table::of_names(["Tarn Foods", "Orla Tools"]));
    db.store("run listed --into found").succeeds();
    let job = "run typed listed --emit matches";
    for command in [job, "lookup found 'Tarn Foods Inc' 'Zyxq Tools' ''"] {
        let (plain, scored) = (db.textjoin(command), db.textjoin(&format!("{command} --scores")));
        assert!(plain.stdout().lines().zip(scored.stdout().lines()).all(|(plain, scored)| scored.starts_with(plain)));
        assert!(!plain.stdout().contains("nearest"));
        assert_eq!(scored.column("match_id"), ["1", "", ""]);
        assert_eq!(scored.column("nearest_id"), ["1", "2", ""]);
        assert_eq!(scored.column("nearest_text"), ["Tarn Foods", "Orla Tools", ""]);
        let scores = scored.column("nearest_score");
        assert!(scores[0] == scored.column("score")[0] && scores[1].parse::<f64>().unwrap() < 0.5, "{scored}");
    }
}

on_every_database!(a_blank_match_still_shows_its_nearest_row);

#[test]
fn a_confidence_follows_from_the_scores_of_the_pairs() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::messy(3));
    let rows = sandbox.textjoin("run names.csv --on name --scores").records();
    let pairs = sandbox.textjoin("run names.csv --on name --emit pairs --threshold 0").records();
    let cluster = |id: &str| &rows.iter().find(|row| row["id"] == id).unwrap()["cluster_id"];
    for row in &rows {
        let best = |is_within: bool| {
            let own = pairs.iter().filter(|pair| pair["left_id"] == row["id"] || pair["right_id"] == row["id"]);
            let own = own.filter(|pair| (cluster(&pair["left_id"]) == cluster(&pair["right_id"])) == is_within);
            own.map(|pair| pair["score"].parse::<f64>().unwrap()).reduce(f64::max)
        };
        let expected = best(true).unwrap_or(1.0).min(1.0 - best(false).unwrap_or(0.0));
        assert!((row["confidence"].parse::<f64>().unwrap() - expected).abs() < 2e-6, "{row:?}: {expected}");
    }
    assert!(rows.iter().any(|row| row["confidence"].starts_with("0.")));
}

#[test]
fn an_incremental_run_gives_every_row_its_confidence() {
    let db = Database::sqlite();
    let names = ["Tarn Foods International", "Tarn Foods Internatonal", "Orla Tools", "Orla Tools Group"];
    db.load("names", &Table::of_names(names).among_unrelated());
    let run = || db.store("run names --into found --incremental --emit clusters --scores").column("confidence");
    let full = run();
    assert!(full[..4].iter().all(|confidence| confidence.starts_with("0.")), "{full:?}");
    assert_eq!(run()[..4], full[..4]);
}

#[test]
fn a_kept_column_does_not_hide_the_new_one() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::new(["name", "confidence"], [["Tarn Foods", "high"]]));
    let header = |flags: &str| {
        sandbox
            .textjoin(&format!("run names.csv --on name --keep confidence {flags}"))
            .stdout()
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(header(""), "cluster_id,source,id,text,confidence");
    assert_eq!(header("--scores"), "cluster_id,source,id,text,kept_confidence,confidence");
}
