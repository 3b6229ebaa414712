//! Keeps what a job writes from replacing what it reads, or what else it writes.

use std::path::{Path, PathBuf};

use crate::db::Url;
use crate::draft::final_path;
use crate::error::{Error, Result};
use crate::spec::{Location, Source, Spec};

/// The files that a job reads and writes, each with the name by which messages refer to it.
///
/// ```
/// use textjoin::{Files, Source, Spec};
///
/// let spec = Spec::new([Source::file("examples/vendors.csv")?]);
/// assert!(Files::of(&spec).writing("the output", Some("examples/../examples/vendors.csv")).check().is_err());
/// # Ok::<(), textjoin::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Files {
    read: Vec<(String, PathBuf)>,
    written: Vec<(String, PathBuf)>,
}

impl Files {
    /// All that a spec reads.
    pub fn of(spec: &Spec) -> Self {
        Self::default()
            .reading_sources(&spec.sources)
            .reading("--synonyms", spec.synonyms.as_ref())
            .reading("--model", spec.model.as_ref())
            .reading("--brands", spec.brands.as_ref())
            .reading("--overrides", spec.overrides.as_ref())
            .reading_database("the database of --work-url", spec.work_url.as_ref())
            .reading_database("the stored result", spec.url.as_ref())
    }

    /// Adds files that are read. The path `-` is standard input, which may come from a file.
    pub fn reading(mut self, name: &str, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let real = |path: PathBuf| if path == Path::new("-") { "/dev/stdin".into() } else { path };
        self.read.extend(paths.into_iter().map(|path| (name.to_owned(), real(path.into()))));
        self
    }

    /// Adds the files of sources.
    pub fn reading_sources<'a>(self, sources: impl IntoIterator<Item = &'a Source>) -> Self {
        sources.into_iter().fold(self, |files, source| match &source.location {
            Location::File(file) if file.is_stdin() => files.reading(&file.to_string(), [&file.path]),
            Location::File(file) => {
                // A part may be a link to a file outside its folder.
                let parts = file.parts().into_iter().flatten().map(|part| part.path);
                files.reading(&format!("the source {}", source.name), parts.chain([file.path.clone()]))
            }
            _ => files.reading_database(&format!("the database of {}", source.name), source.url()),
        })
    }

    /// Adds an SQLite file with its journals, or the certificates and the key of a connection to a server.
    pub fn reading_database(self, name: &str, url: Option<&Url>) -> Self {
        let of_tls = url.into_iter().flat_map(Url::tls_files);
        self.reading(name, url.into_iter().flat_map(Url::database_files))
            .reading(&format!("a TLS file of {name}"), of_tls)
    }

    /// Adds a file that is written. The path `-` is standard output.
    pub fn writing(mut self, name: &str, path: Option<impl Into<PathBuf>>) -> Self {
        self.written.extend(path.map(|path| (name.to_owned(), path.into())));
        self
    }

    /// Refuses an output that would replace an input or another output, even through a link.
    pub fn check(&self) -> Result<()> {
        for (place, (name, path)) in self.written.iter().enumerate() {
            let mut others = self.read.iter().chain(&self.written[..place]);
            if let Some((other, _)) = others.find(|(_, other)| is_same(path, other)) {
                let path = path.display();
                return Err(Error::usage(format!("{name} {path} would replace {other}. Give {name} another file")));
            }
        }
        Ok(())
    }
}

/// A device such as `/dev/null` may be named twice, since nothing replaces it.
fn is_same(a: &Path, b: &Path) -> bool {
    let stdout = Path::new("-");
    match (a.exists(), b.exists()) {
        _ if a == stdout || b == stdout => a == b,
        // A new file in a folder of parts would be read as one of them.
        _ if b.is_dir() => final_path(a).is_ok_and(|a| b.canonicalize().is_ok_and(|b| a.starts_with(b))),
        (true, true) => a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false),
        (false, false) => final_path(a).is_ok_and(|a| final_path(b).is_ok_and(|b| a == b)),
        _ => false,
    }
}
