//! Tables of people, on the cases that break other matchers.

use std::collections::BTreeSet;

use crate::harness::{Database, Outcome, PEOPLE_JOB, People, Sandbox, Table};

type Person = [&'static str; 6];

const POPULATIONS: [(&str, People); 2] = [("singles", People::DISTINCT), ("doubles", People::WITH_DUPLICATES)];
const NONE: &str = "NULL";

/// The clusters that hold one of a case's own rows, which have the small ids.
fn duplicates_of_the_case(run: &Outcome) -> Vec<String> {
    let is_of_the_case = |ids: &String| ids.split(' ').any(|id| id.len() < 6);
    run.duplicates().into_iter().filter(is_of_the_case).collect()
}

/// Runs a case among people who have no duplicates, and among people who have some.
#[track_caller]
fn assert_duplicates(rows: &[Person], flags: &str, expected: &[&str]) {
    let found = POPULATIONS.map(|(_, people)| {
        duplicates_of_the_case(
            &sandbox_with(&people.around(rows)).textjoin(&format!("run people.csv {PEOPLE_JOB} {flags}")),
        )
    });
    assert_eq!(found, [expected; 2], "among people without duplicates, and with them");
}

#[test]
fn the_generated_people_are_told_apart_and_their_duplicates_are_found() {
    let sandbox = Sandbox::new();
    for (name, people) in POPULATIONS {
        sandbox.load(name, &people.table());
        assert_eq!(
            sandbox.textjoin(&format!("run {name}.csv {PEOPLE_JOB}")).duplicates(),
            people.duplicates(),
            "{name}"
        );
    }
}

const NAMESAKES: [Person; 6] = [
    ["Ines", "Okafor", "1958-03-07", NONE, NONE, NONE],
    ["Ines", "Okafor", "1991-08-19", NONE, NONE, NONE],
    ["Tomas", "Verhagen", "1972-09-03", NONE, NONE, NONE],
    ["Tomas", "Verhagen", "1995-02-27", NONE, NONE, NONE],
    ["Mary", "Ashford", "1949-01-22", NONE, NONE, NONE],
    ["Mary", "Ashford", "1987-06-14", NONE, NONE, NONE],
];

#[test]
fn namesakes_born_decades_apart_stay_apart() {
    assert_duplicates(&NAMESAKES, "", &[]);
}

#[test]
fn namesakes_whose_birth_dates_only_look_alike_stay_apart() {
    let rows = [
        ["Omar", "Reyle", "1/12/2020", NONE, NONE, NONE],
        ["Omar", "Reyle", "11/2/2020", NONE, NONE, NONE],
        ["Greta", "Lindqvist", "1/11/1987", NONE, NONE, NONE],
        ["Greta", "Lindqvist", "11/19/1987", NONE, NONE, NONE],
    ];
    assert_duplicates(&rows, "", &[]);
}

#[test]
fn twins_stay_apart() {
    let rows = [
        ["Liam", "Corvane", "1994-06-02", "liam.corvane@example.com", "020 7946 0114", "7 Heron Walk"],
        ["Nora", "Corvane", "1994-06-02", "nora.c@example.org", "020 8123 5570", "7 Heron Walk"],
        ["Aiko", "Brennholt", "1977-10-21", "aiko77@example.net", "020 7311 9042", "52 Linden Close"],
        ["Stefan", "Brennholt", "1977-10-21", "sbrennholt@example.net", "020 8460 2281", "52 Linden Close"],
    ];
    assert_duplicates(&rows, "", &[]);
}

#[test]
fn a_person_who_has_moved_stays_one() {
    let rows = [
        ["Petra", "Valkonen", "1969-04-11", "petra.v@example.com", "020 7946 0114", "7 Heron Walk"],
        ["Petra", "Valkonen", "1969-04-11", "petra.v@example.com", "0161 496 0733", "140 Tanners Row"],
        ["John", "Ashford", "1983-12-30", "jash83@example.org", "020 7311 9042", "52 Linden Close"],
        ["John", "Ashford", "1983-12-30", "jash83@example.org", "020 8460 2281", "9 Quarry Hill"],
    ];
    assert_duplicates(&rows, "", &["1 2", "3 4"]);
}

/// Each pair of names is one person, whose other columns are equal.
fn respelt(names: &[[[&'static str; 2]; 2]]) -> Vec<Person> {
    let others = [
        ["1984-03-17", "heron7@example.com", "020 7946 0114", "7 Heron Walk"],
        ["1961-11-05", "linden@example.org", "020 7311 9042", "52 Linden Close"],
        ["1999-07-23", "qhill9@example.net", "020 8460 2281", "9 Quarry Hill"],
        ["1950-01-14", "tanner@example.com", "020 8123 5570", "140 Tanners Row"],
    ];
    let rows = |(names, [born, email, phone, address]): (&[[&'static str; 2]; 2], [&'static str; 4])| {
        names.map(|[first, last]| [first, last, born, email, phone, address])
    };
    names.iter().zip(others).flat_map(rows).collect()
}

#[test]
fn a_nickname_an_initial_or_a_transliteration_is_the_same_person() {
    let rows = respelt(&[
        [["William", "Tresk"], ["Bill", "Tresk"]],
        [["Margaret", "Oyelaran"], ["Peggy", "Oyelaran"]],
        [["Rosalind", "Achterberg"], ["R.", "Achterberg"]],
        [["Дмитрий", "Волков"], ["Dmitry", "Volkov"]],
    ]);
    assert_duplicates(&rows, "", &["1 2", "3 4", "5 6", "7 8"]);
}

#[test]
fn a_middle_name_or_swapped_names_are_the_same_person() {
    let rows = respelt(&[
        [["Edith Marie", "Sandoval"], ["Edith", "Sandoval"]],
        [["Conrad J.", "Ibarra"], ["Conrad", "Ibarra"]],
        [["Wei", "Zhang"], ["Zhang", "Wei"]],
        [["Beatrix", "Halloran"], ["Halloran", "Beatrix"]],
    ]);
    assert_duplicates(&rows, "", &["1 2", "3 4", "5 6", "7 8"]);
}

const NEW_SURNAMES: [Person; 4] = [
    ["Yara", "Novak", "1988-01-29", "yara88@example.com", NONE, NONE],
    ["Yara", "Quiroga", "1988-01-29", "yara88@example.com", NONE, NONE],
    ["Mary", "Tull", "1974-02-06", "mt1974@example.net", "020 7311 9042", "52 Linden Close"],
    ["Mary", "Oyelaran", "1974-02-06", "mt1974@example.net", NONE, "9 Quarry Hill"],
];

#[test]
fn a_new_surname_is_found_by_email_and_birth_date() {
    assert_duplicates(&NEW_SURNAMES, "", &["1 2", "3 4"]);
}

#[test]
fn a_new_surname_is_found_though_the_texts_are_below_phi() {
    assert_duplicates(&NEW_SURNAMES, "--phi 0.8", &["1 2", "3 4"]);
}

#[test]
fn two_spellings_of_a_phone_number_or_a_date_agree() {
    let sandbox = Sandbox::new();
    let rows = [
        ["Petra", "Valkonen", "1984-03-17", NONE, "+44 20 7946 0321", NONE],
        ["Petra", "Valkonen", "17 March 1984", NONE, "020 7946 0321", NONE],
    ];
    for (name, people) in POPULATIONS {
        sandbox.load(name, &people.around(&rows));
        let why = sandbox.textjoin(&format!("explain {name}.csv {PEOPLE_JOB} --left 1 --right 2 --json"));
        for column in ["born", "phone"] {
            let (level, weight) = why.level(column);
            assert!(level == "equal" && weight > 0.0, "{name}, {column}: {level}, {weight}");
        }
        assert_eq!(why.json()["together"], true, "{name}");
    }
}

#[test]
fn distant_years_and_longitudes_of_opposite_sign_disagree() {
    let sandbox = Sandbox::new();
    let rows = [
        ["Petra", "Valkonen", "1984-03-17", "petra.v@example.com", NONE, NONE],
        ["Petra", "Valkonen", "1984-03-17", "petra.v@example.com", NONE, NONE],
    ];
    for (name, people) in POPULATIONS {
        // Both rows of a generated person have the same year and longitude.
        let year = |id: i64| [1960, 2015].get(id as usize - 1).copied().unwrap_or(1950 + id % 100_000 * 37 % 71);
        let longitude = |id: i64| [-739, 739].get(id as usize - 1).copied().unwrap_or(id % 100_000 * 611 % 3001 - 1500);
        let table = (people.around(&rows))
            .with_column("joined", |row| year(row.id).to_string())
            .with_column("longitude", |row| format!("{:.1}", longitude(row.id) as f64 / 10.0));
        sandbox.load(name, &table);
        let why =
            sandbox.textjoin(&format!("explain {name}.csv {PEOPLE_JOB},joined,longitude --left 1 --right 2 --json"));
        for column in ["joined", "longitude"] {
            let (level, weight) = why.level(column);
            assert!(
                ["different", "far apart"].contains(&&*level) && weight < 0.0,
                "{name}, {column}: {level}, {weight}"
            );
        }
    }
}

#[test]
fn six_rows_are_enough() {
    let sandbox = Sandbox::new();
    let rows = [
        ["Mohammed", "Haddadi", "1979-05-14", "m.haddadi@example.com", "12 Fennel Street"],
        ["Muhammad", "Haddadi", "1979-05-14", "m.haddadi@example.com", "12 Fennel Street"],
        ["Leila", "Haddadi", "1982-09-30", "leila.h@example.org", "12 Fennel Street"],
        ["Ines", "Okafor", "1958-03-07", "ines@example.net", "4 Heron Walk"],
        ["Omar", "Reyle", "1991-08-19", "oreyle@example.com", "88 Linden Close"],
        ["Mohammed", "Tresk", "1966-12-02", "tresk@example.org", "9 Quarry Hill"],
    ];
    sandbox.load("people", &Table::new(["first", "last", "born", "email", "street"], rows));
    assert_eq!(sandbox.textjoin("run people.csv --on first,last --attributes born,email,street").duplicates(), ["1 2"]);
}

fn the_bytes_are_those_of_a_file_in_another_order(db: &Database) {
    let table = People::WITH_DUPLICATES.around(&NEW_SURNAMES);
    db.sandbox.load("people", &table);
    db.load("people", &table.shuffled(1));
    let flags = format!("{PEOPLE_JOB} --emit pairs --threshold 0.000001");
    let of_file = db.sandbox.textjoin(&format!("run people.csv {flags}"));
    assert_eq!(db.textjoin(&format!("run people {flags}")).stdout(), of_file.stdout());
}

on_every_database!(the_bytes_are_those_of_a_file_in_another_order);

fn sandbox_with(table: &Table) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("people", table);
    sandbox
}

#[test]
fn the_bytes_do_not_depend_on_the_order_of_rows_or_the_number_of_threads() {
    let run = |seed, threads| {
        let sandbox = sandbox_with(&People::WITH_DUPLICATES.around(&NAMESAKES).shuffled(seed));
        ["run people.csv", "explain people.csv --left 1 --right 2 --json"].map(|command| {
            let command = format!("{command} {PEOPLE_JOB}");
            sandbox.textjoin_with_env(&command, &[("RAYON_NUM_THREADS", threads)]).stdout().to_owned()
        })
    };
    let first = run(1, "1");
    assert_eq!(run(1, "4"), first, "threads");
    assert_eq!(run(2, "4"), first, "order");
}

#[test]
fn namesakes_born_decades_apart_stay_apart_in_a_small_table() {
    let found = [0, 20].map(|count| {
        let sandbox = sandbox_with(&People { count, ..People::WITH_DUPLICATES }.around(&NAMESAKES));
        duplicates_of_the_case(&sandbox.textjoin(&format!("run people.csv {PEOPLE_JOB}")))
    });
    assert_eq!(found, [[""; 0]; 2], "alone, and among 20 others");
}

#[test]
fn common_spellings_of_a_value_agree_and_swapped_days_and_months_are_near() {
    for (column, values, expected) in [
        ("born", ["1984-03-17", "March 17, 1984"], "equal"),
        ("born", ["1984-03-17", "17.03.1984"], "equal"),
        ("born", ["1984-03-17", "03/17/1984"], "equal"),
        ("born", ["1984-03-17", "17-Mar-1984"], "equal"),
        ("born", ["1984-03-17", "1984-03-17T00:00:00"], "equal"),
        ("born", ["1984-03-07", "1984-07-03"], "day and month swapped"),
        ("born", ["1958-03-07", "1991-08-19"], "different"),
        ("phone", ["0044 20 7946 0321", "(020) 7946-0321"], "equal"),
        ("phone", ["+1 212 555 0142", "212.555.0142"], "equal"),
        ("phone", ["+44 20 7946 0321", "020 8123 5570"], "different"),
        ("email", ["Petra.V@Example.com", "petra.v@example.com"], "equal"),
    ] {
        let rows = values.map(|value| {
            let mut row = ["Petra", "Valkonen", NONE, NONE, NONE, NONE];
            row[People::COLUMNS.iter().position(|name| *name == column).unwrap()] = value;
            row
        });
        let sandbox = sandbox_with(&People { count: 30, ..People::DISTINCT }.around(&rows));
        let why = sandbox.textjoin(&format!("explain people.csv {PEOPLE_JOB} --left 1 --right 2 --json"));
        assert_eq!(why.level(column).0, expected, "{values:?}");
    }
}

#[test]
fn a_full_name_may_stand_in_one_column() {
    let mut rows = respelt(&[
        [["William", "Tresk"], ["Bill", "Tresk"]],
        [["Edith Marie", "Sandoval"], ["Edith", "Sandoval"]],
        [["Beatrix", "Halloran"], ["Halloran,", "Beatrix"]],
        [["Wei", "Zhang"], ["Zhang", "Wei"]],
    ]);
    rows.extend(&NAMESAKES[..2]);
    let found = POPULATIONS.map(|(_, people)| {
        let table = people.around(&rows).with_column("name", |row| format!("{} {}", row.cell(0), row.cell(1)));
        let run = sandbox_with(&table).textjoin("run people.csv --on name --attributes born,email,phone,address");
        duplicates_of_the_case(&run)
    });
    assert_eq!(found, [["1 2", "3 4", "5 6", "7 8"]; 2]);
}

#[test]
fn two_sources_may_name_their_columns_differently() {
    let (people, sandbox) = (People::WITH_DUPLICATES, Sandbox::new());
    let table = people.around(&[NEW_SURNAMES[0], NEW_SURNAMES[1]]);
    let is_theirs = |id| id == 2 || id > 200_000;
    sandbox.load("ours", &table.clone().filtered(|row| !is_theirs(row.id)));
    let their_columns = ["given", "surname", "dob", "mail", "tel", "street"];
    sandbox.load("theirs", &table.filtered(|row| is_theirs(row.id)).renamed(&their_columns));
    let run = sandbox
        .textjoin(&format!("run ours.csv theirs.csv {PEOPLE_JOB} --on given,surname --attributes dob,mail,tel,street"));
    assert_eq!(run.duplicates(), [vec!["1 2".to_owned()], people.duplicates()].concat());
}

#[test]
fn precision_holds_as_namesakes_multiply() {
    for count in [200, 1200] {
        let people = People { count, surnames: 12, has_duplicates: true };
        let table = people.table();
        let names: BTreeSet<_> = table.rows.iter().map(|row| [row.cell(0), row.cell(1)]).collect();
        assert!(count < 1000 || names.len() < 600, "too few namesakes");
        let clusters =
            sandbox_with(&table).textjoin("run people.csv --on first,last --attributes born,address").duplicates();
        let mut pairs = Vec::new();
        for ids in clusters.iter().map(|ids| ids.split(' ').collect::<Vec<_>>()) {
            pairs.extend(
                (0..ids.len()).flat_map(|b| (0..b).map(move |a| (a, b))).map(|(a, b)| [ids[a], ids[b]].join(" ")),
            );
        }
        let truth = people.duplicates();
        let right = pairs.iter().filter(|pair| truth.contains(pair)).count() as f64;
        let (precision, recall) = (right / pairs.len() as f64, right / truth.len() as f64);
        assert!(precision >= 0.95 && recall >= 0.85, "{count} people: precision {precision}, recall {recall}");
    }
}

#[test]
fn the_parts_of_a_score_add_up() {
    let sandbox =
        sandbox_with(&People::WITH_DUPLICATES.around(&[NAMESAKES[0], NAMESAKES[1], NEW_SURNAMES[2], NEW_SURNAMES[3]]));
    for (left, right) in [(1, 2), (3, 4), (100_010, 200_010), (1, 100_001)] {
        let explained =
            sandbox.textjoin(&format!("explain people.csv {PEOPLE_JOB} --left {left} --right {right} --json"));
        let why = explained.json();
        let parts = why["parts"].as_array().unwrap();
        let sum: f64 = parts.iter().map(|part| part["log_odds"].as_f64().unwrap()).sum();
        assert!((1.0 / (1.0 + (-sum).exp()) - why["score"].as_f64().unwrap()).abs() < 1e-6, "{why:#}");
        for column in People::COLUMNS {
            let (level, weight) = explained.level(column);
            assert!(level != "missing" || weight == 0.0, "{why:#}");
        }
    }
}

#[test]
fn the_summary_shows_what_was_learned() {
    let sandbox = sandbox_with(&People::WITH_DUPLICATES.table());
    let run = sandbox.textjoin(&format!("run people.csv {PEOPLE_JOB} --summary summary.json"));
    assert!(run.stderr().contains("the scores suggest") && !run.stderr().contains("warning"), "{run}");
    let summary: serde_json::Value = serde_json::from_str(&sandbox.read("summary.json")).unwrap();
    let model = &summary["model"];
    assert!((23..=27).contains(&model["expected_matches"].as_u64().unwrap()), "{model:#}");
    assert!(model["separation"].as_f64().unwrap() > 0.9, "{model:#}");
    let columns = model["columns"].as_array().unwrap();
    assert_eq!(columns.len(), People::COLUMNS.len());
    for (name, kind) in People::COLUMNS.into_iter().zip(["name", "name", "date", "email", "phone", "text"]) {
        let column = columns.iter().find(|column| column["name"] == name).unwrap();
        let [equal, different] = ["equal", "different"].map(|level| column[level].as_f64().unwrap());
        assert!(column["type"] == kind && equal > 0.0 && different < 0.0, "{column}");
        let line = format!("{name}: {kind}, equal {equal:+.1}, different {different:+.1}");
        assert!(run.stderr().contains(&line), "no {line:?}: {run}");
    }
}

#[test]
fn the_summary_warns_of_a_fit_that_is_not_to_be_trusted() {
    let few = People { count: 10, ..People::WITH_DUPLICATES };
    // Nothing but their names could tell these namesakes apart.
    let namesakes = People { count: 400, surnames: 12, has_duplicates: true };
    for (people, flags) in [(few, PEOPLE_JOB), (namesakes, "--on first,last")] {
        let sandbox = sandbox_with(&people.table());
        let run = sandbox.textjoin(&format!("run people.csv {flags} --summary summary.json"));
        let warning = run.stderr().lines().find_map(|line| line.strip_prefix("warning: "));
        let warning = warning.unwrap_or_else(|| panic!("no warning: {run}"));
        assert!(warning.contains("--report") && sandbox.read("summary.json").contains(warning), "{run}");
    }
}
