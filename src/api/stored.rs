//! The library's way to a stored result.

use super::outside_runtime;
use crate::db::{TableName, Url};
use crate::error::{Error, Result};
use crate::job::result_name;
use crate::monitor::Monitor;
use crate::output::{Table, tables};
use crate::pipeline::{Explanation, Question};
use crate::spec::parse_table_name;
use crate::store::{LookupOptions, Match, Reader};

/// A connection to a result that a run has stored. Each call sees the result as it is at that time.
///
/// ```
/// use textjoin::{Source, Spec, Stored, Url};
///
/// # let folder = tempfile::tempdir()?;
/// # std::fs::write(folder.path().join("shop.db"), "")?;
/// # let url = format!("sqlite://{}", folder.path().join("shop.db").display());
/// let mut spec = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]);
/// (spec.into, spec.url) = (Some("vendor_clusters".into()), Some(Url::parse(&url)?));
/// spec.run()?;
///
/// let mut vendors = Stored::open(&url, "vendor_clusters")?;
/// assert_eq!(vendors.lookup("Tarn Foods Inc")?[0].text, "Tarn Foods Ltd");
/// assert!(vendors.explain("2", "12")?.together);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Stored {
    /// This is None only while the value is being dropped.
    reader: Option<Reader>,
    options: LookupOptions,
}

impl Stored {
    /// The result of this name, as `name` or `schema.name`, at a `postgres://`, `mysql://` or `sqlite://` URL.
    pub fn open(url: &str, name: &str) -> Result<Self> {
        Self::connect(&Url::parse(url)?, &parse_table_name(name)?, &Monitor::default())
    }

    /// The same under a monitor. A name without quotes is read as the database's own SQL would read it.
    pub fn at(url: &Url, name: &str, monitor: &Monitor) -> Result<Self> {
        Self::connect(url, &result_name(name, url)?, monitor)
    }

    fn connect(url: &Url, name: &TableName, monitor: &Monitor) -> Result<Self> {
        let reader = outside_runtime(|| Reader::open(url, name, monitor))?;
        Ok(Self { reader: Some(reader), options: LookupOptions::default() })
    }

    /// The most matches of a text. Default: 5.
    pub fn top(mut self, k: u32) -> Self {
        self.options.top = k;
        self
    }

    /// The least score of a match. Default: the threshold of the stored job.
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.options.threshold = Some(threshold);
        self
    }

    /// The stored rows that a text matches, the best first. Blocks until it is done.
    pub fn lookup(&mut self, text: &str) -> Result<Vec<Match>> {
        Ok(self.lookup_all(&[text])?.concat())
    }

    /// The same for each of many texts, in fewer exchanges with the database.
    pub fn lookup_all(&mut self, texts: &[&str]) -> Result<Vec<Vec<Match>>> {
        let options = self.options;
        self.read(|reader| reader.lookup(texts, options))
    }

    /// The best stored row of each text, however low its score.
    pub fn nearest(&mut self, texts: &[&str]) -> Result<Vec<Option<Match>>> {
        let options = LookupOptions { threshold: Some(0.0), ..self.options };
        let found = self.read(|reader| reader.lookup(texts, options))?;
        Ok(found.into_iter().map(|matches| matches.into_iter().next()).collect())
    }

    /// Says why two stored rows are together or apart. Each row is named as `ID` or `SOURCE:ID`.
    pub fn explain(&mut self, left: &str, right: &str) -> Result<Explanation> {
        self.read(|reader| reader.explain(&Question([left, right])))
    }

    /// What [`lookup_all`](Self::lookup_all) has found for some texts, under the columns that the command writes.
    pub fn table<'a>(texts: &'a [&str], found: &'a [Vec<Match>]) -> Table<'a> {
        tables::found(texts, found, None)
    }

    /// The same with each text's [`nearest`](Self::nearest) row, as `lookup --scores` writes it.
    pub fn table_with_nearest<'a>(
        texts: &'a [&str],
        found: &'a [Vec<Match>],
        nearest: &'a [Option<Match>],
    ) -> Table<'a> {
        tables::found(texts, found, Some(nearest))
    }

    fn read<T: Send>(&mut self, work: impl FnOnce(&mut Reader) -> Result<T> + Send) -> Result<T> {
        let reader = self.reader.as_mut().ok_or_else(|| Error::failed("the stored result is closed"))?;
        outside_runtime(|| work(reader))
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        outside_runtime(|| self.reader.take().map(Reader::close));
    }
}

impl std::fmt::Debug for Stored {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Stored").finish_non_exhaustive()
    }
}
