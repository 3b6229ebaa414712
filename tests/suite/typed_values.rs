//! Ids and kept columns reach Parquet and Excel with the types and values that they had in their source.

use std::fs::File;
use std::sync::Arc;

use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use arrow_cast::cast;
use arrow_cast::display::array_value_to_string;
use arrow_schema::{DataType, Field, TimeUnit};
use calamine::{Data, Reader, Xlsx};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use textjoin::{Source, Spec};

use crate::harness::{Database, Engine, Sandbox};

const ROWS: usize = 24;

/// Texts that a reader which guesses types would change.
const TEXTS: [&str; 10] =
    ["1.10", "007", "4006381333931", "true", "2020-02-29", "", "1e5", "NULL", "a \"b\", {c}\\", "=1+1"];

/// A column of random values, and its type on Postgres, on MySQL and MariaDB, and on SQLite. An empty type is missing there.
struct Case([&'static str; 3], ArrayRef);

fn cases(seed: u64) -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut column = |types, data_type: DataType, text: &dyn Fn(&mut fastrand::Rng) -> String| {
        let texts: StringArray = (0..ROWS).map(|row| (row % 7 != 3).then(|| text(&mut random))).collect();
        let array = match data_type {
            DataType::Binary => Arc::new(BinaryArray::from_iter(texts.iter().map(|text| hex::decode(text?).ok()))),
            _ => cast(&texts, &data_type).unwrap(),
        };
        assert_eq!(array.null_count(), texts.null_count(), "{data_type}");
        Case(types, array)
    };
    let day = |r: &mut fastrand::Rng| format!("{}-{:02}-{:02}", r.u16(1000..9999), r.u8(1..13), r.u8(1..29));
    let time = |r: &mut fastrand::Rng| {
        let fraction = [0, r.u32(..1000) * 1000, r.u32(..1_000_000)][r.usize(..3)];
        format!("{:02}:{:02}:{:02}.{fraction:06}", r.u8(..24), r.u8(..60), r.u8(..60))
    };
    let moment = |r: &mut fastrand::Rng| format!("{} {}", day(r), time(r));
    let real = |r: &mut fastrand::Rng| ((r.f64() - 0.5) * 10_f64.powi(r.i32(-20..20))).to_string();
    let micros = TimeUnit::Microsecond;
    vec![
        column(["text", "text", "TEXT"], DataType::Utf8, &|r| r.choice(TEXTS).unwrap().into()),
        column(["boolean", "", ""], DataType::Boolean, &|r| r.bool().to_string()),
        column(["", "tinyint", ""], DataType::Int8, &|r| r.i8(..).to_string()),
        column(["smallint", "smallint", ""], DataType::Int16, &|r| r.i16(..).to_string()),
        column(["integer", "int", ""], DataType::Int32, &|r| r.i32(..).to_string()),
        column(["bigint", "bigint", "INTEGER"], DataType::Int64, &|r| (r.i64(..) >> r.u8(..40)).to_string()),
        column(["", "bigint unsigned", ""], DataType::UInt64, &|r| r.u64(..).to_string()),
        column(["real", "float", ""], DataType::Float32, &real),
        column(["double precision", "double", "REAL"], DataType::Float64, &real),
        column(["numeric(9,2)", "decimal(9,2)", ""], DataType::Decimal128(9, 2), &|r| format!("{}.10", r.i16(..))),
        column(["numeric", "", ""], DataType::Decimal128(38, 4), &|r| format!("{}.0049", r.i64(..))),
        column(["numeric(50,5)", "decimal(50,5)", ""], DataType::Decimal256(50, 5), &|r| format!("{}.5", r.i128(..))),
        column(["date", "date", ""], DataType::Date32, &day),
        column(["time", "time(6)", ""], DataType::Time64(micros), &time),
        column(["timestamp", "datetime(6)", ""], DataType::Timestamp(micros, None), &moment),
        column(["timestamptz", "", ""], DataType::Timestamp(micros, Some("+00:00".into())), &moment),
        column(["bytea", "varbinary(9)", "BLOB"], DataType::Binary, &|r| format!("ff00{:08x}", r.u32(..))),
    ]
}

/// The ids are in order and no two names match, so each output has its rows in the order of the source.
fn table(columns: impl IntoIterator<Item = ArrayRef>) -> RecordBatch {
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(0..ROWS as i64));
    let names: ArrayRef = Arc::new(StringArray::from_iter_values((0..ROWS).map(|row| (111 * row + 1000).to_string())));
    let kept = columns.into_iter().enumerate().map(|(place, array)| (format!("c{place}"), array));
    let all = [("id".into(), ids), ("name".into(), names)].into_iter().chain(kept);
    RecordBatch::try_from_iter_with_nullable(all.map(|(name, array)| (name, array, true))).unwrap()
}

const JOB: &str = "--on name --keep '*' --scorer cosine --phi 1";

fn write_parquet(sandbox: &Sandbox, name: &str, batch: &RecordBatch) {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    sandbox.write(name, writer.into_inner().unwrap());
}

fn read_parquet(sandbox: &Sandbox, name: &str) -> RecordBatch {
    let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(sandbox.path(name)).unwrap()).unwrap();
    let empty = RecordBatch::new_empty(builder.schema().clone());
    builder.build().unwrap().next().map_or(empty, Result::unwrap)
}

fn read_workbook(sandbox: &Sandbox, name: &str) -> calamine::Range<Data> {
    Xlsx::new(File::open(sandbox.path(name)).unwrap()).unwrap().worksheet_range_at(0).unwrap().unwrap()
}

#[track_caller]
fn assert_carried(output: &RecordBatch, source: &RecordBatch) {
    for (field, expected) in source.schema().fields().iter().zip(source.columns()) {
        let found = output.column_by_name(field.name()).unwrap();
        let is_instant = matches!(found.data_type(), DataType::Timestamp(TimeUnit::Microsecond, Some(_)));
        let found = if is_instant { &cast(found, expected.data_type()).unwrap() } else { found };
        assert_eq!(found, expected, "{field}");
    }
}

/// Each cell, read as a value of its column's type, must be the value that went in.
fn assert_in_workbook(sheet: &calamine::Range<Data>, source: &RecordBatch) {
    for (field, expected) in source.schema().fields().iter().zip(source.columns()) {
        let column = (0..sheet.width()).find(|column| sheet[(0, *column)] == *field.name().as_str()).unwrap();
        for row in 0..ROWS {
            let (cell, expected) = (&sheet[(row + 1, column)], expected.slice(row, 1));
            let text = match (cell, field.data_type()) {
                (Data::Empty, _) => {
                    assert_eq!(array_value_to_string(&expected, 0).unwrap(), "", "{field}");
                    continue;
                }
                (Data::String(text), DataType::Binary) => {
                    assert_eq!(hex::decode(text).unwrap(), expected.as_binary::<i32>().value(0));
                    continue;
                }
                (Data::DateTime(time), DataType::Time64(_)) => time.as_datetime().unwrap().time().to_string(),
                (Data::DateTime(time), _) => time.as_datetime().unwrap().to_string(),
                (other, _) => other.to_string(),
            };
            let must_be_text = field.data_type() == &DataType::Utf8;
            let may_be_text = must_be_text || field.data_type().primitive_width().is_some_and(|bytes| bytes >= 8);
            let is_old_date = field.data_type() == &DataType::Date32 && *text < *"1900-03";
            let is_text = matches!(cell, Data::String(_));
            assert!(if is_text { may_be_text || is_old_date } else { !must_be_text }, "{field}: {cell:?}");
            assert_eq!(&cast(&StringArray::from(vec![text]), field.data_type()).unwrap(), &expected, "{cell:?}");
        }
    }
}

fn literal(engine: Engine, array: &ArrayRef, row: usize) -> String {
    let text = array_value_to_string(array, row).unwrap();
    match (array.data_type(), engine) {
        _ if array.is_null(row) => "NULL".to_owned(),
        (DataType::Binary, Engine::Postgres) => format!("'\\x{text}'"),
        (DataType::Binary, _) => format!("X'{text}'"),
        _ => format!("'{text}'"),
    }
}

fn every_type_of_a_database_is_carried(db: &Database) {
    let place = match db.engine {
        Engine::Postgres => 0,
        Engine::Sqlite => 2,
        _ => 1,
    };
    for seed in 0..2 {
        let cases: Vec<Case> = cases(seed).into_iter().filter(|case| !case.0[place].is_empty()).collect();
        let source = table(cases.iter().map(|case| case.1.clone()));
        let columns: String = cases.iter().enumerate().map(|(at, case)| format!(", c{at} {}", case.0[place])).collect();
        db.execute(&format!("CREATE TABLE t{seed} (id bigint PRIMARY KEY, name text{columns})"));
        let row = |row| Vec::from_iter(source.columns().iter().map(|array| literal(db.engine, array, row))).join(", ");
        db.execute(&format!("INSERT INTO t{seed} VALUES ({})", Vec::from_iter((0..ROWS).map(row)).join("), (")));
        let flags = ["", "--in-database"][seed as usize];
        db.textjoin(&format!("run t{seed} {JOB} {flags} -o out.parquet")).succeeds();
        assert_carried(&read_parquet(&db.sandbox, "out.parquet"), &source);
        db.textjoin(&format!("run t{seed} {JOB} {flags} -o out.xlsx")).succeeds();
        assert_in_workbook(&read_workbook(&db.sandbox, "out.xlsx"), &source);
    }
}

on_every_database!(every_type_of_a_database_is_carried);

fn nested() -> Vec<ArrayRef> {
    let lists = (0..ROWS as i32).map(|row| (row % 5 > 0).then(|| (1..row % 5).map(|at| (at != 2).then_some(at))));
    let lists: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists));
    let mut maps = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for row in 0..ROWS as i32 {
        maps.keys().append_value("k");
        maps.values().append_value(row);
        maps.append(true).unwrap();
    }
    let texts = || TEXTS.into_iter().cycle().take(ROWS);
    vec![
        lists.clone(),
        Arc::new(StructArray::from(vec![(Arc::new(Field::new("in", lists.data_type().clone(), true)), lists)])),
        Arc::new(maps.finish()),
        Arc::new(StringViewArray::from_iter_values(texts())),
        Arc::new(texts().collect::<DictionaryArray<Int8Type>>()),
        Arc::new(Float64Array::from_iter_values((0..ROWS).map(|row| [f64::NAN, f64::INFINITY, -0.0][row % 3]))),
        Arc::new(TimestampNanosecondArray::from_iter_values(0..ROWS as i64).with_timezone("Europe/Paris")),
        Arc::new(DurationMillisecondArray::from_iter_values(0..ROWS as i64)),
        Arc::new(NullArray::new(ROWS)),
    ]
}

#[test]
fn every_type_of_parquet_and_arrow_is_carried() {
    let sandbox = Sandbox::new();
    for seed in 0..3 {
        let flat = || cases(seed).into_iter().map(|case| case.1);
        let source = table(flat().chain(nested()));
        write_parquet(&sandbox, "t.parquet", &source);
        sandbox.textjoin(&format!("run t.parquet {JOB} -o out.parquet")).succeeds();
        assert_carried(&read_parquet(&sandbox, "out.parquet"), &source);
        sandbox.textjoin(&format!("run t.parquet {JOB} -o out.xlsx")).succeeds();
        assert_in_workbook(&read_workbook(&sandbox, "out.xlsx"), &table(flat()));

        // The batches are slices, and their rows are not in the order of their ids.
        let batches = vec![source.slice(9, ROWS - 9), source.slice(0, 9)];
        let mut spec = Spec::new([Source::arrow("t", source.schema(), batches).on(["name"])]);
        spec.sources[0].keep = vec!["*".into()];
        spec.threshold = Some(1.0);
        assert_carried(&spec.run().unwrap().table().into_arrow().unwrap().1[0], &source);
    }
}

#[test]
fn each_cell_of_a_workbook_keeps_its_type() {
    let (mut workbook, sandbox) = (Workbook::new(), Sandbox::new());
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["id", "name", "price", "since", "paid", "mixed"]).unwrap();
    sheet.write_column(1, 0, [1, 2]).unwrap().write_column(1, 1, ["Tarn", "Orla"]).unwrap();
    sheet.write_column(1, 2, [3.0, 0.1]).unwrap().write_column(1, 4, [true, false]).unwrap();
    let (day, shape) = (ExcelDateTime::from_ymd(2020, 2, 29).unwrap(), Format::new().set_num_format("d/m/yy"));
    sheet.write_with_format(1, 3, &day, &shape).unwrap().write(1, 5, "1.10").unwrap().write(2, 5, 7).unwrap();
    workbook.save(sandbox.path("t.xlsx")).unwrap();

    sandbox.textjoin("run t.xlsx --on name --keep price,since,paid,mixed -o out.xlsx").succeeds();
    let (before, after) = (read_workbook(&sandbox, "t.xlsx"), read_workbook(&sandbox, "out.xlsx"));
    for (before, after) in before.rows().zip(after.rows()) {
        assert_eq!((&before[0], &before[2..]), (&after[2], &after[4..]));
    }
    sandbox.textjoin(&format!("run t.xlsx {JOB} -o out.parquet")).succeeds();
    let expected: [(_, ArrayRef); 5] = [
        ("id", Arc::new(Int64Array::from(vec![1, 2]))),
        ("price", Arc::new(Float64Array::from(vec![3.0, 0.1]))),
        ("since", Arc::new(Date32Array::from(vec![Some(18_321), None]))),
        ("paid", Arc::new(BooleanArray::from(vec![true, false]))),
        ("mixed", Arc::new(StringArray::from(vec!["1.10", "7"]))),
    ];
    assert_carried(&read_parquet(&sandbox, "out.parquet"), &RecordBatch::try_from_iter(expected).unwrap());
}

#[test]
fn a_cell_of_csv_stays_its_text() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "id,name,price,ean,paid\n1,Tarn,1.10,4006381333931,true\n");
    sandbox.textjoin(&format!("run t.csv {JOB} -o out.parquet")).succeeds();
    sandbox.textjoin(&format!("run t.csv {JOB} -o out.xlsx")).succeeds();
    let (batch, sheet) = (read_parquet(&sandbox, "out.parquet"), read_workbook(&sandbox, "out.xlsx"));
    for (name, text) in [("id", "1"), ("price", "1.10"), ("ean", "4006381333931"), ("paid", "true")] {
        assert_eq!(batch[name].as_string::<i32>().value(0), text);
        assert_eq!(sheet[(1, batch.schema().index_of(name).unwrap())], Data::String(text.into()));
    }
}

#[test]
fn sources_of_different_types_share_one_that_loses_nothing() {
    let sandbox = Sandbox::new();
    let all = |value: &str, of: DataType| cast(&StringArray::from(vec![value; ROWS]), &of).unwrap();
    let big = "9007199254740993";
    write_parquet(&sandbox, "a.parquet", &table([all("7", DataType::Int16), all(big, DataType::Int64)]));
    write_parquet(&sandbox, "b.parquet", &table([all(big, DataType::Int64), all("0.5", DataType::Float64)]));
    sandbox.textjoin(&format!("run a.parquet b.parquet {JOB} --emit clusters -o out.parquet")).succeeds();
    let output = read_parquet(&sandbox, "out.parquet");
    assert_eq!(&output["c0"].slice(0, 2), &(Arc::new(Int64Array::from(vec![7, 9_007_199_254_740_993])) as ArrayRef));
    assert_eq!(output["c1"].slice(0, 2).as_string::<i32>(), &StringArray::from(vec![big, "0.5"]));
}

#[test]
fn an_empty_result_has_the_types_of_a_full_one() {
    let (sandbox, source) = (Sandbox::new(), table(cases(0).into_iter().map(|case| case.1)));
    write_parquet(&sandbox, "t.parquet", &source);
    sandbox.textjoin("join t.parquet --on name --keep c9 --phi 1 -o out.parquet").succeeds();
    let output = read_parquet(&sandbox, "out.parquet");
    let types = ["left_id", "cosine", "right_c9"].map(|name| output[name].data_type().clone());
    assert_eq!((output.num_rows(), types), (0, [DataType::Int64, DataType::Float64, DataType::Decimal128(9, 2)]));
}

#[test]
fn what_arrow_cannot_hold_of_postgres_stays_text_and_arrays_are_lists() {
    let db = Database::create(Engine::Postgres);
    db.execute(
        r#"CREATE DOMAIN price AS numeric(5,2);
           CREATE TABLE t (id uuid PRIMARY KEY, name text, until date, tags text[], sizes int[], price price);
           INSERT INTO t VALUES ('00000000-0000-0000-0000-000000000001', 'Tarn', 'infinity',
                                 ARRAY['a, "b"\', NULL, 'NULL', ''], '{1,2}', 1.10)"#,
    );
    db.textjoin(&format!("run t {JOB} -o out.parquet")).succeeds();
    let output = read_parquet(&db.sandbox, "out.parquet");
    assert_eq!(output["until"].as_string::<i32>().value(0), "infinity");
    let tags = StringArray::from(vec![Some("a, \"b\"\\"), None, Some("NULL"), Some("")]);
    assert_eq!(output["tags"].as_list::<i32>().value(0).as_string::<i32>(), &tags);
    assert_eq!(output["sizes"].as_list::<i32>().value(0).as_primitive::<Int32Type>().values(), &[1, 2]);
    assert_eq!(output["price"].data_type(), &DataType::Decimal128(38, 2));
}

#[test]
fn sqlite_text_in_blobs_is_matched_and_each_cell_of_any_keeps_its_class() {
    let db = Database::sqlite();
    db.execute(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, name ANY, code ANY) STRICT;
         INSERT INTO t VALUES (1, CAST('Café Tarn' AS BLOB), '007'), (2, 'CAFé TARN', 7), (3, 'Orla', 0.1 + 0.2)",
    );
    for flags in ["", "--in-database"] {
        let pairs = db.textjoin(&format!("join t --on name {flags}")).pairs();
        assert_eq!(pairs[0].texts, ["Café Tarn", "CAFé TARN"]);
    }
    db.textjoin("run t --on name --keep code -o out.xlsx").succeeds();
    let codes: Vec<Data> = read_workbook(&db.sandbox, "out.xlsx").rows().skip(1).map(|row| row[4].clone()).collect();
    assert_eq!(codes, [Data::String("007".into()), Data::Float(7.0), Data::Float(0.1 + 0.2)]);
}

#[test]
fn no_kept_column_is_lost_to_a_name_that_collides() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id,name,city,match_city,score,kept_score\n1,Tarn,a1,a2,a3,a4\n");
    sandbox.write("b.csv", "id,name,city,match_city,score,kept_score\n1,Tarn,b1,b2,b3,b4\n");
    let found = sandbox.textjoin("run a.csv b.csv --on name --keep city,match_city,score,kept_score --emit matches");
    let record = &found.records()[0];
    let names = ["city", "kept_match_city", "kept_kept_score", "kept_score"];
    assert_eq!(names.map(|name| &*record[name]), ["a1", "a2", "a3", "a4"]);
    assert_eq!(names.map(|name| &*record[&format!("match_{name}")]), ["b1", "b2", "b3", "b4"]);
}
