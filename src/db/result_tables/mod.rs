//! The tables of one stored result: where they are, whether they are ours, and the one way to change them.

mod id_type;
mod migrations;
mod rights;
mod role;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

pub(crate) use id_type::IdType;
pub(crate) use role::Role;

use super::claim::{CLASS, allow_idling};
use super::connection::{Access, LOCK_TIMEOUT};
use super::{Cell, Connection, Dialect, Table, TableName, Url};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::text::fingerprint;

/// With the longest ending, the most that Postgres keeps of a name.
const LONGEST_NAME: usize = 55;

/// The dialects that have transactions, without which a result could be seen half written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Postgres,
    Mysql,
    Sqlite,
}

enum Presence {
    Missing,
    Foreign(TableName),
    Ours,
}

pub(crate) struct StoredTables {
    pub connection: Connection,
    family: Family,
    schema: String,
    name: String,
    /// Those that have been looked for and are there.
    found: BTreeMap<Role, Table>,
    /// The table of the very name, until it is looked for or the result is locked.
    seen: Option<Table>,
}

impl StoredTables {
    /// A name without a schema is where the database finds it, and else where it would create it.
    pub(crate) fn open(url: &Url, name: &TableName, monitor: &Monitor) -> Result<Self> {
        if name.name.len() > LONGEST_NAME || name.name.to_lowercase().starts_with("textjoin_") {
            return Err(Error::usage(format!(
                "a stored result cannot be called {name}. Choose a name of at most {LONGEST_NAME} bytes \
                 that does not start with textjoin_"
            )));
        }
        let family = match url.dialect() {
            Dialect::Postgres => Family::Postgres,
            Dialect::Mysql => Family::Mysql,
            Dialect::Sqlite => Family::Sqlite,
            Dialect::Spark => {
                return Err(super::unsupported(
                    "a stored result of `run`, or of `join` without --in-database,",
                    "Keep it in another database with --work-url, or use `join --in-database --into`",
                ));
            }
        };
        // Also for a reader, since only a connection that may write can undo what a killed run left in an SQLite file.
        let mut connection = Connection::open_for(Access::Write, url, monitor)?;
        if family == Family::Sqlite {
            // With the usual 2 MB, scattered changes would each read and spill their pages.
            connection.execute("PRAGMA cache_size = -131072")?;
        }
        let seen = connection.table(name)?;
        let (schema, name) = match seen.as_ref().map(|table| table.name.clone()) {
            Some(TableName { schema: Some(schema), name }) => (schema, name),
            _ => (find_schema(&mut connection, family, name)?, name.name.clone()),
        };
        Ok(Self { connection, family, schema, name, found: BTreeMap::new(), seen })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// All the results that this schema has a record of.
    pub(crate) fn stored_names(&mut self) -> Result<Vec<TableName>> {
        let mut names = Vec::new();
        if self.format()? > 0 && self.look_for(Role::Jobs)? {
            self.connection.fetch(&format!("SELECT name FROM {}", self.table(Role::Jobs)), |cells| {
                names.extend(
                    cells[0].map(|name| TableName { schema: Some(self.schema.clone()), name: name.to_owned() }),
                );
                Ok(())
            })?;
        }
        Ok(names)
    }

    /// What this result's rows in the shared tables stand under.
    pub(crate) fn job(&self) -> i64 {
        (fingerprint(&self.name.to_lowercase()) >> 1).cast_signed()
    }

    fn table_name(&self, role: Role) -> TableName {
        let expected = || TableName { schema: Some(self.schema.clone()), name: role.table_name(&self.name) };
        self.found.get(&role).map_or_else(expected, |table| table.name.clone())
    }

    /// As it stands in SQL.
    pub(crate) fn table(&self, role: Role) -> String {
        format!(
            "{}.{}",
            self.connection.dialect().quote(&self.schema),
            self.connection.dialect().quote(&self.table_name(role).name)
        )
    }

    pub(crate) fn found(&self, role: Role) -> Option<&Table> {
        self.found.get(&role)
    }

    /// Whether the table is there. One that textjoin did not make for this purpose is an error.
    pub(crate) fn look_for(&mut self, role: Role) -> Result<bool> {
        match self.presence(role)? {
            Presence::Foreign(table) => Err(not_ours(&table, &self.connection)),
            Presence::Missing => Ok(false),
            Presence::Ours => Ok(true),
        }
    }

    /// The same for a reader, to whom a table that textjoin did not make is just no result.
    pub(crate) fn has_own(&mut self, role: Role) -> Result<bool> {
        Ok(matches!(self.presence(role)?, Presence::Ours))
    }

    fn presence(&mut self, role: Role) -> Result<Presence> {
        // The catalog can take longer than a whole lookup, and the shared tables have known names and columns.
        let name = self.table_name(role);
        let table = match self.seen.take_if(|seen| seen.name == name) {
            _ if role >= Role::Migrations => Some(Table { name, columns: Vec::new() }),
            Some(seen) => Some(seen),
            None => self.connection.table(&name)?,
        };
        let Some(table) = table else { return Ok(Presence::Missing) };
        let comment = match self.family {
            Family::Postgres => {
                "SELECT obj_description(c.oid, 'pg_class') FROM pg_catalog.pg_class c \
                 JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relname = $2"
            }
            Family::Mysql => {
                "SELECT CAST(TABLE_COMMENT AS CHAR) FROM information_schema.TABLES \
                 WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"
            }
            Family::Sqlite => "SELECT sql FROM sqlite_schema WHERE ? = 'main' AND name = ? COLLATE NOCASE",
        };
        let (mark, mut is_there, mut is_ours) = (role.mark(&self.name), !table.columns.is_empty(), false);
        self.connection.read(comment, &[&self.schema, &table.name.name], |cells| {
            is_there = true;
            is_ours |= cells[0].is_some_and(|comment| comment.contains(&mark));
            Ok(())
        })?;
        if !is_there {
            return Ok(Presence::Missing);
        }
        if !is_ours {
            return Ok(Presence::Foreign(table.name));
        }
        self.found.insert(role, table);
        Ok(Presence::Ours)
    }

    /// MySQL's catalog also hides a table that the user has no right to.
    pub(crate) fn is_gone(&mut self, role: Role) -> bool {
        let probe = format!("SELECT 1 FROM {} WHERE 1 = 0", self.table(role));
        self.look_for(role).is_ok_and(|is_there| !is_there)
            && self.connection.execute(&probe).is_err_and(|error| !error.is_forbidden())
    }

    /// Keeps other runs from this result until the connection ends. SQLite has no such lock, so there the second
    /// to write finds that the generation has changed.
    pub(crate) fn lock(&mut self) -> Result<()> {
        self.seen = None;
        let key = fingerprint(&format!("{}.{}", self.schema, self.name.to_lowercase()));
        let attempt = match self.family {
            Family::Sqlite => return Ok(()),
            Family::Postgres => format!("SELECT CAST(pg_try_advisory_lock({}, {}) AS integer)", CLASS + 2, key >> 33),
            Family::Mysql => format!("SELECT GET_LOCK('textjoin_into_{key:016x}', 0)"),
        };
        // A server takes a moment to notice that the run before was killed.
        let start = Instant::now();
        while self.connection.value(&attempt)?.as_deref() != Some("1") {
            if start.elapsed() > LOCK_TIMEOUT {
                return Err(Error::refused(format!("another run is writing {}. Wait for it to end", self.name)));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        allow_idling(&mut self.connection)
    }

    /// Makes the `missing` tables, and runs `work` in a transaction, which a failure or a kill undoes.
    pub(crate) fn change(
        &mut self,
        missing: &[Role],
        ids: &IdType,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.migrate()?;
        let family = self.family;
        let spell = |role: &Role| role.create(family, &self.table(*role), &self.name, ids);
        let (tables, indexes): (Vec<String>, Vec<Vec<String>>) = missing.iter().map(spell).unzip();
        // On MySQL CREATE TABLE commits, so there a new table stands empty until the rows are in.
        let (before, within) = tables.split_at(if family == Family::Mysql { tables.len() } else { 0 });
        before.iter().try_for_each(|sql| self.connection.execute(sql))?;
        self.transaction(|tables| {
            within.iter().try_for_each(|sql| tables.connection.execute(sql))?;
            work(tables)?;
            indexes.concat().iter().try_for_each(|sql| tables.connection.execute(sql))
        })
    }

    /// After a failure the connection is only good for closing, which rolls back.
    pub(crate) fn transaction(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.begin()?;
        work(self)?;
        self.connection.execute("COMMIT")
    }

    fn begin(&mut self) -> Result<()> {
        let begin = match self.family {
            Family::Postgres => "BEGIN ISOLATION LEVEL READ COMMITTED",
            Family::Sqlite => "BEGIN IMMEDIATE",
            Family::Mysql => {
                // Otherwise a value that does not fit is cut short in silence.
                let strict = "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')";
                self.connection.execute(strict)?;
                // Gap locks would hold up other results in the shared tables, but a log of statements needs them.
                match self.connection.value("SELECT @@log_bin AND @@binlog_format = 'STATEMENT'")?.as_deref() {
                    Some("1") => "START TRANSACTION",
                    _ => "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; START TRANSACTION",
                }
            }
        };
        self.connection.execute(begin)
    }

    /// The rows have a cell for each of the role's columns.
    pub(crate) fn load(&mut self, role: Role, rows: impl Iterator<Item = Vec<Cell>>) -> Result<()> {
        self.connection.load(&format!("{} ({})", self.table(role), role.column_list()), rows)
    }

    /// Removes all of this result's rows from a table.
    pub(crate) fn clear(&mut self, role: Role) -> Result<()> {
        self.connection.execute(&format!("DELETE FROM {} WHERE {}", self.table(role), self.own_rows(role)))
    }

    /// Removes this result's rows that have one of some values in an indexed column.
    pub(crate) fn delete(&mut self, role: Role, column: &str, values: &[u32]) -> Result<()> {
        let start = format!("DELETE FROM {} WHERE {}", self.table(role), self.own_rows(role));
        lists(values).try_for_each(|list| self.connection.execute(&format!("{start} AND {column} IN ({list})")))
    }

    /// Streams some columns of this result's rows that meet a condition and, if it is given, have one of some values
    /// in an indexed column.
    pub(crate) fn fetch(
        &mut self,
        role: Role,
        [columns, condition]: [&str; 2],
        among: Option<(&str, &[u32])>,
        mut each: impl FnMut(&[Option<&str>]) -> Result<()>,
    ) -> Result<()> {
        let start = format!("SELECT {columns} FROM {} WHERE {} AND {condition}", self.table(role), self.own_rows(role));
        let Some((column, values)) = among else { return self.connection.fetch(&start, each) };
        lists(values)
            .try_for_each(|list| self.connection.fetch(&format!("{start} AND {column} IN ({list})"), &mut each))
    }

    fn own_rows(&self, role: Role) -> String {
        if Role::RECORDS.contains(&role) { format!("job = {}", self.job()) } else { "1 = 1".to_owned() }
    }

    /// Postgres would plan with the figures of the old rows until autovacuum comes by.
    pub(crate) fn analyze(&mut self, roles: &[Role]) -> Result<()> {
        let tables: Vec<String> = roles.iter().map(|role| self.table(*role)).collect();
        match self.family {
            Family::Postgres => self.connection.execute(&format!("ANALYZE (SKIP_LOCKED) {}", tables.join(", "))),
            Family::Mysql | Family::Sqlite => Ok(()),
        }
    }
}

pub(super) fn not_ours(table: &TableName, connection: &Connection) -> Error {
    Error::failed(format!(
        "there is a table or view {table} in {} that textjoin did not create for this result, and will not touch. \
         Choose another name, or drop or rename it yourself",
        connection.place()
    ))
}

/// Short enough for every database to look each value up in an index.
fn lists(values: &[u32]) -> impl Iterator<Item = String> {
    values.chunks(2_000).map(|values| values.iter().map(u32::to_string).collect::<Vec<_>>().join(","))
}

fn find_schema(connection: &mut Connection, family: Family, name: &TableName) -> Result<String> {
    let query = match family {
        Family::Postgres => {
            "SELECT CAST(nspname AS text) FROM pg_catalog.pg_namespace \
             WHERE lower(nspname) = lower($1 COLLATE \"C\") OR $1 = '' AND nspname = current_schema() \
             ORDER BY nspname = $1"
        }
        Family::Mysql => {
            "SELECT CAST(SCHEMA_NAME AS CHAR) FROM information_schema.SCHEMATA \
             WHERE SCHEMA_NAME = COALESCE(NULLIF(?, ''), DATABASE())"
        }
        Family::Sqlite => "SELECT 'main' WHERE LOWER(?) IN ('', 'main')",
    };
    let mut schema = None;
    connection.read(query, &[name.schema.as_deref().unwrap_or_default()], |cells| {
        schema = cells[0].map(str::to_owned);
        Ok(())
    })?;
    schema.ok_or_else(|| {
        Error::usage(format!(
            "{} has no schema for {name}. Name one that is there, as in schema.name",
            connection.place()
        ))
    })
}
