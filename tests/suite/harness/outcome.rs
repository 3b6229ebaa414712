//! What a command printed. Every reader of its data first checks that it succeeded.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use assert_cmd::Command;

/// One line of output, by column name.
pub type Record = BTreeMap<String, String>;

/// One line of `join`.
#[derive(Clone, Debug)]
pub struct Pair {
    /// `source:id`
    pub left: String,
    pub right: String,
    pub cosine: f64,
    pub texts: [String; 2],
}

impl Pair {
    pub fn from_record(record: &Record) -> Self {
        Self {
            left: format!("{}:{}", record["left_source"], record["left_id"]),
            right: format!("{}:{}", record["right_source"], record["right_id"]),
            cosine: record["cosine"].parse().unwrap(),
            texts: [record["left_text"].clone(), record["right_text"].clone()],
        }
    }

    pub fn rows(&self) -> (&str, &str) {
        (&self.left, &self.right)
    }
}

/// The same pairs in the same order, with the same texts, and cosines equal to 6 decimals.
#[track_caller]
pub fn assert_same_pairs(found: &[Pair], expected: &[Pair], context: &str) {
    for (pairs, others, fault) in [(expected, found, "missed"), (found, expected, "false")] {
        let others: BTreeSet<_> = others.iter().map(Pair::rows).collect();
        let odd: Vec<_> = pairs.iter().filter(|pair| !others.contains(&pair.rows())).collect();
        if let Some(first) = odd.first() {
            panic!("{context}: {} {fault} pairs, such as {first:?}", odd.len());
        }
    }
    assert_eq!(found.len(), expected.len(), "{context}: repeated pairs");
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            found.rows() == expected.rows()
                && found.texts == expected.texts
                && (found.cosine - expected.cosine).abs() < 0.51e-6,
            "{context}: found {found:?} in place of {expected:?}"
        );
    }
}

#[must_use = "check the outcome"]
pub struct Outcome {
    command: String,
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let arguments: Vec<_> = command.get_args().map(|a| a.to_string_lossy()).collect();
        Self {
            command: arguments.join(" "),
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        assert_eq!(self.status, Some(0), "{self}");
        self
    }

    /// No data, this status, and one error that has each of these words. Returns the message.
    #[track_caller]
    pub fn fails(&self, status: i32, words: &[&str]) -> &str {
        assert_eq!(self.status, Some(status), "{self}");
        assert_eq!(self.stdout, "", "data beside an error: {self}");
        let errors = self.stderr.lines().filter(|line| line.starts_with("error"));
        assert_eq!(errors.count(), 1, "not one error: {self}");
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?}: {self}");
        }
        &self.stderr
    }

    #[track_caller]
    pub fn stdout(&self) -> &str {
        &self.succeeds().stdout
    }

    /// The summary and the warnings.
    #[track_caller]
    pub fn stderr(&self) -> &str {
        &self.succeeds().stderr
    }

    #[track_caller]
    pub fn records(&self) -> Vec<Record> {
        csv::Reader::from_reader(self.stdout().as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    /// One column of the output.
    pub fn column(&self, name: &str) -> Vec<String> {
        self.records().iter().map(|record| record[name].clone()).collect()
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(self.stdout()).unwrap()
    }

    /// The comparison level that `explain --json` gives a column, and the log-odds that it adds.
    #[track_caller]
    pub fn level(&self, column: &str) -> (String, f64) {
        let json = self.json();
        let part = json["parts"].as_array().unwrap().iter().find(|part| part["part"] == column);
        let part = part.unwrap_or_else(|| panic!("no part {column:?} in {}", json["parts"]));
        (part["signal"].as_str().unwrap().to_owned(), part["log_odds"].as_f64().unwrap())
    }

    #[track_caller]
    pub fn pairs(&self) -> Vec<Pair> {
        self.records().iter().map(Pair::from_record).collect()
    }

    /// The pairs as `left_id-right_id`.
    #[track_caller]
    pub fn id_pairs(&self) -> Vec<String> {
        self.records().iter().map(|record| format!("{}-{}", record["left_id"], record["right_id"])).collect()
    }

    /// The ids in each cluster of `run`, joined by spaces, in the order of the cluster ids.
    #[track_caller]
    pub fn clusters(&self) -> Vec<String> {
        let mut clusters = BTreeMap::<usize, Vec<String>>::new();
        for record in self.records() {
            let cluster = clusters.entry(record["cluster_id"].parse().unwrap());
            cluster.or_default().push(record["id"].clone());
        }
        assert!(clusters.keys().copied().eq(1..=clusters.len()), "cluster ids do not count from 1: {self}");
        clusters.values().map(|ids| ids.join(" ")).collect()
    }

    /// The clusters of more than one row.
    #[track_caller]
    pub fn duplicates(&self) -> Vec<String> {
        let mut clusters = self.clusters();
        clusters.retain(|ids| ids.contains(' '));
        clusters
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`\n-- stdout\n{:.1000}\n-- stderr\n{:.3000}", self.command, self.stdout, self.stderr)
    }
}
