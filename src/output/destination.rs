//! Standard output, or a file that appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::{Format, Style};
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::spelling::printable;

/// Standard output, or a file that appears whole or not at all. A file that is replaced keeps its permissions.
///
/// [`Files`](crate::Files) checks that it replaces no input.
#[derive(Debug)]
pub struct Destination(Place);

#[derive(Debug)]
enum Place {
    Stdout,
    /// A file that is written beside `path`, and renamed to `path` when it is complete.
    File {
        path: PathBuf,
    },
    /// A device or a named pipe, which must not be replaced.
    Stream {
        path: PathBuf,
        file: File,
    },
}

impl Destination {
    /// Standard output.
    pub fn stdout() -> Self {
        Self(Place::Stdout)
    }

    /// Checks the path before the work, so that a wrong one costs no time. The temporary file is created only when
    /// there is something to write, so that a killed job leaves none behind. No path, or `-`, is standard output.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Self::stdout());
        };
        let unwritable = |error: io::Error| {
            let cause =
                if error.kind() == io::ErrorKind::NotFound { "not found".to_owned() } else { error.kind().to_string() };
            Error::usage(format!("cannot write {}: {cause}. Check its folder", path.display()))
        };
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return Ok(Self(Place::Stream { path: path.to_owned(), file: File::create(path).map_err(unwritable)? }));
        }
        Draft::of(path).map_err(unwritable)?;
        // The working directory may change while the job runs.
        Ok(Self(Place::File { path: std::path::absolute(path).map_err(unwritable)? }))
    }

    /// How a table is written here: in `format`, else as the file's extension tells, else aligned at a terminal and as
    /// CSV elsewhere.
    pub fn style(&self, format: Option<Format>) -> Result<Style> {
        let path = match &self.0 {
            Place::Stdout => Path::new("-"),
            Place::File { path } | Place::Stream { path, .. } => path,
        };
        let extension = path.extension().and_then(|extension| extension.to_str()).map(str::to_lowercase);
        if let (None, Some(unwritten @ ("json" | "gz"))) = (format, extension.as_deref()) {
            return Err(Error::usage(format!(
                "textjoin writes no .{unwritten} file. End --output in .csv, .tsv, .jsonl, .parquet or .xlsx, or name a --format"
            )));
        }
        let is_for_terminal = self.is_terminal();
        let default = if is_for_terminal { Format::Table } else { Format::Csv };
        let format = format.or_else(|| Format::of_file(path)).unwrap_or(default);
        if matches!(format, Format::Parquet | Format::Xlsx) && is_for_terminal {
            return Err(Error::usage("this --format is not text. Name a file with --output"));
        }
        Ok(Style { is_for_terminal, ..format.into() })
    }

    fn is_terminal(&self) -> bool {
        match &self.0 {
            Place::Stdout => io::stdout().is_terminal(),
            Place::Stream { file, .. } => file.is_terminal(),
            Place::File { .. } => false,
        }
    }

    /// Writes text such as a script. At a terminal, control characters are escaped.
    pub fn write_text(self, text: &str) -> Result<()> {
        if self.is_terminal() {
            return self.write(|out| text.lines().try_for_each(|line| writeln!(out, "{}", printable(line))));
        }
        self.write(|out| out.write_all(text.as_bytes()))
    }

    /// Writes what `content` puts out. If that fails, a file stays as it was.
    pub fn write(self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |target: &mut dyn Write| {
            let mut buffered = BufWriter::with_capacity(1 << 16, target);
            content(&mut buffered)?;
            buffered.flush()
        };
        let (name, written) = match self.0 {
            Place::Stdout => ("the output".into(), fill(&mut io::stdout().lock())),
            Place::Stream { path, mut file } => (path, fill(&mut file)),
            Place::File { path } => {
                let renamed = Draft::of(&path).and_then(|mut draft| fill(draft.file()).and_then(|()| draft.commit()));
                (path, renamed)
            }
        };
        match written.map_err(io::Error::downcast::<Error>) {
            Ok(()) => Ok(()),
            Err(Ok(stopped)) => Err(stopped),
            // The reader has all that it wants, as with `| head`.
            Err(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            Err(Err(error)) if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) => {
                Err(Error::failed(format!(
                    "cannot write {}: the disk is full. Free some space, or write to another disk",
                    name.display()
                )))
            }
            Err(Err(error)) => Err(Error::failed(format!("cannot write {}: {error}", name.display()))),
        }
    }
}
