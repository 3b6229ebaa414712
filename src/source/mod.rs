//! Reads each source once, with every column that the job needs.

mod aliases;
mod attributes;
mod batches;
mod carried;
mod corpus;
mod delimited;
mod expansion;
mod file;
mod folder;
mod header;
mod json;
mod key;
mod layout;
mod limits;
mod parquet;
mod quoting;
mod readings;
mod record;
mod renamed;
mod sheet;
mod sought;
mod table;
mod wanted;
mod workbook;

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use carried::{Carried, RowBuilder};
pub(crate) use corpus::{Corpus, Member};
pub(crate) use file::{read_stdin, read_text};
pub(crate) use layout::{Layout, complete_layouts, default_key, text_columns};
pub(crate) use parquet::hide_caught_panics;
pub(crate) use readings::{Readings, ambiguity};
pub(crate) use record::{Fields, RecordShape, row_of_record};
pub(crate) use renamed::{Renamed, check_renames, find};
pub(crate) use sheet::Sheet;
pub(crate) use sought::Sought;
pub(crate) use table::{OpenTable, key_column};
pub(crate) use wanted::Wanted;

use self::table::Shared;
use crate::db::{Connection, Digests, Url};
use crate::error::{Error, Result};
use crate::ids::{Id, MemberId, RowId};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::spec::{Location, Source, parse_table_name};
use crate::text::{Attributes, fingerprint};

/// One input row.
#[derive(Debug, Clone, Default)]
pub(crate) struct Row {
    pub source: u32,
    /// The key as stored, or the JSON array of its columns.
    pub id: Box<str>,
    pub text: Box<str>,
    /// Its fields are read and written as if they were the row's own. A row that is only a name has none, and so is half as large.
    pub details: Option<Box<Details>>,
    /// The blocking key, which a row must share with its partners. It is `None` when a blocking column is empty.
    pub block: Option<Box<str>>,
    /// The row's text in its source and block, once the texts are numbered.
    pub member: Option<MemberId>,
    /// Whether the row exceeds a size limit. Such a row is in no block.
    pub is_oversized: bool,
    /// The typed columns that hold its id and kept values, and its place in them. A row of CSV has none.
    pub carried: Option<(Arc<Carried>, u32)>,
}

/// What a row may have beside its text.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Details {
    /// Where each `--on` column ends in the text. It is empty if there is only one. A thing of the second kind, whose
    /// text is from `--or-on`, has just the end of that text.
    pub ends: Box<[u32]>,
    pub attributes: Attributes,
    /// The attributes in the one spelling of their values, where that is another.
    pub respelled: Option<Attributes>,
    /// Its other names, sorted.
    pub aliases: Box<[Box<str>]>,
    /// The values of the kept columns, and then of the columns that rules name. A value is empty if the source lacks
    /// its column.
    pub values: Box<[Box<str>]>,
}

static NO_DETAILS: LazyLock<Details> = LazyLock::new(Details::default);

impl Details {
    /// The value for [`Row::details`].
    pub(crate) fn boxed(self) -> Option<Box<Self>> {
        (self != *NO_DETAILS).then(|| Box::new(self))
    }
}

impl Deref for Row {
    type Target = Details;

    fn deref(&self) -> &Details {
        self.details.as_deref().unwrap_or_else(|| &NO_DETAILS)
    }
}

impl DerefMut for Row {
    fn deref_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }
}

impl Row {
    /// The order of [`Rows`].
    pub(crate) fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.source.cmp(&other.source).then_with(|| key::compare_any(&self.id, &other.id))
    }

    /// The text that the join and the scorer work on. The output always has the whole `text`.
    pub(crate) fn matched_text(&self) -> &str {
        if self.is_oversized { "" } else { &self.text }
    }

    /// That text and the aliases. A row without a text has none.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let all = [self.matched_text()].into_iter().chain(self.aliases.iter().map(|alias| &**alias));
        all.filter(|_| !self.matched_text().is_empty())
    }
}

/// The rows of all sources, by source and then by id.
#[derive(Debug, Default)]
pub(crate) struct Rows {
    pub rows: Vec<Row>,
    pub sources: Vec<String>,
    pub wanted: Wanted,
    /// The sources whose ids are row numbers.
    pub numbered: Vec<u32>,
    /// The digests of each source, if [`Wanted::has_digests`] and all have them.
    pub digests: Vec<Digests>,
}

/// A source whose columns have been checked, so that a mistake shows before any work.
pub(crate) enum Opened<'a> {
    File(&'a Source, Sheet, Layout),
    Table(OpenTable<'a>),
}

impl<'a> Opened<'a> {
    /// Completes `wanted` by what the sources have.
    pub(crate) fn all(sources: &'a [Source], wanted: &mut Wanted, monitor: &Monitor) -> Result<Vec<Self>> {
        let mut connections = Vec::new();
        let mut opened: Vec<Self> = sources
            .iter()
            .map(|source| Self::open(source, wanted, &mut connections, monitor))
            .collect::<Result<_>>()?;
        let layouts =
            opened.iter_mut().map(|(Self::File(_, _, layout) | Self::Table(OpenTable { layout, .. }))| layout);
        complete_layouts(sources, &mut Vec::from_iter(layouts), wanted)?;
        for source in &opened {
            if let Self::File(_, sheet, layout) = source {
                sheet.doubts_in(&layout.places).for_each(|doubt| monitor.warn(doubt));
            }
        }
        Ok(opened)
    }

    fn open(
        source: &'a Source,
        wanted: &Wanted,
        connections: &mut Vec<(&'a Url, Shared)>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let sheet = match &source.location {
            Location::Table { url, name } => {
                let url = url.as_ref().ok_or_else(|| Error::usage(format!("the table {name} needs --url")))?;
                let name = parse_table_name(name)?;
                let place = connections.iter().position(|(other, _)| *other == url).unwrap_or(connections.len());
                if place == connections.len() {
                    // It may wait while other sources are read.
                    let mut connection = Connection::open(url, monitor)?;
                    connection.allow_idling()?;
                    connections.push((url, Shared::new(connection.into())));
                }
                return OpenTable::open(source, &connections[place].1, &name, wanted, monitor).map(Self::Table);
            }
            _ => Sheet::of_source(source, &Sought::by_job(source, wanted), monitor)?,
        };
        let layout = Layout::new(source, &sheet.columns_for(source, wanted), wanted)
            .map_err(|error| sheet.hint_at_header(source, error))?;
        if wanted.is_stored && layout.key.is_empty() {
            monitor.warn(format!(
                "{} has no column id, so the stored ids are row numbers, which shift when the file changes. \
                 Name a key with --id",
                source.name
            ));
        }
        Ok(Self::File(source, sheet, layout))
    }

    pub(crate) fn layout(&self) -> &Layout {
        match self {
            Self::File(_, _, layout) => layout,
            Self::Table(table) => &table.layout,
        }
    }

    pub(crate) fn into_table(self) -> Option<OpenTable<'a>> {
        match self {
            Self::File(..) => None,
            Self::Table(table) => Some(table),
        }
    }

    fn read(self, position: u32, earlier: Option<&Digests>) -> Result<(Vec<Row>, Option<Digests>)> {
        match self {
            Self::File(source, sheet, layout) => {
                let rows = sheet.rows(&layout, position)?;
                Ok((in_order(rows, source, &layout).map_err(|error| sheet.locate_twins(&layout, error))?, None))
            }
            Self::Table(table) => table.read(position, earlier),
        }
    }
}

impl Rows {
    /// Opens and reads all sources of a job.
    pub(crate) fn of_job(job: &Job, monitor: &Monitor) -> Result<Self> {
        let mut wanted = Wanted::of(job);
        monitor.step("read", || Self::read(&job.sources, Opened::all(&job.sources, &mut wanted, monitor)?, wanted))
    }

    pub(crate) fn read(sources: &[Source], opened: Vec<Opened>, wanted: Wanted) -> Result<Self> {
        let numbered = (0..).zip(&opened).filter(|(_, source)| source.layout().key.is_empty());
        let numbered = numbered.map(|(position, _)| position).collect();
        let (none, mut digests) = (wanted.has_digests.then(Digests::default), Vec::new());
        let read = |(position, source): (u32, Opened)| {
            let (rows, own) = source.read(position, none.as_ref())?;
            digests.push(own);
            Ok(rows)
        };
        let rows = Self::of(sources, (0..).zip(opened).map(read), wanted)?;
        Ok(Self { numbered, digests: Option::from_iter(digests).unwrap_or_default(), ..rows })
    }

    /// Reads the rows that may have changed since the sources had these digests and readings. There are none if it takes all
    /// rows to tell.
    pub(crate) fn since(
        job: &Job,
        earlier: &[Digests],
        readings: &Readings,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let mut all = Self::none(&job.sources, Wanted::of(job));
        for ((position, source), earlier) in
            (0..).zip(Opened::all(&job.sources, &mut all.wanted, monitor)?).zip(earlier)
        {
            let (mut rows, Some(digests)) = source.read(position, Some(earlier))? else { return Ok(None) };
            all.rows.append(&mut rows);
            all.digests.push(digests);
        }
        let do_hold = readings.hold_for(&all.rows, &Readings::infer(&all, &job.sources));
        all.rows.par_iter_mut().for_each(|row| readings.key_block(row));
        all.wanted.readings = readings.clone();
        Ok(do_hold.then_some(all))
    }

    pub(crate) fn none(sources: &[Source], wanted: Wanted) -> Self {
        Self { sources: sources.iter().map(|source| source.name.clone()).collect(), wanted, ..Self::default() }
    }

    /// Other rows of the same job.
    pub(crate) fn with(&self, rows: Vec<Row>) -> Self {
        let (sources, wanted, numbered) = (self.sources.clone(), self.wanted.clone(), self.numbered.clone());
        Self { rows, sources, wanted, numbered, digests: Vec::new() }
    }

    pub(crate) fn of(sources: &[Source], each: impl Iterator<Item = Result<Vec<Row>>>, wanted: Wanted) -> Result<Self> {
        let mut rows = Vec::new();
        for more in each {
            if rows.is_empty() {
                rows = more?;
            } else {
                rows.append(&mut more?);
            }
        }
        if i32::try_from(rows.len()).is_err() {
            return Err(Error::refused("a job takes at most 2,147,483,647 rows. Split it with --where"));
        }
        let mut rows = Self { rows, ..Self::none(sources, wanted) };
        rows.wanted.readings = Readings::infer(&rows, sources);
        rows.rows.par_iter_mut().for_each(|row| rows.wanted.readings.key_block(row));
        Ok(rows)
    }

    /// For a row whose id is only its number, a hash of its text. The letter keeps a spreadsheet from reading a number.
    pub(crate) fn fingerprint(&self, row: &Row) -> Option<String> {
        self.numbered.contains(&row.source).then(|| format!("t{:08x}", fingerprint(&row.text) >> 32))
    }

    pub(crate) fn source_name(&self, row: &Row) -> &str {
        &self.sources[row.source as usize]
    }

    /// Finds the row that each (source name, id) names, if it exists.
    pub(crate) fn find<'a>(&self, names: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> Vec<Option<RowId>> {
        let mut places: FxHashMap<(&str, &str), Option<RowId>> = names.clone().map(|name| (name, None)).collect();
        if !places.is_empty() {
            for (place, row) in RowId::enumerate(&self.rows) {
                places.entry((self.source_name(row), &row.id)).and_modify(|found| *found = Some(place));
            }
        }
        names.map(|name| places[&name]).collect()
    }

    pub(crate) fn kept<'r>(&self, row: &'r Row) -> &'r [Box<str>] {
        &row.values[..self.wanted.kept.len()]
    }
}

/// Sorts one source's rows by id, and refuses an id that comes twice.
pub(crate) fn in_order(mut rows: Vec<Row>, source: &Source, layout: &Layout) -> Result<Vec<Row>> {
    if layout.key.len() > 1 {
        key::finish_composite(&mut rows, &layout.key.iter().map(|column| &layout.columns[*column]).collect::<Vec<_>>());
    } else {
        rows.par_sort_by(|a, b| key::compare(&a.id, &b.id));
    }
    match rows.windows(2).find(|pair| pair[0].id == pair[1].id) {
        None => Ok(rows),
        Some(twins) => Err(Error::failed(format!(
            "{}: the id {} belongs to more than one row, such as {:?} and {:?}. Name a unique key with --id",
            source.name, twins[0].id, twins[0].text, twins[1].text
        ))),
    }
}
