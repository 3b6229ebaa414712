//! `--same-if`.

use crate::harness::{Database, Sandbox, Table, USAGE};

const JOB: &str = "firms --on name --same-if tax";

/// No two names are alike, so only a rule can link them.
fn firms() -> Table {
    let rows = [
        ["Kestrel Valley Transit", "GB-101", "UK", "a"],
        ["Orla Tools", " gb-101 ", "UK", "b"],
        ["Tarn Foods", "GB-101", "IE", "a"],
        ["Juniper Row Bakery", "GB-202", "UK", "c"],
        ["Moss Lane Garage", "", "UK", "c"],
        ["Bluegill Software", "", "UK", "d"],
        ["Redwing Packaging", "NULL", "UK", "e"],
        ["Zephyr Courier", "NULL", "UK", "f"],
    ];
    Table::new(["name", "tax", "country", "shop"], rows)
}

fn sandbox_with(table: &Table) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("firms", table);
    sandbox
}

fn duplicates(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    sandbox.textjoin(&format!("run firms.csv --on name {flags}")).duplicates()
}

fn equal_values_link_rows_and_empty_ones_do_not(db: &Database) {
    db.load("firms", &firms().among_unrelated());
    assert_eq!(db.textjoin(&format!("run {JOB}")).duplicates(), ["1 2 3"]);
}

fn a_stored_result_follows_the_rule_as_rows_change(db: &Database) {
    db.load("firms", &firms().among_unrelated());
    let run = || db.store(&format!("run {JOB} --into found --incremental"));
    let with = |id: u32| {
        db.lines("id", &format!("found WHERE cluster_id = (SELECT cluster_id FROM found WHERE id = {id}) ORDER BY id"))
    };
    run().succeeds();
    assert_eq!(with(1), ["1", "2", "3"]);
    assert!(run().stderr().contains(" 0 changed rows, 0 clustered anew"));

    db.execute(
        "INSERT INTO firms VALUES (9, 'Vantor Steel', 'GB-202', 'UK', 'g'), (10, NULL, 'GB-101', 'UK', 'h');
         UPDATE firms SET tax = 'GB-303' WHERE id IN (3, 5)",
    );
    run().succeeds();
    assert_eq!([with(1), with(3), with(4)], [&["1", "2", "10"][..], &["3", "5"], &["4", "9"]]);
    assert_eq!(db.textjoin("explain --into found --left 4 --right 9 --json").json()["reason"], "same_if");
    assert!(db.store(&format!("run {JOB} --into found")).stderr().contains("0 new rows, 0 deleted, 0 moved"));
}

on_every_database!(equal_values_link_rows_and_empty_ones_do_not, a_stored_result_follows_the_rule_as_rows_change);

#[test]
fn a_changed_rule_refuses_an_incremental_run() {
    let db = Database::sqlite();
    db.load("firms", &firms());
    db.store(&format!("run {JOB} --into found")).succeeds();
    for rule in ["", "--same-if shop", "--same-if tax,country", "--same-if tax --same-if shop"] {
        let run = db.textjoin(&format!("run firms --on name {rule} --into found --incremental"));
        run.fails(USAGE, &["--same-if", "--full"]);
    }
}

#[test]
fn all_columns_of_one_rule_must_agree_and_any_rule_is_enough() {
    let sandbox = sandbox_with(&firms());
    assert_eq!(duplicates(&sandbox, ""), [""; 0]);
    assert_eq!(duplicates(&sandbox, "--same-if tax,country"), ["1 2"]);
    assert_eq!(duplicates(&sandbox, "--same-if tax --same-if shop"), ["1 2 3", "4 5"]);
    assert_eq!(duplicates(&sandbox, "--same-if tax,country --same-if shop"), ["1 2 3", "4 5"]);
    sandbox.textjoin("run firms.csv --on name --same-if vat").fails(USAGE, &["vat"]);
}

#[test]
fn different_values_do_not_part_rows_whose_score_links_them() {
    let rows =
        [["Tarn Foods", "1"], ["TARN FOODS", "2"], ["Orla Tools", "2"], ["Orla Tools", "3"], ["Zyxq Wharf", "4"]];
    let sandbox = sandbox_with(&Table::new(["name", "tax"], rows));
    let same_tax = sandbox.textjoin("run firms.csv --on name --same-if tax --linkage single");
    assert_eq!(same_tax.duplicates(), ["1 2 3 4"]);
    let sandbox = sandbox_with(&Table::new(["name", "tax"], rows[..2].iter().copied()));
    assert_eq!(duplicates(&sandbox, "--same-if tax"), ["1 2"]);
}

#[test]
fn rows_without_text_are_linked_too() {
    let rows = [["Tarn Foods", "1"], ["", "1"], ["--", "2"], ["", "2"], ["", "3"], ["", ""], ["", ""]];
    assert_eq!(duplicates(&sandbox_with(&Table::new(["name", "tax"], rows)), "--same-if tax"), ["1 2", "3 4"]);
}

#[test]
fn the_links_are_among_the_pairs() {
    let pairs = sandbox_with(&firms()).textjoin("run firms.csv --on name --same-if tax --emit pairs");
    assert_eq!(pairs.id_pairs(), ["1-2", "1-3", "2-3"]);
}

#[test]
fn explain_names_the_rule() {
    let why =
        sandbox_with(&firms()).textjoin("explain firms.csv --on name --same-if tax --left 1 --right 2 --json").json();
    assert!(why["together"] == true && why["reason"] == "same_if", "{why:#}");
    assert!(why["because"].as_str().unwrap().contains("--same-if"), "{why:#}");
}

#[test]
fn the_rules_that_part_rows_outrank_it() {
    let sandbox = sandbox_with(&firms());
    assert_eq!(duplicates(&sandbox, "--same-if tax --must-agree country"), ["1 2"]);
    assert_eq!(duplicates(&sandbox, "--same-if tax --block country"), ["1 2"]);
    // Row 2 may go with either of the rows that must stay apart.
    sandbox.write("verdicts.csv", "left_id,right_id,verdict\n1,3,different\n");
    for flags in ["--unique-within shop", "--overrides verdicts.csv"] {
        let found = duplicates(&sandbox, &format!("--same-if tax {flags}"));
        assert!(found == ["1 2"] || found == ["2 3"], "{flags}: {found:?}");
    }
}

#[test]
fn an_override_holds_where_the_rule_would_contradict_it() {
    let sandbox = sandbox_with(&firms());
    sandbox.write("verdicts.csv", "left_id,right_id,verdict\n3,4,same\n1,4,different\n2,4,different\n");
    assert_eq!(duplicates(&sandbox, "--same-if tax --overrides verdicts.csv"), ["1 2", "3 4"]);
}

#[test]
fn two_sources_are_linked() {
    let sandbox = Sandbox::new();
    let ours = [["Kestrel Valley Transit", "1"], ["Orla Tools", "2"], ["Tarn Foods", "2"], ["Zyxq Wharf", ""]];
    sandbox.load("ours", &Table::new(["name", "tax"], ours));
    // The rule outranks an equal name.
    let theirs = [["KVT", "1"], ["Bluegill Software", "3"], ["Moss Lane Garage", ""], ["Kestrel Valley Transit", "4"]];
    sandbox.load("theirs", &Table::new(["name", "tax"], theirs).ids_from(11));
    let run = |flags: &str| sandbox.textjoin(&format!("run ours.csv theirs.csv --on name --same-if tax {flags}"));
    assert_eq!(run("--one-to-one").duplicates(), ["1 11"]);
    assert_eq!(run("--emit pairs").id_pairs(), ["1-11", "1-14"]);
    assert!(run("--dedupe").duplicates().contains(&"2 3".to_owned()));
}

#[test]
fn the_rule_gives_the_best_match_whatever_the_scores() {
    let sandbox = Sandbox::new();
    sandbox.load(
        "ours",
        &Table::new(["name", "tax"], [["Kestrel Valley Transit", "1"], ["Orla Tools", "2"], ["Zyxq Wharf", ""]]),
    );
    let theirs = [["KVT", "1"], ["Bluegill Software", "2"], ["Moss Lane Garage", ""], ["Kestrel Valley Transit", "4"]];
    sandbox.load("theirs", &Table::new(["name", "tax"], theirs).ids_from(11));
    let found = ["", "--one-to-one"].map(|flags| {
        let run = sandbox.textjoin(&format!("run ours.csv theirs.csv --on name --same-if tax --emit matches {flags}"));
        run.records().iter().map(|row| row["match_id"].clone()).collect::<Vec<_>>()
    });
    assert_eq!(found, [["11", "12", ""]; 2]);
}

#[test]
fn a_large_group_is_one_cluster() {
    let table = Table::of_names([""; 0]).among_unrelated().with_column("tax", |_| "GB-101".to_owned());
    let sandbox = sandbox_with(&table.with_column("shop", |row| (row.id % 100).to_string()));
    assert_eq!(sandbox.textjoin("run firms.csv --on name --same-if tax").clusters().len(), 1);
    // Each shop has two rows, so two clusters are the fewest that the other rule allows.
    assert_eq!(sandbox.textjoin("run firms.csv --on name --same-if tax --unique-within shop").clusters().len(), 2);
}
