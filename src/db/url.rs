//! Database URLs, which print without their passwords.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::spark_session::{Lent, SparkSession};
use super::{Dialect, UNKNOWN_SCHEME};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::spelling::did_you_mean;

/// Without this limit, a host that drops packets would keep the user waiting for minutes.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// The options by which Prisma and Supabase set up a pool of their own. They ask nothing of the server.
pub(super) const POOL_OPTIONS: &[&str] =
    &["connection_limit", "pool_timeout", "statement_cache_size", "pgbouncer", "supa"];

/// A checked database URL. Neither `Display` nor `Debug` shows a password.
#[derive(Clone, PartialEq, Eq)]
pub struct Url {
    dialect: Dialect,
    text: UrlText,
    pub(super) session: Option<Lent>,
}

/// A URL as its backend has checked it.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct UrlText {
    /// The whole URL, which is used to connect.
    pub secret: String,
    pub has_password: bool,
    /// The URL without its password, for messages.
    pub shown: String,
}

impl Url {
    /// Checks a URL such as `postgres://app@db/shop` or `sqlite://shop.db`, without connecting.
    ///
    /// An unknown scheme or option is a usage error, whose message never shows a password.
    pub fn parse(text: &str) -> Result<Self> {
        // A URL that does not parse is never echoed, because there is no telling where its password is.
        let scheme = text.split_once(':').map(|(scheme, _)| scheme).unwrap_or_default();
        // SQLAlchemy names its driver after a plus. Its paths to SQLite files differ from ours, so those are not taken.
        let plain = scheme.split('+').next().filter(|plain| *plain != "sqlite").unwrap_or(scheme);
        let (text, scheme) = (&text.replacen(scheme, plain, 1), plain);
        let dialect = Dialect::ALL.iter().find(|dialect| dialect.backend().schemes().contains(&scheme));
        let dialect = *dialect.ok_or_else(|| Error::usage(UNKNOWN_SCHEME))?;
        Ok(Self { dialect, text: dialect.backend().parse_url(text)?, session: None })
    }

    /// The URL of a session of Spark that the caller holds, for [`Spec::run_on_spark`](crate::Spec::run_on_spark).
    pub fn of_session(session: Arc<dyn SparkSession>) -> Self {
        let text = UrlText { secret: String::new(), has_password: false, shown: "Spark".to_owned() };
        Self { dialect: Dialect::Spark, text, session: Some(Lent(session)) }
    }

    /// The ways to start textjoin on a machine of the cluster. One that has this very file, as in a shared image, takes that.
    pub(crate) fn worker_commands(&self) -> Vec<Vec<String>> {
        let own = std::env::current_exe().ok().filter(|path| path.ends_with("textjoin"));
        let programs = own.and_then(|path| Some(path.to_str()?.to_owned())).into_iter().chain(["textjoin".to_owned()]);
        self.session.as_ref().map_or_else(|| programs.map(|program| vec![program]).collect(), |lent| lent.0.commands())
    }

    /// The kind of database that the URL names.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Whether the URL is for a database that runs in this process, and not for a server.
    pub(crate) fn is_file(&self) -> bool {
        self.dialect.embedded().is_some()
    }

    /// The SQLite file that the URL names, which need not exist. The URL of a server has none.
    pub fn file(&self) -> Option<PathBuf> {
        self.dialect.embedded()?.file(self).ok()
    }

    /// That file and its journals, which need not exist either. They lie beside the file that a link leads to.
    pub(crate) fn database_files(&self) -> Vec<PathBuf> {
        let Some((engine, file)) = self.dialect.embedded().zip(self.file()) else { return Vec::new() };
        let file = file.canonicalize().unwrap_or(file).into_os_string();
        let with = |suffix: &&str| [&*file, suffix.as_ref()].into_iter().collect::<std::ffi::OsString>().into();
        [""].iter().chain(engine.journal_suffixes()).map(with).collect()
    }

    /// The certificates and the key that a server's URL names.
    pub(crate) fn tls_files(&self) -> Vec<PathBuf> {
        let url = ::url::Url::parse(self.secret());
        let options = url.iter().flat_map(::url::Url::query_pairs).filter(|(key, _)| key.starts_with("ssl"));
        options.map(|(_, value)| PathBuf::from(&*value)).filter(|path| path.is_file()).collect()
    }

    /// Whether the URL is an SQLite one that names no file, such as `sqlite:`, and so means the embedded SQLite.
    pub fn is_embedded(&self) -> bool {
        self.dialect.embedded().is_some_and(|engine| engine.is_temporary(self))
    }

    /// Whether the URL holds a password or another secret, which is left out when it is shown.
    pub fn has_password(&self) -> bool {
        self.text.has_password
    }

    /// The whole URL with its password, which must not reach any message.
    pub(super) fn secret(&self) -> &str {
        &self.text.secret
    }

    /// The value of a server URL's option, by its usual name.
    pub(super) fn option(&self, name: &str) -> Option<String> {
        let url = ::url::Url::parse(self.secret()).ok()?;
        url.query_pairs().filter(|(key, _)| key == name).last().map(|(_, value)| value.into_owned())
    }

    /// How long connecting may take. As in libpq, 0 sets no limit.
    pub(super) fn connect_timeout(&self) -> Result<Duration> {
        match self.option("connect_timeout").map(|seconds| seconds.parse()) {
            None => Ok(CONNECT_TIMEOUT),
            Some(Ok(0)) => Ok(Duration::MAX),
            Some(Ok(seconds)) => Ok(Duration::from_secs(seconds)),
            Some(Err(_)) => Err(Error::usage("connect_timeout takes whole seconds, such as 10")),
        }
    }

    /// Whether Prisma's option `sslaccept` demands a verified certificate.
    pub(super) fn is_strict(&self) -> Result<bool> {
        match self.option("sslaccept").as_deref() {
            Some("strict") => Ok(true),
            None | Some("accept_invalid_certs") => Ok(false),
            Some(_) => Err(Error::usage("sslaccept takes strict or accept_invalid_certs")),
        }
    }

    /// A server's URL with one more option.
    pub(super) fn with(&self, name: &str, value: &str) -> Self {
        let option = ::url::form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
        let text = UrlText { secret: format!("{}&{option}", self.secret()), ..self.text.clone() };
        Self { text, ..self.clone() }
    }

    pub(super) fn options<O: std::str::FromStr<Err = sqlx::Error>>(&self) -> Result<O> {
        self.secret().parse().map_err(|error| Error::usage(format!("the URL is not valid: {error}")))
    }

    /// Checks the files that some options name. sqlx would report a missing one as a network failure.
    pub(super) fn check_files(&self, options: &[&str]) -> Result<()> {
        for (name, path) in options.iter().filter_map(|name| Some((name, self.option(name)?))) {
            std::fs::File::open(&path).map_err(|error| Error::usage(format!("cannot read {name} {path}: {error}")))?;
        }
        Ok(())
    }
}

impl UrlText {
    /// Checks a URL of the form `scheme://user:password@host:port/database?option=value`.
    ///
    /// `known` lists the options that take effect, each under its usual name and then its other spellings. Any other
    /// option is an error, because sqlx would ignore it, and a misspelt `sslmode` would turn verification off.
    pub(super) fn of_server(text: &str, known: &[&[&'static str]]) -> Result<Self> {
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
        Ok(Self { secret: url.into(), has_password, shown: shown.into() })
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
        f.write_str(&self.text.shown)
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
