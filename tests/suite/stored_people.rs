//! A stored result whose model compares columns.

use crate::harness::{Database, Outcome, PEOPLE_JOB, People, Reader, USAGE};

const ROWS: [[&str; 6]; 5] = [
    ["Yara", "Novak", "1988-01-29", "yara88@example.com", "020 7311 9042", "52 Linden Close"],
    ["William", "Tresk", "1984-03-17", "NULL", "020 7946 0321", "4 Heron Walk"],
    ["Bill", "Tresk", "17 March 1984", "NULL", "+44 20 7946 0321", "88 Tanners Row"],
    ["Ines", "Okafor", "1958-03-07", "ines@example.net", "020 8123 5570", "9 Quarry Hill"],
    ["Ines", "Okafor", "1991-08-19", "okafor91@example.org", "020 8460 2281", "7 Fennel Street"],
];

fn run(db: &Database, flags: &str) -> Outcome {
    db.store(&format!("run people {PEOPLE_JOB} --into found {flags}"))
}

fn store_people(db: &Database) {
    db.load("people", &People::WITH_DUPLICATES.around(&ROWS));
    run(db, "").succeeds();
}

fn an_incremental_run_agrees_with_a_full_one(db: &Database) {
    store_people(db);
    let stored = || db.lines("id, cluster_id", "found ORDER BY id");
    let before = stored();
    let unchanged = run(db, "--incremental");
    assert!(unchanged.stderr().contains(" 0 changed rows, 0 clustered anew"), "{unchanged}");
    assert_eq!(stored(), before);

    // The first is row 1 under a new surname, and the second is only her namesake.
    db.execute(
        "INSERT INTO people VALUES (6, 'Yara', 'Quiroga', '1988-01-29', 'yara88@example.com', NULL, NULL),
         (7, 'Yara', 'Novak', '1951-10-12', 'ynovak@example.org', '020 7555 1180', '3 Cobden Place')",
    );
    assert!(run(db, "--incremental").stderr().contains("incremental "));
    let together = "found a JOIN found b ON a.cluster_id = b.cluster_id AND a.id < b.id WHERE a.id < 99 ORDER BY a.id";
    assert_eq!(db.lines("a.id, b.id", together), ["1 6", "2 3"]);
    let incremental = stored();
    run(db, "").succeeds();
    assert_eq!(stored(), incremental);
}

fn explain_gives_the_score_and_the_parts_of_the_run(db: &Database) {
    store_people(db);
    for rows in ["--left 2 --right 3", "--left 4 --right 5"] {
        let [live, stored] = [&format!("people {PEOPLE_JOB}"), "--into found"]
            .map(|subject| db.textjoin(&format!("explain {subject} {rows} --json")).json());
        for key in ["together", "reason", "score", "parts"] {
            assert_eq!(stored[key], live[key], "{rows}: {key}");
        }
    }
}

fn assert_lookup_finds_people(db: &Database, url: &str) {
    let found = db.sandbox.textjoin(&format!("lookup found 'Yara Novak' 'Ines Okafor' 'Zyxq Wharf' --url '{url}'"));
    let mut ids: Vec<_> = found.records().iter().map(|row| format!("{}: {}", row["text"], row["match_id"])).collect();
    ids.sort();
    assert_eq!(ids, ["Ines Okafor: 4", "Ines Okafor: 5", "Yara Novak: 1", "Zyxq Wharf: "]);
}

fn lookup_finds_a_person_by_name(db: &Database) {
    store_people(db);
    assert_lookup_finds_people(db, &db.url);
}

fn lookup_needs_only_select(db: &Database) {
    store_people(db);
    let reader =
        Reader::create(db, &["found", "textjoin_migrations", "textjoin_jobs", "textjoin_rows", "textjoin_index"]);
    assert_lookup_finds_people(db, reader.url.as_str());
}

on_every_database!(
    an_incremental_run_agrees_with_a_full_one,
    explain_gives_the_score_and_the_parts_of_the_run,
    lookup_finds_a_person_by_name,
);
on_every_server!(lookup_needs_only_select);

#[test]
fn lookup_forgives_a_typo_in_a_name() {
    let db = Database::sqlite();
    store_people(&db);
    assert_eq!(db.textjoin("lookup found 'Yara Novack'").records()[0]["match_id"], "1");
}

#[test]
fn a_changed_type_refuses_an_incremental_run() {
    let db = Database::sqlite();
    store_people(&db);
    run(&db, "--incremental --types born=code").fails(USAGE, &["--types", "--full"]);
}
