//! `--save-model` and `--model`.

use crate::harness::{PEOPLE_JOB, People, Sandbox, USAGE};

const ROWS: [[&str; 6]; 2] = [
    ["William", "Tresk", "1984-03-17", "wtresk@example.org", "", "4 Heron Walk"],
    ["Wiliam", "Tresk", "1984-03-17", "", "020 7946 0321", "88 Linden Close"],
];

fn fitted(flags: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.load("people", &People::WITH_DUPLICATES.around(&ROWS));
    sandbox.write("marks.csv", "left_id,right_id,verdict\n1,2,different\n");
    let pairs = sandbox
        .textjoin(&format!("run people.csv {PEOPLE_JOB} --emit pairs --save-model people.json {flags}"))
        .stdout()
        .to_owned();
    (sandbox, pairs)
}

#[test]
fn a_saved_model_repeats_its_run_with_what_verdicts_taught() {
    let [plain, taught] = ["", "--overrides marks.csv"].map(|overrides| {
        let (sandbox, pairs) = fitted(&format!("{overrides} {}", if overrides.is_empty() { "" } else { "--learn" }));
        assert_eq!(
            sandbox.textjoin(&format!("run people.csv --model people.json --emit pairs {overrides}")).stdout(),
            pairs
        );
        assert!(!sandbox.read("people.json").to_lowercase().contains("tresk"));
        pairs
    });
    assert_ne!(plain, taught);
}

#[test]
fn a_few_rows_get_the_scores_that_they_had_among_many() {
    let (sandbox, _) = fitted("");
    sandbox.load("few", &People::WITH_DUPLICATES.around(&ROWS).filtered(|row| row.id <= 2));
    let explain = |job: &str| sandbox.textjoin(&format!("explain {job} --left 1 --right 2 --json"));
    let [many, saved, alone] =
        [format!("people.csv {PEOPLE_JOB}"), "few.csv --model people.json".into(), format!("few.csv {PEOPLE_JOB}")]
            .map(|job| explain(&job));
    assert!(
        (many.json()["score"].as_f64().unwrap() - saved.json()["score"].as_f64().unwrap()).abs() < 0.02,
        "{many}{saved}"
    );
    assert_eq!(saved.level("born"), many.level("born"));
    assert_ne!(alone.level("born"), many.level("born"));
}

#[test]
fn a_file_of_version_1_opens() {
    let sandbox = Sandbox::new();
    sandbox.write("vendors.json", include_str!("../fixtures/model-1.json"));
    sandbox.write("new.csv", "id,name,city\n1,Tarn Foods Ltd,Kendal\n2,Tarn Fods,Kendal\n3,Orla Tools,Hull\n");
    assert_eq!(sandbox.textjoin("run new.csv --model vendors.json").duplicates(), ["1 2"]);
}

#[test]
fn a_model_that_does_not_fit_the_job_is_refused() {
    let (sandbox, _) = fitted("");
    let model = sandbox.read("people.json");
    sandbox.write("cut.json", &model[..model.len() / 2]);
    sandbox.write("later.json", model.replace("\"textjoin_model\": 1", "\"textjoin_model\": 2"));
    for (flags, words) in [
        ("--model cut.json", "no whole model"),
        ("--model later.json", "newer textjoin"),
        ("--model people.json --on last", "--on 'first,last'"),
        ("--model people.json --learn", "fits nothing"),
        ("--model people.json --output people.json --format csv", "--model"),
        ("--save-model people.csv", "people"),
        ("--on last --save-model other.json --scorer cosine", "default scorer"),
    ] {
        sandbox.textjoin(&format!("run people.csv {flags}")).fails(USAGE, &[words]);
    }
}
