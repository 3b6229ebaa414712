//! Reads one record that is looked up, by the columns of a stored job.

use super::{Layout, Row, Sheet, Wanted};
use crate::db::Column;
use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;
use crate::spec::Source;
use crate::text::agreement_key;

/// A record's columns, each with its value.
pub(crate) type Fields = Vec<(String, String)>;

/// How a stored job has read one of its sources.
pub(crate) struct RecordShape {
    pub source: Source,
    /// Whether its attributes came from a table of their own. Any further column of a record is then an attribute.
    pub has_any_attributes: bool,
}

fn has(columns: impl IntoIterator<Item = impl AsRef<str>>, name: &str) -> bool {
    columns.into_iter().any(|column| agreement_key(column.as_ref()) == agreement_key(name))
}

impl RecordShape {
    fn columns(&self) -> impl Iterator<Item = &String> {
        let Source { on, or_on, attributes, aliases, block, .. } = &self.source;
        [on, or_on, attributes, aliases, block].into_iter().flatten()
    }

    /// Whether a record has a column, under the job's name for it or under the source's own.
    fn is_in(&self, fields: &Fields, name: &str) -> bool {
        self.source.old_names(name).into_iter().chain([name]).any(|name| has(fields.iter().map(|(own, _)| own), name))
    }
}

/// Reads a record as a row of the source whose columns it has most fully. Its id is empty if it has none. Every error is
/// one of usage, which tells a bad record from a failing database.
pub(crate) fn row_of_record(
    shapes: &[RecordShape],
    wanted: &Wanted,
    fields: &Fields,
    monitor: &Monitor,
) -> Result<Row> {
    let fit = |(_, shape): &(u32, &RecordShape)| {
        let is_given = |name: &&String| shape.is_in(fields, name);
        let lacks_text = shape.source.on.iter().any(|name| !is_given(&name));
        let given = shape.columns().filter(is_given).count();
        (lacks_text, std::cmp::Reverse(given), shape.columns().count())
    };
    let (position, shape) = (0..).zip(shapes).min_by_key(fit).ok_or_else(|| Error::usage("the job has no source"))?;
    let (mut source, is_given) = (shape.source.clone(), |name: &&String| shape.is_in(fields, name));
    // A record that has the job's name of a column needs no renaming, unless the source had that name for another.
    let is_old = |name: &str| has(shape.source.rename.iter().map(|(old, _)| old), name);
    source.rename.retain(|(_, new)| is_old(new) || !has(fields.iter().map(|(own, _)| own), new));
    let lacks_text = !source.on.is_empty() && !source.on.iter().chain(&source.or_on).any(|name| is_given(&name));
    if let Some(name) = source.on.first().filter(|_| lacks_text).or(source.block.iter().find(|name| !is_given(name))) {
        let all = shape.columns().map(String::as_str).collect::<Vec<_>>().join(", ");
        return Err(Error::usage(format!("the record has no column {name:?}. The stored job reads: {all}")));
    }
    if !source.id.iter().all(|name| is_given(&name)) {
        source.id.clear();
    }
    if shape.has_any_attributes {
        let is_further =
            |name: &&String| !has(shape.columns().chain(&source.id).map(String::as_str).chain(["id"]), name);
        let further: Vec<String> = fields.iter().map(|(name, _)| name).filter(is_further).cloned().collect();
        source.attributes.extend(further);
    }
    let mut cells: Vec<(&str, &str)> = fields.iter().map(|(name, value)| (&**name, &**value)).collect();
    for name in shape.columns() {
        if !is_given(&name) && !has(cells.iter().map(|(column, _)| column), name) {
            monitor.warn(format!("a record has no column {name:?}, which the stored job compares. It counts as empty"));
            cells.push((name, ""));
        }
    }
    let read = || {
        let columns: Vec<Column> = cells.iter().map(|(name, _)| Column::untyped(name)).collect();
        let layout = Layout::new(&source, &columns, wanted)?;
        let row =
            layout.row(position, 0, &layout.places.iter().map(|place| Some(cells[*place].1)).collect::<Vec<_>>())?;
        Ok(if layout.key.is_empty() { Row { id: Box::default(), ..row } } else { row })
    };
    read().map_err(|error: Error| Error::new(ErrorKind::Usage, error.to_string()))
}

impl Sheet {
    pub(crate) fn record(&self, row: usize) -> Fields {
        let field =
            |(column, name): (usize, &String)| (name.clone(), self.cell(row, column).unwrap_or_default().into());
        self.header.iter().enumerate().map(field).collect()
    }
}
