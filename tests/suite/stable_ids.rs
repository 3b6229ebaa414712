//! Cluster ids and canonical rows across runs, full and incremental.

use crate::harness::{Database, Table};

const WAYS: [(&str, &str); 2] = [("whole", ""), ("nightly", "--incremental")];

/// Stores the vendors in both ways, and returns the counts of the summary, which must agree.
fn run(db: &Database, flags: &str) -> [u64; 5] {
    let counts = WAYS.map(|(name, way)| {
        db.store(&format!("run vendors --on name --into {name} --max-change 1 --summary s.json {way} {flags}"))
            .succeeds();
        let summary: serde_json::Value = serde_json::from_str(&db.sandbox.read("s.json")).unwrap();
        ["new", "changed", "merged", "split", "retired"]
            .map(|count| summary["stored"][format!("{count}_clusters")].as_u64().unwrap())
    });
    assert_eq!(counts[0], counts[1]);
    counts[0]
}

#[track_caller]
fn assert_stored(db: &Database, rows: &[&str], retired: &[&str]) {
    for (name, _) in WAYS {
        assert_eq!(db.lines("id, cluster_id, canonical_id", &format!("{name} ORDER BY id")), rows, "{name}");
        assert_eq!(
            db.lines("retired_id, successor_id", &format!("{name}_retired ORDER BY retired_id")),
            retired,
            "{name}"
        );
    }
}

fn a_cluster_keeps_its_id_when_its_first_row_changes(db: &Database) {
    db.load("vendors", &Table::of_names(["Norvik Data", "Tarn Foods Ltd", "TARN FOODS"]).ids_from(9));
    assert_eq!(run(db, ""), [2, 0, 0, 0, 0]);
    db.execute("INSERT INTO vendors VALUES (3, 'Tarn Foods')");
    assert_eq!(run(db, ""), [0, 1, 0, 0, 0]);
    assert_stored(db, &["3 2 10", "9 1 9", "10 2 10", "11 2 10"], &[]);
    db.execute("DELETE FROM vendors WHERE id = 10");
    assert_eq!(run(db, ""), [0, 1, 0, 0, 0]);
    assert_stored(db, &["3 2 3", "9 1 9", "11 2 3"], &[]);
    assert_eq!(run(db, ""), [0; 5]);
}

fn the_larger_part_keeps_the_id_and_a_retired_one_leads_on(db: &Database) {
    let names = ["Alder Dental", "Tarn Foods", "TARN FOODS", "Orla Tools", "ORLA TOOLS", "Orla Tools."];
    db.load("vendors", &Table::of_names(names));
    run(db, "");
    db.execute("UPDATE vendors SET name = 'Tarn Foods Ltd' WHERE id = 1");
    assert_eq!(run(db, ""), [0, 1, 1, 0, 1]);
    assert_stored(db, &["1 2 2", "2 2 2", "3 2 2", "4 3 4", "5 3 4", "6 3 4"], &["1 2"]);

    db.execute("UPDATE vendors SET name = 'Norvik Data' WHERE id = 2");
    assert_eq!(run(db, ""), [1, 1, 0, 1, 0]);
    assert_stored(db, &["1 2 1", "2 4 2", "3 2 1", "4 3 4", "5 3 4", "6 3 4"], &["1 2"]);

    db.sandbox.write("same.csv", "left_id,right_id,verdict\n1,5,same\n");
    assert_eq!(run(db, "--overrides same.csv"), [0, 1, 1, 0, 1]);
    // The override outlasts its file.
    db.execute("DELETE FROM vendors WHERE id = 2; INSERT INTO vendors VALUES (7, 'Juniper Bakery')");
    assert_eq!(run(db, ""), [1, 0, 0, 0, 1]);
    assert_stored(db, &["1 3 4", "3 3 4", "4 3 4", "5 3 4", "6 3 4", "7 5 7"], &["1 3", "2 3", "4 -"]);

    db.sandbox.write("same.csv", "left_id,right_id,verdict\n");
    assert_eq!(run(db, "--overrides same.csv"), [1, 1, 0, 1, 0]);
    assert_stored(db, &["1 6 1", "3 6 1", "4 3 4", "5 3 4", "6 3 4", "7 5 7"], &["1 3", "2 3", "4 -"]);
}

on_every_database!(
    a_cluster_keeps_its_id_when_its_first_row_changes,
    the_larger_part_keeps_the_id_and_a_retired_one_leads_on
);

#[test]
fn a_full_run_chooses_the_canonical_row_by_the_preference() {
    let db = Database::sqlite();
    db.load("vendors", &Table::new(["name", "year"], [["Tarn Foods", "2001"], ["TARN FOODS", "2005"]]));
    run(&db, "--prefer year:desc");
    db.execute("INSERT INTO vendors VALUES (3, 'Tarn Foods.', '1999'), (4, 'Tarn Foods', '2020')");
    run(&db, "--prefer year:desc");
    let canonical = |table: &str| db.lines("canonical_id", &format!("{table} GROUP BY canonical_id"));
    assert_eq!([canonical("whole"), canonical("nightly")], [["4"], ["2"]]);
    db.store("run vendors --on name --into whole --prefer year").succeeds();
    assert_eq!(db.lines("MAX(canonical_id), MIN(canonical_id)", "whole"), ["3 3"]);
}
