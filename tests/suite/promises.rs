//! What later releases must keep: the command line and the public API. A changed snapshot may only add.

use std::fs;
use std::path::Path;

use crate::harness::Sandbox;

#[test]
fn snapshot_of_the_command_line() {
    let help = |command: &str| Sandbox::new().textjoin(&format!("{command} --help")).stdout().to_owned();
    let overview = help("");
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    let mut promised = Vec::new();
    for command in commands {
        // The wording is free to change. The flags, their values and their defaults are not.
        let is_promise =
            |line: &&str| ["Usage:", "-", "[default", "[possible"].iter().any(|start| line.starts_with(start));
        let help = help(command);
        let lines = help.lines().map(str::trim).filter(is_promise);
        let without_wording =
            |line: &str| if line.starts_with("- ") { line.split(':').next().unwrap() } else { line }.to_owned();
        promised.extend(lines.map(without_wording));
    }
    insta::assert_snapshot!(promised.join("\n"));
}

#[test]
fn snapshot_of_the_columns_and_the_summary() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id,name\n1,Tarn Foods\n2,TARN FOODS\n");
    sandbox.write("truth.csv", "left_id,right_id\n1,2\n");
    sandbox.write("results.db", "");
    let mut promised = Vec::new();
    for command in [
        "run a.csv",
        "run a.csv --emit pairs",
        "run a.csv b=a.csv --emit matches",
        "run a.csv --emit canonical --into found --url sqlite://results.db",
        "run a.csv --emit unmatched --into found --url sqlite://results.db --incremental --summary summary.json",
        "lookup found Tarn --url sqlite://results.db",
        "join a.csv",
        "compare a.csv",
        "compare a.csv --emit diff",
        "eval a.csv --truth truth.csv --emit mistakes",
    ] {
        promised.push(format!("{command}\n  {}", sandbox.textjoin(command).stdout().lines().next().unwrap()));
    }
    // Only a job of several columns has a model to show.
    sandbox.write("b.csv", "id,first,last\n1,Ines,Okafor\n2,Omar,Reyle\n");
    sandbox.textjoin("run b.csv --on first,last --summary columns.json").succeeds();
    let mut summary: serde_json::Value = serde_json::from_str(&sandbox.read("summary.json")).unwrap();
    summary["model"] =
        serde_json::from_str::<serde_json::Value>(&sandbox.read("columns.json")).unwrap()["model"].take();
    let explanation = sandbox.textjoin("explain a.csv --left 1 --right 2 --json");
    for (name, json) in [("summary", summary), ("explain", explanation.json())] {
        keys(name, &json, &mut promised);
    }
    insta::assert_snapshot!(promised.join("\n"));
}

fn keys(path: &str, value: &serde_json::Value, found: &mut Vec<String>) {
    match (value.as_object(), value.get(0).filter(|first| first.is_object())) {
        (Some(object), _) if !object.is_empty() => {
            object.iter().for_each(|(key, value)| keys(&format!("{path}.{key}"), value, found))
        }
        (_, Some(first)) => keys(&format!("{path}[]"), first, found),
        _ => found.push(path.to_owned()),
    }
}

/// The lint `unreachable_pub` is on, so an item that says `pub` is public.
#[test]
fn snapshot_of_the_public_api() {
    fn collect(folder: &Path, found: &mut Vec<String>) {
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        for path in paths {
            if path.is_dir() {
                collect(&path, found);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                found.extend(public_lines(&fs::read_to_string(path).unwrap()));
            }
        }
    }
    let mut found = Vec::new();
    collect(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &mut found);
    insta::assert_snapshot!(found.join("\n"));
}

/// Public items with their attributes, fields and variants, and public methods under their `impl`.
fn public_lines(source: &str) -> Vec<String> {
    // A signature that is wrapped over several lines is put on one.
    let source = source.replace("(\n        ", "(").replace(",\n    )", ")").replace(">,\n        ", ">, ");
    let lines: Vec<&str> = source.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let without_body = |line: &str| line.trim_end_matches(" {").to_owned();
    let mut found = Vec::new();
    for item in lines.split_inclusive(|line| !line.starts_with(' ') && line.ends_with(['}', ';'])) {
        let item: Vec<&str> = item.iter().copied().filter(|line| !line.is_empty()).collect();
        let Some(head) = item.iter().position(|line| !line.starts_with('#')) else { continue };
        if ["choices!", "scorers!"].iter().any(|name| item[head].starts_with(name)) {
            // Each variant keeps its name and aliases. Its help and its implementation are free to change.
            let declared = item[head..].iter().filter(|line| line.trim() != "}");
            found.extend(declared.filter_map(|line| line.split(": \"").next()?.split(" =>").next()).map(without_body));
            continue;
        }
        let lists_all = ["pub enum", "pub trait", "pub use"].iter().any(|start| item[head].starts_with(start));
        let is_member = |line: &str| line.strip_prefix("    ").is_some_and(|rest| !rest.starts_with('}'));
        let is_body = |line: &str| item[head].starts_with("pub trait") && line.starts_with("     ");
        let members = item[head + 1..]
            .iter()
            .filter(|line| line.starts_with("    pub ") || lists_all && is_member(line) && !is_body(line));
        let members: Vec<_> = members.collect();
        if item[head].starts_with("pub ") || item[head].starts_with("impl") && !members.is_empty() {
            found.extend(item[..=head].iter().chain(members).copied().map(without_body));
        }
    }
    found
}
