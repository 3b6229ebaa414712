//! Reaching a server: TLS, variables, sockets, poolers, locks and restarts.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use url::Url;

use crate::harness::{Database, Engine, FAILED, Outcome, Sandbox, Server, Table, USAGE};

const NAMES: &str = "CREATE TABLE names (id INTEGER PRIMARY KEY, name TEXT);
     INSERT INTO names VALUES (1, 'Tarn Foods'), (2, 'TARN FOODS'), (3, 'Orla Tools')";

#[track_caller]
fn assert_joined(outcome: &Outcome) {
    assert_eq!(outcome.id_pairs(), ["1-2"]);
}

/// The certificate names `localhost`, so the same server as `127.0.0.1` is the wrong host.
fn check_tls(server: &Server, db: &Database, [mode, authority]: [&str; 2], [require, by_ca, in_full]: [&str; 3]) {
    let join = |host: &str, options: String| {
        let url = db.url.replace("127.0.0.1", host);
        db.sandbox.textjoin(&format!("join names --jobs 1 --url '{url}?{options}'"))
    };
    let [right, wrong, absent] =
        ["ca.pem", "other-ca.pem", "absent.pem"].map(|file| format!("{authority}={}", server.path(file)));
    assert_joined(&join("localhost", format!("{mode}={in_full}&{right}")));
    assert_joined(&join("127.0.0.1", format!("{mode}={by_ca}&{right}")));
    assert_joined(&join("127.0.0.1", format!("{mode}={require}")));
    join("127.0.0.1", format!("{mode}={in_full}&{right}")).fails(FAILED, &["certificate", "not valid for name"]);
    for options in [
        format!("{mode}={in_full}&{wrong}"),
        format!("{mode}={in_full}"),
        format!("{mode}={require}&{wrong}"),
        wrong.clone(),
    ] {
        join("localhost", options).fails(FAILED, &["certificate", authority]);
    }
    join("localhost", format!("{mode}={in_full}&{absent}")).fails(USAGE, &["absent.pem"]);
    join("localhost", format!("{mode}=verify")).fails(USAGE, &["verify"]);
}

#[test]
fn postgres_verifies_tls() {
    let server = Server::start(Engine::Postgres, &[]);
    let db = server.database();
    db.execute(NAMES);
    check_tls(&server, &db, ["sslmode", "sslrootcert"], ["require", "verify-ca", "verify-full"]);

    let command = format!("join names --url {}", db.url.replace("127.0.0.1", "localhost"));
    let trusting = |authority: &str| {
        db.sandbox.textjoin_with_env(&command, &[("PGSSLMODE", "require"), ("PGSSLROOTCERT", authority)])
    };
    assert_joined(&trusting(&server.path("ca.pem")));
    trusting(&server.path("other-ca.pem")).fails(FAILED, &["certificate"]);
    trusting("system").fails(FAILED, &["certificate"]);
}

fn check_mysql_tls_and_socket(engine: Engine) {
    let server = Server::start(engine, &[]);
    let db = server.database();
    db.execute(NAMES);
    check_tls(&server, &db, ["ssl-mode", "ssl-ca"], ["REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"]);
    let url = format!("mysql://root:{}@/{}?socket={}", Server::PASSWORD, db.name, server.path("socket"));
    assert_joined(&db.sandbox.textjoin(&format!("join names --url '{url}'")));
}

#[test]
fn mysql_verifies_tls_and_has_a_socket() {
    check_mysql_tls_and_socket(Engine::MySql);
}

#[test]
fn mariadb_verifies_tls_and_has_a_socket() {
    check_mysql_tls_and_socket(Engine::MariaDb);
}

#[test]
fn an_option_that_would_have_no_effect_is_refused() {
    let sandbox = Sandbox::new();
    // Nothing answers here, should the option be let through.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let place = format!("app:hunter2@{}/shop", listener.local_addr().unwrap());
    for (scheme, option, word) in [
        ("postgres", "sslmod=verify-full", "\"sslmode\"?"),
        ("postgres", "SSLMODE=verify-full", "\"sslmode\"?"),
        ("postgres", "channel_binding=require", "channel_binding"),
        ("mysql", "ssl_mode=VERIFY_CA", "\"ssl-mode\"?"),
        ("mysql", "tls=true", "ssl-mode"),
    ] {
        let outcome = sandbox.textjoin(&format!("join names --url '{scheme}://{place}?{option}'"));
        assert!(!outcome.fails(USAGE, &[word]).contains("hunter2"));
    }
    for variable in [("PGSSLMODE", "verify_full"), ("PGSSLCRL", "revoked.pem"), ("PGPORT", "five")] {
        let command = format!("join names --url postgres://{place}");
        sandbox.textjoin_with_env(&command, &[variable]).fails(USAGE, &[variable.0]);
    }
}

#[test]
fn postgres_takes_variables_a_password_file_and_a_socket() {
    let server = Server::start(Engine::Postgres, &[]);
    server.ask(NAMES).unwrap();
    let (sandbox, port, socket) = (Sandbox::new(), server.port.to_string(), server.path(""));
    let join = |url: &str, variables: &[(&str, &str)]| {
        sandbox.textjoin_with_env(&format!("join names --url '{url}'"), variables)
    };
    for host in ["127.0.0.1", &socket] {
        let place = [("PGHOST", host), ("PGPORT", &port), ("PGDATABASE", "postgres")];
        let login = [("PGUSER", "postgres"), ("PGPASSWORD", Server::PASSWORD)];
        assert_joined(&join("postgres://", &[&place[..], &login].concat()));
    }
    assert_joined(&join(&format!("postgres://postgres:{}@/postgres?host={socket}&port={port}", Server::PASSWORD), &[]));

    let file = sandbox.path("pgpass");
    sandbox.write("pgpass", format!("localhost:{port}:postgres:postgres:{}\n", Server::PASSWORD));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    for url in [
        format!("postgres://postgres@localhost:{port}"),
        format!("postgres://?user=postgres&host={socket}&port={port}"),
    ] {
        assert_joined(&join(&url, &[("PGPASSFILE", file.to_str().unwrap())]));
        join(&url, &[]).fails(FAILED, &["password"]);
    }
}

#[test]
fn pgbouncer_serves_a_source_but_not_the_work() {
    let mut server = Server::start(Engine::Postgres, &[]);
    let port = server.start_pooler("pool_mode = transaction\ndefault_pool_size = 1");
    let db = server.database();
    db.execute(NAMES);
    // The pool has one session, so this view shows whatever an earlier client left in it.
    db.execute(
        "CREATE VIEW leaks AS SELECT name AS id, 'leak' AS name FROM pg_settings
         WHERE name IN ('jit', 'work_mem', 'synchronous_commit') AND source = 'session'
         UNION ALL SELECT 'none', 'leak'",
    );
    let pooled = db.url.replace(&format!(":{}/", server.port), &format!(":{port}/"));
    let join = |arguments: &str| db.sandbox.textjoin(&format!("join {arguments} --url {pooled}"));
    let elsewhere = format!("--work-url {}", db.url);

    assert_joined(&join(&format!("names --where 'id < 9' {elsewhere}")));
    join(&format!("names --work-url {pooled}")).fails(FAILED, &["pooler", "Connect directly"]);
    db.while_locked("names", || join(&format!("names {elsewhere}"))).fails(FAILED, &["lock"]);
    assert_eq!(join(&format!("leaks --on name {elsewhere}")).id_pairs(), [""; 0]);
    db.store("run names --into found").succeeds();
    assert!(db.sandbox.textjoin(&format!("lookup found x --url {pooled}")).stdout().starts_with("text,match_source"));
    assert_eq!(server.ask(&format!("\\! psql -XAt {pooled} -c 'SHOW lock_timeout'")).unwrap(), "0");
}

#[test]
fn a_restart_in_the_middle_of_a_join_is_one_error() {
    let mut server = Server::start(Engine::Postgres, &[]);
    server.ask(NAMES).unwrap();
    // Holds the join at its first index, when it has scratch tables.
    let hold = "CREATE FUNCTION hold() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); END';
         CREATE EVENT TRIGGER hold ON ddl_command_start WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION hold()";
    server.ask(hold).unwrap();
    let command = format!("join names --url {}", server.url());
    let join = std::thread::spawn(move || Sandbox::new().textjoin(&command));
    server.await_row("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND application_name = 'textjoin'");
    server.restart();
    let outcome = join.join().unwrap();
    assert!(!outcome.fails(FAILED, &[&format!("127.0.0.1:{}", server.port), "connection"]).contains(Server::PASSWORD));
}

#[test]
fn a_standby_is_a_source() {
    let mut server = Server::start(Engine::Postgres, &[]);
    server.ask(NAMES).unwrap();
    fs::write(server.path("data/standby.signal"), "").unwrap();
    server.restart();
    assert_eq!(server.ask("SELECT pg_is_in_recovery()").unwrap(), "t");
    let outcome = Sandbox::new().textjoin(&format!("join names --url {}", server.url()));
    assert_joined(&outcome);
    assert!(outcome.stderr().contains("the join runs in memory"), "{outcome}");
}

#[test]
fn a_mistyped_sqlite_path_makes_no_file() {
    let sandbox = Sandbox::new();
    for url in ["sqlite://shpo.db", "sqlite:shpo.db?mode=rwc"] {
        sandbox.textjoin(&format!("join names --url {url}")).fails(USAGE, &["no file shpo.db"]);
        assert!(!sandbox.path("shpo.db").exists());
    }
}

fn a_held_lock_ends_the_wait(db: &Database) {
    db.execute(NAMES);
    db.while_locked("names", || db.textjoin("join names")).fails(FAILED, &["lock"]);
}

on_every_database!(a_held_lock_ends_the_wait);

/// The condition is evaluated in the session that reads the source.
fn a_session_carries_our_name(db: &Database) {
    let signed = "@program_name = 'textjoin' AND @@innodb_lock_wait_timeout = 5 AND EXISTS (SELECT 1 \
         FROM information_schema.PROCESSLIST p WHERE p.ID = CONNECTION_ID() AND p.INFO LIKE '/* textjoin */%')";
    let condition =
        if db.engine == Engine::Postgres { "current_setting('application_name') = 'textjoin'" } else { signed };
    db.execute(NAMES);
    assert_joined(&db.textjoin(&format!("join names --where \"{condition}\"")));
}

on_every_server!(a_session_carries_our_name);

#[test]
fn no_log_or_written_config_has_the_password() {
    let server = Server::start(Engine::Postgres, &[]);
    let db = server.database();
    db.load("names", &Table::of_names(["Tarn Foods", "TARN FOODS"]));
    let mut as_option = Url::parse(&db.url).unwrap();
    as_option.set_password(None).unwrap();
    as_option.query_pairs_mut().append_pair("password", Server::PASSWORD);
    for url in [&db.url, as_option.as_str()] {
        let sandbox = Sandbox::new();
        for command in [
            format!("run names --verbose --url {url} --work-url {url}"),
            format!("sql names --on name --url {url}"),
            format!("init names --url {url}"),
        ] {
            let outcome = sandbox.textjoin(&command);
            assert!(![outcome.stdout(), outcome.stderr()].concat().contains(Server::PASSWORD), "{outcome}");
        }
        assert!(!sandbox.read("textjoin.yaml").contains(Server::PASSWORD));
        for command in [format!("join nmaes --url {url}"), format!("join {url}"), format!("run --url {url}")] {
            let outcome = Sandbox::new().textjoin(&command);
            assert!(!outcome.fails(USAGE, &[]).contains(Server::PASSWORD), "{outcome}");
        }
    }
}
