//! No change to a table that says nothing of its other rows moves their F1 by more than 0.02.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::harness::{PEOPLE_JOB, People, Row, Sandbox, Table};

const MOST_CHANGE: f64 = 0.02;

/// A table, and the number of its first columns that make the text. A row whose id is 100,000 above another's is its
/// duplicate, and rows with ids below 100,000 are not judged.
#[derive(Clone)]
struct Case(Table, usize);

fn people(count: i64) -> Case {
    Case(People { count, ..People::WITH_DUPLICATES }.table(), 2)
}

fn companies(seed: u64) -> Case {
    let (mut rng, mut table, mut seen) =
        (Rng::with_seed(seed), Table::new(["name", "city"], [[""; 2]; 0]), BTreeSet::new());
    for id in 100_001..102_000 {
        let mut pick = |choices: &'static str| rng.choice(choices.split(' ').collect::<Vec<_>>()).unwrap();
        let owner = [
            pick("Kel Nor Bel Tar Hal Zan Or Vin Quo Mer Ast Dro Fal Gru Pim Sev Wob Yul"),
            pick("va do mi ru se lo ke bi pha tu gre"),
            pick("rik nta xel mor thy lia don wick ber"),
        ]
        .concat();
        let name = format!(
            "{owner} {}",
            pick("Foods Tools Marine Logistics Dental Printing Software Timber Freight Packaging")
        );
        let city = pick("Leeds Hull York Bath Derby Luton Bury Perth");
        let again = [
            format!("{name} Ltd"),
            name.to_uppercase(),
            name.replacen(' ', "", 1),
            name[..name.len() - 2].to_owned() + &name[name.len() - 1..],
        ];
        let rows =
            [(id, &name), (id + 100_000, &again[id as usize / 5 % 4])].into_iter().take(1 + usize::from(id % 5 == 0));
        // Two firms whose names are a letter or two apart could as well be one.
        if seen.iter().all(|other: &String| strsim::osa_distance(other, &owner) > 2) && seen.insert(owner) {
            table
                .rows
                .extend(rows.map(|(id, name)| Row { id, cells: vec![Some(name.clone()), Some(city.to_owned())] }));
        }
    }
    Case(table, 1)
}

impl Case {
    /// The F1 among the rows that are `is_judged`.
    fn f1(&self, is_judged: impl Fn(i64) -> bool) -> f64 {
        let (sandbox, (on, attributes)) = (Sandbox::new(), self.0.columns.split_at(self.1));
        sandbox.load("rows", &self.0);
        let run =
            sandbox.textjoin(&format!("run rows.csv --on {} --attributes {}", on.join(","), attributes.join(",")));
        let (mut found, mut right) = (0, 0);
        for cluster in run.duplicates() {
            let ids: Vec<i64> = cluster.split(' ').map(|id| id.parse().unwrap()).filter(|id| is_judged(*id)).collect();
            found += ids.len() * ids.len().saturating_sub(1) / 2;
            right += ids.iter().filter(|id| ids.contains(&(*id + 100_000))).count();
        }
        let ids: BTreeSet<i64> = self.0.rows.iter().map(|row| row.id).filter(|id| is_judged(*id)).collect();
        let all = ids.iter().filter(|id| ids.contains(&(*id + 100_000))).count();
        if found + all == 0 { 1.0 } else { 2.0 * right as f64 / (found + all) as f64 }
    }
}

/// `change` may add rows with small ids, and must leave the rows that are `is_judged` as they are.
#[track_caller]
fn assert_no_cliff_for(is_judged: impl Fn(i64) -> bool + Copy, change: impl Fn(&mut Rng, Table) -> Table) {
    for (seed, case) in (0..).zip([people(1_000), companies(1), companies(2)]) {
        let changed = Case(change(&mut Rng::with_seed(seed), case.0.clone()), case.1);
        let [before, after] = [&case, &changed].map(|case| case.f1(is_judged));
        assert!(before > 0.9 && (before - after).abs() <= MOST_CHANGE, "table {seed}: {before} became {after}");
    }
}

#[track_caller]
fn assert_no_cliff(change: impl Fn(&mut Rng, Table) -> Table) {
    assert_no_cliff_for(|id| id > 100_000, change);
}

fn day(rng: &mut Rng) -> String {
    format!("{}-{:02}-{:02}", rng.u32(2015..2025), rng.u8(1..13), rng.u8(1..29))
}

#[test]
fn columns_of_noise() {
    assert_no_cliff(|rng, table| {
        (table.with_column("signup", |_| day(rng)))
            .with_column("last_login", |_| format!("{} {:02}:{:02}:00", day(rng), rng.u8(..24), rng.u8(..60)))
            .with_column("order_no", |_| format!("A-{}", rng.u32(100_000..999_999)))
            .with_column("amount", |_| format!("{:.2}", 500.0 * rng.f64()))
    });
}

#[test]
fn numbers_that_look_like_coordinates() {
    assert_no_cliff(|rng, table| {
        let table = table.with_column("late_fees", |_| format!("{:.5}", 80.0 * rng.f64()));
        table.with_column("long_term", |_| format!("{:.5}", 80.0 * rng.f64()))
    });
}

#[test]
fn a_column_given_twice() {
    assert_no_cliff(|_, table| table.with_column("again", |row| row.cell(row.cells.len() - 1).to_uppercase()));
    assert_no_cliff(|_, table| table.with_column("again", |row| row.cell(0).to_owned()));
}

#[test]
fn headers_that_mean_nothing_or_something_else() {
    for headers in [["a", "b", "c", "d", "e", "f"], ["titel", "latency", "preis", "ort", "nummer", "notiz"]] {
        assert_no_cliff(|_, table| {
            let count = table.columns.len();
            table.renamed(&headers[..count])
        });
    }
}

/// Adds rows with these cells, as far as the table has columns.
fn with_rows(mut table: Table, count: i64, mut cells: impl FnMut() -> [String; 6]) -> Table {
    let columns = table.columns.len();
    table.rows.extend((1..=count).map(|id| Row { id, cells: cells().into_iter().take(columns).map(Some).collect() }));
    table
}

#[test]
fn dummy_rows() {
    assert_no_cliff(|rng, table| {
        with_rows(table, 10, || {
            ["Test", "User", &day(rng), "qa@example.com", "020 5555 0100", "1 Test Street"].map(String::from)
        })
    });
}

#[test]
fn dummy_values() {
    // The rows that have a duplicate keep their values, since a dummy in place of a value would hide some evidence.
    assert_no_cliff(|rng, mut table| {
        for row in table.rows.iter_mut().filter(|row| row.id % 5 != 0) {
            let dummies = ["", "[Not Provided]", "1900-01-01", "noreply@shop.example", "000-000-0000", "1 Main Street"];
            let place = rng.usize(1..3 * row.cells.len());
            row.cells.get_mut(place).into_iter().for_each(|cell| *cell = Some(dummies[place].to_owned()));
        }
        table
    });
}

#[test]
fn one_huge_entity() {
    assert_no_cliff(|rng, table| {
        with_rows(table, 2_000, || {
            let street = format!("{} Depot Road", rng.u32(1..5_000));
            [
                "Quillon",
                &format!("Vantor {}", rng.u32(..400)),
                "1961-04-12",
                "orders@vantor.example",
                "020 5555 0199",
                &street,
            ]
            .map(String::from)
        })
    });
}

#[test]
fn a_tenth_of_the_rows_garbled() {
    assert_no_cliff_for(
        |id| id % 10 != 3,
        |_, mut table| {
            for cell in table.rows.iter_mut().filter(|row| row.id % 10 == 3).flat_map(|row| &mut row.cells).flatten() {
                // Cyrillic letters in UTF-8, read as Latin-1.
                *cell = cell
                    .bytes()
                    .flat_map(|byte| {
                        if byte.is_ascii_alphabetic() {
                            ['Ð', char::from(0xA0 + byte % 32)]
                        } else {
                            [char::from(byte); 2]
                        }
                    })
                    .collect();
            }
            table
        },
    );
}

#[test]
fn one_row_more_or_less_at_any_size() {
    let Case(all, on) = people(4_550);
    // The table starts with a person who has two rows.
    let first = all.rows.iter().position(|row| row.id > 200_000).unwrap();
    for size in (2..14).chain([20, 33, 50, 100, 200, 500, 2_000, 4_990]) {
        let of_size = |size: usize| Case(Table { rows: all.rows[first..first + size].to_vec(), ..all.clone() }, on);
        let last = all.rows[first + size].id;
        let [before, after] = [size, size + 1].map(|size| of_size(size).f1(|id| id != last));
        assert!(before > 0.9 && (before - after).abs() <= MOST_CHANGE, "{size} rows: {before} became {after}");
    }
}

#[test]
fn a_given_name_and_a_birthday_do_not_make_one_person_among_many() {
    let people = People { count: 12_000, ..People::WITH_DUPLICATES }.around(&[
        ["James", "Zyxq", "1966-07-12", "", "", ""],
        ["James", "Kestrel", "1966-07-12", "kestrel@example.org", "020 7946 0321", "9 Fell Road"],
    ]);
    let sandbox = Sandbox::new();
    sandbox.load("people", &people);
    let why = sandbox.textjoin(&format!("explain people.csv {PEOPLE_JOB} --left 1 --right 2 --json")).json();
    assert!(why["score"].as_f64().unwrap() < 0.5, "{why}");
}
