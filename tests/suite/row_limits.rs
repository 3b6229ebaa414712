//! A row that is too large refuses the job, or is counted and left alone.

use serde_json::{Value, json};

use crate::harness::{Database, REFUSED, Sandbox, Table, USAGE};

fn nested(levels: usize) -> String {
    format!("{}1{}", r#"{"a":"#.repeat(levels), "}".repeat(levels))
}

/// Two ordinary twins, and two twins with this name and these specs.
fn with_twins(name: &str, specs: &str) -> Sandbox {
    let row = |id, name: &str, specs: &str| format!("{{\"id\":{id},\"name\":\"{name}\",\"specs\":{specs}}}\n");
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.jsonl",
        [row(1, "Tarn", "{}"), row(2, "Tarn", "{}"), row(3, name, specs), row(4, name, specs)].concat(),
    );
    sandbox
}

#[test]
fn each_limit_refuses_and_can_be_lifted_or_skipped() {
    for (name, specs, flag, enough) in [
        ("Orla".to_owned() + &"é".repeat(999_997), "{}".to_owned(), "--max-text-length", 1_000_001),
        ("Orla".into(), json!("x".repeat(1_000_001)).to_string(), "--max-text-length", 1_000_001),
        ("Orla".into(), json!({"a": vec![1; 20_001]}).to_string(), "--max-attributes", 20_001),
        ("Orla".into(), nested(33), "--max-json-depth", 33),
    ] {
        let sandbox = with_twins(&name, &specs);
        let run =
            |flags: &str| sandbox.textjoin(&format!("run a.jsonl --on name --attributes specs --tokens words {flags}"));
        run("").fails(REFUSED, &["a.jsonl, line 3", "id 3", flag, "--skip-oversized"]);
        assert_eq!(run(&format!("--scorer cosine {flag} {enough}")).clusters(), ["1 2", "3 4"]);

        let skipped = run("--skip-oversized --summary summary.json");
        assert_eq!(skipped.clusters(), ["1 2", "3", "4"]);
        assert_eq!(skipped.records()[2]["text"], name);
        assert!(skipped.stderr().contains("2 oversized"), "{skipped}");
        let summary: Value = serde_json::from_str(&sandbox.read("summary.json")).unwrap();
        assert_eq!([&summary["rows_oversized"], &summary["rows_without_block"]], [2, 0]);
    }
}

#[test]
fn json_too_deep_to_parse_is_still_one_row() {
    let sandbox = with_twins("Orla", &nested(100_000));
    sandbox.textjoin("join a.jsonl --on name --attributes specs").fails(REFUSED, &["100,000 levels"]);
    assert_eq!(sandbox.textjoin("join a.jsonl --on name --attributes specs --skip-oversized").id_pairs(), ["1-2"]);
}

fn tables_have_the_same_limits_and_null_values(db: &Database) {
    db.load("names", &Table::of_names(["Tarn", "Tarn", "Orla Tools", "Orla Tools", "N/A", "N/A"]));
    let join = |flags: &str| db.textjoin(&format!("join names --max-text-length 9 {flags}"));
    join("").fails(REFUSED, &["names", "10 characters", "--max-text-length"]);
    join("--in-database").fails(REFUSED, &["--max-text-length"]);
    assert_eq!(join("--skip-oversized --null-values N/A").id_pairs(), ["1-2"]);
    join("--skip-oversized --in-database").fails(USAGE, &["--where"]);
}

on_every_database!(tables_have_the_same_limits_and_null_values);

#[test]
fn a_table_of_attributes_counts_too() {
    let db = Database::sqlite();
    db.load("names", &Table::of_names(["Tarn", "Tarn"]));
    db.execute("CREATE TABLE facts AS SELECT 2 AS id, 'a' AS k, 'b' AS v UNION SELECT 2, 'c', 'd'");
    let sandbox = Sandbox::new();
    let source = "{table: names, attribute_table: {table: facts, id: id, key: k, value: v}}";
    sandbox.write("textjoin.yaml", format!("sources: [{source}]\nmax_attributes: 1\nurl: {}", db.url));
    sandbox.textjoin("run").fails(REFUSED, &["id 2", "--max-attributes"]);
    assert_eq!(sandbox.textjoin("run --skip-oversized").clusters(), ["1", "2"]);
}
