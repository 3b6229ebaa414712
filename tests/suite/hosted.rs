//! Databases as hosts set them up: pasted URLs, poolers, certificates, encodings, policies and limits.

use std::io::{Read, Write};

use crate::harness::{Database, Engine, FAILED, Outcome, Reader, Sandbox, Server, Table, USAGE};

const NAMES: &str = "CREATE TABLE names (id INTEGER PRIMARY KEY, name TEXT);
     INSERT INTO names VALUES (1, 'Tarn Foods'), (2, 'TARN FOODS'), (3, 'Orla Tools')";

fn join_at(url: &str, arguments: &str) -> Outcome {
    Sandbox::new().textjoin(&format!("join {arguments} --url '{url}'"))
}

#[test]
fn a_pasted_url_is_honoured_or_refused_with_the_remedy() {
    let db = Database::create(Engine::Postgres);
    db.execute(&format!("CREATE SCHEMA \"Crm\"; SET search_path = \"Crm\"; {NAMES}"));
    let url = format!(
        "{}?schema=Crm&connect_timeout=9&connection_limit=1",
        db.url.replace("postgres:", "postgresql+psycopg2:")
    );
    let with = |options: &str| join_at(&format!("{url}&{options}"), "names");
    assert_eq!(with("channel_binding=prefer&gssencmode=disable&target_session_attrs=read-write").id_pairs(), ["1-2"]);
    with("channel_binding=require").fails(USAGE, &["channel_binding", "sslmode=verify-full"]);
    with("gssencmode=require").fails(USAGE, &["gssencmode"]);
    with("sslaccept=strict").fails(FAILED, &["cannot connect"]);
    let command = format!("join names --url '{url}'");
    db.sandbox.textjoin_with_env(&command, &[("PGTARGETSESSIONATTRS", "standby")]).fails(FAILED, &["not standby"]);
}

#[test]
fn a_session_pooler_does_the_join_and_a_transaction_pooler_leaves_it_to_memory() {
    for (mode, is_in_memory) in
        [("session", false), ("transaction", true), ("transaction\nserver_round_robin = 1", true)]
    {
        let mut server = Server::start(Engine::Postgres, &["--datestyle=German"]);
        let port = server.start_pooler(&format!("default_pool_size = 9\nmin_pool_size = 3\npool_mode = {mode}"));
        server.ask(&format!("{NAMES}; ALTER TABLE names ADD seen date DEFAULT '2020-02-29'")).unwrap();
        let joined = join_at(&server.url().replace(&server.port.to_string(), &port.to_string()), "names --keep seen");
        assert_eq!(joined.column("left_seen"), ["2020-02-29"]);
        assert_eq!(joined.stderr().contains("so the join runs in memory"), is_in_memory, "{joined}");
    }
}

#[test]
fn an_odd_certificate_is_explained_and_prefer_falls_back() {
    let mut server = Server::start(Engine::Postgres, &[]);
    server.ask(NAMES).unwrap();
    let (url, certificate) = (server.url().replace("127.0.0.1", "localhost"), server.path("server.pem"));
    server
        .run("openssl req -x509 -key server.key -subj /CN=localhost -addext basicConstraints=CA:TRUE -out server.pem");
    server.restart();
    join_at(&format!("{url}?sslrootcert={certificate}"), "names").fails(FAILED, &["self-signed", "CA:FALSE"]);

    // From release 3.2 on, openssl makes a certificate of version 1 only on request.
    let help = std::process::Command::new("openssl").args(["req", "-help"]).output().unwrap();
    let has_flag = String::from_utf8_lossy(&[help.stdout, help.stderr].concat()).contains("-x509v1");
    let version = if has_flag { "-x509v1" } else { "-x509" };
    server.run(&format!("openssl req {version} -config /dev/null -key server.key -subj /CN=localhost -out server.pem"));
    server.restart();
    join_at(&format!("{url}?sslmode=require"), "names").fails(FAILED, &["version 1", "version 3"]);
    assert!(join_at(&url, "names").stderr().contains("not encrypted"));
}

/// No server of the suite has such a login, so this one only greets, and asks for the password as clear text.
#[test]
fn a_clear_password_is_never_sent_without_tls() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("mysql://app:hunter2@{}/shop", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let packet = |number: u8, body: &[u8]| [&[body.len() as u8, 0, 0, number], body].concat();
        let greeting = b"\x0a8.0.30\0\x01\0\0\x0012345678\0\x01\x82\x2d\x02\0\x08\0\x15\0\0\0\0\0\0\0\0\0\x00123456789012\0mysql_native_password\0";
        let mut received = Vec::new();
        for mut client in listener.incoming().take(2).map(Result::unwrap) {
            client.write_all(&[packet(0, greeting), packet(2, b"\xfemysql_clear_password\0")].concat()).unwrap();
            let _ = client.read_to_end(&mut received);
        }
        String::from_utf8_lossy(&received).into_owned()
    });
    join_at(&url, "names").fails(FAILED, &["clear text", "only over TLS"]);
    let received = server.join().unwrap();
    assert!(received.contains("app") && !received.contains("hunter2"), "{received:?}");
}

#[test]
fn other_encodings_lose_no_pair_and_limits_name_their_remedy() {
    let server = Server::start(Engine::Postgres, &[]);
    let names = ["5 µm Größe", "5 µm Grösse ab", "Ærø Færge", "Ærø Færger"];
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::of_names(names));
    let expected = sandbox.textjoin("join names.csv --phi 0.5");
    assert_eq!(expected.pairs().len(), 2);
    for encoding in ["LATIN1", "SQL_ASCII"] {
        server
            .ask(&format!("CREATE DATABASE \"{encoding}\" ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"))
            .unwrap();
        let url = format!("{}/{encoding}", server.url().trim_end_matches("/postgres"));
        let joined = sandbox.textjoin(&format!("join names.csv --phi 0.5 --work-url {url}"));
        assert!(joined.stdout() == expected.stdout() && joined.stderr().contains(encoding), "{joined}");
    }

    let slow = "CREATE VIEW slow AS SELECT id, name FROM names, pg_sleep(1.5)";
    server
        .ask(&format!(
            "{NAMES}; {slow}; CREATE ROLE few LOGIN PASSWORD 'x' CONNECTION LIMIT 2; GRANT ALL ON SCHEMA public TO few"
        ))
        .unwrap();
    let with = |setting: &str| format!("{}?options=-c%20{setting}", server.url());
    join_at(&with("statement_timeout%3D700"), "slow").fails(FAILED, &["statement_timeout", "--work-url"]);
    if server.ask("SHOW idle_session_timeout").is_some() {
        assert_eq!(join_at(&with("idle_session_timeout%3D900"), "slow").id_pairs(), ["1-2"]);
    }
    join_at(&server.url().replace("postgres:hunter2", "few:x"), "names").fails(FAILED, &["too many", "--jobs 1"]);
}

#[test]
fn a_time_limit_on_mysql_names_its_remedy() {
    let db = Database::create(Engine::MariaDb);
    db.execute(NAMES);
    let reader = Reader::create(&db, &["names"]);
    db.execute(&format!("ALTER USER {} WITH MAX_STATEMENT_TIME 1", reader.role));
    join_at(reader.url.as_str(), "names --where 'SLEEP(2) = 0'").fails(FAILED, &["max_statement_time on MariaDB"]);
}

#[test]
fn hidden_rows_and_other_readers_are_reported_and_scratch_tables_are_private() {
    let db = Database::create(Engine::Postgres);
    db.execute(NAMES);
    let reader = Reader::create(&db, &["names"]);
    db.execute("ALTER TABLE names ENABLE ROW LEVEL SECURITY; CREATE POLICY odd ON names USING (id <> 2)");
    assert!(join_at(reader.url.as_str(), "names").stderr().contains("row-level security applies to names"));

    // The trigger fails the run if a scratch table is readable when it is indexed.
    db.execute(&format!(
        "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {role};
         ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO PUBLIC;
         CREATE FUNCTION peek() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
           ASSERT NOT EXISTS (SELECT FROM pg_class WHERE relpersistence = 'u' AND relkind = 'r' AND has_table_privilege('{role}', oid, 'SELECT'));
         END $$;
         CREATE EVENT TRIGGER peek ON ddl_command_start WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION peek()",
        role = reader.role
    ));
    let first = db.store("run names --into found");
    assert!(!first.stderr().contains("row-level") && !first.stderr().contains("readable by"), "{first}");
    db.execute("GRANT SELECT ON found TO PUBLIC");
    assert!(db.store("run names --into found").stderr().contains("readable by    PUBLIC"));
}

fn the_listing_leaves_out_results_and_what_is_broken(db: &Database) {
    db.execute(NAMES);
    db.store("run names --into found").succeeds();
    if db.engine == Engine::Sqlite {
        db.execute("CREATE VIEW broken AS SELECT name FROM gone");
    }
    for command in ["run", "run nmaes"] {
        let listing = db.textjoin(command);
        assert!(!listing.fails(USAGE, &["names"]).contains("found"), "{listing}");
    }
}

on_every_database!(the_listing_leaves_out_results_and_what_is_broken);
