use super::*;

/// The keys of a column's cells, which a bar parts. A cell without a key gives `∅`.
fn keys(column: &str) -> String {
    let reading = Reading::infer(column.split('|'));
    column.split('|').map(|cell| reading.key(cell).unwrap_or_else(|| "∅".to_owned())).collect::<Vec<_>>().join("|")
}

#[track_caller]
fn assert_keys(cases: &[(&str, &str)]) {
    cases.iter().for_each(|(column, expected)| assert_eq!(keys(column), *expected, "{column}"));
}

fn evidence(column: &str) -> Evidence {
    let mut evidence = Evidence::default();
    column.split('|').for_each(|cell| evidence.add(cell));
    evidence
}

#[test]
fn numbers_are_read_by_the_marks_of_their_column() {
    assert_keys(&[
        ("1.250|980|1250,50", "1250|980|1250.5"),
        ("1.250|980|12.5", "1.25|980|12.5"),
        ("1.250|980", "1250|980"),
        ("$950|$12,345|$1,250.50|-$5|($84.50)", "950|12345|1250.5|-5|-84.5"),
        ("1.234 €|7,- EUR|84,50-", "1234|7|-84.5"),
        ("1 234,5|1'234.50|12,34,567|\u{2212}.5", "1234.5|1234.5|1234567|-0.5"),
        ("5.00|5|-0.0|1e2|2.5E-3", "5|5|0|100|0.0025"),
        ("$5|5 USD|€5", "5 usd|5 usd|5 eur"),
        ("12345678901234567890123456789012345678901|7", "12345678901234567890123456789012345678901|7"),
    ]);
}

#[test]
fn codes_keep_what_tells_them_apart() {
    assert_keys(&[
        ("80202|80202.0|02134|2134|+4420", "80202|80202|02134|2134|+4420"),
        ("EH3 9QA|M2 8WQ|80202.0", "eh3 9qa|m2 8wq|80202"),
        ("1.10|1.1|1.2.3|2.0.1|v3", "1.10|1.1|1.2.3|2.0.1|v3"),
        ("1|2|3|4|5|6|12A|12E5|0E17|USD-100|1 2", "1|2|3|4|5|6|12a|12e5|0e17|usd-100|1 2"),
    ]);
}

#[test]
fn a_number_that_has_lost_digits_has_no_key_unless_the_column_measures() {
    assert_keys(&[
        ("4155550123|4.15555E+09|4,15555E+09|4.155550123E+09", "4155550123|∅|∅|4155550123"),
        ("415-555-0123|(415) 555 0199|4.15555E+09", "415-555-0123|(415) 555 0199|∅"),
        ("0.25|17.5|4.15555E+09", "0.25|17.5|4155550000"),
    ]);
}

#[test]
fn dates_are_read_by_the_order_of_their_column() {
    assert_keys(&[
        ("03/01/2023|01/15/2024", "2023-03-01|2024-01-15"),
        ("03/01/2023|15/01/24", "2023-01-03|2024-01-15"),
        ("1984-03-07|07031984|19840307|7 März 1984|Wed, Mar 7th, 1984|1984年3月7日", &["1984-03-07"; 6].join("|")),
        ("4 août 1958|4 de agosto de 1958|4 sierpnia 1958 r.|4 августа 1958", &["1958-08-04"; 4].join("|")),
        ("3 Mai|3 Dezember|May 3|Mai 1984|05/1984|1984", "3 may|3 dec|3 may|1984-05|1984-05|1984"),
        (
            "2020-01-01|2020-01-02|2020-01-03|31/02/2020|3 jui 2020",
            "2020-01-01|2020-01-02|2020-01-03|31/02/2020|3 jui 2020",
        ),
    ]);
}

#[test]
fn one_instant_has_one_key() {
    let spellings = "2024-03-01 00:30:00+00|2024-03-01T01:30:00.000+01:00|2024-02-29 19:30:00 -0500|2024-03-01T00:30Z|\
                     2024-03-01 00:30:00|Feb 29, 2024 7:30 PM GMT-5|1 March 2024 12:30 am|2024-03-01T06:00+05:30[Asia/Kolkata]";
    assert_keys(&[
        (spellings, &["2024-03-01 00:30:00"; 8].join("|")),
        (
            "2024-03-01 00:00:00|2024-03-01 00:00:00.25|2024-03-01 10:00 CET",
            "2024-03-01|2024-03-01 00:00:00.25|2024-03-01 10:00 cet",
        ),
    ]);
}

#[test]
fn truth_values_and_empty_values() {
    assert_keys(&[
        ("true|1|T|yes|false|0|n|1.0", "1|1|1|1|0|0|0|1"),
        ("N|F", "n|f"),
        ("M|F|T", "m|f|t"),
        ("Tarn|{}|[ ]|NULL|\\N|n/a|NaN|NA|-|0000-00-00| |Nan", "tarn|∅|∅|∅|∅|∅|∅|∅|∅|∅|∅|nan"),
        ("DE|FR|NA", "de|fr|na"),
        ("+|-", "+|-"),
        (r#"{"b": [1, 2], "a": 1}|{"a":1,"b":[1,2]}"#, r#"{"a":1,"b":[1,2]}|{"a":1,"b":[1,2]}"#),
    ]);
}

#[test]
fn a_reading_is_a_guess_only_if_nothing_settles_it() {
    let is_guess = |column: &str| Reading::infer(column.split('|')).other_way().is_some();
    for column in ["1.234|980", "1,234", "03/01/2023|04/05/2023", "03/01/2023|13/01/2023|01/13/2023", "1.234|1.5|1,5"] {
        assert!(is_guess(column), "{column}");
    }
    for column in ["0.125|1.234", "12,000|950", "£1,234", "03.01.2023", "01/01/2023", "2023-03-01", "Tarn", ""] {
        assert!(!is_guess(column), "{column}");
    }
    let typed = Evidence::readings(&[evidence("1.250|980").typed(true)], Stated::default())[0];
    assert_eq!((typed.key("1.250").unwrap().as_str(), typed.other_way()), ("1.25", None));
}

#[test]
fn each_source_has_its_own_conventions() {
    let keys = |columns: &[&str], stated, cell| {
        let readings = Evidence::readings(&Vec::from_iter(columns.iter().map(|column| evidence(column))), stated);
        Vec::from_iter(readings.iter().map(|reading| reading.key(cell).unwrap()))
    };
    let (dates, none) = (["01/15/2024", "15/01/2024", "02/03/2024"], Stated::default());
    assert_eq!(keys(&dates, none, "02/03/2024"), ["2024-02-03", "2024-03-02", "2024-02-03"]);
    let day_first = Stated { order: Some(DayOrder::DayFirst), ..none };
    assert_eq!(keys(&dates, day_first, "02/03/2024"), ["2024-02-03", "2024-03-02", "2024-03-02"]);
    assert_eq!(keys(&["02134|80202", "2134|80202"], none, "2134"), ["2134", "02134"]);
    assert_eq!(keys(&["Y|N", "N|S|W"], none, "N"), ["n", "n"]);
}

#[test]
fn sums_and_order_are_those_of_integers_of_cents() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (group, mark) in [(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")].repeat(40) {
        let write = |cents: &i64, group: &str, mark: &str| {
            let whole = indicatif::HumanCount(cents.unsigned_abs() / 100).to_string().replace(',', group);
            format!("{}{whole}{mark}{:02}", if *cents < 0 { "-" } else { "" }, cents.abs() % 100)
        };
        let cents: Vec<i64> = (0..6).map(|_| rng.i64(-999..999) * 10_i64.pow(rng.u32(..14)) / 7).collect();
        let cells: Vec<String> = cents.iter().map(|cents| write(cents, group, mark)).collect();
        let reading = Reading::infer(cells.iter().map(String::as_str));
        let numbers: Vec<Number> = cells.iter().map(|cell| reading.number(cell).unwrap()).collect();
        assert_eq!(Number::sum(&numbers).to_string(), write(&cents.iter().sum(), "", "."), "{cells:?}");
        assert_eq!(numbers[0].cmp(&numbers[1]), cents[0].cmp(&cents[1]), "{cells:?}");
    }
}

#[test]
fn any_cell_is_read_without_a_panic_and_its_spelling_has_its_key() {
    let pieces = Vec::from_iter(
        "0 1 12 007 1984 9999 . , - + : / E e ( ) € é 年 Mai pm Z [ \u{a0} \u{2212}".split(' ').chain([" "]),
    );
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let start = rng.choice(["", "", "9999-12-31 23:59", "0001-01-01T0"]).unwrap();
        let cell: String = [start].into_iter().chain((0..rng.u8(..7)).map(|_| *rng.choice(&pieces).unwrap())).collect();
        let reading = Reading::infer([&*cell]);
        let written = Reading { mark: Mark::Point, ..reading };
        reading.magnitude(&cell);
        assert_eq!(reading.spell(&cell).and_then(|spelling| written.key(&spelling)), reading.key(&cell), "{cell:?}");
    }
}
