//! Reads a Postgres URL and the environment as libpq does.

use sqlx::postgres::{PgConnectOptions, PgSslMode};

use crate::db::url::Url;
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
];

/// Variables by which libpq picks another server or demands more of it, and which sqlx never reads.
const UNSUPPORTED_VARIABLES: [&str; 9] = [
    "PGSERVICE",
    "PGSSLCRL",
    "PGSSLCRLDIR",
    "PGSSLMINPROTOCOLVERSION",
    "PGREQUIRESSL",
    "PGREQUIREAUTH",
    "PGREQUIREPEER",
    "PGCHANNELBINDING",
    "PGGSSENCMODE",
];

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Takes sqlx's reading of the URL and the environment, and corrects it where libpq's differs.
pub(super) fn options(url: &Url) -> Result<PgConnectOptions> {
    check_variables()?;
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
    with_verification(options, &url)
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
