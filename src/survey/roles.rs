//! What each column of one source is to do in a job.

use super::profile::Profiles;
use super::text::{self, Text};
use super::{attributes, key};
use crate::score::plus::columns::likely_pairs::Tokens;
use crate::spec::Source;

/// Columns by their places among the source's profiles.
#[derive(Debug, Clone, Default)]
pub(super) struct Roles {
    pub key: Vec<usize>,
    pub text: Text,
    /// The text of the rows that lack the other.
    pub or_on: Vec<usize>,
    pub aliases: Vec<usize>,
    pub attributes: Vec<usize>,
    /// The columns that are no use as attributes, each with the reason.
    pub left_out: Vec<(usize, String)>,
}

impl Roles {
    /// The roles around this text, or else around the best one. What the source names itself stays.
    pub(super) fn new(source: &Source, profiles: &Profiles, text: Option<Text>) -> Self {
        let key = key::choose(source, profiles);
        let text = text.or_else(|| text::candidates(source, profiles, &key).into_iter().next()).unwrap_or_default();
        let [or_on, aliases, attributes] =
            [&source.or_on, &source.aliases, &source.attributes].map(|it| profiles.places(it));
        let mut roles = Self { key, text, or_on, aliases, attributes, left_out: Vec::new() };
        if source.on.is_empty() && source.or_on.is_empty() {
            roles.or_on.extend(text::other_text(source, profiles, &roles.text, &roles.key));
        }
        if !source.attributes.is_empty() || source.has_no_attributes {
            return roles;
        }
        let taken = [&roles.text.places()[..], &roles.aliases].concat();
        for place in (0..profiles.columns.len()).filter(|place| !taken.contains(place)) {
            match attributes::fault(source, profiles, [&roles.key, &roles.text.places(), &roles.attributes], place) {
                Some(reason) => roles.left_out.push((place, reason)),
                None if text::has_aliases(profiles, &roles.text, place) => roles.aliases.push(place),
                None => roles.attributes.push(place),
            }
        }
        // The scorer takes a latitude and a longitude for a place only if they are neighbours.
        let could_be_degrees =
            |place: &usize| (0..2).any(|axis| profiles.columns[*place].sample().could_be_degrees(axis));
        roles.attributes.sort_by_cached_key(could_be_degrees);
        roles
    }

    /// The columns by which rows are compared.
    pub(super) fn compared(&self) -> Vec<usize> {
        [&self.text.places()[..], &self.attributes].concat()
    }

    /// The attributes that likely pairs show to be noise. `others` has the compared columns of some other sources.
    pub(super) fn noise(&self, source: &Source, profiles: &Profiles, others: &[Vec<&Tokens>]) -> Vec<usize> {
        let chosen = if source.attributes.is_empty() { &self.attributes[..] } else { &[] };
        attributes::noise(profiles, [chosen, &self.compared()], others)
    }

    pub(super) fn leave_out(&mut self, noise: &[usize]) {
        let reason = "rows that are likely to be one thing agree on it only by chance";
        self.left_out.extend(noise.iter().map(|place| (*place, reason.to_owned())));
        self.attributes.retain(|place| !noise.contains(place));
    }
}
