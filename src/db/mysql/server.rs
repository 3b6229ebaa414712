//! Rights, claims and cancelling for scratch tables on MySQL.

use super::Mysql;
use crate::db::backend::Server;
use crate::db::connection::Connection;
use crate::db::scratch::{MARK, RunId, ScratchNames};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// The largest value that `--jobs` allows.
const MOST_WORKERS: usize = 256;

impl Server for Mysql {
    /// The server checks a right before it looks for the table, so each statement on an absent table fails in one way
    /// or the other. Creating a table first would leave it behind for a user who may not drop it.
    fn check_rights(&self, connection: &mut Connection, names: &ScratchNames, _: Option<&str>) -> Result<()> {
        let absent = names.table("absent");
        let statements = [
            format!("SELECT 1 FROM {absent}"),
            format!("CREATE TABLE {absent} LIKE {absent}_too"),
            format!("INSERT INTO {absent} VALUES (1)"),
            format!("CREATE INDEX absent ON {absent} (id)"),
            format!("DROP TABLE {absent}"),
        ];
        for statement in statements {
            match connection.execute(&statement) {
                Ok(()) => return Err(Error::failed(format!("a table {absent} is in the way. Run the job again"))),
                Err(error) if error.is_forbidden() => return Err(error),
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn worker_isolation(
        &self,
        connection: &mut Connection,
        reads_sources: bool,
        monitor: &Monitor,
    ) -> Result<Option<&'static str>> {
        let binary_log = connection.value("SELECT IF(@@log_bin AND @@sql_log_bin, @@binlog_format, NULL)")?;
        // Under REPEATABLE READ, INSERT … SELECT locks all that it reads. A server that logs statements does not
        // allow a weaker isolation level.
        let logs_statements = binary_log.as_deref() == Some("STATEMENT");
        if logs_statements && reads_sources {
            return Err(Error::usage(
                "--in-database would block the source's writers, as this server logs statements (binlog_format). Drop the flag",
            ));
        }
        if binary_log.is_some() {
            monitor.warn(format!(
                "{} has a binary log, so the scratch tables go to it and to every replica. --work-url sqlite: keeps them off the server",
                connection.place()
            ));
        }
        Ok((!logs_statements).then_some("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"))
    }

    /// The catalog shows the grants of others only to a user who may read the database `mysql`.
    fn schema_readers(&self, connection: &mut Connection, schema: Option<&str>) -> Result<Vec<String>> {
        let query = "SELECT DISTINCT CAST(GRANTEE AS CHAR) FROM information_schema.SCHEMA_PRIVILEGES \
            WHERE COALESCE(NULLIF(?, ''), DATABASE()) LIKE TABLE_SCHEMA AND PRIVILEGE_TYPE = 'SELECT' \
            AND CAST(REPLACE(GRANTEE, '''', '') AS BINARY) <> CAST(CURRENT_USER() AS BINARY) ORDER BY 1";
        connection.list(query, &[schema.unwrap_or_default()])
    }

    fn whole_readers_query(&self) -> &'static str {
        include_str!("../../../queries/mysql/whole_readers.sql")
    }

    fn identity_query(&self) -> &'static str {
        "SELECT CAST(CONCAT_WS(' ', @@hostname, @@port, @@datadir) AS CHAR)"
    }

    fn allow_idling(&self, connection: &mut Connection) -> Result<()> {
        connection.execute("SET SESSION wait_timeout = 2147483")
    }

    fn claim(&self, keeper: &mut Connection, run: RunId) -> Result<bool> {
        keeper.is_true(&format!("SELECT GET_LOCK('{run}', 0)"))
    }

    fn register_worker(&self, worker: &mut Connection, run: RunId, number: usize) -> Result<()> {
        worker.execute(&format!("SELECT GET_LOCK('{run}_{number}', 0)"))
    }

    fn end_workers(&self, keeper: &mut Connection, run: RunId) -> Result<()> {
        let holders: Vec<String> = (0..MOST_WORKERS).map(|number| format!("IS_USED_LOCK('{run}_{number}')")).collect();
        let sessions = keeper.value(&format!("SELECT CONCAT_WS(',', {})", holders.join(", ")))?.unwrap_or_default();
        for session in sessions.split_terminator(',') {
            // KILL fails for a session that has just ended by itself. If we may not end one, the DROP will report it.
            let _ = keeper.execute(&format!("KILL {session}"));
        }
        Ok(())
    }

    fn scratch_tables_query(&self) -> String {
        format!(
            "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_NAME LIKE 'textjoin%' \
             AND CAST(TABLE_COMMENT AS BINARY) = CAST(CONCAT('{MARK}', TABLE_NAME) AS BINARY) ORDER BY 1, 2"
        )
    }
}
