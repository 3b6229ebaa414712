//! The columns that the scorer compares: their types, and those that say nothing.

use fastrand::Rng;

use crate::harness::{Outcome, PEOPLE_JOB, People, Sandbox, Table, USAGE};

fn sandbox_with(table: &Table) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("rows", table);
    sandbox
}

/// 150 companies with a city, of which every fifth has a second row with a typo, a legal form or capitals.
fn companies() -> Table {
    let mut rng = Rng::with_seed(3);
    let (mut rows, mut owners) = (Vec::new(), Vec::<String>::new());
    while owners.len() < 150 {
        let mut pick = |choices: &'static str| rng.choice(choices.split(' ').collect::<Vec<_>>()).unwrap();
        let owner = [
            pick("Kel Nor Bel Tar Hal Zan Or Vin Quo Mer Ast Dro Fal Gru Pim Sev"),
            pick("va do mi ru se lo ke bi pha tu"),
            pick("rik nta x mor th lia don wick ber"),
        ];
        // Whether two names one letter apart are one firm is a toss-up, which any further row could turn.
        if owners.iter().any(|other| strsim::osa_distance(other, &owner.concat()) < 3) {
            continue;
        }
        let number = owners.len();
        owners.push(owner.concat());
        let trade = pick("Foods Tools Marine Logistics Dental Printing Software Timber Freight Packaging");
        let (name, city) = (format!("{} {trade}", owner.concat()), pick("Leeds Hull York Bath Derby Luton Bury Perth"));
        let again = match number % 15 {
            0 => Some(format!("{name} Ltd")),
            5 => Some(name.to_uppercase()),
            10 => Some(format!("{}{}", &name[..name.len() - 2], &name[name.len() - 1..])),
            _ => None,
        };
        rows.extend([name].into_iter().chain(again).map(|name| [name, city.to_owned()]));
    }
    Table::new(["name", "city"], rows)
}

/// Adds each kind of useless column in turn. `job` must end where the name of a further attribute may follow.
fn assert_useless_columns_change_nothing(table: Table, plain_job: &str, job: &str, copied: &str) {
    let (mut rng, place) = (Rng::with_seed(5), table.column(copied));
    let table = table
        .with_column("noise", |_| (0..8).map(|_| rng.alphanumeric()).collect())
        .with_column("tier", |_| rng.choice(["gold", "silver", "bronze"]).unwrap().to_owned())
        .with_column("country", |_| "United Kingdom".to_owned())
        .with_column("imported", |_| {
            format!("2024-05-{:02} {:02}:{:02}:{:02}", rng.u8(1..29), rng.u8(..24), rng.u8(..60), rng.u8(..60))
        })
        .with_column("again", |row| row.cell(place).to_owned());
    let sandbox = sandbox_with(&table);
    let expected = sandbox.textjoin(&format!("run rows.csv {plain_job}")).duplicates();
    assert!(expected.len() >= 20, "{expected:?}");
    let (by_chance, copy) = ("likely matches agree on it no more often", format!("it is a copy of {copied}"));
    let mut faults = Vec::new();
    for (column, reason) in [
        ("noise", by_chance),
        ("tier", by_chance),
        ("country", "every row has the same value"),
        ("imported", by_chance),
        ("again", &copy),
    ] {
        let run = sandbox.textjoin(&format!("run rows.csv {job}{column}"));
        if run.duplicates() != expected {
            faults.push(format!("{column} gives {:?} in place of {expected:?}", run.duplicates()));
        }
        if !run.stderr().contains(&format!("{column}: not used, because {reason}")) {
            faults.push(format!("{column} is not said to be unused:\n{}", run.stderr()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_useless_column_changes_no_cluster_of_people() {
    assert_useless_columns_change_nothing(
        People::WITH_DUPLICATES.table(),
        PEOPLE_JOB,
        &format!("{PEOPLE_JOB},"),
        "address",
    );
}

#[test]
fn a_useless_column_changes_no_cluster_of_company_names() {
    assert_useless_columns_change_nothing(companies(), "--on name", "--on name --attributes ", "name");
}

#[test]
fn a_useless_column_changes_no_cluster_of_companies_with_a_city() {
    let job = "--on name --attributes city";
    assert_useless_columns_change_nothing(companies(), job, &format!("{job},"), "city");
}

/// Some rows of `name` and one further cell, among the companies.
fn among_companies(rows: &[[&str; 2]]) -> Table {
    let mut table = Table::new(["name", "city"], rows.iter().copied());
    table.rows.extend(companies().ids_from(1001).rows);
    table
}

fn duplicates_of_the_case(run: &Outcome) -> Vec<String> {
    run.duplicates().into_iter().filter(|ids| ids.split(' ').any(|id| id.len() < 4)).collect()
}

#[test]
fn equal_names_at_distant_coordinates_stay_apart() {
    let mut table = among_companies(&[
        ["Juniper Row Bakery", "55.95330 -3.18830"],
        ["Juniper Row Bakery", "51.50720 -0.12760"],
        ["Foxglove Catering", "40.70000 -73.90000"],
        ["Foxglove Catering", "40.70000 73.90000"],
        ["Moss Lane Garage", "55.94110 -3.20540"],
        ["Moss Lane Garage", "55.94115 -3.20548"],
    ]);
    for row in &mut table.rows[6..] {
        // The rows of one company start alike, and lie within a few metres of each other.
        let seed = row.cell(0).to_lowercase().bytes().take(9).fold(0_u64, |seed, byte| seed * 31 + u64::from(byte));
        let (mut rng, jitter) = (Rng::with_seed(seed), (row.id % 5) as f64 * 2e-5);
        row.cells[1] = Some(format!("{:.5} {:.5}", 55.8 + rng.f64() / 4.0 + jitter, -3.4 + rng.f64() / 3.0));
    }
    let degrees = |cell: &str, place| cell.split(' ').nth(place).unwrap().to_owned();
    let table =
        table.with_column("lat", |row| degrees(row.cell(1), 0)).with_column("lon", |row| degrees(row.cell(1), 1));
    let sandbox = sandbox_with(&table);
    let job = "rows.csv --on name --attributes lat,lon";
    assert_eq!(duplicates_of_the_case(&sandbox.textjoin(&format!("run {job}"))), ["5 6"]);
    assert_eq!(sandbox.textjoin(&format!("explain {job} --left 1 --right 2 --json")).level("lat, lon").0, "far apart");
}

#[test]
fn equal_company_names_with_different_lists_stay_together() {
    let mut table = among_companies(&[
        ["Halvorsen Marine Engineering", "B63H; F02B; B63B"],
        ["Halvorsen Marine Engineering", "G01S; H04L"],
        ["HALVORSEN MARINE ENGINEERING LTD", "E21B; C09K; F16L"],
    ]);
    let mut rng = Rng::with_seed(6);
    for row in &mut table.rows[3..] {
        let classes =
            (0..rng.u8(1..5)).map(|_| format!("{}{:02}{}", rng.char('A'..='H'), rng.u8(1..9), rng.char('A'..='D')));
        row.cells[1] = Some(classes.collect::<Vec<_>>().join("; "));
    }
    let sandbox = sandbox_with(&table.renamed(&["name", "classes"]));
    let run = sandbox.textjoin("run rows.csv --on name --attributes classes");
    assert_eq!(duplicates_of_the_case(&run), ["1 2 3"]);
    assert_eq!(run.duplicates(), sandbox.textjoin("run rows.csv --on name").duplicates());
}

fn few_people() -> Table {
    People { count: 20, ..People::WITH_DUPLICATES }.table()
}

#[track_caller]
fn assert_types(run: &Outcome, types: &[&str]) {
    for described in types {
        assert!(run.stderr().contains(&format!(" {described}, equal")), "no {described:?}: {run}");
    }
}

#[test]
fn a_given_type_replaces_the_detected_one() {
    let sandbox = sandbox_with(&few_people());
    let run = |flags: &str| sandbox.textjoin(&format!("run rows.csv {PEOPLE_JOB} {flags}"));
    assert_types(&run(""), &["born: date", "phone: phone", "last: name"]);
    for flags in [
        "--types born=code,last=text",
        "--types born=code --types last=text",
        "--types born=list,last=text --types born=code",
    ] {
        assert_types(&run(flags), &["born: code", "phone: phone", "last: text"]);
    }
}

#[test]
fn a_config_gives_types_as_a_mapping() {
    let sandbox = sandbox_with(&few_people().renamed(&["first", "last", "dob", "email", "phone", "home, or work"]));
    let config = |types: &str| {
        let job = "sources: [{file: rows.csv}]\non: [first, last]\nattributes: [dob, phone, 'home, or work']";
        sandbox.write("textjoin.yaml", format!("{job}\ntypes: {types}\n"));
    };
    config("{dob: date, phone: code, 'home, or work': list}");
    assert_types(&sandbox.textjoin("run"), &["dob: date", "phone: code", "home, or work: list"]);
    assert_types(&sandbox.textjoin("run --types dob=text"), &["dob: text"]);
    assert_types(&sandbox.textjoin("run --attributes phone"), &["phone: phone"]);
    config("{dob: dat}");
    sandbox.textjoin("run").fails(USAGE, &["\"dat\"", "date"]);
}

#[test]
fn a_column_with_a_comma_or_an_equals_sign_is_quoted() {
    let sandbox = sandbox_with(&few_people().renamed(&["first", "last", "born, on", "email", "tel=home", "address"]));
    let flags = r#"--attributes '"born, on",tel=home' --types '"born, on"=code,"tel=home"=text'"#;
    assert_types(
        &sandbox.textjoin(&format!("run rows.csv --on first,last {flags}")),
        &["born, on: code", "tel=home: text"],
    );
}

#[test]
fn a_wrong_type_or_column_is_a_usage_error() {
    let sandbox = sandbox_with(&few_people());
    let run =
        |types: &str| sandbox.textjoin(&format!("run rows.csv --on first,last --attributes born --types {types}"));
    run("born=dat").fails(USAGE, &["\"dat\" is no type", "date", "latitude"]);
    run("born").fails(USAGE, &["COL=TYPE"]);
    run("phone=phone").fails(USAGE, &["\"phone\" is not compared", "--attributes"]);
    run("bron=date").fails(USAGE, &["\"bron\" is not compared", "born"]);
}

#[test]
fn a_given_type_changes_the_comparison_and_the_score() {
    let rows = [
        ["P.", "Ashford", "1984-03-17", "NULL", "NULL", "NULL"],
        ["Peter", "Ashford", "17 March 1984", "NULL", "NULL", "NULL"],
    ];
    let sandbox = sandbox_with(&People::WITH_DUPLICATES.around(&rows));
    let [as_date, as_code] = ["date", "code"].map(|kind| {
        sandbox.textjoin(&format!("explain rows.csv {PEOPLE_JOB} --types born={kind} --left 1 --right 2 --json"))
    });
    assert_eq!([as_date.level("born").0, as_code.level("born").0], ["equal", "different"]);
    assert_eq!([&as_date.json()["together"], &as_code.json()["together"]], [true, false]);
}
