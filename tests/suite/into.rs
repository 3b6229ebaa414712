//! `--into`: the tables, their types, and what is refused.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::harness::{Database, Engine, FAILED, REFUSED, Sandbox, Table, USAGE, binary};

fn vendors() -> Table {
    Table::of_names(["Tarn Foods Ltd", "Orla Tools", "TARN FOODS", "Norvik Data", "Orla Tools, Inc."])
}

fn the_tables_hold_what_the_command_would_print(db: &Database) {
    db.load("vendors", &Table::messy(3));
    let printed = db.textjoin("run vendors --on name").records();
    assert_eq!(db.store("run vendors --on name --into found").stdout(), "");
    let mut expected: Vec<_> =
        printed.iter().map(|row| (row["id"].parse::<i64>().unwrap(), &row["cluster_id"])).collect();
    expected.sort();
    let expected: Vec<_> = expected.iter().map(|(id, cluster)| format!("vendors {id} {cluster}")).collect();
    assert_eq!(db.lines("source, f.id, cluster_id", "vendors v JOIN found f ON f.id = v.id ORDER BY v.id"), expected);

    let canonical = "found f JOIN found c ON c.id = f.canonical_id AND c.source = f.canonical_source
                     WHERE c.cluster_id = f.cluster_id AND c.canonical_id = c.id";
    assert_eq!(db.lines("COUNT(*)", canonical), [printed.len().to_string()]);
    let pairs = |table: &str| db.lines("left_id, right_id", &format!("{table} ORDER BY left_id, right_id"));
    let spaced =
        |command: &str| db.textjoin(command).id_pairs().iter().map(|pair| pair.replace('-', " ")).collect::<Vec<_>>();
    let dashed = |pairs: Vec<String>| pairs.iter().map(|pair| pair.replace('-', " ")).collect::<Vec<_>>();
    assert_eq!(dashed(pairs("found_pairs")), spaced("run vendors --on name --emit pairs"));
    db.store("join vendors --on name --into near").succeeds();
    assert_eq!(dashed(pairs("near_pairs")), spaced("join vendors --on name"));
    assert!(db.store("join vendors --on name --into near").stderr().contains("0 new pairs, 0 vanished"));
    db.store("join vendors --on name --into near --phi 1").fails(REFUSED, &["pairs", "--max-change"]);
    db.store("join vendors --on name --into found").fails(USAGE, &["`run`", "another name"]);
    db.textjoin("lookup near Tarn").fails(USAGE, &["no stored result near"]);
}

fn ids_keep_their_type(db: &Database) {
    let uuids = ["'00000000-0000-0000-0000-00000000000a'", "'00000000-0000-0000-0000-00000000000b'"];
    let mut keys = vec![
        ("VARCHAR(9)", ["'007'", "'o''k\\'"]),
        ("DECIMAL(24,0)", ["1", "123456789012"]),
        ("DATE", ["'2020-01-02'", "'2021-03-04'"]),
    ];
    keys.extend(match db.engine {
        Engine::Postgres => vec![("UUID", uuids), ("BYTEA", ["'\\x00ff'", "'\\x01'"]), ("SMALLINT", ["-1", "2"])],
        Engine::Sqlite => vec![("BLOB", ["X'00ff'", "X'01'"]), ("", ["1", "'b'"])],
        _ => vec![
            ("BINARY(2)", ["X'00ff'", "X'0100'"]),
            ("BIGINT UNSIGNED", ["1", "18446744073709551615"]),
            ("VARCHAR(300) CHARACTER SET latin1", ["'é'", "'b'"]),
        ],
    });
    for (place, (declared, [a, b])) in keys.into_iter().enumerate() {
        db.execute(&format!(
            "CREATE TABLE t{place} (k {declared} PRIMARY KEY, name TEXT); INSERT INTO t{place} VALUES ({a}, 'Tarn'), ({b}, 'TARN')"
        ));
        for _ in 0..2 {
            db.store(&format!("run t{place} --on name --into r{place}")).succeeds();
            db.store(&format!("join t{place} --on name --into j{place}")).succeeds();
        }
        let joined = format!("t{place} JOIN r{place} ON id = k JOIN j{place}_pairs ON left_id = canonical_id");
        assert_eq!(db.lines("COUNT(*)", &joined), ["2"], "{declared}");
        let type_of = |table: &str, column: &str| {
            match db.engine {
            Engine::Sqlite => db.lines("type", &format!("pragma_table_info('{table}') WHERE name = '{column}'")),
            Engine::Postgres => db.lines("pg_typeof(COLUMN)".replace("COLUMN", column).as_str(), &format!("{table} LIMIT 1")),
            _ => db.lines(
                "column_type, collation_name",
                &format!("information_schema.columns WHERE table_schema = DATABASE() AND table_name = '{table}' AND column_name = '{column}'"),
            ),
        }
        };
        assert_eq!(type_of(&format!("r{place}"), "id"), type_of(&format!("t{place}"), "k"));
    }
    db.store("run t0 t1 --on name --into mixed").succeeds();
    assert_eq!(db.lines("id", "mixed WHERE source = 't1' AND id = '1'"), ["1"]);
    db.store("run t0 --on name --into r1 --max-change 1").fails(FAILED, &["type", "r1.id"]);
}

fn a_file_is_stored_at_the_url_under_any_name(db: &Database) {
    db.sandbox.write(
        "odd.jsonl",
        "{\"id\":\"a'\\\\\",\"name\":\"Tarn 😀\\u0000 Foods\"}\n{\"id\":\"007\",\"name\":\"TARN FOODS\"}\n",
    );
    let name = r#"'"Odd `"" Name."'"#;
    for flags in ["", "--incremental"] {
        db.store(&format!("run odd.jsonl --on name --into {name} {flags}")).succeeds();
    }
    assert_eq!(db.lines("id, cluster_id", r#""Odd `"" Name." ORDER BY id"#), ["007 1", "a'\\ 1"]);
    assert_eq!(db.lines("right_text", r#""Odd `"" Name._pairs""#), ["Tarn 😀␀ Foods"]);
    assert_eq!(db.textjoin(&format!("lookup {name} 'tarn foods'")).records().len(), 2);
    db.store(&format!("run odd.jsonl --into {}", "n".repeat(56))).fails(USAGE, &["55 bytes"]);
    db.store("run odd.jsonl --into textjoin_jobs").fails(USAGE, &["textjoin_"]);
}

fn views_survive_and_other_tables_are_refused(db: &Database) {
    db.load("vendors", &vendors());
    db.execute("CREATE TABLE mine_pairs (a INT); INSERT INTO mine_pairs VALUES (7)");
    for name in ["vendors", "VENDORS", "mine"] {
        db.textjoin(&format!("run vendors --into {name}")).fails(FAILED, &["did not create"]);
    }
    assert_eq!(db.lines("a", "mine_pairs"), ["7"]);

    db.store("run vendors --into found").succeeds();
    db.execute("CREATE VIEW twins AS SELECT id FROM found WHERE id <> canonical_id; INSERT INTO vendors VALUES (6, 'NORVIK DATA')");
    db.store("run vendors --into found").succeeds();
    assert_eq!(db.lines("id", "twins ORDER BY id"), ["3", "5", "6"]);

    // A table that the user has renamed is theirs, though it has our comment.
    db.execute("DROP VIEW twins; ALTER TABLE found RENAME TO backup");
    db.textjoin("run vendors --into backup").fails(FAILED, &["did not create"]);
    assert!(db.textjoin("clean --dry-run").stderr().contains("dropped result"));
    assert_eq!(db.lines("COUNT(*)", "textjoin_rows"), ["6"]);
    db.textjoin("clean").succeeds();
    assert_eq!(["textjoin_rows", "backup"].map(|table| db.lines("COUNT(*)", table)), [["0"], ["6"]]);
}

fn an_empty_source_is_refused_and_the_stored_result_stays(db: &Database) {
    db.load("vendors", &vendors());
    db.store("run vendors --into found").succeeds();
    let stored = db.lines("id, cluster_id", "found ORDER BY id");
    db.execute("DELETE FROM vendors");
    for flags in ["", "--incremental", "--max-change 99%"] {
        db.textjoin(&format!("run vendors --into found {flags}")).fails(REFUSED, &["5 of the 5", "--max-change 100%"]);
    }
    assert_eq!(db.lines("id, cluster_id", "found ORDER BY id"), stored);
    db.store("run vendors --into found --max-change 1").succeeds();
    assert_eq!(db.lines("retired_id, successor_id", "found_retired ORDER BY retired_id"), ["1 -", "2 -", "3 -"]);
}

fn a_newer_format_is_refused_and_not_touched(db: &Database) {
    db.load("vendors", &vendors());
    db.store("run vendors --into found").succeeds();
    db.execute("INSERT INTO textjoin_migrations VALUES (99)");
    for command in ["run vendors --into found", "run vendors --into other", "lookup found Tarn"] {
        db.textjoin(command).fails(FAILED, &["newer textjoin", "format 99"]);
    }
    assert_eq!(db.lines("generation", "textjoin_jobs"), ["1"]);
}

fn the_second_of_two_runs_is_refused(db: &Database) {
    db.sandbox.load("vendors", &vendors());
    db.store("run vendors.csv --into found").succeeds();
    // This one has claimed the name, and waits for its rows.
    let mut command = Command::new(binary());
    command.args(["run", "vendors=-", "--on", "name", "--into", "found", "--verbose", "--url", &db.url]);
    let mut slow = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(slow.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line == "ROLLBACK;"));
    let quick = db.textjoin("run vendors.csv --into found");
    std::io::Write::write_all(&mut slow.stdin.take().unwrap(), &vendors().delimited(b',')).unwrap();
    let (said, status) = (log.collect::<String>(), slow.wait().unwrap().code());
    if db.engine == Engine::Sqlite {
        quick.succeeds();
        assert!(status == Some(REFUSED) && said.contains("another run"), "{said}");
    } else {
        quick.fails(REFUSED, &["another run"]);
        assert_eq!(status, Some(0), "{said}");
    }
    assert_eq!([db.lines("generation", "textjoin_jobs"), db.lines("COUNT(*)", "found")], [["2"], ["5"]]);
}

fn rights_are_checked_first_and_the_documented_ones_suffice(db: &Database) {
    let user = &db.name;
    let (create, grant, drop) = match db.engine {
        Engine::Postgres => (
            format!("CREATE ROLE {user} LOGIN PASSWORD 'pw'; REVOKE CREATE ON SCHEMA public FROM PUBLIC"),
            format!("GRANT USAGE, CREATE ON SCHEMA public TO {user}"),
            format!("DROP OWNED BY {user}; DROP ROLE {user}"),
        ),
        _ => (
            format!("CREATE USER {user} IDENTIFIED BY 'pw'"),
            format!("GRANT CREATE, SELECT, INSERT, DELETE ON {user}.* TO {user}"),
            format!("DROP USER {user}"),
        ),
    };
    db.load("vendors", &vendors());
    db.execute(&format!("{create}; GRANT SELECT ON vendors TO {user}"));
    let mut url = url::Url::parse(&db.url).unwrap();
    url.set_username(user).and(url.set_password(Some("pw"))).unwrap();
    let run =
        |flags: &str| db.sandbox.textjoin(&format!("run vendors --into found --work-url sqlite: --url {url} {flags}"));
    let refused = run("--verbose");
    assert!(!refused.fails(FAILED, &["cannot write", "Grant"]).contains("tokens"), "{refused}");
    db.execute(&grant);
    for flags in ["", "", "--incremental"] {
        run(flags).succeeds();
    }
    db.adopt_stored();
    db.execute(&drop);
}

on_every_database!(
    the_tables_hold_what_the_command_would_print,
    ids_keep_their_type,
    a_file_is_stored_at_the_url_under_any_name,
    views_survive_and_other_tables_are_refused,
    an_empty_source_is_refused_and_the_stored_result_stays,
    a_newer_format_is_refused_and_not_touched,
    the_second_of_two_runs_is_refused,
);
on_every_server!(rights_are_checked_first_and_the_documented_ones_suffice);

#[test]
fn storing_needs_a_database_that_is_there() {
    let sandbox = Sandbox::new();
    sandbox.load("vendors", &vendors());
    sandbox.textjoin("run vendors.csv --into found").fails(USAGE, &["--url"]);
    sandbox.textjoin("run vendors.csv --into found --url sqlite://new.db").fails(USAGE, &["no file", "empty file"]);
    assert!(!sandbox.path("new.db").exists());
    sandbox.textjoin("run vendors.csv --incremental").fails(USAGE, &["--into"]);
    sandbox.write("new.db", "");
    sandbox.textjoin("run vendors.csv --into found --url sqlite://new.db -o new.db").fails(USAGE, &["would replace"]);
    assert_eq!(
        sandbox.textjoin("run vendors.csv --into found --url sqlite://new.db --format csv").duplicates(),
        ["1 3", "2 5"]
    );
}

#[test]
fn a_crowd_of_equal_rows_is_listed_once_among_the_pairs() {
    let db = Database::sqlite();
    db.load("sales", &Table::of_names(["Cash Sale"; 500].into_iter().chain(["CASH SALE."])));
    // Every pair would be printed. That is refused, and nothing is stored.
    db.textjoin("run sales --into found --emit pairs --max-pairs 1000").fails(REFUSED, &["--max-pairs"]);
    assert!(db.store("run sales --into found --max-pairs 1000").stderr().contains("the first stands for all"));
    assert_eq!(db.lines("left_id, right_id", "found_pairs"), ["1 501"]);
    assert_eq!(db.lines("COUNT(*)", "found WHERE cluster_id = 1"), ["501"]);
}

#[test]
fn row_numbers_are_refused_for_a_table_and_warned_of_for_a_file() {
    let db = Database::sqlite();
    db.execute("CREATE TABLE loose (name TEXT)");
    db.textjoin("run loose --into found").fails(USAGE, &["row numbers", "--id"]);
    db.sandbox.write("loose.csv", "name\nTarn\n");
    assert!(db.store("run loose.csv --into found").stderr().contains("row numbers"));
}

#[test]
fn a_composite_id_does_not_change_with_the_other_rows() {
    let db = Database::sqlite();
    for rows in ["1,2,Tarn\n", "1,2,Tarn\nX1,2,Orla\n"] {
        db.sandbox.write("pairs.csv", format!("a,b,name\n{rows}"));
        db.store("run pairs.csv --id a,b --on name --into found --incremental").succeeds();
    }
    assert_eq!(db.lines("id", "found ORDER BY cluster_id"), ["[1,2]", r#"["X1",2]"#]);
}
