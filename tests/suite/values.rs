//! What a value means to `--prefer`, `--merge`, the rules, blocking and the scorer.

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_schema::{DataType, TimeUnit};
use parquet::arrow::ArrowWriter;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::harness::{Database, Engine, Outcome, PEOPLE_JOB, People, Sandbox, Table, USAGE};

/// Runs on rows that are one cluster, and have these values in the column `x`.
fn of_one_cluster(values: &str, flags: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.load("rows", &Table::new(["name", "x"], values.split('|').map(|value| ["Tarn Foods", value])));
    sandbox.textjoin(&format!("run rows.csv --on name --scorer cosine --keep x --raw {flags}"))
}

fn merged(values: &str, flags: &str) -> String {
    of_one_cluster(values, &format!("--emit golden {flags}")).column("x").concat()
}

#[test]
fn prefer_orders_dates_and_amounts() {
    for (values, greatest) in [
        ("03/01/2023|01/15/2024", "01/15/2024"),
        ("$950|$12,000|n/a", "$12,000"),
        ("7 März 1984|3 Dezember 1984|28.02.1984", "3 Dezember 1984"),
        ("2024-03-01T01:00:00+02:00|2024-02-29T23:30:00Z", "2024-02-29T23:30:00Z"),
        ("2024-03-01|infinity", "infinity"),
    ] {
        assert_eq!(of_one_cluster(values, "--prefer x:desc --emit canonical").column("x"), [greatest]);
    }
}

#[test]
fn merge_reads_the_column_as_its_source_writes_it() {
    for (values, rule, expected) in [
        ("1.250|980", "sum", "2230"),
        ("1.234|1250,50|{}", "sum", "2484.50"),
        ("$1,250.50|($0.25)", "sum", "1250.25"),
        ("1.125|2.250", "sum", "3.375"),
        ("0.1|99999999999999999999999999999999999999999.2", "sum", "99999999999999999999999999999999999999999.3"),
        ("1.234|980,5", "max", "1.234"),
        ("03/01/2023|01/15/2024|12/31/2022", "min", "12/31/2022"),
        ("7|5.0|5", "most-common", "5.0"),
        ("4.15555E+09|[]|4155550123", "first", "4155550123"),
    ] {
        assert_eq!(merged(values, &format!("--merge x={rule}")), expected, "{values}");
    }
}

#[test]
fn an_ambiguous_column_is_refused_only_where_the_answer_depends_on_it() {
    let dates = "03/01/2023|02/04/2023";
    of_one_cluster(dates, "--prefer x").fails(USAGE, &["\"03/01/2023\"", "--prefer x", "--types x=dmy", "x=mdy"]);
    of_one_cluster(dates, "--emit golden --merge x=max").fails(USAGE, &["day or the month", "--merge x=max"]);
    assert_eq!(
        ["dmy", "mdy"].map(|it| merged(dates, &format!("--merge x=max --types x={it}"))),
        ["02/04/2023", "03/01/2023"]
    );
    assert_eq!(merged("03/01/2023|02/04/2024", "--merge x=max"), "02/04/2024");

    of_one_cluster("1.234|980", "--emit golden --merge x=sum").fails(USAGE, &["\"1.234\"", "--types x=decimal-comma"]);
    let sums = ["comma", "point"].map(|it| merged("1.234|980", &format!("--merge x=sum --types x=decimal-{it}")));
    assert_eq!(sums, ["2214", "981.234"]);
    of_one_cluster("$5|€7", "--emit golden --merge x=sum").fails(USAGE, &["one currency", "\"€7\""]);

    assert!(!of_one_cluster(dates, "--must-agree x").stderr().contains("--types"));
    let mixed = "03/01/2023|2023-01-03";
    assert!(of_one_cluster(mixed, "--must-agree x").stderr().contains("It is read as 2023-01-03. Say which"));
    let settled = of_one_cluster(mixed, "--must-agree x --types x=mdy");
    assert!(settled.duplicates().is_empty() && !settled.stderr().contains("--types"), "{settled}");
}

#[test]
fn every_rule_compares_meanings() {
    // The first two values of each column are equal, and the third is another.
    for values in [
        "5.00|5|50",
        "true|1|0",
        "2024-03-01 12:00:00+00|2024-03-01T13:00:00+01:00|2024-03-01T12:00:00+01:00",
        "80202|80202.0|080202",
        "07031984|7 März 1984|17031984",
        "3 Mai|3. May|3 Dezember",
    ] {
        for flags in ["--must-agree x", "--block x"] {
            assert_eq!(of_one_cluster(values, flags).duplicates(), ["1 2"], "{values} {flags}");
        }
        assert_eq!(of_one_cluster(values, "--unique-within x").clusters().len(), 2, "{values}");
        assert_eq!(linked(values, ""), ["1 2"], "{values}");
    }
}

/// The rows that `--same-if` links, among rows without a text.
fn linked(values: &str, flags: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    let rows: String = values.split('|').map(|value| format!("-,{value}\n")).collect();
    sandbox.write("rows.csv", format!("name,x\n{rows}"));
    sandbox.textjoin(&format!("run rows.csv --on name --same-if x {flags}")).duplicates()
}

#[test]
fn an_empty_or_cut_value_is_no_evidence_either_way() {
    assert_eq!(linked("{}|{}|[]|[]|NULL|NULL|4.15555E+09|4.15555E+09|7|7", ""), ["9 10"]);
    assert_eq!(of_one_cluster("4155550123|4.15555E+09|{}", "--must-agree x").duplicates(), ["1 2 3"]);
    assert_eq!(linked("None|none|1.10|1.1", "--types x=text"), ["1 2"]);
}

#[test]
fn each_source_is_read_by_its_own_conventions() {
    let sandbox = Sandbox::new();
    sandbox.write("us.csv", "id,name,day,paid\n1,a,03/01/2023,\"1,234\"\n2,b,01/15/2024,7.50\n");
    sandbox.write("de.csv", "id;name;day;paid\n3;c;01/03/2023;1.234\n4;d;15/01/2024;7,5\n5;e;03/01/2023;1,234\n");
    for column in ["day", "paid"] {
        let run = sandbox.textjoin(&format!("run us.csv de.csv --on name --same-if {column}"));
        assert_eq!(run.duplicates(), ["1 3", "2 4"], "{column}");
    }
}

#[test]
fn the_scorer_compares_meanings() {
    let person = |born, phone, zip| ["Lucien", "Marchand", born, "NULL", phone, zip];
    let rows = [
        person("1984-03-07", "415-555-0123", "80202"),
        person("07031984", "4.15555E+09", "80202.0"),
        person("7 März 1984", "NULL", "NULL"),
        person("3 Mai 1984", "NULL", "NULL"),
        person("3 Dezember 1984", "NULL", "NULL"),
    ];
    let mut table = People::WITH_DUPLICATES.around(&rows);
    for row in table.rows.iter_mut().filter(|row| row.id > 5) {
        row.cells[5] = Some((10_000 + row.cell(5).bytes().map(u32::from).sum::<u32>()).to_string());
    }
    let sandbox = Sandbox::new();
    sandbox.load("rows", &table);
    let explain = |a, b| sandbox.textjoin(&format!("explain rows.csv {PEOPLE_JOB} --left {a} --right {b} --json"));
    let first = explain(1, 2);
    assert_eq!([first.level("born").0, first.level("address").0, explain(1, 3).level("born").0], ["equal"; 3]);
    assert_eq!(first.level("phone").1, 0.0);
    assert_ne!(explain(4, 5).level("born").0, "equal");
}

#[test]
fn a_stored_result_reads_new_rows_and_records_as_a_full_run_does() {
    let db = Database::sqlite();
    let run = |rows: &str, flags: &str| {
        let rows = format!("1,Tarn Foods,03/01/2023\n2,Tarn Foods,2023-01-03\n3,Tarn Foods,2023-03-01\n{rows}");
        db.sandbox.write("rows.csv", format!("id,name,day\n{rows}"));
        db.store(&format!("run rows.csv --on name --max-change 1 {flags}")).succeeds();
    };
    let with_first = |result: &str| {
        db.lines(
            "id",
            &format!("{result} WHERE cluster_id = (SELECT cluster_id FROM {result} WHERE id = 1) ORDER BY id"),
        )
    };
    for (result, rule) in [("blocked", "--block"), ("agreed", "--must-agree")] {
        let flags = format!("{rule} day --into {result} --incremental");
        run("", &flags);
        assert_eq!(with_first(result), ["1", "2"]);
        // The new row shows that the month comes first, which changes what the first row means.
        run("4,Orla Tools,01/15/2024\n", &flags);
        assert_eq!(with_first(result), ["1", "3"]);
        db.sandbox.write("new.csv", "name,day\nTarn Foods,01/03/2023\n");
        assert_eq!(db.textjoin(&format!("lookup {result} --input new.csv")).column("match_id"), ["2"]);
    }
}

/// `name, paid, active, born, seen, zip`, as a CSV file might have them. Rows 1 and 2 agree in all but their names.
const ROWS: [[&str; 6]; 6] = [
    ["Tarn Foods", "1.250", "true", "1984-03-07", "2024-03-01 12:00:00", "02134"],
    ["TARN FOODS INC", "1.25", "true", "1984-03-07", "2024-03-01 12:00:00", "02134"],
    ["Tarn Foods", "1250.0", "false", "1984-07-03", "2024-03-01 12:00:01", "2134"],
    ["Orla Tools", "5.00", "false", "2001-12-31", "2024-03-02 00:00:00", "80202"],
    ["Orla Tool", "5", "", "", "2024-03-02 00:00:00", ""],
    ["Norvik Marine", "", "", "", "", ""],
];
const COLUMNS: [&str; 6] = ["name", "paid", "active", "born", "seen", "zip"];

/// The clusters and the canonical rows of some jobs, and the scores of the pairs.
fn results(run: impl Fn(&str) -> Outcome) -> Vec<Vec<String>> {
    let jobs = ["--same-if paid --threshold 1", "--same-if active,born --same-if seen --threshold 1"]
        .into_iter()
        .chain(["--must-agree paid,active,zip", "--block paid,seen", "--unique-within born"]);
    let mut results: Vec<_> = jobs.map(|flags| run(&format!("--on name {flags}")).clusters()).collect();
    results.push(run("--on name --prefer paid:desc,seen --emit canonical").column("id"));
    let pairs = run("--on name --attributes paid,active,born,seen,zip --emit pairs --threshold 0.01");
    results.extend([pairs.id_pairs(), pairs.column("score")]);
    results
}

fn results_of_file(sandbox: &Sandbox, file: &str) -> Vec<Vec<String>> {
    results(|flags| sandbox.textjoin(&format!("run {file} {flags}")))
}

fn results_of_csv() -> Vec<Vec<String>> {
    let sandbox = Sandbox::new();
    sandbox.load("rows", &Table::new(COLUMNS, ROWS));
    let results = results_of_file(&sandbox, "rows.csv");
    assert_eq!(results[3], ["1 2", "3", "4 5", "6"]);
    results
}

fn the_same_table_gives_the_same_clusters(db: &Database) {
    let (instant, zone) = if db.engine == Engine::Postgres { ("TIMESTAMPTZ", "+00") } else { ("DATETIME", "") };
    let tuple = |(id, row): (u8, [&str; 6])| {
        let [name, paid, active, born, seen, zip] = row;
        let cells = [
            format!("'{name}'"),
            paid.into(),
            active.into(),
            format!("'{born}'"),
            format!("'{seen}{zone}'"),
            format!("'{zip}'"),
        ];
        let cells = cells.iter().zip(row).map(|(literal, cell)| if cell.is_empty() { "NULL" } else { literal });
        format!("({id}, {})", cells.collect::<Vec<_>>().join(", "))
    };
    db.execute(&format!(
        "CREATE TABLE firms (id INTEGER PRIMARY KEY, name TEXT, paid DECIMAL(10, 3), active BOOLEAN, born DATE,
         seen {instant}, zip TEXT); INSERT INTO firms VALUES {}",
        (1..).zip(ROWS).map(tuple).collect::<Vec<_>>().join(", ")
    ));
    assert_eq!(results(|flags| db.textjoin(&format!("run firms {flags}"))), results_of_csv());
}

fn blocks_are_the_same_in_the_database(db: &Database) {
    let zips = ["80202", "80202.0", "n/a", "n/a", "10001"];
    db.load("firms", &Table::new(["name", "zip"], zips.map(|zip| ["Tarn Foods", zip])));
    for flag in ["", "--in-database"] {
        assert_eq!(db.textjoin(&format!("join firms --on name --block zip {flag}")).id_pairs(), ["1-2"], "{flag}");
    }
}

on_every_database!(the_same_table_gives_the_same_clusters, blocks_are_the_same_in_the_database);

#[test]
fn the_same_table_gives_the_same_clusters_from_parquet_and_excel() {
    let sandbox = Sandbox::new();
    let instant = DataType::Timestamp(TimeUnit::Microsecond, Some("+05:30".into()));
    let types =
        [DataType::Utf8, DataType::Decimal128(10, 3), DataType::Boolean, DataType::Date32, instant, DataType::Utf8];
    let column = |(place, kind): (usize, &DataType)| -> (&str, ArrayRef) {
        let zone = if matches!(kind, DataType::Timestamp(..)) { "Z" } else { "" };
        let cells = ROWS.map(|row| (!row[place].is_empty()).then(|| format!("{}{zone}", row[place])));
        (COLUMNS[place], arrow_cast::cast(&StringArray::from_iter(cells), kind).unwrap())
    };
    let batch = RecordBatch::try_from_iter(types.iter().enumerate().map(column)).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    sandbox.write("rows.parquet", writer.into_inner().unwrap());

    let (mut workbook, as_time) = (Workbook::new(), Format::new().set_num_format("yyyy-mm-dd hh:mm:ss"));
    let sheet = workbook.add_worksheet().write_row(0, 0, COLUMNS).unwrap();
    for (line, row) in (1..).zip(ROWS) {
        for (place, cell) in (0..).zip(row).filter(|(_, cell)| !cell.is_empty()) {
            match COLUMNS[usize::from(place)] {
                "paid" => sheet.write(line, place, cell.parse::<f64>().unwrap()),
                "active" => sheet.write(line, place, cell == "true"),
                "born" | "seen" => {
                    sheet.write_with_format(line, place, ExcelDateTime::parse_from_str(cell).unwrap(), &as_time)
                }
                _ => sheet.write(line, place, cell),
            }
            .unwrap();
        }
    }
    workbook.save(sandbox.path("rows.xlsx")).unwrap();

    let expected = results_of_csv();
    for file in ["rows.parquet", "rows.xlsx"] {
        assert_eq!(results_of_file(&sandbox, file), expected, "{file}");
    }
}
