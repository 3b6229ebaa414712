//! A connection to MySQL or MariaDB.

use sqlx::mysql::{MySqlConnectOptions, MySqlSslMode};
use sqlx::{AssertSqlSafe, ConnectOptions, MySqlConnection};

use super::Mysql;
use crate::db::backend::Backend;
use crate::db::cell::Cell;
use crate::db::fault::refused_connection;
use crate::db::url::Url;
use crate::db::wire::{LOCK_TIMEOUT, Pending, Rows, Wire, sqlx_methods};
use crate::error::{Error, Result};

const BEGIN_SNAPSHOT: &str = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; \
     START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";

/// sqlx sends no connection attributes, so this names us in the process list. The other statements
/// show the names of the scratch tables.
const SIGNATURE: &str = "/* textjoin */ ";

/// The size of one INSERT, which is well under the smallest default of `max_allowed_packet`.
const INSERT_BYTES: usize = 1 << 19;

pub(super) async fn connect(url: &Url) -> Result<Box<dyn Wire>> {
    url.check_files(&["ssl-ca", "ssl-cert", "ssl-key"])?;
    // `--where` should mean what it means in the user's own client.
    let options = url.options::<MySqlConnectOptions>()?.pipes_as_concat(false).timezone(url.option("timezone"));
    // Any other character set would turn some characters into question marks.
    let mut options = options.charset("utf8mb4");
    // Naming a certificate authority turns verification on, since sqlx checks it only in the two verifying modes.
    let verifies_nothing = matches!(options.get_ssl_mode(), MySqlSslMode::Preferred | MySqlSslMode::Required);
    if verifies_nothing && url.option("ssl-ca").is_some() {
        options = options.ssl_mode(MySqlSslMode::VerifyCa);
    }
    if url.is_strict()? {
        options = options.ssl_mode(MySqlSslMode::VerifyIdentity);
    }
    let mut link = log_in(options).await?;
    // A server's own default for `autocommit` could hide one connection's rows from the others, and its default for
    // `sql_select_limit` could truncate results. Neither would give an error.
    let seconds = LOCK_TIMEOUT.as_secs();
    let settings = format!(
        "SET @program_name = 'textjoin', SESSION lock_wait_timeout = {seconds}, innodb_lock_wait_timeout = {seconds}, \
         autocommit = 1, sql_select_limit = {}",
        u64::MAX
    );
    sqlx::raw_sql(AssertSqlSafe(settings)).execute(&mut link).await?;
    Ok(Box::new(MysqlWire { link }))
}

/// A login by IAM, PAM or LDAP sends the password as it is, so it is allowed only over TLS.
async fn log_in(options: MySqlConnectOptions) -> Result<MySqlConnection> {
    let mode = options.get_ssl_mode();
    let is_encrypted = !matches!(mode, MySqlSslMode::Disabled | MySqlSslMode::Preferred);
    let needs_tls = || {
        Error::failed(
            "this login sends its password as clear text, which textjoin does only over TLS. Turn TLS on, and give ssl-mode=VERIFY_IDENTITY",
        )
    };
    match options.clone().enable_cleartext_plugin(is_encrypted).connect().await {
        Err(sqlx::Error::Protocol(cause)) if cause.contains("cleartext") => match mode {
            MySqlSslMode::Preferred => {
                options.ssl_mode(MySqlSslMode::Required).enable_cleartext_plugin(true).connect().await
            }
            _ => return Err(needs_tls()),
        }
        .map_err(|error| {
            if matches!(error, sqlx::Error::Tls(_)) { needs_tls() } else { refused_connection(error, "ssl-ca") }
        }),
        other => other.map_err(|error| refused_connection(error, "ssl-ca")),
    }
}

struct MysqlWire {
    link: MySqlConnection,
}

impl Wire for MysqlWire {
    sqlx_methods!(SIGNATURE);

    fn load<'a>(&'a mut self, table: &'a str, rows: Rows<'a>) -> Pending<'a> {
        Box::pin(insert(&mut self.link, table, rows))
    }

    fn begin_snapshot(&self) -> Vec<String> {
        vec![BEGIN_SNAPSHOT.to_owned()]
    }
}

async fn insert(link: &mut MySqlConnection, table: &str, rows: Rows<'_>) -> Result<()> {
    let mut rows = rows.peekable();
    while rows.peek().is_some() {
        let mut sql = format!("INSERT INTO {table} VALUES ");
        while let Some(row) = rows.next_if(|_| sql.len() < INSERT_BYTES) {
            let cells: Vec<String> = row.iter().map(literal).collect();
            sql.extend(["(", &cells.join(","), "),"]);
        }
        sql.pop();
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut *link).await?;
    }
    Ok(())
}

fn literal(cell: &Cell) -> String {
    match cell {
        Cell::Integer(number) => number.to_string(),
        // Without an exponent it would be read as a decimal, which has too few digits for some.
        Cell::Real(number) => format!("{number:e}"),
        Cell::Text(text) => Mysql.literal(text),
        Cell::Bytes(bytes) => format!("X'{}'", hex::encode(bytes)),
        Cell::Null => "NULL".to_owned(),
    }
}
