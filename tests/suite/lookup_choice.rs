//! A lookup chooses among the rows of a list and "none", under `--emit matches`, `--unique` and `lookup` alike.

use crate::harness::{Database, Sandbox, Table};

const FIRMS: [&str; 10] = [
    "Tarn Foods Inc",
    "Kestrel Valley Transit",
    "Orla Tools East",
    "Orla Tools West",
    "Juniper Row Bakery LLC",
    "Moss Lane Garage",
    "Bluegill Software Ltd",
    "Redwing Packaging",
    "Zephyr Courier Co",
    "Vantor Steel Corp",
];
const BANK_LINES: [[&str; 2]; 8] = [
    ["POS DEBIT 0311 TARN FOODS DENVER CO 4471", "Tarn Foods Inc"],
    ["SQ *KESTREL VALLEY TRA", "Kestrel Valley Transit"],
    ["PAYPAL *BLUEGILLSOFTWARE 402-935", "Bluegill Software Ltd"],
    ["Redwing Pkg", "Redwing Packaging"],
    ["ATM WITHDRAWAL 0312 DENVER", ""],
    ["Zyxq Steel", ""],
    ["Orla Tools North", ""],
    ["Zephyr Bakery", ""],
];
const REGIONS: [&str; 16] = [
    "Geneva",
    "Zurich",
    "Bern",
    "Ohio",
    "Texas",
    "Oregon",
    "Montana",
    "Iowa",
    "Idaho",
    "Virginia",
    "West Virginia",
    "New South Wales",
    "Queensland",
    "Tasmania",
    "Victoria",
    "Western Australia",
];
const TYPED_REGIONS: [[&str; 2]; 12] = [
    ["Canton of Geneva", "Geneva"],
    ["Zurich (ZH)", "Zurich"],
    ["Ohoi", "Ohio"],
    ["Txas", "Texas"],
    ["Ontario", ""],
    ["NSW", "New South Wales"],
    ["Qld", "Queensland"],
    ["Tas.", "Tasmania"],
    ["State of West Virginia", "West Virginia"],
    ["virginia", "Virginia"],
    ["W. Australia", "Western Australia"],
    ["Bavaria", ""],
];

fn assert_chooses(db: &Database, list: &Table, cases: &[[&str; 2]]) {
    db.load("typed", &Table::of_names(cases.iter().map(|[query, _]| query)));
    db.load("listed", list);
    let expected: Vec<&str> = cases.iter().map(|[_, name]| *name).collect();
    assert_eq!(db.textjoin("run typed listed --emit matches").column("match_text"), expected, "--emit matches");

    let clusters = db.textjoin("run typed listed --unique listed").records();
    let rows = |source: &'static str| clusters.iter().filter(move |row| row["source"] == source);
    let listed_with = |[query, _]: &[&str; 2]| {
        let own = rows("typed").find(|row| row["text"] == *query).unwrap();
        rows("listed").find(|row| row["cluster_id"] == own["cluster_id"]).map_or("", |row| &row["text"])
    };
    assert_eq!(cases.iter().map(listed_with).collect::<Vec<_>>(), expected, "--unique");

    db.store("run listed --into found").succeeds();
    let texts: Vec<String> = cases.iter().map(|[query, _]| format!("'{query}'")).collect();
    assert_eq!(db.textjoin(&format!("lookup found {}", texts.join(" "))).column("match_text"), expected, "lookup");
}

fn bank_lines_find_their_firms(db: &Database) {
    assert_chooses(db, &Table::of_names(FIRMS).among_companies(), &BANK_LINES);
}

#[test]
fn short_names_are_found_by_typos_initials_and_abbreviations() {
    assert_chooses(&Database::sqlite(), &Table::of_names(REGIONS), &TYPED_REGIONS);
}

on_every_database!(bank_lines_find_their_firms);

#[test]
fn ten_listed_rows_are_enough() {
    assert_chooses(&Database::sqlite(), &Table::of_names(FIRMS), &BANK_LINES);
}

#[test]
fn short_names_are_found_in_a_longer_list_too() {
    assert_chooses(&Database::sqlite(), &Table::of_names(REGIONS).among_unrelated(), &TYPED_REGIONS);
}

fn matches(typed: &Table, listed: &Table, flags: &str) -> crate::harness::Outcome {
    let sandbox = Sandbox::new();
    sandbox.load("typed", typed);
    sandbox.load("listed", listed);
    sandbox.textjoin(&format!("run typed.csv listed.csv --emit matches {flags}"))
}

#[test]
fn rivals_share_the_score_unless_they_are_one_thing() {
    let listed = Table::of_names(["Orla Tools East", "Orla Tools West", "Tarn Foods Inc", "Tarn Foods LLC"]);
    let found =
        matches(&Table::of_names(["Orla Tools", "POS 0311 TARN FOODS", "Tarn Foods L.L.C"]), &listed, "--scores");
    assert_eq!(found.column("match_text")[0], "");
    assert!((0.1..0.5).contains(&found.column("nearest_score")[0].parse::<f64>().unwrap()), "{found}");
    assert!(found.column("match_text")[1].starts_with("Tarn Foods"), "{found}");
    assert_eq!(found.column("match_text")[2], "Tarn Foods LLC");
}

#[test]
fn words_that_many_queries_add_are_noise_even_if_a_listed_row_has_them() {
    let firms = Table::of_names([""; 0]).among_unrelated();
    let line = |name: &str| format!("CARD PAYMENT {name} RIVERTON");
    let lines = firms.rows[..60].iter().map(|row| line(row.cell(0)));
    let typed = Table::of_names([line("TARN"), line("ZYXQ WHARF")].into_iter().chain(lines));
    let listed = Table::of_names(["Tarn Inc", "Riverton Inc", "Card Payment Ltd"]).among_unrelated();
    let found = matches(&typed, &listed, "").column("match_text");
    assert_eq!(found[..2], ["Tarn Inc", ""]);
    assert!(found[2..].iter().zip(&firms.rows).all(|(found, row)| found == row.cell(0)), "{found:?}");
}

#[test]
fn queries_of_one_listed_row_share_its_cluster_however_unlike_they_are() {
    let sandbox = Sandbox::new();
    sandbox.load("typed", &Table::of_names(["NSW", "State of New South Wales", "New Sth Wales"]).ids_from(101));
    sandbox.load("listed", &Table::of_names(REGIONS));
    assert_eq!(sandbox.textjoin("run typed.csv listed.csv --unique listed").duplicates(), ["101 102 103 12"]);
}

#[test]
fn a_stored_lookup_job_keeps_what_it_has_learned() {
    let db = Database::sqlite();
    db.load("typed", &Table::of_names(BANK_LINES.map(|[query, _]| query)));
    db.load("listed", &Table::of_names(FIRMS).among_companies().ids_from(101));
    let job = "typed listed --unique listed";
    db.store(&format!("run {job} --into found")).succeeds();
    let [live, stored] =
        [job, "--into found"].map(|job| db.textjoin(&format!("explain {job} --left 1 --right 101 --json")).json());
    assert_eq!([&stored["score"], &stored["parts"]], [&live["score"], &live["parts"]]);
    let log_odds: f64 = live["parts"].as_array().unwrap().iter().map(|part| part["log_odds"].as_f64().unwrap()).sum();
    assert!((1.0 / (1.0 + (-log_odds).exp()) - live["score"].as_f64().unwrap()).abs() < 1e-5, "{live:#}");

    db.execute("INSERT INTO typed VALUES (9, 'POS DEBIT 0314 MOSS LANE GARAGE 77')");
    let updated = db.store(&format!("run {job} --into found --incremental --emit clusters"));
    assert!(updated.duplicates().contains(&"9 106".to_owned()), "{updated}");
}
