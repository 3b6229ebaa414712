//! A file that is written beside its place, and so appears there whole or not at all.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// It is removed unless it is committed.
pub(crate) struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    /// An empty file that nobody can read who could not read the one that it is to replace.
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        let target = final_path(path)?;
        let replaced = target.metadata().ok();
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        // Whoever opened the draft before its mode was set could go on reading it.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if replaced.is_some() { 0o600 } else { 0o666 });
        let folder = target.parent().unwrap_or(&target);
        let file = tempfile::Builder::new().prefix(".textjoin-").make_in(folder, |draft| options.open(draft))?;
        replaced.map_or(Ok(()), |replaced| copy_access(&replaced, file.as_file()))?;
        Ok(Self { file, target })
    }

    pub(crate) fn file(&mut self) -> &mut File {
        self.file.as_file_mut()
    }

    pub(crate) fn folder(&self) -> &Path {
        self.target.parent().unwrap_or(&self.target)
    }

    pub(crate) fn commit(self) -> io::Result<()> {
        self.file.as_file().sync_data()?;
        self.file.persist(self.target).map(drop).map_err(|error| error.error)
    }
}

#[cfg(unix)]
fn copy_access(replaced: &Metadata, draft: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    // Only root may give a file away, and others may give it only to a group of their own.
    let _ = fchown(draft, Some(replaced.uid()), Some(replaced.gid()))
        .or_else(|_| fchown(draft, None, Some(replaced.gid())));
    let mut mode = replaced.mode();
    if draft.metadata()?.gid() != replaced.gid() {
        // Another group gets no right that everyone did not have.
        mode &= !0o070 | (mode & 0o007) << 3;
    }
    draft.set_permissions(PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn copy_access(replaced: &Metadata, draft: &File) -> io::Result<()> {
    draft.set_permissions(replaced.permissions())
}

/// The file that writing to `path` makes. Through a symbolic link, its target is written and the link stays.
pub(crate) fn final_path(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        // A cycle of links is another error, so the recursion ends.
        Err(missing) if missing.kind() == io::ErrorKind::NotFound => {
            let path = std::path::absolute(path)?;
            let (folder, name) = path.parent().zip(path.file_name()).ok_or(missing)?;
            match path.read_link() {
                Ok(target) => final_path(&folder.join(target)),
                Err(_) => Ok(folder.canonicalize()?.join(name)),
            }
        }
        found => found,
    }
}
