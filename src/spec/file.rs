//! A file as a source: its format, and how to read it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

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

choices! {
    /// How a cell of CSV or TSV holds a delimiter, a line break or a quote.
    Quoting {
        Quotes = "quotes": "Quotes around the cell, and a quote inside doubled",
        None = "none": "It holds none of the first two, and quotes and backslashes are text",
        Backslash = "backslash": "Escapes such as \\t and \\N, as Postgres's COPY and mysql --batch write them",
        Spark = "spark": "Quotes around the cell, and a backslash before a quote inside",
    }
}

/// The names of Python's codecs that the Encoding Standard lacks.
const PYTHON_ENCODINGS: [(&str, &str); 7] = [
    ("utf8sig", "utf-8"),
    ("cp932", "shift_jis"),
    ("cp936", "gbk"),
    ("cp949", "euc-kr"),
    ("cp950", "big5"),
    ("cp874", "windows-874"),
    ("macroman", "macintosh"),
];

/// A file or a folder of parts, and what its name and content do not tell.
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
    /// How its cells are quoted. Default: with quotes, and a file that may be meant otherwise is refused.
    pub quoting: Option<Quoting>,
    /// How many times its own size a compressed file may hold, beyond the first 64 MB. Default: 100.
    pub max_expansion: u32,
    /// The bytes of a pipe that has been read to choose its columns, and cannot be read again.
    pub(crate) bytes: Option<Arc<[u8]>>,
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
    /// The default of [`max_expansion`](Self::max_expansion).
    pub const MAX_EXPANSION: u32 = 100;

    /// The file, and its name without extensions. `format` is for a file whose name tells none.
    pub(crate) fn at(path: PathBuf, format: Option<FileFormat>) -> Result<(String, Self)> {
        if path.is_dir() {
            let (_, first) = Self::at(parts_of(&path)?.swap_remove(0), format)?;
            let name = FileFormat::split(&path).map(|(name, ..)| name);
            let name = name.or_else(|| Some(path.canonicalize().ok()?.file_name()?.to_string_lossy().into_owned()));
            return Ok((name.unwrap_or_default(), Self { path, ..first }));
        }
        let told = || match path.file_stem()?.to_string_lossy() {
            _ if path == Path::new(Self::STDIN) => Some(("stdin".into(), format.unwrap_or(FileFormat::Csv), false)),
            stem => Some((stem.into_owned(), format?, path.extension().is_some_and(|last| last == "gz"))),
        };
        let (name, format, gzipped) = FileFormat::split(&path).or_else(told).ok_or_else(|| {
            let known = FileFormat::known_extensions();
            Error::usage(format!("{} has none of the extensions {known}, with or without .gz", path.display()))
        })?;
        let (delimiter, encoding, header_line, sheet, quoting, bytes) = Default::default();
        let max_expansion = Self::MAX_EXPANSION;
        Ok((
            name,
            Self { path, format, gzipped, delimiter, encoding, header_line, sheet, quoting, max_expansion, bytes },
        ))
    }

    /// The files of a folder, each with the folder's options.
    pub(crate) fn parts(&self) -> Result<Vec<Self>> {
        let part = |path| {
            let (_, Self { path, format, gzipped, .. }) = Self::at(path, Some(self.format))?;
            if format != self.format {
                return Err(Error::usage(format!(
                    "{} is not of the format of the other parts. Move it",
                    path.display()
                )));
            }
            Ok(Self { path, gzipped, ..self.clone() })
        };
        parts_of(&self.path)?.into_iter().map(part).collect()
    }

    /// The standard name of an encoding, which may be given by any of its labels.
    pub fn encoding_name(label: &str) -> Result<&'static str> {
        Self::encoding_of(label).map(Encoding::name)
    }

    pub(crate) fn encoding_of(label: &str) -> Result<&'static Encoding> {
        let bare = label.to_lowercase().replace(['-', '_'], "");
        let of_python = PYTHON_ENCODINGS.iter().find(|(python, _)| *python == bare).map(|(_, name)| (*name).to_owned());
        let hyphened = label.replace('_', "-");
        let mut spellings = [label.to_owned(), bare.replace("utf16", "utf-16"), hyphened].into_iter().chain(of_python);
        spellings.find_map(|label| Encoding::for_label_no_replacement(label.as_bytes())).ok_or_else(|| {
            Error::usage(format!("--encoding does not know {label:?}. Try windows-1252, utf-16le, shift_jis or gbk"))
        })
    }

    /// Whether it is standard input.
    pub fn is_stdin(&self) -> bool {
        self.path == Path::new(Self::STDIN)
    }
}

/// The files in a folder and below it, in order. Spark and Hive mark what is no data with a leading `_` or `.`.
fn parts_of(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut unread, mut parts) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = unread.pop() {
        let unreadable = |error| Error::failed(format!("cannot read {}: {error}", folder.display()));
        for entry in folder.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            match entry.file_name().to_string_lossy() {
                name if name == "_delta_log" => {
                    return Err(Error::usage(format!(
                        "{} is a Delta table, whose parts include deleted rows. Export it as plain Parquet",
                        folder.display()
                    )));
                }
                name if name.starts_with(['_', '.']) => {}
                _ if entry.file_type().map_err(unreadable)?.is_dir() => unread.push(entry.path()),
                _ => parts.push(entry.path()),
            }
        }
    }
    parts.sort();
    if parts.is_empty() {
        return Err(Error::usage(format!("the folder {} has no files. Check the path", folder.display())));
    }
    Ok(parts)
}

impl std::fmt::Display for SourceFile {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.is_stdin() { f.write_str("standard input") } else { self.path.display().fmt(f) }
    }
}
