//! The programs behind the figures in the docs.

mod fit;
mod paper;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

const USAGE: &str = "\
Measures the figures in the docs, and prints them as Markdown.

  experiments paper FOLDER
      Repeats the evaluation of van Bezu et al. on the TV offers in FOLDER, for docs/paper.md
  experiments fit FOLDER...
      Fits the weights of msm-plus's title model to the sets of benches/quality.tsv, and prints the F1 of each set
      when it is left out, for docs/accuracy.md";

/// Runs the experiment that the command line names.
pub fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [name, folder] if name == "paper" => paper::run(Path::new(folder)),
        [name, folders @ ..] if name == "fit" && !folders.is_empty() => {
            fit::run(&folders.iter().map(PathBuf::from).collect::<Vec<_>>())
        }
        _ => Err(Error::usage(USAGE)),
    }
}
