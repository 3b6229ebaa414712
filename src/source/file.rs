//! Fetches a file's bytes, and hands them to the reader of its format.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use super::expansion::Expansion;
use super::{Sheet, Sought};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::spec::{FileFormat, Location, Quoting, Source, SourceFile};
use crate::spelling::is_formula;

impl SourceFile {
    fn fetch(&self, monitor: &Monitor) -> Result<Vec<u8>> {
        match &self.bytes {
            Some(bytes) => Ok(bytes.to_vec()),
            None if self.is_stdin() => stdin(monitor),
            None => read_all(open(&self.path)?, self),
        }
    }

    /// Lets a pipe be read more than once.
    pub(crate) fn hold_pipe(&mut self, monitor: &Monitor) -> Result<()> {
        if self.is_stdin() || !self.path.is_file() && !self.path.is_dir() {
            self.bytes = Some(self.fetch(monitor)?.into());
        }
        Ok(())
    }
}

impl Sheet {
    pub(crate) fn of_source(source: &Source, sought: &Sought, monitor: &Monitor) -> Result<Self> {
        match &source.location {
            Location::File(file) => Self::read(file, sought, monitor),
            Location::Memory { columns, rows } => Self::of_memory(&source.name, columns, rows),
            Location::Arrow { schema, batches } => Self::of_batches(&source.name, schema, batches, sought),
            Location::Table { .. } => Err(Error::usage("a table is not looked up. Give a file, or rows in memory")),
        }
    }

    pub(super) fn read(source: &SourceFile, sought: &Sought, monitor: &Monitor) -> Result<Self> {
        if source.path.is_dir() {
            return Self::of_folder(source, sought, monitor);
        }
        let encoding = source.encoding.as_deref().map(SourceFile::encoding_of).transpose()?;
        let mut bytes = source.fetch(monitor)?;
        let expansion = Expansion::of(source, bytes.len());
        if source.gzipped {
            expansion.check(expansion.measure(MultiGzDecoder::new(&bytes[..])))?;
            bytes = read_all(MultiGzDecoder::new(&bytes[..]), source)?;
        }
        monitor.check()?;
        let text =
            |bytes| decode(bytes, encoding, source, ", or name a source's encoding, as in --encoding windows-1252");
        let mut sheet = Self::new(source);
        match source.format {
            FileFormat::Csv => sheet.add_delimited(text(bytes)?, b',', source, sought),
            FileFormat::Tsv => sheet.add_delimited(text(bytes)?, b'\t', source, sought),
            FileFormat::JsonLines => sheet.add_json_lines(&text(bytes)?),
            FileFormat::Json => sheet.add_json(&text(bytes)?),
            FileFormat::Parquet => sheet.add_parquet(bytes, sought, expansion),
            FileFormat::Xlsx => sheet.add_workbook(bytes, source, sought, expansion),
        }?;
        Ok(sheet)
    }

    /// Reads a file that is not a source, such as labels, in the format that its extension indicates.
    pub(crate) fn of_path(path: &Path, monitor: &Monitor) -> Result<Self> {
        Self::read(&SourceFile::at(path.to_owned(), None)?.1, &Sought::default(), monitor)
    }

    /// Reads a file that textjoin wrote. Saved verdicts may have a `'` before any id that starts with a sign.
    pub(crate) fn of_result(path: &Path, monitor: &Monitor) -> Result<Self> {
        let file = SourceFile { quoting: Some(Quoting::Quotes), ..SourceFile::at(path.to_owned(), None)?.1 };
        let written = Self::read(&file, &Sought::default(), monitor)?;
        if !matches!(file.format, FileFormat::Csv | FileFormat::Tsv) {
            return Ok(written);
        }
        let mut sheet = Self::new(&file);
        for row in 0..written.len() {
            let cells = (0..written.header.len()).map(|column| written.cell(row, column).unwrap_or_default());
            sheet.push_row(
                written.line(row),
                cells.map(|cell| {
                    cell.strip_prefix('\'').filter(|id| id.starts_with(['+', '-']) && !is_formula(id)).unwrap_or(cell)
                }),
            );
        }
        sheet.header = written.header;
        Ok(sheet)
    }
}

/// Reads a small text file, such as the config or a list of brands.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    decode(read_all(open(path)?, path.display())?, None, path.display(), "")
}

pub(crate) fn read_stdin(monitor: &Monitor) -> Result<String> {
    decode(stdin(monitor)?, None, "standard input", "")
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::usage(format!("there is no file {}. Check the path", path.display())),
        _ => Error::failed(format!("cannot open {}: {error}", path.display())),
    })
}

fn read_all(mut reader: impl Read, name: impl std::fmt::Display) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map_err(|error| Error::failed(format!("cannot read {name}: {error}")))?;
    Ok(bytes)
}

/// Reads standard input on a thread of its own, so that a job that waits for input can still be stopped.
fn stdin(monitor: &Monitor) -> Result<Vec<u8>> {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(read_all(io::stdin(), "standard input")));
    loop {
        match receiver.recv_timeout(std::time::Duration::from_millis(100)) {
            Ok(bytes) => return bytes,
            Err(_) => monitor.check()?,
        }
    }
}

/// Decodes a file. A byte-order mark takes precedence over `encoding`, and invalid bytes are an error.
fn decode(
    bytes: Vec<u8>,
    encoding: Option<&'static Encoding>,
    name: impl std::fmt::Display,
    other_remedy: &str,
) -> Result<String> {
    let (text, used, is_malformed) = encoding.unwrap_or(UTF_8).decode(&bytes);
    // UTF-16 without a byte-order mark is valid UTF-8, but has a NUL beside each letter.
    let has_nul_first = text.bytes().take(2).any(|byte| byte == 0);
    if is_malformed || has_nul_first {
        let line = text[..text.find(['\u{fffd}', '\0']).unwrap_or_default()].split('\n').count();
        return Err(Error::failed(format!(
            "{name}, line {line}: this is not {}. Save the file as UTF-8{other_remedy}",
            used.name()
        )));
    }
    Ok(text.into_owned())
}
