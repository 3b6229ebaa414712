//! An incremental run after a few changes, which reads only the rows around them.

use serde_json::Value;

use crate::harness::{Database, FAILED, PEOPLE_JOB, People, REFUSED, Table, USAGE};

/// These are more than a run reads in any case.
const MANY: People = People { count: 1_500, ..People::WITH_DUPLICATES };

fn load_people(db: &Database) {
    let rows = [
        ["Ida", "Zyxq", "1970-02-03", "ida@zyxq.example", "", "1 Quay Lane"],
        ["Ida", "Zyxq", "1970-02-03", "", "", "1 Quay Ln"],
        ["Orla", "Kestrel", "1981-11-30", "orla@kestrel.example", "", ""],
        ["Orla", "Kestrel", "1981-11-30", "orla@kestrel.example", "", "9 Fell Road"],
        ["Uwe", "Vantongeren", "1955-06-17", "uwe@v.example", "", "4 Kiln Yard"],
        ["", "", "", "", "", ""],
    ];
    let note = |id: i64| if id % 3 == 0 { String::new() } else { format!("note {id}") };
    db.load("people", &MANY.around(&rows).with_column("note", |row| note(row.id)));
}

/// Brings the result `name` up to date, and returns the summary.
fn update(db: &Database, name: &str, flags: &str) -> Value {
    db.store(&format!("run people {PEOPLE_JOB} --into {name} --incremental --summary s.json {flags}")).succeeds();
    serde_json::from_str(&db.sandbox.read("s.json")).unwrap()
}

fn read_rows(summary: &Value) -> u64 {
    summary["incremental"]["read_rows"].as_u64().unwrap()
}

/// All that is stored of a result's rows, pairs and index.
fn stored(db: &Database, name: &str) -> [Vec<String>; 5] {
    let own = format!("WHERE job = (SELECT job FROM textjoin_jobs WHERE name = '{name}')");
    let columns = "id, text_number, place, fingerprint, cluster_id, is_canonical, content";
    [
        db.lines("id, cluster_id, canonical_id", &format!("{name} ORDER BY id")),
        db.lines(
            "left_id, right_id, score, left_cluster_id, right_cluster_id",
            &format!("{name}_pairs ORDER BY left_id, right_id"),
        ),
        db.lines("retired_id, successor_id", &format!("{name}_retired ORDER BY retired_id")),
        db.lines(columns, &format!("textjoin_rows {own} ORDER BY text_number, place")),
        db.lines("shelf, bucket, data", &format!("textjoin_index {own} ORDER BY shelf, bucket, generation, piece")),
    ]
}

fn cluster_of(db: &Database, id: u32) -> Vec<String> {
    db.lines("id", &format!("part WHERE cluster_id = (SELECT cluster_id FROM part WHERE id = {id}) ORDER BY id"))
}

fn reading_only_the_changes_stores_what_reading_all_does(db: &Database) {
    load_people(db);
    let night = |changes: &str, verdicts: &str| {
        db.execute(changes);
        db.sandbox.write("verdicts.csv", format!("left_id,right_id,verdict\n{verdicts}"));
        let flags = "--keep note --must-agree born --overrides verdicts.csv";
        let [part, whole] = [("part", ""), ("whole", "--output all.csv")]
            .map(|(name, output)| update(db, name, &format!("{flags} {output}")));
        assert!(stored(db, "part") == stored(db, "whole"), "{changes}");
        for key in ["rows", "rows_without_text", "distinct_texts", "commonest_texts", "pairs", "clustering"] {
            assert_eq!(part[key], whole[key], "{key} after {changes}");
        }
        [&part, &whole].map(|summary| summary["incremental"]["read_rows"].as_u64().unwrap_or(0))
    };
    night("SELECT 1", "");
    let [part, whole] = night(
        "INSERT INTO people VALUES (7, 'Uwe', 'Vantongern', '1955-06-17', 'uwe@v.example', NULL, NULL, ''),
           (8, 'Orla', 'Kestrel', '1981-11-30', 'orla@kestrel.example', NULL, NULL, 'twin'), (9, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
         DELETE FROM people WHERE id IN (1, 100010)",
        "",
    );
    assert!(part < 1_020 && whole == 1_657, "{part} {whole}");
    assert_eq!([2, 3, 5].map(|id| cluster_of(db, id).join(" ")), ["2", "3 4 8", "5 7"]);

    let changes = "UPDATE people SET born = '1999-01-21' WHERE id = 4; UPDATE people SET note = 'moved' WHERE id = 5";
    assert!(night(changes, "5,7,different\n100001,6,same\n")[0] < 1_020);
    assert_eq!([3, 5, 6].map(|id| cluster_of(db, id).join(" ")), ["3 8", "5", "6 100001"]);
    assert!(night("SELECT 1", "")[0] < 1_020);
    assert_eq!([5, 6].map(|id| cluster_of(db, id).join(" ")), ["5 7", "6"]);
}

fn every_change_of_a_cell_is_noticed(db: &Database) {
    load_people(db);
    update(db, "part", "--keep note");
    // Of 1,656 rows 1,000 are read in any case, so each change is made to several.
    for change in ["note = NULL", "note = ''", "note = ' '", "last = UPPER(last)", "address = note, note = 'x'"] {
        db.execute(&format!("UPDATE people SET {change} WHERE id BETWEEN 100001 AND 100018 AND id % 3 <> 0"));
        let summary = update(db, "part", "--keep note");
        assert!(read_rows(&summary) < 1_030 && summary["incremental"]["changed_rows"] == 12, "{change}: {summary}");
    }
}

on_every_database!(reading_only_the_changes_stores_what_reading_all_does, every_change_of_a_cell_is_noticed);

#[test]
fn a_row_that_has_lost_its_partner_takes_the_next_best() {
    let db = Database::sqlite();
    db.load("ours", &Table::of_names(["Zyxq Wharf Holdings"]).among_companies());
    db.load("theirs", &Table::of_names(["Zyxq Wharf Holdings", "Zyxq Wharf Holding Ltd"]).ids_from(11));
    let partners = || {
        db.store("run ours theirs --on name --one-to-one --into part --incremental --summary s.json").succeeds();
        cluster_of(&db, 1)
    };
    assert_eq!(partners(), ["1", "11"]);
    db.execute("DELETE FROM theirs WHERE id = 11");
    assert_eq!(partners(), ["1", "12"]);
    assert!(db.sandbox.read("s.json").contains("fetch"));
}

#[test]
fn all_rows_are_read_where_the_digests_cannot_be_trusted() {
    let db = Database::sqlite();
    load_people(&db);
    update(&db, "part", "");
    for damage in
        ["DELETE FROM textjoin_index WHERE shelf = 7 AND bucket = 0", "ALTER TABLE people ADD COLUMN age INTEGER"]
    {
        db.execute(damage);
        let [first, second] = [(); 2].map(|()| update(&db, "part", ""));
        assert!(read_rows(&first) == 1_656 && first["incremental"]["changed_rows"] == 0, "{damage}: {first}");
        assert!(read_rows(&second) < 1_020, "{damage}: {second}");
    }
}

#[test]
fn the_guards_hold_for_the_whole_table() {
    let db = Database::sqlite();
    load_people(&db);
    db.execute("CREATE TABLE copy AS SELECT * FROM people");
    let run =
        |flags: &str| db.store(&format!("run copy {PEOPLE_JOB} --within born=9d --into part --incremental {flags}"));
    run("").succeeds();
    db.execute("DELETE FROM copy WHERE id BETWEEN 100001 AND 100008");
    run("--max-change 0.4%").fails(REFUSED, &["of the 1,656 stored rows"]);
    run("--max-change 0.5%").succeeds();
    for (row, status, cause) in [
        ("2, 'Ida', NULL", FAILED, "more than one row"),
        ("NULL, 'Ida', NULL", FAILED, "has no id"),
        ("99, 'Ida', 'soon'", USAGE, "soon"),
    ] {
        db.execute(&format!("INSERT INTO copy (id, first, born, note) VALUES ({row}, 'bad')"));
        run("").fails(status, &[cause]);
        db.execute("DELETE FROM copy WHERE note = 'bad'");
    }
}
