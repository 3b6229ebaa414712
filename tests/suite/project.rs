//! What a new user meets: a fresh clone, the README and the help.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::Path;
use std::{env, fs};

use crate::harness::{Database, Outcome, Sandbox, Table, binary};

const FIRST_COMMAND: &str = "run --phi 0.8 --sample 128";

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The repository's root as commands see it. It is a copy, so that they may write files.
fn fresh_clone() -> Sandbox {
    let sandbox = Sandbox::new();
    let examples = fs::read_dir(repository().join("examples")).unwrap();
    let examples = examples.map(|file| format!("examples/{}", file.unwrap().file_name().display()));
    for file in examples.chain(["textjoin.yaml".to_owned()]) {
        sandbox.write(&file, fs::read(repository().join(&file)).unwrap());
    }
    sandbox
}

fn the_first_command_ignores_the_users_own_vendors(db: &Database) {
    db.load("vendors", &Table::of_names(["Private", "Private"]));
    let run = fresh_clone().textjoin_with_env(FIRST_COMMAND, &[("DATABASE_URL", &db.url)]);
    assert_eq!(run.records().len(), 40);
    let clusters = run.clusters();
    // Case and legal form, punctuation, accents, a typo, and a different firm of a similar name.
    for cluster in ["1 9 24", "2 12", "5 19", "6 15", "22"] {
        assert!(clusters.iter().any(|c| c == cluster), "{clusters:?}");
    }
    assert_eq!(db.strings("SELECT name FROM vendors"), ["Private"; 2]);
}

on_every_database!(the_first_command_ignores_the_users_own_vendors);

#[test]
fn the_first_command_does_not_even_connect_to_database_url() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("postgres://app@{}/shop", listener.local_addr().unwrap());
    fresh_clone().textjoin_with_env(FIRST_COMMAND, &[("DATABASE_URL", &url)]).succeeds();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

/// Runs a line of shell with the built binary on the `PATH`.
fn shell(sandbox: &Sandbox, line: &str) -> Outcome {
    let built = Path::new(binary()).parent().unwrap();
    let path = format!("{}:{}", built.display(), env::var("PATH").unwrap());
    let mut bash = sandbox.command("bash");
    Outcome::of(bash.args(["-o", "pipefail", "-c", line]).env("PATH", path))
}

#[test]
fn the_readmes_commands_run() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let readme = readme.replace("\\\n", " ");
    let blocks = readme.split("```sh\n").skip(1);
    let commands: Vec<_> = blocks
        .flat_map(|block| block.lines().take_while(|line| !line.starts_with("```")))
        .filter(|line| line.starts_with("textjoin "))
        .filter(|line| !line.contains("://") && !line.contains("_URL"))
        .collect();
    assert!(!commands.is_empty(), "the README shows no command");
    let sandbox = fresh_clone();
    for command in commands {
        shell(&sandbox, command).succeeds();
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    sandbox.load("names", &Table::of_names(["Cash Sale"; 300]));
    let outcome = shell(&sandbox, "textjoin join names.csv | head -n 1");
    assert!(outcome.stdout().starts_with("left_source,"));
    assert!(!outcome.stderr().contains("pipe"), "{outcome}");
}

#[test]
fn help_has_examples() {
    for command in ["run", "join", "compare", "sql", "init"] {
        let help = Sandbox::new().textjoin(&format!("{command} --help"));
        let example = format!("textjoin {command}");
        let mut lines = help.stdout().lines();
        assert!(lines.any(|l| l.trim().starts_with(&example)), "{help}");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Sandbox::new().textjoin(&format!("completions {shell}"));
        assert!(script.stdout().contains("unique-within"), "{shell}");
    }
}
