//! Changes the overrides file, and keeps the lines and the columns that it has.

use std::fs::File;
use std::io;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::source::{Fields, Sheet};
use crate::spec::{Edit, Verdict};
use crate::spelling::escape_formula;

const COLUMNS: [&str; 5] = ["left_source", "left_id", "right_source", "right_id", "verdict"];
const FINGERPRINTS: [&str; 2] = ["left_fingerprint", "right_fingerprint"];

/// A file that is not there yet, or is empty, has no verdicts.
pub(crate) fn read(path: &Path, sources: &[String], monitor: &Monitor) -> Result<(Vec<Verdict>, Sheet)> {
    if !path.exists() || path.metadata().is_ok_and(|file| file.len() == 0) {
        return Ok(Default::default());
    }
    Verdict::read(path, &sources.iter().map(String::as_str).collect::<Vec<_>>(), monitor)
}

pub(super) fn check(path: &Path) -> Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
        return Err(Error::usage(format!("a review saves CSV. Give --overrides a .csv file, not {}", path.display())));
    }
    Draft::of(path).map(drop).map_err(|error| unwritable(path, &error))
}

pub(crate) fn save(path: &Path, edits: &[Edit], sources: &[String], monitor: &Monitor) -> Result<()> {
    let mut draft = Draft::of(path).map_err(|error| unwritable(path, &error))?;
    // The lock is on the folder, since the file is replaced. Windows and some network drives have no such lock.
    let folder = File::open(draft.folder()).ok().filter(|folder| folder.lock().is_ok());
    let (old, sheet) = read(path, sources, monitor)?;
    let edited: FxHashSet<_> = edits.iter().map(|edit| edit.verdict.pair()).collect();
    let kept = old.iter().enumerate().filter(|(_, verdict)| !edited.contains(&verdict.pair()));
    // A new verdict on a pair keeps the notes of the old one.
    let line_of: FxHashMap<_, usize> = old.iter().map(Verdict::pair).zip(0..).collect();
    let new = Edit::apply(edits, &[]);
    let lines: Vec<(&Verdict, Fields)> = kept
        .map(|(line, verdict)| (verdict, sheet.record(line)))
        .chain(
            new.iter().map(|new| (new, line_of.get(&new.pair()).map(|line| sheet.record(*line)).unwrap_or_default())),
        )
        .collect();
    let is_own = |name: &str| COLUMNS.iter().chain(&FINGERPRINTS).any(|own| name.trim().eq_ignore_ascii_case(own));
    let further: Vec<_> = sheet.columns().into_iter().enumerate().filter(|(_, column)| !is_own(&column.name)).collect();
    let is_numbered = lines.iter().any(|(verdict, _)| verdict.fingerprints != [None, None]);
    let fingerprints = if is_numbered { FINGERPRINTS.len() } else { 0 };
    let mut write = || {
        let mut writer = csv::Writer::from_writer(draft.file());
        let mut put =
            |cells: Vec<&str>| writer.write_record(cells.into_iter().map(|cell| escape_formula(cell).into_owned()));
        let names = further.iter().map(|(_, column)| &*column.name);
        put(COLUMNS.into_iter().chain(FINGERPRINTS.into_iter().take(fingerprints)).chain(names).collect())?;
        for (Verdict { left, right, is_same, fingerprints: own }, fields) in &lines {
            let mut cells =
                vec![&*left.source, &left.id, &right.source, &right.id, if *is_same { "same" } else { "different" }];
            cells.extend(own.iter().take(fingerprints).map(|hash| hash.as_deref().unwrap_or_default()));
            cells.extend(further.iter().map(|(place, _)| fields.get(*place).map_or("", |(_, value)| value)));
            put(cells)?;
        }
        writer.flush()
    };
    write().and_then(|()| draft.commit()).map_err(|error| unwritable(path, &error))?;
    drop(folder);
    Ok(())
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::failed(format!(
        "cannot write {}: {}. Check its folder, or name another --overrides",
        path.display(),
        error.kind()
    ))
}
