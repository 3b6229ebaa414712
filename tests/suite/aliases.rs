//! `--aliases`.

use crate::harness::{Database, REFUSED, Sandbox, Table, USAGE};

fn countries() -> Table {
    let rows = [
        ["Iceland", r#"["Island", "Ireland", null]"#, "ISL"],
        ["Ireland", r#"["Éire", "Republic of Ireland"]"#, "IRL"],
        ["Germany", r#"["Deutschland", "Allemagne"]"#, "DEU"],
        ["Netherlands", "Holland", "NULL"],
        ["Côte d'Ivoire", "[Ivory Coast", "CIV"],
        ["Spain", "[]", "--"],
    ];
    Table::new(["name", "others", "code"], rows).among_unrelated()
}

const QUERIES: [[&str; 2]; 8] = [
    ["Ireland", "2"],
    ["eire", "2"],
    ["Deutchland", "3"],
    ["DEU", "3"],
    ["Holland (NL)", "4"],
    ["Ivory Coast", "5"],
    ["Spain", "6"],
    ["Atlantis", ""],
];

fn a_query_finds_a_row_by_any_name_and_an_equal_text_wins(db: &Database) {
    db.load("typed", &Table::of_names(QUERIES.map(|[query, _]| query)));
    db.load("countries", &countries());
    let job = "typed countries --on name --aliases '' --aliases others,code";
    let expected = QUERIES.map(|[_, id]| id);
    assert_eq!(db.textjoin(&format!("run {job} --emit matches")).column("match_id"), expected);

    db.store("run countries --on name --aliases others,code --must-agree code --into found").succeeds();
    let texts = QUERIES.map(|[query, _]| format!("'{query}'")).join(" ");
    assert_eq!(db.textjoin(&format!("lookup found {texts} --top 1")).column("match_id"), expected);
}

fn a_stored_result_follows_the_aliases_as_they_change(db: &Database) {
    let rows =
        [["Tarn Foods", "Vantor Dairy"], ["Vantor Dairy Ltd", "NULL"], ["Orla Tools", "NULL"], ["Moss Garage", "NULL"]];
    db.load("firms", &Table::new(["name", "trades_as"], rows).among_companies());
    let run = || db.store("run firms --on name --aliases trades_as --into found --incremental --emit clusters");
    assert_eq!(run().duplicates(), ["1 2"]);
    let why = db.textjoin("explain --into found --left 1 --right 2");
    assert!(why.stdout().contains("The left row is scored by its alias \"Vantor Dairy\""), "{why}");

    db.execute("UPDATE firms SET trades_as = 'Quillon Works' WHERE id IN (3, 4); UPDATE firms SET trades_as = NULL WHERE id = 1");
    run().succeeds();
    assert_eq!(db.lines("a.id, b.id", "found a JOIN found b ON a.cluster_id = b.cluster_id AND a.id < b.id"), ["3 4"]);
    assert_eq!(db.textjoin("lookup found 'QUILLON WORKS 0311'").column("match_id"), ["3", "4"]);
    let why = db.textjoin("explain --into found --left 3 --right 4 --json").json();
    assert_eq!([&why["left_alias"], &why["right_alias"]], ["Quillon Works"; 2]);
    db.textjoin("run firms --on name --into found --incremental").fails(USAGE, &["--aliases", "--full"]);
}

on_every_database!(
    a_query_finds_a_row_by_any_name_and_an_equal_text_wins,
    a_stored_result_follows_the_aliases_as_they_change
);

#[test]
fn the_names_of_one_row_are_no_rivals() {
    let sandbox = Sandbox::new();
    sandbox.load("ours", &Table::new(["name", "others"], [["Tarn Foods Internatonal", ""]]));
    let others = r#"["Tarn Foods International Group", "Tarn Foods Intl", "Tarn Food International"]"#;
    sandbox.load("theirs", &Table::new(["name", "others"], [["Tarn Foods International", others]]).among_unrelated());
    for rule in ["", "--one-to-one"] {
        let found =
            sandbox.textjoin(&format!("run ours.csv theirs.csv --on name --aliases others --emit matches {rule}"));
        assert!(found.column("score")[0].parse::<f64>().unwrap() > 0.8, "{found}");
    }
}

#[test]
fn a_person_is_found_by_a_former_name() {
    let sandbox = Sandbox::new();
    let rows = [
        ["Yara", "Novak", "1988-01-29", "Yara Quiroga"],
        ["Yara", "Quiroga", "1988-01-29", ""],
        ["Ines", "Okafor", "1958-03-07", ""],
    ];
    sandbox.load("people", &Table::new(["first", "last", "born", "formerly"], rows));
    let why = sandbox
        .textjoin("explain people.csv --on first,last --attributes born --aliases formerly --left 1 --right 2 --json");
    assert!(why.json()["together"] == true && why.json()["left_alias"] == "Yara Quiroga", "{why}");
    assert_eq!(why.level("last").0, "equal");
}

#[test]
fn it_is_a_key_of_the_config_and_mistakes_are_named() {
    let sandbox = Sandbox::new();
    sandbox.load("countries", &countries());
    sandbox.write("textjoin.yaml", "sources: [{file: countries.csv, on: name, aliases: [others]}]\n");
    assert_eq!(sandbox.textjoin("run").duplicates(), ["1 2"]);
    sandbox.textjoin("run --aliases other").fails(USAGE, &["--aliases", "\"other\"", "others"]);
    sandbox.textjoin("run --scorer msm").fails(USAGE, &["--aliases", "--scorer msm"]);
    sandbox.textjoin("run --max-attributes 1").fails(REFUSED, &["too many aliases", "--max-attributes"]);
}
