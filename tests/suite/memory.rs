//! `--memory` changes where a job keeps its data, and nothing else.

use crate::harness::{FAILED, PEOPLE_JOB, People, Sandbox, USAGE};

/// These take several times what the least bound keeps in RAM.
const MANY: People = People { count: 4_000, ..People::WITH_DUPLICATES };

#[test]
fn a_job_that_spills_gives_the_same_bytes() {
    let sandbox = Sandbox::new();
    sandbox.load("people", &MANY.table());
    for output in ["--emit pairs --threshold 0.01", "--emit golden --scores"] {
        let [free, bounded] = ["", "--memory 10MB"]
            .map(|bound| sandbox.textjoin(&format!("run people.csv {PEOPLE_JOB} {output} {bound}")));
        assert!(free.records().len() > 400);
        assert!(free.stdout() == bounded.stdout(), "{output}");
    }
}

#[test]
fn only_a_job_past_its_bound_needs_the_spill_folder() {
    let sandbox = Sandbox::new();
    sandbox.load("people", &MANY.table());
    let run = |bound| {
        let arguments = format!("run people.csv {PEOPLE_JOB} --output found.csv --memory {bound}");
        sandbox.textjoin_with_env(&arguments, &[("TMPDIR", "nowhere")])
    };
    run("10MB").fails(FAILED, &["cannot spill to nowhere", "TMPDIR", "--memory"]);
    assert!(!sandbox.path("found.csv").exists());
    run("2GiB").succeeds();
}

#[test]
fn a_bound_that_is_no_size_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.load("people", &People::DISTINCT.table());
    for bound in ["4", "half", "4GBs"] {
        sandbox.textjoin(&format!("run people.csv --memory {bound}")).fails(USAGE, &["--memory", "500MB or 4GB"]);
    }
}
