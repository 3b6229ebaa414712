//! The library's API, as a program uses it.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Mutex};

use textjoin::{Choice, Emit, ErrorKind, Event, Format, Monitor, ScorerName, Source, Spec, Stored, Url, Verdict};

use crate::harness::{Database, Sandbox, Table};

const NAMES: [&str; 5] = ["Tarn Foods", "Orla Tools", "TARN FOODS INC", "Kestrel Valley Transit", "Orla Tool"];

fn in_memory(name: &str, names: &[&str]) -> Source {
    Source::rows(name, ["id", "name"], (1..).zip(names).map(|(id, name)| [format!("{id}"), (*name).to_owned()]))
}

fn cluster_ids(spec: &Spec) -> Vec<u64> {
    spec.run().unwrap().iter().map(|row| row.cluster_id).collect()
}

/// It uses every item that the first release has documented, under the names and types of that release.
fn a_program_written_against_the_first_release_works(db: &Database) {
    use textjoin::{ClusteredRow, Clusters, Error, Match, Pair, Pairs, Row, Spec};

    fn is_shareable<T: Send + Sync + UnwindSafe + RefUnwindSafe + std::fmt::Debug>(value: T) -> T {
        value
    }

    db.load("names", &Table::of_names(NAMES));
    let none: [&str; 0] = [];
    let source = Source::table(&db.url, "names").unwrap().name("ours").on(["name"]).id(["id"]);
    let job: Spec = is_shareable(Spec::new([source.attributes(none).block(none).filter("id < 5")]));
    let pairs: Pairs = is_shareable(job.clone().phi(0.5).top(3).sample(128).words().join().unwrap());
    let Pair { left: Row { source, id, text, .. }, right, cosine, .. } = pairs.iter().next().unwrap();
    assert_eq!((source, id, text, right.id), ("ours", "1", "Tarn Foods", "3"));
    assert!(cosine >= 0.5 && pairs.warnings().iter().all(|warning| warning.contains("binary log")));

    let clusters: Clusters = is_shareable(job.clone().threshold(0.5).unique_within("id").run().unwrap());
    let ClusteredRow { cluster_id, row, canonical, .. } = clusters.iter().nth(2).unwrap();
    assert_eq!((cluster_id, row.id, canonical.id, clusters.warnings()), (1, "3", "1", pairs.warnings()));
    let refused: Error = job.one_to_one().run().unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::Usage);
    assert_eq!(Source::file("names.doc").unwrap_err().kind(), ErrorKind::Usage);

    db.store("run names --on name --into kept").succeeds();
    let mut stored = Stored::open(&db.url, "kept").unwrap().top(1).threshold(0.5);
    let found: Vec<Match> = stored.lookup("Kestrel Valley Transit").unwrap();
    assert_eq!((&*found[0].source, &*found[0].id, found[0].score, found[0].cluster_id), ("names", "4", 1.0, 3));
    assert_eq!(stored.lookup_all(&["Kestrel Valley Transit"]).unwrap(), [found]);
}

on_every_database!(a_program_written_against_the_first_release_works);

#[test]
fn rows_in_memory_give_the_commands_bytes_for_every_emit_and_scorer() {
    let sandbox = Sandbox::new();
    let listed = ["Orla Tools Ltd", "Tarn Foods"];
    sandbox.load("typed", &Table::of_names(NAMES));
    sandbox.load("listed", &Table::of_names(listed));
    let mut spec = Spec::new([in_memory("typed", &NAMES), in_memory("listed", &listed)]);
    for (emit, scorer) in Emit::ALL.iter().cycle().zip(ScorerName::ALL) {
        (spec.emit, spec.scorer) = (Some(*emit), Some(*scorer));
        let mut written = Vec::new();
        spec.run().unwrap().table().write(&mut written, Format::Csv, &Monitor::default()).unwrap();
        let command = format!("run typed.csv listed.csv --emit {} --scorer {}", emit.name(), scorer.name());
        assert_eq!(String::from_utf8(written).unwrap(), sandbox.textjoin(&command).stdout(), "{command}");
    }
}

#[test]
fn overrides_from_memory_outrank_the_scores() {
    let mut spec = Spec::new([in_memory("names", &NAMES)]);
    assert_eq!(cluster_ids(&spec), [1, 2, 1, 3, 2]);
    let verdict = |left, right, is_same| Verdict::new(("names", left), ("names", right), is_same);
    spec.verdicts = vec![verdict("1", "3", false), verdict("3", "4", true)];
    assert_eq!(cluster_ids(&spec), [1, 2, 3, 3, 2]);
}

#[test]
fn values_that_no_flag_could_have_are_refused() {
    type Change = fn(&mut Spec);
    let changes: [(Change, &str); 6] = [
        (|spec| spec.q = Some(0), "--q must be from 1 to 16"),
        (|spec| spec.jobs = Some(0), "--jobs must be at least 1"),
        (|spec| spec.max_cluster_size = Some(0), "--max-cluster-size must be at least 1"),
        (|spec| spec.into = Some("kept".into()), "a stored result needs a database"),
        (|spec| spec.verdicts = vec![Verdict::new(("nmaes", "1"), ("names", "2"), true)], "Did you mean \"names\""),
        (|spec| spec.sources = vec![Source::rows("short", ["id", "name"], [["1"]])], "short, row 1: 1 cells for 2"),
    ];
    for (change, message) in changes {
        let mut spec = Spec::new([in_memory("names", &NAMES)]);
        change(&mut spec);
        let error = spec.run().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

/// The database is checked for tables that were left behind when the test ends.
fn a_run_reports_its_steps_and_is_cancelled_in_the_middle(db: &Database) {
    db.load("names", &Table::of_names(NAMES));
    let (steps, own) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(None::<Monitor>)));
    let (seen, canceller) = (steps.clone(), own.clone());
    let monitor = Monitor::new(move |event| {
        if let Event::Step(name) = event {
            seen.lock().unwrap().push(name.to_owned());
            canceller.lock().unwrap().take_if(|_| name == "weights").inspect(Monitor::cancel);
        }
    });
    *own.lock().unwrap() = Some(monitor.clone());
    let mut spec = Spec::new([Source::table(&db.url, "names").unwrap()]);
    spec.monitor = Some(monitor);
    assert_eq!(spec.run().unwrap_err().kind(), ErrorKind::Interrupted);
    let mut steps = steps.lock().unwrap().clone();
    steps.dedup();
    assert_eq!(steps, ["choose", "read", "load", "tokens", "weights"]);
}

on_every_database!(a_run_reports_its_steps_and_is_cancelled_in_the_middle);

#[test]
fn a_stored_result_is_updated_from_memory_even_inside_an_async_runtime() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.db", "");
    let url = format!("sqlite://{}", sandbox.path("shop.db").display());
    let mut spec = Spec::new([in_memory("names", &NAMES[..4])]);
    (spec.into, spec.url, spec.incremental) = (Some("kept".into()), Some(Url::parse(&url).unwrap()), true);
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        assert_eq!(cluster_ids(&spec), [1, 2, 1, 3]);
        spec.sources = vec![in_memory("names", &NAMES)];
        let summary = serde_json::json!(spec.run().unwrap().summary());
        assert_eq!(summary["incremental"]["reclustered_rows"], 2);
        assert!(Stored::open(&url, "kept").unwrap().explain("2", "5").unwrap().together);
    });
}
