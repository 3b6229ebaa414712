//! The stored merged rows have the names, types and values of their sources.

use std::fs::File;
use std::sync::Arc;

use fastrand::Rng;
use parquet::arrow::ArrowWriter;
use textjoin::arrow_array::*;

use crate::harness::{Database, Engine, FAILED, Reader};
use crate::type_samples::{
    MARIADB, MYSQL, POSTGRES, POSTGRES_TYPES, ROWS, SQLITE, Sample, anything, arrow_cases, blob, text,
};

const STORE: &str = "run t --on name --into found --emit golden --max-change 1";

/// The name and the type of each column of a table, but for those that textjoin adds.
fn columns_of(db: &Database, table: &str) -> Vec<String> {
    let mut columns = match db.engine {
        Engine::Sqlite => db.lines("name, type", &format!("pragma_table_info('{table}')")),
        Engine::Postgres => db.lines(
            "attname, format_type(atttypid,atttypmod)",
            &format!("pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum"),
        ),
        _ => db.lines(
            "column_name, column_type, collation_name",
            &format!(
                "information_schema.columns WHERE table_schema = DATABASE() AND table_name = '{table}' \
                 ORDER BY ordinal_position"
            ),
        ),
    };
    let hidden_key = if matches!(db.engine, Engine::MySql | Engine::MariaDb) { "textjoin_row " } else { "size " };
    columns.retain(|column| !["cluster_id ", "size ", hidden_key].iter().any(|own| column.starts_with(own)));
    columns
}

/// The values of a column by `id`, in a spelling that tells all values apart.
fn values_of(db: &Database, table: &str, column: &str, declared: &str) -> Vec<String> {
    let spelled = match db.engine {
        Engine::Sqlite => format!("quote({column})"),
        Engine::Postgres => format!("quote_nullable({column})"),
        _ if declared == "float" => format!("{column} + 0e0"),
        _ => format!("HEX(CAST({column} AS BINARY))"),
    };
    db.lines(&spelled, &format!("{table} ORDER BY id"))
}

/// Makes the table `t`, in which no two rows match, and returns the types of its columns `c0`, `c1` and so on.
fn load_every_type(db: &Database, samples: &[Sample], options: &str) -> Vec<&'static str> {
    let rng = &mut Rng::with_seed(7);
    let columns = samples.iter().enumerate().map(|(place, (declared, _))| format!(", c{place} {declared}"));
    db.execute(&format!("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT{}) {options}", columns.collect::<String>()));
    let row = |id: usize| {
        let name: String = (0..12).map(|_| rng.lowercase()).collect();
        let cells = samples.iter().map(|(_, literal)| if rng.u8(..6) == 0 { "NULL".into() } else { literal(rng) });
        format!("({id}, '{name}', {})", cells.collect::<Vec<_>>().join(", "))
    };
    db.execute(&format!("INSERT INTO t VALUES {}", (0..ROWS).map(row).collect::<Vec<_>>().join(", ")));
    samples.iter().map(|(declared, _)| *declared).collect()
}

fn assert_same_values(source: &Database, target: &Database, types: &[&str]) {
    let differs = |(place, declared): (usize, &&str)| {
        let [before, after] = [(source, "t"), (target, "found_golden")]
            .map(|(db, table)| values_of(db, table, &format!("c{place}"), declared));
        assert_eq!(after.len(), ROWS);
        before.into_iter().zip(after).find(|(a, b)| a != b).map(|(a, b)| format!("{declared}: {a} became {b}"))
    };
    assert_eq!(types.iter().enumerate().filter_map(differs).collect::<Vec<_>>(), [""; 0]);
}

fn every_type_comes_back_equal(db: &Database) {
    let samples = match db.engine {
        Engine::Sqlite => SQLITE.to_vec(),
        Engine::Postgres => POSTGRES.to_vec(),
        Engine::MariaDb => [MYSQL, MARIADB].concat(),
        _ => MYSQL.to_vec(),
    };
    if db.engine == Engine::Postgres {
        db.execute(POSTGRES_TYPES);
    }
    let types = load_every_type(db, &samples, "");
    db.store(STORE).succeeds();
    assert_eq!(columns_of(db, "found_golden"), columns_of(db, "t"));
    assert_same_values(db, db, &types);
    let again = db.store(&format!("{STORE} --verbose"));
    assert!(!again.stderr().contains("ALTER TABLE") && !again.stderr().contains("DROP TABLE \"main\""), "{again}");

    // Another database of the same kind has the built-in types.
    let other = Database::create(db.engine);
    db.textjoin(&format!("{STORE} --work-url '{}'", other.url)).succeeds();
    other.adopt_stored();
    let own = ["mood", "amount", "pair", "json", "inet6"];
    let is_built_in = |column: &String| own.iter().all(|own| column.split(' ').nth(1) != Some(own));
    let copied = columns_of(&other, "found_golden");
    assert_eq!(columns_of(db, "t").into_iter().filter(is_built_in).find(|column| !copied.contains(column)), None);
    assert_same_values(db, &other, &types[..types.len() - usize::from(db.engine == Engine::MariaDb)]);
}

#[test]
fn a_strict_table_of_sqlite_comes_back_equal() {
    let db = Database::sqlite();
    let types = load_every_type(&db, &[("ANY", anything), ("ANY", text), ("BLOB", blob)], "STRICT");
    db.store(STORE).succeeds();
    assert_same_values(&db, &db, &types);
}

fn every_type_of_parquet_gets_a_type_that_holds_it(db: &Database) {
    let (cases, rng) = (arrow_cases(db.engine), &mut Rng::with_seed(3));
    let names = StringArray::from_iter_values((0..ROWS).map(|_| (0..12).map(|_| rng.lowercase()).collect::<String>()));
    let keys: [(String, ArrayRef); 2] =
        [("id".into(), Arc::new(Int32Array::from_iter_values(0..ROWS as i32))), ("name".into(), Arc::new(names))];
    let columns = cases.iter().enumerate().map(|(place, (array, ..))| (format!("c{place}"), array.clone()));
    let batch = RecordBatch::try_from_iter(keys.into_iter().chain(columns)).unwrap();
    let mut writer =
        ArrowWriter::try_new(File::create(db.sandbox.path("t.parquet")).unwrap(), batch.schema(), None).unwrap();
    writer.write(&batch).and_then(|()| writer.close()).unwrap();
    db.store("run t.parquet --on name --into found --emit golden").succeeds();
    let again = db.store("run t.parquet --on name --into found --emit golden --verbose");
    assert!(!again.stderr().contains("ALTER TABLE"), "{again}");

    let (dialect, equals) = match db.engine {
        Engine::Sqlite => (0, "IS"),
        Engine::Postgres => (1, "IS NOT DISTINCT FROM"),
        _ => (2, "<=>"),
    };
    let stored = columns_of(db, "found_golden");
    assert!(stored[0].to_lowercase().contains("int"), "{stored:?}");
    for (place, ((array, types, literals), column)) in cases.iter().zip(&stored[2..]).enumerate() {
        assert!(column.starts_with(&format!("c{place} {}", types[dialect])), "{} became {column}", array.data_type());
        let equal =
            literals.iter().enumerate().map(|(id, literal)| format!("id = {id} AND c{place} {equals} {literal}"));
        let unequal = format!("found_golden WHERE NOT ({})", equal.collect::<Vec<_>>().join(" OR "));
        assert_eq!(db.lines(&format!("id, c{place}"), &unequal), [""; 0], "{column} of {literals:?}");
    }
    assert_eq!(db.lines("COUNT(*)", "found_golden"), [ROWS.to_string()]);
}

fn an_incremental_run_tells_null_from_the_empty_text(db: &Database) {
    db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, note TEXT); INSERT INTO t VALUES (1, 'Tarn', NULL), (2, 'Orla', '')");
    db.store(STORE).succeeds();
    db.execute("UPDATE t SET note = CASE id WHEN 1 THEN '' END");
    db.store(&format!("{STORE} --incremental")).succeeds();
    assert_eq!(db.lines("id, note", "found_golden ORDER BY id"), ["1 ", "2 -"]);
}

fn the_columns_follow_the_types_of_the_source(db: &Database) {
    let moment = if db.engine == Engine::Postgres { "TIMESTAMP" } else { "DATETIME" };
    let before =
        ("rate DECIMAL(8,2), seen DATE, zip INTEGER, code VARCHAR(9)".to_owned(), "0.5, '2020-01-05', 2134, 'n/a'");
    let after = (
        format!("rate DECIMAL(8,4), seen {moment}, zip VARCHAR(9), code INTEGER"),
        "0.0049, '2020-01-05 10:30:00', '02134', 7",
    );
    for (round, (columns, values)) in [&before, &after, &before, &after].into_iter().enumerate() {
        db.execute(&format!(
            "DROP TABLE IF EXISTS t; CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(9), {columns});
             INSERT INTO t VALUES (1, 'Tarn', {values}), (2, 'Orla', NULL, NULL, NULL, NULL)"
        ));
        db.store(&format!("{STORE} {}", if round > 1 { "--incremental" } else { "" })).succeeds();
        assert_eq!(columns_of(db, "found_golden"), columns_of(db, "t"));
        let [stored, source] =
            ["found_golden", "t"].map(|table| db.lines("rate, seen, zip, code", &format!("{table} ORDER BY id")));
        assert_eq!(stored, source);
        if round == 0 {
            db.execute("CREATE INDEX own ON found_golden (zip); CREATE VIEW names AS SELECT name FROM found_golden");
        }
    }
    assert_eq!(db.lines("name", "names ORDER BY 1"), ["Orla", "Tarn"]);
    db.execute(if matches!(db.engine, Engine::MySql | Engine::MariaDb) {
        "DROP INDEX own ON found_golden"
    } else {
        "DROP INDEX own"
    });
}

fn a_type_that_cannot_follow_is_refused_and_the_result_stays(db: &Database) {
    db.execute(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, zip INTEGER); INSERT INTO t VALUES (1, 'Tarn', 2134)",
    );
    db.store(STORE).succeeds();
    let user = Reader::create(db, &["t"]);
    let url = if db.engine == Engine::Postgres {
        db.execute("CREATE VIEW zips AS SELECT zip FROM found_golden; ALTER TABLE t ALTER zip TYPE TEXT");
        &db.url
    } else {
        db.execute(&format!(
            "GRANT CREATE, SELECT, INSERT, DELETE ON {}.* TO {}; ALTER TABLE t MODIFY zip TEXT",
            db.name, user.role
        ));
        user.url.as_str()
    };
    db.execute("UPDATE t SET zip = '02134'");
    db.sandbox.textjoin(&format!("{STORE} --url {url}")).fails(FAILED, &["\"zip\"", "must change", "drop the table"]);
    assert_eq!([db.lines("zip", "found_golden"), db.lines("generation", "textjoin_jobs")], [["2134"], ["1"]]);
}

fn sums_are_exact(db: &Database) {
    db.sandbox.write("t.csv", "id,name,paid,vast\n1,Tarn,0.1,12345678901234567890.01\n2,TARN,0.2,0.01\n");
    db.store("run t.csv --on name --into filed --merge paid=sum,vast=sum").succeeds();
    assert_eq!(db.lines("paid, vast", "filed_golden WHERE paid = 0.3"), ["0.3 12345678901234567890.02"]);
    assert!(
        columns_of(db, "filed_golden")[2]
            .to_lowercase()
            .contains(["decimal", "numeric"][usize::from(matches!(db.engine, Engine::Postgres | Engine::Sqlite))])
    );
    db.sandbox.write("t.csv", "id,name,paid,vast\n1,Tarn,0.1,1\n2,TARN,0.0049,2\n");
    db.store("run t.csv --on name --into filed --merge paid=sum,vast=sum --incremental").succeeds();
    assert_eq!(db.lines("paid", "filed_golden WHERE vast = 3"), ["0.1049"]);

    db.execute(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, paid DECIMAL(4,2), big BIGINT);
         INSERT INTO t VALUES (1, 'Tarn', 99.11, 9223372036854775807), (2, 'TARN', 99.22, 2)",
    );
    db.store("run t --on name --into found --merge paid=sum,big=sum").succeeds();
    assert_eq!(db.lines("paid, big", "found_golden"), ["198.33 9223372036854775809"]);
}

fn any_header_becomes_a_column(db: &Database) {
    let long = "ü".repeat(70);
    let header = [
        "Size",
        "size",
        "kept_size",
        "CLUSTER_ID",
        "xmin",
        "textjoin_row",
        "a😀",
        &format!("{long}1"),
        &format!("{long}2"),
    ];
    let cells: Vec<String> = (0..header.len()).map(|place| format!("v{place}")).collect();
    db.sandbox.write("t.csv", format!("id,name,{}\n1,Tarn,{}\n", header.join(","), cells.join(",")));
    for flags in ["", "", "--incremental"] {
        db.store(&format!("run t.csv --on name --into found --emit golden {flags}")).succeeds();
    }
    let columns = columns_of(db, "found_golden");
    let names: Vec<String> =
        columns[2..].iter().map(|column| format!("\"{}\"", column.split(' ').next().unwrap())).collect();
    assert_eq!(db.lines(&format!("size, {}", names.join(", ")), "found_golden"), [format!("1 {}", cells.join(" "))]);
    assert_eq!(names[0], if db.engine == Engine::Postgres { "\"Size\"" } else { "\"kept_Size_2\"" });
}

fn a_wide_table_is_stored(db: &Database) {
    let line = |cell: fn(usize) -> String| (0..220).map(cell).collect::<Vec<_>>().join(",");
    let value = |place| match place {
        0 => "long é ".repeat(2000) + "end",
        _ if place % 2 == 0 => format!("é{place}"),
        _ => format!("the value number {place}"),
    };
    db.sandbox.write("t.csv", format!("id,name,{}\n1,Tarn,{}\n", line(|place| format!("c{place}")), line(value)));
    let mut urls = vec![db.url.clone()];
    let user = matches!(db.engine, Engine::MySql | Engine::MariaDb).then(|| Reader::create(db, &[]));
    if let Some(user) = &user {
        db.execute(&format!("GRANT CREATE, SELECT, INSERT, DELETE ON {}.* TO {}", db.name, user.role));
        urls.push(user.url.to_string());
    }
    for (place, url) in urls.iter().enumerate() {
        for _ in 0..2 {
            db.sandbox.textjoin(&format!("run t.csv --on name --into r{place} --emit golden --url '{url}'")).succeeds();
        }
        db.adopt_stored();
        assert_eq!(db.lines("c0, c218, c219", &format!("r{place}_golden")), [[0, 218, 219].map(value).join(" ")]);
    }
}

fn an_incremental_run_mends_merged_rows_that_are_stale_or_gone(db: &Database) {
    db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, n INTEGER); INSERT INTO t VALUES (1, 'Tarn', 1), (2, 'Orla', 2)");
    let run = |flags: &str| db.store(&format!("run t --on name --keep n --into found --incremental {flags}"));
    run("--emit golden").succeeds();
    db.execute("UPDATE t SET n = 3 WHERE id = 1");
    assert!(run("").stderr().contains("not kept current"));
    for damage in ["SELECT 1", "DELETE FROM found_golden WHERE n = 2", "DROP TABLE found_golden"] {
        db.execute(damage);
        run("--emit golden").succeeds();
        assert_eq!(db.lines("n", "found_golden ORDER BY n"), ["2", "3"], "{damage}");
    }
}

on_every_database!(
    every_type_comes_back_equal,
    every_type_of_parquet_gets_a_type_that_holds_it,
    an_incremental_run_tells_null_from_the_empty_text,
    the_columns_follow_the_types_of_the_source,
    sums_are_exact,
    any_header_becomes_a_column,
    a_wide_table_is_stored,
    an_incremental_run_mends_merged_rows_that_are_stale_or_gone,
);
on_every_server!(a_type_that_cannot_follow_is_refused_and_the_result_stays);
