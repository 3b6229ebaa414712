//! `--meaning`. The tests that need the real model download it, and so run only if `TEXTJOIN_TEST_MEANING` is set.

use std::io::{Read, Write};
use std::net::TcpListener;

use crate::harness::{Database, FAILED, Outcome, Sandbox, Table, USAGE, skip};

const LISTED: [&str; 8] = ["Germany", "Switzerland", "Japan", "Egypt", "Greece", "Brazil", "Hungary", "Sweden"];
const TYPED: [&str; 4] = ["Deutschland", "Швейцария", "埃及", "Stapler"];
const LOOKUP: &str = "typed.csv listed.csv --on name --unique listed";

fn need_model() {
    if std::env::var_os("TEXTJOIN_TEST_MEANING").is_none() {
        skip("TEXTJOIN_TEST_MEANING is not set");
    }
}

fn countries() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("typed", &Table::of_names(TYPED));
    sandbox.load("listed", &Table::of_names(LISTED));
    sandbox
}

#[test]
fn translations_match_by_meaning_and_a_saved_model_repeats_that() {
    need_model();
    let sandbox = countries();
    let run = |flags: &str| sandbox.textjoin(&format!("run {LOOKUP} --emit matches {flags}"));
    assert_eq!(run("").column("match_text"), [""; 4]);
    let found = run("--meaning --save-model model.json");
    assert_eq!(found.column("match_text"), ["Germany", "Switzerland", "Egypt", ""]);
    assert_eq!(run("--model model.json").stdout(), found.stdout());
}

#[test]
fn the_parts_of_a_score_include_the_meaning_and_add_up() {
    need_model();
    let why =
        countries().textjoin(&format!("explain {LOOKUP} --meaning --left typed:1 --right listed:1 --json")).json();
    let parts = why["parts"].as_array().unwrap();
    let meaning = parts.iter().find(|part| part["part"] == "meaning").unwrap();
    assert!(meaning["value"].as_f64().unwrap() > 0.8 && meaning["log_odds"].as_f64().unwrap() > 0.0, "{why}");
    let sum: f64 = parts.iter().filter_map(|part| part["log_odds"].as_f64()).sum();
    assert!((1.0 / (1.0 + (-sum).exp()) - why["score"].as_f64().unwrap()).abs() < 1e-5, "{why}");
}

#[test]
fn a_stored_result_keeps_the_vectors_of_its_rows_and_no_others() {
    need_model();
    let db = Database::sqlite();
    db.load("listed", &Table::of_names(LISTED));
    let embedded = |flags: &str| {
        let job = "run listed --on name --unique listed --meaning --into found --max-change 50% --summary summary.json";
        db.store(&format!("{job} {flags}")).succeeds();
        serde_json::from_str::<serde_json::Value>(&db.sandbox.read("summary.json")).unwrap()["embedded_texts"].as_u64()
    };
    let matches = |found: Outcome| found.column("match_text");
    assert_eq!(embedded(""), Some(8));
    db.execute("UPDATE listed SET name = 'Norway' WHERE name = 'Egypt'");
    assert_eq!(embedded("--incremental"), Some(1));
    assert_eq!(matches(db.textjoin("lookup found Deutschland Норвегия 埃及 --top 1")), ["Germany", "Norway", ""]);
    // The old name has to be embedded again, so its vector was gone. The others serve a full run too.
    db.execute("UPDATE listed SET name = 'Egypt' WHERE name = 'Norway'");
    assert_eq!(embedded(""), Some(1));
}

#[test]
fn nothing_is_downloaded_unasked_and_a_download_that_breaks_leaves_no_file() {
    let (sandbox, hub) = (countries(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (address, cache) = (format!("http://{}", hub.local_addr().unwrap()), sandbox.path("cache"));
    let variables = [("HF_ENDPOINT", &*address), ("HF_HUB_CACHE", cache.to_str().unwrap())];
    sandbox.textjoin_with_env(&format!("run {LOOKUP}"), &variables).succeeds();
    assert!(!cache.exists());

    let served = std::thread::spawn(move || {
        let (mut client, mut request) = (hub.accept().unwrap().0, [0; 4096]);
        let length = client.read(&mut request).unwrap();
        client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 600\r\n\r\n{").unwrap();
        String::from_utf8_lossy(&request[..length]).into_owned()
    });
    let commit = "0123456789".repeat(4);
    let broken = sandbox.textjoin_with_env(&format!("run {LOOKUP} --meaning=owner/model@{commit}"), &variables);
    broken.fails(FAILED, &["cannot download owner/model", "give a folder"]);
    assert!(served.join().unwrap().starts_with(&format!("GET /owner/model/resolve/{commit}/config.json ")));
    assert_eq!(cache.join("models--owner--model/snapshots").join(commit).read_dir().unwrap().count(), 0);
}

#[test]
fn a_model_that_cannot_serve_is_refused() {
    let sandbox = countries();
    sandbox.write("empty/notes.txt", "");
    sandbox.write("other/config.json", "{}");
    sandbox.write("jobs/own/config.json", "[");
    sandbox.write("jobs/job.yaml", "sources: [{file: ../listed.csv}]\nmeaning: own\n");
    for (flags, words) in [
        ("listed.csv --meaning=missing", "no folder, and no name on Hugging Face"),
        ("listed.csv --meaning=../up@x", "no folder, and no name on Hugging Face"),
        ("listed.csv --meaning=empty", "config.json"),
        ("listed.csv --meaning=other", "BERT family"),
        ("listed.csv --meaning --scorer cosine", "Drop --meaning"),
        ("--config jobs/job.yaml", "BERT family"),
    ] {
        sandbox.textjoin(&format!("run {flags}")).fails(USAGE, &[words]);
    }
}
