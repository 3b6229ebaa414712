//! `--report`, as a reviewer meets it in Chromium.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::harness::{Browser, PEOPLE_JOB, People, Sandbox, Table, USAGE};

const HEADER: &str = "left_source,left_id,right_source,right_id,verdict\n";
const BY_WORDS: &str = "--on name --scorer cosine --tokens words";

/// Runs the job and opens its report.
fn review(sandbox: &Sandbox, run: &str) -> Browser {
    sandbox.textjoin(&format!("{run} --report report.html")).succeeds();
    let browser = Browser::chromium();
    browser.open(&sandbox.path("report.html"));
    assert_eq!(browser.errors(), [""; 0]);
    browser
}

fn download(browser: &Browser) -> String {
    browser.click("#download");
    browser.take_download("overrides.csv")
}

/// Nearest the threshold are 3–4, just above it, and 1–2, below it. Then come 5, 6 and 7, which score 1.
pub fn firms() -> (Sandbox, String) {
    let rows = [
        ["Tarn Foods North", "Kendal"],
        ["Tarn Foods South", "Hull"],
        ["Orla Tools and Dies East", "Galway"],
        ["Orla Tools and Dies West", "Galway"],
        ["Café Órbita", "Porto"],
        ["CAFE ORBITA", "Braga"],
        ["Cafe Orbita", "Porto"],
    ];
    let sandbox = Sandbox::new();
    sandbox.load("firms", &Table::new(["name", "city"], rows).among_unrelated());
    (sandbox, format!("run firms.csv {BY_WORDS} --phi 0.3 --threshold 0.7 --keep city --prefer city"))
}

#[test]
fn the_page_shows_the_summary_the_histograms_and_the_doubtful_pairs_first() {
    let (sandbox, run) = firms();
    let browser = review(&sandbox, &run);
    let summary = browser.text("#summary dd");
    assert!(summary.contains("207") && summary.contains("5 rows in 2 clusters"), "{summary}");
    assert_eq!(browser.text(".threshold"), "threshold 0.7");
    assert_eq!(browser.texts("#sizes span"), ["1 row", "202", "2 rows", "1", "3 rows", "1"]);
    assert_eq!(browser.evaluate("document.querySelectorAll('.bin')[49].title"), "0.98 to 1.00: 3 linked, 0 not linked");

    assert_eq!(browser.texts(".label")[..4], ["3", "4", "1", "2"]);
    assert_eq!(browser.texts(".fate")[..2], ["linked, one cluster", "not linked, apart"]);
    assert_eq!(browser.texts("#list mark:not(.slight)")[..6], ["East", "West", "North", "Kendal", "South", "Hull"]);
}

#[test]
fn a_pair_of_people_shows_each_columns_level_and_what_it_added() {
    let rows = [
        ["William", "Tresk", "1984-03-17", "wtresk@example.org", "NULL", "4 Heron Walk"],
        ["Bill", "Tresk", "17 March 1984", "wtresk@example.org", "020 7946 0321", "88 Linden Close"],
    ];
    let sandbox = Sandbox::new();
    sandbox.load("people", &People::WITH_DUPLICATES.around(&rows));
    let browser = review(&sandbox, &format!("run people.csv {PEOPLE_JOB}"));

    let explained = sandbox.textjoin(&format!("explain people.csv {PEOPLE_JOB} --left 1 --right 2 --json"));
    let summary = browser.text("#summary dd");
    assert!(summary.contains("born (date, equal +"), "{summary}");
    // The phone is missing in one row, and is left out.
    let expected = ["address", "born", "email", "first", "last"].map(|column| {
        let (level, weight) = explained.level(column);
        format!("{column} {level} {weight:+.1}").replace('-', "\u{2212}")
    });
    browser.press(&format!("/bill tresk{}", Browser::ENTER));
    let mut shown: Vec<String> = browser.texts(".current .reason").iter().map(|text| text.trim().to_owned()).collect();
    shown.sort();
    assert_eq!(shown, expected);
    assert_eq!(browser.texts(".current .against .key"), ["address"]);
}

#[test]
fn clusters_are_searchable_and_a_row_can_be_parted_from_its_canonical_row() {
    let (sandbox, run) = firms();
    let browser = review(&sandbox, &run);
    browser.press("c");
    assert_eq!(browser.texts(".canonical .label"), ["3", "6"]);
    // The query has the letters of commands, which must only be typed.
    browser.press(&format!("/órbita cafe{}", Browser::ENTER));
    assert_eq!(browser.texts(".label"), ["6", "5", "7"]);
    assert_eq!(browser.texts(".current mark.slight"), ["Café", "Órbita"]);
    browser.press("jd");
    assert_eq!(download(&browser), format!("{HEADER}firms,6,firms,7,different\n"));

    browser.press(&format!("/no such firm{}sj", Browser::ENTER));
    assert!(browser.text("#selection").starts_with("0 found"));
    assert_eq!(browser.errors(), [""; 0]);
}

#[test]
fn marks_survive_a_reload_and_change_the_next_run() {
    let (sandbox, run) = firms();
    assert_eq!(sandbox.textjoin(&run).duplicates(), ["3 4", "5 6 7"]);
    let browser = review(&sandbox, &run);
    let warns_on_leaving = || browser.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))");
    assert_eq!(warns_on_leaving(), false);
    browser.press("dsdku");
    assert_eq!(warns_on_leaving(), true);

    browser.open(&sandbox.path("report.html"));
    assert_eq!(browser.texts("#list [aria-pressed=true]"), ["Different", "Same"]);
    browser.press("n");
    assert_eq!(browser.texts(".current .label"), ["5", "6"]);
    let file = download(&browser);
    assert_eq!(file, format!("{HEADER}firms,3,firms,4,different\nfirms,1,firms,2,same\n"));
    assert_eq!(warns_on_leaving(), false);

    sandbox.write("overrides.csv", file);
    assert_eq!(sandbox.textjoin(&format!("{run} --overrides overrides.csv")).duplicates(), ["1 2", "5 6 7"]);
}

#[test]
fn the_download_keeps_the_jobs_overrides_and_a_new_mark_replaces_an_old_one() {
    let (sandbox, run) = firms();
    let old = "firms,4,firms,3,different\nfirms,1,firms,2,same\nfirms,1,firms,'=gone,same\n";
    sandbox.write("old.csv", format!("{HEADER}{old}"));
    let browser = review(&sandbox, &format!("{run} --overrides old.csv"));
    assert!(browser.text("#warnings").contains("1 override(s)"));
    assert_eq!(browser.texts(".fate")[..2], ["not linked, apart", "not linked, one cluster"]);
    assert_eq!(download(&browser), format!("{HEADER}{old}"));

    browser.click("article:nth-child(1) .same");
    browser.click("article:nth-child(2) .unmark");
    assert_eq!(download(&browser), format!("{HEADER}firms,3,firms,4,same\nfirms,1,firms,'=gone,same\n"));
}

#[test]
fn marks_that_contradict_each_other_are_pointed_out() {
    let (sandbox, run) = firms();
    let browser = review(&sandbox, &run);
    browser.press("jjssd");
    assert!(browser.text("#contradiction").starts_with("firms:6 and firms:7 are marked different"));
    browser.press("u");
    assert_eq!(browser.text("#contradiction"), "");
}

#[test]
fn markup_stays_text_and_odd_ids_come_back_through_the_download() {
    let markup = "</script><!--<script><img src=x onerror=\"document.title='ran'\"> &amp; {{script}} {{data}}";
    let ids = ["=1+1", "a,\"b\"\nc", "</script><b>", " -é; "];
    let mut file = csv::Writer::from_writer(Vec::new());
    file.write_record(["id", "name", "<i>note", "specs"]).unwrap();
    for (id, name) in ids.into_iter().zip([markup, markup, "Tarn \u{202e}Foods", "Tarn \u{202e}Foods"]) {
        file.write_record([id, name, "<u>kept", r#"{"<s>key": "<b>value"}"#]).unwrap();
    }
    let sandbox = Sandbox::new();
    sandbox.write("<b>odd.csv", file.into_inner().unwrap());
    let run = format!("run '<b>odd.csv' {BY_WORDS} --keep '<i>note' --attributes specs");
    assert_eq!(sandbox.textjoin(&run).clusters().len(), 2);

    let browser = review(&sandbox, &run);
    for view in ["c", "p"] {
        browser.press(view);
        let mut texts = browser.texts(".text");
        texts.sort();
        assert_eq!(texts, [markup, markup, "Tarn \\u{202e}Foods", "Tarn \\u{202e}Foods"]);
        assert_eq!(browser.texts(".field bdi")[..4], ["<i>note", "<u>kept", "<s>key", "<b>value"]);
        assert_eq!(browser.texts("img, u, s, #list i, #list b:not(.score), h1 b"), [""; 0]);
    }
    assert_eq!(browser.evaluate("document.title"), "<b>odd – textjoin report");
    browser.press("dd");
    let file = download(&browser);
    assert!(file.contains(",'=1+1,"), "{file}");
    sandbox.write("overrides.csv", file);
    assert_eq!(sandbox.textjoin(&format!("{run} --overrides overrides.csv")).clusters().len(), 4);
}

#[test]
fn the_page_may_not_use_the_network() {
    let (sandbox, run) = firms();
    let browser = review(&sandbox, &run);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let refusal = browser.evaluate(&format!(
        "new Promise((done) => {{
            addEventListener('securitypolicyviolation', (event) => done(event.effectiveDirective));
            fetch('http://{address}/').catch(() => {{}});
        }})"
    ));
    assert_eq!(refusal, "connect-src");
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_large_job_shows_a_stated_selection_and_counts_everything() {
    // The two clusters that matter come last, where the order of the rows would not choose them.
    let twins = (0..4400).map(|row| format!("a{0} b{0}", row / 2));
    let near = ["one two three four east", "one two three four west"].map(String::from);
    let crowd = vec!["long ".repeat(100); 30];
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::of_names(twins.chain(near).chain(crowd)));
    let browser = review(&sandbox, &format!("run names.csv {BY_WORDS} --phi 0.6"));
    assert!(browser.text("#selection").contains("1,000 of 2,202 scored pairs"));
    assert_eq!(browser.texts(".current .label"), ["4401", "4402"]);
    assert!(browser.text("#sizes span").contains("2 rows 2,201"));
    browser.press(&"j".repeat(90));
    assert_eq!(browser.texts(".current .label"), ["179", "180"]);

    browser.press("c");
    assert!(browser.text("#selection").contains("2,000 of 2,202 clusters"));
    assert_eq!(browser.text(".current .label"), "4402");
    browser.press(&format!("/cluster 2202{}", Browser::ENTER));
    assert_eq!(browser.text("h3"), "Cluster 2202 30 rows, 20 shown, lowest score 1.000");
    assert_eq!(browser.texts(".text"), vec!["long ".repeat(60) + "…"; 20]);
    browser.click(".open");
    browser.click(".canonical .whole");
    let texts = browser.texts(".text");
    assert_eq!((texts.len(), &texts[0]), (30, &"long ".repeat(100)));
}

#[test]
fn a_key_never_marks_a_pair_that_is_off_screen_and_a_double_click_marks_one() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::of_names((0..200).map(|row| format!("a{0} b{0}", row / 2))));
    sandbox.textjoin(&format!("run names.csv {BY_WORDS} --report report.html")).succeeds();
    for browser in [Browser::chromium(), Browser::firefox()] {
        browser.open(&sandbox.path("report.html"));
        browser.evaluate("scrollTo(0, 2000)");
        browser.press("d");
        assert!(browser.text("#tally").starts_with("0 overrides"));
        let shown = browser.texts(".current .label");
        assert_ne!(shown, ["1", "2"]);
        browser.press("d");
        browser.click_times("article:nth-child(3) .same", 2);
        let file = format!("{HEADER}names,{},names,{},different\nnames,5,names,6,same\n", shown[0], shown[1]);
        assert_eq!(download(&browser), file);
    }
}

#[test]
fn marks_outlive_a_new_report_are_listed_with_the_applied_ones_and_can_be_undone() {
    let (sandbox, run) = firms();
    let browser = review(&sandbox, &run);
    browser.press("ds");
    sandbox.write("old.csv", format!("{HEADER}firms,3,firms,4,different\nfirms,5,firms,7,different\n"));
    sandbox.write("firms.csv", sandbox.read("firms.csv") + "9000,Tarn Foods West,Hull\n");
    sandbox.textjoin(&format!("{run} --overrides old.csv --report report.html")).succeeds();
    browser.open(&sandbox.path("report.html"));
    browser.press("v");
    assert_eq!(browser.texts(".label"), ["1", "2", "5", "7", "3", "4"]);
    assert_eq!(browser.texts(".fate"), ["marked here", "in the job’s overrides", "in the job’s overrides"]);
    browser.press("jujuz");
    assert_eq!(download(&browser), format!("{HEADER}firms,3,firms,4,different\nfirms,1,firms,2,same\n"));
}

#[test]
fn a_report_of_other_rows_has_no_marks_and_applied_marks_do_not_return() {
    let (sandbox, run) = firms();
    let (browser, firms) = (review(&sandbox, &run), sandbox.read("firms.csv"));
    browser.press("d");
    sandbox.write("marks.csv", download(&browser));
    let marks_in = |rows: &str, flags: &str| {
        sandbox.write("firms.csv", rows);
        sandbox.textjoin(&format!("{run} {flags} --report report.html")).succeeds();
        browser.open(&sandbox.path("report.html"));
        browser.press("v");
        browser.texts(".fate")
    };
    assert_eq!(marks_in(&firms.replace("Tarn", "Moss").replace("Orla", "Wren"), ""), [""; 0]);
    assert_eq!(marks_in(&firms, ""), ["marked here"]);
    assert_eq!(marks_in(&firms, "--overrides marks.csv"), ["in the job’s overrides"]);
    assert_eq!(marks_in(&firms, ""), [""; 0]);
}

#[test]
fn a_row_can_be_marked_against_any_other_of_its_cluster() {
    let (sandbox, run) = firms();
    let browser = review(&sandbox, &run);
    browser.press(&format!("c/orbita{}rjd", Browser::ENTER));
    assert_eq!(download(&browser), format!("{HEADER}firms,5,firms,7,different\n"));
}

#[test]
fn marks_that_break_a_uniqueness_rule_are_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.load("ours", &Table::of_names(["Tarn Foods"]));
    sandbox.load("theirs", &Table::of_names(["Tarn Foods", "TARN FOODS."]).among_unrelated());
    let browser = review(&sandbox, &format!("run ours.csv theirs.csv {BY_WORDS} --one-to-one"));
    browser.press("s");
    assert_eq!(browser.text("#contradiction"), "");
    browser.press("s");
    assert!(
        browser.text("#contradiction").contains("theirs:1 and theirs:2 in one cluster, which --one-to-one forbids")
    );
}

#[test]
fn a_job_without_rows_has_a_page_that_works() {
    let sandbox = Sandbox::new();
    sandbox.write("names.csv", "id,name\n");
    let browser = review(&sandbox, "run names.csv --on name");
    browser.press("jsncdu");
    assert_eq!(download(&browser), HEADER);
    assert_eq!(browser.errors(), [""; 0]);
}

#[test]
fn the_report_never_replaces_an_input() {
    let (sandbox, run) = firms();
    let before = sandbox.read("firms.csv");
    sandbox.textjoin(&format!("{run} --report firms.csv")).fails(USAGE, &["--report"]);
    assert_eq!(sandbox.read("firms.csv"), before);
}
