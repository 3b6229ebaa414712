//! The job that `init` suggests: its text, attributes and types.

use crate::harness::{Database, Sandbox, Table, USAGE};

const CRM: [&str; 10] =
    ["first", "last", "email", "phone", "birth_date", "street", "city", "postcode", "created_at", "notes"];
const CRM_ATTRIBUTES: &str = "email, phone, birth_date, street, city, postcode, notes";

/// An invented word, which differs for each number below 1,000.
fn word(number: usize) -> String {
    let syllable = |digit: usize| ["ka", "lor", "mi", "nun", "pe", "ras", "so", "tul", "vi", "zed"][digit % 10];
    [number, number / 10, number / 100].map(syllable).concat()
}

/// Sixty people, of whom the first comes again as the last row.
fn crm() -> Table {
    let person = |(row, n): (usize, usize)| {
        [
            word(n % 20),
            word(100 + n / 2),
            format!("{}@example.org", word(200 + n)),
            format!("+44 20 7946 {:04}", n * 137),
            format!("19{}-{:02}-{:02}", 30 + n, 1 + n % 12, 1 + n % 28),
            format!("{} {} Road", 1 + n, word(300 + n)),
            word(400 + n % 7),
            format!("{}", 10_000 + n * 911),
            format!("2024-05-01 10:{:02}:{:02}", row % 60, 1 + row / 60),
            format!("asked us to call about the {} order", word(500 + row)),
        ]
    };
    Table::new(CRM, (0..60).chain([0]).enumerate().map(person))
}

/// A CSV file of 40 rows. In `row`, `@` stands for a word that differs in each row, `%` for one of four words, and `#`
/// for the row's number.
fn csv(header: &str, row: &str) -> String {
    let cells = |n: usize| {
        let words = row.split('@').enumerate().map(|(place, part)| match place {
            0 => part.to_owned(),
            _ => word(place * 100 + n) + part,
        });
        words.collect::<String>().replace('%', &word(n % 4)).replace('#', &(n + 1).to_string()) + "\n"
    };
    format!("{header}\n{}", (0..40).map(cells).collect::<String>())
}

/// The config that `init` writes for the files a.csv, b.csv and so on. It must run.
fn init(files: &[String], flags: &str) -> String {
    let sandbox = Sandbox::new();
    let names: Vec<String> = ('a'..).take(files.len()).map(|name| format!("{name}.csv")).collect();
    names.iter().zip(files).for_each(|(name, file)| sandbox.write(name, file));
    sandbox.textjoin(&format!("init {} {flags}", names.join(" "))).succeeds();
    sandbox.textjoin("run").succeeds();
    sandbox.read("textjoin.yaml")
}

/// The list under this key in each source that has it.
fn lists<'a>(yaml: &'a str, key: &str) -> Vec<&'a str> {
    let start = format!("    {key}: [");
    yaml.lines().filter_map(|line| Some(line.strip_prefix(&start)?.split_once(']')?.0)).collect()
}

fn init_matches_people_by_name_with_the_rest_as_evidence(db: &Database) {
    db.load("contacts", &crm());
    let variables = [("DATABASE_URL", db.url.as_str())];
    db.sandbox.textjoin_with_env("init", &variables).succeeds();
    let yaml = db.sandbox.read("textjoin.yaml");
    assert_eq!((lists(&yaml, "on"), lists(&yaml, "attributes")), (vec!["first, last"], vec![CRM_ATTRIBUTES]));
    let types = "types:\n  first: name\n  last: name\n  # email: email\n  # phone: phone\n  # birth_date: date\n";
    assert!(yaml.contains(types) && yaml.contains("# left out created_at: a timestamp"), "{yaml}");
    assert_eq!(db.sandbox.textjoin_with_env("run", &variables).duplicates(), ["1 61"]);
}

fn a_command_with_no_job_suggests_one(db: &Database) {
    db.load("contacts", &crm());
    db.textjoin("run").fails(USAGE, &["textjoin run contacts --url"]);
    db.textjoin("join").fails(USAGE, &["textjoin join contacts --url", "--on first,last"]);
}

fn init_takes_numbers_and_dates_from_a_table(db: &Database) {
    db.execute("CREATE TABLE shops (id INTEGER, name VARCHAR(40), staff INTEGER, opened DATE)");
    db.execute("INSERT INTO shops VALUES (1, 'Tarn Foods', 12, NULL), (2, 'Orla Tools', 7, NULL)");
    db.textjoin("init shops").succeeds();
    let yaml = db.sandbox.read("textjoin.yaml");
    assert_eq!(lists(&yaml, "attributes"), ["staff"]);
    assert!(yaml.contains("staff: number") && yaml.contains("left out opened: empty"), "{yaml}");
}

on_every_database!(
    init_matches_people_by_name_with_the_rest_as_evidence,
    a_command_with_no_job_suggests_one,
    init_takes_numbers_and_dates_from_a_table
);

#[test]
fn init_finds_the_text_of_many_kinds_of_table() {
    for (header, row, on) in [
        ("Title,LastName,FirstName,MiddleInitial,Company", "%,@,@,%,@ @ Ltd", "FirstName, MiddleInitial, LastName"),
        ("first_name,last_name,spouse_first_name,spouse_last_name", "@,@,@,@", "first_name, last_name"),
        ("street,name,surname", "# @ Road,@,@", "name, surname"),
        ("Name,Vorname,Ort", "@,@,%", "Vorname, Name"),
        ("address,full_name,job_title", "# @ Road,@ @,@ @", "full_name"),
        ("company_name,contact_first_name,contact_last_name", "@ @ Ltd,@,@", "company_name"),
        ("description,sku,product_name,brand_name,family", "a @ for @ and @,X#-#,@ @ #GB,%,%", "product_name"),
        ("authors,title,first_author,last_author,abstract", "@ @; @ @,On @ in @,@ @,@ @,We @ @ the @", "title"),
        ("address,name,city", "# @ Street,@,%", "name"),
        ("city,street_name,street_number,zip", "@,% Road,#,#0#", "street_number, street_name"),
        ("c1,c2,c3", "@ Avenue,@ @,%", "c2"),
    ] {
        assert_eq!(lists(&init(&[csv(header, row)], ""), "on"), [on], "{header}");
    }
}

#[test]
fn init_says_why_it_leaves_a_column_out() {
    let header = "id,row_no,full_name,first,last,country,fax,town,town_again,updated,tax_id,specs,twice,twice";
    let row = r#"#,C-#,FULL,@,@,Peru,,%,%,#/1/2024,#73#91,"{""size"": #}",@,@"#;
    let with_full_name = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        line.replace("FULL", &cells[3..5].join(" ")) + "\n"
    };
    let yaml = init(&[csv(header, row).lines().map(with_full_name).collect()], "");
    assert_eq!(lists(&yaml, "attributes"), ["town, tax_id, specs"]);
    for reason in [
        "id: the key",
        "row_no: a serial id",
        "full_name: it repeats",
        "country: the same in every row",
        "fax: empty",
        "town_again: a copy of \"town\"",
        "updated: a timestamp",
        "twice: its header",
    ] {
        assert!(yaml.contains(&format!("# left out {reason}")), "{reason} in {yaml}");
    }
}

#[test]
fn init_looks_beyond_the_first_rows_of_a_file() {
    let email = |n: usize| if n < 690 { String::new() } else { format!("{}@example.org", word(n)) };
    let rows: String = (0..700).map(|n| format!("{},{},{}\n", word(n), word(n / 699), email(n))).collect();
    let yaml = init(&[format!("name,region,contact\n{rows}")], "");
    assert_eq!(lists(&yaml, "attributes"), ["region, contact"]);
    assert!(yaml.contains("contact: email"), "{yaml}");
}

#[test]
fn init_makes_several_sources_correspond() {
    let a = csv("first,middle,last,town,born", "@,@,@,% Bay,#/1/1950");
    let b = csv("surname,given_name,dob,plan,city", "@,@,#/1/1950,x%,% Bay");
    let yaml = init(&[a, b], "");
    assert_eq!(lists(&yaml, "on"), ["first, last"; 2]);
    assert_eq!(lists(&yaml, "attributes"), ["middle, town, born", "born, plan, town"]);
    assert!(yaml.contains("      dob: born\n"), "{yaml}");
}

#[test]
fn init_keeps_the_columns_that_are_named() {
    let file = [csv("first,last,street,email", "@,@,# @ Road,x#(at)example.org").replace("(at)", "@")];
    let yaml = init(&file, "--on street");
    assert_eq!((lists(&yaml, "on"), lists(&yaml, "attributes")), (vec!["street"], vec!["first, last, email"]));
    let yaml = init(&file, "--attributes street");
    assert_eq!((lists(&yaml, "on"), lists(&yaml, "attributes")), (vec!["first, last"], vec!["street"]));
    let yaml = init(&file, "--attributes ''");
    assert!(lists(&yaml, "attributes").is_empty() && !yaml.contains("email: email"), "{yaml}");
}

#[test]
fn tune_keeps_the_columns_types_and_rules_of_its_job() {
    let sandbox = Sandbox::new();
    let rows = (0..80).map(|row| [word(row / 2), format!("{}", row / 2 * 7), word(row % 3), word(row % 5)]);
    sandbox.load("names", &Table::new(["name", "tax", "town", "unused"], rows));
    let labels: String = (0..80).map(|row| format!("{},{}\n", row + 1, row / 2)).collect();
    sandbox.write("truth.csv", format!("id,entity\n{labels}"));
    let job = "sources: [{file: names.csv, on: name, attributes: [tax]}]\ntypes: {tax: code}\nsame_if: ['tax,town']";
    sandbox.write("job.yaml", job);
    sandbox.textjoin("tune --config job.yaml --truth truth.csv").succeeds();
    let yaml = sandbox.read("textjoin.yaml");
    assert_eq!(lists(&yaml, "attributes"), ["tax"]);
    assert!(yaml.contains("types: { tax: code }\n") && yaml.contains("same_if: [\"tax,town\"]\n"), "{yaml}");
    sandbox.textjoin("run").succeeds();

    sandbox.textjoin("tune names.csv --on name --truth truth.csv --force").succeeds();
    let yaml = sandbox.read("textjoin.yaml");
    assert!(lists(&yaml, "attributes").is_empty() && !yaml.contains("types"), "{yaml}");
}
