//! Pairs the columns of several sources by what they hold, helped by their headers.

use rayon::prelude::*;

use super::detect::Sample;
use super::likely_pairs::{LikelyPairs, Tokens, Vocabulary};
use crate::score::ColumnType;
use crate::text::normalise;
use crate::value::Header;

/// This many rows of each source are looked at. Of two sources of a million rows each, they still have some things in common.
pub(crate) const PAIRED_ROWS: usize = 10_000;
/// Two columns are paired from this similarity. Agreement in all likely pairs gives 1.
const SIMILAR: f32 = 0.3;
/// This many likely pairs that do not agree in two columns outweigh every hint but an equal header.
pub(crate) const REFUTING_PAIRS: usize = 8;
/// Each source is compared with this many of the first ones, so that the work grows as their number does.
pub(crate) const LEADING_SOURCES: usize = 3;

/// How far a column's name settles its partners.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Naming {
    Hint,
    /// It pairs with the columns of that name, and may pair with others.
    Binding,
    /// It pairs with those only, since the user has given it the name.
    Closed,
    /// It helps to find likely pairs, and is not paired itself.
    Aside,
}

pub(crate) struct Described<'a> {
    pub sample: Sample<'a>,
    pub tokens: &'a Tokens,
    pub naming: Naming,
    /// Its place in the order in which the user has named the columns that have no namesake, and their number.
    pub position: Option<(usize, usize)>,
}

/// For each source, its columns that hold one kind of value. Several are the parts of what another source has in one.
pub(crate) type Group = Vec<Vec<usize>>;

/// A source and one of its columns.
type Place = (usize, usize);

struct Traits {
    header: Header,
    /// The types of one family are easily taken for each other in a small sample.
    family: ColumnType,
    /// Whether a source seldom has two columns of its kind.
    is_distinctive: bool,
    is_street: bool,
    vocabulary: Vocabulary,
}

impl Traits {
    fn new(Described { sample, tokens, .. }: &Described) -> Self {
        let family = match sample.detect() {
            ColumnType::Name | ColumnType::List => ColumnType::Text,
            ColumnType::Code => ColumnType::Number,
            kind => kind,
        };
        let is_distinctive = matches!(family, ColumnType::Email | ColumnType::Phone)
            || family == ColumnType::Date && sample.has_births();
        let (header, vocabulary) = (Header::new(sample.header), Vocabulary::new(&[tokens]));
        Self { header, family, is_distinctive, is_street: sample.has_streets(), vocabulary }
    }
}

fn similarity([a, b]: [(&Described, &Traits); 2], likely: Option<&LikelyPairs>) -> f32 {
    let has_one_name = normalise(a.0.sample.header) == normalise(b.0.sample.header);
    match a.0.naming.max(b.0.naming) {
        Naming::Binding | Naming::Closed if has_one_name => return 10.0,
        Naming::Aside | Naming::Closed => return 0.0,
        _ => {}
    }
    let agreement =
        likely.map(|likely| likely.agreement([&[a.0.tokens], &[b.0.tokens]], usize::MAX)).unwrap_or_default();
    let (x, y) = (&a.1.header, &b.1.header);
    let have_one_meaning = x.coordinate().is_some() && x.coordinate() == y.coordinate()
        || x.address_part().is_some() && x.address_part() == y.address_part();
    let hints = [
        (a.1.is_distinctive && b.1.is_distinctive || a.1.is_street && b.1.is_street || have_one_meaning, SIMILAR),
        (a.0.position.is_some() && a.0.position == b.0.position, SIMILAR),
        (x.shares_word(y), SIMILAR / 3.0),
    ];
    let hints: f32 = hints.iter().filter(|(holds, _)| *holds && a.1.family == b.1.family).map(|hint| hint.1).sum();
    let is_refuted = agreement.pairs >= REFUTING_PAIRS && agreement.excess < 0.1;
    let by_name = if has_one_name && !x.is_blank() { 0.5 } else { 0.0 };
    by_name + if is_refuted { 0.0 } else { agreement.excess + hints + a.1.vocabulary.overlap(&b.1.vocabulary) / 2.0 }
}

/// The columns among `open` that together hold what the column `whole` does, if it takes several.
fn parts_of(
    whole: &Tokens,
    open: &[(usize, &Tokens)],
    agreement: impl Fn(&[&Tokens], &[&Tokens]) -> f32,
) -> Option<Vec<usize>> {
    let (mut parts, mut tokens, mut reached) = (Vec::new(), Vec::new(), 0.0);
    loop {
        let tried =
            open.iter().map(|(place, own)| (agreement(&[whole], &[&tokens[..], &[*own]].concat()), *place, *own));
        match tried.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((more, place, own)) if more > reached + 0.05 => {
                reached = more;
                parts.push(place);
                tokens.push(own);
            }
            _ => break,
        }
    }
    parts.sort_unstable();
    (parts.len() > 1 && reached > 0.5).then_some(parts)
}

/// Groups the columns that are not set aside. Each is in one group, or in two if it is also a part of a whole.
pub(crate) fn pair_columns(sources: &[Vec<Described>]) -> Vec<Group> {
    let traits: Vec<Vec<Traits>> =
        sources.iter().map(|columns| columns.par_iter().map(Traits::new).collect()).collect();
    let tokens = |source: usize| Vec::from_iter(sources[source].iter().map(|column| column.tokens));
    let (mut edges, mut wholes) = (Vec::<(f32, [Place; 2])>::new(), Vec::new());
    for (s, t) in (0..sources.len()).flat_map(|t| (0..t).map(move |s| (s, t))) {
        let likely = (s < LEADING_SOURCES).then(|| LikelyPairs::new(&tokens(s), Some(&tokens(t))));
        let all =
            Vec::from_iter((0..sources[s].len()).flat_map(|a| (0..sources[t].len()).map(move |b| [(s, a), (t, b)])));
        let rate = |ends: [Place; 2]| {
            (similarity(ends.map(|(it, at)| (&sources[it][at], &traits[it][at])), likely.as_ref()), ends)
        };
        let own: Vec<_> = all.into_par_iter().map(rate).filter(|(similarity, _)| *similarity >= SIMILAR).collect();
        for (likely, side) in likely.iter().flat_map(|likely| [(likely, 0), (likely, 1)]) {
            let (here, there) = if side == 0 { (s, t) } else { (t, s) };
            let is_whole = |at: &usize| {
                traits[here][*at].family == ColumnType::Text && sources[here][*at].naming <= Naming::Binding
            };
            for whole in (0..sources[here].len()).filter(is_whole) {
                // A column that has a better partner of its own is no part.
                let best = |part| own.iter().filter(|it| it.1[1 - side].1 == part).max_by(|a, b| a.0.total_cmp(&b.0));
                let is_open = |(part, _): &(usize, _)| {
                    sources[there][*part].naming <= Naming::Binding
                        && best(*part).is_none_or(|it| it.1[side].1 == whole)
                };
                let open: Vec<_> = tokens(there).into_iter().enumerate().filter(is_open).collect();
                let agreement =
                    |a: &[&Tokens], b: &[&Tokens]| likely.agreement(if side == 0 { [a, b] } else { [b, a] }, 50).excess;
                wholes.extend(
                    parts_of(sources[here][whole].tokens, &open, agreement).map(|parts| ((here, whole), there, parts)),
                );
            }
        }
        edges.extend(own);
    }
    let places =
        sources.iter().enumerate().flat_map(|(source, columns)| (0..columns.len()).map(move |at| (source, at)));
    let alone = |(source, at): Place| {
        Vec::from_iter((0..sources.len()).map(|own| Vec::from_iter((own == source).then_some(at))))
    };
    let mut groups: Vec<Group> =
        places.filter(|(it, at)| sources[*it][*at].naming != Naming::Aside).map(alone).collect();
    let is_part = |(source, at): Place| wholes.iter().any(|(_, there, parts)| *there == source && parts.contains(&at));
    let is_whole = |place: Place| wholes.iter().any(|(whole, ..)| *whole == place);
    edges.retain(|(_, [a, b])| !(is_part(*a) && is_whole(*b) || is_part(*b) && is_whole(*a)));
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let group_of = |groups: &[Group], (source, at): Place| groups.iter().position(|group| group[source] == [at]);
    for (_, ends) in edges {
        let [Some(a), Some(b)] = ends.map(|place| group_of(&groups, place)) else { continue };
        if groups[a].iter().zip(&groups[b]).all(|(a, b)| a.is_empty() || b.is_empty()) {
            let moved = groups.remove(a.max(b));
            groups[a.min(b)].iter_mut().zip(moved).for_each(|(own, more)| own.extend(more));
        }
    }
    for (whole, there, parts) in &wholes {
        let own = group_of(&groups, *whole).map(|group| &mut groups[group][*there]);
        own.filter(|own| own.is_empty()).into_iter().for_each(|own| own.clone_from(parts));
    }
    // A part stays a column of its own only if some source has it without the rest.
    let joined = groups.clone();
    let is_joined =
        |source: usize, at: &usize| joined.iter().any(|group| group[source].len() > 1 && group[source].contains(at));
    groups.retain(|group| {
        group.iter().enumerate().any(|(source, own)| own.len() > 1 || own.iter().any(|at| !is_joined(source, at)))
    });
    groups
}
