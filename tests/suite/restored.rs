//! A stored result through restores, changes of its key, and many runs.

use crate::harness::{Database, Engine, FAILED, Table};

const RUN: &str = "run names --on name --into found";

fn names() -> Table {
    Table::of_names(["Tarn Foods", "Orla Tools", "TARN FOODS", "Norvik Marine", "Norvik Marine."])
}

fn clusters(db: &Database) -> Vec<String> {
    db.lines("id, cluster_id", "found ORDER BY id")
}

fn ids_are_recovered_from_the_result_alone(db: &Database) {
    db.load("names", &names());
    db.store(RUN).succeeds();
    db.execute("DELETE FROM names WHERE id IN (1, 4, 5)");
    db.store(&format!("{RUN} --max-change 1")).succeeds();
    ["jobs", "rows", "index", "migrations"]
        .iter()
        .for_each(|table| db.execute(&format!("DROP TABLE textjoin_{table}")));
    db.execute("INSERT INTO names VALUES (0, 'Alder Bakery')");
    assert!(db.store(&format!("{RUN} --incremental")).stderr().contains("recovered from found"));
    assert_eq!(clusters(db), ["0 4", "2 2", "3 1"]);
    assert_eq!(db.lines("retired_id", "found_retired"), ["3"]);
}

fn one_message_has_all_that_a_wider_key_needs(db: &Database) {
    db.execute(
        "CREATE TABLE names (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO names VALUES (1, 'Tarn'), (2, 'Tarn')",
    );
    db.store(RUN).succeeds();
    db.execute("DROP TABLE names");
    db.load("names", &Table::of_names(["Tarn", "Tarn"]));
    db.execute("INSERT INTO names VALUES (9000000000, 'Orla')");
    if db.engine != Engine::Sqlite {
        let refused = db.store(RUN);
        refused.fails(FAILED, &["found_pairs"]).lines().skip(1).for_each(|statement| db.execute(statement));
    }
    db.store(RUN).succeeds();
    assert_eq!(clusters(db), ["1 1", "2 1", "9000000000 2"]);
}

/// A column of the user's own shows which rows were written again.
fn a_full_run_writes_only_the_clusters_that_changed(db: &Database) {
    db.load("names", &names());
    db.store(RUN).succeeds();
    for table in ["found", "found_pairs"] {
        db.execute(&format!("ALTER TABLE {table} ADD COLUMN seen INTEGER; UPDATE {table} SET seen = 1"));
    }
    db.execute("INSERT INTO names VALUES (6, 'Tarn Foods')");
    db.store(RUN).succeeds();
    assert_eq!(db.lines("id", "found WHERE seen = 1 ORDER BY id"), ["2", "4", "5"]);
    assert_eq!(db.lines("left_id, right_id, seen", "found_pairs ORDER BY 1"), ["1 3 -", "1 6 -", "3 6 -", "4 5 1"]);
}

on_every_database!(
    ids_are_recovered_from_the_result_alone,
    one_message_has_all_that_a_wider_key_needs,
    a_full_run_writes_only_the_clusters_that_changed
);

#[test]
fn sqlite_keys_of_any_class_join_back() {
    for declared in ["", "BLOB", "TEXT", "UUID"] {
        let db = Database::sqlite();
        db.execute(&format!(
            "CREATE TABLE names (id {declared} PRIMARY KEY, name TEXT);
             INSERT INTO names VALUES (X'0a1b', 'Tarn'), ('12', 'Tarn'), (34, 'Orla'), (1.5, 'Orla'), ('ab', 'Norvik')"
        ));
        db.store(RUN).succeeds();
        let joined = "found f JOIN names n ON n.id = f.id JOIN names c ON c.id = f.canonical_id";
        assert_eq!(db.lines("COUNT(*)", joined), ["5"], "{declared}");
        assert_eq!(
            db.lines("COUNT(*)", "found_pairs JOIN names a ON a.id = left_id JOIN names b ON b.id = right_id"),
            ["2"]
        );
    }
}
