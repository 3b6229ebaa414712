//! The candidates from blocking keys and from the values of rules, whose holders are in many pieces.
//!
//! The postings of a key meet in one piece, which sends the finished list to the pieces of those who search by it. They
//! travel in one line for each two pieces, since Spark takes far longer for many short rows.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::brief::Briefed;
use super::line::{Inbox, Outbox, json, parse};
use super::piece::Piece;
use crate::error::Result;
use crate::ids::{Id, RecordId};
use crate::pipeline::{Dataset, same_if, shared_values};
use crate::score::Input;
use crate::score::plus::key_index::{kept_partners, needs_search};
use crate::score::plus::keys::{self, MOST_HOLDERS};
use crate::text::fingerprint;

/// A record's id, and then its exclusive keys.
type Holder = Vec<i64>;
/// Each holder with its source and some of its keys.
type Postings = Vec<(Holder, u32, Vec<u64>)>;
/// Each key with the source and the holders of one of its lists.
type Lists = Vec<(u64, u32, Vec<Holder>)>;

/// The keys of a record within its block, if it is in one.
fn keys_of(briefed: &Briefed, dataset: &Dataset, input: &Input, record: RecordId) -> Vec<u64> {
    let row = dataset.records.row(&dataset.rows, record);
    let Some(block) = row.member.and(row.block.as_deref()).map(fingerprint) else { return Vec::new() };
    let keys = keys::keys(&input.records[record], &input.origins[record], input.synonyms, briefed.brief.with_sounds);
    keys.into_iter().map(|key| u64::from(key) ^ block).collect()
}

fn holders(Piece { dataset, ids, .. }: &Piece) -> Vec<Holder> {
    let hashes = dataset.records.values.hashes();
    let keys =
        dataset.records.nodes.iter().map(|node| node.exclusive.iter().map(|key| hashes[*key as usize].cast_signed()));
    ids.iter().zip(keys).map(|(id, keys)| [*id].into_iter().chain(keys).collect()).collect()
}

pub(super) fn send_values(briefed: &Briefed, (dataset, ids): (&Dataset, &[i64]), out: &mut Outbox) {
    for (agreement, (record, source, has_twins)) in same_if::agreements(&dataset.rules, &dataset.rows, &dataset.records)
    {
        let group = json(&agreement);
        out.send(
            "same_if",
            [ids[record], briefed.piece_of(fingerprint(&group)), source.into()],
            has_twins.into(),
            &group,
        );
    }
    for (record, holder) in shared_values::holders(dataset) {
        out.send("also_on", [ids[record], briefed.piece_of(fingerprint(&holder.value.1)), 0], 0.0, &json(&holder));
    }
}

pub(super) fn send_postings(briefed: &Briefed, piece: &Piece, own: i64, out: &mut Outbox) {
    if briefed.brief.searching == 0 {
        return;
    }
    let (input, mut of_piece) = (piece.dataset.scorer_input(|_| true), BTreeMap::<i64, Postings>::new());
    for (record, holder) in RecordId::enumerate(holders(piece)) {
        let mut keys = keys_of(briefed, &piece.dataset, &input, record);
        keys.sort_unstable_by_key(|key| briefed.piece_of(*key));
        for keys in keys.chunk_by(|a, b| briefed.piece_of(*a) == briefed.piece_of(*b)) {
            let postings = of_piece.entry(briefed.piece_of(keys[0])).or_default();
            postings.push((holder.clone(), input.origins[record].source, keys.to_vec()));
        }
    }
    of_piece.into_iter().for_each(|(piece, postings)| out.send("postings", [own, piece, 0], 0.0, &json(&postings)));
}

/// The task that makes the posting lists, and the pairs of `--same-if` and `--also-on`.
pub(super) fn lists(briefed @ Briefed { job, .. }: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let agreeing =
        inbox.take("same_if").into_iter().map(|line| (line.data, (line.a, line.c as u32, line.figure > 0.0)));
    same_if::links_in_groups(job, agreeing.collect())
        .into_iter()
        .for_each(|(a, b)| out.send("pair", [a, b, 1], 0.0, ""));
    let holders =
        inbox.take("also_on").into_iter().map(|line| Ok((line.a, parse(&line.data)?))).collect::<Result<_>>()?;
    shared_values::pairs(job, holders, briefed.monitor)
        .into_iter()
        .for_each(|(a, b)| out.send("pair", [a, b, 0], 0.0, ""));

    let sent = inbox.take("postings").into_iter().map(|line| Ok((line.a, parse(&line.data)?)));
    let sent: Vec<(i64, Postings)> = sent.collect::<Result<_>>()?;
    let mut postings = Vec::new();
    for (home, (holder, source, keys)) in sent.iter().flat_map(|(home, all)| all.iter().map(move |it| (*home, it))) {
        postings.extend(keys.iter().map(|key| (*key, *source, home, holder)));
    }
    postings.sort_unstable_by_key(|posting| (posting.0, posting.1));
    let (within_sources, mut of_piece) = (job.join.within_sources, BTreeMap::<i64, Vec<_>>::new());
    for holders in postings.chunk_by(|a, b| a.0 == b.0).filter(|holders| holders.len() > 1) {
        for list in holders.chunk_by(|a, b| within_sources || a.1 == b.1).filter(|list| list.len() <= MOST_HOLDERS) {
            let (key, source, ..) = list[0];
            let mut homes = Vec::from_iter(holders.iter().filter(|it| within_sources || it.1 != source).map(|it| it.2));
            homes.sort_unstable();
            homes.dedup();
            homes.into_iter().for_each(|home| of_piece.entry(home).or_default().push((key, source, list)));
        }
    }
    for (home, lists) in of_piece {
        let lists =
            lists.into_iter().map(|(key, source, list)| (key, source, Vec::from_iter(list.iter().map(|it| it.3))));
        out.send("lists", [inbox.piece, home, 0], 0.0, &json(&Vec::from_iter(lists)));
    }
    Ok(())
}

/// Pairs each record that searches with those that share most of its keys.
pub(super) fn send_partners(briefed: &Briefed, piece: &Piece, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let mut lists = FxHashMap::<u64, Vec<_>>::default();
    for line in inbox.take("lists") {
        parse::<Lists>(&line.data)?
            .into_iter()
            .for_each(|(key, source, list)| lists.entry(key).or_default().push((source, list)));
    }
    if lists.is_empty() {
        return Ok(());
    }
    let input = piece.dataset.scorer_input(|_| true);
    for (record, own) in RecordId::enumerate(holders(piece)).filter(|it| needs_search(&input, it.0)) {
        let keys = keys_of(briefed, &piece.dataset, &input, record);
        let found = keys.iter().filter_map(|key| lists.get(key)).flatten();
        let found =
            found.filter(|(source, _)| briefed.job.join.within_sources || *source != input.origins[record].source);
        let may_pair = |other: &Holder| other[0] != own[0] && own[1..].iter().all(|key| !other[1..].contains(key));
        for other in
            keys::likeliest(found.map(|(_, list)| list.iter()), kept_partners(briefed.brief.searching), may_pair)
        {
            out.send("pair", [own[0], other[0], 0], 0.0, "");
        }
    }
    Ok(())
}
