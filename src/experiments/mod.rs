//! The programs behind the figures in the docs.

mod audit;
mod paper;
mod train;

use std::path::Path;

use crate::error::{Error, Result};

const USAGE: &str = "\
Measures the figures in the docs, and prints them as Markdown.

  experiments paper FOLDER
      Repeats the evaluation of van Bezu et al. on the TV offers in FOLDER, for docs/paper.md
  experiments train DATA_FOLDER GENERATED_FOLDER
      Trains msm-plus on the sets that benches/quality.tsv and GENERATED_FOLDER/sets.tsv list, rewrites its weights, and
      prints the F1 of each set when it and its relatives are left out. benches/train runs it
  experiments meaning DATA_FOLDER GENERATED_FOLDER
      Does the same for the network of --meaning, on the sets that GENERATED_FOLDER/sets.tsv lists
  experiments audit DATA_FOLDER
      Simulates audits of the sets that benches/quality.tsv lists, for docs/audit.md";

/// The job of a line of `benches/quality.tsv`, whose `arguments` start with files of `folder`.
fn spec_of(folder: &Path, arguments: &str) -> Result<crate::spec::Spec> {
    let (files, flags) = arguments.split_once(" --").unwrap_or((arguments, ""));
    let paths = files.split(' ').map(|file| format!("'{}' ", folder.join(file).display()));
    crate::cli::spec_of(&format!("{}--{flags}", paths.collect::<String>()))
}

/// Runs the experiment that the command line names.
pub fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [name, folder] if name == "paper" => paper::run(Path::new(folder)),
        [name, data, generated] if name == "train" => train::run(Path::new(data), Path::new(generated)),
        [name, data, generated] if name == "meaning" => train::run_meaning(Path::new(data), Path::new(generated)),
        [name, data] if name == "audit" => audit::run(Path::new(data)),
        _ => Err(Error::usage(USAGE)),
    }
}
