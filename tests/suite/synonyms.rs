//! `--synonyms`.

use crate::harness::{Database, Sandbox, Table, USAGE};

const SYNONYMS: &str = "term,replacement\nBig Heron,Kestrel Valley Transit\nGroceries,Foods\nregional office,\n";

fn firms() -> Table {
    let names = ["Kestrel Valley Transit", "BIG HERON", "Tarn Foods", "Tarn Groceries (Regional Office)", "Orla Tools"];
    Table::of_names(names).among_companies()
}

fn they_find_and_score_pairs_and_are_stored(db: &Database) {
    db.load("firms", &firms());
    db.sandbox.write("synonyms.csv", SYNONYMS);
    assert_eq!(db.textjoin("run firms").duplicates(), [""; 0]);
    let run = db.store("run firms --synonyms synonyms.csv --into found --emit clusters");
    assert_eq!(run.duplicates(), ["1 2", "3 4"]);
    assert!(run.column("text").contains(&"BIG HERON".to_owned()));

    db.execute("INSERT INTO firms VALUES (6, 'Big Heron, regional office')");
    assert_eq!(db.store("run firms --into found --incremental --emit clusters").duplicates(), ["1 2 6", "3 4"]);
    assert_eq!(db.textjoin("lookup found 'big heron ltd'").column("cluster_id"), ["1"; 3]);
    let why = db.textjoin("explain --into found --left 3 --right 4");
    for words in ["replace \"Groceries\" with \"Foods\"", "drop \"regional office\" as noise"] {
        assert!(why.stdout().contains(words), "{why}");
    }
    db.sandbox.write("synonyms.csv", "Groceries,Tools\n");
    db.textjoin("run firms --synonyms synonyms.csv --into found --incremental").fails(USAGE, &["--synonyms", "--full"]);
}

on_every_database!(they_find_and_score_pairs_and_are_stored);

fn sandbox_with(synonyms: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("firms", &firms());
    sandbox.write("synonyms.csv", synonyms);
    sandbox
}

#[test]
fn a_file_as_people_save_it_gives_the_same_result() {
    let without_header = SYNONYMS.split_once('\n').unwrap().1;
    let spaced = SYNONYMS.replace(',', " , ").replace('\n', ",\n\n");
    for saved in
        [without_header, &format!("\u{feff}{}", SYNONYMS.replace('\n', "\r\n")), &SYNONYMS.to_uppercase(), &spaced]
    {
        let run = sandbox_with(saved).textjoin("run firms.csv --synonyms synonyms.csv");
        assert_eq!(run.duplicates(), ["1 2", "3 4"], "{saved:?}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    for (text, words) in [
        ("a,b\n\nc;d\n", ["line 3", "no comma"]),
        ("a,b\r\nc,d,e\r\n", ["line 2", "3 cells"]),
        ("a,b\n\"c,d\ne,f\n", ["line 2", "quote"]),
        ("Replacement,Term\nb,a\n", ["line 1", "wrong order"]),
        ("a,b\n--,d\n", ["line 2", "0 words"]),
        ("St,Street\nx,y\nST.,Saint\n", ["line 3", "line 1"]),
    ] {
        let sandbox = sandbox_with(text);
        sandbox.textjoin("run firms.csv --synonyms synonyms.csv").fails(USAGE, &["synonyms.csv", words[0], words[1]]);
    }
    let sandbox = sandbox_with(SYNONYMS);
    sandbox.textjoin("run firms.csv --synonyms lost.csv").fails(USAGE, &["--synonyms", "lost.csv"]);
    sandbox.textjoin("run firms.csv --synonyms synonyms.csv --output synonyms.csv").fails(USAGE, &["--synonyms"]);
}

#[test]
fn texts_that_are_only_noise_do_not_match_each_other() {
    let sandbox = sandbox_with("POS,\nDEBIT,\n");
    sandbox.load("firms", &Table::of_names(["POS", "DEBIT", "POS DEBIT Tarn", "Tarn"]));
    assert_eq!(sandbox.textjoin("run firms.csv --synonyms synonyms.csv").duplicates(), ["3 4"]);
}
