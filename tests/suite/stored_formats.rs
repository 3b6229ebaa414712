//! A result of each stored format must open for good. The fixtures are never rewritten: a new format adds a folder.

use crate::harness::{Database, Engine, FAILED, Table};

fn format_1_opens(db: &Database) {
    db.execute(match db.engine {
        Engine::Sqlite => include_str!("../fixtures/format-1/sqlite.sql"),
        Engine::Postgres => include_str!("../fixtures/format-1/postgres.sql"),
        _ => include_str!("../fixtures/format-1/mysql.sql"),
    });
    db.execute(include_str!("../fixtures/format-1/rows.sql"));
    let found = db.textjoin("lookup kept 'Halvorsen Marine Engineering AS' 'Zyxq Wharf' 'Cafe Orbita'");
    assert_eq!(found.stdout(), include_str!("../fixtures/format-1/lookup.csv"));
    assert!(db.textjoin("explain --into kept --left 2 --right 22").stdout().contains("an override"));

    let stored = || db.lines("id, cluster_id, canonical_id", "kept WHERE id < 99 ORDER BY id");
    let (before, job) = (stored(), "run vendors --on name --attributes city --into kept");
    db.execute("INSERT INTO vendors VALUES (99, 'Zyxq Wharf', 'Hull'), (100, 'ORLA TOOLS', 'Galway')");
    assert!(db.store(&format!("{job} --incremental")).stderr().contains("0 changed rows, 3 clustered anew"));
    for _ in 0..2 {
        assert_eq!(stored(), before);
        assert_eq!(db.lines("id, cluster_id", "kept WHERE id >= 99 ORDER BY id"), ["99 29", "100 4"]);
        assert_eq!(db.lines("retired_id, successor_id", "kept_retired"), ["16 2"]);
        db.store(job).succeeds();
    }
}

on_every_database!(format_1_opens);

fn a_model_that_is_not_understood_is_an_error(db: &Database) {
    db.load("names", &Table::of_names(["Tarn Foods", "Orla Tools"]));
    let changes = [
        (r#""lone_mark""#, r#""lone_sign""#, "unknown weight \"lone_sign\""),
        (r#""version":"#, r#""version":9"#, "of version 9"),
    ];
    for (old, new, message) in changes {
        db.store("run names --on name --into kept").succeeds();
        db.execute(&format!("UPDATE textjoin_jobs SET record = REPLACE(record, '{old}', '{new}')"));
        db.textjoin("lookup kept Tarn").fails(FAILED, &[message, "--full"]);
    }
}

on_every_database!(a_model_that_is_not_understood_is_an_error);
