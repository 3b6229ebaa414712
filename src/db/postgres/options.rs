//! Reads a Postgres URL and the environment as libpq does.

use sqlx::postgres::{PgConnectOptions, PgSslMode};

use crate::db::url::{POOL_OPTIONS, Url};
use crate::error::{Error, Result};

pub(super) const URL_OPTIONS: &[&[&str]] = &[
    &["sslmode", "ssl-mode"],
    &["sslrootcert", "ssl-root-cert", "ssl-ca"],
    &["sslcert", "ssl-cert"],
    &["sslkey", "ssl-key"],
    &["host"],
    &["hostaddr"],
    &["port"],
    &["dbname"],
    &["user"],
    &["password"],
    &["application_name"],
    &["options"],
    &["schema", "currentSchema"],
    &["connect_timeout"],
    &["target_session_attrs"],
    &["channel_binding"],
    &["gssencmode"],
    &["sslaccept"],
    POOL_OPTIONS,
];

/// Variables by which libpq picks another server or demands more of it, and which sqlx never reads.
const UNSUPPORTED_VARIABLES: [&str; 7] = [
    "PGSERVICE",
    "PGSSLCRL",
    "PGSSLCRLDIR",
    "PGSSLMINPROTOCOLVERSION",
    "PGREQUIRESSL",
    "PGREQUIREAUTH",
    "PGREQUIREPEER",
];

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Takes sqlx's reading of the URL and the environment, and corrects it where libpq's differs.
pub(super) fn options(url: &Url) -> Result<PgConnectOptions> {
    check_variables()?;
    check_demands(url)?;
    let mut url = url.clone();
    for (option, name) in [("sslrootcert", "PGSSLROOTCERT"), ("sslcert", "PGSSLCERT"), ("sslkey", "PGSSLKEY")] {
        if let (None, Some(path)) = (url.option(option), variable(name)) {
            url = url.with(option, &path);
        }
    }
    // In the password file, a socket is listed as localhost, and the default database under the user's name.
    let given: PgConnectOptions = url.options()?;
    if given.get_host().starts_with('/') && variable("PGHOST").is_none() {
        let socket = given.get_socket().map_or(given.get_host().into(), |socket| socket.to_string_lossy());
        url = url.with("host", "localhost").with("host", &socket);
    }
    if given.get_database().is_none() {
        url = url.with("dbname", given.get_username());
    }
    // PgBouncer refuses this parameter, and since Postgres 12 floats print exactly without it.
    let mut options = url.options::<PgConnectOptions>()?.extra_float_digits(None);
    if options.get_application_name().is_none() {
        options = options.application_name("textjoin");
    }
    if url.is_strict()? {
        options = options.ssl_mode(PgSslMode::VerifyFull);
    }
    with_verification(options, &url)
}

/// Refuses a demand for a kind of security that sqlx lacks. A mere preference needs nothing.
fn check_demands(url: &Url) -> Result<()> {
    for (option, name) in [("channel_binding", "PGCHANNELBINDING"), ("gssencmode", "PGGSSENCMODE")] {
        let given = url.option(option).map(|value| (option, value)).or_else(|| Some((name, variable(name)?)));
        if let Some((origin, value)) = given.filter(|(_, value)| !["disable", "prefer"].contains(&&**value)) {
            return Err(Error::usage(format!(
                "{origin} is {value:?}, which textjoin cannot honour. Remove it and give sslmode=verify-full, \
                 which also encrypts and makes sure of the server"
            )));
        }
    }
    Ok(())
}

/// The kind of server that the user demands, and a condition that holds on such a server. textjoin connects to one host,
/// so a preference has nothing to choose from.
pub(super) fn target(url: &Url) -> Result<Option<(String, &'static str)>> {
    let Some(target) = url.option("target_session_attrs").or_else(|| variable("PGTARGETSESSIONATTRS")) else {
        return Ok(None);
    };
    let condition = match target.as_str() {
        "any" | "prefer-standby" => return Ok(None),
        "read-write" => "current_setting('transaction_read_only') = 'off'",
        "read-only" => "current_setting('transaction_read_only') = 'on'",
        "primary" => "NOT pg_is_in_recovery()",
        "standby" => "pg_is_in_recovery()",
        _ => {
            return Err(Error::usage(format!(
                "target_session_attrs or PGTARGETSESSIONATTRS is {target:?}. \
                 Set it to any, read-write, read-only, primary, standby or prefer-standby"
            )));
        }
    };
    Ok(Some((target, condition)))
}

/// Turns verification on when a certificate authority is named, since sqlx checks it only in the two verifying modes.
fn with_verification(options: PgConnectOptions, url: &Url) -> Result<PgConnectOptions> {
    let mode = options.get_ssl_mode();
    if matches!(mode, PgSslMode::Disable) {
        return Ok(options);
    }
    url.check_files(&["sslcert", "sslkey"])?;
    Ok(match url.option("sslrootcert").as_deref() {
        None => options,
        // The system's authorities are always loaded, so there is none to add.
        Some("system") => options.ssl_root_cert_from_pem(Vec::new()).ssl_mode(PgSslMode::VerifyFull),
        Some(_) => {
            url.check_files(&["sslrootcert"])?;
            if matches!(mode, PgSslMode::VerifyFull) { options } else { options.ssl_mode(PgSslMode::VerifyCa) }
        }
    })
}

/// Rejects the variables that sqlx would ignore, either because it cannot parse them or because it never reads them.
fn check_variables() -> Result<()> {
    if let Some(mode) = variable("PGSSLMODE").filter(|mode| mode.parse::<PgSslMode>().is_err()) {
        return Err(Error::usage(format!(
            "PGSSLMODE is {mode:?}. Set it to disable, allow, prefer, require, verify-ca or verify-full"
        )));
    }
    if let Some(port) = variable("PGPORT").filter(|port| port.parse::<u16>().is_err()) {
        return Err(Error::usage(format!("PGPORT is {port:?}. Set it to one port number")));
    }
    let demands = |name: &&str| variable(name).is_some_and(|value| !["disable", "prefer", "0"].contains(&&*value));
    UNSUPPORTED_VARIABLES.into_iter().find(demands).map_or(Ok(()), |name| {
        Err(Error::usage(format!("{name} is set, and textjoin cannot honour it. Unset it to connect without it")))
    })
}
