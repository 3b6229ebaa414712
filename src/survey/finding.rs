//! The job that is suggested for one source.

use super::profile::Profiles;
use super::roles::Roles;
use super::text;
use crate::score::ColumnType;
use crate::score::plus::columns::detect::detect_all;
use crate::spec::Source;

/// What a source offers for matching, and the job that is suggested for it. Columns have the names that `rename` gives them.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finding {
    /// The source that was looked at.
    pub source: Source,
    /// The source's own `rename`, and what makes its columns pair with those of the other sources.
    pub rename: Vec<(String, String)>,
    /// Its text columns, the one most like a name first.
    pub columns: Vec<String>,
    /// The columns of its key. There are none if it has to be numbered.
    pub key: Vec<String>,
    /// The columns that should make the text, or the source's own if it names any. It is empty if there is no text.
    pub on: Vec<String>,
    /// The column that should make the text of the rows that lack those.
    pub or_on: Vec<String>,
    /// Why `on` has these columns, as a phrase.
    pub reason: String,
    /// The columns that have other names of a row.
    pub aliases: Vec<String>,
    /// The other columns that describe a record, or the source's own attributes if it names any.
    pub attributes: Vec<String>,
    /// The columns of `on` and `attributes` that are more than plain text, with their types.
    pub types: Vec<(String, ColumnType)>,
    /// The columns that are no use as attributes, each with the reason as a phrase.
    pub left_out: Vec<(String, String)>,
    pub(super) profiles: Profiles,
    pub(super) roles: Roles,
}

impl Finding {
    /// The finding for a source alone. Without `drops_noise` it is quicker, and is meant to be aligned with others.
    pub(super) fn new(source: Source, profiles: Profiles, drops_noise: bool) -> Self {
        let mut roles = Roles::new(&source, &profiles, None);
        if drops_noise {
            roles.leave_out(&roles.noise(&source, &profiles, &[]));
        }
        let names: Vec<_> =
            profiles.columns.iter().zip(0..).map(|(column, place)| (column.name.clone(), vec![place])).collect();
        Self::named(source, profiles, roles, &names)
    }

    /// `names` has each new name with its columns.
    pub(super) fn named(source: Source, profiles: Profiles, roles: Roles, names: &[(String, Vec<usize>)]) -> Self {
        let new_names = |places: &[usize]| {
            let mut all: Vec<String> = Vec::new();
            for (name, _) in places.iter().flat_map(|place| names.iter().filter(|(_, parts)| parts.contains(place))) {
                all.extend((!all.contains(name)).then(|| name.clone()));
            }
            all
        };
        // A part of the text that a rule names also stays a column of its own.
        let on = roles.text.places();
        let whole = names.iter().find(|(_, parts)| *parts == on).map(|(name, _)| vec![name.clone()]);
        let is_unchanged = |(name, parts): &&(String, Vec<usize>)| {
            profiles.columns[parts[0]].parts == [name.clone()]
                && names.iter().filter(|it| it.1.iter().any(|at| parts.contains(at))).count() == 1
        };
        let mut changed: Vec<_> = names.iter().filter(|it| it.1.len() > 1 || !is_unchanged(it)).collect();
        // The config lists each old name once, so the joined columns must come first to keep their order.
        changed.sort_by_key(|(_, parts)| parts.len() == 1);
        let rename = changed.into_iter().flat_map(|(name, parts)| {
            parts.iter().flat_map(|place| &profiles.columns[*place].parts).map(move |old| (old.clone(), name.clone()))
        });
        let named = |given: &Vec<String>, places: &[usize]| {
            // A name that the source lacks stays, so that the run reports it.
            let unknown = given.iter().filter(|name| profiles.places(std::slice::from_ref(name)).is_empty());
            new_names(places).into_iter().chain(unknown.cloned()).collect::<Vec<_>>()
        };
        let left_out = roles.left_out.iter().map(|(place, reason)| {
            (new_names(&[*place]).pop().unwrap_or_else(|| profiles.columns[*place].name.clone()), reason.clone())
        });
        let typed = types(&profiles, &roles)
            .into_iter()
            .filter(|(place, _)| on.contains(place) || names.iter().any(|it| it.1 == [*place]));
        let mut types: Vec<_> = typed.filter_map(|(place, kind)| Some((new_names(&[place]).pop()?, kind))).collect();
        types.dedup();
        Self {
            rename: rename.collect(),
            columns: new_names(&text::ranked_columns(&source, &profiles)),
            key: named(&source.id, &roles.key),
            on: whole.filter(|_| on.len() > 1).unwrap_or_else(|| named(&source.on, &on)),
            or_on: named(&source.or_on, &roles.or_on),
            reason: roles.text.reason.to_owned(),
            aliases: named(&source.aliases, &roles.aliases),
            attributes: named(&source.attributes, &roles.attributes),
            left_out: left_out.collect(),
            types,
            source,
            profiles,
            roles,
        }
    }

    /// The source with the suggested columns.
    pub fn chosen(&self) -> Source {
        let Self { rename, key, on, or_on, aliases, attributes, source, .. } = self.clone();
        let id = if self.roles.key == self.profiles.default_key && source.id.is_empty() { Vec::new() } else { key };
        Source { rename, id, on, or_on, aliases, attributes, ..source }
    }
}

/// The types that the scorer would detect, except that every part of a person's name is a name.
fn types(profiles: &Profiles, roles: &Roles) -> Vec<(usize, ColumnType)> {
    let (places, in_text) = (roles.compared(), roles.text.parts.len());
    let samples: Vec<_> = places.iter().map(|place| profiles.columns[*place].sample()).collect();
    let is_text: Vec<bool> = (0..places.len()).map(|index| index < in_text).collect();
    let given: Vec<_> =
        is_text.iter().map(|is_text| (*is_text && roles.text.is_person()).then_some(ColumnType::Name)).collect();
    let typed = places.iter().copied().zip(detect_all(&samples, &is_text, &given));
    typed.filter(|(place, kind)| *kind != ColumnType::Text && !profiles.columns[*place].has_json()).collect()
}
