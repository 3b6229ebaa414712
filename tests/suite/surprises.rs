//! Each flag does all that it says, and the run says when a flag has no effect.

use crate::harness::{Database, FAILED, REFUSED, Sandbox, Table};

fn with(table: &Table) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("a", table);
    sandbox
}

#[test]
fn a_low_threshold_for_the_cosine_lowers_phi() {
    let sandbox = with(&Table::messy(1));
    let run = |flags: &str| sandbox.textjoin(&format!("run a.csv --on name --scorer cosine --emit pairs {flags}"));
    assert_eq!(run("--threshold 0.3").id_pairs(), sandbox.textjoin("join a.csv --on name --phi 0.3").id_pairs());
    assert!(run("--threshold 0.3 --phi 0.8").stderr().contains("--threshold 0.3 acts as 0.8"));
}

/// The rows of a block share only words that hundreds of others have.
#[test]
fn every_pair_of_a_small_block_is_a_candidate() {
    let mut rng = fastrand::Rng::with_seed(1);
    let words: Vec<String> = (0..400).map(|_| (0..9).map(|_| rng.lowercase()).collect()).collect();
    let rows = (0..400).map(|row| [format!("Trading Company {}", words[row]), (row / 5).to_string()]);
    let sandbox = with(&Table::new(["name", "shop"], rows));
    assert_eq!(
        sandbox.textjoin("run a.csv --on name --block shop --threshold 0 --emit pairs").records().len(),
        80 * 10
    );
}

#[test]
fn a_flag_without_effect_is_named() {
    let sandbox = with(&Table::of_names(["Tarn", "Tarn"]));
    for flags in [
        "--output x.csv --dry-run",
        "--summary s --dry-run",
        "--report r --dry-run",
        "--sheet x",
        "--max-change 1",
        "--full",
    ] {
        let warning = format!("warning: {} is ignored", flags.split(' ').next().unwrap());
        assert!(sandbox.textjoin(&format!("run a.csv {flags}")).stderr().contains(&warning), "{flags}");
    }
    sandbox.write("textjoin.yaml", "sources: [{file: a.csv}]\noutput: x.csv");
    assert!(!sandbox.textjoin("run --dry-run").stderr().contains("ignored"));
}

#[test]
fn a_default_run_raises_its_phi_rather_than_refuse_a_large_join() {
    // Any eight of twenty words, so that every token is common.
    let words =
        |bits: u32| Vec::from_iter((0..20).filter(|bit| bits >> bit & 1 == 1).map(|bit| format!("w{bit}"))).join(" ");
    let sandbox = with(&Table::of_names((0..1_u32 << 20).filter(|bits| bits.count_ones() == 8).map(words)));
    let forecast = |flags: &str| sandbox.textjoin(&format!("run a.csv --on name --tokens words --dry-run {flags}"));
    let chosen = forecast("");
    assert!(chosen.stderr().contains("the join is at phi = 0."), "{chosen}");
    assert!(chosen.column("value")[2].parse::<u64>().unwrap() <= 5_000_000_000, "{chosen}");
    assert!(forecast("--max-work 5000000000").stderr().contains("would be refused: the join would go through"));
}

#[test]
fn the_limits_of_a_default_run_are_on_the_figures_of_its_dry_run() {
    let mut table = Table::messy(1).among_unrelated();
    table.rows.extend(Table::new(["name", "region"], [["Cash Sale", ""]; 300]).ids_from(5000).rows);
    let sandbox = with(&table);
    let forecast = sandbox.textjoin("run a.csv --on name --dry-run").records();
    for (measure, flag) in [("joined_rows", "--max-work"), ("pairs", "--max-pairs")] {
        let figure: u64 = forecast.iter().find(|line| line["measure"] == measure).unwrap()["value"].parse().unwrap();
        let run = |limit: u64, more: &str| sandbox.textjoin(&format!("run a.csv --on name {flag} {limit} {more}"));
        run(figure, "").succeeds();
        run(figure - 1, "").fails(REFUSED, &[flag]);
        let is_refused = |limit| run(limit, "--dry-run").stderr().contains("would be refused");
        assert_eq!([is_refused(figure), is_refused(figure - 1)], [false, true]);
    }
}

#[test]
fn rules_take_commas_and_escaped_cells_are_counted() {
    let sandbox = with(&Table::new(["name", "phone", "city"], [["Tarn", "=A1", "Hull"], ["Tarn", "=A1", "York"]]));
    let run = sandbox.textjoin("run a.csv --on name --must-agree phone,city --also-on phone,city --keep phone");
    assert_eq!(run.clusters(), ["1", "2"]);
    assert!(run.stderr().contains("2 cell(s)") && run.stderr().contains("--raw"), "{run}");
}

#[test]
fn an_override_by_row_number_is_refused_once_the_rows_have_shifted() {
    let db = Database::sqlite();
    db.sandbox.write("a.csv", "name\nTarn\nOrla\n");
    db.sandbox.write("marks.csv", "left_id,right_id,verdict\n1,2,same\n");
    assert!(db.store("run a.csv --into found --overrides marks.csv").stderr().contains("names rows by their numbers"));
    db.store("run a.csv --into found").succeeds();
    db.sandbox.write("a.csv", "name\nNorvik\nTarn\nOrla\n");
    db.store("run a.csv --into found").fails(FAILED, &["another row 1", "--id"]);
    db.sandbox.write("marks.csv", "left_id,right_id,verdict,left_fingerprint,right_fingerprint\n1,2,same,t1,t2\n");
    db.sandbox.textjoin("run a.csv --overrides marks.csv").fails(FAILED, &["another row 1"]);
}

#[test]
fn tune_keeps_the_rest_of_the_config_and_only_settings_that_hold_up() {
    let db = Database::sqlite();
    db.load("a", &Table::of_names((0..120).map(|row| format!("a{0} b{0} c{row}", row / 2))));
    let config = "sources: [{table: a, url_env: SHOP_URL}]\ninto: found\nincremental: true\noutput: out.csv\n\
                  scorer: cosine\ntokens: words\nphi: 0.2\nthreshold: 0.99\n";
    let tune = |labels: String| {
        db.sandbox.write("textjoin.yaml", config);
        db.sandbox.write("truth.csv", format!("id,entity\n{labels}"));
        let outcome = db.sandbox.textjoin_with_env("tune --truth truth.csv --force", &[("SHOP_URL", &db.url)]);
        (outcome.stderr().to_owned(), db.sandbox.read("textjoin.yaml"))
    };
    let (_, tuned) = tune((0..120).map(|row| format!("{},{}\n", row + 1, row / 2)).collect());
    for key in ["url_env: SHOP_URL", "into: found", "incremental: true", "output: out.csv"] {
        assert!(tuned.contains(key) && !tuned.contains("0.99"), "{tuned}");
    }
    // With one pair in each half, the first entity is fitted on, and the look-alikes of the other half are no match.
    let (said, kept) = tune("1,a\n2,a\n3,b\n5,c\n7,d\n4,e\n9,f\n8,g\n".into());
    assert!(said.contains("do worse on the held-out rows") && kept.contains("threshold: 0.99"), "{said}");
}
