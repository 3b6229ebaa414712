//! Rights, claims and cancelling for scratch tables on Postgres.

use super::{CLAIM_LOCKS, Postgres, WORKER_LOCKS};
use crate::db::backend::{Backend, Server};
use crate::db::connection::Connection;
use crate::db::scratch::{MARK, RunId, ScratchNames};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

impl Server for Postgres {
    fn check_rights(&self, connection: &mut Connection, _: &ScratchNames, schema: Option<&str>) -> Result<()> {
        check_schema(connection, schema)
    }

    /// A reader on Postgres never locks rows.
    fn worker_isolation(&self, _: &mut Connection, _: bool, _: &Monitor) -> Result<Option<&'static str>> {
        Ok(None)
    }

    fn default_grantees(&self, connection: &mut Connection, schema: Option<&str>) -> Result<Vec<String>> {
        let query = format!(
            "SELECT DISTINCT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(pg_get_userbyid(a.grantee) AS text) END \
             FROM pg_catalog.pg_default_acl d LEFT JOIN pg_catalog.pg_namespace n ON n.oid = d.defaclnamespace, \
               aclexplode(d.defaclacl) a \
             WHERE d.defaclobjtype = 'r' AND pg_get_userbyid(d.defaclrole) = current_user AND a.grantee <> d.defaclrole \
             AND (n.oid IS NULL OR n.nspname = {})",
            schema_name(schema)
        );
        connection.list(&query, &[])
    }

    /// The members of `pg_read_all_data` can read every source too, unless row security hides some of it.
    fn schema_readers(&self, connection: &mut Connection, _: Option<&str>) -> Result<Vec<String>> {
        let query = "SELECT CAST(r.rolname AS text) FROM pg_catalog.pg_roles r, pg_catalog.pg_roles every \
            WHERE every.rolname = 'pg_read_all_data' AND pg_has_role(r.oid, every.oid, 'MEMBER') AND r.rolcanlogin \
            AND NOT r.rolsuper AND NOT r.rolbypassrls AND r.rolname <> current_user \
            AND EXISTS (SELECT FROM pg_catalog.pg_class WHERE relrowsecurity) ORDER BY 1";
        connection.list(query, &[])
    }

    fn whole_readers_query(&self) -> &'static str {
        include_str!("../../../queries/postgres/whole_readers.sql")
    }

    fn identity_query(&self) -> &'static str {
        "SELECT concat(extract(epoch FROM pg_postmaster_start_time()), ' ', current_database())"
    }

    fn narrow_encoding(&self, connection: &mut Connection) -> Result<Option<String>> {
        connection.value("SELECT NULLIF(current_setting('server_encoding'), 'UTF8')")
    }

    fn allow_idling(&self, connection: &mut Connection) -> Result<()> {
        connection.execute(
            "SELECT set_config(name, '0', false) FROM pg_catalog.pg_settings WHERE name = 'idle_session_timeout'",
        )
    }

    fn claim(&self, keeper: &mut Connection, run: RunId) -> Result<bool> {
        keeper.is_true(&format!("SELECT CAST(pg_try_advisory_lock({CLAIM_LOCKS}, {}) AS integer)", run.number()))
    }

    fn register_worker(&self, worker: &mut Connection, run: RunId, _: usize) -> Result<()> {
        worker.execute(&format!("SELECT pg_advisory_lock_shared({WORKER_LOCKS}, {})", run.number()))
    }

    fn end_workers(&self, keeper: &mut Connection, run: RunId) -> Result<()> {
        keeper.execute(&format!(
            "SELECT pg_terminate_backend(pid) FROM pg_catalog.pg_locks \
             WHERE locktype = 'advisory' AND classid = {WORKER_LOCKS} AND objid = {} AND objsubid = 2 \
             AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())",
            run.number()
        ))
    }

    fn scratch_tables_query(&self) -> String {
        format!(
            "SELECT n.nspname, c.relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace \
             WHERE c.relkind = 'r' AND c.relpersistence = 'u' AND pg_has_role(c.relowner, 'USAGE') \
             AND obj_description(c.oid, 'pg_class') = '{MARK}' || c.relname ORDER BY 1, 2"
        )
    }
}

fn schema_name(schema: Option<&str>) -> String {
    schema.map_or_else(|| "current_schema()".to_owned(), |schema| Postgres.literal(schema))
}

/// Fails with a forbidden error unless the role can create tables in `schema`, or else in the current schema.
pub(super) fn check_schema(connection: &mut Connection, schema: Option<&str>) -> Result<()> {
    let named = schema_name(schema);
    let obstacle = connection.value(&format!(
        "SELECT CASE WHEN pg_is_in_recovery() THEN 'it is a standby' \
           WHEN current_setting('transaction_read_only') = 'on' THEN 'its transactions are read-only' \
           WHEN n.oid IS NULL THEN 'there is no such schema' \
           WHEN NOT (has_schema_privilege(n.oid, 'CREATE') AND has_schema_privilege(n.oid, 'USAGE')) \
             THEN 'the role lacks USAGE or CREATE on the schema ' || n.nspname END \
         FROM (SELECT 1) one LEFT JOIN pg_catalog.pg_namespace n ON n.nspname = {named}"
    ))?;
    obstacle.map_or(Ok(()), |obstacle| Err(Error::failed(obstacle).forbidden()))
}
