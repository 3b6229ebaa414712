//! `--overrides`: verdicts that outrank the scores, and `tune` on them.

use crate::harness::{FAILED, Outcome, Sandbox, Table, USAGE};

const BY_WORDS: &str = "--on name --scorer cosine --tokens words";
const LINKAGES: [&str; 3] = ["single", "average", "complete"];

fn with_names(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::of_names(names).among_unrelated());
    sandbox
}

/// Runs the job with these lines of `left_id,right_id,verdict`.
fn overridden(sandbox: &Sandbox, run: &str, verdicts: &str) -> Outcome {
    sandbox.write("overrides.csv", format!("left_id,right_id,verdict\n{verdicts}\n"));
    sandbox.textjoin(&format!("{run} --overrides overrides.csv"))
}

#[test]
fn rows_that_look_nothing_alike_join_with_their_own_duplicates() {
    let sandbox = Sandbox::new();
    let names = ["KVT", "Kestrel Valley Transit", "kvt", "KESTREL VALLEY TRANSIT", "Kestrel Valley Transit Ltd"];
    sandbox.load("names", &Table::of_names(names).among_unrelated());
    sandbox.write("same.csv", "left_source,left_id,right_source,right_id,verdict\nnames,1,names,2,same\n");
    // The default scorer would see the initials by itself.
    let run = format!("run names.csv {BY_WORDS} --phi 0.6");
    assert_eq!(sandbox.textjoin(&run).duplicates(), ["1 3", "2 4 5"]);
    for linkage in LINKAGES {
        let run = sandbox.textjoin(&format!("{run} --linkage {linkage} --overrides same.csv"));
        assert_eq!(run.duplicates(), ["1 2 3 4 5"], "{linkage}");
        assert!(run.stderr().contains("1 applied"), "{run}");
    }
}

#[test]
fn different_rows_never_meet_through_a_third() {
    let sandbox = with_names(&["a b c d", "a b c d e", "b c d e f"]);
    for linkage in LINKAGES {
        let run = format!("run names.csv {BY_WORDS} --phi 0.5 --linkage {linkage}");
        assert_eq!(sandbox.textjoin(&run).duplicates(), ["1 2 3"], "{linkage}");
        assert_eq!(overridden(&sandbox, &run, "1,3,different").duplicates(), ["1 2"], "{linkage}");
    }
}

#[test]
fn identical_rows_can_be_parted() {
    let sandbox = with_names(&["Tarn Foods"; 3]);
    for flags in ["--on name", BY_WORDS] {
        let run = format!("run names.csv {flags}");
        assert_eq!(sandbox.textjoin(&run).duplicates(), ["1 2 3"]);
        assert_eq!(overridden(&sandbox, &run, "1,2,different").duplicates(), ["1 3"]);
        assert_eq!(overridden(&sandbox, &run, "1,2,different\n2,3,same").duplicates(), ["2 3"]);
    }
}

#[test]
fn a_row_without_text_can_be_linked() {
    let sandbox = with_names(&["Tarn Foods", ""]);
    assert_eq!(overridden(&sandbox, "run names.csv --on name", "2,1, Same ").duplicates(), ["1 2"]);
}

#[test]
fn verdicts_that_contradict_each_other_are_an_error() {
    let sandbox = with_names(&["Tarn", "Orla", "Norvik"]);
    let run = |verdicts| overridden(&sandbox, "run names.csv --on name", verdicts);
    run("1,2,same\n2,1,different").fails(FAILED, &["names:1 and names:2 are the same", "are different"]);
    run("1,3,different\n1,2,same\n2,3,same").fails(FAILED, &["contradicts", "names:1 and names:3 are different"]);
    assert_eq!(run("1,2,same\n2,1,same\n1,2,same").duplicates(), ["1 2"]);
}

#[test]
fn a_verdict_that_contradicts_a_rule_is_an_error() {
    let sandbox = Sandbox::new();
    let rows = [["Tarn", "x", "UK"], ["Orla", "x", "IE"], ["Tarn", "x", "UK"]];
    sandbox.load("names", &Table::new(["name", "shop", "country"], rows));
    for (rule, verdicts, named) in [
        ("--unique-within shop", "1,2,same", "--unique-within shop"),
        ("--unique-within shop", "1,3,same", "--unique-within shop"),
        ("--must-agree country", "1,2,same", "--must-agree country"),
        ("--max-cluster-size 2", "1,2,same\n2,3,same", "--max-cluster-size"),
    ] {
        let run = overridden(&sandbox, &format!("run names.csv --on name {rule}"), verdicts);
        run.fails(FAILED, &["are the same", "contradicts", named]);
    }
}

#[test]
fn a_missing_row_is_a_counted_warning_and_the_other_verdicts_hold() {
    let sandbox = with_names(&["Tarn", "Orla"]);
    let verdicts = "1,77,same\n1,2,same\n88,2,different";
    let run = overridden(&sandbox, "run names.csv --on name --summary summary.json", verdicts);
    assert_eq!(run.duplicates(), ["1 2"]);
    assert!(run.stderr().contains("warning: 2 override(s)") && run.stderr().contains("names:77"), "{run}");
    let summary: serde_json::Value = serde_json::from_str(&sandbox.read("summary.json")).unwrap();
    assert_eq!(summary["clustering"]["overrides"], 1);
    assert_eq!(summary["clustering"]["overrides_without_row"], 2);
}

#[test]
fn bad_files_are_explained() {
    let sandbox = with_names(&["Tarn", "Orla"]);
    let run = "run names.csv --on name";
    overridden(&sandbox, run, "1,2,same\n1,2,maybe").fails(FAILED, &["line 3", "\"maybe\"", "same or different"]);
    overridden(&sandbox, run, "1,2,").fails(FAILED, &["line 2", "same or different"]);
    overridden(&sandbox, run, "1,,same").fails(FAILED, &["line 2", "an id is empty"]);
    overridden(&sandbox, run, "1,1,same").fails(FAILED, &["line 2", "both rows are names:1"]);
    overridden(&sandbox, &format!("{run} -o overrides.csv"), "1,2,same").fails(USAGE, &["--overrides"]);
    sandbox.write("columns.csv", "a,b\n1,2\n");
    sandbox.textjoin(&format!("{run} --overrides columns.csv")).fails(USAGE, &["columns.csv", "left_id", "verdict"]);
    sandbox.textjoin(&format!("{run} --overrides gone.csv")).fails(USAGE, &["--overrides", "gone.csv"]);
}

#[test]
fn sources_tell_equal_ids_apart() {
    let sandbox = with_names(&["KVT", "Tarn Foods"]);
    sandbox.load("theirs", &Table::of_names(["Tarn Foods", "Kestrel Valley Transit"]));
    let run = format!("run names.csv theirs.csv {BY_WORDS}");
    assert_eq!(sandbox.textjoin(&run).duplicates(), ["2 1"]);
    // Without its source, the left row is of the first and the right row of the second.
    assert_eq!(overridden(&sandbox, &run, "1,2,same\n2,1,different").duplicates(), ["1 2"]);
    sandbox.write("named.csv", "left_source,left_id,right_source,right_id,verdict\ntheirs,2,names,1,same\n");
    assert_eq!(sandbox.textjoin(&format!("{run} --overrides named.csv")).duplicates(), ["1 2", "2 1"]);

    sandbox.load("third", &Table::of_names(["Orla"]));
    overridden(&sandbox, &format!("{run} third.csv"), "1,2,same").fails(FAILED, &["line 2", "left_source"]);
}

#[test]
fn matches_obey_the_verdicts() {
    let sandbox = Sandbox::new();
    sandbox.load("ours", &Table::of_names(["KVT", "Tarn Foods"]));
    sandbox.load("theirs", &Table::of_names(["Tarn Foods", "Kestrel Valley Transit"]).ids_from(11));
    let matches = |verdicts| -> Vec<String> {
        let run = overridden(&sandbox, &format!("run ours.csv theirs.csv {BY_WORDS} --emit matches"), verdicts);
        run.records().iter().map(|line| line["match_id"].clone()).collect()
    };
    assert_eq!(matches(""), ["", "11"]);
    assert_eq!(matches("2,11,different"), ["", ""]);
    assert_eq!(matches("1,12,same"), ["12", "11"]);
    assert_eq!(matches("2,12,same"), ["", "12"]);
}

#[test]
fn tune_takes_the_overrides_as_its_labels() {
    // Forty pairs that share three words of four and are the same, and forty that share two and are not.
    let name = |row: u32| format!("a{0} b{0} c{1} d{row}", row / 2, if row < 80 { row / 2 } else { row });
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::of_names((0..160).map(name)));
    let verdict = |pair| format!("{},{},{}", 2 * pair + 1, 2 * pair + 2, if pair < 40 { "same" } else { "different" });
    let verdicts: Vec<String> = (0..80).map(verdict).collect();
    let tune = format!("tune names.csv {BY_WORDS} --phi 0.2 --threshold 0.99");
    overridden(&sandbox, &tune, &verdicts[..40].join("\n")).fails(USAGE, &["same", "different"]);

    let lines = overridden(&sandbox, &tune, &verdicts.join("\n")).records();
    let held_out: Vec<&str> = lines.iter().filter(|line| line["rows"] == "held out").map(|line| &*line["f1"]).collect();
    assert_eq!(held_out, ["0.000000", "1.000000"]);
    assert_eq!(sandbox.textjoin(&format!("{tune} --truth overrides.csv -o other.yaml")).records(), lines);
    assert!(sandbox.textjoin("run").stderr().contains("80 applied"));
    // The threshold alone now gives what the reviewer said.
    assert_eq!(overridden(&sandbox, "run", "").duplicates().len(), 40);
}
