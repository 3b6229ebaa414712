//! Rows that no database holds are joined by the token index, and give the bytes that the SQL gives.

use std::sync::{Arc, Mutex, OnceLock};

use textjoin::{ErrorKind, Event, Monitor, Source, Spec};

use crate::harness::{Database, PEOPLE_JOB, People, REFUSED, Sandbox, Table, assert_same_pairs};
use crate::oracle::Join;
use crate::oracle::Tokens::{QGrams, Words};

/// Writes every table that the suite or the docs share.
fn write_fixtures(sandbox: &Sandbox) {
    for name in ["vendors", "payments", "suppliers"] {
        let example = format!("{}/examples/{name}.csv", env!("CARGO_MANIFEST_DIR"));
        sandbox.write(&format!("{name}.csv"), std::fs::read(example).unwrap());
    }
    sandbox.load("a", &Table::messy(1));
    sandbox.load("b", &Table::messy(2));
    sandbox.load("c", &Table::messy(3).among_companies());
    sandbox.load("people", &People::WITH_DUPLICATES.table());
}

#[track_caller]
fn assert_same_bytes(sandbox: &Sandbox, command: &str, work_url: &str) {
    let in_memory = sandbox.textjoin(command);
    let in_sql = sandbox.textjoin(&format!("{command} --work-url '{work_url}'"));
    assert!(in_memory.records().len() > 1, "{command} would test nothing");
    assert_eq!(in_memory.stdout(), in_sql.stdout(), "{command}");
    assert!(in_memory.stderr().contains(", in memory\n") && !in_sql.stderr().contains("in memory"), "{in_sql}");
}

#[test]
fn every_fixture_gives_the_bytes_of_the_sql() {
    let sandbox = Sandbox::new();
    write_fixtures(&sandbox);
    for sources in [
        "vendors.csv --on name",
        "payments.csv suppliers.csv --on line --on name",
        "a.csv --on name --block region",
        "a.csv b.csv --on name --dedupe --tokens words",
        "a.csv b.csv c.csv --on name --q 2",
        &format!("people.csv {PEOPLE_JOB}"),
    ] {
        for command in ["join --phi 0.2", "join --top 2", "run --emit pairs --threshold 0.01"] {
            assert_same_bytes(&sandbox, &format!("{command} {sources}"), "sqlite:");
        }
    }
}

fn a_server_gives_the_bytes_of_memory(db: &Database) {
    write_fixtures(&db.sandbox);
    assert_same_bytes(&db.sandbox, "run a.csv b.csv c.csv --on name --block region --emit pairs", &db.url);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.load("people", &People { count: 1000, ..People::WITH_DUPLICATES }.table());
    let run = |threads| {
        let command = "run people.csv --on first,last --emit pairs";
        sandbox.textjoin_with_env(command, &[("RAYON_NUM_THREADS", threads)]).stdout().to_owned()
    };
    assert_eq!(run("1"), run("5"));
}

#[test]
fn the_limits_and_the_dry_run_hold() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::messy(1));
    let join = |flags: &str| sandbox.textjoin(&format!("join names.csv --on name --phi 0.3 {flags}"));
    join("--max-pairs 10").fails(REFUSED, &["--max-pairs"]);
    join("--max-work 10").fails(REFUSED, &["--max-work"]);
    let forecast = format!("\nscratch_bytes,0\npairs,{}\n", join("").records().len());
    assert!(join("--dry-run").stdout().contains(&forecast));
}

#[test]
fn the_join_reports_its_progress_and_stops_when_cancelled() {
    let sandbox = Sandbox::new();
    sandbox.load("people", &People { count: 5000, ..People::DISTINCT }.table());
    let (own, parts) = (Arc::new(OnceLock::<Monitor>::new()), Arc::new(Mutex::new(Vec::new())));
    let (to_cancel, seen) = (own.clone(), parts.clone());
    let monitor = Monitor::new(move |event| {
        if let Event::Advanced { done, total, .. } = event {
            seen.lock().unwrap().push((done, total));
            to_cancel.get().unwrap().cancel();
        }
    });
    let mut spec = Spec::new([Source::file(sandbox.path("people.csv")).unwrap().on(["email"])]);
    spec.monitor = Some(own.get_or_init(|| monitor).clone());
    spec.jobs = Some(1);
    assert_eq!(spec.join().unwrap_err().kind(), ErrorKind::Interrupted);
    assert!(matches!(parts.lock().unwrap()[..], [(done, total)] if done < total));
}

/// Texts on either side of the lengths at which the SQL cuts them into pieces, each with a near copy.
fn long_texts() -> Table {
    let mut rng = fastrand::Rng::with_seed(4);
    let words: Vec<String> = (0..300).map(|_| (0..rng.usize(1..9)).map(|_| rng.lowercase()).collect()).collect();
    let mut texts = vec![format!("{} end", "w".repeat(300)), format!("{} and end", "w".repeat(300))];
    for length in [20, 124, 126, 128, 257, 8300] {
        let text = (0..length).map(|_| &*words[rng.usize(..words.len())]).collect::<Vec<_>>().join(" ");
        texts.extend([text[..length].to_owned(), format!("the {}", &text[..length])]);
    }
    Table::of_names(texts)
}

fn long_texts_keep_every_token(db: &Database) {
    let table = long_texts();
    db.load("names", &table);
    let in_sql = if db.engine == crate::harness::Engine::Sqlite { "--method exact" } else { "" };
    for (join, flags) in [(Join::new(QGrams(3), 0.2), in_sql), (Join::new(Words, 0.2), "--in-database")] {
        let found = db.textjoin(&format!("join names {} {flags}", join.flags()));
        assert_same_pairs(&found.pairs(), &join.exact(&[("names", &table)]), flags);
    }
}

fn two_hundred_sources_pair(db: &Database) {
    let rows = Table::messy(1).among_unrelated().rows;
    let name = |place: usize| rows[place].cell(0).to_owned();
    let tables: Vec<_> = (0..200).map(|n| (format!("s{n}"), Table::of_names([name(n), name(n % 7)]))).collect();
    tables.iter().for_each(|(name, table)| db.sandbox.load(name, table));
    let sources: Vec<_> = tables.iter().map(|(name, table)| (&**name, table)).collect();
    let files: String = sources.iter().map(|(name, _)| format!("{name}.csv ")).collect();
    let found = db.sandbox.textjoin(&format!("join {files} --raw --work-url '{}'", db.url));
    assert_same_pairs(&found.pairs(), &Join::DEFAULT.exact(&sources), "200 sources");
}

/// The larger source is then scanned, and gets no weights.
fn a_few_texts_are_found_among_many(db: &Database) {
    let (few, many) = (Table::messy(2).filtered(|row| row.id < 20), Table::messy(1).among_companies());
    db.load("few", &few);
    db.load("many", &many);
    let join = Join::new(QGrams(3), 0.6).block("region");
    let found = db.textjoin(&format!("join many few {} --method exact --verbose", join.flags()));
    assert!(found.stderr().contains("_probes") && !found.pairs().is_empty(), "{found}");
    assert_same_pairs(&found.pairs(), &join.exact(&[("many", &many), ("few", &few)]), "few among many");
}

on_every_database!(long_texts_keep_every_token, two_hundred_sources_pair, a_few_texts_are_found_among_many);
on_every_server!(a_server_gives_the_bytes_of_memory);
on_spark!(long_texts_keep_every_token);
