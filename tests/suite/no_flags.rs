//! A run that names no text: the columns that it chooses, how it pairs them, and `--rename`.

use std::collections::BTreeSet;

use crate::harness::{Database, Outcome, People, Sandbox, Table, USAGE, binary};

const EXPORTS: &str = "crm.csv billing.csv mailing.csv";
const THE_SAME: [&str; 11] = [
    "C-101 C-110 7001 m01",
    "C-102 7002 m02",
    "C-103 7003 7008",
    "C-104 7004",
    "C-105 m03",
    "C-106 m05",
    "C-107 7005",
    "C-108 7006",
    "C-109 m04",
    "C-111 m08",
    "C-112 7009",
];

fn exports() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("crm.csv", include_str!("../../examples/crm.csv"));
    sandbox.write("billing.csv", include_str!("../../examples/billing.csv"));
    sandbox.write("mailing.csv", include_str!("../../examples/mailing.csv"));
    sandbox
}

fn chosen_flags(run: &Outcome) -> &str {
    run.stderr().lines().find_map(|line| line.strip_prefix("chosen flags")).unwrap_or_else(|| panic!("{run}")).trim()
}

fn header(run: &Outcome) -> &str {
    run.stdout().lines().next().unwrap()
}

#[test]
fn three_exports_need_no_flag_and_the_choice_can_be_repeated() {
    let sandbox = exports();
    let run = sandbox.textjoin(&format!("run {EXPORTS}"));
    assert_eq!(run.duplicates(), [&THE_SAME[..], &["7007 m06"]].concat(), "{run}");
    sandbox.textjoin(&format!("init {EXPORTS}")).succeeds();
    for output in ["--scores", "--emit golden"] {
        let expected = sandbox.textjoin(&format!("run {EXPORTS} {output}"));
        for job in [format!("{EXPORTS} {}", chosen_flags(&run)), String::new()] {
            assert_eq!(sandbox.textjoin(&format!("run {job} {output}")).stdout(), expected.stdout(), "{job}");
        }
    }
}

#[test]
fn paired_columns_are_one_in_the_merged_table() {
    let sandbox = exports();
    let merged = sandbox.textjoin(&format!("run {EXPORTS} --emit golden --merge birth_date=source:billing"));
    assert_eq!(
        header(&merged),
        "cluster_id,size,Customer No,full_name,email,phone,birth_date,address,updated,account_id,spend,subscriber"
    );
    assert_eq!(merged.column("email")[1], "dwhit@example.net");

    // A job that names its text keeps each source's columns.
    let named = sandbox.textjoin("run crm.csv billing.csv --on first,last --on full_name --emit golden");
    assert!(header(&named).contains(",phone,dob,") && header(&named).contains(",tel,birth_date,"), "{named}");
}

#[test]
fn rename_corrects_a_pairing() {
    let sandbox = exports();
    let apart = sandbox.textjoin("run crm.csv billing.csv --rename tel=work_phone --emit golden");
    assert!(header(&apart).contains(",phone,") && header(&apart).contains(",work_phone"), "{apart}");
    let together = sandbox.textjoin("run crm.csv mailing.csv --rename 'subscriber=Customer No' --emit golden");
    assert!(!header(&together).contains("subscriber"), "{together}");
    sandbox.textjoin("run crm.csv --rename fone=tel").fails(USAGE, &["--rename", "\"fone\""]);
    sandbox.textjoin("run crm.csv --on last --rename email=phone").fails(USAGE, &["phone already", "phone=phone"]);
}

#[test]
fn named_attributes_are_paired_by_what_they_hold() {
    let job = "run crm.csv billing.csv --on first,last --on full_name";
    let columns = |attributes: &str| exports().textjoin(&format!("{job} {attributes}")).stderr().to_owned();
    let crossed = columns("--attributes phone,dob,street,city,zip --attributes address,birth_date,tel");
    for paired in ["phone / tel:", "dob / birth_date:", "street / city / zip / address:"] {
        assert!(crossed.contains(paired), "{crossed}");
    }
    assert!(!columns("--attributes city --attributes tel").contains("city / tel"));
}

/// The people with these columns, each under a new header.
fn people_as(columns: &[(usize, &'static str)], is_wanted: impl Fn(i64) -> bool) -> String {
    let rows = People::WITH_DUPLICATES.table().rows.into_iter().filter(|row| is_wanted(row.id));
    let line = |cells: Vec<String>| cells.join(",") + "\n";
    let cells = rows.map(|row| {
        [row.id.to_string()]
            .into_iter()
            .chain(columns.iter().map(|it| row.cells[it.0].clone().unwrap_or_default()))
            .collect()
    });
    [["ref"].into_iter().chain(columns.iter().map(|it| it.1)).map(str::to_owned).collect()]
        .into_iter()
        .chain(cells)
        .map(line)
        .collect()
}

#[test]
fn headers_and_the_order_of_columns_do_not_matter() {
    let sandbox = Sandbox::new();
    let plain = [(0, "a"), (1, "b"), (2, "c"), (3, "d"), (4, "e"), (5, "f")];
    let shuffled = [(4, "a"), (1, "b"), (5, "c"), (2, "d"), (0, "e"), (3, "f")];
    for columns in [plain, shuffled] {
        sandbox.write("all.csv", people_as(&columns, |_| true));
        sandbox.write("old.csv", people_as(&plain, |id| id < 200_000));
        sandbox.write("new.csv", people_as(&columns, |id| id > 200_000));
        for sources in ["all.csv", "old.csv new.csv"] {
            let run = sandbox.textjoin(&format!("run {sources}"));
            assert_eq!(run.duplicates(), People::WITH_DUPLICATES.duplicates(), "{run}");
        }
    }
}

#[test]
fn columns_that_say_nothing_of_identity_are_not_chosen() {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(3));
    let people = people_as(&[(0, "first"), (1, "last"), (2, "born"), (3, "email"), (4, "phone")], |_| true);
    let more = |(number, line): (usize, &str)| match number {
        0 => format!("{line},joined,order_no,password_hash\n"),
        _ => format!(
            "{line},20{}-0{}-1{},{},x{:x}\n",
            rng.u8(10..25),
            rng.u8(1..10),
            rng.u8(..10),
            rng.u32(1e6 as u32..9e6 as u32),
            rng.u64(..)
        ),
    };
    sandbox.write("people.csv", people.lines().enumerate().map(more).collect::<String>());
    let run = sandbox.textjoin("run people.csv");
    assert!(chosen_flags(&run).starts_with("--id ref --on first,last --attributes born,email,phone --types"), "{run}");
}

#[test]
fn standard_input_needs_no_flag() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(binary());
    command.args(["run", "-"]).write_stdin(include_str!("../../examples/crm.csv"));
    assert_eq!(Outcome::of(&mut command).duplicates(), ["C-101 C-110"]);
}

/// The generated people, with companies in a column of their own that some people have as their employer.
fn people_and_companies() -> Table {
    let mut table = People::WITH_DUPLICATES.table();
    table.columns.push("company");
    let names = ["Tarn Foods", "Orla Tools", "Kestrel Transit", "Halvorsen Marine", "Whitford Bakery", "James Ashford"];
    table.rows.iter_mut().for_each(|row| row.cells.push((row.id % 7 == 0).then(|| "Tarn Foods Ltd".to_owned())));
    for (id, name) in
        (1..).zip(names.iter().flat_map(|name| [format!("{name} Ltd"), format!("{} LIMITED", name.to_uppercase())]))
    {
        let mut row = table.rows[0].clone();
        (row.id, row.cells) = (id, vec![None; 7]);
        (row.cells[4], row.cells[6]) = (Some(format!("020 7946 0{}", 111 * ((id + 1) / 2))), Some(name));
        table.rows.push(row);
    }
    table
}

fn people_and_companies_get_the_results_that_they_would_alone(db: &Database) {
    let table = people_and_companies();
    db.load("parties", &table);
    let scores = |run: Outcome| BTreeSet::from_iter(run.id_pairs().into_iter().zip(run.column("score")));
    let mut alone = scores(db.textjoin("run parties --where 'id > 99' --emit pairs"));
    alone.extend(scores(db.textjoin("run parties --where 'id < 99' --on company --attributes phone --emit pairs")));
    let mixed = scores(db.textjoin("run parties --emit pairs"));
    assert!(mixed.iter().map(|pair| &pair.0).eq(alone.iter().map(|pair| &pair.0)), "{mixed:?}\n{alone:?}");
    assert_eq!(mixed.len(), 25 + 6);

    db.store("run parties --into kept").succeeds();
    assert_eq!(db.textjoin("lookup kept 'Orla Tools'").column("match_id").len(), 2);
    db.sandbox.write("new.csv", "company,phone\nKestrel Transit,020 7946 0333\n");
    assert_eq!(db.textjoin("lookup kept --input new.csv").column("match_id"), ["5", "6"]);
}

fn a_nightly_run_keeps_the_first_choice(db: &Database) {
    db.execute("CREATE TABLE shops (shop_no INTEGER, name VARCHAR(40), town VARCHAR(40), phone VARCHAR(40))");
    db.execute("INSERT INTO shops VALUES (1, 'Tarn Foods', 'Leeds', NULL), (2, 'Orla Tools', 'Hull', NULL)");
    let first = db.store("run shops --into kept --incremental");
    assert_eq!(chosen_flags(&first), "--id shop_no --on name --attributes town");
    db.execute("INSERT INTO shops VALUES (3, 'TARN FOODS', 'Leeds', '020 7946 0321')");
    assert_eq!(chosen_flags(&db.store("run shops --into kept --incremental")), chosen_flags(&first));
    assert_eq!(db.lines("id, cluster_id", "kept ORDER BY id"), ["1 1", "2 2", "3 1"]);
}

fn renamed_columns_are_stored_and_looked_up(db: &Database) {
    db.load("people", &People::WITH_DUPLICATES.table());
    let job = "run people --rename first=name,last=name,born=dob --on name --attributes dob --keep name,dob";
    db.store(&format!("{job} --emit golden --into kept")).succeeds();
    let stored = db.lines("name, dob", "kept_golden WHERE cluster_id = 1").concat();
    let [first, last, born] = Vec::from_iter(stored.split(' '))[..] else { panic!("{stored}") };
    for record in [format!("first,last,born\n{first},{last},{born}\n"), format!("name,dob\n{first} {last},{born}\n")] {
        db.sandbox.write("new.csv", record);
        assert_eq!(db.textjoin("lookup kept --input new.csv").column("score")[0], "1.000000");
    }
}

on_every_database!(
    people_and_companies_get_the_results_that_they_would_alone,
    a_nightly_run_keeps_the_first_choice,
    renamed_columns_are_stored_and_looked_up
);

#[test]
fn descriptions_made_of_a_few_words_are_not_taken_for_the_names() {
    let words = ["steel", "oak", "matte", "heavy", "round", "indoor"];
    let letter = |number: usize| char::from(b'a' + (number % 26) as u8);
    let row = |n: usize| {
        let description = [n % 6, n / 6 % 6, n / 36].map(|place| words[place]).join(" ");
        format!("{description},Tar{0}o{1}en Vel{1}a{0}is Works\n", letter(n), letter(n / 26))
    };
    let sandbox = crate::harness::Sandbox::new();
    sandbox.write("rows.csv", format!("a,b\n{}", String::from_iter((0..200).map(row))));
    let run = sandbox.textjoin("run rows.csv");
    assert!(run.stderr().contains("--on b"), "{run}");
}
