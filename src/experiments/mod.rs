//! The programs behind the figures in the docs.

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
      prints the F1 of each set when it and its relatives are left out. benches/train runs it";

/// Runs the experiment that the command line names.
pub fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [name, folder] if name == "paper" => paper::run(Path::new(folder)),
        [name, data, generated] if name == "train" => train::run(Path::new(data), Path::new(generated)),
        _ => Err(Error::usage(USAGE)),
    }
}
