//! The tables of one stored result: where they are, whether they are ours, and the one way to change them.

mod changes;
mod golden;
mod id_type;
mod kept_column;
mod migrations;
mod privacy;
mod rights;
mod role;
mod rows;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

pub(crate) use id_type::{IdType, Key};
use kept_column::KeptColumn;
pub(crate) use kept_column::KeptType;
pub(crate) use role::Role;

use super::backend::ResultStore;
use super::catalog::{Table, TableName};
use super::connection::Connection;
use super::url::Url;
use super::wire::{Access, LOCK_TIMEOUT};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use privacy::DefaultGrants;
use role::hash_name;

/// The longest name of a result. With the longest suffix it has 63 bytes, which is all that Postgres keeps of a name.
const LONGEST_NAME: usize = 55;

enum Presence {
    Missing,
    Foreign(TableName),
    Ours,
}

pub(crate) struct StoredTables {
    pub connection: Connection,
    /// The columns that the table of merged rows has beyond those of its role.
    golden: Vec<KeptColumn>,
    pub grants: DefaultGrants,
    /// The sections of the index that a reader has taken into memory, by their numbers, with the bytes of each bucket.
    pub held: BTreeMap<u8, Vec<Vec<u8>>>,
    store: &'static dyn ResultStore,
    schema: String,
    name: String,
    /// The tables that have been looked for and exist.
    found: BTreeMap<Role, Table>,
    /// The table with the result's own name, as `open` found it. It saves one query of the catalog, and is discarded
    /// once it is used or the result is locked.
    seen: Option<Table>,
}

impl StoredTables {
    /// A name without a schema means the table that the database finds by it, or else one in the default schema.
    pub(crate) fn open(url: &Url, name: &TableName, monitor: &Monitor) -> Result<Self> {
        Self::open_with(url, name, monitor, |_| Ok(()))
    }

    /// The same for a reader, whose statements are all quick, so that a silent connection counts as a lost one.
    pub(crate) fn open_for_reader(url: &Url, name: &TableName, monitor: &Monitor) -> Result<Self> {
        Self::open_with(url, name, monitor, |connection| connection.limit_silence(url))
    }

    fn open_with(
        url: &Url,
        name: &TableName,
        monitor: &Monitor,
        prepare: impl FnOnce(&mut Connection) -> Result<()>,
    ) -> Result<Self> {
        if name.name.len() > LONGEST_NAME || name.name.to_lowercase().starts_with("textjoin_") {
            return Err(Error::usage(format!(
                "a stored result cannot be called {name}. Choose a name of at most {LONGEST_NAME} bytes \
                 that does not start with textjoin_"
            )));
        }
        let store = url.dialect().backend().result_store()?;
        // A reader also asks for write access, because only then can SQLite roll back what a killed run left in a file.
        let mut connection = Connection::open_for(Access::Write, url, monitor)?;
        prepare(&mut connection)?;
        store.configure(&mut connection)?;
        let seen = connection.table(name)?;
        let (schema, name) = match seen.as_ref().map(|table| table.name.clone()) {
            Some(TableName { schema: Some(schema), name }) => (schema, name),
            _ => (find_schema(&mut connection, store, name)?, name.name.clone()),
        };
        Ok(Self {
            connection,
            golden: Vec::new(),
            grants: DefaultGrants::default(),
            held: BTreeMap::new(),
            store,
            schema,
            name,
            found: BTreeMap::new(),
            seen,
        })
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

    /// The value of the column `job` in this result's rows of the shared tables.
    pub(crate) fn job(&self) -> i64 {
        (hash_name(&self.name.to_lowercase()) >> 1).cast_signed()
    }

    fn table_name(&self, role: Role) -> TableName {
        let expected = || TableName { schema: Some(self.schema.clone()), name: role.table_name(&self.name) };
        self.found.get(&role).map_or_else(expected, |table| table.name.clone())
    }

    /// A table's name as it is written in SQL.
    pub(crate) fn table(&self, role: Role) -> String {
        let dialect = self.connection.dialect();
        format!("{}.{}", dialect.quote(&self.schema), dialect.quote(&self.table_name(role).name))
    }

    /// The columns that a table has beyond those of its role.
    fn kept_columns(&self, role: Role) -> impl Iterator<Item = &KeptColumn> {
        self.golden.iter().filter(move |_| role == Role::Golden)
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

    /// Like [`Self::look_for`], but a table that textjoin did not make counts as missing, which suits a reader.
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
        let (mark, mut is_there, mut is_ours) = (role.mark(&self.name), !table.columns.is_empty(), false);
        self.connection.read(self.store.comment_query(), &[&self.schema, &table.name.name], |cells| {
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

    /// Whether a table has been dropped. The table itself is queried too, because MySQL's catalog hides a table that
    /// the user has no right to.
    pub(crate) fn is_gone(&mut self, role: Role) -> bool {
        let probe = format!("SELECT 1 FROM {} WHERE 1 = 0", self.table(role));
        self.look_for(role).is_ok_and(|is_there| !is_there)
            && self.connection.execute(&probe).is_err_and(|error| !error.is_forbidden())
    }

    /// Keeps other runs from writing this result until the connection ends, where the database has such a lock.
    pub(crate) fn lock(&mut self) -> Result<()> {
        self.seen = None;
        let key = hash_name(&format!("{}.{}", self.schema, self.name.to_lowercase()));
        // A server takes a moment to notice that the run before was killed.
        let start = Instant::now();
        while !self.store.try_lock(&mut self.connection, key)? {
            if start.elapsed() > LOCK_TIMEOUT {
                return Err(Error::refused(format!("another run is writing {}. Wait for it to end", self.name)));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        self.connection.allow_idling()
    }

    /// The statement that gives a table's id columns another type, if the database has one.
    pub(crate) fn retype(&self, role: Role, ids: &IdType) -> Option<String> {
        self.store.retype_ids(&role.design(self.store, &self.table(role), &self.name, ids))
    }

    /// Makes those tables of `roles` that are missing, and runs `work` in a transaction, which a failure or a kill undoes.
    pub(crate) fn change(
        &mut self,
        roles: &[Role],
        ids: &IdType,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.migrate()?;
        let spell = |role: &Role| {
            let table = self.table(*role);
            let mut new = role.design(self.store, &table, &self.name, ids);
            new.columns.extend(self.kept_columns(*role).map(|column| format!(", {}", self.store.define(&column.new))));
            self.store.create_table(&new)
        };
        let missing = roles.iter().filter(|role| self.found(**role).is_none());
        let (tables, indexes): (Vec<String>, Vec<Vec<String>>) = missing.map(spell).unzip();
        // Where CREATE TABLE would commit the transaction, it runs first, and the table is empty until the rows are in.
        let (before, within) = tables.split_at(if self.store.has_transactional_ddl() { 0 } else { tables.len() });
        before.iter().try_for_each(|sql| self.connection.execute(sql))?;
        if !self.store.has_transactional_ddl() {
            self.retype_golden(ids)?;
        }
        self.transaction(|tables| {
            within.iter().try_for_each(|sql| tables.connection.execute(sql))?;
            if tables.store.has_transactional_ddl() {
                tables.retype_golden(ids)?;
            }
            let shared = Role::SHARED.iter().filter(|role| tables.found(**role).is_some());
            tables.restrict(&roles.iter().chain(shared).copied().collect::<Vec<_>>())?;
            work(tables)?;
            indexes.concat().iter().try_for_each(|sql| tables.connection.execute(sql))
        })
    }

    /// Runs `work` in a transaction. After a failure the connection must be closed, which rolls the transaction back.
    pub(crate) fn transaction(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.begin()?;
        work(self)?;
        self.connection.execute("COMMIT")
    }

    fn begin(&mut self) -> Result<()> {
        self.store.begin(&mut self.connection)
    }
}

pub(super) fn not_ours(table: &TableName, connection: &Connection) -> Error {
    Error::failed(format!(
        "there is a table or view {table} in {} that textjoin did not create for this result, and will not touch. \
         Choose another name, or drop or rename it yourself",
        connection.place()
    ))
}

fn find_schema(connection: &mut Connection, store: &dyn ResultStore, name: &TableName) -> Result<String> {
    let mut schema = None;
    connection.read(store.schema_query(), &[name.schema.as_deref().unwrap_or_default()], |cells| {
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
