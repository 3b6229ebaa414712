//! The tasks that add the nearest texts to the join's pairs, and turn pairs of members into candidates.

use std::collections::BTreeSet;

use super::brief::Briefed;
use super::line::{Inbox, Line, Outbox, json, parse};
use super::piece::{Piece, Statistics};
use crate::error::Result;
use crate::groups::{Groups, numbered};
use crate::ids::{Id, MemberId, TextId};
use crate::join::{Heads, MemberPair, Search};
use crate::pipeline::Dataset;
use crate::source::{Corpus, Member};
use crate::text::fingerprint;

/// A member's text, source, block and exclusive keys, and the statistics of its tokens that the brief lacks.
type MemberData = (Box<str>, u32, u64, Vec<u64>, Vec<(u64, u32)>);

/// Sends each member to the pieces of its heads. `rare` has the statistics of each.
pub(super) fn send_members(briefed: &Briefed, piece: &Piece, rare: &[Vec<(u64, u32)>], out: &mut Outbox) {
    let Some((_, sample)) = briefed.job.join.added_nearest(briefed.brief.members) else { return };
    let Dataset { job, rows, corpus, vectors, records, .. } = &piece.dataset;
    let (search, exclusive, hashes) =
        (Search::new(corpus, vectors, &job.join, None), records.keys_of_members(), records.values.hashes());
    let heads = Heads::new(&search, sample, &|_| true);
    for (place, member) in MemberId::enumerate(&corpus.members) {
        let first = records.of_member.get(place)[0];
        let block = records.row(rows, first).block.as_deref().unwrap_or_default();
        let keys = Vec::from_iter(exclusive.get(place).iter().map(|key| hashes[*key as usize]));
        let data = json(&(&corpus.texts[member.text], member.source, fingerprint(block), keys, &rare[place]));
        for target in BTreeSet::from_iter(heads.of(place).iter().map(|head| briefed.piece_of(head.fingerprint))) {
            out.send("head", [piece.ids[first], target, 0], 0.0, &data);
        }
        if !block.is_empty() {
            out.send("blocked", [piece.ids[first], fingerprint(block).cast_signed(), 0], 0.0, &data);
        }
    }
}

/// Lends `work` a search among the members of these lines, and their ids.
fn among(briefed: &Briefed, lines: Vec<Line>, work: impl FnOnce(&Search, &[i64])) -> Result<()> {
    let mut sent: Vec<(MemberData, i64)> =
        lines.into_iter().map(|line| Ok((parse(&line.data)?, line.a))).collect::<Result<_>>()?;
    sent.sort_unstable();
    let mut statistics = Statistics::from_iter(briefed.brief.statistics.iter().copied());
    statistics.extend(sent.iter().flat_map(|(data, _)| data.4.iter().copied()));
    let (mut texts, mut members) = (Vec::<Box<str>>::new(), Vec::new());
    for (((text, source, ..), _), block) in sent.iter().zip(numbered(sent.iter().map(|(data, _)| data.2))) {
        texts.extend((texts.last() != Some(text)).then(|| text.clone()));
        members.push(Member { text: TextId::at(texts.len() - 1), source: *source, block });
    }
    let mut keys = numbered(sent.iter().flat_map(|(data, _)| &data.3)).into_iter();
    let exclusive: Groups<MemberId, u32> =
        sent.iter().map(|(data, _)| Vec::from_iter(keys.by_ref().take(data.3.len()))).collect();
    let (vectors, corpus) = (briefed.vectors(&texts, &statistics), Corpus::new(texts, members, &[]));
    work(
        &Search::new(&corpus, &vectors, &briefed.job.join, Some(&exclusive)),
        &Vec::from_iter(sent.iter().map(|it| it.1)),
    );
    Ok(())
}

/// Finds the nearest texts by the heads of one piece, and within its small blocks.
pub(super) fn nearest(briefed: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let Some((top, sample)) = briefed.job.join.added_nearest(briefed.brief.members) else { return Ok(()) };
    let (own, pieces) = (inbox.piece, briefed.brief.pieces);
    among(briefed, inbox.take("head"), |search, ids| {
        let is_own = |token| super::piece::piece_of(token, pieces) == own;
        for (member, pair) in Heads::new(search, sample, &is_own).nearest(top) {
            let other = if pair.left == member { pair.right } else { pair.left };
            out.send(
                "near",
                [ids[member], ids[other], 0],
                pair.cosine,
                &search.corpus.texts[search.corpus.text_of(other)],
            );
        }
    })?;
    among(briefed, inbox.take("blocked"), |search, ids| {
        for pair in search.nearest_in_small_blocks(top, |_| true).pairs {
            out.send("pair", [ids[pair.left], ids[pair.right], 0], 0.0, "");
        }
    })
}

/// Chooses the pairs of records for the pairs of members that have too many.
pub(super) fn expand(briefed: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let mut piece = briefed.records(&inbox.take("record"))?;
    let mut pairs = Vec::new();
    for line in inbox.take("members") {
        let ((a, b), Dataset { rows, records, .. }) = (piece.ends(&line)?, &piece.dataset);
        pairs.extend(
            records.row(rows, a).member.zip(records.row(rows, b).member).map(|(a, b)| MemberPair::new(a, b, 0.0)),
        );
        // Only a record's first row is here, so its pair with itself is sent whether it has twins or not.
        let own =
            records.row(rows, a).member.iter().filter(|_| a == b).flat_map(|member| records.of_member.get(*member));
        own.for_each(|record| out.send("pair", [piece.ids[*record], piece.ids[*record], 0], 0.0, ""));
    }
    piece.dataset.add_candidates(&pairs, &[])?;
    for pair in piece.dataset.candidates.iter().chain(&piece.dataset.forbidden) {
        out.send("pair", [piece.ids[pair.left], piece.ids[pair.right], 0], 0.0, "");
    }
    Ok(())
}

/// Sets apart the candidates that a rule forbids.
pub(super) fn allow(briefed: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let piece = briefed.records(&inbox.take("record"))?;
    for line in inbox.take("pair") {
        let (a, b) = piece.ends(&line)?;
        let kind = if piece.dataset.records.refusal(a, b).is_some() { "forbidden" } else { "pair" };
        out.send(kind, [line.a, line.b, line.c], 0.0, "");
    }
    Ok(())
}
