//! `eval` against figures worked out on paper, and `tune`.

use crate::harness::{FAILED, Outcome, Sandbox, Table, USAGE};

fn measures(outcome: &Outcome, names: &[&str]) -> Vec<String> {
    let records = outcome.records();
    names.iter().map(|name| records.iter().find(|line| line["measure"] == *name).unwrap()["value"].clone()).collect()
}

#[test]
fn entities_judge_only_the_rows_that_they_list() {
    let sandbox = Sandbox::new();
    sandbox.write("result.csv", "cluster_id,source,id,text\n1,s,a,A\n1,s,b,B\n1,s,c,C\n1,s,x,X\n2,s,d,D\n3,s,e,E\n");
    sandbox.write("truth.csv", "id,entity\na,1\nb,1\nc,2\nd,2\ne,2\ngone,3\n");
    let outcome = sandbox.textjoin("eval --result result.csv --truth truth.csv");
    // Found ab, ac, bc; true ab, cd, ce, de. B-cubed: (2/3 + 2/3 + 1/3 + 1 + 1) / 5 and (1 + 1 + 3 · 1/3) / 5.
    let names = ["precision", "recall", "f1", "b_cubed_precision", "b_cubed_recall", "lost_by_score"];
    assert_eq!(measures(&outcome, &names), ["0.333333", "0.250000", "0.285714", "0.733333", "0.600000", ""]);
    assert!(outcome.stderr().contains("truth.csv, line 7") && outcome.stderr().contains(r#"s:c  "C""#), "{outcome}");
}

#[test]
fn pairs_are_judged_across_the_sources_and_losses_have_their_step() {
    let sandbox = Sandbox::new();
    sandbox.load("a", &Table::of_names(["tarn foods", "orla tools", "p q r s", "alder dental", "ALDER DENTAL"]));
    sandbox.load("b", &Table::of_names(["tarn foods", "zyxq", "p q r t", "alder dental"]));
    sandbox.write("truth.csv", "left_id,right_id\n1,1\n2,2\n3,3\n5,4\n");
    let command =
        "eval a.csv b.csv --truth truth.csv --scorer cosine --tokens words --phi 0.3 --threshold 0.9 --one-to-one";
    let names =
        ["true_pairs", "found_pairs", "correct_pairs", "lost_as_candidates", "lost_by_score", "lost_in_clustering"];
    assert_eq!(measures(&sandbox.textjoin(command), &names), ["4", "2", "1", "1", "1", "1"]);

    let mistakes = sandbox.textjoin(&format!("{command} --emit mistakes")).records();
    let mut listed: Vec<_> = mistakes.iter().map(|line| format!("{} {}", line["left_text"], line["kind"])).collect();
    listed.sort();
    let expected = [
        "ALDER DENTAL lost in clustering",
        "alder dental false",
        "orla tools lost as candidate",
        "p q r s lost by score",
    ];
    assert_eq!(listed, expected);
}

#[test]
fn verdicts_judge_only_the_pairs_that_they_list() {
    let sandbox = Sandbox::new();
    let clusters = "1,s,a,A\n1,s,b,B\n1,s,c,C\n1,s,x,X\n2,s,d,D\n3,s,e,E\n4,s,f,F\n";
    sandbox.write("result.csv", format!("cluster_id,source,id,text\n{clusters}"));
    for (column, yes, no) in [("verdict", "same", "different"), ("label", "1", "0"), ("is_match", "True", "False")] {
        let lines = format!("a,b,{yes}\nb,a,{yes}\nc,a,{no}\nd,e,{yes}\nd,c,{yes}\ne,f,{no}\n");
        sandbox.write("truth.csv", format!("left_id,right_id,{column}\n{lines}"));
        let command = "eval --result result.csv --truth truth.csv";
        let outcome = sandbox.textjoin(command);
        // Found ab, ac; true ab, de, cd. B-cubed of a to f: (2/3 + 1 + 1/2 + 3) / 6 and (2 + 1/2 + 1/3 + 1/2 + 1) / 6.
        let names = ["true_pairs", "found_pairs", "correct_pairs", "b_cubed_precision", "b_cubed_recall"];
        assert_eq!(measures(&outcome, &names), ["3", "2", "1", "0.861111", "0.722222"], "{column}");
        assert!(outcome.stderr().contains("listed pairs only"), "{outcome}");
        let mistakes = sandbox.textjoin(&format!("{command} --emit mistakes"));
        assert_eq!(mistakes.id_pairs(), ["c-d", "d-e", "a-c"]);
        assert_eq!(mistakes.column("kind"), ["missed", "missed", "false"]);
    }
}

#[test]
fn labels_may_name_their_sources_in_either_order() {
    let sandbox = Sandbox::new();
    sandbox.load("a", &Table::of_names(["Tarn Foods", "Zyxq"]));
    sandbox.load("b", &Table::of_names(["Orla Tools", "Tarn Foods"]));
    let header = "left_source,left_id,right_source,right_id";
    sandbox.write("pairs.csv", format!("{header}\nb,2,a,1\nb,1,a,2\n"));
    sandbox.write("verdicts.csv", format!("{header},verdict\nb,2,a,1,same\nb,1,a,2,same\na,1,b,1,different\n"));
    for truth in ["pairs.csv", "verdicts.csv"] {
        let outcome = sandbox.textjoin(&format!("eval a.csv b.csv --truth {truth} --scorer cosine"));
        let names = ["true_pairs", "found_pairs", "correct_pairs", "lost_as_candidates"];
        assert_eq!(measures(&outcome, &names), ["2", "1", "1", "1"], "{truth}");
    }
    let applied = sandbox.textjoin("eval a.csv b.csv --truth verdicts.csv --overrides verdicts.csv");
    assert!(applied.stderr().contains("the job applies overrides"), "{applied}");
}

#[test]
fn wrong_verdicts_are_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("names.csv", "name\nTarn\nOrla\n");
    for (lines, words) in [
        ("1,2,maybe,", ["line 2", "same or different"]),
        ("1,2,same,\n2,1,different,", ["line 2", "contradicts"]),
        ("1,2,same,0000", ["another row", "row numbers"]),
    ] {
        sandbox.write("truth.csv", format!("left_id,right_id,verdict,left_fingerprint\n{lines}\n"));
        sandbox.textjoin("eval names.csv --truth truth.csv").fails(FAILED, &["--truth", words[0], words[1]]);
    }
}

#[test]
fn wrong_labels_are_explained() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::of_names(["Tarn", "Tarn"]));
    sandbox.write("columns.csv", "a,b\n1,2\n");
    sandbox.write("ids.csv", "id,entity\n8,1\n");
    sandbox.textjoin("eval names.csv").fails(USAGE, &["--truth"]);
    sandbox.textjoin("eval names.csv --truth columns.csv").fails(USAGE, &["left_id", "entity"]);
    sandbox.textjoin("tune names.csv --truth ids.csv").fails(USAGE, &["no label"]);
}

#[test]
fn tune_finds_the_threshold_and_writes_a_job_that_runs() {
    // Sixty pairs that share two words of three, far below the threshold that the job starts with.
    let names = (0..120).map(|row| [format!("a{0} b{0} c{row}", row / 2), format!("shop {}", row % 2)]);
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::new(["name", "shop"], names));
    let labels: String = (0..120).map(|row| format!("{},{}\n", row + 1, row / 2)).collect();
    sandbox.write("truth.csv", format!("id,entity\n{labels}"));
    for scorer in ["cosine --threshold 0.99", "msm --alpha 1 --threshold 1"] {
        let flags =
            format!("--on name --truth truth.csv --tokens words --phi 0.2 --unique-within shop --scorer {scorer}");
        let lines = sandbox.textjoin(&format!("tune names.csv {flags} --force")).records();
        let held_out: Vec<&str> =
            lines.iter().filter(|line| line["rows"] == "held out").map(|line| &*line["f1"]).collect();
        assert_eq!(held_out, ["0.000000", "1.000000"]);
        assert!(sandbox.read("textjoin.yaml").contains("unique_within: shop"));
        assert_eq!(sandbox.textjoin("run").duplicates().len(), 60);
    }
    sandbox.textjoin("tune --truth truth.csv").fails(USAGE, &["--force"]);
}
