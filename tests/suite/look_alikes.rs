//! Names that look alike and differ, names that look different and do not, and legal forms.

use crate::harness::{Database, Outcome, Sandbox, Table, USAGE};

/// The first two of each are different things. Each kind of difference comes in more than one spelling.
const APART: [[&str; 2]; 11] = [
    ["HDMI to VGA Cable", "VGA to HDMI Cable"],
    ["Paris to London", "London to Paris"],
    ["Convert Word Files into Plain Text", "Convert Plain Text into Word Files"],
    ["Harbor Fund 2 Series 3", "Harbor Fund 3 Series 2"],
    ["Moss Trust Class A Tranche B", "Moss Trust Class B Tranche A"],
    ["7 Heron Walk Flat 12", "12 Heron Walk Flat 7"],
    [
        "Arden Mortgage Pass Through Certificates Series 2004-1",
        "Belmor Mortgage Pass Through Certificates Series 2004-1",
    ],
    ["Quillon Insured Municipal Income Portfolio Trust 118", "Dravik Insured Municipal Income Portfolio Trust 118"],
    ["Northeastern Juniper Valley Electric Cooperative", "Northwestern Juniper Valley Electric Cooperative"],
    ["Redwing Packaging Distribution Centre East", "Redwing Packaging Distribution Centre West"],
    ["Clinique Vantor Lyon Nord", "Clinique Vantor Lyon Sud"],
];
const TOGETHER: [[&str; 2]; 11] = [
    ["Kelvara LLC", "Kelvara Limited Liability Company"],
    ["Lipnik s.r.o.", "Lipnik"],
    ["주식회사 한빛누리", "한빛누리"],
    ["ООО «Зарница»", "Зарница"],
    ["Dornfeld GmbH & Co. KG", "Dornfeld"],
    ["Wirkus Sp. z o.o.", "Wirkus spółka z ograniczoną odpowiedzialnością"],
    ["Ærø Brød", "Aero Brod"],
    ["Łęka Młyn", "Leka Mlyn"],
    ["Đỗ Đức", "Do Duc"],
    ["Flights from Oslo to Bergen", "Flights to Bergen from Oslo"],
    ["Bluegill Software", "Software, Bluegill"],
];

fn run(table: &Table, flags: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.load("names", table);
    sandbox.textjoin(&format!("run names.csv {flags}"))
}

#[test]
fn each_kind_of_difference_is_judged_among_company_names() {
    let sandbox = Sandbox::new();
    let streets = ["12 N Fennel St", "12 North Fennel Street", "12 South Fennel Street"];
    let names = TOGETHER.as_flattened().iter().chain(&streets).chain(APART.as_flattened());
    sandbox.load("names", &Table::of_names(names).among_companies());
    let expected: Vec<_> = (0..=TOGETHER.len()).map(|pair| format!("{} {}", 2 * pair + 1, 2 * pair + 2)).collect();
    assert_eq!(sandbox.textjoin("run names.csv").duplicates(), expected);
}

fn strict_legal_forms_part_rows_and_are_stored(db: &Database) {
    let names = ["Kelvara LP", "Kelvara Ltd", "Kelvara", "Tarn Inc", "Tarn Incorporated", "Orla Co", "Orla GmbH"];
    db.load("names", &Table::of_names(names).among_companies());
    assert_eq!(db.textjoin("run names").duplicates(), ["1 2 3", "4 5", "6 7"]);
    let strict = db.store("run names --legal-forms strict --into found --emit clusters");
    assert_eq!(strict.duplicates()[1..], ["4 5", "6 7"]);
    assert!(["1 3", "2 3"].contains(&&*strict.duplicates()[0]), "{strict}");

    db.execute("INSERT INTO names VALUES (8, 'Tarn LLC')");
    db.textjoin("run names --into found --incremental").fails(USAGE, &["--legal-forms", "--full"]);
    let updated = db.store("run names --legal-forms strict --into found --incremental --emit clusters");
    assert_eq!(updated.duplicates(), strict.duplicates());
    let why = db.textjoin("explain --into found --left 4 --right 8");
    assert!(why.stdout().contains("--legal-forms strict forbids it"), "{why}");
    assert_eq!(db.textjoin("lookup found 'Kelvara Limited Partnership' --top 1").column("match_id"), ["1"]);
    assert_eq!(db.textjoin("lookup found 'Orla Limited Liability Company'").column("match_id"), ["6"]);
}

on_every_database!(strict_legal_forms_part_rows_and_are_stored);

#[test]
fn look_alikes_stay_apart_in_a_table_without_legal_forms_and_on_their_own() {
    assert_eq!(run(&Table::of_names(APART.as_flattened()).among_unrelated(), "").duplicates(), [""; 0]);
    assert_eq!(run(&Table::of_names(APART.as_flattened()), "").duplicates(), [""; 0]);
}

#[test]
fn folded_letters_are_candidates_whatever_the_phi() {
    let table = Table::of_names(["Ærø Brød", "Aero Brod"]).among_unrelated();
    let pairs = run(&table, "--phi 0.9 --emit pairs");
    assert_eq!(pairs.id_pairs(), ["1-2"]);
    assert!(pairs.column("cosine")[0].parse::<f64>().unwrap() < 0.5, "{pairs}");
}

#[test]
fn a_unit_or_an_edition_is_no_legal_form_among_products() {
    let products = Table::of_names(["Norvik Phone SE", "Norvik Phone", "Flour 5 kg", "Flour 5"]);
    let products = products.among_unrelated_with(&["Kettle", "2 kg", "Cable 3 m", "Black", "500 ml"]);
    assert!(!run(&products, "").duplicates().contains(&"1 2".to_owned()));
    let pairs = run(&products, "--emit pairs --threshold 0").records();
    let own: Vec<_> = pairs
        .iter()
        .filter(|pair| ["1 2", "3 4"].contains(&&*format!("{} {}", pair["left_id"], pair["right_id"])))
        .collect();
    assert!(own.len() == 2 && own.iter().all(|pair| pair["score"].parse::<f64>().unwrap() < 0.99), "{own:?}");
    assert_eq!(run(&Table::of_names(["Norvik Phone SE", "Norvik Phone"]).among_companies(), "").duplicates(), ["1 2"]);
}

#[test]
fn only_records_that_do_not_differ_score_1() {
    let names = ["Tarn Foods Ltd", "TARN-FOODS LTD.", "Tarn Foods LLC", "Foods Tarn Ltd", "Tarn Foods"];
    let pairs = run(&Table::of_names(names).among_companies(), "--emit pairs");
    assert_eq!(pairs.id_pairs().len(), 10);
    let perfect = pairs.id_pairs().into_iter().zip(pairs.column("score")).filter(|(_, score)| score == "1.000000");
    assert_eq!(perfect.map(|(ids, _)| ids).collect::<Vec<_>>(), ["1-2"]);
}

#[test]
fn explain_names_a_contradiction() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::of_names(APART.as_flattened()).among_companies());
    for (left, signal) in [(1, "exchange"), (7, "exchange"), (13, "other_rare_head"), (19, "other_choice")] {
        let why = sandbox.textjoin(&format!("explain names.csv --left {left} --right {}", left + 1));
        assert!(why.stdout().contains(signal), "{why}");
    }
}
