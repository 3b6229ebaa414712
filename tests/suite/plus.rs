//! The default scorer on the cases that break other matchers, and the flags that give it facts.

use crate::harness::{Outcome, Sandbox, Table, USAGE};

fn run(table: Table, flags: &str) -> Outcome {
    sandbox_with(table.among_unrelated()).textjoin(&format!("run names.csv --on name {flags}"))
}

#[test]
fn spacing_and_accents_do_not_tell_variants_apart_but_numbers_and_signs_do() {
    let names = [
        ["Norvik SSD 256GB", "Norvik SSD 256 GB", "Norvik SSD 512GB"],
        ["Café Órbita", "Cafe\u{301} O\u{301}rbita", "CAFE ORBITA"],
        ["Q8", "Q8", "Q9"],
        ["Wire 2.5 mm", "Wire 25 mm", "C++ Primer"],
        ["C# Primer", "Alder Fund II", "Alder Fund III"],
        ["Kestrel Valley Transit Ltd", "Kestrel Valey Transit, Inc.", "Orla Class A"],
        ["Orla Class B", "Tarn Foods", "Tarn Tools"],
    ];
    assert_eq!(run(Table::of_names(names.concat()), "").duplicates(), ["1 2", "4 5 6", "7 8", "16 17"]);
}

#[test]
fn a_script_without_spaces_is_scored_by_its_characters() {
    let names = ["青岚精密机械有限公司", "青岚精密机械公司", "白鹭食品有限公司"];
    assert_eq!(run(Table::of_names(names), "").duplicates(), ["1 2"]);
}

#[test]
fn a_series_stays_apart() {
    let names = (1..=900).map(|number| format!("Harbor Income Trust Series {number}"));
    assert_eq!(run(Table::of_names(names), "").clusters().len(), 1100);
}

#[test]
fn the_ends_of_a_chain_stay_apart() {
    let mut rng = fastrand::Rng::with_seed(4);
    let words: Vec<String> = (0..43).map(|_| (0..6).map(|_| rng.lowercase()).collect()).collect();
    let clusters = run(Table::of_names(words.windows(4).map(|title| title.join(" "))), "").clusters();
    assert!(clusters[0].split(' ').count() <= 3, "{clusters:?}");
}

#[test]
fn the_branches_of_a_chain_differ_by_their_addresses() {
    let streets = ["Mill", "Quay", "Fern", "Abbey", "Station", "Orchard", "Bridge", "Castle", "Kiln", "Marsh"];
    let address = |branch: usize| {
        format!("{} {} {}", branch / 30 + 1, streets[branch % 10], ["Lane", "Road", "Street"][branch / 10 % 3])
    };
    let respelt = |branch: usize| address(branch).replace("Lane", "Ln").replace("Road", "Rd.").replace("Street", "St");
    let twice: Vec<usize> = (0..10).map(|n| 7 + 291 * n).collect();
    let again = twice.iter().map(|branch| if branch % 2 == 0 { address(*branch) } else { respelt(*branch) });
    let rows = (0..2990).map(address).chain(again).map(|address| ["Brew Hut".to_owned(), address]);
    let expected: Vec<String> = twice.iter().zip(2991..).map(|(branch, id)| format!("{} {id}", branch + 1)).collect();
    assert_eq!(run(Table::new(["name", "address"], rows), "--attributes address").duplicates(), expected);
}

#[test]
fn a_shared_phone_number_makes_candidates_unless_very_many_have_it() {
    let mut rng = fastrand::Rng::with_seed(5);
    let switchboard = (0..500).map(|_| [(0..12).map(|_| rng.lowercase()).collect(), "555 0000".to_owned()]);
    let pair = [["KVT", "(555) 0142"], ["Kestrel Valley Transit", "555-0142"]].map(|row| row.map(String::from));
    let table = Table::new(["name", "phone"], pair.into_iter().chain(switchboard));
    let scored = run(table, "--also-on phone --phi 0.8 --emit pairs --threshold 0");
    // The 500 rows would make 124,750 pairs.
    assert!(scored.id_pairs()[0] == "1-2" && scored.id_pairs().len() < 500, "{scored}");
    assert!(scored.stderr().contains(r#""555 0000" on 500 rows"#), "{scored}");
}

#[test]
fn equal_texts_are_one_cluster_however_many() {
    let duplicates = run(Table::of_names(vec!["Cash Sale"; 50_000]), "").duplicates();
    assert_eq!(Vec::from_iter(duplicates.iter().map(|ids| ids.split(' ').count())), [50_000]);
}

fn sandbox_with(table: Table) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("names", &table);
    sandbox
}

#[test]
fn a_few_rows_are_enough() {
    let sandbox = sandbox_with(Table::of_names(["Tarn Foods", "Orla Tools", "Tarn Foods Ltd", "Orla Toools"]));
    assert_eq!(sandbox.textjoin("run names.csv").clusters(), ["1 3", "2 4"]);
}

#[test]
fn must_agree_holds_through_a_row_without_a_value_and_is_counted() {
    let sandbox =
        sandbox_with(Table::new(["name", "vat"], [["Tarn Foods", "GB1"], ["Tarn Foods", ""], ["Tarn Foods", "gb2"]]));
    assert_eq!(sandbox.textjoin("run names.csv --on name").clusters(), ["1 2 3"]);
    let run = sandbox.textjoin("run names.csv --on name --must-agree vat");
    assert_eq!(run.clusters(), ["1 2", "3"]);
    assert!(run.stderr().contains("2 links by --must-agree vat"), "{run}");
}

#[test]
fn linkage_and_size_bound_a_chain() {
    // Neighbours have a cosine of at least 0.66, and rows two apart of at most 0.55.
    let letters: Vec<String> = (0..130).map(|number| format!("w{number}")).collect();
    let sandbox = sandbox_with(Table::of_names(letters.windows(4).map(|title| title.join(" "))));
    let run =
        |flags: &str| sandbox.textjoin(&format!("run names.csv --scorer cosine --tokens words --phi 0.6 {flags}"));
    let largest = |run: &Outcome| run.clusters().iter().map(|ids| ids.split(' ').count()).max().unwrap();
    let single = run("");
    assert_eq!(largest(&single), 127);
    assert!(single.stderr().contains("giant") && single.stderr().contains("(127)"), "{single}");
    for linkage in ["complete", "average"] {
        let run = run(&format!("--linkage {linkage}"));
        assert!(largest(&run) == 2 && run.stderr().contains("links by --linkage"), "{run}");
    }
    let bounded = run("--max-cluster-size 5");
    assert_eq!(largest(&bounded), 5);
    assert!(bounded.stderr().contains("links by --max-cluster-size"), "{bounded}");
}

#[test]
fn matches_are_the_best_row_or_a_blank() {
    let sandbox = Sandbox::new();
    sandbox.load("sheet", &Table::of_names(["Tarn Foods Ltd", "Zyxq Holdings", "TARN FOODS", ""]));
    sandbox.load(
        "products",
        &Table::of_names(["Tarn Foods", "Tarn Tools", "Orla Holdings"]).ids_from(11).among_unrelated(),
    );
    let matched = |flags: &str| -> Vec<String> {
        let lines = sandbox.textjoin(&format!("run sheet.csv products.csv --emit matches {flags}")).records();
        lines.iter().map(|line| format!("{}:{}", line["id"], line["match_id"])).collect()
    };
    assert_eq!(matched(""), ["1:11", "2:", "3:11", "4:"]);
    assert_eq!(matched("--one-to-one"), ["1:", "2:", "3:11", "4:"]);

    let outcome = sandbox.textjoin("run sheet.csv products.csv --emit matches");
    let lines: Vec<&str> = outcome.stdout().lines().collect();
    assert_eq!([lines[0], lines[2]], ["id,text,match_id,match_text,score,runner_up_score", "2,Zyxq Holdings,,,,"]);
    assert!(lines[1].starts_with("1,Tarn Foods Ltd,11,Tarn Foods,0.9999"), "{outcome}");
    assert!(lines[3].starts_with("3,TARN FOODS,11,Tarn Foods,1.000000,0."), "{outcome}");
    sandbox.textjoin("run sheet.csv --emit matches").fails(USAGE, &["two sources"]);
}

#[test]
fn the_papers_baselines_link_equal_rows_only() {
    let sandbox = sandbox_with(Table::of_names(["Norvik X550 TV", "NORVIK X550 TV", "Orla Tools"]));
    for scorer in ["tfidf", "tmwm", "hsm"] {
        assert_eq!(sandbox.textjoin(&format!("run names.csv --scorer {scorer}")).clusters(), ["1 2", "3"], "{scorer}");
    }
}
