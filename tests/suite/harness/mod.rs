//! Fresh databases and folders, data to put in them, and readers for what the binary prints.

#[macro_use]
mod runner;
mod browser;
mod database;
mod http;
mod outcome;
mod people;
mod proxy;
mod reader;
mod running;
mod sandbox;
mod server;
#[cfg_attr(not(feature = "spark"), path = "no_spark.rs")]
mod spark;
mod table;

pub use browser::Browser;
pub use database::{Database, Engine};
pub use http::request;
pub use outcome::{Outcome, Pair, Record, assert_same_pairs};
pub use people::{PEOPLE_JOB, People};
pub use proxy::{Outage, Proxy};
pub use reader::Reader;
pub use runner::{Test, run_tests, skip};
pub use running::{Review, Running};
pub use sandbox::{Sandbox, binary};
pub use server::Server;
pub use table::{Row, Table};

/// The exit status of a run that failed.
pub const FAILED: i32 = 1;
/// The exit status for wrong usage.
pub const USAGE: i32 = 2;
/// The exit status when a limit refuses the job.
pub const REFUSED: i32 = 3;

/// Makes one test for each database out of each named `fn(&Database)`.
macro_rules! on_every_database {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            on_every_database!(@one $test, sqlite, Sqlite);
            on_every_database!(@one $test, postgres, Postgres);
            on_every_database!(@one $test, mysql, MySql);
            on_every_database!(@one $test, mariadb, MariaDb);
        }
    )+};
    (@one $test:ident, $name:ident, $engine:ident) => {
        #[test]
        fn $name() {
            use $crate::harness::{Database, Engine};
            super::$test(&Database::create(Engine::$engine));
        }
    };
}

/// The same without SQLite, for a behaviour that only a server has.
macro_rules! on_every_server {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            on_every_database!(@one $test, postgres, Postgres);
            on_every_database!(@one $test, mysql, MySql);
            on_every_database!(@one $test, mariadb, MariaDb);
        }
    )+};
}

/// Makes a test for Spark out of each named `fn(&Database)`, in a build with that feature.
macro_rules! on_spark {
    ($($test:ident),+ $(,)?) => {
        #[cfg(feature = "spark")]
        mod on_spark {$(
            #[test]
            fn $test() {
                use $crate::harness::{Database, Engine};
                super::$test(&Database::create(Engine::Spark));
            }
        )+}
    };
}
