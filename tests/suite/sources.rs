//! Which rows are read, from where, and where the SQL runs.

use crate::harness::{Database, Engine, Sandbox, Table, assert_same_pairs};
use crate::oracle::Join;
use crate::oracle::Tokens::{QGrams, Words};

fn where_is_given_per_source(db: &Database) {
    let (mut a, b) = (Table::messy(1), Table::messy(2));
    db.load("a", &a);
    db.load("b", &b);
    let found = db.textjoin("join a b --on name --where 'id > 500 OR id < 0' --where ''");
    a.rows.retain(|row| row.id > 500 || row.id < 0);
    let expected = Join::DEFAULT.exact(&[("a", &a), ("b", &b)]);
    assert_same_pairs(&found.pairs(), &expected, "--where");
}

fn in_database_gives_the_same_pairs_on_ascii(db: &Database) {
    let (a, b) = (Table::messy(1), Table::messy(2));
    db.load("a", &a);
    db.load("b", &b);
    let join = Join::new(QGrams(3), 0.6).dedupe().block("region");
    let found = db.textjoin(&format!("join a b {} --in-database", join.flags()));
    let expected = join.exact(&[("a", &a), ("b", &b)]);
    assert_same_pairs(&found.pairs(), &expected, "--in-database");
}

fn in_database_draws_the_same_sample(db: &Database) {
    db.load("names", &Table::messy(1));
    db.sandbox.load("names", &Table::messy(1));
    let flags = "--on name --tokens words --phi 0.4 --sample 2 --keep region";
    let default = db.sandbox.textjoin(&format!("join names.csv {flags}"));
    let in_database = db.textjoin(&format!("join names {flags} --in-database"));
    assert_eq!(in_database.stdout(), default.stdout());
}

fn work_url_takes_a_table_and_a_file_from_elsewhere(work: &Database) {
    let (a, b) = (Table::messy(1), Table::messy(2));
    let db = Database::sqlite();
    db.load("a", &a);
    db.sandbox.load("b", &b);
    let found = db.textjoin(&format!("join a b.csv --on name --work-url '{}'", work.url));
    let expected = Join::DEFAULT.exact(&[("a", &a), ("b", &b)]);
    assert_same_pairs(&found.pairs(), &expected, "--work-url");
}

fn several_columns_of_any_type_make_the_text(db: &Database) {
    db.execute(
        "CREATE TABLE places (
             id INTEGER PRIMARY KEY, street VARCHAR(20), house INTEGER, flat CHAR(1), since DATE);
         INSERT INTO places VALUES
             (1, 'Mill Lane', 12, 'b', '2020-01-31'),
             (2, 'Mill Lane 12', NULL, 'B', NULL),
             (3, 'Quay Road', 7, NULL, NULL)",
    );
    let pairs = db.textjoin("join places --on street,house,flat --keep since");
    assert_eq!(pairs.id_pairs(), ["1-2"]);
    let pair = &pairs.records()[0];
    assert_eq!(pair["cosine"], "1.000000");
    assert_eq!(pair["left_text"], "Mill Lane 12 b");
    assert_eq!(pair["left_since"], "2020-01-31");
    assert_eq!(pair["right_since"], "");
}

on_every_database!(
    where_is_given_per_source,
    in_database_gives_the_same_pairs_on_ascii,
    in_database_draws_the_same_sample,
    work_url_takes_a_table_and_a_file_from_elsewhere,
    several_columns_of_any_type_make_the_text,
);

#[test]
fn tables_of_one_name_in_two_sqlite_files() {
    check_tables_of_one_name(&[Engine::Sqlite; 2]);
}

#[test]
fn tables_of_one_name_on_every_server_at_once() {
    check_tables_of_one_name(&[Engine::Sqlite, Engine::Sqlite, Engine::Postgres, Engine::MySql, Engine::MariaDb]);
}

fn check_tables_of_one_name(engines: &[Engine]) {
    let databases: Vec<_> = engines.iter().copied().map(Database::create).collect();
    let tables: Vec<_> = (0..databases.len() as u64).map(Table::messy).collect();
    let sources: Vec<_> = ["e", "d", "c", "b", "a"].into_iter().zip(&tables).collect();

    let join = Join::new(Words, 0.8);
    let mut command = format!("join {}", join.flags());
    for (db, (name, table)) in databases.iter().zip(&sources) {
        db.load("customers", table);
        command += &format!(" {name}=customers --url '{}'", db.url);
    }
    let found = Sandbox::new().textjoin(&command);
    assert_same_pairs(&found.pairs(), &join.exact(&sources), &command);
}

#[test]
fn database_url_stands_in_for_the_flag() {
    let db = Database::sqlite();
    db.load("names", &Table::of_names(["Tarn Foods", "Tarn Foods"]));
    let variables = [("DATABASE_URL", db.url.as_str())];
    let found = db.sandbox.textjoin_with_env("join names", &variables);
    assert_eq!(found.id_pairs(), ["1-2"]);
}

#[test]
fn an_sqlite_source_keeps_its_bytes() {
    let db = Database::sqlite();
    db.load("names", &Table::messy(1));
    let bytes = || std::fs::read(db.url.trim_start_matches("sqlite://")).unwrap();
    let before = bytes();
    for flags in ["", "--in-database"] {
        db.textjoin(&format!("join names --on name {flags}")).succeeds();
        assert!(bytes() == before, "{flags}");
    }
}
