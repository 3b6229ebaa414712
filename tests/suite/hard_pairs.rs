//! Pairs of the kinds that users of other matchers report, each among unrelated rows of its sort.

use fastrand::Rng;

use crate::harness::{PEOPLE_JOB, People, Row, Sandbox, Table};

const TOGETHER: bool = true;
const APART: bool = false;

/// Runs each case in each of its tables, and reports all that are wrong. The rows of a case have the ids 1 and 2.
#[track_caller]
fn assert_cases(cases: impl IntoIterator<Item = (Table, bool)>, job: &str) {
    let is_wrong = |(table, expected): (Table, bool)| {
        let sandbox = Sandbox::new();
        sandbox.load("rows", &table);
        let why = sandbox.textjoin(&format!("explain rows.csv {job} --left 1 --right 2 --json")).json();
        let rows = [&table.rows[0].cells, &table.rows[1].cells];
        (why["together"] != expected).then(|| format!("{rows:?} among {} rows: {}", table.rows.len(), why["score"]))
    };
    let wrong: Vec<String> = cases.into_iter().filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Two rows, each with `|` between its cells. A cell that the second leaves out is that of the first.
fn two_rows<const N: usize>(first: &'static str, second: &'static str) -> [[&'static str; N]; 2] {
    let cell = |row: &'static str, place| row.split('|').nth(place);
    let own: [&str; N] = std::array::from_fn(|place| cell(first, place).unwrap_or(""));
    [own, std::array::from_fn(|place| cell(second, place).filter(|cell| *cell != "=").unwrap_or(own[place]))]
}

fn among_people(rows: [[&str; 6]; 2]) -> [Table; 3] {
    [People::DISTINCT, People::WITH_DUPLICATES, People { count: 4, ..People::DISTINCT }]
        .map(|people| people.around(&rows))
}

#[test]
fn people() {
    let cases = [
        ("Walter|Brandreth Jr.|||020 7946 0114|7 Heron Walk", "Walter|Brandreth Sr.", APART),
        ("Walter|Brandreth Jr.|1971-02-11||020 7946 0114|7 Heron Walk", "Walter|Brandreth, Jr.", TOGETHER),
        ("Oliver|Quennell|2014-05-06|quennells@example.org|020 7946 0114|7 Heron Walk", "Beatrice", APART),
        ("John|Harwick|||020 7946 0114|7 Heron Walk", "Mary", APART),
        ("Mr Daniel|Ostrander||||7 Heron Walk", "Mrs Daniela", APART),
        ("Oluwaseun|Adeyinka|1988-03-09|oa88@example.org|020 7946 0114|7 Heron Walk", "Seun", TOGETHER),
        ("Karen|Tolliver|1900-01-01|||7 Heron Walk", "=|=|1972-08-15", TOGETHER),
        ("Tamsin|[Not Provided]|1981-07-19|tam@example.org", "=|=|1964-12-02||020 7946 0114", APART),
        ("Ruth|Ashdown|1900-01-01|none@none.com|000-000-0000", "Neil|Corvane", APART),
        ("Lucien|Marchand|1958-08-04", "=|=|4 août 1958", TOGETHER),
    ];
    let tables =
        cases.into_iter().flat_map(|(a, b, expected)| among_people(two_rows(a, b)).map(|table| (table, expected)));
    assert_cases(tables, PEOPLE_JOB);
}

#[test]
fn columns_about_the_row_do_not_part_a_person() {
    let mut rng = Rng::with_seed(1);
    let tables = among_people(two_rows("John|Harwick||jharwick@example.org|020 7946 0114", "John")).map(|table| {
        let mut day = |_: &Row| format!("{}-{:02}-{:02}", rng.u32(2015..2025), rng.u8(1..13), rng.u8(1..29));
        let table = table.with_column("signup", &mut day).with_column("last_login", &mut day);
        (table.with_column("order_no", |_| rng.u32(100_000..999_999).to_string()), TOGETHER)
    });
    assert_cases(tables, &format!("{PEOPLE_JOB},signup,last_login,order_no"));
}

/// The two rows, and 300 more whose cells are made by `patterns`. In those `#` is a digit, `@` an invented word, and
/// `{a,b}` one of some choices.
fn among<const N: usize>(columns: [&'static str; N], rows: [[&str; N]; 2], patterns: [&str; N]) -> Table {
    let mut rng = Rng::with_seed(2);
    let mut fill = |pattern: &str| {
        let parts = pattern.split(['{', '}']).enumerate();
        let chosen: String = parts
            .map(
                |(place, part)| {
                    if place % 2 == 0 { part } else { rng.choice(part.split(',').collect::<Vec<_>>()).unwrap() }
                },
            )
            .collect();
        let mut sign = |sign| match sign {
            '#' => rng.digit(10).to_string(),
            '@' => (0..3)
                .flat_map(|_| ["bdfgklmnprstv", "aeiou"])
                .map(|letters| char::from(*rng.choice(letters.as_bytes()).unwrap()))
                .collect(),
            other => other.to_string(),
        };
        chosen.chars().map(&mut sign).collect::<String>()
    };
    let others: Vec<[String; N]> = (0..300).map(|_| patterns.map(&mut fill)).collect();
    Table::new(columns, rows.map(|row| row.map(String::from)).into_iter().chain(others))
}

#[test]
fn works() {
    let cases = [
        (
            "Tidal Mixing in Shallow Estuaries: Part I|R. Okafor, T. Reyle|2011|10.5555/jme.2011.0411",
            "Tidal Mixing in Shallow Estuaries: Part II|=|=|10.5555/jme.2011.0412",
        ),
        (
            "Tidal Mixing in Shallow Estuaries|R. Okafor, T. Reyle|2011",
            "Correction to: Tidal Mixing in Shallow Estuaries",
        ),
        ("Annual Report of the Treasurer|Eastmere Council|2011", "=|=|2016"),
        ("Glasshouse (Kordt Remix)|Mirelle|2019", "Glasshouse (Anneke Remix)"),
    ];
    let patterns = [
        "{Models of,Notes on,Effects of,The} @ @ {in,for,and} @ {Systems,Rivers,Markets}",
        "@ @",
        "20{0,1}#",
        "10.####/@.####",
    ];
    let tables = cases.map(|(a, b)| (among(["title", "authors", "year", "doi"], two_rows(a, b), patterns), APART));
    assert_cases(tables, "--on title --attributes authors,year,doi");
}

fn assert_names(pattern: &str, cases: &[(&str, &str, bool)]) {
    assert_cases(cases.iter().map(|(a, b, expected)| (among(["name"], [[a], [b]], [pattern]), *expected)), "--on name");
}

#[test]
fn products() {
    assert_names(
        "@ @ {Kettle,Trail Shoe,Shirt,Cola,Olive Oil,Cable} {Black,Red M,500 ml,2 kg,Large,}",
        &[
            ("Norvik Ridgeline Trail Shoe Men's", "Norvik Ridgeline Trail Shoe Women's", APART),
            ("Orla Oxford Shirt Blue M", "Orla Oxford Shirt Red M", APART),
            ("Tarn Cola 330 ml", "Tarn Cola Zero 330 ml", APART),
            ("Sunflower Oil 1 L", "Sunflower Oil 1000 ml", TOGETHER),
        ],
    );
}

#[test]
fn addresses() {
    assert_names(
        "{1,2,3,}# @ {Road,Close,Street,Lane} {Eastmere 30517,Norby 30522,Tarnfield 41880}",
        &[
            ("27 Larkspur Close, Eastmere 30517", "310 Orchard Road, Eastmere 30517", APART),
            ("27 Larkspur Close, Eastmere 30517", "27A Larkspur Close, Eastmere 30517", APART),
            (
                "Ground Floor Flat, 27 Larkspur Close, Eastmere 30517",
                "First Floor Flat, 27 Larkspur Close, Eastmere 30517",
                APART,
            ),
            ("27 Larkspur Close, Eastmere 30517", "27 Larkspur Cl Eastmere 30517", TOGETHER),
        ],
    );
}

#[test]
fn companies() {
    assert_names(
        "@ {Bank,Foods,Tools,International,Freight,& @} {Ltd,Inc,LLC,}",
        &[
            ("1st Kelvara Bank", "First Kelvara Bank", TOGETHER),
            ("Kelvara Intl", "Kelvara International", TOGETHER),
            ("Harlow &amp; Finch Ltd", "Harlow & Finch Ltd", TOGETHER),
            ("https://www.quillon.example/", "quillon.example", TOGETHER),
        ],
    );
}

#[test]
fn amounts_of_opposite_signs_disagree() {
    let sandbox = Sandbox::new();
    sandbox.load(
        "rows",
        &among(["name", "amount"], two_rows("Pellam Shoes|-84.50", "=|84.50"), ["@ {Shoes,Foods}", "{-,,}1#.#0"]),
    );
    let why = sandbox.textjoin("explain rows.csv --on name --attributes amount --left 1 --right 2 --json");
    assert!(why.level("amount").0 == "different" && why.level("amount").1 < 0.0 && why.json()["score"] != 1.0, "{why}");
}

#[test]
fn a_lookup_leaves_a_sequel_blank_and_crosses_scripts() {
    let sandbox = Sandbox::new();
    sandbox.load("typed", &Table::of_names(["Iron Meridian II", "Gennady Vorontsov"]));
    sandbox.load("listed", &among(["name"], [["Iron Meridian"], ["Геннадий Воронцов"]], ["@ @"]));
    assert_eq!(sandbox.textjoin("run typed.csv listed.csv --emit matches").column("match_id"), ["", "2"]);
}
