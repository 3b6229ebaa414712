//! The library's way to a stored result.

use std::path::Path;
use std::sync::Arc;

use super::{Audit, AuditOptions, Review, outside_runtime};
use crate::db::{ScratchFolder, TableName, Url};
use crate::error::{Error, Result};
use crate::job::result_name;
use crate::monitor::Monitor;
use crate::output::{Table, tables};
use crate::pipeline::{Explanation, Question};
use crate::review::{Session, VerdictStore};
use crate::service::Service;
use crate::source::{Sheet, Sought};
use crate::spec::{Source, Spec, parse_table_name};
use crate::store::{Answer, Lookup, LookupOptions, Match, Query, Reader};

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
    lookup: Lookup,
    /// The folder of a result that lasts only while it is open.
    folder: Option<Arc<ScratchFolder>>,
}

impl Spec {
    /// Runs the job into a temporary database, to look records up in. It is deleted with its last connection.
    ///
    /// ```
    /// use textjoin::{Source, Spec};
    ///
    /// let mut vendors = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]).store_temporarily()?;
    /// assert_eq!(vendors.lookup("Tarn Foods Inc")?[0].text, "Tarn Foods Ltd");
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn store_temporarily(&self) -> Result<Stored> {
        let folder = ScratchFolder::create()
            .map_err(|error| Error::failed(format!("cannot make a temporary folder: {error}")))?;
        let url = Url::parse(&format!("sqlite://{}", folder.database.display()))?;
        let spec = Self { into: Some("rows".into()), url: Some(url.clone()), skips_report: true, ..self.clone() };
        if spec.result_url()?.file() != url.file() {
            return Err(Error::usage(
                "only a job on files can be stored for the time being. Store this one with `run --into NAME`",
            ));
        }
        spec.run()?;
        let mut stored = Stored::at(&url, "rows", &self.monitor.clone().unwrap_or_default())?;
        stored.folder = Some(Arc::new(folder));
        Ok(stored)
    }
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
        Ok(Self { reader: Some(reader), options: LookupOptions::default(), lookup: Lookup::default(), folder: None })
    }

    /// Another connection to the same result, for another thread. It has a monitor of its own.
    pub fn reopen(&mut self) -> Result<Self> {
        let (url, name) = self.read(|reader| Ok(reader.place.clone()))?;
        let mut other = Self::connect(&url, &name, &Monitor::default())?;
        (other.options, other.folder) = (self.options, self.folder.clone());
        Ok(other)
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

    /// The same for each of many texts.
    pub fn lookup_all(&mut self, texts: &[&str]) -> Result<Vec<Vec<Match>>> {
        Ok(self.answer_all(texts)?.into_iter().map(|answer| answer.matches).collect())
    }

    /// The same as answers, each with its text and its nearest row.
    pub fn answer_all(&mut self, texts: &[&str]) -> Result<Vec<Answer>> {
        self.options.check()?;
        texts.iter().map(|text| self.answer(Query::Text(text))).collect()
    }

    /// The best stored row of each text, however low its score.
    pub fn nearest(&mut self, texts: &[&str]) -> Result<Vec<Option<Match>>> {
        texts.iter().map(|text| Ok(self.answer(Query::Text(text))?.nearest)).collect()
    }

    /// The stored rows that a whole record matches, by its attributes, block and aliases too. The record is given as
    /// pairs of a column and its value, and needs the columns that the stored job has read.
    ///
    /// An error of the kind [`Usage`](crate::ErrorKind::Usage) is about the record, and the next one can be looked up.
    ///
    /// ```
    /// # use textjoin::{Source, Spec, Stored, Url};
    /// # let folder = tempfile::tempdir()?;
    /// # std::fs::write(folder.path().join("shop.db"), "")?;
    /// # let url = format!("sqlite://{}", folder.path().join("shop.db").display());
    /// # let mut spec = Spec::new([Source::file("examples/vendors.csv")?.on(["name"]).attributes(["city"])]);
    /// # (spec.into, spec.url) = (Some("vendor_clusters".into()), Some(Url::parse(&url)?));
    /// # spec.run()?;
    /// let mut vendors = Stored::open(&url, "vendor_clusters")?;
    /// let answer = vendors.lookup_record([("name", "Tarn Foods Inc"), ("city", "Kendal")])?;
    /// assert!(answer.matches[0].text.starts_with("Tarn"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn lookup_record(
        &mut self,
        fields: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Answer> {
        self.answer(Query::Record(&fields.into_iter().map(|(column, value)| (column.into(), value.into())).collect()))
    }

    fn answer(&mut self, query: Query) -> Result<Answer> {
        let queries = [(query, self.options)];
        Ok(self.look_up(|lookup, reader| lookup.answers(reader, &queries))?.remove(0))
    }

    fn look_up<T: Send>(&mut self, work: impl FnOnce(&mut Lookup, &mut Reader) -> Result<T> + Send) -> Result<T> {
        let mut lookup = std::mem::take(&mut self.lookup);
        let found = self.read(|reader| work(&mut lookup, reader));
        self.lookup = lookup;
        found
    }

    /// Answers a request to `textjoin serve` at this URL, with a media type and a body. There is no answer to an unknown path.
    ///
    /// An error of the kind [`Usage`](crate::ErrorKind::Usage) is about the request, and [`Refused`](crate::ErrorKind::Refused)
    /// about its size.
    pub fn respond(&mut self, url: &str, body: &str) -> Result<Option<(&'static str, String)>> {
        self.look_up(|lookup, reader| Service { lookup, reader }.respond(url, body))
    }

    /// Answers under the columns of `--emit candidates`. Set the [`threshold`](Self::threshold) to 0 to get weak rows too.
    pub fn candidates(answers: &[Answer]) -> Table<'_> {
        tables::ranked_answers(answers)
    }

    /// The same for a record that is one JSON object.
    pub fn lookup_json(&mut self, object: &str) -> Result<Answer> {
        self.lookup_record(Sheet::record_of_json(object)?)
    }

    /// The same for each row of a file, or of rows in memory, in their order. Only the source's location counts.
    pub fn lookup_rows(&mut self, source: &Source) -> Result<Vec<Answer>> {
        let sheet = self.read(|reader| Sheet::of_source(source, &Sought::all_columns(source), &reader.monitor))?;
        (0..sheet.len())
            .map(|row| self.lookup_record(sheet.record(row)).map_err(|error| error.within(sheet.place(row))))
            .collect()
    }

    /// Answers under the columns that `lookup --input` writes, and with `shows_nearest` those of `--scores`.
    pub fn answers(answers: &[Answer], shows_nearest: bool) -> Table<'_> {
        tables::answers(answers, shows_nearest)
    }

    /// Reads the whole result, and lends `work` a review of it. Verdicts are saved in the file `overrides` if one is given,
    /// and otherwise in the result. Its tables follow them in the next run.
    pub fn review<T: Send>(
        &mut self,
        overrides: Option<&Path>,
        work: impl FnOnce(&mut Review) -> Result<T> + Send,
    ) -> Result<T> {
        self.read(|reader| {
            let monitor = reader.monitor.clone();
            let store = VerdictStore { file: overrides.map(Path::to_owned), reader: Some(reader) };
            store.check()?;
            work(&mut Review::of(Session::of_stored(store, &monitor)?))
        })
    }

    /// Draws pairs of the stored clusters to judge, or reports on their answers and keeps the findings in the result.
    pub fn audit(&mut self, options: &AuditOptions) -> Result<Audit> {
        self.read(|reader| {
            let monitor = reader.monitor.clone();
            Audit::of(Session::read(&mut VerdictStore { file: None, reader: Some(reader) }, &monitor)?, options)
        })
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
