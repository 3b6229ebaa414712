//! What is particular to Spark. The methods' own tests run there too.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::harness::{Database, FAILED, REFUSED, Table, USAGE, assert_same_pairs, binary};
use crate::methods::check;
use crate::oracle::Join;
use crate::oracle::Tokens::{QGrams, Words};

fn every_method_stays_in_the_database(db: &Database) {
    let blocked = Join::new(Words, 0.4).dedupe().block("region");
    let jobs = [(blocked, "--in-database"), (Join::new(QGrams(3), 0.5), "--in-database --sample 1000000")];
    check(db, &["b", "a"], &jobs, Join::exact);
    let (table, join) = (Table::messy(2), Join::new(QGrams(3), 0.7));
    for (flags, expected) in [
        ("--method baseline", join.exact(&[("a", &table)])),
        ("--method estimate --sample 8", join.estimate(&[("a", &table)], 8)),
        ("--top 2", join.nearest(&[("a", &table)], 2)),
    ] {
        assert_same_pairs(
            &db.textjoin(&format!("join a {} --in-database {flags}", join.flags())).pairs(),
            &expected,
            flags,
        );
    }
}

/// Even the rarest token of a row is in thousands of others, and so is cut into many cells.
fn crowded() -> Table {
    let mut rng = fastrand::Rng::with_seed(1);
    Table::of_names((0..4000).map(|_| (0..9).map(|_| format!("w{} ", rng.u8(..10))).collect::<String>()))
}

fn common_tokens_lose_no_pair_in_their_cells(db: &Database) {
    db.load("names", &crowded());
    db.sandbox.load("names", &crowded());
    for flags in ["--phi 0.95", "--phi 0.95 --sample 512"] {
        let expected = db.sandbox.textjoin(&format!("join names.csv --tokens words {flags}"));
        assert!(expected.pairs().len() > 400, "{expected}");
        assert!(db.textjoin(&format!("join names --tokens words --in-database {flags}")).stdout() == expected.stdout());
    }
}

fn run_pulls_back_only_the_rows_with_a_partner_in_batches(db: &Database) {
    let table = Table::messy(1).among_unrelated();
    db.load("names", &table);
    db.sandbox.load("names", &table);
    let flags = "--on name --keep region --must-agree region --scorer cosine --linkage average --phi 0.7";
    let run = db.textjoin(&format!("run names {flags} --in-database --batch-size 9 --summary s.json --verbose"));
    assert_eq!(run.duplicates(), db.sandbox.textjoin(&format!("run names.csv {flags}")).duplicates());
    let pairs = Join::new(QGrams(3), 0.7).exact(&[("names", &table)]);
    let partnered: std::collections::BTreeSet<_> = pairs.iter().flat_map(|pair| [&pair.left, &pair.right]).collect();
    assert_eq!(run.records().len(), partnered.len());
    let summary: serde_json::Value = serde_json::from_str(&db.sandbox.read("s.json")).unwrap();
    assert!(summary["rows"] == table.rows.len() && summary["pulled"]["batches"].as_u64() > Some(3), "{summary}");
    // The one statement that names the source's text is the INSERT that copies it.
    let reading: Vec<_> = run.stderr().split(";\n").filter(|sql| sql.contains("`names`.`name`")).collect();
    assert!(reading.len() == 1 && reading[0].contains("INSERT INTO"), "{reading:?}");
}

fn run_adds_the_nearest_texts_and_leaves_the_users_session_open(db: &Database) {
    let table = Table::of_names(["Norvik K107X9013 cordless drill with battery and charger", "Drill Norvik K107X9013"]);
    db.load("names", &table.among_unrelated());
    let url = format!("{};session_id=00000000-0000-4000-8000-{:012x}", db.url, fastrand::u32(..));
    // The job opens the session several times, and a released one could not be opened again.
    let run = db.sandbox.textjoin(&format!("run names --in-database --url '{url}'"));
    assert_eq!(run.duplicates(), ["1 2"]);
}

fn join_leaves_its_pairs_in_spark(db: &Database) {
    db.load("names", &Table::messy(1));
    db.execute("CREATE TABLE mine_pairs (a INT)");
    let join = |flags: &str| db.store(&format!("join names --on name --in-database {flags}"));
    let stored = || {
        db.execute("REFRESH TABLE near_pairs");
        db.lines("left_id, right_id, TYPEOF(left_id)", "near_pairs ORDER BY left_id, right_id")
    };
    let expected = |phi| {
        let pairs = Join::new(QGrams(3), phi).exact(&[("names", &Table::messy(1))]);
        pairs
            .iter()
            .map(|pair| format!("{} {} bigint", pair.left, pair.right).replace("names:", ""))
            .collect::<Vec<_>>()
    };
    assert_eq!(join("--into near --phi 0.6").stdout(), "");
    join("--into near --phi 0.9").fails(REFUSED, &["--max-change"]);
    assert_eq!(stored(), expected(0.6));
    join("--into near --phi 0.9 --max-change 1").succeeds();
    assert_eq!(stored(), expected(0.9));
    join("--into mine").fails(FAILED, &["did not create"]);
}

fn odd_names_and_types_are_read(db: &Database) {
    db.execute(
        "CREATE VIEW Offers AS SELECT * FROM VALUES
           (1, X'0a', 'Café ${x} Órbita', MAP('city', 'Porto')), (1, X'0b', 'CAFÉ X ÓRBITA', MAP('city', 'Porto')),
           (2, X'0a', NULL, NULL)
         AS t(shop, `k``ey`, `Trade ${name}`, specs)",
    );
    let job = "offers --id 'shop,k`ey' --on 'Trade ${name}' --attributes specs --keep specs";
    for flags in ["--work-url sqlite:", "--in-database"] {
        let run = db.textjoin(&format!("run {job} {flags}"));
        assert_eq!(run.duplicates(), [r#"[1,"0a"] [1,"0b"]"#]);
        assert_eq!(run.records()[0]["specs"], r#"{"city":"Porto"}"#);
    }
    db.textjoin("join offers --id shop --on 'Trade ${name}' --in-database").fails(FAILED, &["more than one row"]);
    db.textjoin("join offer").fails(USAGE, &["Did you mean"]);
}

fn a_file_can_be_joined_there_and_the_rest_is_refused_by_name(db: &Database) {
    db.sandbox.load("file", &Table::of_names(["Tarn Foods", "Tarn Foods.", "Orla"]));
    assert_eq!(db.sandbox.textjoin(&format!("join file.csv --work-url '{}'", db.url)).id_pairs(), ["1-2"]);
    db.load("names", &Table::of_names(["Tarn"]));
    for (command, named) in [
        ("run names --into found", "stored result"),
        ("lookup found Tarn", "stored result"),
        ("clean", "`clean`"),
        ("compare names --in-database", "`compare`"),
        ("run names --in-database --also-on name", "--also-on"),
        ("run names --in-database --emit unmatched", "unmatched"),
    ] {
        db.textjoin(command).fails(USAGE, &[named, "not supported on Spark"]);
    }
    assert_eq!(db.textjoin("run names --in-database").records().len(), 0);
}

/// A join of the crowded table, caught as it sends the statement that finds the pairs.
fn start_join(db: &Database) -> (Child, impl Iterator<Item = String>) {
    db.load("names", &crowded());
    let mut command = Command::new(binary());
    command.args("join names --tokens words --phi 0.95 --in-database -v -o out.csv --url".split(' ')).arg(&db.url);
    let mut child = command.current_dir(db.sandbox.path("")).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("HAVING SUM")), "it never came to the join");
    (child, log)
}

fn a_signal_drops_the_tables(db: &Database) {
    let (mut child, log) = start_join(db);
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    assert_eq!((log.last().unwrap().as_str(), child.wait().unwrap().code()), ("error: interrupted", Some(130)));
}

fn a_killed_worker_changes_no_pair(db: &Database) {
    let cluster = |command: &str| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/test-spark");
        Command::new(script).arg(command).status().unwrap().success()
    };
    if !cluster("status") {
        crate::harness::skip("the cluster is not that of scripts/test-spark");
    }
    let (mut child, log) = start_join(db);
    assert!(cluster("kill-worker"));
    let (said, status) = (log.collect::<String>(), child.wait().unwrap());
    assert!(cluster("start") && status.success(), "{said}");
    db.sandbox.load("names", &crowded());
    assert!(db.sandbox.read("out.csv") == db.sandbox.textjoin("join names.csv --tokens words --phi 0.95").stdout());
}

on_spark!(
    every_method_stays_in_the_database,
    common_tokens_lose_no_pair_in_their_cells,
    run_pulls_back_only_the_rows_with_a_partner_in_batches,
    run_adds_the_nearest_texts_and_leaves_the_users_session_open,
    join_leaves_its_pairs_in_spark,
    odd_names_and_types_are_read,
    a_file_can_be_joined_there_and_the_rest_is_refused_by_name,
    a_signal_drops_the_tables,
    a_killed_worker_changes_no_pair,
);
