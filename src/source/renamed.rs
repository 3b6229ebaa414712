//! A source's columns under the names that `--rename` gives them.

use crate::db::Column;
use crate::error::{Error, Result};
use crate::spec::Source;
use crate::spelling::{did_you_mean, quote_name};
use crate::text::agreement_key;
use crate::value::Header;

/// A column as the job sees it: one of the source's, or several that have been given one name.
#[derive(Debug, Clone, Default)]
pub(crate) struct Named {
    pub name: String,
    /// The places of the source's columns.
    pub parts: Vec<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Renamed {
    pub columns: Vec<Named>,
    /// The source's own names.
    pub old: Vec<String>,
    source: String,
}

/// The place of this name, or else of the only one that differs from it by case and outer spaces.
pub(crate) fn find<'a>(names: impl Iterator<Item = &'a String> + Clone, name: &str) -> Option<usize> {
    let only = |matches: &dyn Fn(&str) -> bool| {
        let mut found = names.clone().enumerate().filter(|(_, own)| matches(own));
        found.next().filter(|_| found.next().is_none()).map(|(place, _)| place)
    };
    only(&|own| own == name).or_else(|| only(&|own| agreement_key(own) == agreement_key(name)))
}

pub(super) fn require<'a>(names: impl Iterator<Item = &'a String> + Clone, name: &str, source: &str) -> Result<usize> {
    find(names.clone(), name).ok_or_else(|| {
        let names = names.map(String::as_str);
        if names.clone().any(|column| agreement_key(column) == agreement_key(name)) {
            return Error::usage(format!("{source} has more than one column {name:?}. Rename all but one"));
        }
        let (hint, all) = (did_you_mean(name, names.clone()), names.map(quote_name).collect::<Vec<_>>().join(", "));
        Error::usage(format!("{source} has no column {name:?}.{hint} Its columns are: {all}"))
    })
}

impl Renamed {
    /// A name that the source lacks is passed over, since one list may be meant for all sources.
    pub(crate) fn new(source: &Source, columns: &[Column]) -> Result<Self> {
        let old: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let mut all: Vec<Named> = Vec::new();
        for (place, new) in source.rename.iter().filter_map(|(from, new)| Some((find(old.iter(), from)?, new))) {
            match all.iter_mut().find(|known| known.name == *new) {
                Some(known) => known.parts.push(place),
                None => all.push(Named { name: new.clone(), parts: vec![place] }),
            }
        }
        let renamed = all.len();
        for (place, name) in old.iter().enumerate() {
            if all[..renamed].iter().any(|known| known.parts.contains(&place)) {
                continue;
            }
            if all[..renamed].iter().any(|known| known.name == *name) {
                let (name, source) = (quote_name(name), &source.name);
                return Err(Error::usage(format!(
                    "--rename: {source} has a column {name} already. Rename that too, or join it with {name}={name}"
                )));
            }
            all.push(Named { name: name.clone(), parts: vec![place] });
        }
        all.sort_by_key(|column| column.parts.iter().copied().min());
        Ok(Self { columns: all, old, source: source.name.clone() })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &String> + Clone {
        self.columns.iter().map(|column| &column.name)
    }

    pub(super) fn find(&self, name: &str) -> Option<Named> {
        Some(self.columns[find(self.names(), name)?].clone())
    }

    /// The flags of one source may also call a column by its old name.
    pub(super) fn require(&self, name: &str) -> Result<Named> {
        require(self.names(), name, &self.source).map(|place| self.columns[place].clone()).or_else(|error| {
            let parts = vec![find(self.old.iter(), name).ok_or(error)?];
            let renamed = self.columns.iter().find(|column| column.parts == parts).cloned();
            Ok(renamed.unwrap_or(Named { name: self.old[parts[0]].clone(), parts }))
        })
    }

    /// The latitude and the longitude of which `name` is one, or else that column alone.
    pub(super) fn find_place(&self, name: &str) -> Option<Named> {
        let own = self.find(name)?;
        let Some((axis, owner)) = Header::new(name).coordinate() else { return Some(own) };
        let is_other = |column: &&Named| Header::new(&column.name).coordinate() == Some((1 - axis, owner.clone()));
        let mut both: Vec<&Named> = [&own].into_iter().chain(self.columns.iter().find(is_other)).collect();
        both.rotate_left(axis);
        Some(Named { name: own.name.clone(), parts: both.iter().flat_map(|column| column.parts.clone()).collect() })
    }
}

/// Refuses an old name that no source has for which it is given. Each source comes with its own names.
pub(crate) fn check_renames<'a>(sources: impl Iterator<Item = (&'a Source, &'a [String])> + Clone) -> Result<()> {
    for (source, own) in sources.clone() {
        for (old, _) in &source.rename {
            let mut alike = sources.clone().filter(|(other, _)| other.rename == source.rename);
            if !own.is_empty() && alike.all(|(_, other)| find(other.iter(), old).is_none()) {
                require(own.iter(), old, &source.name).map_err(|error| error.within("--rename"))?;
            }
        }
    }
    Ok(())
}
