//! Completes a spec that names no text, and spells what was chosen as flags.

use super::finding::Finding;
use super::sources;
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::score::{ColumnType, ScorerName};
use crate::source;
use crate::spec::{Emit, Location, MergeRule, Source, Spec};
use crate::spelling::{quote_name, shell_word};

/// The columns that the spec's options name.
fn mentioned(spec: &Spec) -> Vec<String> {
    let newest = spec
        .merge
        .iter()
        .filter_map(|(_, rule)| if let MergeRule::Newest(column) = rule { Some(column) } else { None });
    let assigned = spec
        .merge
        .iter()
        .map(|it| &it.0)
        .chain(spec.within.iter().map(|it| &it.0))
        .chain(spec.types.iter().map(|it| &it.0));
    let of_sources = spec.sources.iter().flat_map(|source| source.keep.iter().chain(&source.block));
    let lists = [&spec.must_agree, &spec.also_on, &spec.unique_within].into_iter().chain(&spec.same_if).flatten();
    let preferred = spec.prefer.iter().map(|typed| typed.trim_end_matches(":asc").trim_end_matches(":desc").to_owned());
    newest.chain(assigned).chain(of_sources).chain(lists).cloned().chain(preferred).collect()
}

/// The spec with the chosen columns, and the findings that it rests on.
pub(crate) fn choose(spec: &Spec, monitor: &Monitor) -> Result<(Spec, Vec<Finding>)> {
    let mut spec = spec.clone();
    for source in &mut spec.sources {
        if let Location::File(file) = &mut source.location {
            file.hold_pipe(monitor)?;
        }
    }
    let is_alone = spec.sources.len() == 1;
    let findings = spec
        .sources
        .iter()
        .map(|source| Ok(Finding::new(source.clone(), sources::profiles(source, monitor)?, is_alone)));
    let mut findings: Vec<Finding> = findings.collect::<Result<_>>()?;
    let olds = |it: &Finding| Vec::from_iter(it.profiles.columns.iter().flat_map(|column| column.parts.clone()));
    source::check_renames(
        spec.sources.iter().zip(&Vec::from_iter(findings.iter().map(olds))).map(|(it, old)| (it, &old[..])),
    )?;
    sources::align(&mut findings, &mentioned(&spec));
    let reads_aliases = spec.scorer.unwrap_or(ScorerName::MsmPlus).scorer().reads_other_names();
    for (source, finding) in spec.sources.iter_mut().zip(&mut findings) {
        if finding.on.is_empty() && !finding.profiles.columns.is_empty() {
            let all = Vec::from_iter(finding.profiles.columns.iter().map(|column| quote_name(&column.name))).join(", ");
            return Err(Error::usage(format!(
                "{} has no text column among {all}. Say which to match with --on",
                source.name
            )));
        }
        // Rows that agree on such a column are never one thing, so it is no evidence for a pair.
        finding
            .attributes
            .retain(|name| source.attributes.contains(name) || source::find(spec.unique_within.iter(), name).is_none());
        finding.aliases.retain(|_| reads_aliases || !source.aliases.is_empty());
        *source = finding.chosen();
    }
    // The scorer tells types itself, but may not know that a text is a person's name.
    let people = findings.iter().filter(|finding| finding.roles.text.is_person()).flat_map(|finding| &finding.on);
    for name in people {
        spec.types.extend(spec.types.iter().all(|(own, _)| own != name).then(|| (name.clone(), ColumnType::Name)));
    }
    // With three sources, the duplicates within one already meet through the other two.
    let is_pooled = findings.len() > 2 && findings.iter().any(|finding| finding.columns.len() > 1);
    spec.dedupe |= is_pooled
        && !spec.one_to_one
        && spec.unique.is_empty()
        && !matches!(spec.emit, Some(Emit::Matches | Emit::Candidates));
    Ok((spec, findings))
}

/// The flags that name the columns of a spec.
pub(crate) fn flags(spec: &Spec) -> String {
    let list = |names: &[String]| Vec::from_iter(names.iter().map(|name| quote_name(name))).join(",");
    let renames = |source: &Source| {
        Vec::from_iter(source.rename.iter().map(|(old, new)| format!("{}={}", quote_name(old), quote_name(new))))
            .join(",")
    };
    let of_source = |source: &Source| {
        let Source { id, on, or_on, aliases, attributes, .. } = source;
        [renames(source), list(id), list(on), list(or_on), list(aliases), list(attributes)]
    };
    let of_sources = Vec::from_iter(spec.sources.iter().map(of_source));
    let types =
        Vec::from_iter(spec.types.iter().map(|(column, kind)| format!("{}={}", quote_name(column), kind.name())));
    let names = ["rename", "id", "on", "or-on", "aliases", "attributes"].into_iter().enumerate();
    let each = names.map(|(place, flag)| (flag, Vec::from_iter(of_sources.iter().map(|values| values[place].clone()))));
    let mut words = Vec::new();
    for (flag, mut values) in each.chain([("types", vec![types.join(",")])]) {
        if values.iter().all(|value| *value == values[0]) {
            values.truncate(usize::from(values.first().is_some_and(|value| !value.is_empty())));
        }
        let spell =
            |value: &String| format!("--{flag}{}{}", if value.starts_with('-') { "=" } else { " " }, shell_word(value));
        words.extend(values.iter().map(spell));
    }
    words.extend(spec.dedupe.then(|| "--dedupe".to_owned()));
    words.join(" ")
}
