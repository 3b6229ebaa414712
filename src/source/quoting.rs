//! The ways of quoting a cell of CSV or TSV, and the signs that a file uses another way than it is read with.

use crate::spec::Quoting;

pub(super) const REMEDY: &str = "Put quotes around the whole cell and write a quote inside it as \"\". \
     For a source, give --quoting none if quotes are plain text, or --quoting spark if it writes \\\"";

pub(super) const ESCAPES: &str = "a cell has an escape such as \\t or \\N, which is read as it stands. If the file is \
     from COPY or mysql --batch, give --quoting backslash; --quoting quotes or none keeps the backslashes";

/// Whether each cell of a record that starts with a quote also ends with the quote that closes it. The reader of CSV
/// takes anything else without complaint, and drops the quotes or swallows the next lines.
pub(super) fn are_quotes_closed(written: &str, delimiter: u8, quoting: Quoting) -> bool {
    let mut bytes = written.bytes().peekable();
    while bytes.peek().is_some() {
        if bytes.next_if_eq(&b'"').is_none() {
            bytes.find(|byte| *byte == delimiter);
            continue;
        }
        loop {
            match bytes.next() {
                None => return false,
                Some(b'\\') if quoting == Quoting::Spark => _ = bytes.next(),
                Some(b'"') if bytes.next_if_eq(&b'"').is_none() => break,
                Some(_) => {}
            }
        }
        if !bytes.by_ref().take_while(|byte| *byte != delimiter).all(|byte| byte.is_ascii_whitespace()) {
            return false;
        }
    }
    true
}

/// Whether a record of several lines would be as many whole rows if its quotes were text.
pub(super) fn may_be_several_rows(written: &str, columns: usize) -> bool {
    let lines = written.trim_end_matches(['\r', '\n']).lines();
    lines.clone().nth(1).is_some() && lines.into_iter().all(|line| line.split('\t').count() == columns)
}

pub(super) fn has_escape(cell: &str) -> bool {
    cell.contains('\\') && (cell == "\\N" || ["\\t", "\\n", "\\r", "\\\\"].iter().any(|escape| cell.contains(escape)))
}

/// Takes the next record from text with backslash escapes. MySQL's OUTFILE also escapes a real tab or line break.
pub(super) fn take_escaped(text: &mut std::str::Chars, delimiter: char) -> Vec<String> {
    let (mut cells, mut cell) = (Vec::new(), String::new());
    while let Some(c) = text.next().filter(|c| *c != '\n') {
        match c {
            '\\' => cell.extend(text.next().and_then(|escaped| match escaped {
                'N' => None,
                '0' => Some('\0'),
                'b' => Some('\x08'),
                'f' => Some('\x0c'),
                'n' => Some('\n'),
                'r' => Some('\r'),
                't' => Some('\t'),
                'v' => Some('\x0b'),
                other => Some(other),
            })),
            '\r' if text.as_str().starts_with('\n') => {}
            _ if c == delimiter => cells.push(std::mem::take(&mut cell)),
            _ => cell.push(c),
        }
    }
    cells.push(cell);
    cells
}
