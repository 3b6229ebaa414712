//! A reviewer's verdicts on pairs of rows, which outrank every score.

use std::path::Path;

use indicatif::HumanCount;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Result};
use crate::ids::RowId;
use crate::job::Job;
use crate::monitor::Monitor;
use crate::source::{Rows, Sheet};
use crate::spec::{RowName, Verdict};

/// The verdicts of a job, and the rows that they name.
#[derive(Debug, Clone, Default)]
pub(crate) struct Overrides {
    pub verdicts: Vec<Verdict>,
    is_from_file: bool,
    /// The two rows of each verdict, if both exist.
    found: Vec<Option<[RowId; 2]>>,
    /// For each row, those that a verdict says are the same.
    same: FxHashMap<RowId, Vec<RowId>>,
}

/// A verdict whose rows both exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Judged {
    /// The smaller comes first.
    pub rows: [RowId; 2],
    pub is_same: bool,
}

impl Judged {
    pub(crate) fn new([a, b]: [RowId; 2], is_same: bool) -> Self {
        Self { rows: [a.min(b), a.max(b)], is_same }
    }

    /// The verdict that names these rows.
    pub(crate) fn named(self, rows: &Rows) -> Verdict {
        let [a, b] = self.rows.map(|row| &rows.rows[row]);
        let [left, right] = [a, b].map(|row| (rows.source_name(row), &*row.id));
        Verdict { fingerprints: [a, b].map(|row| rows.fingerprint(row)), ..Verdict::new(left, right, self.is_same) }
    }
}

impl Verdict {
    /// The left and then the right row of each verdict, where `rows` has them.
    pub(crate) fn find_rows(verdicts: &[Self], rows: &Rows) -> Vec<Option<RowId>> {
        let names = verdicts.iter().flat_map(|verdict| [&verdict.left, &verdict.right]);
        rows.find(names.map(|name| (name.source.as_str(), name.id.as_str())))
    }

    /// Returns the file's cells too, which have a row for each verdict.
    pub(crate) fn read(path: &Path, sources: &[&str], monitor: &Monitor) -> Result<(Vec<Self>, Sheet)> {
        let sheet = Sheet::of_result(path, monitor).map_err(|error| error.within("--overrides"))?;
        let columns = sheet.places(["left_id", "right_id", "verdict"]).ok_or_else(|| {
            Error::usage(format!(
                "--overrides {} needs the columns left_source,left_id,right_source,right_id,verdict",
                path.display()
            ))
        })?;
        Ok((Self::of_lines(&sheet, 0..sheet.len(), columns, sources)?, sheet))
    }

    /// The verdicts of some lines, given the places of `left_id`, `right_id` and `verdict`. Where the file names no
    /// source, the left row is of the first source and the right row of the last.
    pub(crate) fn of_lines(
        sheet: &Sheet,
        lines: impl Iterator<Item = usize>,
        [left, right, verdict]: [usize; 3],
        sources: &[&str],
    ) -> Result<Vec<Self>> {
        let read_line = |line: usize| {
            let fault = |fault: String| Error::failed(format!("{}: {fault}", sheet.place(line)));
            let name = |column: &str, id: usize, implied: Option<&&str>| {
                let source = sheet.places([column]).and_then(|[place]| sheet.cell(line, place));
                let known = |typed: &str| {
                    let exact = sources.iter().find(|name| **name == typed);
                    let found = exact.or_else(|| sources.iter().find(|name| name.eq_ignore_ascii_case(typed.trim())));
                    found.copied().ok_or_else(|| {
                        fault(format!("no source is called {typed:?}. The sources are: {}", sources.join(", ")))
                    })
                };
                let source = source.map(known).transpose()?.or(implied.copied().filter(|_| sources.len() <= 2));
                let source = source.ok_or_else(|| fault(format!("with several sources, a row needs its {column}")))?;
                let id = sheet.cell(line, id).ok_or_else(|| fault("an id is empty. Name both rows".to_owned()))?;
                Ok::<_, Error>(RowName { source: source.to_owned(), id: id.to_owned() })
            };
            let is_same = match sheet.cell(line, verdict).unwrap_or_default().trim().to_lowercase().as_str() {
                "same" => true,
                "different" => false,
                other => return Err(fault(format!("the verdict is {other:?}. Write same or different"))),
            };
            let (left, right) =
                (name("left_source", left, sources.first())?, name("right_source", right, sources.last())?);
            if left == right {
                return Err(fault(format!("both rows are {left}. Name two rows")));
            }
            let fingerprints = ["left_fingerprint", "right_fingerprint"]
                .map(|column| Some(sheet.cell(line, sheet.places([column])?[0])?.trim().to_owned()));
            Ok(Self { left, right, is_same, fingerprints })
        };
        lines.map(read_line).collect()
    }
}

/// Refuses a verdict whose row number now belongs to another row, and gives fingerprints to those that have none.
/// Returns whether any had none. `places` has the two rows of each verdict.
fn check_numbered_rows(verdicts: &mut [Verdict], places: &[Option<RowId>], rows: &Rows) -> Result<bool> {
    let mut is_unchecked = false;
    for (verdict, ends) in verdicts.iter_mut().zip(places.chunks(2)) {
        for (side, row) in ends.iter().enumerate().filter_map(|(side, row)| Some((side, &rows.rows[(*row)?]))) {
            let Some(now) = rows.fingerprint(row) else { continue };
            is_unchecked |= verdict.fingerprints[side].is_none();
            if *verdict.fingerprints[side].get_or_insert_with(|| now.clone()) != now {
                return Err(Error::failed(format!(
                    "the override that {verdict} was made on another row {}, since ids are row numbers and the source \
                     has changed. Restore the source, or name a key with --id and give --overrides a new file",
                    row.id
                )));
            }
        }
    }
    Ok(is_unchecked)
}

impl Overrides {
    /// Reads the verdicts of a job. [`Self::locate`] finds their rows later.
    pub(crate) fn read(job: &Job, monitor: &Monitor) -> Result<Self> {
        let sources: Vec<&str> = job.sources.iter().map(|source| source.name.as_str()).collect();
        let of_file = job.rules.override_file.as_deref().map(|path| Verdict::read(path, &sources, monitor));
        let mut verdicts = of_file.transpose()?.unwrap_or_default().0;
        verdicts.extend_from_slice(&job.rules.verdicts);
        let named: FxHashSet<_> = verdicts.iter().map(Verdict::pair).collect();
        let reviewed = job.rules.reviewed.iter().filter(|verdict| !named.contains(&verdict.pair()));
        verdicts.extend(reviewed.cloned().collect::<Vec<_>>());
        if job.rules.learns && verdicts.is_empty() && job.rules.correction.is_empty() {
            monitor
                .warn("--learn has no verdicts to learn from. Give some with `textjoin review`, or name --overrides");
        }
        Ok(Self { verdicts, is_from_file: job.rules.override_file.is_some(), ..Self::default() })
    }

    /// These verdicts with their rows. It fails as a run would if their row numbers now belong to other rows.
    pub(crate) fn of(verdicts: Vec<Verdict>, rows: &Rows) -> Result<Self> {
        let mut overrides = Self { verdicts, ..Self::default() };
        overrides.locate(rows, &Monitor::default()).map(|()| overrides)
    }

    /// Finds the rows that the verdicts name, and warns of those that are missing.
    pub(crate) fn locate(&mut self, rows: &Rows, monitor: &Monitor) -> Result<()> {
        let mut verdicts = std::mem::take(&mut self.verdicts);
        let places = Verdict::find_rows(&verdicts, rows);
        let is_unchecked = check_numbered_rows(&mut verdicts, &places, rows)?;
        if is_unchecked && self.is_from_file {
            monitor.warn(
                "--overrides names rows by their numbers, and will apply to other rows if the source changes. \
                 Name a key with --id, or mark the pairs in a report, whose file has fingerprints of the rows",
            );
        }
        let (mut overrides, mut missing) = (Self::default(), Vec::new());
        for (verdict, ends) in verdicts.iter().zip(places.chunks(2)) {
            overrides.found.push(ends[0].zip(ends[1]).map(Into::into));
            let [Some(left), Some(right)] = *ends else {
                missing.push(if ends[0].is_none() { &verdict.left } else { &verdict.right });
                continue;
            };
            for (row, other) in [(left, right), (right, left)].into_iter().filter(|_| verdict.is_same) {
                overrides.same.entry(row).or_default().push(other);
            }
        }
        if let Some(first) = missing.first() {
            monitor.warn(format!(
                "{} override(s) name a row that the sources lack, such as {first}. They apply once it is there",
                HumanCount(missing.len() as u64)
            ));
        }
        *self = Self { verdicts, ..overrides };
        Ok(())
    }

    /// Each verdict that applies, with its rows.
    pub(crate) fn applied(&self) -> impl Iterator<Item = (&Verdict, [RowId; 2])> + Clone {
        self.verdicts.iter().zip(&self.found).filter_map(|(verdict, rows)| Some((verdict, (*rows)?)))
    }

    pub(crate) fn missing(&self) -> usize {
        self.found.iter().filter(|rows| rows.is_none()).count()
    }

    /// The rows of the verdicts that make this row the same as another.
    pub(crate) fn same_as(&self, row: RowId) -> impl Iterator<Item = RowId> {
        self.same.get(&row).into_iter().flatten().copied()
    }

    pub(crate) fn judged(&self) -> Vec<Judged> {
        self.applied().map(|(verdict, rows)| Judged::new(rows, verdict.is_same)).collect()
    }

    /// The verdict on two rows, if there is one.
    pub(crate) fn on(&self, [a, b]: [RowId; 2]) -> Option<bool> {
        self.applied().find(|(_, rows)| *rows == [a, b] || *rows == [b, a]).map(|(verdict, _)| verdict.is_same)
    }

    /// The rows of the verdicts that differ from those `before`.
    pub(crate) fn overruled(&self, before: &[Verdict], rows: &Rows) -> Vec<RowId> {
        let [now, before] =
            [&self.verdicts[..], before].map(|all| FxHashSet::from_iter(all.iter().map(|it| (it.pair(), it.is_same))));
        let names = Vec::from_iter(now.symmetric_difference(&before).flat_map(|(names, _)| *names));
        rows.find(names.iter().map(|name| (name.source.as_str(), name.id.as_str()))).into_iter().flatten().collect()
    }
}
