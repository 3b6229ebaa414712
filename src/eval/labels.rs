//! Reads a file of labels: true pairs, pairs with a verdict, or entities.

use std::path::Path;

use indicatif::HumanCount;
use rustc_hash::FxHashMap;

use super::truth::Truth;
use crate::error::{Error, Result};
use crate::groups::numbered;
use crate::ids::{Id, RowId};
use crate::monitor::Monitor;
use crate::rules::Overrides;
use crate::source::{Rows, Sheet};
use crate::spec::{RowName, Verdict};

/// The names under which other tools say whether a listed pair is true.
const FLAG_COLUMNS: [&str; 3] = ["label", "match", "is_match"];

/// A row of a result.
pub(super) struct NamedRow<'a> {
    pub source: &'a str,
    pub id: &'a str,
    pub text: &'a str,
}

pub(super) fn named(rows: &Rows) -> Vec<NamedRow<'_>> {
    rows.rows.iter().map(|row| NamedRow { source: rows.source_name(row), id: &row.id, text: &row.text }).collect()
}

pub(crate) struct Labels(Sheet);

impl Labels {
    /// Reads the file, and refuses it before any work if it has neither set of columns.
    pub(crate) fn read(path: &Path, monitor: &Monitor) -> Result<Self> {
        let sheet = Sheet::of_path(path, monitor).map_err(|error| error.within("--truth"))?;
        if sheet.places(["left_id", "right_id"]).or(sheet.places(["id", "entity"])).is_none() {
            return Err(Error::usage(
                "--truth needs the columns left_id,right_id for pairs, or id,entity for one source",
            ));
        }
        Ok(Self(sheet))
    }

    /// What the labels say of a job's rows. Verdicts on row numbers are refused if those now belong to other rows.
    pub(crate) fn of_rows(&self, rows: &Rows, monitor: &Monitor) -> Result<Truth> {
        let named = named(rows);
        if let Some(verdicts) = self.verdicts(&RowIndex::new(&named))? {
            // The rows that are missing get their warning below.
            Overrides::of(verdicts, rows).map_err(|error| error.within("--truth"))?;
        }
        self.of_named(&named, monitor)
    }

    pub(super) fn of_named(&self, rows: &[NamedRow], monitor: &Monitor) -> Result<Truth> {
        let (sheet, index) = (&self.0, RowIndex::new(rows));
        let (source, sources) = (numbered(rows.iter().map(|row| row.source)), index.sources.len());
        if let Some(verdicts) = self.verdicts(&index)? {
            let find = |name: &RowName| index.find(&name.source, &name.id);
            let pairs = verdicts.iter().map(|verdict| find(&verdict.left).zip(find(&verdict.right))).collect();
            return self.of_judged(pairs, verdicts.iter().map(|verdict| verdict.is_same).collect(), source, monitor);
        }
        match (sheet.places(["left_id", "right_id"]), sheet.places(["id", "entity"])) {
            (Some(ids), _) if sources <= 2 => {
                let pairs: Vec<_> = (0..sheet.len()).map(|line| self.pair(line, ids, &index)).collect();
                if let Some(flags) = self.flags() {
                    return self.of_judged(pairs, flags, source, monitor);
                }
                self.check_found(&pairs, monitor)?;
                Ok(Truth::of_pairs(pairs.into_iter().flatten().collect(), source))
            }
            (_, Some([id, entity])) if sources <= 1 => {
                let row = |line| index.find(index.sources.first()?, sheet.cell(line, id)?);
                let found: Vec<_> = (0..sheet.len()).map(row).collect();
                self.check_found(&found, monitor)?;
                let numbers = numbered((0..sheet.len()).map(|line| sheet.cell(line, entity)));
                let mut entities = vec![None; rows.len()];
                for line in (0..sheet.len()).filter(|line| sheet.cell(*line, entity).is_some()) {
                    found[line].into_iter().for_each(|row| entities[row] = Some(numbers[line]));
                }
                Ok(Truth::of_entities(entities, source))
            }
            _ => Err(Error::usage(format!(
                "the result has {sources} sources. Labels of id,entity are for one, and of left_id,right_id for one or two"
            ))),
        }
    }

    /// The verdict of each line, if this is a file of overrides.
    fn verdicts(&self, index: &RowIndex) -> Result<Option<Vec<Verdict>>> {
        let columns = self.0.places(["left_id", "right_id", "verdict"]);
        let verdicts = columns.map(|columns| Verdict::of_lines(&self.0, 0..self.0.len(), columns, &index.sources));
        verdicts.transpose().map_err(|error| error.within("--truth"))
    }

    /// Whether the pair of each line is true, if a column says so and some are not.
    fn flags(&self) -> Option<Vec<bool>> {
        FLAG_COLUMNS.iter().find_map(|name| {
            let [column] = self.0.places([name])?;
            let flag = |line| match self.0.cell(line, column)?.trim().to_lowercase().as_str() {
                "1" | "1.0" | "true" | "yes" | "same" => Some(true),
                "0" | "0.0" | "false" | "no" | "different" => Some(false),
                _ => None,
            };
            (0..self.0.len()).map(flag).collect::<Option<Vec<_>>>().filter(|flags| flags.contains(&false))
        })
    }

    /// The rows of a line. Unless it names their sources, the left is of the first source and the right of the last.
    fn pair(&self, line: usize, [left, right]: [usize; 2], index: &RowIndex) -> Option<(RowId, RowId)> {
        let row = |source: &str, id: usize, implied: &str| {
            let source = self.0.places([source]).and_then(|[column]| self.0.cell(line, column));
            index.find(source.filter(|name| index.sources.contains(name)).unwrap_or(implied), self.0.cell(line, id)?)
        };
        row("left_source", left, index.sources.first()?).zip(row("right_source", right, index.sources.last()?))
    }

    fn of_judged(
        &self,
        pairs: Vec<Option<(RowId, RowId)>>,
        is_true: Vec<bool>,
        source: Vec<u32>,
        monitor: &Monitor,
    ) -> Result<Truth> {
        self.check_found(&pairs, monitor)?;
        let judged = pairs.iter().zip(&is_true).enumerate();
        let judged = judged.filter_map(|(line, (pair, is_true))| Some((line, (*pair)?, *is_true)));
        let truth = Truth::of_verdicts(judged.clone().map(|(_, pair, is_true)| (pair, is_true)), source);
        if let Some((line, ..)) = judged.clone().find(|(_, (a, b), is_true)| truth.judge(*a, *b) == Some(!is_true)) {
            let place = self.0.place(line);
            return Err(Error::failed(format!("--truth: {place}: a later line contradicts this one. Delete either")));
        }
        monitor.warn("--truth has a verdict for each pair, so the measures are of the listed pairs only");
        Ok(truth)
    }

    /// Warns of the lines whose rows were not found, and fails if that is all of them.
    fn check_found<T>(&self, found: &[Option<T>], monitor: &Monitor) -> Result<()> {
        let unknown = found.iter().filter(|rows| rows.is_none()).count();
        if unknown == found.len() {
            return Err(Error::usage(
                "no label names a row of the result. Check --truth, --id and the order of the sources",
            ));
        }
        if let Some(first) = found.iter().position(Option::is_none) {
            monitor.warn(format!(
                "{} labels name a row that the result lacks, and are left out; the first is in {}",
                HumanCount(unknown as u64),
                self.0.place(first)
            ));
        }
        Ok(())
    }
}

/// Finds the rows of a result by their sources and ids.
struct RowIndex<'a> {
    sources: Vec<&'a str>,
    places: FxHashMap<(&'a str, &'a str), RowId>,
}

impl<'a> RowIndex<'a> {
    fn new(rows: &[NamedRow<'a>]) -> Self {
        let mut sources = Vec::new();
        for row in rows {
            if !sources.contains(&row.source) {
                sources.push(row.source);
            }
        }
        Self { sources, places: RowId::enumerate(rows).map(|(place, row)| ((row.source, row.id), place)).collect() }
    }

    fn find(&self, source: &str, id: &str) -> Option<RowId> {
        self.places.get(&(source, id)).copied()
    }
}
