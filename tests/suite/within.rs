//! `--within`: dates, numbers and places that must lie close.

use crate::harness::{Database, FAILED, Sandbox, Table, USAGE};

/// The duplicates among rows of one name that have these values.
fn duplicates(values: &[&str], tolerance: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.load("rows", &Table::new(["name", "value"], values.iter().map(|value| ["Tarn Foods", value])));
    sandbox.textjoin(&format!("run rows.csv --on name --within value={tolerance}")).duplicates()
}

#[test]
fn each_tolerance_includes_its_bound_and_no_more() {
    for (tolerance, first, near, far) in [
        ("3d", "2024-02-27", "2024-03-01", "2024-02-23"),
        ("3d", "27 February 2024", "1 March 2024", "23 February 2024"),
        ("90min", "2024-02-27 10:00:00+00", "2024-02-27 13:30:00+02", "2024-02-27 08:29:59+00"),
        ("1%", "$1,000.00", "$990.00", "$1,010.20"),
        ("1%", "-100", "-99", "100"),
        ("1%", "0", "0.00", "0.001"),
        ("0.1", "1", "1.1", "0.89"),
        ("5", "$10", "$15", "€10"),
        ("200m", "55.9533, -3.1883", "55.9550, -3.1883", "55.9533, -3.1916"),
        ("1km", "0.5 179.999", "POINT(-179.999 0.5)", "0.5 179.98"),
    ] {
        assert_eq!(duplicates(&[first, near, far], tolerance), ["1 2"], "{first} within {tolerance}");
    }
    for missing in ["", "n/a", "1900-01-01"] {
        assert_eq!(duplicates(&["2024-02-27", missing], "3d"), ["1 2"], "{missing}");
    }
}

#[test]
fn no_cluster_holds_two_values_that_are_too_far_apart() {
    for seed in 0..6 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let numbers: Vec<Option<u32>> =
            (0..rng.usize(10..90)).map(|_| Some(rng.u32(..150)).filter(|_| rng.u8(..8) > 0)).collect();
        let cells: Vec<String> =
            numbers.iter().map(|number| number.map_or_else(String::new, |it| it.to_string())).collect();
        let clusters = duplicates(&Vec::from_iter(cells.iter().map(String::as_str)), "5");
        assert!(!clusters.is_empty());
        for cluster in clusters {
            let held = cluster.split(' ').filter_map(|id| numbers[id.parse::<usize>().unwrap() - 1]);
            assert!(
                held.clone().max().zip(held.min()).is_none_or(|(most, least)| most - least <= 5),
                "seed {seed}: {cluster}"
            );
        }
    }
}

#[test]
fn each_of_a_vendors_many_payments_finds_its_invoice() {
    let sandbox = Sandbox::new();
    let rows = |name: &'static str, fee: f64| {
        (0..200).map(move |n| [name.to_owned(), format!("{:.2}", 1.03_f64.powi(n) * 50.0 * fee)])
    };
    sandbox.load("payments", &Table::new(["name", "amount"], rows("TARN FOODS", 0.995)));
    sandbox.load("invoices", &Table::new(["name", "total"], rows("Tarn Foods Ltd", 1.0)));
    let job = "run payments.csv invoices.csv --on name --emit matches --within amount=1%";
    sandbox.textjoin(job).fails(USAGE, &["only one source", "--rename"]);
    let matches = sandbox.textjoin(&format!("{job} --rename total=amount"));
    assert_eq!(matches.column("match_id"), matches.column("id"));
}

#[test]
fn a_place_is_named_by_either_of_its_columns() {
    let sandbox = Sandbox::new();
    sandbox
        .write("shops.csv", "id,lng,name,lat\n1,-3.1883,Tarn,55.9533\n2,-3.1885,Tarn,55.9534\n3,-3.2,Tarn,55.9533\n");
    for rule in ["--within lat=200m", "--within lng=200m", "--rename lat=place,lng=place --within place=200m"] {
        assert_eq!(sandbox.textjoin(&format!("run shops.csv --on name {rule}")).duplicates(), ["1 2"], "{rule}");
    }
}

#[test]
fn a_rule_that_cannot_hold_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", "id,name,paid,amount\n1,Tarn,2024-01-01,5\n2,Tarn,2024-02-01,soon\n");
    for (rule, words) in [
        ("paid=3", ["needs numbers", "3d"]),
        ("amount=1%", ["rows:2", "\"soon\""]),
        ("amount=200m", ["a latitude and a longitude", "--rename"]),
        ("paid=3 days", ["no tolerance", "paid=3d"]),
        ("payd=3d", ["no source has", "Did you mean \"paid\""]),
    ] {
        sandbox.textjoin(&format!("run rows.csv --on name --within '{rule}'")).fails(USAGE, &words);
    }
    sandbox.write("same.csv", "left_source,left_id,right_source,right_id,verdict\nrows,1,rows,2,same\n");
    sandbox
        .textjoin("run rows.csv --on name --within paid=3d --overrides same.csv")
        .fails(FAILED, &["--within paid=3d"]);
}

fn the_rule_holds_in_a_stored_result(db: &Database) {
    db.execute("CREATE TABLE bills (id INTEGER PRIMARY KEY, name VARCHAR(40), paid DATE)");
    db.execute("INSERT INTO bills VALUES (1, 'Tarn Foods', '2024-01-01'), (2, 'Tarn Foods', '2024-01-04'), (3, 'Tarn Foods', '2024-03-01')");
    let job = "run bills --on name --within paid=3d --into kept --incremental";
    db.store(job).succeeds();
    db.execute("INSERT INTO bills VALUES (4, 'Tarn Foods', '2024-03-02'), (5, 'Tarn Foods', '2024-01-20')");
    db.store(job).succeeds();
    assert_eq!(db.lines("cluster_id", "kept ORDER BY id"), ["1", "1", "2", "2", "3"]);
    let why = db.textjoin("explain --into kept --left 1 --right 3 --json").json();
    assert_eq!(why["because"], "--within paid=3d forbids it");
    db.sandbox.write("new.csv", "name,paid\nTarn Foods,2024-01-22\n");
    assert_eq!(db.textjoin("lookup kept --input new.csv").column("match_id"), ["5"]);
    db.store(&job.replace("3d", "4d")).fails(USAGE, &["--within was"]);
}

on_every_database!(the_rule_holds_in_a_stored_result);
