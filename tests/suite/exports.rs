//! Files as databases, Spark and spreadsheet libraries export them.

use std::io::Write;
use std::sync::Arc;

use parquet::data_type::{ByteArrayType, DataType, FixedLenByteArrayType, Int32Type, Int64Type, Int96, Int96Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};

use crate::harness::{FAILED, Outcome, REFUSED, Sandbox, USAGE, binary};

#[test]
fn a_stray_quote_names_its_line_and_the_flag_that_reads_it() {
    let sandbox = Sandbox::new();
    for cells in [["\"Big TV", "Norvik 55\""], ["\"Big\" TV", "Norvik"], ["\"Big TV", "Norvik"]] {
        sandbox.write("a.tsv", format!("id\tname\n1\t{}\n2\t{}\n", cells[0], cells[1]));
        sandbox.textjoin("run a.tsv").fails(FAILED, &["a.tsv, line 2", "--quoting none"]);
        assert_eq!(sandbox.textjoin("run a.tsv --quoting none").column("text"), cells);
    }
    sandbox.write("a.tsv", "id\tname\n1\t\"Big\nTV\"\n");
    assert_eq!(sandbox.textjoin("run a.tsv").column("text"), ["Big\nTV"]);
    sandbox.write("a.csv", "id,name\n1,\"A \\\"big\\\", TV\"\n");
    sandbox.textjoin("run a.csv").fails(FAILED, &["line 2", "--quoting spark"]);
    assert_eq!(sandbox.textjoin("run a.csv --quoting spark").column("text"), ["A \"big\", TV"]);
}

#[test]
fn the_escapes_of_copy_are_pointed_out_and_can_be_read() {
    let sandbox = Sandbox::new();
    sandbox.write("a.tsv", "id\tname\tnote\r\n1\ta\\tb\\\\n\\nc\tx\r\n2\t\\N\tx\r\n");
    assert!(sandbox.textjoin("run a.tsv --on name").stderr().contains("line 2: a cell has an escape"));
    assert!(!sandbox.textjoin("run a.tsv --on note").stderr().contains("escape"));
    assert_eq!(sandbox.textjoin("run a.tsv --on name --quoting backslash").column("text"), ["a\tb\\n\nc", ""]);
}

/// A file of one row, whose id has this type and value.
fn parquet<T: DataType>(id_type: &str, id: T::T) -> Vec<u8> {
    let schema = parse_message_type(&format!("message m {{ required {id_type}; required binary name (STRING); }}"));
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema.unwrap()), Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(&[id], None, None).unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<ByteArrayType>().write_batch(&["Tarn".into()], None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn parquet_ids_are_spelled_as_a_database_spells_them() {
    let long = |kind: &str, value| parquet::<Int64Type>(&format!("int64 id ({kind})"), value);
    let uuid =
        parquet::<FixedLenByteArrayType>("fixed_len_byte_array(16) id (UUID)", b"0123456789abcdef".to_vec().into());
    let sandbox = Sandbox::new();
    for (file, id) in [
        (long("DECIMAL(10,0)", 70), "70"),
        (long("DECIMAL(10,2)", -70), "-0.70"),
        (uuid, "30313233-3435-3637-3839-616263646566"),
        (long("TIMESTAMP(NANOS,true)", 86_400_000_000_001), "1970-01-02 00:00:00.000000001 +00:00"),
        (long("TIMESTAMP(MILLIS,true)", 1), "1970-01-01 00:00:00.001 +00:00"),
        (long("TIMESTAMP(MICROS,false)", 1_500_000), "1970-01-01 00:00:01.5"),
        (long("TIMESTAMP(MICROS,false)", -i64::MAX), "-infinity"),
        (long("TIME(NANOS,false)", 3_600_000_000_001), "01:00:00.000000001"),
        (parquet::<Int32Type>("int32 id (DATE)", i32::MAX), "infinity"),
        (parquet::<Int32Type>("int32 id (DATE)", -1), "1969-12-31"),
        (parquet::<Int96Type>("int96 id", Int96::from(vec![1000, 0, 2_440_589])), "1970-01-02 00:00:00.000001 +00:00"),
    ] {
        sandbox.write("a.parquet", file);
        assert_eq!(sandbox.textjoin("run a.parquet --on name --raw").column("id"), [id]);
    }
}

#[test]
fn a_workbook_gives_merged_cells_and_times_and_warns_of_formulas_without_values() {
    let (mut workbook, sandbox) = (Workbook::new(), Sandbox::new());
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["name", "city", "opens", "zero", "blank"]).unwrap();
    sheet
        .write_column(1, 0, ["Tarn", "Orla", "Norvik"])
        .unwrap()
        .merge_range(1, 1, 2, 1, "Hull", &Format::new())
        .unwrap();
    let time = ExcelDateTime::from_hms(9, 30, 0).unwrap();
    sheet.write_with_format(1, 2, &time, &Format::new().set_num_format("hh:mm")).unwrap();
    sheet.write_with_format(2, 2, 1.5, &Format::new().set_num_format("[h]:mm")).unwrap();
    sheet.write_formula(1, 3, "=A2").unwrap();
    sheet.set_formula_result_default("").write_formula(1, 4, Formula::new("=A2")).unwrap();
    workbook.save(sandbox.path("a.xlsx")).unwrap();
    let run = |keep: &str| sandbox.textjoin(&format!("run a.xlsx --on name --keep {keep}"));
    let plain = run("city,opens");
    assert_eq!([plain.column("city"), plain.column("opens")], [["Hull", "Hull", ""], ["09:30:00", "36:00:00", ""]]);
    assert!(!plain.stderr().contains("formula"), "{plain}");
    assert!(run("zero").stderr().contains("row 2: every formula of this column holds 0"));
    assert!(run("blank").stderr().contains("open the workbook in a spreadsheet"));
}

#[test]
fn a_folder_of_parts_is_one_source() {
    let sandbox = Sandbox::new();
    sandbox.write("out/_SUCCESS", "");
    sandbox.write("out/city=St%2FJohn/.part-0.csv.crc", "x");
    sandbox.write("out/city=St%2FJohn/part-0.csv", "id,name\n2,Tarn Foods\n");
    sandbox.write("out/city=York/part-0.csv", "id,name\n1,TARN FOODS\n");
    sandbox.write("out/city=York/part-1.csv", "");
    let run = sandbox.textjoin("run out --on name --keep city");
    assert_eq!((run.clusters(), run.column("city")), (vec!["1 2".to_owned()], vec!["York".into(), "St/John".into()]));
    sandbox.textjoin("run out --on name -o out/result.csv").fails(USAGE, &["would replace the source out"]);
    sandbox.write("out/city=York/part-1.csv", "3,Orla\n");
    sandbox.textjoin("run out --on name").fails(FAILED, &["part-1.csv", "header"]);

    (0..2).for_each(|id| {
        sandbox.write(&format!("t.parquet/part-{id}.snappy.parquet"), parquet::<Int64Type>("int64 id", id))
    });
    assert_eq!(sandbox.textjoin("join t.parquet").pairs()[0].rows(), ("t:0", "t:1"));
}

#[test]
fn encodings_go_by_pythons_names_too() {
    let sandbox = Sandbox::new();
    for (name, bytes, text) in
        [("latin-1", &b"\xe9"[..], "é"), ("cp932", b"\x82\xa0", "あ"), ("utf_8_sig", b"\xc3\xa9", "é")]
    {
        sandbox.write("a.csv", [b"name\n", bytes].concat());
        assert_eq!(sandbox.textjoin(&format!("run a.csv --encoding {name}")).column("text"), [text]);
    }
}

/// The cap is on the data segment, since threads reserve far more address space than they use.
fn within_500_mb(sandbox: &Sandbox, arguments: &str) -> Outcome {
    let line = format!("ulimit -d 500000; exec '{}' {arguments}", binary());
    Outcome::of(sandbox.command("bash").args(["-c", &line]).env("RAYON_NUM_THREADS", "2"))
}

#[test]
fn rows_with_keys_of_their_own_and_a_file_that_expands_stay_within_memory() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.jsonl", (0..30_000).map(|row| format!("{{\"name\":\"Tarn\",\"k{row}\":1}}\n")).collect::<String>());
    assert_eq!(within_500_mb(&sandbox, "run a.jsonl --on name").records().len(), 30_000);

    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    member.write_all(&vec![b'a'; 1 << 20]).unwrap();
    sandbox.write("a.csv.gz", member.finish().unwrap().repeat(600));
    within_500_mb(&sandbox, "run a.csv.gz").fails(REFUSED, &["a.csv.gz expands", "--max-expansion"]);

    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive
        .start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default().compression_level(Some(1)))
        .unwrap();
    archive.write_all(&vec![b' '; 66 << 20]).unwrap();
    sandbox.write("a.xlsx", archive.finish().unwrap().into_inner());
    within_500_mb(&sandbox, "run a.xlsx --max-expansion 1").fails(REFUSED, &["a.xlsx expands"]);
}
