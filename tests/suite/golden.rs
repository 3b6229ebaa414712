//! The merged table, `--keep '*'`, and the formats that have types.

use std::fs::File;

use calamine::{Data, Reader, Xlsx};
use parquet::file::reader::SerializedFileReader;

use crate::harness::{Database, FAILED, REFUSED, Sandbox, USAGE};

const VENDORS: &str = "id,name,city,phone,spend,seen,size\n\
    1,Tarn Foods,,0101,0.10,2020-01-05,S\n\
    2,TARN FOODS,Kendal,0102,0.20,2021-03-01,M\n\
    3,Tarn Foods.,Kendal Town,,9,2022-01-01,M\n\
    4,tarn foods,Kendal Town,0104,,2019-01-01,L\n\
    007,Orla Tools,=1+1,,10,,\n";

fn vendors() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("vendors.csv", VENDORS);
    sandbox
}

#[test]
fn each_rule_merges_its_column() {
    let sandbox = vendors();
    let merged = |column: &str, rule: &str| {
        let run = format!("run vendors.csv --on name --emit golden --keep {column} --merge {column}={rule}");
        let outcome = sandbox.textjoin(&run);
        let tarn = outcome.records().into_iter().find(|row| row["size"] == "4").unwrap();
        tarn[column].clone()
    };
    assert_eq!(merged("city", "first"), "Kendal");
    assert_eq!(merged("city", "most-common"), "Kendal Town");
    assert_eq!(merged("name", "longest"), "Tarn Foods.");
    assert_eq!(merged("phone", "newest:seen"), "0102");
    assert_eq!(merged("spend", "sum"), "9.30");
    assert_eq!(merged("spend", "max"), "9");
    assert_eq!(merged("seen", "min"), "2019-01-01");
    assert_eq!(merged("city", "list"), r#"["Kendal","Kendal Town"]"#);
}

#[test]
fn an_empty_file_has_no_column_called_star() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.csv", "");
    let merged = sandbox.textjoin("run empty.csv --on name --emit golden");
    assert!(merged.stdout().contains("name") && !merged.stdout().contains('*'), "{merged}");
}

#[test]
fn a_tie_goes_to_the_preferred_row() {
    let run = "run vendors.csv --on name --emit golden --keep phone --merge phone=most-common --prefer seen";
    assert!(vendors().textjoin(run).column("phone").contains(&"0104".to_owned()));
}

#[test]
fn a_rule_that_does_not_fit_shows_a_value() {
    let run = |merge: &str| vendors().textjoin(&format!("run vendors.csv --on name --emit golden --merge {merge}"));
    run("city=sum").fails(USAGE, &["city=sum needs numbers", "vendors:"]);
    run("phone=newest:city").fails(USAGE, &["dates such as"]);
    run("citty=longest").fails(USAGE, &["citty", "city"]);
    run("city=longst").fails(USAGE, &["longest"]);
}

#[test]
fn a_star_keeps_a_column_of_one_source_once() {
    let sandbox = Sandbox::new();
    sandbox.write("paid.csv", "id,name,amount,city\n1,Tarn Foods,12,Kendal\n");
    sandbox.write("listed.csv", "id,name,iban,city\n5,TARN FOODS,GB12,Leeds\n6,Orla Tools,IE34,Cork\n");
    let outcome = sandbox.textjoin("run paid.csv listed.csv --on name --emit matches --keep '*'");
    let row = &outcome.records()[0];
    assert_eq!(
        [&row["amount"], &row["match_iban"], &row["city"], &row["match_city"]],
        ["12", "GB12", "Kendal", "Leeds"]
    );
    assert!(!row.contains_key("match_amount") && !row.contains_key("iban"), "{outcome}");
    sandbox.textjoin("sql names --on name --keep '*' --dialect postgres").fails(USAGE, &["--keep"]);
}

#[test]
fn a_csv_cell_stays_text_in_parquet_and_workbooks() {
    let sandbox = vendors();
    for file in ["out.parquet", "out.xlsx"] {
        let keep = "city,phone,spend,seen";
        sandbox.textjoin(&format!("run vendors.csv --on name --keep {keep} --output {file}")).succeeds();
    }
    let parquet = SerializedFileReader::new(File::open(sandbox.path("out.parquet")).unwrap()).unwrap();
    let rows: String = parquet.into_iter().map(|row| row.unwrap().to_string()).collect();
    for typed in [r#"id: "007""#, r#"city: "=1+1""#, r#"phone: "0101", spend: "0.10", seen: "2020-01-05""#] {
        assert!(rows.contains(typed), "{rows}");
    }
    let mut workbook: Xlsx<_> = calamine::open_workbook(sandbox.path("out.xlsx")).unwrap();
    let sheet = workbook.worksheet_range_at(0).unwrap().unwrap();
    let cells: Vec<&Data> = sheet.used_cells().map(|(_, _, cell)| cell).collect();
    for cell in &["007", "=1+1", "0101", "0.10", "2020-01-05"].map(|text| Data::String(text.into())) {
        assert!(cells.contains(&cell), "{cell:?} in {cells:?}");
    }

    assert!(workbook.worksheet_formula("Sheet1").unwrap().is_empty());
}

#[test]
fn more_rows_than_a_sheet_holds_are_refused_before_the_join() {
    let sandbox = Sandbox::new();
    sandbox.write("long.csv", format!("name\n{}", "a\n".repeat(1 << 20)));
    sandbox.textjoin("run long.csv --output out.xlsx").fails(REFUSED, &["1,048,575", "Parquet"]);
    assert!(!sandbox.path("out.xlsx").exists());
}

fn load_vendors(db: &Database) {
    db.execute(
        "CREATE TABLE vendors (id INTEGER PRIMARY KEY, name VARCHAR(40), city VARCHAR(20), spend INTEGER, seen DATE);
         INSERT INTO vendors VALUES (1, 'Tarn Foods', NULL, 5, '2020-01-05'), (2, 'TARN FOODS', 'Kendal', 7, '2021-03-01'),
           (3, 'Orla Tools', 'Galway', NULL, NULL), (4, 'Norvik Marine', 'Oslo', 1, NULL)",
    );
}

const STORE: &str = "run vendors --on name --into found --merge spend=sum,seen=max --max-change 1";

fn the_stored_merged_rows_follow_incremental_runs(db: &Database) {
    load_vendors(db);
    let merged = || db.lines("cluster_id, size, city, spend + 0, seen", "found_golden ORDER BY 1");
    db.store(STORE).succeeds();
    assert_eq!(merged(), ["1 2 Kendal 12 2021-03-01", "2 1 Galway - -", "3 1 Oslo 1 -"]);
    db.execute(
        "UPDATE vendors SET spend = 6 WHERE id = 1; DELETE FROM vendors WHERE id = 4;
         INSERT INTO vendors VALUES (5, 'ORLA TOOLS', 'Cork', 30, '2024-02-29')",
    );
    db.store(&format!("{STORE} --incremental")).succeeds();
    assert_eq!(merged(), ["1 2 Kendal 13 2021-03-01", "2 2 Galway 30 2024-02-29"]);
}

fn a_users_table_of_that_name_is_left_alone(db: &Database) {
    load_vendors(db);
    db.execute("CREATE TABLE found_golden (own INTEGER); INSERT INTO found_golden VALUES (7)");
    db.textjoin(STORE).fails(FAILED, &["found_golden"]);
    db.store("run vendors --on name --into found").succeeds();
    assert_eq!(db.lines("own", "found_golden"), ["7"]);
}

/// The models of `docs/pipelines.md`, with dbt's references written out.
fn the_dbt_models_select_the_merged_vendors_and_their_spend(db: &Database) {
    load_vendors(db);
    db.execute(
        "CREATE TABLE invoices (vendor_id INTEGER, amount INTEGER); INSERT INTO invoices VALUES (1, 10), (2, 20), (3, 4)",
    );
    db.store("run vendors --on name --into vendor_clusters --merge city=most-common").succeeds();
    let page = include_str!("../../docs/pipelines.md").replace("{{ source('shop', '", "").replace("') }}", "");
    let models: Vec<_> = page.split("```sql\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    let [vendors, spend] = models[..] else { panic!("{models:?}") };
    let spend = spend.replace("{{ ref('dim_vendors", &format!("({vendors})"));
    assert_eq!(db.lines("vendor_key, duplicates", &format!("({vendors}) AS v ORDER BY 1")), ["1 1", "2 0", "3 0"]);
    assert_eq!(db.lines("city, spend", &format!("({spend}) AS s ORDER BY 1")), ["Galway 4", "Kendal 30"]);
}

on_every_database!(
    the_stored_merged_rows_follow_incremental_runs,
    a_users_table_of_that_name_is_left_alone,
    the_dbt_models_select_the_merged_vendors_and_their_spend,
);
