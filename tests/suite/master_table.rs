//! Which row gives a merged value, its lineage, and what stays of a deleted row.

use std::collections::BTreeSet;

use base64::Engine as _;

use crate::harness::{Database, PEOPLE_JOB, People, Sandbox, USAGE};

/// The one merged row of some files whose rows all have the same name.
fn merged(files: &[(&str, &str)], flags: &str) -> String {
    let sandbox = Sandbox::new();
    for (name, rows) in files {
        let named = rows
            .lines()
            .enumerate()
            .map(|(id, row)| if id == 0 { format!("id,name,{row}\n") } else { format!("{id},Tarn,{row}\n") });
        sandbox.write(&format!("{name}.csv"), named.collect::<String>());
    }
    let (names, kept) = (
        Vec::from_iter(files.iter().map(|(name, _)| format!("{name}.csv"))).join(" "),
        files[0].1.lines().next().unwrap(),
    );
    let run = sandbox.textjoin(&format!("run {names} --on name --keep {kept} --emit golden --prefer id {flags}"));
    let [_, row] = Vec::from_iter(run.stdout().lines())[..] else { panic!("{run}") };
    row.splitn(3, ',').last().unwrap().to_owned()
}

#[test]
fn sources_give_values_in_the_order_that_is_asked_for() {
    let files = [
        ("crm", "plan,tier,note\nbasic,,"),
        ("billing", "plan,tier,note\ngold,B,"),
        ("mail", "plan,tier,note\nfree,M,hello"),
    ];
    assert_eq!(merged(&files, "--merge '*=source:crm/billing'"), "basic,B,hello");
    assert_eq!(merged(&files, "--merge '*=source:mail,plan=source:billing/crm'"), "gold,M,hello");
    assert_eq!(merged(&files, "--merge '*=source:crm/billing' --lineage"), "basic,B,hello,crm,1,billing,1,mail,1");
    let sandbox = Sandbox::new();
    sandbox.write("crm.csv", "name\nTarn\n");
    sandbox
        .textjoin("run crm.csv --emit golden --merge name=source:crn")
        .fails(USAGE, &["--merge", "Did you mean \"crm\""]);
}

#[test]
fn a_dummy_never_wins_over_a_real_value() {
    let rows = "email,born,phone\nnone@none.com,01/01/1900,000-000-0000\nnone@none.com,01/01/1900,000-000-0000\nt@a.org,17/03/1984,555 0199";
    for rule in ["first", "most-common", "longest", "newest:id", "source:rows"] {
        assert_eq!(merged(&[("rows", rows)], &format!("--merge '*={rule}'")), "t@a.org,17/03/1984,555 0199", "{rule}");
    }
    let rows = "born,price\n1900-01-01,99999\n1984-03-17,5";
    assert_eq!(merged(&[("rows", rows)], "--merge born=min,price=max"), "1984-03-17,99999");
    assert_eq!(merged(&[("rows", "email\nnone@none.com\nnone@none.com")], ""), "none@none.com");
}

#[test]
fn the_parts_of_one_thing_come_from_rows_that_agree() {
    for (rows, flags, expected) in [
        ("street,city,zip\n12 Mill Lane,,\n4 Quay Road,Hull,HU1 1UU", "", "12 Mill Lane,,"),
        ("a,b,c\n12 Mill Lane,,\n4 Quay Road,Hull,HU1 1UU", "", "12 Mill Lane,,"),
        ("street,city,zip\n,Leeds,\n4 Quay Road,Hull,HU1 1UU", "", "4 Quay Road,Hull,HU1 1UU"),
        (
            "street,city,zip\n12 Mill Lane,,\n4 Quay Road,Hull,HU1 1UU\n12 MILL LANE,,LS1 4AB\n,Leeds,LS1 4AB",
            "",
            "12 Mill Lane,Leeds,LS1 4AB",
        ),
        ("street,city\n12 Mill Lane,Ely\n4 Quay Road,Hull\n,Hull", "--merge city=most-common", "4 Quay Road,Hull"),
        ("street,city\n12 Mill Lane West,Ely\n4 Quay Road,Kingston", "--merge '*=longest'", "12 Mill Lane West,Ely"),
        ("billing_street,billing_zip,zip\n12 Mill Lane,,\n4 Quay Road,HU1 1UU,YO1 7HH", "", "12 Mill Lane,,YO1 7HH"),
        ("lat,lon\n55.9533,\n53.7997,-1.5492", "", "55.9533,"),
        ("lat,lon\n53.7997,-1.5492\n55.9533,-3.1883", "--merge '*=max'", "55.9533,-3.1883"),
    ] {
        assert_eq!(merged(&[("rows", rows)], flags), expected, "{rows}");
    }
}

fn the_stored_lineage_follows_the_merged_rows(db: &Database) {
    db.execute("CREATE TABLE shops (id INTEGER PRIMARY KEY, name VARCHAR(40), phone VARCHAR(40))");
    db.execute("INSERT INTO shops VALUES (1, 'Tarn Foods', NULL), (2, 'TARN FOODS', '0321'), (3, 'Orla Tools', NULL)");
    let job = "run shops --on name --keep name,phone --into kept --incremental --max-change 1";
    let lineage = || db.lines("cluster_id, column_name, source, id", "kept_lineage ORDER BY cluster_id, column_name");
    db.store(&format!("{job} --emit golden")).succeeds();
    db.store(&format!("{job} --lineage")).succeeds();
    assert_eq!(lineage(), ["1 name shops 1", "1 phone shops 2", "2 name shops 3"]);
    db.execute("DELETE FROM shops WHERE id = 2");
    db.execute("INSERT INTO shops VALUES (4, 'ORLA TOOLS', '0144')");
    db.store(&format!("{job} --lineage")).succeeds();
    assert_eq!(lineage(), ["1 name shops 1", "2 name shops 3", "2 phone shops 4"]);
    assert!(db.store(&format!("{job} --emit golden")).stderr().contains("kept_lineage is not kept current"));
}

/// The keys of the stored index, each with its section.
fn index_keys(db: &Database) -> BTreeSet<(String, Vec<u8>)> {
    let mut keys = BTreeSet::new();
    for line in db.lines("shelf, data", "textjoin_index") {
        let (section, data) = line.split_once(' ').unwrap();
        let bytes = base64::engine::general_purpose::STANDARD.decode(data).unwrap();
        let mut rest = &bytes[..];
        while let Some((head, after)) = rest.split_at_checked(10) {
            keys.insert((section.to_owned(), head[..8].to_vec()));
            rest = &after[u16::from_le_bytes([head[8], head[9]]).into()..];
        }
    }
    keys
}

fn an_incremental_run_leaves_nothing_of_a_deleted_row(db: &Database) {
    db.load("people", &People::DISTINCT.table());
    let job = format!("run people {PEOPLE_JOB} --keep email --lineage --into kept");
    db.store(&job).succeeds();
    let without = index_keys(db);
    let namesake = db.lines("first, last", "people WHERE id = 100001").concat().replace(' ', "', '");
    for (id, name) in (1..).zip(["Zyxq', 'Vuqjaz", "Zyxq', 'Vuqjaz", "Zyxqe', 'Vuqjaz", "Zyxq J', 'Vuqjaz", &namesake])
    {
        db.execute(&format!(
            "INSERT INTO people VALUES ({id}, '{name}', '1901-01-0{id}', 'zyxq@vuqjaz.test', NULL, NULL)"
        ));
    }
    db.store(&job).succeeds();
    let with = index_keys(db);
    // The rows go on two nights, and one is first emptied.
    for statement in [
        "DELETE FROM people WHERE id < 3",
        "UPDATE people SET email = NULL WHERE id = 3",
        "DELETE FROM people WHERE id < 9",
    ] {
        db.execute(statement);
        db.store(&format!("{job} --incremental")).succeeds();
    }
    // A common 3-gram or word that the rows have raised above the least count may stay, since other rows have it too.
    let left = Vec::from_iter(index_keys(db).difference(&without).cloned());
    let counts = |keys: &[(String, Vec<u8>)]| keys.iter().filter(|(section, _)| section == "2").count();
    let added = Vec::from_iter(with.difference(&without).cloned());
    assert!(added.len() > 40 && left.len() == counts(&left) && 3 * counts(&left) < counts(&added), "{left:?}");
    for table in
        ["content FROM textjoin_rows", "record FROM textjoin_jobs", "email FROM kept_golden WHERE email IS NOT NULL"]
    {
        let (column, table) = table.split_once(" FROM ").unwrap();
        assert!(!db.lines(column, table).concat().to_lowercase().contains("zyxq"), "{table}");
    }
    assert_eq!(db.textjoin("lookup kept 'Zyxq Vuqjaz'").column("match_id"), [""]);
}

on_every_database!(the_stored_lineage_follows_the_merged_rows, an_incremental_run_leaves_nothing_of_a_deleted_row);
