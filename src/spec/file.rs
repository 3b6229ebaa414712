//! A file as a source: its format, and how to read it.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use crate::choice::choices;
use crate::error::{Error, Result};

choices! {
    /// The format of a source's file.
    FileFormat {
        Csv = "csv": "",
        Tsv = "tsv": "",
        JsonLines = "jsonl": "",
        Json = "json": "",
        Parquet = "parquet": "",
        Xlsx = "xlsx": "",
    }
}

/// A file, and what its name and content do not tell.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SourceFile {
    /// `-` is standard input.
    pub path: PathBuf,
    /// Its format.
    pub format: FileFormat,
    /// Whether it is compressed with gzip.
    pub gzipped: bool,
    /// The character between cells. Default: the one in the header.
    pub delimiter: Option<u8>,
    /// The name of its encoding, such as `windows-1252`. Default: UTF-8.
    pub encoding: Option<String>,
    /// The line of its header, counted from 1. The lines above it are skipped.
    pub header_line: Option<u64>,
    /// The sheet of a workbook. Default: the only one with data.
    pub sheet: Option<String>,
}

impl FileFormat {
    const EXTENSIONS: &[(&str, Self)] = &[
        (".csv", Self::Csv),
        (".tsv", Self::Tsv),
        (".jsonl", Self::JsonLines),
        (".ndjson", Self::JsonLines),
        (".json", Self::Json),
        (".parquet", Self::Parquet),
        (".xlsx", Self::Xlsx),
    ];

    /// The format that a file's extension tells, if it tells one.
    pub fn of(path: &Path) -> Option<Self> {
        Some(Self::split(path)?.1)
    }

    /// A file's name without its extensions, its format, and whether it is gzipped.
    fn split(path: &Path) -> Option<(String, Self, bool)> {
        let name = path.file_name()?.to_string_lossy();
        let lower = name.to_ascii_lowercase();
        let unzipped = lower.strip_suffix(".gz");
        Self::EXTENSIONS.iter().find_map(|(extension, format)| {
            let stem = unzipped.unwrap_or(&lower).strip_suffix(extension)?;
            Some((name[..stem.len()].to_owned(), *format, unzipped.is_some()))
        })
    }

    /// The extensions that tell a format, as a list for a message.
    pub fn known_extensions() -> String {
        let extensions: Vec<&str> = Self::EXTENSIONS.iter().map(|(extension, _)| *extension).collect();
        extensions.join(", ")
    }
}

impl SourceFile {
    /// The path that stands for standard input.
    pub const STDIN: &str = "-";

    /// The file, and its name without extensions. `format` is for a file whose name tells none.
    pub(crate) fn at(path: PathBuf, format: Option<FileFormat>) -> Result<(String, Self)> {
        let told = || match path.file_stem()?.to_string_lossy() {
            _ if path == Path::new(Self::STDIN) => Some(("stdin".into(), format.unwrap_or(FileFormat::Csv), false)),
            stem => Some((stem.into_owned(), format?, path.extension().is_some_and(|last| last == "gz"))),
        };
        let (name, format, gzipped) = FileFormat::split(&path).or_else(told).ok_or_else(|| {
            let known = FileFormat::known_extensions();
            Error::usage(format!("{} has none of the extensions {known}, with or without .gz", path.display()))
        })?;
        Ok((name, Self { path, format, gzipped, delimiter: None, encoding: None, header_line: None, sheet: None }))
    }

    /// The standard name of an encoding, which may be given by any of its labels.
    pub fn encoding_name(label: &str) -> Result<&'static str> {
        Self::encoding_of(label).map(Encoding::name)
    }

    pub(crate) fn encoding_of(label: &str) -> Result<&'static Encoding> {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::usage(format!("--encoding does not know {label:?}. Try windows-1252, utf-16le, shift_jis or gbk"))
        })
    }

    /// Whether it is standard input.
    pub fn is_stdin(&self) -> bool {
        self.path == Path::new(Self::STDIN)
    }
}

impl std::fmt::Display for SourceFile {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.is_stdin() { f.write_str("standard input") } else { self.path.display().fmt(f) }
    }
}
