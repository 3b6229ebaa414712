//! Tables as they are found in use: their names, kinds, types, collations and servers' modes.
//! Keys and quoted names are in `keys.rs`.

use crate::harness::{Database, Engine, Server, Table, USAGE};

const ROWS: &str = "VALUES (1, 'Tarn Foods'), (2, 'TARN FOODS'), (3, 'Orla Tools')";

/// Whether the driver reads the rows or SQL copies them.
#[track_caller]
fn assert_pairs(db: &Database, arguments: &str, expected: &[&str]) {
    for flags in ["", "--in-database"] {
        assert_eq!(db.textjoin(&format!("join {arguments} {flags}")).id_pairs(), expected, "{arguments} {flags}");
    }
}

/// The table `names` gives the output of a file of these rows.
#[track_caller]
fn assert_as_from_a_file(db: &Database, table: &Table, flags: &str) {
    db.sandbox.load("names", table);
    let expected = db.sandbox.textjoin(&format!("join names.csv --on name {flags}"));
    assert!(!expected.pairs().is_empty());
    assert_eq!(db.textjoin(&format!("join names --on name {flags}")).stdout(), expected.stdout());
}

fn insert(db: &Database, names: &[&str]) {
    let rows: Vec<String> = (1..).zip(names).map(|(id, name)| format!("({id}, '{name}')")).collect();
    db.execute(&format!("INSERT INTO names VALUES {}", rows.join(", ")));
}

fn the_longest_names(db: &Database) {
    let [table, key, text] = ["T", "k", "n"].map(|letter| letter.repeat(63));
    db.execute(&format!(
        r#"CREATE TABLE "{table}" ({key} INTEGER PRIMARY KEY, {text} TEXT); INSERT INTO "{table}" {ROWS}"#
    ));
    assert_pairs(db, &format!("{table} --keep {text}"), &["1-2"]);
}

fn reserved_words_and_our_own_aliases(db: &Database) {
    db.execute(&format!(
        r#"CREATE TABLE "group" (c1 INTEGER PRIMARY KEY, "from" TEXT); INSERT INTO "group" {ROWS};
           CREATE TABLE source_rows (original INTEGER PRIMARY KEY, c0 TEXT); INSERT INTO source_rows {ROWS}"#
    ));
    assert_pairs(db, "group", &["1-2"]);
    assert_pairs(db, "source_rows", &["1-2"]);
}

fn a_name_matches_in_another_case_but_not_with_other_accents(db: &Database) {
    db.execute(&format!(r#"CREATE TABLE "Cafés" ("Id" INTEGER PRIMARY KEY, "Name" TEXT); INSERT INTO "Cafés" {ROWS}"#));
    assert_pairs(db, "cafés --on name", &["1-2"]);
    db.textjoin("join cafes").fails(USAGE, &["no table", "Cafés"]);
    if db.engine != Engine::Sqlite {
        db.execute(
            r#"CREATE TABLE "cafés" (id INTEGER PRIMARY KEY, name TEXT);
               INSERT INTO "cafés" VALUES (7, 'Tarn'), (8, 'Tarn')"#,
        );
        assert_pairs(db, "Cafés", &["1-2"]);
        assert_pairs(db, "cafés", &["7-8"]);
    }
}

fn views_and_partitions(db: &Database) {
    let table = "CREATE TABLE names (id INTEGER PRIMARY KEY, name TEXT)";
    db.execute(&match db.engine {
        Engine::Spark => unreachable!("no test for Spark"),
        Engine::Postgres => format!(
            "{table} PARTITION BY RANGE (id);
             CREATE TABLE low PARTITION OF names FOR VALUES FROM (0) TO (2);
             CREATE TABLE high PARTITION OF names DEFAULT"
        ),
        Engine::MySql | Engine::MariaDb => format!("{table} PARTITION BY HASH (id) PARTITIONS 2"),
        Engine::Sqlite => format!("{table} WITHOUT ROWID"),
    });
    db.execute(&format!("INSERT INTO names {ROWS}; CREATE VIEW shown AS SELECT id, LOWER(name) AS name FROM names"));
    assert_pairs(db, "names", &["1-2"]);
    assert_pairs(db, "shown", &["1-2"]);
    if db.engine == Engine::Postgres {
        db.execute("CREATE MATERIALIZED VIEW kept AS SELECT * FROM names");
        assert_pairs(db, "kept", &["1-2"]);
    }
}

fn no_primary_key(db: &Database) {
    db.execute(&format!("CREATE TABLE names (code INTEGER, name TEXT); INSERT INTO names {ROWS}"));
    for flags in ["", "--in-database"] {
        let outcome = db.textjoin(&format!("join names {flags}"));
        assert_eq!(outcome.pairs().len(), 1);
        assert!(outcome.stderr().contains("no primary key"), "{outcome}");
    }
    assert_pairs(db, "names --id code", &["1-2"]);
}

/// A type, a value of it in SQL, and that value as it is printed.
fn column_types(engine: Engine) -> Vec<[&'static str; 3]> {
    let mut types = vec![
        ["SMALLINT", "-7", "-7"],
        ["DECIMAL(9, 2)", "12.25", "12.25"],
        ["DOUBLE PRECISION", "0.1", "0.1"],
        ["CHAR(8)", "'ab'", "ab"],
        ["DATE", "'2024-02-29'", "2024-02-29"],
        ["TIME", "'23:59:01'", "23:59:01"],
        ["TIMESTAMP", "'2024-02-29 23:59:01'", "2024-02-29 23:59:01"],
        ["JSON", r#"'{"a": 1}'"#, r#"{"a": 1}"#],
        ["TEXT", "NULL", ""],
    ];
    types.extend(match engine {
        Engine::Spark => unreachable!("no test for Spark"),
        Engine::Postgres => vec![
            ["BOOLEAN", "TRUE", "true"],
            ["BYTEA", r"'\x00ff'", "00ff"],
            ["JSONB", r#"'{"a":1}'"#, r#"{"a": 1}"#],
            ["TEXT[]", "'{a,b}'", "{a,b}"],
            ["TIMESTAMPTZ", "'2024-02-29 12:00+01'", "2024-02-29 11:00:00+00"],
            ["INTERVAL", "'2 days'", "2 days"],
            ["INET", "'192.0.2.0/24'", "192.0.2.0/24"],
            ["BIT(3)", "B'101'", "101"],
            ["POINT", "'(1,2)'", "(1,2)"],
        ],
        Engine::MySql | Engine::MariaDb => vec![
            ["BOOLEAN", "TRUE", "1"],
            ["BLOB", "X'00ff'", "00ff"],
            ["BIT(3)", "B'101'", "5"],
            ["YEAR", "2024", "2024"],
            ["DATETIME(3)", "'2024-02-29 23:59:01.5'", "2024-02-29 23:59:01.500"],
            ["ENUM('new', 'old')", "'old'", "old"],
            ["SET('a', 'b')", "'a,b'", "a,b"],
            ["POINT", "POINT(0, 2)", "00000000010100000000000000000000000000000000000040"],
        ],
        Engine::Sqlite => vec![["BOOLEAN", "TRUE", "1"], ["BLOB", "X'00ff'", "00ff"], ["", "'any'", "any"]],
    });
    types
}

fn every_common_column_type_is_kept(db: &Database) {
    let types = column_types(db.engine);
    let listed = |spell: &dyn Fn(usize) -> String| (0..types.len()).map(spell).collect::<Vec<_>>().join(",");
    let (columns, values) = (listed(&|n| format!("v{n} {}", types[n][0])), listed(&|n| types[n][1].to_owned()));
    db.execute(&format!(
        "CREATE TABLE names (id INTEGER PRIMARY KEY, name TEXT, {columns});
         INSERT INTO names VALUES (1, 'Tarn', {values}), (2, 'Tarn', {values})"
    ));
    for flags in ["", "--in-database"] {
        let kept = listed(&|n| format!("v{n}"));
        let records = db.textjoin(&format!("join names --on name --keep {kept} {flags}")).records();
        for (n, [declared, _, printed]) in types.iter().enumerate() {
            assert_eq!(records[0][&format!("left_v{n}")], *printed, "{declared} {flags}");
        }
    }
}

fn keys_of_dates_decimals_and_bytes(db: &Database) {
    let bytes = match db.engine {
        Engine::Postgres => ("BYTEA", [r"'\x00ff'", r"'\xfe0a'"], "00ff-fe0a"),
        _ => (if db.engine == Engine::Sqlite { "BLOB" } else { "BINARY(2)" }, ["X'00ff'", "X'fe0a'"], "00ff-fe0a"),
    };
    let dates = ("DATE", ["'2023-12-31'", "'2024-01-01'"], "2023-12-31-2024-01-01");
    for (n, (declared, [a, b], pair)) in
        [bytes, dates, ("DECIMAL(5, 2)", ["1.25", "2.75"], "1.25-2.75")].into_iter().enumerate()
    {
        db.execute(&format!(
            "CREATE TABLE t{n} (code {declared} PRIMARY KEY, name TEXT); INSERT INTO t{n} VALUES ({b}, 'Tarn'), ({a}, 'Tarn')"
        ));
        assert_pairs(db, &format!("t{n}"), &[pair]);
    }
}

/// In a composite key, SQL builds an array of the columns, which must take bytes too.
fn a_composite_key_with_bytes(db: &Database) {
    let (declared, value) = match db.engine {
        Engine::Postgres => ("BYTEA", r"'\x00ff'"),
        Engine::Sqlite => ("BLOB", "X'00ff'"),
        _ => ("BINARY(2)", "X'00ff'"),
    };
    db.execute(&format!(
        "CREATE TABLE names (shop {declared}, line INTEGER, name TEXT, PRIMARY KEY (shop, line));
         INSERT INTO names VALUES ({value}, 1, 'Tarn'), ({value}, 2, 'Tarn')"
    ));
    assert_pairs(db, "names", &[r#"["00ff",1]-["00ff",2]"#]);
}

const ACCENTED: [&str; 6] = ["Café Müller", "CAFÉ MÜLLER", "Cafe Muller ", "Straße Ærø", "Strasse Ærø", "Cafe Mueller"];

fn a_collation_that_merges_texts_changes_nothing(db: &Database) {
    let declared = match db.engine {
        Engine::Spark => unreachable!("no test for Spark"),
        Engine::Postgres => {
            db.execute("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)");
            "TEXT COLLATE loose"
        }
        Engine::MySql | Engine::MariaDb => {
            db.execute(&format!("ALTER DATABASE {} CHARACTER SET latin1 COLLATE latin1_german1_ci", db.name));
            "VARCHAR(40)"
        }
        Engine::Sqlite => "TEXT COLLATE NOCASE",
    };
    db.execute(&format!("CREATE TABLE names (id INTEGER PRIMARY KEY, name {declared})"));
    insert(db, &ACCENTED);
    assert_as_from_a_file(db, &Table::of_names(ACCENTED), "--phi 0.1");

    db.execute(&format!(
        "CREATE TABLE codes (code {declared}, name {declared}); INSERT INTO codes VALUES ('a', 'Tarn'), ('A', 'TARN')"
    ));
    assert_pairs(db, "codes --id code --on name", &["A-a"]);
}

#[test]
fn postgres_in_latin1() {
    let server = Server::start(Engine::Postgres, &[]);
    server.ask("ALTER DATABASE template1 IS_TEMPLATE false").unwrap();
    server.ask("DROP DATABASE template1").unwrap();
    server.ask("CREATE DATABASE template1 TEMPLATE template0 ENCODING 'LATIN1' LC_COLLATE 'C' LC_CTYPE 'C'").unwrap();
    let db = server.database();
    assert_eq!(db.strings("SHOW server_encoding"), ["LATIN1"]);
    db.execute("CREATE TABLE names (id INTEGER PRIMARY KEY, name TEXT)");
    insert(&db, &ACCENTED);
    assert_as_from_a_file(&db, &Table::of_names(ACCENTED), "--phi 0.1");
}

fn four_byte_characters(db: &Database) {
    let table = Table::of_names(["𠮷野家 𠀋𠀌", "𠮷野家 𠀋𠀍", "𠀋𠀌 😀 Tarn", "𠀋𠀍 😁 Tarn", "𐐀𐐁𐐂", "𐐨𐐩𐐪"]);
    db.load("names", &table);
    assert_as_from_a_file(db, &table, "--phi 0.1");
}

fn nul_is_a_separator(db: &Database) {
    let text = match db.engine {
        Engine::Spark => unreachable!("no test for Spark"),
        // Its texts cannot hold one, but a file that it joins can.
        Engine::Postgres => {
            db.sandbox.load("names", &Table::of_names(["Tarn\0Foods", "Tarn Foods", "Tarn"]));
            let outcome = db.sandbox.textjoin(&format!("join names.csv --phi 0.99 --work-url {}", db.url));
            return assert_eq!(outcome.id_pairs(), ["1-2"]);
        }
        Engine::Sqlite => "'Tarn' || CHAR(0) || 'Foods'",
        Engine::MySql | Engine::MariaDb => "CONCAT('Tarn', CHAR(0 USING utf8mb4), 'Foods')",
    };
    db.execute(&format!(
        "CREATE TABLE names (id INTEGER PRIMARY KEY, name TEXT);
         INSERT INTO names VALUES (1, {text}), (2, 'Tarn Foods'), (3, 'Tarn')"
    ));
    assert_pairs(db, "names --phi 0.99", &["1-2"]);
}

on_every_database!(
    the_longest_names,
    reserved_words_and_our_own_aliases,
    a_name_matches_in_another_case_but_not_with_other_accents,
    views_and_partitions,
    no_primary_key,
    every_common_column_type_is_kept,
    keys_of_dates_decimals_and_bytes,
    a_composite_key_with_bytes,
    a_collation_that_merges_texts_changes_nothing,
    four_byte_characters,
    nul_is_a_separator,
);

fn check_server_modes(engine: Engine, keys_required: &str) {
    let server = Server::start(engine, &[keys_required, "--autocommit=0"]);
    let db = server.database();
    let table = Table::messy(1);
    db.load("names", &table);
    server.ask("SET GLOBAL sql_select_limit = 5").unwrap();
    for mode in ["ANSI_QUOTES,NO_BACKSLASH_ESCAPES", "ANSI,TRADITIONAL,ONLY_FULL_GROUP_BY", ""] {
        server.ask(&format!("SET GLOBAL sql_mode = '{mode}'")).unwrap();
        for flags in ["--phi 0.5", "--phi 0.5 --in-database --block region", "--phi 0.5 --sample 16 --top 3"] {
            db.sandbox.load("names", &table);
            let expected =
                db.sandbox.textjoin(&format!("join names.csv --on name {}", flags.replace("--in-database", "")));
            let found = db.textjoin(&format!("join names --on name {flags}"));
            assert!(!expected.pairs().is_empty());
            assert_eq!(found.stdout(), expected.stdout(), "{mode} {flags}");
        }
    }
}

#[test]
fn mysql_in_other_modes() {
    check_server_modes(Engine::MySql, "--sql-require-primary-key=ON");
}

#[test]
fn mariadb_in_other_modes() {
    check_server_modes(Engine::MariaDb, "--innodb-force-primary-key=ON");
}
