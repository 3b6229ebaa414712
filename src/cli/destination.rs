//! Standard output, or a file that appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use textjoin::Error;
use textjoin::spelling::printable;

use super::{Result, failed, usage};

pub(super) enum Destination {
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
    /// Checks the path before the work, so that a wrong one costs no time. The temporary file is created only when
    /// there is something to write, so that a killed job leaves none behind.
    pub(super) fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Self::Stdout);
        };
        let unwritable = |error: io::Error| {
            let cause =
                if error.kind() == io::ErrorKind::NotFound { "not found".to_owned() } else { error.kind().to_string() };
            usage(format!("cannot write {}: {cause}. Check its folder", path.display()))
        };
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return Ok(Self::Stream { path: path.to_owned(), file: File::create(path).map_err(unwritable)? });
        }
        let path = final_path(path).map_err(unwritable)?;
        draft_of(&path).map_err(unwritable)?;
        Ok(Self::File { path })
    }

    pub(super) fn is_terminal(&self) -> bool {
        match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stream { file, .. } => file.is_terminal(),
            Self::File { .. } => false,
        }
    }

    /// Writes text such as a script. At a terminal, control characters are escaped.
    pub(super) fn write_text(self, text: &str) -> Result<()> {
        if self.is_terminal() {
            return self.write(|out| text.lines().try_for_each(|line| writeln!(out, "{}", printable(line))));
        }
        self.write(|out| out.write_all(text.as_bytes()))
    }

    pub(super) fn write(self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |target: &mut dyn Write| {
            let mut buffered = BufWriter::with_capacity(1 << 16, target);
            content(&mut buffered)?;
            buffered.flush()
        };
        let (name, written) = match self {
            Self::Stdout => ("the output".into(), fill(&mut io::stdout().lock())),
            Self::Stream { path, mut file } => (path, fill(&mut file)),
            Self::File { path } => {
                let renamed = draft_of(&path).and_then(|mut draft| {
                    fill(draft.as_file_mut())?;
                    draft.as_file().sync_data()?;
                    draft.persist(&path).map(drop).map_err(|error| error.error)
                });
                (path, renamed)
            }
        };
        match written.map_err(io::Error::downcast::<Error>) {
            Ok(()) => Ok(()),
            Err(Ok(stopped)) => Err(stopped),
            // The reader has all that it wants, as with `| head`.
            Err(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            Err(Err(error)) if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) => {
                Err(failed(format!(
                    "cannot write {}: the disk is full. Free some space, or write to another disk",
                    name.display()
                )))
            }
            Err(Err(error)) => Err(failed(format!("cannot write {}: {error}", name.display()))),
        }
    }
}

/// The file that writing to `path` makes. Through a symbolic link, its target is replaced and the link stays.
pub(super) fn final_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|missing| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(missing)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    let create = |draft: &Path| File::create_new(draft);
    let draft = tempfile::Builder::new().prefix(".textjoin-").make_in(path.parent().unwrap_or(path), create)?;
    if let Ok(existing) = path.metadata() {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    Ok(draft)
}
