//! Files as people save them give the clean file's result, or an error that names the way out.

use crate::harness::{FAILED, Sandbox, USAGE};

const CLEAN: &str = "id,name\n007,\"Café, Tarn\"\n8,Orla\n9,Cafe Tarn\n";
const PAIR: &str = "left_source,left_id,right_source,right_id,cosine,left_text,right_text\n\
                    names,007,names,9,1.000000,\"Café, Tarn\",Cafe Tarn\n";

fn saved(bytes: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("names.csv", bytes);
    sandbox
}

fn windows_1252(text: &str) -> Vec<u8> {
    encoding_rs::WINDOWS_1252.encode(text).0.into_owned()
}

fn utf_16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn what_is_unambiguous_needs_no_flag() {
    for text in [
        CLEAN,
        &CLEAN.replace('\n', "\r"),
        "id;name\n007;Café, Tarn\n8;Orla\n9;Cafe Tarn",
        "id\tname\n007\tCafé, Tarn\n8\tOrla\n9\tCafe Tarn\n",
        "\u{feff}sep=:\r\nid:name\r\n007:Café, Tarn\r\n8:Orla\r\n9:Cafe Tarn\r\n",
        "id, name\n007, \"Café, Tarn\"\n8, Orla\n9, Cafe Tarn\n",
        "\n,\nID ,Name \n007,\"Café, Tarn\"\n   \n8,Orla\n,\n\n9,Cafe Tarn\n,,,\n",
        "id,name,,\n007,\"Café, Tarn\",,\n8,Orla\n9,Cafe Tarn,,,\n",
        "id,name\n007,\"Café, Tarn\"\nid,name\n8,\"Orla\n\"\"Tools\"\"\"\n9,Cafe Tarn\n",
    ] {
        assert_eq!(saved(text).textjoin("join names.csv").stdout(), PAIR, "{text:?}");
    }
    assert_eq!(saved(utf_16(&format!("\u{feff}{CLEAN}"))).textjoin("join names.csv").stdout(), PAIR);
}

#[test]
fn what_is_ambiguous_names_the_flag_that_settles_it() {
    for (bytes, named, flags) in [
        (format!("Vendors\n\n{CLEAN}").into_bytes(), "--header-line 3", "--header-line 3"),
        (format!("Vendors,\r\n,\r\n{CLEAN}").into(), "--header-line 3", "--header-line 3"),
        ("Vendors\nid;name\n007;\"Cafe\"\n9;Cafe\n".into(), "--header-line 2", ""),
        ("name;a|b\nCafe;1|2\n".into(), "--delimiter", ""),
        (windows_1252(CLEAN), "line 2: this is not UTF-8", "--encoding windows-1252"),
        (utf_16("id,name\n"), "--encoding", ""),
    ] {
        let sandbox = saved(bytes);
        sandbox.textjoin("join names.csv").fails(FAILED, &["names.csv", named]);
        if !flags.is_empty() {
            assert_eq!(sandbox.textjoin(&format!("join names.csv {flags}")).stdout(), PAIR);
        }
    }
}

#[test]
fn the_names_of_on_say_where_the_table_is() {
    let german = "id;name;Betrag, EUR\n007;Café, Tarn;1\n8;Orla;12,50\n9;Cafe Tarn;3,10\n";
    for title in ["", "Vendors\n\n", "Name\n", "Exported by,Ann\n", "Vendors;;\n\"2024, March;;\n;;\n"] {
        for table in [CLEAN, german] {
            let outcome = saved(format!("{title}{table}")).textjoin("join names.csv --on name");
            assert_eq!(outcome.stdout(), PAIR, "{title}{table}");
            assert_eq!(outcome.stderr().contains("above it is skipped"), !title.is_empty());
        }
    }
    assert_eq!(saved(german).textjoin("join names.csv").stdout(), PAIR);
    saved("id,company\n1,Tarn\n2,name\n3,Orla\n").textjoin("join names.csv --on name").fails(USAGE, &["no column"]);
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (text, words) in [
        ("id,name\n1,Tarn\n2,\"Orla\n3,Tarn\n", ["line 3", "quote"]),
        ("id,name\n1,\"Tarn\n2,\"Orla\"\n", ["line 2", "quote"]),
        ("id,name\n1,\"Tarn", ["line 2", "quote"]),
        ("id,name\r\n1,\"a\r\nb\"\r\n\r\n2\r\n", ["line 5", "1 cells"]),
        ("id,name\n1,Tarn\n,Orla\n", ["line 3", "no id"]),
        ("id,name\n1,Tarn\n2,Orla\n1,Kestrel\n", ["line 2", "line 4"]),
    ] {
        saved(text).textjoin("join names.csv").fails(FAILED, &words);
    }
}

#[test]
fn bytes_that_the_named_encoding_lacks_are_never_replaced() {
    saved(b"id,name\n1,\x82\n").textjoin("join names.csv --encoding shift_jis").fails(FAILED, &["line 2", "Shift_JIS"]);
}

#[test]
fn a_wrong_option_is_named() {
    for flag in ["--delimiter", "--encoding", "--header-line", "--input-format"] {
        saved(CLEAN).textjoin(&format!("join names.csv {flag} nonsense")).fails(USAGE, &[flag, "nonsense"]);
    }
    saved(CLEAN).textjoin("join names.csv --header-line 90").fails(FAILED, &["--header-line"]);
}

#[test]
fn each_source_has_its_own_options() {
    let sandbox = saved(windows_1252("id:name\n1:Café\n"));
    sandbox.write("other.csv", "id,name\n2,Café\n");
    let flags = "--delimiter : --delimiter '' --encoding latin1 --encoding ''";
    assert_eq!(sandbox.textjoin(&format!("join names.csv other.csv {flags}")).id_pairs(), ["1-2"]);
}

#[test]
fn null_values_are_empty_but_not_in_the_key() {
    let sandbox = saved("id,name\n1,N/A\n2, n/a\n3,Tarn\nunknown,Tarn\n");
    assert_eq!(sandbox.textjoin("join names.csv").id_pairs(), ["1-2", "3-unknown"]);
    assert_eq!(sandbox.textjoin("join names.csv --null-values N/A,unknown").id_pairs(), ["3-unknown"]);
}

#[test]
fn init_and_tune_write_how_to_read_the_file() {
    let rows: String = (0..40).map(|row| format!("{row}:Café {}\n", 1111 * (row / 2))).collect();
    let truth: String = (0..40).map(|row| format!("{row};{}\n", row / 2)).collect();
    let long = "x".repeat(30);
    let flags = "names.txt --input-format csv --delimiter : --encoding windows-1252 --header-line 2 \
                 --null-values NULL --max-text-length 20 --skip-oversized";
    for command in ["init", "tune --truth truth.csv"] {
        let sandbox = Sandbox::new();
        let text = format!("Cafés\nid:name\n{rows}40:NULL\n41:NULL\n42:{long}\n43:{long}\n");
        sandbox.write("names.txt", windows_1252(&text));
        sandbox.write("truth.csv", format!("id;entity\n{truth}"));
        sandbox.textjoin(&format!("{command} {flags}")).succeeds();
        assert_eq!(sandbox.textjoin("join --phi 1").id_pairs().len(), 20, "{}", sandbox.read("textjoin.yaml"));
    }
}

#[test]
fn a_config_is_read_as_an_editor_saves_it() {
    let sandbox = saved(CLEAN);
    sandbox.write("textjoin.yaml", utf_16("\u{feff}sources:\r\n  - file: names.csv\r\n"));
    assert_eq!(sandbox.textjoin("join").stdout(), PAIR);
    for (yaml, cause) in [("sources:\n\t- file: names.csv\n", "tab"), ("phi:\u{a0}0.5\nq: 2\n", "no-break space")] {
        sandbox.write("textjoin.yaml", yaml);
        sandbox.textjoin("join").fails(USAGE, &["textjoin.yaml", cause]);
    }
}
