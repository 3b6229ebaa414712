//! Turns a database's error into a message that says what to do.

use super::Dialect;
use crate::choice::Choice;
use crate::error::Error;

/// The kinds of database error that textjoin recognises.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    /// The user lacks a right, or the database is read-only.
    Forbidden,
    DiskFull,
    /// The wait for a lock timed out.
    Locked,
    /// The server ended the session or the statement.
    Ended,
    /// A statement passed the server's time limit, or someone cancelled it.
    TimedOut,
    TooManyConnections,
    /// A text cannot be converted between the database's encoding and UTF-8.
    Encoding,
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let error = match error {
            sqlx::Error::Database(error) => error,
            sqlx::Error::Io(error) => {
                return Error::failed(format!(
                    "the connection failed ({error}). Check that the server is up and reachable"
                ));
            }
            other => return Error::failed(other.to_string()),
        };
        let message = error.message().trim_end_matches('.');
        let remedy = match Dialect::ALL.iter().find_map(|dialect| dialect.backend().classify(&*error)) {
            None => return Error::failed(error.message()),
            Some(Fault::Forbidden) => return Error::failed(message).forbidden(),
            Some(Fault::DiskFull) => {
                "There is no room for the tables. Free some, or move them with --work-url or, for SQLite, TMPDIR; \
                 --dry-run estimates their size"
            }
            Some(Fault::Locked) => {
                "Another session holds a lock, and textjoin waits only a few seconds so that nobody queues behind it. \
                 Try again later"
            }
            Some(Fault::TimedOut) => {
                "If nobody cancelled it, raise the role's statement_timeout (max_execution_time on MySQL, \
                 max_statement_time on MariaDB), or move the join with --work-url sqlite:"
            }
            Some(Fault::TooManyConnections) => {
                "A join on a server takes --jobs connections, one to clean up, one to read and with --into one more. \
                 Give --jobs 1 or --work-url sqlite:, or raise the limit"
            }
            Some(Fault::Encoding) => {
                "The text does not fit the database's encoding. Mend it in a view with convert_from(), \
                 or store the result in a UTF8 database with --work-url"
            }
            Some(Fault::Ended) => "The server ended the connection or the statement. Run the job again once it is up",
        };
        Error::failed(format!("{message}. {remedy}"))
    }
}

/// Explains why a server could not be reached. sqlx reports a bad certificate as a network failure.
pub(super) fn refused_connection(error: sqlx::Error, authority_option: &str) -> Error {
    match error {
        sqlx::Error::Io(cause) if cause.to_string().contains("UnsupportedCertVersion") => Error::failed(
            "the server's certificate is of X.509 version 1, which textjoin's TLS cannot read. \
             Issue it again as version 3, for example with openssl's -addext subjectAltName=DNS:HOST",
        ),
        sqlx::Error::Io(cause) if cause.to_string().contains("CaUsedAsEndEntity") => Error::failed(format!(
            "the server's certificate is self-signed and marked as an authority, which cannot be verified. \
             Issue it again with -addext basicConstraints=CA:FALSE and name it with {authority_option}. \
             To encrypt without verifying, require TLS and drop {authority_option}"
        )),
        sqlx::Error::Io(cause) if cause.to_string().contains("certificate") => Error::failed(format!(
            "{cause}. Name the authority that signed the server's certificate with {authority_option}, \
             and the host as that certificate does"
        )),
        other => other.into(),
    }
}
