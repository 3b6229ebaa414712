//! Reads a table or view, and the table of its attributes.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::limits::Excess;
use super::{Layout, Row, RowBuilder, Wanted, in_order, renamed};
use crate::db::{Column, ColumnKind, Connection, Digests, Key, Selected, TableName};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::spec::{AttributeTable, Location, Source, parse_table_name};
use crate::text::{Attribute, fingerprint};

/// A table whose columns are known, and the connection that will read it.
pub(crate) struct OpenTable<'a> {
    pub source: &'a Source,
    pub name: TableName,
    pub layout: Layout,
    connection: Shared,
    select_attributes: Option<AttributeQuery>,
}

/// The tables of one database are read through one connection, or many sources would use up the server's.
pub(super) type Shared = Rc<RefCell<Connection>>;

/// Closes the connection if no other table still needs it.
fn release(connection: Shared) {
    Rc::into_inner(connection).into_iter().for_each(|connection| connection.into_inner().close());
}

/// The query of a table of attributes, and its columns: the id, the key and the value.
type AttributeQuery = (String, [Column; 3]);

type Attributes = FxHashMap<String, Vec<Attribute>>;

impl<'a> OpenTable<'a> {
    pub(super) fn open(
        source: &'a Source,
        shared: &Shared,
        name: &TableName,
        wanted: &Wanted,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut connection = shared.borrow_mut();
        let table = connection.existing_table(name)?;
        let layout = Layout::new(source, &table.columns, wanted)?;
        if let Some(filter) = &source.filter {
            connection.check_filter(&table.name, &layout.columns[0], filter)?;
        }
        if connection.hides_rows(&table.name)? {
            monitor.warn(format!(
                "row-level security applies to {} for this role, so the job sees only the rows that its policies allow. \
                 To match all rows, use a role with BYPASSRLS",
                source.name
            ));
        }
        if layout.key.is_empty() {
            monitor.warn(format!(
                "{} has no primary key and no column id, so its ids are row numbers, which may differ between runs. Name a key with --id",
                source.name
            ));
        }
        let select_attributes = (source.attribute_table.as_ref())
            .map(|attributes| select_attributes(&mut connection, attributes, &layout))
            .transpose()?;
        Ok(Self { source, name: table.name, layout, connection: shared.clone(), select_attributes })
    }

    /// Reads the rows and, if it is given `earlier` digests, the present ones. It then reads only the buckets that differ,
    /// unless there were none before. There are no digests if they cannot vouch for the rows.
    pub(super) fn read(self, position: u32, earlier: Option<&Digests>) -> Result<(Vec<Row>, Option<Digests>)> {
        let (cells, dialect) = (self.layout.selected(), self.connection.borrow().dialect());
        let mut select = dialect.select(&self.name, &cells, self.source.filter.as_deref());
        let mut rows = RowBuilder::new(&self.layout, position);
        let read = self.connection.borrow_mut().in_snapshot(|connection| {
            let mut digests = None;
            // The stored ids must be in the same buckets, and so have the spelling that the database gives them.
            let key = self.layout.single_key().filter(|key| self.layout.columns[*key].kind != ColumnKind::Float);
            if let Some((earlier, key)) = earlier.zip(key) {
                // Another release or layout may make other rows of the same cells.
                let salt = fingerprint(&format!("{} {:?}", env!("CARGO_PKG_VERSION"), self.layout));
                let now = connection.digests(&select, cells.len(), key, salt)?;
                let buckets = now.to_read(earlier);
                if !earlier.0.is_empty() {
                    let condition = dialect.in_buckets(&format!("c{key}"), &buckets)?;
                    select = format!("SELECT * FROM ({select}) own WHERE {condition}");
                }
                digests = Some((now.rows_in(&buckets), now));
            }
            connection.read(&select, &[], |cells| rows.push_selected(rows.len() + 1, cells).map(drop))?;
            let digests = digests.filter(|(count, _)| *count == rows.len()).map(|(_, now)| now);
            Ok((read_attributes(connection, self.select_attributes.as_ref())?, digests))
        });
        let (attributes, digests) = read.map_err(|error| self.reading(error))?;
        let rows = rows.finish();
        Ok((self.finish(rows, attributes)?, digests))
    }

    /// Completes rows that SQL has copied from the table.
    pub(crate) fn adopt(self, rows: Vec<Row>) -> Result<Vec<Row>> {
        let attributes = read_attributes(&mut self.connection.borrow_mut(), self.select_attributes.as_ref())?;
        self.finish(rows, attributes)
    }

    /// Keeps only the layout, for a table whose rows the driver does not read.
    pub(crate) fn into_layout(self) -> Layout {
        release(self.connection);
        self.layout
    }

    pub(crate) fn reading(&self, error: Error) -> Error {
        let filter = self.source.filter.as_ref().map_or_else(String::new, |filter| format!(" with --where {filter:?}"));
        error.within(format!("reading {}{filter}", self.source.name))
    }

    fn finish(self, mut rows: Vec<Row>, mut attributes: Attributes) -> Result<Vec<Row>> {
        release(self.connection);
        let limits = &self.source.limits;
        for row in rows.iter_mut().filter(|row| !row.is_oversized) {
            if let Some(mut more) = attributes.remove(&*row.id) {
                more.sort();
                row.attributes =
                    row.attributes.iter().chain(more.iter().map(|(key, value)| (&**key, &**value))).collect();
                let size = match row.attributes.iter().count() {
                    count if count > limits.max_attributes => Err(Excess::Attributes),
                    _ => row.attributes.iter().try_for_each(|(key, value)| limits.check_length(value, key)),
                };
                size.or_else(|excess| limits.enforce(row, excess)).map_err(|error| error.within(&self.source.name))?;
            }
        }
        in_order(rows, self.source, &self.layout)
    }
}

/// The key of a table whose key is one column. Fails if the table has no key, because a stored
/// result needs one.
pub(crate) fn key_column<'a>(source: &'a Source, monitor: &Monitor) -> Result<Option<Key<'a>>> {
    let Location::Table { url: Some(url), name } = &source.location else { return Ok(None) };
    let mut connection = Connection::open(url, monitor)?;
    let table = connection.existing_table(&parse_table_name(name)?)?;
    connection.close();
    let layout = Layout::new(source, &table.columns, &Wanted::default())?;
    if layout.key.is_empty() {
        return Err(Error::usage(format!(
            "{} has no primary key and no column id, and row numbers could not be joined back. Name a key with --id",
            source.name
        )));
    }
    Ok(if let [key] = layout.key[..] {
        Some(Key { url, table: table.name, column: layout.columns[key].clone() })
    } else {
        None
    })
}

fn select_attributes(
    connection: &mut Connection,
    attributes: &AttributeTable,
    layout: &Layout,
) -> Result<AttributeQuery> {
    if layout.key.len() != 1 {
        return Err(Error::usage("attribute_table needs a source whose key is one column. Name one with id"));
    }
    let table = connection.existing_table(&parse_table_name(&attributes.table)?)?;
    let names = table.columns.iter().map(|column| &column.name);
    let column = |name| renamed::require(names.clone(), name, &attributes.table).map(|at| table.columns[at].clone());
    let columns = [column(&attributes.id)?, column(&attributes.key)?, column(&attributes.value)?];
    Ok((connection.dialect().select(&table.name, &columns.each_ref().map(Selected::Column), None), columns))
}

fn read_attributes(connection: &mut Connection, query: Option<&AttributeQuery>) -> Result<Attributes> {
    let mut attributes = Attributes::default();
    if let Some((select, [id_column, _, value_column])) = query {
        connection.read(select, &[], |cells| {
            if let [Some(id), Some(key), Some(value)] = cells
                && !value.trim().is_empty()
            {
                let attribute = ((*key).into(), value_column.respell(value.trim()).into());
                attributes.entry(id_column.respell(id).into_owned()).or_default().push(attribute);
            }
            Ok(())
        })?;
    }
    Ok(attributes)
}
