//! The scripts of `textjoin sql`, in each database's own client.

use url::Url;

use crate::harness::{Database, Engine, Outcome, Pair, Record, Sandbox, Table, assert_same_pairs, skip};
use crate::oracle::Join;
use crate::oracle::Tokens::{QGrams, Words};

/// The client, with arguments that make it stop at an error and print tab-separated rows.
fn client(db: &Database) -> (&'static str, Vec<String>) {
    let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
    let with = |flags: &str, last: &str| [words(flags), vec![last.to_owned()]].concat();
    let login = || {
        let url = Url::parse(&db.url).unwrap();
        words(&format!(
            "--no-defaults --batch --raw --protocol=tcp -h{} -P{} -u{} --password={} {}",
            url.host_str().unwrap(),
            url.port().unwrap_or(3306),
            url.username(),
            url.password().unwrap_or_default(),
            db.name,
        ))
    };
    match db.engine {
        Engine::Sqlite => {
            let file = db.url.trim_start_matches("sqlite://");
            ("sqlite3", with("-bail -header -separator \t", file))
        }
        Engine::Postgres => ("psql", with("-XqA -F \t -v ON_ERROR_STOP=1", &db.url)),
        Engine::MySql => ("mysql", login()),
        _ => ("mariadb", login()),
    }
}

/// Prints the script with no connection, runs it, and compares its last result.
fn check_script(db: &Database, arguments: &str, expected: &[Pair]) {
    let command = format!("sql {arguments} --dialect {}", db.engine.name());
    let script = db.sandbox.textjoin(&command).stdout().to_owned();
    let outcome = if db.engine == Engine::Spark {
        // The first two rows are the answers to SET.
        let header = "left_source left_id right_source right_id cosine left_text right_text".replace(' ', "\t");
        format!("{header}\n{}", db.strings(&script)[2..].join("\n"))
    } else {
        let (program, login) = client(db);
        if db.sandbox.command(program).arg("--version").output().is_err() {
            skip(&format!("{program} is not installed"));
        }
        Outcome::of(db.sandbox.command(program).args(login).write_stdin(script)).stdout().to_owned()
    };

    let lines = outcome.lines();
    let mut lines = lines
        .skip_while(|line| !line.starts_with("left_source\t"))
        .map(|line| line.split('\t').map(String::from).collect::<Vec<_>>());
    let header = lines.next().unwrap_or_else(|| panic!("no pairs: {outcome}"));
    let found: Vec<_> = lines
        .take_while(|cells| cells.len() == header.len())
        .map(|cells| Pair::from_record(&Record::from_iter(header.iter().cloned().zip(cells))))
        .collect();
    assert_same_pairs(&found, expected, &command);
}

fn the_exact_script_gives_the_pairs_of_join(db: &Database) {
    let table = Table::messy(1);
    db.load("names", &table);
    let expected = Join::DEFAULT.exact(&[("names", &table)]);
    check_script(db, "names --on name", &expected);
}

fn the_baseline_script_takes_sources_blocks_and_conditions(db: &Database) {
    let (mut a, mut b) = (Table::messy(1), Table::messy(2));
    db.load("a", &a);
    db.load("b", &b);
    a.rows.retain(|row| row.id > 0);
    b.rows.retain(|row| row.id > 0);
    let join = Join::new(Words, 0.5).block("region");
    let arguments = format!("b a {} --method baseline --where 'id > 0'", join.flags());
    check_script(db, &arguments, &join.exact(&[("b", &b), ("a", &a)]));
}

fn the_estimate_script_is_figures_2_to_4(db: &Database) {
    let table = Table::messy(1);
    db.load("names", &table);
    let join = Join::new(QGrams(2), 0.7);
    let arguments = format!("names {} --method estimate --sample 8", join.flags());
    check_script(db, &arguments, &join.estimate(&[("names", &table)], 8));
}

fn the_sampled_script_draws_the_sample_of_join(db: &Database) {
    db.load("names", &Table::messy(1));
    db.sandbox.load("names", &Table::messy(1));
    let flags = "--on name --phi 0.5 --sample 1 --seed 7";
    let joined = db.sandbox.textjoin(&format!("join names.csv {flags}"));
    check_script(db, &format!("names {flags}"), &joined.pairs());
}

fn the_top_scripts_keep_the_nearest_texts(db: &Database) {
    let (a, b) = (Table::messy(1), Table::messy(2));
    db.load("a", &a);
    db.load("b", &b);
    let join = Join::new(QGrams(3), 0.0);
    check_script(db, "a --on name --top 2", &join.nearest(&[("a", &a)], 2));
    check_script(db, "a b --on name --top 1 --sample 1000", &join.nearest(&[("a", &a), ("b", &b)], 1));
}

on_every_database!(
    the_top_scripts_keep_the_nearest_texts,
    the_exact_script_gives_the_pairs_of_join,
    the_baseline_script_takes_sources_blocks_and_conditions,
    the_estimate_script_is_figures_2_to_4,
    the_sampled_script_draws_the_sample_of_join,
);
on_spark!(
    the_top_scripts_keep_the_nearest_texts,
    the_exact_script_gives_the_pairs_of_join,
    the_baseline_script_takes_sources_blocks_and_conditions,
    the_estimate_script_is_figures_2_to_4,
    the_sampled_script_draws_the_sample_of_join
);

/// The script, without the part of the scratch names that differs from run to run.
fn redacted_script(flags: &str) -> String {
    let outcome = Sandbox::new().textjoin(&format!("sql vendors --on name {flags}"));
    let script = outcome.stdout();
    let run = script
        .split("textjoin_")
        .filter_map(|rest| rest.get(..8))
        .find(|run| run.chars().all(|c| c.is_ascii_hexdigit()))
        .expect("a scratch table");
    script.replace(run, "[run]")
}

#[test]
fn snapshot_of_each_dialect() {
    for dialect in Engine::ALL.map(Engine::name) {
        let script = redacted_script(&format!("--dialect {dialect}"));
        insta::assert_snapshot!(format!("{dialect}_exact"), script);
    }
}

#[test]
fn snapshot_of_each_other_method() {
    for (method, flags) in [("baseline", "--tokens words"), ("estimate", "--sample 128"), ("sampled", "--sample 128")] {
        let script = redacted_script(&format!("--dialect postgres --method {method} {flags}"));
        insta::assert_snapshot!(format!("postgres_{method}"), script);
    }
}
