//! A result of each stored format must open for good. The fixtures are never rewritten: a new format adds a folder.

use crate::harness::{Database, Engine, FAILED, Outcome, REFUSED, Reader, Review, Table};

/// Creates the empty tables of a result `kept` in format 1.
fn create_format_1(db: &Database) {
    db.execute(match db.engine {
        Engine::Sqlite => include_str!("../fixtures/format-1/sqlite.sql"),
        Engine::Postgres => include_str!("../fixtures/format-1/postgres.sql"),
        _ => include_str!("../fixtures/format-1/mysql.sql"),
    });
}

/// The model is derived anew, so the scores may differ from those of the release that stored the result. Nothing else may.
fn assert_same_matches(found: &Outcome, expected: &str) {
    let without_scores = |table: &str| {
        let lines = table
            .lines()
            .map(|line| line.split(',').enumerate().filter(|cell| cell.0 != 4).map(|cell| cell.1).collect());
        lines.collect::<Vec<Vec<&str>>>().concat().join(",")
    };
    assert_eq!(without_scores(found.stdout()), without_scores(expected), "{found}");
}

fn format_1_opens(db: &Database) {
    create_format_1(db);
    db.execute(include_str!("../fixtures/format-1/rows.sql"));
    let found = db.textjoin("lookup kept 'Halvorsen Marine Engineering AS' 'Zyxq Wharf' 'Cafe Orbita'");
    assert_same_matches(&found, include_str!("../fixtures/format-1/lookup.csv"));
    assert!(db.textjoin("explain --into kept --left 2 --right 22").stdout().contains("an override"));

    let stored = || db.lines("id, cluster_id, canonical_id", "kept WHERE id < 99 ORDER BY id");
    let (before, job) = (stored(), "run vendors --on name --attributes city --into kept");
    db.execute("INSERT INTO vendors VALUES (99, 'Zyxq Wharf', 'Hull'), (100, 'ORLA TOOLS', 'Galway')");
    db.store(&format!("{job} --incremental")).succeeds();
    assert_eq!(db.lines("MAX(version)", "textjoin_migrations"), ["2"]);
    for _ in 0..2 {
        assert_eq!(stored(), before);
        assert_eq!(db.lines("id, cluster_id", "kept WHERE id >= 99 ORDER BY id"), ["99 29", "100 4"]);
        assert_eq!(db.lines("retired_id, successor_id", "kept_retired"), ["16 2"]);
        db.store(job).succeeds();
    }
}

const STORED_JOB: &str = "run people --on first,last --attributes born,email --into kept";

/// Loads people whom commit 7acbfdd stored before there was a column model. It wrote the same rows on each database.
/// Rows 15 and 16 are the same by an override, and rows 25 to 27 are rows 18, 20 and 24 under new surnames.
fn load_people_of_format_1(db: &Database) {
    create_format_1(db);
    db.execute(include_str!("../fixtures/format-1-people/rows.sql"));
}

fn assert_the_old_lookup(db: &Database, url: &str) {
    let found = format!("lookup kept 'Priya Nandakumar' 'Daniel Whitcombe' 'Zyxq Wharf' --url '{url}'");
    assert_same_matches(&db.sandbox.textjoin(&found), include_str!("../fixtures/format-1-people/lookup.csv"));
}

fn stored_people(db: &Database) -> Vec<String> {
    db.lines("id, cluster_id, canonical_id", "kept WHERE id < 99 ORDER BY id")
}

#[test]
fn people_of_format_1_are_reviewed_and_looked_up_as_records() {
    let db = Database::sqlite();
    load_people_of_format_1(&db);
    db.sandbox.write("new.csv", "first,last\nPriya,Nandakumar\n");
    assert!(db.textjoin("lookup kept --input new.csv").column("match_text").contains(&"Priya Nandakumar".to_owned()));
    let review = Review::start(&db.sandbox, &format!("--into kept --url '{}'", db.url));
    assert!(review.duplicates().contains(&"15 16".to_owned()));
    review.mark("people:15", "people:16", None).unwrap();
    db.store(&format!("{STORED_JOB} --incremental")).succeeds();
    assert_eq!(db.textjoin("explain --into kept --left 15 --right 16 --json").json()["together"], false);
}

fn people_of_format_1_keep_their_clusters(db: &Database) {
    load_people_of_format_1(db);
    let before = stored_people(db);
    let explain = |rows: &str| db.textjoin(&format!("explain --into kept {rows} --json")).json();
    let assert_unchanged = || {
        assert_eq!(stored_people(db), before);
        assert_the_old_lookup(db, &db.url);
        assert_eq!(explain("--left 15 --right 16")["reason"], "override");
        assert!(explain("--left 13 --right 14")["score"].as_f64() > Some(0.5));
    };
    assert_unchanged();

    db.store(&format!("{STORED_JOB} --incremental")).succeeds();
    assert_unchanged();
    assert!(!db.textjoin("lookup kept Priya").stderr().contains("earlier textjoin"));

    db.execute("INSERT INTO people VALUES (99, 'Henry', 'Kowalsky', '1993-12-04', 'hkow@example.net')");
    db.execute("INSERT INTO people VALUES (100, 'Yusuf', 'Quill', '1971-02-02', 'yq@example.org')");
    for clustered_anew in [3, 0] {
        let run = db.store(&format!("{STORED_JOB} --incremental"));
        assert!(run.stderr().contains(&format!(" 0 changed rows, {clustered_anew} clustered anew")), "{run}");
        assert_eq!(db.lines("id, cluster_id", "kept WHERE id >= 99 ORDER BY id"), ["99 15", "100 20"]);
    }
    assert_unchanged();
}

fn a_first_full_run_that_moves_many_rows_names_the_new_model(db: &Database) {
    load_people_of_format_1(db);
    let before = stored_people(db);
    let refused = db.store(STORED_JOB);
    let message = refused.fails(REFUSED, &["new model", "To accept"]);
    assert_eq!(stored_people(db), before);

    let advice = &message[message.rfind("--max-change").unwrap()..];
    db.store(&format!("{STORED_JOB} {advice}")).succeeds();
    let clusters = db.lines("cluster_id", "kept WHERE id IN (9, 10, 15, 16, 18, 25) ORDER BY id");
    assert_eq!(clusters, ["5", "5", "8", "8", "10", "10"]);
    assert!(db.store(&format!("{STORED_JOB} --incremental")).stderr().contains(" 0 changed rows, 0 clustered anew"));

    // From now on the model is not the cause.
    db.execute("DELETE FROM people WHERE id > 20");
    assert!(!db.store(STORED_JOB).fails(REFUSED, &["Check the sources"]).contains("new model"));
}

fn a_role_that_may_only_read_looks_up_in_format_1(db: &Database) {
    load_people_of_format_1(db);
    let reader =
        Reader::create(db, &["kept", "textjoin_migrations", "textjoin_jobs", "textjoin_rows", "textjoin_index"]);
    assert_the_old_lookup(db, reader.url.as_str());
}

/// Commit 4a36bfb stored these people with a column model. A review has since saved the verdict that 3 and 4 are the same.
fn a_result_with_a_column_model_and_saved_verdicts_opens(db: &Database) {
    create_format_1(db);
    db.execute(include_str!("../fixtures/format-1-columns/rows.sql"));
    let before = stored_people(db);
    let reader = (db.engine != Engine::Sqlite).then(|| {
        Reader::create(db, &["kept", "textjoin_migrations", "textjoin_jobs", "textjoin_rows", "textjoin_index"])
    });
    let url = reader.as_ref().map_or(db.url.as_str(), |reader| reader.url.as_str());
    let found =
        db.sandbox.textjoin(&format!("lookup kept 'Priya Nandakumar' 'Daniel Whitcombe' 'Zyxq Wharf' --url '{url}'"));
    assert_same_matches(&found, include_str!("../fixtures/format-1-columns/lookup.csv"));

    db.store(&format!("{STORED_JOB} --incremental --max-change 1")).succeeds();
    let is_untouched = |line: &&String| !line.starts_with("3 ") && !line.starts_with("4 ");
    assert!(stored_people(db).iter().filter(is_untouched).eq(before.iter().filter(is_untouched)));
    assert_eq!(db.textjoin("explain --into kept --left 3 --right 4 --json").json()["reason"], "override");
}

on_every_database!(
    a_result_with_a_column_model_and_saved_verdicts_opens,
    format_1_opens,
    people_of_format_1_keep_their_clusters,
    a_first_full_run_that_moves_many_rows_names_the_new_model,
);
on_every_server!(a_role_that_may_only_read_looks_up_in_format_1);

fn a_model_that_is_not_understood_is_an_error(db: &Database) {
    db.load("names", &Table::of_names(["Tarn Foods", "Orla Tools"]));
    let changes = [(r#""was_lookup""#, r#""is_lookup""#, "damaged"), (r#""is_fitted""#, r#""fitted""#, "is_fitted")];
    for (old, new, message) in changes {
        db.store("run names --on name --into kept").succeeds();
        db.execute(&format!("UPDATE textjoin_jobs SET record = REPLACE(record, '{old}', '{new}')"));
        db.textjoin("lookup kept Tarn").fails(FAILED, &[message, "--full"]);
    }
}

on_every_database!(a_model_that_is_not_understood_is_an_error);
