//! Checks new customers against a list, with several candidates for each.

use crate::harness::{Database, PEOPLE_JOB, People, Sandbox, Table};

#[test]
fn each_query_gets_its_best_rows_in_order_and_only_a_threshold_cuts_them() {
    let sandbox = Sandbox::new();
    sandbox.load("typed", &Table::of_names(["Tarn Foods Ltd", "Kestrel", "--"]));
    let listed =
        ["Tarn Foods", "Tarn Fuels", "Tarn Freight", "Tarn Marine Engines", "Kestrel Valley Marine Engineering"];
    sandbox.load("listed", &Table::of_names(listed).among_unrelated());
    let run = |flags: &str| sandbox.textjoin(&format!("run typed.csv listed.csv --on name {flags}"));
    let (listed, matches) = (run("--emit candidates --top 3"), run("--emit matches"));
    assert_eq!(listed.stdout().lines().next().unwrap(), format!("{},rank", matches.stdout().lines().next().unwrap()));
    assert_eq!(listed.column("rank")[..4], ["1", "2", "3", "1"]);
    assert_eq!([&listed.column("match_id")[0], &listed.column("match_id")[3]], ["1", "5"]);
    assert_eq!(listed.column("score")[0], matches.column("score")[0]);
    assert_eq!(listed.column("score")[1..3], listed.column("runner_up_score")[..2]);
    assert!(
        listed.column("score")[1] < listed.column("score")[0] && listed.stdout().ends_with("3,--,,,,,\n"),
        "{listed}"
    );
    assert_eq!(run("--emit candidates --threshold 0.9").column("match_id"), ["1", "", ""]);
}

fn a_stored_list_keeps_its_entries_apart_and_their_birth_dates_count(db: &Database) {
    let namesakes = [
        ["Omar", "Tresk", "1984-03-17", "", "", ""],
        ["Omar", "Tresk", "1951-11-02", "", "", ""],
        ["Omar", "Tresk", "1951-11-02", "", "", ""],
    ];
    db.load("list", &People::WITH_DUPLICATES.around(&namesakes));
    let stored = db.store(&format!("run list {PEOPLE_JOB} --unique list --into screened --emit clusters"));
    assert_eq!(stored.duplicates(), [""; 0]);
    db.sandbox.write("new.csv", "id,first,last,born\n7,Omer,Tresk,17 March 1984\n8,Omer,Tresk,\n");
    let found = db.textjoin("lookup screened --input new.csv --emit candidates --top 2");
    assert_eq!([&found.column("id")[..], &found.column("rank")], [["7", "7", "8", "8"], ["1", "2", "1", "2"]]);
    let scores = Vec::from_iter(found.column("score").iter().map(|score| score.parse::<f64>().unwrap()));
    assert!(found.column("match_id")[0] == "1" && scores[0] > scores[2] && scores[1] < scores[2] - 0.25, "{found}");
}

on_every_database!(a_stored_list_keeps_its_entries_apart_and_their_birth_dates_count);
