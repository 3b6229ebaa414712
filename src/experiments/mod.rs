//! The programs behind the figures in the docs.

mod fit;
mod paper;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

const USAGE: &str = "\
Measures the figures in the docs, and prints them as Markdown.

  experiments paper FOLDER
      Repeats the evaluation of van Bezu et al. on the TV offers in FOLDER, for docs/paper.md
  experiments fit [--brief] FOLDER...
      Fits the weights of msm-plus to the sets of benches/quality.tsv, and prints the tables of docs/msm-plus.md.
      --brief leaves out the other linkages, and what each part adds";

/// Runs the experiment that the command line names.
pub fn main() -> Result<()> {
    let (flags, words): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word == "--brief");
    match &words[..] {
        [name, folder] if name == "paper" => paper::run(Path::new(folder)),
        [name, folders @ ..] if name == "fit" && !folders.is_empty() => {
            fit::run(&folders.iter().map(PathBuf::from).collect::<Vec<_>>(), !flags.is_empty())
        }
        _ => Err(Error::usage(USAGE)),
    }
}
