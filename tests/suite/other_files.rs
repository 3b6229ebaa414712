//! Parquet, JSON arrays, workbooks and standard input.

use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArrayType, Int64Type};
use parquet::file::{properties::WriterProperties, writer::SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::harness::{FAILED, Outcome, Sandbox, USAGE, binary};

/// Two row groups, each with a "Tarn" and a NULL.
fn parquet(compression: Compression) -> Vec<u8> {
    let schema = parse_message_type("message names { required int64 id; optional binary name (STRING); }").unwrap();
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties)).unwrap();
    for ids in [[1, 2], [i64::MAX, 4]] {
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<Int64Type>().write_batch(&ids, None, None).unwrap();
        column.close().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&["Tarn".into()], Some(&[1, 0]), None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

fn piped(arguments: &str, input: impl Into<Vec<u8>>) -> Outcome {
    let sandbox = Sandbox::new();
    Outcome::of(sandbox.command(binary()).args(arguments.split(' ')).write_stdin(input))
}

#[test]
fn parquet_is_read_in_each_usual_compression() {
    let sandbox = Sandbox::new();
    for compression in [
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::GZIP(Default::default()),
        Compression::ZSTD(Default::default()),
        Compression::BROTLI(Default::default()),
    ] {
        sandbox.write("names.parquet", parquet(compression));
        assert_eq!(sandbox.textjoin("join names.parquet").id_pairs(), ["1-9223372036854775807"], "{compression}");
    }
}

#[test]
fn a_json_array_is_read_and_its_faults_have_lines() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", "\u{feff}[\n{\"id\": \"007\", \"name\": \"Tarn\"},\n{\"name\": \"Tarn\", \"id\": 8}\n]");
    assert_eq!(sandbox.textjoin("join a.json").id_pairs(), ["007-8"]);
    sandbox.write("a.json", "[\n{\"id\": 1, \"name\": \"Tarn\"},\n7]");
    sandbox.textjoin("join a.json").fails(FAILED, &["a.json, line 3", "element 2"]);
    sandbox.write("a.json", r#"{"rows": []}"#);
    sandbox.textjoin("join a.json").fails(FAILED, &["array of objects"]);
}

#[test]
fn a_workbook_is_read_by_sheet_and_below_its_title() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "Read me").unwrap();
    let sheet = workbook.add_worksheet().set_name("Vendors").unwrap();
    sheet.write(0, 1, "Our vendors").unwrap().write_row(2, 1, ["ID ", "name", "since"]).unwrap();
    sheet.write_row(3, 1, ["007", "Tarn"]).unwrap().write(5, 1, 8).unwrap().write(5, 2, "Tarn").unwrap();
    let date = ExcelDateTime::from_ymd(2020, 2, 29).unwrap();
    sheet.write_with_format(5, 3, &date, &Format::new().set_num_format("d/m/yy")).unwrap();
    let sandbox = Sandbox::new();
    workbook.save(sandbox.path("a.xlsx")).unwrap();

    sandbox.textjoin("join a.xlsx").fails(USAGE, &["Notes, Vendors", "--sheet"]);
    sandbox.textjoin("join a.xlsx --sheet Sales").fails(USAGE, &["Sales", "Notes, Vendors"]);
    sandbox.textjoin("join a.xlsx --sheet vendors").fails(FAILED, &["row 3", "--header-line 3"]);
    let pairs = sandbox.textjoin("join a.xlsx --sheet vendors --header-line 3 --keep since");
    assert_eq!(pairs.id_pairs(), ["007-8"]);
    assert_eq!(pairs.records()[0]["right_since"], "2020-02-29");
    assert_eq!(sandbox.textjoin("join a.xlsx --on name --keep since").stdout(), pairs.stdout());
}

#[test]
fn damage_to_parquet_is_an_error_and_shows_no_panic() {
    let (sandbox, whole) = (Sandbox::new(), parquet(Compression::UNCOMPRESSED));
    let mut caught = 0;
    for place in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[place] ^= 0x81;
        sandbox.write("names.parquet", damaged);
        // A missing column ends the run as soon as the file is read.
        let outcome = sandbox.textjoin("join names.parquet --on id,name,missing").to_string();
        assert!(outcome.contains("error: ") && !outcome.contains("panicked"), "byte {place}: {outcome}");
        caught += usize::from(outcome.contains("the file is damaged"));
    }
    assert!(caught > 0, "the crate no longer panics on any of these files");
}

#[test]
fn a_file_that_is_not_what_its_name_says_is_an_error() {
    let sandbox = Sandbox::new();
    for file in ["a.parquet", "a.xlsx", "a.json"] {
        sandbox.write(file, "id,name\n1,Tarn\n");
        sandbox.textjoin(&format!("join {file}")).fails(FAILED, &[file]);
    }
}

#[test]
fn standard_input_is_csv_unless_a_flag_says_otherwise() {
    assert_eq!(piped("join -", "name\nTarn\nTarn\n").pairs()[0].rows(), ("stdin:1", "stdin:2"));
    assert_eq!(piped("join - --input-format jsonl", "{\"name\":\"Tarn\"}\n".repeat(2)).id_pairs(), ["1-2"]);
    assert_eq!(piped("join - --input-format parquet", parquet(Compression::SNAPPY)).pairs().len(), 1);
    piped("join -", "id,name\n1\n").fails(FAILED, &["standard input, line 2"]);
    piped("join a=- b=-", "").fails(USAGE, &["standard input"]);
    piped("init -", "").fails(USAGE, &["standard input"]);
}
