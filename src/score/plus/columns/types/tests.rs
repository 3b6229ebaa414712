use super::*;
use crate::score::plus::counts::Counts;

fn assert_levels(kind: ColumnType, cases: &[(&str, &str, &str)]) {
    let value = |cell: &str| {
        let (cell, longitude) = cell.split_once('|').map_or((cell, None), |(cell, rest)| (cell, Some(rest)));
        let mut value = Value::parse(kind, cell, longitude, true).unwrap_or_else(|| panic!("{cell} is not read"));
        if let Value::Text(text) = &mut value {
            text.weigh(&Counts::default());
        }
        value
    };
    for (a, b, label) in cases {
        let found = [(a, b), (b, a)].map(|(a, b)| levels(kind)[value(a).level(&value(b)).unwrap()].label);
        assert_eq!(found, [*label; 2], "{a}, {b}");
    }
}

#[test]
fn names() {
    assert_levels(
        ColumnType::Name,
        &[
            ("Dr. José", "JOSE", "equal"),
            ("O'Tarn", "O Tarn", "equal"),
            ("Иванов", "Ivanov", "equal"),
            ("Mary Ann", "Mary", "equal but for a further word"),
            ("Helmut", "Helmwut", "one letter apart"),
            ("Mohammed", "Muhammad", "another spelling"),
            ("Youssef", "Yusuf", "another spelling"),
            ("William", "Bill", "a nickname or short form"),
            ("J.", "James", "the same initial"),
            ("Liam", "Nora", "different"),
        ],
    );
}

#[test]
fn dates() {
    assert_levels(
        ColumnType::Date,
        &[
            ("1984-03-17", "17 March 1984", "equal"),
            ("19840317", "Mar 17th, 1984", "equal"),
            ("3/17/84", "17.03.1984", "equal"),
            ("1984-03-07T00:00:00Z", "7/3/1984", "equal"),
            ("1984-03-07", "1984-07-03", "day and month swapped"),
            ("1859-82-19", "1859-02-19", "one digit apart"),
            ("1984", "1984-03-17", "the same year, and no more is known"),
            ("1/12/2020", "11/2/2020", "different"),
            ("1958-03-07", "1991-08-19", "different"),
        ],
    );
}

#[test]
fn contacts() {
    assert_levels(
        ColumnType::Phone,
        &[
            ("+44 20 7946 0321", "020 7946 0321", "equal"),
            ("+44 (0)20 7946 0321", "0044 20 7946 0321 ext. 5", "equal"),
            ("1-212-555-0142", "(212) 555 0142", "equal"),
            ("+44 20 7946 0321", "+49 20 7946 0321", "different"),
        ],
    );
    assert_levels(
        ColumnType::Email,
        &[
            ("Ines+shop@Example.org", "ines@example.org", "equal"),
            ("ines@example.org", "ines@example.com", "equal before the @"),
            ("ines1@example.org", "ines2@example.org", "different"),
        ],
    );
}

#[test]
fn numbers_codes_and_places() {
    assert_levels(
        ColumnType::Number,
        &[
            ("$1,299.00", "1299", "equal"),
            ("1.299,50", "1299.5", "equal"),
            ("1843", "1845", "near"),
            ("1960", "2015", "different"),
            ("-73.9", "73.9", "different"),
        ],
    );
    assert_levels(ColumnType::Code, &[("eh3 9qa", "EH39QA", "equal"), ("02134", "2134-0001", "one holds the other")]);
    assert_levels(
        ColumnType::Latitude,
        &[("55.9481|-3.2137", "55.9477|-3.2138", "within 50 m"), ("40.7|-73.9", "40.7|73.9", "far apart")],
    );
    assert_levels(ColumnType::Longitude, &[("179.9999", "-179.9999", "within 50 m"), ("-73.9", "73.9", "far apart")]);
}

#[test]
fn texts_and_lists() {
    assert_levels(
        ColumnType::Text,
        &[
            ("Mill Lane, 12", "12 Mill Ln", "the same words"),
            ("12 Mill Lane", "14 Mill Lane", "alike, with another number"),
        ],
    );
    assert_levels(
        ColumnType::List,
        &[("red; green", "green; blue; red", "one holds the other"), ("red; green", "blue", "different")],
    );
}

#[test]
fn the_priors_of_each_type_add_up() {
    for kind in <ColumnType as crate::Choice>::ALL {
        let sums = levels(*kind).iter().fold([0.0; 2], |[m, u], level| [m + level.m, u + level.u]);
        assert!(sums.iter().all(|sum| (sum - 1.0).abs() < 1e-9), "{kind:?}: {sums:?}");
    }
}
