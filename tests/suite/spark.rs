//! What is particular to Spark. The methods' own tests run there too.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::harness::{Database, FAILED, PEOPLE_JOB, People, REFUSED, Table, USAGE, assert_same_pairs, binary};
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

/// Runs a job on the executors in pieces of this many rows, checks that one machine writes the same, and returns the summary.
fn as_on_one_machine(db: &Database, tables: &[(&str, &Table)], flags: &str, batch_size: u32) -> serde_json::Value {
    for (name, table) in tables {
        db.load(name, table);
        db.sandbox.load(name, table);
    }
    let names = |suffix: &str| Vec::from_iter(tables.iter().map(|(name, _)| [name, suffix].concat())).join(" ");
    let run =
        db.textjoin(&format!("run {} {flags} --in-database --batch-size {batch_size} --summary s.json", names("")));
    assert_eq!(
        run.stdout(),
        db.sandbox.textjoin(&format!("run {} {flags} --summary one.json", names(".csv"))).stdout()
    );
    let [ours, one]: [serde_json::Value; 2] =
        ["s.json", "one.json"].map(|file| serde_json::from_str(&db.sandbox.read(file)).unwrap());
    for key in ["links", "clusters", "rows_with_duplicates", "matched_rows", "overrides", "rows_without_value"] {
        assert_eq!(ours["clustering"][key], one["clustering"][key], "{key}");
    }
    assert_eq!(
        (&ours["model"]["columns"], &ours["distinct_texts"]),
        (&one["model"]["columns"], &one["distinct_texts"])
    );
    ours
}

fn the_executors_cluster_as_one_machine_does_under_rules_and_overrides(db: &Database) {
    // One name has too many records for all their pairs, and enough links to be contracted.
    let streets = Vec::from_iter((0..60).map(|house| format!("{} Mill Lane", house + 1)));
    let mut rows =
        Vec::from_iter(streets.iter().map(|street| ["Zoë", "Tarn", "1970-02-03", "zoe@tarn.example", "", street]));
    rows.extend([
        ["", "", "", "zoe@tarn.example", "", ""],
        ["Ida", "Orla", "", "", "", ""],
        ["Ida", "Orla", "", "", "", ""],
    ]);
    let table = People::WITH_DUPLICATES.around(&rows).with_column("region", |row| (row.id % 7 / 6).to_string());
    db.sandbox.write("verdicts.csv", "left_id,right_id,verdict\n63,100002,same\n1,2,different\n1,999,same\n");
    let rules = "--overrides verdicts.csv --must-agree born --same-if email --also-on phone --block region --scores --keep born";
    let summary = as_on_one_machine(db, &[("people", &table)], &format!("{PEOPLE_JOB} {rules}"), 30);
    assert!(summary["clustering"]["links"].as_u64() > Some(600) && summary["pulled"]["batches"] == 12, "{summary}");
}

fn the_executors_choose_the_matches_of_one_machine(db: &Database) {
    let (typed, listed) = (Table::messy(1), Table::messy(2).among_unrelated());
    let flags = "--on name --one-to-one --emit matches --scores --keep region";
    let summary = as_on_one_machine(db, &[("typed", &typed), ("listed", &listed)], flags, 60);
    assert!(summary["clustering"]["matched_rows"].as_u64() > Some(10), "{summary}");
}

fn a_stored_run_keeps_its_ids_and_merges_its_rows(db: &Database) {
    db.execute(
        "CREATE TABLE shops AS SELECT * FROM VALUES
           (2, 'Tarn Foods', 1.50), (3, 'TARN FOODS', 2.25), (4, 'Orla Tools', 1), (5, 'Zyxq Wharf', NULL), (6, 'Fell Quay', 4)
         AS t(id, name, paid)",
    );
    let run = || db.store("run shops --scorer cosine --keep paid --merge paid=sum --into found --max-change 1");
    let lines = |columns: &str, table: &str| {
        db.execute(&format!("REFRESH TABLE {table}"));
        db.lines(columns, &format!("{table} ORDER BY 1"))
    };
    assert_eq!(run().stdout(), "");
    assert_eq!(lines("id, cluster_id, canonical_id", "found"), ["2 1 2", "3 1 2", "4 2 4", "5 3 5", "6 4 6"]);
    db.execute(
        "INSERT OVERWRITE shops VALUES (0, 'Kiln Lane', 1), (1, 'Tarn Foods.', 1), (2, 'Tarn Foods', 1.50), (3, 'TARN FOODS', 2.25),
           (4, 'Orla Tools', 1), (5, 'ORLA TOOLS', NULL)",
    );
    let second = run();
    assert!(second.stderr().contains("2 new rows, 1 deleted, 1 moved"), "{second}");
    assert_eq!(lines("id, cluster_id, canonical_id", "found"), ["0 5 0", "1 1 2", "2 1 2", "3 1 2", "4 2 4", "5 2 4"]);
    assert_eq!(lines("retired_id, successor_id", "found_retired"), ["3 2", "4 -"]);
    assert_eq!(lines("cluster_id, size, paid", "found_golden"), ["1 3 4.75", "2 2 1.00", "5 1 1.00"]);
    assert_eq!(lines("left_id, right_id, left_cluster_id", "found_pairs"), ["1 2 1", "1 3 1", "2 3 1", "4 5 2"]);
    assert_eq!(db.lines("TYPEOF(id), TYPEOF(paid)", "found, found_golden LIMIT 1"), ["int decimal(38,2)"]);
}

fn a_component_that_is_too_large_is_cut_at_its_weakest_link(db: &Database) {
    // Each text shares words with its neighbours, and the two in the middle share fewest.
    let name = |row: usize| Vec::from_iter((0..6).map(|word| format!("w{}", 2 * row + word + row / 7))).join(" ");
    db.load("names", &Table::of_names((0..14).map(name)));
    let url = format!("{};session_id=00000000-0000-4000-8000-{:012x}", db.url, fastrand::u32(..));
    // The job opens the user's session several times, and a released one could not be opened again.
    let run = db.sandbox.textjoin(&format!(
        "run names --scorer cosine --tokens words --phi 0.4 --in-database --batch-size 1 --url '{url}'"
    ));
    assert_eq!(run.duplicates(), ["1 2 3 4 5 6 7", "8 9 10 11 12 13 14"]);
    assert!(run.stderr().contains("more than 10 records"), "{run}");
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
        ("run names --into found --incremental", "--incremental"),
        ("lookup found Tarn", "`lookup`"),
        ("clean", "`clean`"),
        ("compare names --in-database", "`compare`"),
        ("run names --in-database --scorer tfidf", "--scorer tfidf"),
    ] {
        db.textjoin(command).fails(USAGE, &[named, "not supported on Spark"]);
    }
}

const CROWDED_JOB: &str = "--on name --tokens words --phi 0.95";

/// A command on the crowded table, caught as it sends the statement that finds the pairs.
fn start(db: &Database, verb: &str) -> (Child, impl Iterator<Item = String>) {
    db.load("names", &crowded());
    let mut command = Command::new(binary());
    command.args(format!("{verb} names {CROWDED_JOB} --in-database -v -o out.csv --url").split(' ')).arg(&db.url);
    let mut child = command.current_dir(db.sandbox.path("")).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("HAVING SUM")), "it never came to the join");
    (child, log)
}

fn a_signal_drops_the_tables(db: &Database) {
    let (mut child, log) = start(db, "join");
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    assert_eq!((log.last().unwrap().as_str(), child.wait().unwrap().code()), ("error: interrupted", Some(130)));
}

fn a_killed_worker_changes_no_cluster(db: &Database) {
    let cluster = |command: &str| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/test-spark");
        Command::new(script).arg(command).status().unwrap().success()
    };
    if !cluster("status") {
        crate::harness::skip("the cluster is not that of scripts/test-spark");
    }
    let (mut child, log) = start(db, "run");
    assert!(cluster("kill-worker"));
    let (said, status) = (log.collect::<String>(), child.wait().unwrap());
    assert!(cluster("start") && status.success(), "{said}");
    db.sandbox.load("names", &crowded());
    assert!(db.sandbox.read("out.csv") == db.sandbox.textjoin(&format!("run names.csv {CROWDED_JOB}")).stdout());
}

on_spark!(
    every_method_stays_in_the_database,
    common_tokens_lose_no_pair_in_their_cells,
    the_executors_cluster_as_one_machine_does_under_rules_and_overrides,
    the_executors_choose_the_matches_of_one_machine,
    a_stored_run_keeps_its_ids_and_merges_its_rows,
    a_component_that_is_too_large_is_cut_at_its_weakest_link,
    join_leaves_its_pairs_in_spark,
    odd_names_and_types_are_read,
    a_file_can_be_joined_there_and_the_rest_is_refused_by_name,
    a_signal_drops_the_tables,
    a_killed_worker_changes_no_cluster,
);
