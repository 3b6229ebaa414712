//! Refuses a compressed file that holds far more than its size suggests, before it fills the memory.

use std::io::{self, Read};

use indicatif::HumanBytes;

use crate::error::{Error, Result};
use crate::spec::SourceFile;

/// So much is allowed however small the file is.
const ALWAYS_ALLOWED: u64 = 64 << 20;

/// The most bytes that a file may expand to.
#[derive(Clone, Copy)]
pub(super) struct Expansion<'a> {
    file: &'a SourceFile,
    limit: u64,
}

impl<'a> Expansion<'a> {
    pub(super) fn of(file: &'a SourceFile, bytes: usize) -> Self {
        Self { file, limit: (bytes as u64).saturating_mul(file.max_expansion.into()).saturating_add(ALWAYS_ALLOWED) }
    }

    pub(super) fn limit(self) -> u64 {
        self.limit
    }

    pub(super) fn check(self, bytes: u64) -> Result<()> {
        if bytes <= self.limit {
            return Ok(());
        }
        Err(Error::refused(format!(
            "{} expands to more than {}, which is over {} times its size. If it is meant to, raise --max-expansion",
            self.file,
            HumanBytes(self.limit),
            self.file.max_expansion
        )))
    }

    /// Counts the bytes of a stream as far as the limit, and keeps none. Damage is left for the real reader to report.
    pub(super) fn measure(self, stream: impl Read) -> u64 {
        let most = self.limit.saturating_add(1);
        let mut stream = stream.take(most);
        let _ = io::copy(&mut stream, &mut io::sink());
        most - stream.limit()
    }
}
