//! A folder of its own for each test to run the binary in.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use assert_cmd::Command;
use tempfile::TempDir;

use super::{Outcome, Running, Table};

/// Ends a command that hangs. It is not a promise of speed.
const PATIENCE: Duration = Duration::from_secs(300);

/// The binary under test: the one in `TEXTJOIN_TEST_BINARY`, or else the one that cargo has built for the suite.
pub fn binary() -> &'static str {
    static NAMED: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("TEXTJOIN_TEST_BINARY").ok());
    NAMED.as_deref().unwrap_or(env!("CARGO_BIN_EXE_textjoin"))
}

/// A working folder, and a `TMPDIR` that must be empty when the test ends.
pub struct Sandbox {
    work: TempDir,
    tmp: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { work: TempDir::new().unwrap(), tmp: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.work.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `NAME.csv`.
    pub fn load(&self, name: &str, table: &Table) {
        self.write(&format!("{name}.csv"), table.delimited(b','));
    }

    /// A command that runs here, and cannot see the developer's own database.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.work.path())
            .env_remove("DATABASE_URL")
            .env_remove("SQLITE_TMPDIR")
            .env("TMPDIR", self.tmp.path())
            .timeout(PATIENCE);
        command
    }

    /// Starts the binary, and does not wait for it.
    pub fn start(&self, arguments: &str) -> Running {
        self.start_with_env(arguments, &[])
    }

    pub fn start_with_env(&self, arguments: &str, variables: &[(&str, &str)]) -> Running {
        let mut command = std::process::Command::new(binary());
        command.args(shlex::split(arguments).expect("balanced quotes")).current_dir(self.work.path());
        Running::of(command.env_remove("DATABASE_URL").env("TMPDIR", self.tmp.path()).envs(variables.iter().copied()))
    }

    /// Runs the binary with these arguments, split as a shell would.
    pub fn textjoin(&self, arguments: &str) -> Outcome {
        self.textjoin_with_env(arguments, &[])
    }

    pub fn textjoin_with_env(&self, arguments: &str, variables: &[(&str, &str)]) -> Outcome {
        Outcome::of(
            self.command(binary())
                .args(shlex::split(arguments).expect("balanced quotes"))
                .envs(variables.iter().copied()),
        )
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let left = files_in(self.tmp.path());
            assert!(left.is_empty(), "left in TMPDIR: {left:?}");
        }
    }
}

pub(super) fn files_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect()
}
