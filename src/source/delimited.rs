//! Reads CSV and TSV as spreadsheets and people write them.

use super::header::{TOP_ROWS, TopLine, find_header, skip_to};
use super::quoting;
use super::{Sheet, Sought};
use crate::error::Result;
use crate::spec::{Quoting, SourceFile};
use crate::spelling::unescape_formula;

const DELIMITERS: [u8; 4] = *b",;\t|";

impl Sheet {
    /// `usual` is the format's default delimiter: a comma for CSV and a tab for TSV.
    pub(super) fn add_delimited(
        &mut self,
        mut text: String,
        usual: u8,
        options: &SourceFile,
        sought: &Sought,
    ) -> Result<()> {
        if !text.contains('\n') {
            text = text.replace('\r', "\n");
        }
        let announced = announced_delimiter(&text);
        let given = SourceFile { delimiter: options.delimiter.or(announced), ..options.clone() };
        let from_line = |line: u64| &text[text.split_inclusive('\n').take(line as usize - 1).map(str::len).sum()..];
        let start = options.header_line.unwrap_or(1).max(1 + u64::from(announced.is_some()));
        let options = &self.locate_table(from_line(start), start, usual, given, sought);
        let first_line = options.header_line.unwrap_or(1).max(start);
        let text = from_line(first_line);
        let (line, header) = (first_line..).zip(text.lines()).find(|(_, line)| !is_blank(line)).unwrap_or_default();
        let delimiter = match options.delimiter {
            Some(delimiter) => delimiter,
            None => self.delimiter_of(line, header, text, usual)?,
        };
        let mut later_names = header.split(char::from(delimiter)).skip(1).peekable();
        if options.quoting == Some(Quoting::Backslash) {
            self.add_escaped_records(text, delimiter, first_line)?;
        } else if later_names.peek().is_some() && later_names.all(|name| name.starts_with(' ')) {
            self.add_records(&without_padding(text, delimiter.into()), delimiter, options.quoting, first_line)?;
        } else {
            self.add_records(text, delimiter, options.quoting, first_line)?;
        }
        self.refuse_missing_header(options)?;
        self.refuse_hidden_table(options)?;
        self.refuse_title(options)
    }

    /// Completes the options by the delimiter and the line with which a header has the names that are sought.
    fn locate_table(
        &mut self,
        text: &str,
        first_line: u64,
        usual: u8,
        given: SourceFile,
        sought: &Sought,
    ) -> SourceFile {
        let delimiters = given.delimiter.map_or_else(|| [&[usual][..], &DELIMITERS].concat(), |given| vec![given]);
        let count = if given.header_line.is_some() { 1 } else { TOP_ROWS };
        let tops = Vec::from_iter(delimiters.iter().map(|delimiter| top_lines(text, first_line, *delimiter, count)));
        let found = tops.iter().zip(delimiters);
        let found = found.filter_map(|(top, delimiter)| Some((find_header(top, &sought.on)?, top, delimiter)));
        let Some((header, top, delimiter)) = found.min_by_key(|(header, ..)| (header.cells.len() == 1, header.number))
        else {
            return given;
        };
        self.note_skipped_title(top, header);
        SourceFile { delimiter: Some(delimiter), header_line: Some(header.number), ..given }
    }

    /// Chooses among the delimiters that the header contains. The usual one serves if it contains none.
    fn delimiter_of(&self, line: u64, header: &str, text: &str, usual: u8) -> Result<u8> {
        let is_unquoted = |delimiter: &u8| header.split('"').step_by(2).any(|part| part.as_bytes().contains(delimiter));
        let mut found: Vec<u8> = DELIMITERS.into_iter().filter(is_unquoted).collect();
        let gives_even_rows =
            |top: &[TopLine]| top.len() > 1 && top.iter().all(|row| row.cells.len() == top[0].cells.len());
        let gives_an_id = |top: &[TopLine]| find_header(&top[..1.min(top.len())], &["id".to_owned()]).is_some();
        for is_likely in [&gives_even_rows as &dyn Fn(&[TopLine]) -> bool, &gives_an_id] {
            let likely =
                found.iter().copied().filter(|delimiter| is_likely(&top_lines(text, line, *delimiter, TOP_ROWS)));
            found = Some(Vec::from_iter(likely)).filter(|likely| !likely.is_empty()).unwrap_or(found);
        }
        match found[..] {
            [] => Ok(usual),
            [only] => Ok(only),
            [a, b, ..] => {
                let [a, b] = [a, b].map(char::from);
                Err(self
                    .fault(line, format!("the header has both {a:?} and {b:?}. Name the delimiter with --delimiter")))
            }
        }
    }

    fn add_escaped_records(&mut self, text: &str, delimiter: u8, mut line: u64) -> Result<()> {
        let mut rest = text.chars();
        while let before @ [_, ..] = rest.as_str().as_bytes() {
            let cells = quoting::take_escaped(&mut rest, delimiter.into());
            self.add_record(line, cells.iter().map(String::as_str))?;
            line += before[..before.len() - rest.as_str().len()].iter().filter(|byte| **byte == b'\n').count() as u64;
        }
        Ok(())
    }

    /// A row may be short only of columns that have no name.
    fn add_record<'c>(&mut self, line: u64, cells: impl ExactSizeIterator<Item = &'c str> + Clone) -> Result<()> {
        let count = cells.len();
        if self.add_line(line, cells.map(unescape_formula))?
            && self.header.iter().skip(count).any(|name| !name.is_empty())
        {
            return Err(self.ragged(line, count));
        }
        Ok(())
    }

    fn add_records(&mut self, text: &str, delimiter: u8, given: Option<Quoting>, mut line: u64) -> Result<()> {
        let style = given.unwrap_or(Quoting::Quotes);
        // Files with tabs are written in all of the ways.
        let is_in_doubt = given.is_none() && delimiter == b'\t';
        let mut reader = csv::ReaderBuilder::new()
            .quoting(style != Quoting::None)
            .escape((style == Quoting::Spark).then_some(b'\\'))
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut record = csv::StringRecord::new();
        let line_ends = |text: &str| text.bytes().filter(|byte| *byte == b'\n').count() as u64;
        let mut start = 0;
        while reader.read_record(&mut record).map_err(|error| self.fault(line, error))? {
            // Lines are counted here, because the reader's own count falls behind after an empty line or a CRLF.
            let consumed = &text[start..reader.position().byte() as usize];
            let written = consumed.trim_start_matches(['\r', '\n']);
            line += line_ends(&consumed[..consumed.len() - written.len()]);
            if style != Quoting::None && written.contains('"') {
                if !quoting::are_quotes_closed(written, delimiter, style) {
                    let fault = format!("a quote opens a cell and is not closed at its end. {}", quoting::REMEDY);
                    return Err(self.fault(line, fault));
                }
                if is_in_doubt && quoting::may_be_several_rows(written, self.header.len()) {
                    return Err(self.fault(
                        line,
                        "a quote opens a cell and swallows the next line, which looks like a row. For a source, \
                         give --quoting none if quotes are plain text, or --quoting quotes if the cell has a line break",
                    ));
                }
            }
            if is_in_doubt && written.contains('\\') {
                let escaped = record.iter().enumerate().filter(|(_, cell)| quoting::has_escape(cell));
                escaped.for_each(|(column, _)| self.doubt(column, line, quoting::ESCAPES));
            }
            self.add_record(line, (0..record.len()).map(|place| &record[place]))?;
            line += line_ends(written);
            start += consumed.len();
        }
        Ok(())
    }

    /// Refuses a file that was read as one column because a title precedes a table with another delimiter.
    fn refuse_hidden_table(&self, options: &SourceFile) -> Result<()> {
        if self.header.len() != 1 || options.delimiter.is_some() || options.header_line.is_some() {
            return Ok(());
        }
        let top = 0..self.len().min(TOP_ROWS);
        for delimiter in [';', '\t', '|'] {
            let parted: Vec<usize> =
                top.clone().filter(|row| self.cell(*row, 0).is_some_and(|cell| cell.contains(delimiter))).collect();
            if parted.len() > 1 && 2 * parted.len() > top.len() {
                let line = self.line(parted[0]);
                let fault = format!(
                    "most rows hold {delimiter:?} and the first does not, so it may be a title. \
                     If this is the header, {}. If the file has one column, give --header-line 1",
                    skip_to(line)
                );
                return Err(self.fault(line, fault));
            }
        }
        Ok(())
    }
}

fn is_blank(line: &str) -> bool {
    line.bytes().all(|byte| byte.is_ascii_whitespace() || DELIMITERS.contains(&byte))
}

/// The first lines that are not blank. Each is split alone, so that a stray quote in a title swallows no other line.
fn top_lines(text: &str, first_line: u64, delimiter: u8, count: usize) -> Vec<TopLine> {
    let split = |(number, line): (u64, &str)| {
        let line = without_padding(line, delimiter.into());
        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).from_reader(line.as_bytes());
        let record = reader.records().next().and_then(Result::ok).unwrap_or_default();
        TopLine { number, cells: record.iter().map(|cell| unescape_formula(cell).to_owned()).collect() }
    };
    (first_line..).zip(text.lines()).filter(|(_, line)| !is_blank(line)).take(count).map(split).collect()
}

/// The delimiter that a first line such as Excel's `sep=;` declares.
fn announced_delimiter(text: &str) -> Option<u8> {
    match text.lines().next()?.trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter] => Some(*delimiter),
        _ => None,
    }
}

/// Removes the spaces after each delimiter, because the reader does not recognise an opening quote after a space.
fn without_padding(text: &str, delimiter: char) -> String {
    let (mut at_start, mut is_quoted, mut in_quotes) = (true, false, false);
    let is_kept = |c: &char| {
        if at_start && *c == ' ' {
            return false;
        }
        if at_start {
            is_quoted = *c == '"';
        }
        in_quotes ^= is_quoted && *c == '"';
        at_start = !in_quotes && [delimiter, '\n'].contains(c);
        true
    };
    text.chars().filter(is_kept).collect()
}
