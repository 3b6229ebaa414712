//! A run that is killed at any statement of `--into` leaves the stored result whole.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;

use crate::harness::{Database, Table, USAGE, binary};

const SIGXFSZ: i32 = 25;
/// Far beyond what the run writes to any other file.
const FILE_LIMIT: u64 = 1 << 30;
const TABLES: [&str; 7] = [
    "found",
    "found_pairs",
    "found_retired",
    "textjoin_migrations",
    "textjoin_jobs",
    "textjoin_rows",
    "textjoin_index",
];

/// Runs with `--verbose` into a log that has only this many bytes left before the kernel kills the writer. A statement
/// is logged before it is sent, so this stops a run at an exact place. Returns whether it was killed.
fn run_until(db: &Database, flags: &str, room: u64) -> bool {
    File::create(db.sandbox.path("log")).unwrap().set_len(FILE_LIMIT - room).unwrap();
    let line = format!(
        "ulimit -c 0 -f {}; exec {} run vendors --into found --work-url sqlite: --jobs 1 --max-change 1 --verbose \
         --url {} {flags} 2>>log",
        FILE_LIMIT / 1024,
        binary(),
        db.url
    );
    let status = db.sandbox.command("bash").args(["-c", &line]).output().unwrap().status;
    assert!(status.success() || status.signal() == Some(SIGXFSZ), "{status}");
    !status.success()
}

/// Runs to the end, and returns where each statement that stores begins in the log, up to the last COMMIT.
fn places_to_die(db: &Database, flags: &str) -> Vec<u64> {
    use std::io::{Read, Seek, SeekFrom};
    const ROOM: u64 = 1 << 20;
    assert!(!run_until(db, flags, ROOM));
    let (mut file, mut log) = (File::open(db.sandbox.path("log")).unwrap(), String::new());
    file.seek(SeekFrom::Start(FILE_LIMIT - ROOM)).and_then(|_| file.read_to_string(&mut log)).unwrap();
    let checked = log.find("ROLLBACK;").unwrap();
    let begins = ["BEGIN IMMEDIATE", "BEGIN ISOLATION LEVEL READ COMMITTED", "SET SESSION sql_mode = 'STRICT"];
    let first = checked + begins.iter().filter_map(|begin| log[checked..].find(begin)).min().unwrap();
    let starts = log
        .match_indices(";\n")
        .map(|(end, _)| end + 2)
        .filter(|start| (first..=log.rfind("COMMIT;").unwrap()).contains(start));
    let changes = starts.filter(|start| {
        !["SELECT", "SET", "BEGIN", "-- The columns"].iter().any(|idle| log[*start..].starts_with(idle))
    });
    changes.map(|start| start as u64).collect()
}

fn state(db: &Database) -> Vec<Vec<String>> {
    vec![
        db.lines("id, cluster_id, canonical_id", "found ORDER BY id"),
        db.lines("left_id, right_id", "found_pairs ORDER BY left_id, right_id"),
        db.lines("retired_id", "found_retired ORDER BY retired_id"),
        db.lines("generation", "textjoin_jobs"),
        db.lines("id, content", "textjoin_rows ORDER BY text_number, place"),
        db.lines("data", "textjoin_index ORDER BY shelf, bucket, generation"),
    ]
}

fn drop_stored(db: &Database) {
    db.adopt_stored();
    db.execute(&TABLES.map(|table| format!("DROP TABLE IF EXISTS {table};")).concat());
}

fn a_killed_run_leaves_the_old_result(db: &Database) {
    db.load("vendors", &Table::of_names(["Tarn Foods", "TARN FOODS", "Orla Tools", "Norvik Data"]));
    let store_and_change = || {
        drop_stored(db);
        db.execute("UPDATE vendors SET name = 'Orla Tools' WHERE id = 3; DELETE FROM vendors WHERE id = 5");
        db.store("run vendors --into found --work-url sqlite:").succeeds();
        db.execute("UPDATE vendors SET name = 'Norvik Data Ltd' WHERE id = 3; INSERT INTO vendors VALUES (5, 'Alder')");
    };
    for flags in ["", "--incremental"] {
        store_and_change();
        let (places, new) = (places_to_die(db, flags), state(db));
        store_and_change();
        let old = state(db);
        assert!(places.len() >= 12 && old != new, "{places:?}");
        for room in places {
            assert!(run_until(db, flags, room));
            assert_eq!(db.textjoin("lookup found 'Orla Tools'").records()[0]["match_id"], "3");
            assert_eq!(state(db), old, "killed at {room}");
        }
        places_to_die(db, flags);
        assert_eq!(state(db), new);
    }
}

fn a_killed_first_run_stores_nothing_and_the_next_one_works(db: &Database) {
    db.load("vendors", &Table::of_names(["Tarn Foods", "TARN FOODS", "Orla Tools"]));
    let (places, whole) = (places_to_die(db, ""), state(db));
    for room in places {
        drop_stored(db);
        assert!(run_until(db, "", room));
        db.textjoin("lookup found Tarn").fails(USAGE, &["no stored result"]);
        db.store("run vendors --into found --work-url sqlite: --incremental").succeeds();
        assert_eq!(state(db), whole, "killed at {room}");
    }
}

on_every_database!(a_killed_run_leaves_the_old_result, a_killed_first_run_stores_nothing_and_the_next_one_works);
