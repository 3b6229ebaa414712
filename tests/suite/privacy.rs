//! No table that textjoin creates shows a role what the role cannot read in the source.

use crate::harness::{Database, Engine, FAILED, Reader, Review, Server, skip};

const USERS: &str = "CREATE TABLE users (id INTEGER PRIMARY KEY, name VARCHAR(20), password_hash VARCHAR(20));
    INSERT INTO users VALUES (1, 'Tarn Foods', 'hash-one'), (2, 'TARN FOODS', 'hash-two'), (3, 'Orla Tools', 'hash-three')";
const SHARED: [&str; 4] = ["textjoin_migrations", "textjoin_jobs", "textjoin_rows", "textjoin_index"];

fn store(source: &str, name: &str) -> String {
    format!("run {source} --on name --into {name} --merge name=longest")
}

/// The tables with values from a source that a role of Postgres can read.
fn readable(db: &Database, reader: &Reader) -> Vec<String> {
    let tables = format!(
        "pg_class WHERE relkind = 'r' AND relname ~ '^(found|textjoin_[^m])' \
         AND has_any_column_privilege('{}', oid, 'SELECT') ORDER BY 1",
        reader.role
    );
    db.lines("relname", &tables)
}

fn look_up(db: &Database, reader: &Reader, name: &str) -> Vec<String> {
    db.sandbox.textjoin(&format!("lookup {name} 'Orla Tools' --url {}", reader.url)).column("match_id")
}

#[test]
fn default_privileges_count_only_for_a_role_that_can_read_the_whole_source() {
    let policy = "ALTER TABLE users ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON users USING (id = 3)";
    let view = "CREATE VIEW v AS SELECT * FROM users";
    let cases = [
        ("users", "GRANT SELECT ON users TO {role}".to_owned(), true),
        ("v", format!("{view}; GRANT SELECT ON v TO {{role}}"), true),
        ("users", "SELECT 1".to_owned(), false),
        ("users", "GRANT SELECT (id, name) ON users TO {role}".to_owned(), false),
        ("users", format!("GRANT SELECT ON users TO {{role}}; {policy}"), false),
        ("v", format!("{view} WHERE current_user <> '{{role}}'; GRANT SELECT ON v TO {{role}}"), false),
        ("users.csv", "GRANT SELECT ON users TO {role}".to_owned(), false),
    ];
    let db = Database::create(Engine::Postgres);
    db.sandbox.write("users.csv", "id,name\n3,Orla Tools\n");
    let reader = Reader::create(&db, &[]);
    for (source, grants, is_insider) in cases {
        db.execute(
            &format!(
                "DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC; {USERS};
             {grants}; ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {{role}}, PUBLIC"
            )
            .replace("{role}", &reader.role),
        );
        let stored = db.store(&store(source, "found"));
        assert_eq!(readable(&db, &reader).len(), if is_insider { 8 } else { 0 }, "{grants}");
        assert!(stored.stderr().contains("default privileges do not apply"), "{stored}");
        if !is_insider {
            // A grant on the finished tables is meant, and outlasts the next run.
            db.execute(&format!("GRANT SELECT ON found, {} TO {}", SHARED.join(", "), reader.role));
            db.store(&store(source, "found")).succeeds();
        }
        assert_eq!(look_up(&db, &reader, "found"), ["3"]);
    }
}

#[test]
fn default_privileges_end_when_the_role_loses_the_source() {
    let db = Database::create(Engine::Postgres);
    db.execute(USERS);
    let reader = Reader::create(&db, &["users"]);
    db.execute(&format!("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {}", reader.role));
    for _ in 0..2 {
        db.store(&store("users", "found")).succeeds();
        assert!(readable(&db, &reader).contains(&"found_golden".to_owned()));
    }
    db.execute(&format!("REVOKE SELECT ON users FROM {}", reader.role));
    assert!(db.store(&format!("{} --incremental", store("users", "found"))).stderr().contains("no longer apply"));
    assert_eq!(readable(&db, &reader), [""; 0]);
}

fn the_role_of_lookup_sees_no_kept_value_and_no_other_result(db: &Database) {
    db.execute(USERS);
    for flags in ["", "--incremental"] {
        db.store(&format!("{} {flags}", store("users", "found"))).succeeds();
        db.execute("UPDATE users SET password_hash = CONCAT(password_hash, '!')");
    }
    let reader = Reader::create(db, &[&SHARED[..], &["found"]].concat());
    assert_eq!(look_up(db, &reader, "found"), ["3"]);
    let seen = [db.lines("content", "textjoin_rows"), db.lines("record", "textjoin_jobs")].concat().concat();
    assert!(seen.contains("Orla Tools") && !seen.contains("hash-"), "{seen}");
    assert_eq!(db.lines("password_hash", "found_golden WHERE id = 3"), ["hash-three!"]);

    let merged = |url: &str| {
        Review::start(&db.sandbox, &format!("--into found --url '{url}'")).fetch("GET /merged.csv", "").unwrap()
    };
    assert!(merged(&db.url).contains("hash-three!"));
    let without_kept = merged(reader.url.as_str());
    assert!(without_kept.contains("password_hash") && !without_kept.contains("hash-"), "{without_kept}");

    db.execute("CREATE TABLE patients (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO patients VALUES (1, 'Ann Lee')");
    db.textjoin(&store("patients", "ill")).fails(FAILED, &[&db.name, "textjoin_*", "schema of its own"]);
    assert_eq!(db.lines("name", "textjoin_jobs"), ["found"]);
    db.execute(&format!("GRANT SELECT ON patients TO {}", reader.role));
    db.store(&store("patients", "ill")).succeeds();
}

fn clean_drops_the_kept_values_of_a_dropped_result(db: &Database) {
    db.execute(USERS);
    db.store(&store("users", "found")).succeeds();
    let tables = match db.engine {
        Engine::Sqlite => "(SELECT name AS table_name FROM sqlite_schema) t WHERE".to_owned(),
        _ => format!("information_schema.tables WHERE '{}' IN (table_catalog, table_schema) AND", db.name),
    };
    let kept = || db.lines("table_name", &format!("{tables} table_name LIKE 'textjoin_kept%'")).len();
    db.execute("DROP TABLE found");
    assert_eq!(kept(), 1);
    db.store("clean").succeeds();
    assert_eq!(kept(), 0);
}

/// Membership holds for a whole server, so this has one of its own.
#[test]
fn a_role_that_reads_all_tables_gets_no_copy_of_rows_that_are_hidden_from_it() {
    let server = Server::start(Engine::Postgres, &[]);
    let db = server.database();
    if db.lines("rolname", "pg_roles WHERE rolname = 'pg_read_all_data'").is_empty() {
        skip("Postgres has the role pg_read_all_data since version 14");
    }
    db.execute(&format!("{USERS}; CREATE ROLE auditor LOGIN IN ROLE pg_read_all_data"));
    db.store(&store("users", "found")).succeeds();
    db.execute("ALTER TABLE users ENABLE ROW LEVEL SECURITY");
    db.textjoin(&store("users", "other")).fails(FAILED, &["auditor cannot read all of the sources"]);
    let joined = db.textjoin("join users --on name");
    assert!(joined.stderr().contains("auditor could read them") && joined.stderr().contains("in memory"), "{joined}");
}

fn a_grant_on_a_whole_database_opens_no_copy(db: &Database) {
    db.execute(USERS);
    let (work, reader) = (Database::create(db.engine), Reader::create(db, &[]));
    let role = &reader.role;
    db.execute(&format!("GRANT SELECT ON {}.* TO {role}; GRANT SELECT (id) ON users TO {role}", work.name));
    let commands = [
        format!("join users --on name --work-schema {}", work.name),
        format!("join users --on name --work-url {}", work.url),
        store("users", &format!("{}.found", work.name)),
    ];
    for command in &commands {
        db.textjoin(command).fails(FAILED, &[&db.name, "all of the sources"]);
    }
    work.execute("SELECT 1");
    db.execute(&format!("GRANT SELECT ON users TO {role}"));
    for command in &commands {
        db.textjoin(command).succeeds();
    }
    work.adopt_stored();
}

#[test]
fn a_grant_on_a_whole_database_opens_no_copy_on_mysql() {
    a_grant_on_a_whole_database_opens_no_copy(&Database::create(Engine::MySql));
}

#[test]
fn a_grant_on_a_whole_database_opens_no_copy_on_mariadb() {
    a_grant_on_a_whole_database_opens_no_copy(&Database::create(Engine::MariaDb));
}

on_every_database!(clean_drops_the_kept_values_of_a_dropped_result);
on_every_server!(the_role_of_lookup_sees_no_kept_value_and_no_other_result);
