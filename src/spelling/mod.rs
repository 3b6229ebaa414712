//! How names are typed and how text is shown, for clients that want to do it as the command does.

mod escape;
mod names;

pub use escape::printable;
pub(crate) use escape::{escape_formula, is_formula, printable_json, unescape_formula};
pub use names::{did_you_mean, quote_name, shell_word, split_names};
