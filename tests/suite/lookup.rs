//! `lookup`, from the command line and the library.

use textjoin::{ErrorKind, Stored};

use crate::harness::{Database, Outcome, Table, USAGE, binary};

fn store_vendors(db: &Database, flags: &str) {
    let names =
        ["Kestrel Valley Transit", "KESTREL VALLEY TRANSIT", "Orla Holdings", "Tarn Holdings", "Kestrel Marine"];
    db.load("vendors", &Table::of_names(names).among_unrelated());
    db.store(&format!("run vendors --into found {flags}")).succeeds();
}

fn a_stored_name_is_found_and_a_known_word_is_not_enough(db: &Database) {
    store_vendors(db, "");
    let found = db.textjoin("lookup found 'Kestrel Valley Transit Inc' 'Zyxq Holdings' ''").records();
    let lines: Vec<_> =
        found.iter().map(|row| [&row["text"], &row["match_id"], &row["cluster_id"]].map(String::as_str)).collect();
    let asked = "Kestrel Valley Transit Inc";
    assert_eq!(lines, [[asked, "1", "1"], [asked, "2", "1"], ["Zyxq Holdings", "", ""], ["", "", ""]]);

    let mut stored = Stored::open(&db.url, "found").unwrap().top(1);
    let best = stored.lookup(asked).unwrap();
    assert_eq!((best.len(), &*best[0].source, &*best[0].id, best[0].cluster_id), (1, "vendors", "1", 1));
    assert_eq!(format!("{:.6}", best[0].cosine), found[0]["cosine"]);
    // An open connection sees the next run.
    db.execute("INSERT INTO vendors VALUES (6, 'Zyxq Holdings')");
    db.store("run vendors --into found --incremental").succeeds();
    assert_eq!(stored.lookup("zyxq holdings").unwrap()[0].id, "6");
    assert_eq!(Stored::open(&db.url, "lost").unwrap_err().kind(), ErrorKind::Usage);
}

on_every_database!(a_stored_name_is_found_and_a_known_word_is_not_enough);

#[test]
fn a_stored_text_scores_as_it_did_in_the_run_unless_it_chooses_among_rivals() {
    for scorer in ["msm", "cosine"] {
        let db = Database::sqlite();
        db.load("vendors", &Table::messy(5));
        let pairs = db.store(&format!("run vendors --on name --into found --emit pairs --scorer {scorer}")).records();
        let texts: String = pairs.iter().map(|pair| format!("{}\r\n", pair["left_text"])).collect();
        let mut command = db.sandbox.command(binary());
        let found = Outcome::of(command.args(["lookup", "found", "--top", "99", "--url", &db.url]).write_stdin(texts))
            .records();
        assert!(pairs.len() > 30);
        for pair in &pairs {
            let same = found.iter().find(|row| row["text"] == pair["left_text"] && row["match_id"] == pair["right_id"]);
            let same = same.unwrap_or_else(|| panic!("{scorer}: {pair:?} was not found"));
            assert_eq!([&same["score"], &same["cosine"]], [&pair["score"], &pair["cosine"]], "{scorer}: {pair:?}");
        }
    }
}

#[test]
fn a_stored_text_chooses_its_own_cluster_whatever_else_is_asked() {
    let db = Database::sqlite();
    db.load("vendors", &Table::messy(5));
    let rows = db.store("run vendors --on name --into found --emit clusters --raw").records();
    let rows: Vec<_> = rows.iter().filter(|row| row["text"].contains(char::is_alphanumeric)).collect();
    let texts: Vec<&str> = rows.iter().map(|row| &*row["text"]).collect();
    let mut stored = Stored::open(&db.url, "found").unwrap();
    for (row, matches) in rows.iter().zip(stored.lookup_all(&texts).unwrap()) {
        assert_eq!((matches[0].score, matches[0].cluster_id.to_string()), (1.0, row["cluster_id"].clone()), "{row:?}");
        assert_eq!(stored.lookup(&row["text"]).unwrap(), matches);
    }
}

#[test]
fn the_threshold_shows_the_nearest_and_the_config_names_the_database() {
    let db = Database::sqlite();
    store_vendors(&db, "");
    db.sandbox
        .write("textjoin.yaml", format!("url: {}\nsources: [{{table: vendors}}]\ntop: 1\noutput: out.csv\n", db.url));
    let near = db.sandbox.textjoin("lookup found 'Zyxq Holdings' --threshold 0 --top 2").records();
    assert!(near.len() == 2 && near.iter().all(|row| row["match_text"].ends_with("Holdings")), "{near:?}");
    db.textjoin("lookup found Tarn --threshold 2").fails(USAGE, &["from 0 to 1"]);
}
