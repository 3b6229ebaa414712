//! How scratch tables and folders are named and marked, so that `textjoin clean` can find those of dead runs.

use std::fs::File;
use std::path::PathBuf;
use std::{fmt, io};

use tempfile::TempDir;

use super::Dialect;

/// A scratch table's comment is this text and its own name, so that a user's copy of one is not mistaken for ours.
pub(super) const MARK: &str = "textjoin scratch table ";
pub(super) const FOLDER_PREFIX: &str = "textjoin-";

/// The file in a scratch folder that a live run keeps locked.
pub(super) const FOLDER_CLAIM: &str = "textjoin.claim";

/// The 31 random bits that identify a run in the names of its tables and locks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RunId(u32);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "textjoin_{:08x}", self.0)
    }
}

impl RunId {
    pub(super) fn of_table(name: &str) -> Option<Self> {
        u32::from_str_radix(name.strip_prefix("textjoin_")?.get(..8)?, 16).ok().filter(|id| id >> 31 == 0).map(Self)
    }

    pub(super) fn number(self) -> u32 {
        self.0
    }
}

/// The names of one run's scratch tables.
#[derive(Debug, Clone)]
pub(crate) struct ScratchNames {
    pub(super) run: RunId,
    /// The quoted schema and a dot, or nothing for the default schema.
    schema: String,
}

impl ScratchNames {
    pub(crate) fn new(dialect: Dialect, schema: Option<&str>) -> Self {
        let schema = schema.map_or_else(String::new, |schema| dialect.quote(schema) + ".");
        Self { run: RunId(fastrand::u32(..) >> 1), schema }
    }

    /// The names of the same run in another schema.
    pub(super) fn within(&self, dialect: Dialect, schema: Option<&str>) -> Self {
        Self { run: self.run, ..Self::new(dialect, schema) }
    }

    pub(crate) fn table(&self, relation: &str) -> String {
        format!("{}{}_{relation}", self.schema, self.run)
    }
}

/// A temporary folder with an empty database file. These will hold the user's texts, so only their owner may read them.
/// The folder is deleted when it is dropped.
pub(crate) struct ScratchFolder {
    pub database: PathBuf,
    _folder: TempDir,
    _claim: File,
}

impl ScratchFolder {
    pub(crate) fn create() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        // On Windows each user has a temporary folder of their own.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(FOLDER_PREFIX).tempdir()?;
        let private_file = || tempfile::NamedTempFile::new_in(&folder);

        // The claim gets its name only once it is locked, so that `clean` never finds that of a live run unlocked.
        let claim = private_file()?;
        claim.as_file().lock()?;
        let claim = claim.persist(folder.path().join(FOLDER_CLAIM))?;

        // SQLite would make a file that all may read. It gives a journal the permissions of its database.
        let database = folder.path().join("scratch.db");
        private_file()?.persist(&database)?;
        Ok(Self { database, _folder: folder, _claim: claim })
    }
}
