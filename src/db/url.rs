//! Database URLs, which print without their passwords.

use std::fmt;

use super::Dialect;
use crate::error::{Error, Result};
use crate::spelling::did_you_mean;

/// The options that take effect, each under its usual name and then its other spellings. sqlx skips
/// any other in silence, which for a misspelt `sslmode` would mean no verification.
const POSTGRES_OPTIONS: &[&[&str]] = &[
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
const MYSQL_OPTIONS: &[&[&str]] = &[
    &["ssl-mode", "sslmode"],
    &["ssl-ca", "sslca"],
    &["ssl-cert", "sslcert"],
    &["ssl-key", "sslkey"],
    &["socket"],
    &["timezone", "time-zone"],
    &["charset"],
];
/// Those that are no secret.
const SPARK_OPTIONS: [&str; 4] = ["catalog", "schema", "use_ssl", "user_id"];

/// A checked database URL. Neither `Display` nor `Debug` shows a password.
#[derive(Clone, PartialEq, Eq)]
pub struct Url {
    dialect: Dialect,
    secret: String,
    has_password: bool,
    shown: String,
}

impl Url {
    /// Checks a URL such as `postgres://app@db/shop` or `sqlite://shop.db`, without connecting.
    ///
    /// An unknown scheme or option is a usage error, whose message never shows a password.
    pub fn parse(text: &str) -> Result<Self> {
        // A URL that does not parse is never echoed: nothing tells where its password is.
        let dialect = match text.split_once(':').map(|(scheme, _)| scheme) {
            Some("postgres" | "postgresql") => Dialect::Postgres,
            Some("mysql" | "mariadb") => Dialect::Mysql,
            Some("sqlite") => Dialect::Sqlite,
            Some("sc") => Dialect::Spark,
            _ => {
                return Err(Error::usage(
                    "a database URL starts with postgres://, mysql://, sqlite:// or, for Spark, sc://, \
                     as in postgres://user@host/database or sqlite://shop.db",
                ));
            }
        };
        let known = match dialect {
            Dialect::Postgres => POSTGRES_OPTIONS,
            Dialect::Mysql => MYSQL_OPTIONS,
            Dialect::Spark => return Self::of_spark(text),
            Dialect::Sqlite => {
                return Ok(Self { dialect, secret: text.to_owned(), has_password: false, shown: text.to_owned() });
            }
        };
        let mut url = well_formed(text)?;
        let options = usual_options(&url, known)?;
        let has_password = url.password().is_some() || options.iter().any(|(key, _)| *key == "password");
        let mut shown = url.clone();
        // This fails only for a URL with no host, which has no password either.
        let _ = shown.set_password(None);
        if options.iter().any(|(key, _)| *key == "password") {
            shown.query_pairs_mut().clear().extend_pairs(options.iter().filter(|(key, _)| *key != "password"));
        }
        url.query_pairs_mut().clear().extend_pairs(options);
        Ok(Self { dialect, secret: url.into(), has_password, shown: shown.into() })
    }

    /// `sc://host:port/;name=value;…`. Spark sends the options that it does not know as headers, so any may be a secret.
    fn of_spark(text: &str) -> Result<Self> {
        let mut parts = text.split(';');
        let server = parts.next().unwrap_or_default();
        let is_plain = |url: ::url::Url| url.has_host() && url.path().len() <= 1 && !server.contains(['@', '?', '#']);
        if !::url::Url::parse(server).is_ok_and(is_plain) || parts.clone().any(|option| !option.contains('=')) {
            return Err(Error::usage(
                "a Spark URL looks like sc://host:15002, or sc://host:15002/;schema=sales;token=…",
            ));
        }
        let is_shown = |option: &&str| {
            option
                .split_once('=')
                .is_some_and(|(name, value)| SPARK_OPTIONS.contains(&name) && !value.contains(['=', '&']))
        };
        let shown = [server].into_iter().chain(parts.filter(is_shown)).collect::<Vec<_>>().join(";");
        Ok(Self { dialect: Dialect::Spark, secret: text.to_owned(), has_password: shown != text, shown })
    }

    #[cfg(feature = "spark")]
    pub(super) fn whole(&self) -> &str {
        &self.secret
    }

    /// The kind of database that the URL names.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Whether it is of an SQLite file, and so of no server.
    pub(crate) fn is_file(&self) -> bool {
        self.dialect == Dialect::Sqlite
    }

    /// The SQLite file that the URL names, which need not exist. The URL of a server has none.
    pub fn file(&self) -> Option<std::path::PathBuf> {
        let options = self.is_file().then(|| self.options::<sqlx::sqlite::SqliteConnectOptions>())?;
        Some(options.ok()?.get_filename().to_owned())
    }

    /// Whether it names no file, and so stands for the embedded SQLite.
    pub fn is_embedded(&self) -> bool {
        self.dialect == Dialect::Sqlite && (self.secret.ends_with([':', '/']) || self.secret.contains(":memory:"))
    }

    /// Whether the URL as shown lacks a part of the whole URL.
    pub fn has_password(&self) -> bool {
        self.has_password
    }

    /// The value of a server URL's option, by its usual name.
    pub(super) fn option(&self, name: &str) -> Option<String> {
        let url = ::url::Url::parse(&self.secret).ok()?;
        url.query_pairs().filter(|(key, _)| key == name).last().map(|(_, value)| value.into_owned())
    }

    /// A server's URL with one more option.
    pub(super) fn with(&self, name: &str, value: &str) -> Self {
        let option = ::url::form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
        Self { secret: format!("{}&{option}", self.secret), ..self.clone() }
    }

    pub(super) fn options<O: std::str::FromStr<Err = sqlx::Error>>(&self) -> Result<O> {
        self.secret.parse().map_err(|error| Error::usage(format!("the URL is not valid: {error}")))
    }

    /// A missing file would otherwise be reported as a fault of the network.
    pub(super) fn check_files(&self, options: &[&str]) -> Result<()> {
        for (name, path) in options.iter().filter_map(|name| Some((name, self.option(name)?))) {
            std::fs::File::open(&path).map_err(|error| Error::usage(format!("cannot read {name} {path}: {error}")))?;
        }
        Ok(())
    }
}

fn malformed(cause: impl fmt::Display) -> Error {
    Error::usage(format!(
        "the database URL is malformed ({cause}). Write it as scheme://user:password@host:port/database, \
         with any of @ : / ? # & in the password percent-encoded"
    ))
}

fn well_formed(text: &str) -> Result<::url::Url> {
    let url = match ::url::Url::parse(text) {
        // The usual way to write a login through a socket has no host, which the standard forbids.
        Err(::url::ParseError::EmptyHost) if text.contains("host=") || text.contains("socket=") => {
            ::url::Url::parse(&text.replacen("@/", "@localhost/", 1))
        }
        parsed => parsed,
    };
    let url = url.map_err(malformed)?;
    // An unescaped `/` or `#` ends the host early, and leaves the rest of a password behind it.
    if url.cannot_be_a_base() || url.path().contains('@') || url.fragment().is_some() {
        return Err(malformed("a stray @ or #, or no //"));
    }
    Ok(url)
}

/// The URL's options under their usual names.
fn usual_options(url: &::url::Url, known: &[&[&'static str]]) -> Result<Vec<(&'static str, String)>> {
    let mut options = Vec::new();
    for (key, value) in url.query_pairs() {
        if let Some(spellings) = known.iter().find(|spellings| spellings.contains(&&*key)) {
            options.push((spellings[0], value.into_owned()));
            continue;
        }
        // After an unescaped `?` or `&`, what looks like an option is the rest of a password.
        if url.query().is_some_and(|query| query.contains('@')) || options.iter().any(|(key, _)| *key == "password") {
            return Err(malformed("an unknown option, or a stray ? or &"));
        }
        let names: Vec<&str> = known.iter().map(|spellings| spellings[0]).collect();
        return Err(Error::usage(format!(
            "the database URL has the option {key:?}, which textjoin does not support.{} Its options are: {}",
            did_you_mean(&key, names.iter().copied()),
            names.join(", ")
        )));
    }
    Ok(options)
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_url_shows_its_password() {
        for text in [
            "postgres://app:s3cret@db/shop",
            "postgres://db/shop?password=s3cret&sslmode=require",
            "mysql://app:12/s3cret@db/shop",
            "mysql://app:12?s3cret@db/shop",
            "mysql://app:12#s3cret@db/shop",
            "mysql://app:12?s3cret=x@db/shop",
            "mysql://app:12?x=s3cret@db/shop",
            "mysql://db/shop?pwd=s3cret",
            "postgres://db/shop?password=x&s3cret",
            "postgres://app:s3cret@/shop?host=/run",
            "postgres://app:x@/s3cret@db/shop?host=/run",
            "mysql:app:s3cret@db/shop",
            "oracle://app:s3cret@db",
        ] {
            let shown = format!("{:?}", Url::parse(text));
            assert!(!shown.contains("s3cret"), "{shown}");
        }
    }
}
