//! A table of results, and its spelling in each format.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, FieldRef, SchemaRef};
use comfy_table::{ContentArrangement, presets};

use super::arrow::Batches;
use super::cell::Slot;
use super::{Cell, Origin, parquet, workbook};
use crate::choice::choices;
use crate::error::Error;
use crate::monitor::Monitor;
use crate::spelling::{escape_formula, printable, printable_json};

choices! {
    /// How a [`Table`] is written.
    Format {
        Table = "table": "",
        Csv = "csv": "",
        Tsv = "tsv": "",
        Jsonl = "jsonl": "",
        Parquet = "parquet": "",
        Xlsx = "xlsx": "",
    }
}

impl Format {
    /// The format that a file's extension tells, if it tells one.
    pub fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "csv" => Some(Self::Csv),
            "tsv" => Some(Self::Tsv),
            "jsonl" | "ndjson" => Some(Self::Jsonl),
            "parquet" => Some(Self::Parquet),
            "xlsx" => Some(Self::Xlsx),
            _ => None,
        }
    }

    /// The most rows that the format holds below its header, if it has a limit.
    pub fn most_rows(self) -> Option<u64> {
        (self == Self::Xlsx).then_some(workbook::MOST_ROWS as u64)
    }
}

/// How a [`Table`] is spelled.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Style {
    /// The format.
    pub format: Format,
    /// In CSV and TSV, puts no `'` before a cell that a spreadsheet would run as a formula.
    pub is_raw: bool,
    /// Escapes what a terminal would take for a command.
    pub is_for_terminal: bool,
    /// Leaves out the header of CSV and TSV, because earlier rows have been written.
    pub(crate) is_continued: bool,
}

impl From<Format> for Style {
    fn from(format: Format) -> Self {
        Self { format, is_raw: false, is_for_terminal: false, is_continued: false }
    }
}

impl Style {
    /// Returns whether the cell was escaped as a formula.
    fn write_field(self, writer: &mut csv::Writer<impl Write>, cell: &str) -> csv::Result<bool> {
        let cell = if self.is_raw { cell.into() } else { escape_formula(cell) };
        writer.write_field(if self.is_for_terminal { printable(&cell) } else { Cow::from(&*cell) }.as_bytes())?;
        Ok(matches!(cell, Cow::Owned(_)))
    }

    fn write_json(self, out: &mut dyn Write, text: &str) -> io::Result<()> {
        if self.is_for_terminal {
            return out.write_all(printable_json(&serde_json::to_string(text)?).as_bytes());
        }
        Ok(serde_json::to_writer(out, text)?)
    }
}

/// A result under the columns that the command writes. It iterates over its rows, which are made as they are needed.
pub struct Table<'a> {
    columns: Vec<String>,
    /// For each column, the type that it gets if it has no value.
    pub(super) declared: Vec<Option<FieldRef>>,
    pub(super) rows: Box<dyn Iterator<Item = Vec<Slot<'a>>> + 'a>,
}

impl<'a> Table<'a> {
    /// A table of values that textjoin has made.
    pub(super) fn new(columns: Vec<String>, rows: impl Iterator<Item = Vec<Cell<'a>>> + 'a) -> Self {
        let declared = columns.iter().map(|name| own_field(name)).collect();
        Self::of_slots(columns, declared, rows.map(|cells| cells.into_iter().map(Slot::Own).collect()))
    }

    pub(super) fn of_slots(
        columns: Vec<String>,
        declared: Vec<Option<FieldRef>>,
        rows: impl Iterator<Item = Vec<Slot<'a>>> + 'a,
    ) -> Self {
        Self { columns, declared, rows: Box::new(rows) }
    }

    /// The rows as Arrow batches. Ids and kept columns have the types that they had in their source. Where the sources
    /// differ, a column has a type that holds every value exactly, or else it is text.
    pub fn into_arrow(self) -> Result<(SchemaRef, Vec<RecordBatch>), Error> {
        let batches =
            Batches::new(&self.columns, &self.declared, self.rows.map(Ok::<_, Error>), |of| Some(of.clone()))?;
        let all = batches.iter().collect::<Result<_, _>>();
        Ok((batches.schema, all.map_err(|error| Error::failed(format!("cannot hand over the result: {error}")))?))
    }

    /// For each row, where each of its ids and kept values is in a source of [Arrow batches](crate::Source::arrow).
    /// With them a client can put back values that Arrow cannot hold.
    pub fn origins(self) -> impl Iterator<Item = Vec<Option<Origin<'a>>>> {
        self.rows.map(|row| row.into_iter().map(Slot::origin).collect())
    }

    /// The names of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Writes the header and all rows. If the monitor stops the job, the error holds an [`Error`](crate::Error).
    pub fn write(self, out: &mut dyn Write, style: impl Into<Style>, monitor: &Monitor) -> io::Result<()> {
        let writer = Writer { out, style: style.into(), header: self.columns, monitor };
        let rows = self.rows.map(|row| monitor.check().map(|()| row).map_err(io::Error::other));
        let write = || match writer.style.format {
            Format::Csv => writer.delimited(b',', rows),
            Format::Tsv => writer.delimited(b'\t', rows),
            Format::Jsonl => writer.json_lines(rows),
            Format::Table => writer.aligned(rows),
            Format::Parquet => {
                parquet::write(&Batches::new(&writer.header, &self.declared, rows, parquet::storable)?, writer.out)
            }
            Format::Xlsx => {
                let rows: Vec<_> = rows.take(workbook::MOST_ROWS + 1).collect::<io::Result<_>>()?;
                workbook::write(&writer.header, &rows, writer.out)
            }
        };
        monitor.step("write", || Ok(write())).map_err(io::Error::other)?
    }
}

impl<'a> Iterator for Table<'a> {
    type Item = Vec<Cell<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.rows.next()?.into_iter().map(Slot::cell).collect())
    }
}

/// The type of one of textjoin's own columns, for when it has no value to tell by.
pub(super) fn own_field(name: &str) -> Option<FieldRef> {
    let data_type = match name.rsplit('_').next()? {
        "score" | "cosine" | "confidence" => DataType::Float64,
        "size" | "rank" | "record" | "sample" | "pairs" => DataType::Int64,
        _ if name == "cluster_id" => DataType::Int64,
        _ => return None,
    };
    Some(Field::new(name, data_type, true).into())
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    style: Style,
    header: Vec<String>,
    monitor: &'a Monitor,
}

impl Writer<'_> {
    fn delimited<'c>(self, delimiter: u8, rows: impl Iterator<Item = io::Result<Vec<Slot<'c>>>>) -> io::Result<()> {
        let unwrapped = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        };
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(self.out);
        if !self.style.is_continued {
            for name in &self.header {
                self.style.write_field(&mut writer, name).map_err(unwrapped)?;
            }
            writer.write_record(None::<&[u8]>).map_err(unwrapped)?;
        }
        let mut escaped = 0;
        for row in rows {
            for cell in row?.into_iter().map(Slot::cell) {
                escaped += u64::from(self.style.write_field(&mut writer, &cell.text()).map_err(unwrapped)?);
            }
            writer.write_record(None::<&[u8]>).map_err(unwrapped)?;
        }
        if escaped > 0 {
            self.monitor.warn(format!(
                "{} cell(s) that a spreadsheet would run as a formula got a ' before them, which textjoin takes off \
                 when it reads the file. --raw writes them as they are",
                indicatif::HumanCount(escaped)
            ));
        }
        writer.flush()
    }

    fn json_lines<'c>(self, rows: impl Iterator<Item = io::Result<Vec<Slot<'c>>>>) -> io::Result<()> {
        for row in rows {
            for (index, (name, cell)) in self.header.iter().zip(row?).enumerate() {
                self.out.write_all(if index == 0 { b"{" } else { b"," })?;
                self.style.write_json(self.out, name)?;
                self.out.write_all(b":")?;
                match cell.cell() {
                    Cell::Text(text) => self.style.write_json(self.out, text)?,
                    Cell::Blank => self.out.write_all(b"null")?,
                    number => self.out.write_all(number.text().as_bytes())?,
                }
            }
            self.out.write_all(b"}\n")?;
        }
        Ok(())
    }

    fn aligned<'c>(self, rows: impl Iterator<Item = io::Result<Vec<Slot<'c>>>>) -> io::Result<()> {
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::UTF8_BORDERS_ONLY).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_header(self.header.iter().map(|name| printable(name)));
        for row in rows {
            table.add_row(row?.iter().map(|cell| printable(&cell.cell().text()).into_owned()));
        }
        writeln!(self.out, "{}", table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_format_hands_a_terminal_a_command() {
        let text = "a\x1b[2J\u{9b}\x7f\r\u{202e}b";
        for format in [Format::Table, Format::Csv, Format::Tsv, Format::Jsonl] {
            let mut out = Vec::new();
            let style = Style { is_raw: true, is_for_terminal: true, ..format.into() };
            let rows = std::iter::once(vec![Cell::Text(text)]);
            Table::new(vec![text.to_owned()], rows).write(&mut out, style, &Monitor::default()).unwrap();
            let shown = String::from_utf8(out).unwrap();
            assert!(!shown.contains(['\x1b', '\u{9b}', '\x7f', '\r', '\u{202e}']), "{shown:?}");
            if format == Format::Jsonl {
                assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap()[text], text);
            }
        }
    }
}
