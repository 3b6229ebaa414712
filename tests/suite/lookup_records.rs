//! `lookup --input`: whole records.

use serde_json::{Value, json};
use textjoin::{ErrorKind, Stored};

use crate::harness::{Database, Engine, Outcome, PEOPLE_JOB, People, Reader, Table, USAGE, binary};

fn from_stdin(db: &Database, flags: &str, input: impl Into<Vec<u8>>) -> Outcome {
    let mut command = db.sandbox.command(binary());
    Outcome::of(
        command
            .args(["lookup", "found", "--input", "-", "--url", &db.url])
            .args(flags.split_whitespace())
            .write_stdin(input),
    )
}

#[test]
fn every_stored_row_finds_its_own_cluster_among_namesakes() {
    let (db, mut people) = (Database::sqlite(), People::WITH_DUPLICATES.table());
    // More people have this name than are read of a text at first.
    for row in people.rows.iter_mut().filter(|row| row.id % 20 == 1) {
        row.cells[..2].clone_from_slice(&[Some("Ann".into()), Some("Lee".into())]);
    }
    db.sandbox.load("people", &people);
    let stored = db.store(&format!("run people.csv {PEOPLE_JOB} --into found --emit clusters")).records();
    let found = db.textjoin("lookup found --input people.csv --top 1").records();
    let ends = |rows: &[crate::harness::Record]| {
        std::collections::BTreeMap::from_iter(rows.iter().map(|row| (row["id"].clone(), row["cluster_id"].clone())))
    };
    assert_eq!(ends(&found), ends(&stored));

    // Another spelling of the name is found by the other columns, and a namesake is no match.
    let mut stored = Stored::open(&db.url, "found").unwrap();
    let mut ids = |record: Value| {
        Vec::from_iter(stored.lookup_json(&record.to_string()).unwrap().matches.into_iter().map(|row| row.id))
    };
    let last = people.rows.iter().find(|row| row.id == 100_241).unwrap();
    let [born, email, address] = [2, 3, 5].map(|column| last.cell(column));
    assert_eq!(
        ids(json!({ "first": "Anne", "last": "Quayle", "born": born, "email": email, "address": address })),
        ["100241"]
    );
    let namesake = json!({ "first": "Ann", "last": "Lee", "born": "2001-07-30", "email": "zz@example.net", "address": "1 Tor Way" });
    assert_eq!(ids(namesake), [""; 0]);
}

#[test]
fn a_new_record_finds_the_row_that_an_incremental_run_links_it_to() {
    let (db, people) = (Database::sqlite(), People::WITH_DUPLICATES.table());
    db.sandbox.load("people", &people.clone().filtered(|row| row.id < 200_200));
    db.store(&format!("run people.csv {PEOPLE_JOB} --into found")).succeeds();
    db.sandbox.load("new", &people.clone().filtered(|row| row.id >= 200_200));
    let found = db.textjoin("lookup found --input new.csv").records();
    db.sandbox.load("people", &people);
    db.store(&format!("run people.csv {PEOPLE_JOB} --into found --incremental")).succeeds();
    assert_eq!(found.len(), 6);
    for row in found {
        let pair = format!("found_pairs WHERE right_id = '{}'", row["id"]);
        assert_eq!(db.lines("left_id", &pair), [&*row["match_id"]]);
    }
}

#[test]
fn blocks_aliases_and_rules_count_as_in_a_run() {
    let db = Database::sqlite();
    let lands: Vec<String> = (0..40).map(|land| format!("L{land}")).collect();
    let mut rows: Vec<_> = lands.iter().map(|land| ["Tarn Foods", land, "NULL", "ltd"]).collect();
    rows.push(["Kestrel Valley Transit", "L1", "Quillon Buses", "ltd"]);
    db.sandbox.load("firms", &Table::new(["name", "land", "also", "form"], rows).among_unrelated());
    db.store("run firms.csv --on name --block land --aliases also --must-agree form --into found").succeeds();
    let mut stored = Stored::open(&db.url, "found").unwrap();
    let mut ids = |record: Value| {
        stored
            .lookup_json(&record.to_string())
            .map(|answer| Vec::from_iter(answer.matches.into_iter().map(|row| row.id)))
    };
    assert_eq!(ids(json!({ "name": "Tarn Foods Inc", "land": "l37" })).unwrap(), ["38"]);
    assert_eq!(ids(json!({ "name": "Quillon Buses", "land": "L1" })).unwrap(), ["41"]);
    assert_eq!(ids(json!({ "name": "Zyx", "also": ["Kestrel Valley Transit"], "land": "L1" })).unwrap(), ["41"]);
    for record in
        [json!({ "name": "Tarn Foods", "land": "XX" }), json!({ "name": "Tarn Foods", "land": "L1", "form": "plc" })]
    {
        assert_eq!(ids(record).unwrap(), [""; 0]);
    }
    let error = ids(json!({ "name": "Tarn Foods" })).unwrap_err();
    assert!(error.kind() == ErrorKind::Usage && error.to_string().contains("no column \"land\""), "{error}");
}

#[test]
fn a_record_of_either_source_finds_itself_and_its_match() {
    let db = Database::sqlite();
    db.sandbox.load("ours", &Table::of_names(["Tarn Foods Ltd"]));
    db.sandbox.load("theirs", &Table::of_names(["Tarn Foods"]).among_unrelated().renamed(&["title"]));
    db.store("run ours.csv theirs.csv --on name --on title --one-to-one --into found").succeeds();
    assert_eq!(from_stdin(&db, "", "name\nTarn Foods Ltd\n").column("match_source"), ["ours", "theirs"]);
    assert_eq!(
        from_stdin(&db, "--format csv", "{\"title\": \"Tarn Foods\"}").column("match_source"),
        ["theirs", "ours"]
    );
    assert_eq!(
        from_stdin(&db, "--header-line 2 --delimiter :", "New\nid:name\n7:Tarn Foods Ltd\n").column("id"),
        ["7"; 2]
    );
    from_stdin(&db, "--threshold 2", "{}").fails(USAGE, &["from 0 to 1"]);
    from_stdin(&db, "", "label\nTarn\n").fails(USAGE, &["line 2", "no column"]);
}

fn a_stream_is_answered_line_by_line_and_sees_the_nightly_run(db: &Database) {
    db.load("vendors", &Table::of_names(["Tarn Foods", "Orla Tools"]).among_unrelated());
    db.store("run vendors --into found").succeeds();
    let tables = ["found", "textjoin_migrations", "textjoin_jobs", "textjoin_rows", "textjoin_index"];
    let reader = (db.engine != Engine::Sqlite).then(|| Reader::create(db, &tables));
    let url = reader.as_ref().map_or(db.url.as_str(), |reader| reader.url.as_str());
    let mut stream = db.sandbox.start(&format!("lookup found --input - --url '{url}'"));
    let first = stream.exchange("\u{feff}{\"id\": 7, \"name\": \"TARN FOODS\"}\r");
    assert_eq!(
        [&first["line"], &first["id"], &first["match_id"], &first["matches"][0]["cluster_id"]],
        [&json!(1), &json!("7"), &json!("1"), &json!(1)]
    );
    for bad in [&b"{\"name\": "[..], b"[1]", b"{\"name\": \"\xff\"}", b"{\"id\": 3}"] {
        assert!(stream.exchange(bad)["error"].is_string(), "{bad:?}");
    }
    // By then the index is in memory.
    let new = r#"{"name": "Zyxq Wharf"}"#;
    (0..30).for_each(|_| assert_eq!(stream.exchange(new)["matches"], json!([])));
    assert_eq!(stream.exchange(r#"{"name": "TARN FOODS"}"#)["matches"], first["matches"]);
    db.execute("INSERT INTO vendors VALUES (3, 'Zyxq Wharf')");
    db.store("run vendors --into found --incremental").succeeds();
    assert_eq!(stream.exchange(new)["match_id"], "3");
    assert_eq!(stream.interrupt(), Some(130));
}

on_every_database!(a_stream_is_answered_line_by_line_and_sees_the_nightly_run);

#[test]
fn a_text_is_a_record_with_one_column() {
    let db = Database::sqlite();
    db.sandbox.write("vendors.csv", include_str!("../../examples/vendors.csv"));
    db.store("run vendors.csv --on name --attributes city --into found").succeeds();
    let mut stored = Stored::open(&db.url, "found").unwrap().threshold(0.0);
    for text in ["Tarn Foods Inc", "POS DEBIT 0311 TARN FOODS DENVER CO 4471", "Halvorsen Marin", "Zyxq Tools"] {
        let of_text = stored.lookup(text).unwrap();
        assert!(!of_text.is_empty() && (of_text[0].score > 0.5) != text.starts_with("Zyxq"), "{of_text:?}");
        assert_eq!(stored.lookup_record([("name", text)]).unwrap().matches, of_text);
    }
}
