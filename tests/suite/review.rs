//! `textjoin review`, through the requests that its page makes. The oracle is a run with the saved overrides.

use serde_json::{Value, json};

use crate::harness::{Database, PEOPLE_JOB, People, Review, Sandbox, Table, USAGE};

const HEADER: &str = "left_source,left_id,right_source,right_id,verdict";

fn vendors() -> Table {
    let names = ["Tarn Foods", "TARN FOODS.", "Tarn Foods Ltd", "Orla Tools", "Orla Tools Inc", "Kestrel Marine"];
    Table::of_names(names).among_unrelated()
}

fn with_vendors() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("vendors", &vendors());
    sandbox
}

fn labels(rows: &Value, path: &str) -> Vec<String> {
    let label = |item: &Value| item.pointer(path).unwrap()["label"].as_str().unwrap().to_owned();
    rows.as_array().unwrap().iter().map(label).collect()
}

#[test]
fn splits_add_up_and_save_only_different_and_a_merge_takes_them_back() {
    let sandbox = with_vendors();
    sandbox.write("overrides.csv", format!("{HEADER},note\nvendors,4,vendors,6,different,asked Bo\n"));
    let review = Review::start(&sandbox, "vendors.csv --on name");
    let first = review.ask(&json!({ "ask": "split", "rows": [0] }));
    review.ask(&json!({ "ask": "split", "rows": [1] }));
    assert_eq!(review.duplicates(), ["4 5"]);
    assert!(!sandbox.read("overrides.csv").contains("same"));
    review.ask(&json!({ "ask": "merge", "rows": [0, 1] }));
    review.ask(&json!({ "ask": "merge", "rows": [0, 2] }));
    assert_eq!(review.duplicates(), ["1 2 3", "4 5"]);
    assert!(review.try_ask(&json!({ "ask": "mark", "marks": first["undo"] })).unwrap_err().contains("since changed"));
    review.mark("vendors:6", "vendors:4", true).unwrap();
    assert!(sandbox.read("overrides.csv").contains(",same,asked Bo\n"));
    assert!(sandbox.textjoin("run vendors.csv --on name").stderr().contains("--overrides overrides.csv"));
}

#[test]
fn a_match_is_accepted_changed_or_left_blank() {
    let sandbox = Sandbox::new();
    sandbox.load("typed", &Table::of_names(["Tarn Food", "Orla Tool"]));
    sandbox.load("listed", &Table::of_names(["Tarn Foods", "Tarn Ford", "Orla Tools"]).among_unrelated());
    let job = "typed.csv listed.csv --on name --keep name --emit matches";
    let review = Review::start(&sandbox, job);
    let queries = review.ask(&json!({ "ask": "matches", "count": 9 }))["queries"].take();
    let tarn = queries.as_array().unwrap().iter().find(|query| query["row"]["number"] == 0).unwrap();
    assert_eq!(labels(&tarn["choices"], "/rows/1")[..2], ["listed:1", "listed:2"]);
    review.ask(&json!({ "ask": "choose", "row": 0, "matched": 3 }));
    review.ask(&json!({ "ask": "choose", "row": 1, "matched": null }));
    let run = sandbox.textjoin(&format!("run {job} --overrides overrides.csv"));
    assert_eq!(run.column("match_id"), ["2", ""]);
    assert_eq!(review.fetch("GET /matches.csv", "").unwrap(), run.stdout());
}

fn a_stored_review_shows_all_verdicts_and_tells_of_a_run(db: &Database) {
    db.load("vendors", &Table::of_names((0..60).map(|row| format!("{} Foods", ["Tarn", "Orla", "Kestrel"][row % 3]))));
    let run = || db.store("run vendors --into found --emit clusters").stdout().to_owned();
    run();
    let start = |flags: &str| Review::start(&db.sandbox, &format!("--into found --url '{}' {flags}", db.url));
    let review = start("");
    // This moves a third of the rows, which --max-change would refuse of the sources.
    review.ask(&json!({ "ask": "merge", "rows": [0, 1] }));
    let ask = |generation: &Value| -> Value {
        let request = json!({ "ask": "largest", "count": 1, "generation": generation });
        serde_json::from_str(&review.fetch("POST /ask", &request.to_string()).unwrap()).unwrap()
    };
    let seen = ask(&Value::Null)["status"]["generation"].take();
    assert_eq!(review.fetch("GET /clusters.csv", "").unwrap(), run());
    let reply = ask(&seen);
    assert!(reply["answer"].is_null() && reply["status"]["generation"] != seen, "{reply}");

    let stored = review.ask(&json!({ "ask": "verdicts", "count": 1 }))["total"].as_u64().unwrap();
    db.sandbox.write("marks.csv", format!("{HEADER}\nvendors,3,vendors,6,different\n"));
    assert_eq!(start("--overrides marks.csv").ask(&json!({ "ask": "verdicts", "count": 1 }))["total"], stored + 1);
}

on_every_database!(a_stored_review_shows_all_verdicts_and_tells_of_a_run);

#[test]
fn a_row_is_found_by_any_column_and_shown_with_its_reasons() {
    let rows = [
        ["William", "Tresk", "1984-03-17", "wtresk@example.org", "NULL", "4 Héron Walk"],
        ["Bill", "Tresk", "17 March 1984", "wtresk@example.org", "020 7946 0321", "88 Linden Close"],
        ["Wilma", "Tresk", "1951-11-02", "wilma@example.net", "020 7946 0999", "7 Kiln Road"],
    ];
    let sandbox = Sandbox::new();
    sandbox.load("people", &People::WITH_DUPLICATES.around(&rows).with_column("note", |row| format!("n{}x", row.id)));
    let review = Review::start(&sandbox, &format!("people.csv {PEOPLE_JOB}"));
    let search = |query: &str| labels(&review.ask(&json!({ "ask": "search", "query": query, "count": 2 }))["rows"], "");
    assert_eq!([search("WALK heron"), search("n3x"), search("cluster 1")], [vec!["1"], vec!["3"], vec!["1", "2"]]);
    assert_eq!(search("100007")[0], "100007");
    assert_eq!([search("Tresk, Wilma"), search("(020) 7946-0321")], [["3"], ["2"]]);

    let view = review.ask(&json!({ "ask": "cluster", "row": 0, "filter": "", "count": 9 }));
    assert_eq!(labels(&view["members"], "/rows/1"), ["2"]);
    assert!(labels(&view["nearest"], "/rows/1").contains(&"3".to_owned()));
    let explained = sandbox.textjoin(&format!("explain people.csv {PEOPLE_JOB} --left 1 --right 2 --json"));
    let columns = view["members"][0]["columns"].as_array().unwrap();
    let (level, weight) = explained.level("born");
    assert!(columns.contains(&json!(["born", level, weight])), "{columns:?}");
    assert_eq!(view["nearest"][0]["because"], "Apart, because their score is below the threshold.");
}

#[test]
fn a_large_cluster_is_split_along_any_line_and_merged_again() {
    let sandbox = Sandbox::new();
    let names = Table::of_names((0..300).map(|row| ["Tarn Foods", "TARN FOODS."][row % 2]));
    sandbox.load("names", &names.with_column("city", |row| ["Hull", "Kendal", "Leeds"][row.id as usize % 3].into()));
    let review = Review::start(&sandbox, "names.csv --on name");
    let found = review.ask(&json!({ "ask": "cluster", "row": 0, "filter": "hull", "count": 1 }))["found"].take();
    review.ask(&json!({ "ask": "split", "rows": found }));
    let ids = |in_hull: bool| {
        Vec::from_iter((1..=300).filter(|id| (id % 3 == 0) == in_hull).map(|id| id.to_string())).join(" ")
    };
    assert_eq!(review.duplicates(), [ids(false), ids(true)]);
    assert_eq!(sandbox.textjoin("run names.csv --on name --overrides overrides.csv").duplicates(), review.duplicates());

    review.ask(&json!({ "ask": "merge", "rows": [1, 5] }));
    assert_eq!(review.fetch("GET /merged.csv", "").unwrap().lines().nth(1).unwrap().split(',').nth(1), Some("300"));
}

#[test]
fn a_rule_that_objects_is_named_and_nothing_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.load("ours", &Table::of_names(["Tarn Foods", "Orla Tools"]));
    sandbox.load("theirs", &Table::of_names(["Tarn Foods", "Orla Tools"]));
    let review = Review::start(&sandbox, "ours.csv theirs.csv --on name --one-to-one");
    let objections =
        [review.try_ask(&json!({ "ask": "merge", "rows": [0, 3] })), review.mark("ours:1", "ours:2", true)];
    assert!(objections.iter().all(|answer| answer.as_ref().is_err_and(|words| words.contains("--one-to-one, since "))));
    assert!(!sandbox.path("overrides.csv").exists());
    // A single verdict may take a row from its cluster.
    review.mark("ours:1", "theirs:2", true).unwrap();
    assert_eq!(review.duplicates(), ["1 2"]);
}

#[test]
fn verdicts_of_two_reviews_survive_a_kill_and_the_file_keeps_its_own_columns() {
    let sandbox = with_vendors();
    sandbox.write("marks.csv", "Left_ID;right_id;verdict;by\r\n4;5;different;=Ann\r\n1;'=gone;same;Bo\r\n");
    let reviews = [0, 1].map(|_| Review::start(&sandbox, "vendors.csv --on name --overrides marks.csv"));
    std::thread::scope(|scope| {
        for (side, review) in (1..).zip(&reviews) {
            scope.spawn(move || {
                (0..20).for_each(|id| {
                    drop(review.mark(&format!("vendors:{side}"), &format!("vendors:x{id}"), false).unwrap())
                })
            });
        }
    });
    reviews[0].mark("vendors:'=gone", "vendors:1", None).unwrap();
    reviews[0].mark("vendors:3", "vendors:6", true).unwrap();
    assert_eq!(reviews[1].duplicates(), ["1 2 3 6"]);
    assert_eq!(reviews[1].ask(&json!({ "ask": "verdicts", "count": 1 }))["total"], 42);
    drop(reviews);
    let file = sandbox.read("marks.csv");
    assert!(file.starts_with(&format!("{HEADER},by\nvendors,4,vendors,5,different,'=Ann\n")), "{file}");
    assert_eq!(sandbox.textjoin("run vendors.csv --on name --overrides marks.csv").duplicates(), ["1 2 3 6"]);
}

fn verdicts_in_a_stored_result_outlive_runs_beside_the_review(db: &Database) {
    db.load("vendors", &vendors());
    let run = |flags: &str| db.store(&format!("run vendors --into found --emit clusters {flags}")).column("cluster_id");
    let together =
        |a: u8, b: u8| db.lines("cluster_id", &format!("found WHERE id IN ({a}, {b}) GROUP BY cluster_id")).len() == 1;
    run("");
    let start = || Review::start(&db.sandbox, &format!("--into found --url '{}'", db.url));
    let review = start();
    assert_eq!(review.duplicates(), ["1 2 3", "4 5"]);
    review.mark("vendors:4", "vendors:5", false).unwrap();
    run("--incremental");
    assert!(!together(4, 5));
    std::thread::scope(|scope| {
        scope.spawn(|| review.mark("vendors:1", "vendors:6", true).unwrap());
        run("");
    });
    drop(review);

    let review = start();
    assert_eq!(review.duplicates(), ["1 2 3 6"]);
    review.mark("vendors:5", "vendors:4", None).unwrap();
    assert_eq!(review.duplicates(), ["1 2 3 6", "4 5"]);
    run("--incremental");
    assert!(together(4, 5) && together(1, 6));
    // A file replaces the verdicts on its own pairs, and keeps the others of the review.
    review.mark("vendors:2", "vendors:3", false).unwrap();
    db.sandbox.write("marks.csv", format!("{HEADER}\nvendors,6,vendors,1,different\n"));
    for flags in ["--overrides marks.csv", ""] {
        run(flags);
        assert!(!together(2, 3) && !together(1, 6));
    }
}

on_every_database!(verdicts_in_a_stored_result_outlive_runs_beside_the_review);

#[test]
fn a_threshold_is_previewed_as_a_run_would_cluster_and_kept_in_the_config() {
    let (sandbox, job) = (Sandbox::new(), "names.csv --on name --scorer cosine --phi 0.4");
    sandbox.load("names", &Table::messy(4));
    let strict = sandbox.textjoin(&format!("run {job} --threshold 0.9")).duplicates();
    let review = Review::start(&sandbox, job);
    let preview = review.ask(&json!({ "ask": "preview", "threshold": 0.9 }));
    assert_eq!((&preview["counts"]["clusters_with_duplicates"], &preview["joined"]), (&json!(strict.len()), &json!(0)));
    assert!(preview["pairs"][0]["is_together"] == true && review.duplicates() != strict);
    review.ask(&json!({ "ask": "threshold", "threshold": 0.9 }));
    review.fetch("POST /keep", "").unwrap();
    assert_eq!([review.duplicates(), sandbox.textjoin("run").duplicates()], [strict.clone(), strict]);
    assert!(Review::start(&sandbox, job).fetch("POST /keep", "").unwrap_err().contains("--threshold 0.4"));

    let config = "# Ours\nthreshold: 0.4 # by eye\nsources: [{file: names.csv, on: name}]\n";
    sandbox.write("textjoin.yaml", config);
    let review = Review::start(&sandbox, "");
    review.ask(&json!({ "ask": "threshold", "threshold": 0.75 }));
    review.fetch("POST /keep", "").unwrap();
    assert_eq!(sandbox.read("textjoin.yaml"), config.replace("0.4", "0.75"));
}

#[test]
fn only_its_own_page_is_answered_and_a_wrong_request_does_no_harm() {
    let sandbox = with_vendors();
    let review = Review::start(&sandbox, "vendors.csv --on name");
    let (token, port) = (review.url.query().unwrap(), review.url.port().unwrap());
    let other_token = Review::start(&sandbox, "vendors.csv --on name").url.query().unwrap().to_owned();
    let status = |query: &str, headers: &str| {
        ["GET /", "GET /clusters.csv", "POST /ask"]
            .map(|target| review.raw(&format!("{target}?{query}"), headers, r#"{"ask": "refit"}"#).0)
    };
    let host = format!("Host: localhost:{port}\r\n");
    assert_eq!(review.url.host_str(), Some("127.0.0.1"));
    assert_eq!(status(token, &format!("{host}Origin: http://localhost:{port}\r\n")), [200; 3]);
    for (query, headers) in [
        ("", host.clone()),
        ("token=", host.clone()),
        (&other_token, host.clone()),
        (token, format!("Host: example.org:{port}\r\n")),
        (token, format!("{host}Origin: http://example.org\r\n")),
        (token, format!("{host}Origin: null\r\n")),
    ] {
        assert_eq!(status(query, &headers), [403; 3], "{query} {headers}");
    }
    for request in [
        json!([]),
        json!({ "ask": "merge", "rows": [0, 9999] }),
        json!({ "ask": "split", "rows": [] }),
        json!({ "ask": "split", "rows": [0, 3] }),
        json!({ "ask": "threshold", "threshold": 2 }),
    ] {
        assert!(review.try_ask(&request).is_err(), "{request}");
    }
    assert!(
        review.mark("vendors:1", "vendors:1", true).is_err() && review.mark("others:1", "vendors:1", true).is_err()
    );
    assert_eq!(review.duplicates(), ["1 2 3", "4 5"]);
    sandbox.textjoin(&format!("review vendors.csv --port {port}")).fails(USAGE, &["--port"]);
    sandbox.textjoin("review vendors.csv --overrides marks.xlsx").fails(USAGE, &[".csv"]);
    assert_eq!(review.running.interrupt(), Some(0));
}
