//! Enforces the limits on the size of a row.

use indicatif::HumanCount;

use super::Row;
use crate::error::{Error, Result};
use crate::spec::RowLimits;

/// The limit that a row exceeds.
#[derive(Debug)]
pub(super) enum Excess {
    Length { characters: usize, of: String },
    Attributes,
    Aliases,
    Depth { levels: usize, of: String },
}

impl RowLimits {
    pub(super) fn check_length(&self, text: &str, of: &str) -> Result<(), Excess> {
        match text.chars().count() {
            characters if characters > self.max_text_length => Err(Excess::Length { characters, of: of.to_owned() }),
            _ => Ok(()),
        }
    }

    /// Refuses the job, or under `--skip-oversized` leaves the row unmatched.
    pub(super) fn enforce(&self, row: &mut Row, excess: Excess) -> Result<()> {
        if self.skip_oversized {
            (row.is_oversized, row.block, row.attributes, row.aliases) =
                (true, None, Default::default(), Box::default());
            return Ok(());
        }
        let count = |count: usize| HumanCount(count as u64);
        let (fault, limit, flag) = match excess {
            Excess::Length { characters, of } => {
                (format!("{} characters in its {of}", count(characters)), self.max_text_length, "--max-text-length")
            }
            Excess::Attributes => ("too many attributes".to_owned(), self.max_attributes, "--max-attributes"),
            Excess::Aliases => ("too many aliases".to_owned(), self.max_attributes, "--max-attributes"),
            Excess::Depth { levels, of } => (
                format!("{} levels of JSON in its {of}", count(levels)),
                self.max_json_depth.into(),
                "--max-json-depth",
            ),
        };
        Err(Error::refused(format!(
            "the row with the id {} has {fault}, and the limit is {}. \
             Raise {flag}, or leave such rows unmatched with --skip-oversized",
            row.id,
            count(limit)
        )))
    }
}
