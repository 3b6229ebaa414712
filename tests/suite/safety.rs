//! What a DBA relies on: least privilege, no harm, stopping, cleaning up, and cost before work.

use std::io::{BufRead, BufReader, Lines};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, ChildStderr, Command, Stdio};

use crate::harness::{Database, Engine, FAILED, REFUSED, Reader, Sandbox, Table, USAGE, assert_same_pairs, binary};
use crate::oracle::Join;
use crate::oracle::Tokens::QGrams;

fn holdings(rows: usize) -> Table {
    let mut rng = fastrand::Rng::with_seed(1);
    Table::of_names((0..rows).map(|_| format!("{} Holdings Ltd", String::from_iter((0..7).map(|_| rng.lowercase())))))
}

/// A join that would take many minutes, caught while the database works on it.
struct LongRun {
    child: Child,
    log: Lines<BufReader<ChildStderr>>,
}

impl LongRun {
    fn start(db: &Database, flags: &str) -> Self {
        let arguments =
            format!("join names --method baseline --max-work 999999999999 --verbose --output out.csv {flags}");
        let mut command = Command::new(binary());
        command.args(arguments.split_whitespace()).args(["--url", &db.url]).current_dir(db.sandbox.path(""));
        let mut child =
            command.env("TMPDIR", scratch_folder(db)).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().starts_with("HAVING SUM")), "it never came to the join");
        Self { child, log }
    }

    fn signal(&self, name: &str) {
        assert!(Command::new("kill").args(["-s", name, &self.child.id().to_string()]).status().unwrap().success());
    }

    /// Its status, and the rest of its messages.
    fn end(&mut self) -> (Option<i32>, String) {
        let rest: Vec<String> = self.log.by_ref().map(Result::unwrap).collect();
        (self.child.wait().unwrap().code(), rest.join("\n"))
    }
}

impl Drop for LongRun {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn scratch_folder(db: &Database) -> std::path::PathBuf {
    let folder = db.sandbox.path("scratch");
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// The scratch tables, or for SQLite the scratch folders.
fn scratch(db: &Database) -> Vec<String> {
    let tables = |schema: &str| {
        db.strings(&format!(
            "SELECT CAST(table_name AS CHAR(99)) FROM information_schema.tables
             WHERE table_schema = '{schema}' AND table_name LIKE 'textjoin%' ORDER BY 1"
        ))
    };
    match db.engine {
        Engine::Sqlite => {
            scratch_folder(db).read_dir().unwrap().map(|entry| entry.unwrap().path().display().to_string()).collect()
        }
        Engine::Postgres => tables("public"),
        _ => tables(&db.name),
    }
}

/// The ids of the sessions that run the long join.
fn joining_sessions(db: &Database) -> Vec<String> {
    match db.engine {
        Engine::Sqlite => Vec::new(),
        Engine::Postgres => db.strings(
            "SELECT pid::text FROM pg_stat_activity
             WHERE datname = current_database() AND state = 'active' AND query LIKE 'SELECT a.id%'",
        ),
        _ => db.strings(
            "SELECT CAST(id AS CHAR) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'SELECT a.id%'",
        ),
    }
}

fn clean(db: &Database, flags: &str) -> String {
    let folder = scratch_folder(db);
    let command = format!("clean --url '{}' {flags}", db.url);
    db.sandbox.textjoin_with_env(&command, &[("TMPDIR", folder.to_str().unwrap())]).stderr().to_owned()
}

fn a_signal_ends_the_statements_and_drops_the_tables(db: &Database) {
    db.load("names", &holdings(10_000));
    for signal in ["INT", "TERM"] {
        let mut run = LongRun::start(db, "");
        assert!(!scratch(db).is_empty());
        run.signal(signal);
        assert_eq!(run.end().0, Some(130));
        assert_eq!([scratch(db), joining_sessions(db)], [[""; 0]; 2]);
        assert!(!db.sandbox.path("out.csv").exists());
    }
}

fn clean_removes_a_dead_run_and_spares_a_live_one_and_the_users_tables(db: &Database) {
    db.load("names", &holdings(10_000));
    db.load("textjoin_0123abcd_texts", &Table::of_names(["Mine"]));
    let own = scratch(db);
    let mut live = LongRun::start(db, "--jobs 1");
    let with_live = scratch(db);
    let mut dead = LongRun::start(db, "--jobs 1");
    dead.signal("KILL");
    dead.end();
    let with_both = scratch(db);
    assert!(with_both.len() > with_live.len());

    clean(db, "--dry-run");
    assert_eq!(scratch(db), with_both);
    // The server needs a moment to see that the keeper is gone.
    assert!((0..50).any(|_| clean(db, "").contains("live") && scratch(db) == with_live), "{:?}", scratch(db));
    live.signal("TERM");
    assert_eq!(live.end().0, Some(130));
    assert_eq!(scratch(db), own);
    assert_eq!(db.strings("SELECT name FROM textjoin_0123abcd_texts"), ["Mine"]);
}

fn writers_are_not_blocked_and_a_second_run_does_not_meet_the_first(db: &Database) {
    db.load("names", &holdings(10_000));
    db.load("others", &Table::of_names(["Tarn", "Tarn"]));
    for flags in ["", "--in-database"] {
        let mut run = LongRun::start(db, flags);
        // An exclusive lock is granted only if the run holds none at all on the source.
        for change in
            ["UPDATE names SET name = name WHERE id = 1", "CREATE INDEX by_id ON names (id)", "DROP INDEX by_id"]
        {
            let is_mysql = matches!(db.engine, Engine::MySql | Engine::MariaDb);
            db.strings(&if is_mysql && change.starts_with("DROP") {
                format!("{change} ON names")
            } else {
                change.to_owned()
            });
        }
        assert_eq!(db.textjoin("join others").id_pairs(), ["1-2"]);
        assert_eq!(run.child.try_wait().unwrap(), None, "the writer waited for the run to end");
        run.signal("TERM");
        assert_eq!(run.end().0, Some(130));
    }
}

fn a_killed_connection_is_a_clear_error(db: &Database) {
    db.load("names", &holdings(10_000));
    let mut run = LongRun::start(db, "");
    let session = (0..500).find_map(|_| joining_sessions(db).pop()).expect("a session that joins");
    db.strings(&match db.engine {
        Engine::Postgres => format!("SELECT pg_terminate_backend({session})::text"),
        _ => format!("KILL {session}"),
    });
    let (status, log) = run.end();
    assert!(status == Some(FAILED) && log.contains("error: joining in") && log.contains("connection"), "{log}");
    assert_eq!(scratch(db), [""; 0]);
}

fn the_timeout_bounds_the_job(db: &Database) {
    db.load("names", &holdings(10_000));
    db.textjoin("join names --method baseline --max-work 999999999999 --timeout 2s").fails(REFUSED, &["--timeout"]);
}

fn a_join_past_the_limit_is_refused_with_ways_that_fit(db: &Database) {
    db.load("names", &holdings(100_000));
    db.textjoin("join names --phi 0.1 --max-pairs 10000000 --timeout 120").fails(REFUSED, &["about", "--max-pairs"]);
    db.textjoin("join names --phi 0.01 --timeout 120")
        .fails(REFUSED, &["--max-work", "5,000,000,000", "--phi 0.", "--sample", "--block"]);
}

fn a_dry_run_only_reads(db: &Database) {
    let table = Table::messy(1);
    db.load("names", &table);
    let outcome = db.textjoin("join names --on name --phi 0.5 --dry-run --verbose");
    let pairs = Join::new(QGrams(3), 0.5).exact(&[("names", &table)]).len();
    assert!(outcome.stdout().contains(&format!("\npairs,{pairs}\n")), "{outcome}");
    assert!(outcome.stderr().contains("SELECT") && !outcome.stderr().contains("CREATE"), "{outcome}");
}

fn a_reader_joins_in_memory_and_the_documented_grants_are_enough(db: &Database) {
    let table = Table::messy(1);
    db.load("names", &table);
    if db.engine == Engine::Sqlite {
        db.textjoin("join names --on name --work-schema scratch").fails(USAGE, &["--work-schema"]);
        return;
    }
    let expected = Join::DEFAULT.exact(&[("names", &table)]);
    let reader = Reader::create(db, &["names"]);
    let join = |flags: &str| db.sandbox.textjoin(&format!("join names --on name --url '{}' {flags}", reader.url));
    let fallen_back = join("");
    assert_same_pairs(&fallen_back.pairs(), &expected, "reader");
    assert!(fallen_back.stderr().contains("cannot create tables") && fallen_back.stderr().contains("in memory"));
    assert!(!join("--work-url sqlite:").stderr().contains("warning"));
    join("--in-database").fails(FAILED, &["cannot create tables", "--work-schema"]);

    let (schema, role) = (format!("\"{} w.s\"", db.name), &reader.role);
    let in_schema = format!("--work-schema '{} w.s'", db.name);
    db.execute(&format!("CREATE SCHEMA {schema}"));
    if db.engine == Engine::Postgres {
        db.execute(&format!("GRANT USAGE, CREATE ON SCHEMA {schema} TO {role}"));
    } else {
        db.execute(&format!("GRANT CREATE, INDEX, INSERT, SELECT ON {schema}.* TO {role}"));
        join(&in_schema).fails(FAILED, &["DROP"]);
        db.execute(&format!("GRANT DROP ON {schema}.* TO {role}"));
    }
    for flags in ["", "--in-database", "--sample 1000"] {
        let placed = join(&format!("{in_schema} {flags}"));
        assert_same_pairs(&placed.pairs(), &expected, flags);
        assert!(!placed.stderr().contains("cannot create"), "{placed}");
        assert_eq!(placed.stderr().contains("binary log"), db.engine == Engine::MySql, "{placed}");
    }
    let left = format!("SELECT 'left' FROM information_schema.tables WHERE table_schema = '{} w.s'", db.name);
    assert_eq!(db.strings(&left), [""; 0]);
}

on_every_database!(
    a_signal_ends_the_statements_and_drops_the_tables,
    clean_removes_a_dead_run_and_spares_a_live_one_and_the_users_tables,
    writers_are_not_blocked_and_a_second_run_does_not_meet_the_first,
    the_timeout_bounds_the_job,
    a_join_past_the_limit_is_refused_with_ways_that_fit,
    a_dry_run_only_reads,
    a_reader_joins_in_memory_and_the_documented_grants_are_enough,
);
on_every_server!(a_killed_connection_is_a_clear_error);

#[test]
fn only_their_owner_can_read_the_scratch_folder_and_its_files() {
    let db = Database::sqlite();
    db.load("names", &holdings(10_000));
    let _run = LongRun::start(&db, "");
    let [folder] = &scratch(&db)[..] else { panic!("not one folder") };
    let files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.iter().any(|file| file.ends_with("scratch.db")), "{files:?}");
    for path in files.into_iter().chain([folder.into()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
}

#[test]
fn what_a_refusal_suggests_does_fit() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &holdings(400));
    let command = "join names.csv --max-work 1000";
    let refused = sandbox.textjoin(&format!("{command} --phi 0.1"));
    let message = refused.fails(REFUSED, &["--max-work"]);
    let suggested = |flag: &str| format!("{flag}{}", message.split_once(flag).unwrap().1.split(',').next().unwrap());
    sandbox.textjoin(&format!("{command} {}", suggested("--phi "))).succeeds();
    sandbox.textjoin(&format!("{command} --phi 0.1 {}", suggested("--sample "))).succeeds();
}

#[test]
fn no_room_for_the_scratch_tables_is_a_clear_error() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &holdings(20_000));
    // With the signal ignored, a write past the cap on a file's size fails as one to a full disk does.
    let line = format!("trap '' XFSZ; ulimit -f 200; exec '{}' join names.csv --method exact", binary());
    crate::harness::Outcome::of(sandbox.command("bash").args(["-c", &line])).fails(FAILED, &["no room", "TMPDIR"]);
}
