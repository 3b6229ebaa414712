//! A database of its own for each test.

use std::cell::RefCell;
use std::collections::BTreeSet;

use sqlx::{AssertSqlSafe, Connection as _, MySqlConnection, PgConnection, SqliteConnection};
use tokio::runtime::{Builder, Runtime};
use url::Url;

use super::sandbox::files_in;
use super::spark::Spark;
use super::{Outcome, Sandbox, Table, skip};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
    MySql,
    MariaDb,
    /// Only the tests that name it in `on_spark!` run there.
    Spark,
}

impl Engine {
    pub const ALL: [Self; 5] = [Self::Sqlite, Self::Postgres, Self::MySql, Self::MariaDb, Self::Spark];

    /// Its name for `--dialect`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "sqlite",
            Self::Postgres => "postgres",
            Self::MySql => "mysql",
            Self::MariaDb => "mariadb",
            Self::Spark => "spark",
        }
    }

    /// Lists everything that a run could leave behind.
    fn catalog_query(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT name FROM sqlite_master",
            Self::Spark => "SHOW TABLES",
            Self::Postgres => {
                "SELECT concat_ws('.', nspname, relname)
                 FROM pg_namespace n LEFT JOIN pg_class ON relnamespace = n.oid
                 WHERE nspname !~ '^(pg_|information_schema)'"
            }
            Self::MySql | Self::MariaDb => {
                "SELECT CAST(table_name AS CHAR) FROM information_schema.tables
                 WHERE table_schema = DATABASE()"
            }
        }
    }
}

enum Driver {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
    MySql(MySqlConnection),
    Spark(Spark),
}

/// A blocking connection that takes standard quoting on every engine.
struct Connection {
    driver: RefCell<Driver>,
    runtime: Runtime,
}

/// Blocks on one sqlx call, whose types differ from driver to driver.
macro_rules! with_driver {
    ($connection:expr, $driver:ident => $call:expr, $on_spark:expr) => {
        match &mut *$connection.driver.borrow_mut() {
            Driver::Spark($driver) => $connection.runtime.block_on(async { $on_spark }),
            Driver::Sqlite($driver) => $connection.runtime.block_on(async { $call }),
            Driver::Postgres($driver) => $connection.runtime.block_on(async { $call }),
            Driver::MySql($driver) => $connection.runtime.block_on(async { $call }),
        }
    };
}

impl Connection {
    fn open(engine: Engine, url: &str) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let driver = runtime.block_on(async {
            match engine {
                Engine::Sqlite => SqliteConnection::connect(url).await.map(Driver::Sqlite),
                Engine::Postgres => PgConnection::connect(url).await.map(Driver::Postgres),
                Engine::Spark => Ok(Driver::Spark(Spark::connect(url).await)),
                _ => MySqlConnection::connect(url).await.map(Driver::MySql),
            }
        });
        let driver = driver.unwrap_or_else(|error| panic!("no {engine:?} test server: {error}"));
        let connection = Self { driver: RefCell::new(driver), runtime };
        connection.execute(match engine {
            Engine::Sqlite => "PRAGMA synchronous = OFF",
            Engine::Spark => "SET spark.sql.variable.substitute = false",
            Engine::Postgres => "SET synchronous_commit = off",
            _ => "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES', autocommit = 1, sql_select_limit = 1000000000",
        });
        connection
    }

    fn try_execute(&self, sql: &str) -> sqlx::Result<()> {
        let statement = sqlx::raw_sql(AssertSqlSafe(sql));
        with_driver!(self, driver => statement.execute(driver).await.map(drop), driver.run(sql).await.map(drop))
    }

    fn execute(&self, sql: &str) {
        self.try_execute(sql).unwrap_or_else(|error| panic!("{error}\nin: {sql:.500}"));
    }

    fn strings(&self, sql: &str) -> Vec<String> {
        with_driver!(self, driver => sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(driver).await, driver.run(sql).await)
            .unwrap_or_else(|error| panic!("{error}\nin: {sql}"))
    }
}

/// An empty database. When the test ends it must hold only what the test put there, and is dropped.
pub struct Database {
    pub engine: Engine,
    pub name: String,
    pub url: String,
    connection: Connection,
    admin: Option<Connection>,
    own_objects: RefCell<BTreeSet<String>>,
    pub sandbox: Sandbox,
}

impl Database {
    /// Skips the test when the server's test URL is not set.
    pub fn create(engine: Engine) -> Self {
        if engine == Engine::Sqlite {
            return Self::on(engine, None);
        }
        let variable = format!("TEXTJOIN_TEST_{}_URL", engine.name().to_uppercase());
        let Some(admin_url) = std::env::var(&variable).ok().filter(|url| !url.is_empty()) else {
            skip(&format!("{variable} is not set"));
        };
        Self::on(engine, Some(&admin_url))
    }

    /// On the server of this URL, or in an SQLite file.
    pub(super) fn on(engine: Engine, admin_url: Option<&str>) -> Self {
        let sandbox = Sandbox::new();
        let name = format!("suite_{:016x}", fastrand::u64(..));
        let (url, admin) = if let Some(admin_url) = admin_url {
            let admin = Connection::open(engine, admin_url);
            admin.execute(&match engine {
                Engine::Postgres | Engine::Spark => format!("CREATE DATABASE {name}"),
                _ => format!("CREATE DATABASE {name} CHARACTER SET utf8mb4"),
            });
            let mut url = Url::parse(admin_url).unwrap();
            url.set_path(&if engine == Engine::Spark { format!("/;schema={name}") } else { name.clone() });
            (url.into(), Some(admin))
        } else {
            let file = format!("database/{name}.db");
            sandbox.write(&file, "");
            (format!("sqlite://{}", sandbox.path(&file).display()), None)
        };
        let db = Self {
            connection: Connection::open(engine, &url),
            own_objects: RefCell::default(),
            engine,
            name,
            url,
            admin,
            sandbox,
        };
        db.own_objects.replace(db.objects());
        db
    }

    pub fn sqlite() -> Self {
        Self::create(Engine::Sqlite)
    }

    /// Runs the test's own statements, in which `"` quotes names on MySQL too.
    pub fn execute(&self, sql: &str) {
        // What is there afterwards counts as the test's, so look for leftovers first.
        assert_eq!(self.objects(), *self.own_objects.borrow(), "leftovers");
        self.connection.execute(sql);
        self.own_objects.replace(self.objects());
    }

    /// Does `work` while another session keeps everyone from reading `table`.
    pub fn while_locked<T>(&self, table: &str, work: impl FnOnce() -> T) -> T {
        let (lock, unlock) = match self.engine {
            Engine::Sqlite => ("BEGIN EXCLUSIVE".to_owned(), "ROLLBACK"),
            Engine::Postgres => (format!("BEGIN; LOCK TABLE {table}"), "ROLLBACK"),
            _ => (format!("LOCK TABLES {table} WRITE"), "UNLOCK TABLES"),
        };
        let holder = Connection::open(self.engine, &self.url);
        holder.execute(&lock);
        let result = work();
        holder.execute(unlock);
        result
    }

    /// The values of a query with one text column.
    pub fn strings(&self, sql: &str) -> Vec<String> {
        self.connection.strings(sql)
    }

    pub fn load(&self, name: &str, table: &Table) {
        self.execute(&table.sql(name, self.engine));
    }

    /// Runs the binary with these arguments and this database's `--url`.
    pub fn textjoin(&self, arguments: &str) -> Outcome {
        self.sandbox.textjoin(&format!("{arguments} --url '{}'", self.url))
    }

    /// The same for a command that may store a result, whose tables then count as the test's. Scratch tables never do.
    pub fn store(&self, arguments: &str) -> Outcome {
        let outcome = self.textjoin(arguments);
        self.adopt_stored();
        outcome
    }

    pub fn adopt_stored(&self) {
        let is_scratch = |name: &String| {
            name.split("textjoin_")
                .nth(1)
                .and_then(|rest| rest.get(..8))
                .is_some_and(|run| u32::from_str_radix(run, 16).is_ok())
        };
        self.own_objects.replace(self.objects().into_iter().filter(|name| !is_scratch(name)).collect());
    }

    /// The rows of `SELECT columns FROM rest`, with spaces between the cells and `-` for NULL.
    pub fn lines(&self, columns: &str, rest: &str) -> Vec<String> {
        let text = match self.engine {
            Engine::MySql | Engine::MariaDb => "CHAR",
            Engine::Spark => "STRING",
            _ => "TEXT",
        };
        let cells: Vec<_> =
            columns.split(", ").map(|column| format!("COALESCE(CAST({column} AS {text}), '-')")).collect();
        self.strings(&format!("SELECT concat_ws(' ', {}) FROM {rest}", cells.join(", ")))
    }

    fn objects(&self) -> BTreeSet<String> {
        let mut objects = self.strings(self.engine.catalog_query());
        if self.engine == Engine::Sqlite {
            objects.extend(files_in(&self.sandbox.path("database")));
        }
        objects.into_iter().collect()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let objects = (!std::thread::panicking()).then(|| self.objects());
        let dropped = self.admin.as_ref().map_or(Ok(()), |admin| {
            if self.engine == Engine::Postgres {
                // Postgres 12 has no `WITH (FORCE)`.
                let sessions = format!("pg_stat_activity WHERE datname = '{}'", self.name);
                admin.try_execute(&format!("SELECT pg_terminate_backend(pid) FROM {sessions}"))?;
            }
            admin.try_execute(&match self.engine {
                Engine::Spark => format!("DROP DATABASE {} CASCADE", self.name),
                _ => format!("DROP DATABASE {}", self.name),
            })
        });
        if let Some(objects) = objects {
            assert_eq!(objects, *self.own_objects.borrow(), "leftovers");
            dropped.unwrap();
        }
    }
}
