//! Drives the built binary, on SQLite and on each server whose test URL is set.
//! See `docs/testing.md`.

// This replaces `#[test]` in every module, so that the runner in `harness` finds the tests.
#[macro_use]
extern crate test_attribute;

#[macro_use]
mod harness;
mod aliases;
mod architecture;
mod audit;
mod canonical;
mod cases;
mod cliffs;
mod clustering;
mod columns;
mod compare;
mod config;
mod connecting;
mod errors;
mod eval;
mod explain;
mod exports;
mod files;
mod golden;
mod golden_types;
mod hard_pairs;
mod hosted;
mod in_memory;
mod incremental;
mod init;
mod into;
mod keys;
mod killed;
mod learning;
mod library;
mod look_alikes;
mod lookup;
mod lookup_choice;
mod lookup_records;
mod master_table;
mod meaning;
#[cfg(target_os = "linux")]
mod memory;
mod methods;
mod nearest;
mod nightly;
mod no_flags;
mod oddities;
mod oracle;
mod other_files;
mod outages;
mod overrides;
mod people;
mod plus;
mod privacy;
mod project;
mod promises;
mod properties;
mod report;
mod restored;
mod review;
mod review_equals_run;
mod review_page;
mod row_limits;
mod safety;
mod same_if;
mod saved_files;
mod saved_model;
mod schemas;
mod scores;
mod scoring;
mod screening;
mod scripts;
mod serve;
mod sources;
#[cfg(feature = "spark")]
mod spark;
mod stable_ids;
mod stored_formats;
mod stored_people;
mod surprises;
mod synonyms;
mod type_samples;
mod typed_values;
mod values;
mod walkthrough;
mod within;
mod written_files;

fn main() -> std::process::ExitCode {
    harness::run_tests()
}
