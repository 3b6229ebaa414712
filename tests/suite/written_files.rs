//! What is written is safe to open, appears whole, and replaces no input.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::harness::{Database, FAILED, Sandbox, Table, USAGE, binary};

const NAMES: &str = "id,name\n1,Tarn\n2,Tarn\n";

fn twins() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("names.csv", NAMES);
    sandbox.write("truth.csv", "left_id,right_id\n1,2\n1,9\n");
    sandbox
}

#[test]
fn formulas_are_escaped_and_signed_numbers_are_not() {
    let names = ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3", "\t=A1", "-7", "+4420", "-1,000.5", "a=b"];
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::of_names(names));
    let texts = |flags: &str| {
        let mut records = sandbox.textjoin(&format!("run names.csv {flags}")).records();
        records.sort_by(|a, b| a["id"].cmp(&b["id"]));
        records.iter().map(|record| record["text"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(texts(""), ["'=1+1", "'@SUM(A1)", "'+cmd|x", "'-2+3", "'\t=A1", "-7", "+4420", "-1,000.5", "a=b"]);
    assert_eq!(texts("--raw"), names);
    assert!(sandbox.textjoin("run names.csv --format tsv").stdout().contains("\t'=1+1\n"));
    assert!(sandbox.textjoin("run names.csv --format jsonl").stdout().contains("\"=1+1\""));
}

#[test]
fn phones_stay_as_they_are_and_our_own_csv_reads_back() {
    let phones = ["+44 20 7946 0321", "+1 (415) 555-0100", "+1-415-555-0100 ext. 5", "-", "'+44 20"];
    let formulas = ["=1+1", "'=A1", "''@x", "+1 2+cmd|x", "-A1", "+1-SUM(2)", "- 1 x(2)"];
    let sandbox = Sandbox::new();
    let lines = phones.iter().chain(&formulas).map(|text| serde_json::json!({"id": text, "name": text}).to_string());
    sandbox.write("first.jsonl", lines.collect::<Vec<_>>().join("\n"));
    let sorted = |mut texts: Vec<String>| {
        texts.sort();
        texts
    };
    let first = sandbox.textjoin("run first.jsonl --on name");
    let written = phones.map(str::to_owned).into_iter().chain(formulas.map(|formula| format!("'{formula}")));
    assert_eq!(sorted(first.column("id")), sorted(written.collect()));
    sandbox.write("second.csv", first.stdout());
    assert_eq!(sorted(sandbox.textjoin("run second.csv --on text").column("text")), sorted(first.column("text")));
    let read_back = sandbox.textjoin("run second.csv --on text --raw").column("id");
    assert_eq!(sorted(read_back), sorted(phones.iter().chain(&formulas).map(|text| (*text).to_owned()).collect()));
}

#[test]
fn eval_reads_escaped_ids_back() {
    let sandbox = Sandbox::new();
    sandbox.write("names.csv", "id,name\n=a,Tarn\n@b,Tarn\n");
    sandbox.write("truth.csv", "left_id,right_id\n=a,@b\n");
    sandbox.textjoin("run names.csv -o clusters.csv").succeeds();
    assert!(sandbox.read("clusters.csv").contains("'=a"));
    assert!(sandbox.textjoin("eval --result clusters.csv --truth truth.csv").stdout().contains("f1,1.000000"));
}

#[test]
fn the_summary_holds_the_counts_and_the_warnings_that_quiet_hides() {
    let sandbox = twins();
    assert_eq!(sandbox.textjoin("eval names.csv --truth truth.csv --quiet --summary summary.json").stderr(), "");
    let summary: Value = serde_json::from_str(&sandbox.read("summary.json")).unwrap();
    assert_eq!([&summary["rows"], &summary["pairs"], &summary["clustering"]["clusters"]], [2, 1, 1]);
    assert!(summary["warnings"].to_string().contains("labels name a row"), "{summary}");
}

#[test]
fn quiet_shows_errors_and_a_failed_job_writes_no_summary() {
    let sandbox = twins();
    sandbox.textjoin("join names.csv --on nmae --quiet --summary summary.json").fails(USAGE, &["nmae"]);
    assert!(!sandbox.path("summary.json").exists());
    sandbox.textjoin("join names.csv --quiet --verbose").fails(USAGE, &["--quiet", "--verbose"]);
    assert_eq!(sandbox.textjoin("compare names.csv --quiet").stderr(), "");
    sandbox.write("textjoin.yaml", "sources: [{file: names.csv}]\nquiet: true");
    assert_eq!(sandbox.textjoin("join").stderr(), "");
    assert!(sandbox.textjoin("join --verbose --method exact").stderr().contains("SELECT"));
}

#[test]
fn every_command_that_connects_can_be_quiet_or_show_its_statements() {
    let sandbox = twins();
    sandbox.write("shop.db", "");
    sandbox.textjoin("run names.csv --into found --url sqlite://shop.db").succeeds();
    for command in [
        "explain names.csv --left 1 --right 2 --method exact",
        "explain --into found --url sqlite://shop.db --left 1 --right 2",
        "clean --url sqlite://shop.db --dry-run",
        "init found --url sqlite://shop.db --on source --force",
    ] {
        assert_eq!(sandbox.textjoin(&format!("{command} --quiet")).stderr(), "", "{command}");
        assert!(sandbox.textjoin(&format!("{command} --verbose")).stderr().contains("SELECT"), "{command}");
    }
    sandbox.write("textjoin.yaml", "sources: [{file: names.csv}]\nquiet: true");
    assert!(sandbox.textjoin("clean --dry-run").stderr().contains("would remove"));
}

#[test]
fn a_log_gets_no_progress_bar() {
    let outcome = twins().textjoin_with_env("run names.csv", &[("TERM", "xterm")]);
    assert!(outcome.stderr().starts_with("chosen flags") && !outcome.stderr().contains(['\r', '\x1b']), "{outcome}");
}

#[cfg(unix)]
#[test]
fn no_output_replaces_an_input_or_another_output() {
    let sandbox = twins();
    sandbox.write("brands.txt", "Tarn\n");
    sandbox.write("textjoin.yaml", "sources: [{file: names.csv}]");
    std::os::unix::fs::symlink("names.csv", sandbox.path("soft.csv")).unwrap();
    std::os::unix::fs::symlink(".", sandbox.path("here")).unwrap();
    std::fs::hard_link(sandbox.path("names.csv"), sandbox.path("hard.csv")).unwrap();
    for (command, victim) in [
        ("join names.csv -o ./names.csv", "the source names"),
        ("join names.csv -o soft.csv", "the source names"),
        ("join soft.csv --summary hard.csv", "the source soft"),
        ("compare names.csv --plot names.csv", "the source names"),
        ("init names.csv --force -o names.csv", "the source names"),
        ("run -o textjoin.yaml", "the config"),
        ("run --brands brands.txt -o brands.txt", "--brands"),
        ("tune --truth truth.csv --force -o truth.csv", "--truth"),
        ("eval --result names.csv --truth truth.csv -o names.csv", "--result"),
        ("join -o new.csv --summary here/new.csv", "--output"),
        ("join --summary -", "--output"),
    ] {
        sandbox.textjoin(command).fails(USAGE, &[&format!("would replace {victim}")]);
    }
    assert_eq!(sandbox.read("names.csv"), NAMES);
}

#[test]
fn no_output_replaces_an_sqlite_database() {
    let db = Database::sqlite();
    db.load("names", &Table::of_names(["Tarn"]));
    let path = db.url.trim_start_matches("sqlite://");
    for command in ["join names", "sql names --on name", "init --force"] {
        db.textjoin(&format!("{command} -o {path}")).fails(USAGE, &["would replace the database"]);
    }
    for journal in ["-journal", "-wal", "-shm"] {
        db.textjoin(&format!("join names --summary {path}{journal}")).fails(USAGE, &["would replace the database"]);
    }
    assert_eq!(db.strings("SELECT name FROM names"), ["Tarn"]);
}

#[cfg(unix)]
#[test]
fn no_output_replaces_what_an_input_leads_to() {
    let sandbox = twins();
    sandbox.write("shop.db", "");
    sandbox.write("parts/first.csv", "id,name\n3,Orla\n");
    for (target, link) in [("shop.db", "link.db"), ("shop.db-wal", "dangling.csv"), ("../names.csv", "parts/more.csv")]
    {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    for (command, victim) in [
        ("run names.csv --into found --url sqlite://link.db -o shop.db-wal", "the stored result"),
        ("run names.csv --into found --url sqlite://shop.db -o dangling.csv", "the stored result"),
        ("run parts -o names.csv", "the source parts"),
        ("review parts --overrides parts/overrides.csv", "the source parts"),
        ("review names.csv --overrides names.csv", "the source names"),
    ] {
        sandbox.textjoin(command).fails(USAGE, &[&format!("would replace {victim}")]);
    }
    assert_eq!(sandbox.read("names.csv"), NAMES);
}

#[test]
fn no_output_replaces_the_key_of_a_connection() {
    let sandbox = twins();
    sandbox.write("client.key", "key");
    let command = "sql names --on name --url postgres://localhost/shop?sslkey=client.key -o client.key";
    sandbox.textjoin(command).fails(USAGE, &["would replace a TLS file"]);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_mode_and_its_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = twins();
    let modes = [("private.csv", 0o600), ("summary.json", 0o664), ("report.html", 0o640)];
    for (name, mode) in modes {
        sandbox.write(name, "old");
        std::fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }
    symlink("private.csv", sandbox.path("link.csv")).unwrap();
    sandbox.textjoin("run names.csv -o link.csv --summary summary.json --report report.html").succeeds();
    for (name, mode) in modes {
        assert_ne!(sandbox.read(name), "old");
        assert_eq!(sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777, mode, "{name}");
    }
    symlink("new.csv", sandbox.path("dangling.csv")).unwrap();
    sandbox.textjoin("run names.csv -o dangling.csv").succeeds();
    assert_eq!(sandbox.read("new.csv"), sandbox.read("private.csv"));
}

#[test]
fn a_killed_job_leaves_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let mut job = Command::new(binary())
        .args(["join", "-", "-o", "pairs.csv", "--summary", "summary.json"])
        .current_dir(&folder)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    // More than a pipe holds, so the job is past opening its outputs.
    job.stdin.as_mut().unwrap().write_all(&vec![b'\n'; 4 << 20]).unwrap();
    job.kill().unwrap();
    job.wait().unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_missing_folder_is_found_before_the_work() {
    twins().textjoin("join names.csv --on nmae --summary gone/summary.json").fails(USAGE, &["gone/summary.json"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named() {
    for flags in ["-o /dev/full", "-o /dev/null --summary /dev/full"] {
        twins().textjoin(&format!("join names.csv {flags}")).fails(FAILED, &["/dev/full", "disk is full"]);
    }
}
