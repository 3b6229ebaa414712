//! The tasks that make records of the rows, and give them the counts of the whole job.

use rustc_hash::FxHashSet;

use super::brief::Briefed;
use super::line::{Inbox, Outbox, json, parse};
use super::piece::{HAS_TWINS, MAY_BE_SEED, OF_KIND, Piece, Statistics, TRAITS, token_key};
use super::{keys, pairing};
use crate::error::Result;
use crate::groups::Groups;
use crate::ids::{Id, RecordId, RowId};
use crate::monitor::Monitor;
use crate::pipeline::{Dataset, check_output};
use crate::rules::COMMON_TEXT;
use crate::score::kinds;
use crate::score::plus::{content_hash, key_index};
use crate::spec::Verdict;
use crate::summary::Summary;
use crate::text::{Vectors, fingerprint, normalise};

/// Sends each row to the piece of its text.
pub(super) fn read(briefed: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let lines = inbox.take("row");
    for (line, row) in lines.iter().zip(briefed.rows(lines.iter().map(|line| &*line.data))?.rows) {
        let text = normalise(row.matched_text());
        let hash = if text.is_empty() { line.a.cast_unsigned() } else { fingerprint(&text) };
        out.send("row", [line.a, briefed.piece_of(hash), 0], 0.0, &line.data);
    }
    Ok(())
}

/// Groups the rows into records, and counts what the later steps depend on.
pub(super) fn records(briefed: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let (Briefed { job, layouts, .. }, lines) = (briefed, inbox.take("row"));
    let (mut rules, mut rows) = (briefed.rules.clone(), briefed.rows(lines.iter().map(|line| &*line.data))?);
    // The driver has warned of what its sample shows.
    rules.apply_to(&mut rows, &Monitor::default())?;
    check_output(job, &rows)?;
    let dataset = briefed.dataset(rules, rows, |_| Vectors::new(&[], job.join.tokens))?;
    let (Dataset { rows, corpus, records, .. }, input) = (&dataset, dataset.scorer_input(|_| true));
    let mut ids = Vec::new();
    for (record, node) in RecordId::enumerate(&records.nodes) {
        let (first, origin) = (&lines[node.rows[0]], &input.origins[record]);
        let kinds = (0..if input.schema.or_on.is_empty() { 1 } else { 2 })
            .filter(|kind| input.schema.or_on.is_empty() || kinds::is_of_kind(origin, *kind));
        kinds.clone().for_each(|kind| out.note.count(&format!("kind {kind} of source {}", origin.source), 1.0));
        let traits = kinds.map(|kind| OF_KIND[kind]).sum::<i64>()
            + MAY_BE_SEED * i64::from(!input.is_lookup || origin.is_query)
            + HAS_TWINS * i64::from(node.rows.len() > 1);
        let id = *ids.push_mut(first.a * TRAITS + traits);
        for (place, line) in (0..).zip(node.rows.iter().map(|row| &lines[*row])) {
            out.send("row", [line.a, id, place], 0.0, &line.data);
        }
        let mut cells: Vec<Option<String>> = parse(&first.data)?;
        let layout = &layouts[origin.source as usize];
        cells[1..].iter_mut().enumerate().filter(|(at, _)| layout.is_only_kept(*at)).for_each(|(_, cell)| *cell = None);
        let hash = (content_hash(&input.records[record]) >> 1).cast_signed();
        out.send("record", [id, inbox.piece, hash], origin.source.into(), &json(&(cells, [(); 0])));

        let is_placed = origin.block.is_some();
        out.note.count("searching", f64::from(is_placed && key_index::needs_search(&input, record)));
        out.note.count("with sounds", f64::from(is_placed && key_index::needs_sounds(&input, record)));
        out.note.count("exclusive", f64::from(!node.exclusive.is_empty()));
        // Sources that are only compared with each other cannot break their own uniqueness in one pair.
        let may_collide = job.join.within_sources || !job.rules.unique_within.is_empty();
        out.note.count(
            "bound",
            f64::from(node.is_bound() && (may_collide || !node.agree.is_empty() || !node.positions.is_empty())),
        );
    }
    for own in records.of_member.iter() {
        own.iter().for_each(|record| out.send("member", [ids[*record], ids[own[0]], own.len() as i64], 0.0, ""));
        out.note.count("large members", f64::from(own.len() > COMMON_TEXT));
    }
    for (line, row) in lines.iter().zip(&rows.rows) {
        let text = Some(normalise(row.matched_text())).filter(|text| !text.is_empty());
        out.send("text", [line.a, row.source.into(), 0], 0.0, &json(&(&row.id, text, &row.block)));
    }
    let verdicts = Vec::from_iter(briefed.brief.verdicts());
    let named = Verdict::find_rows(&verdicts, rows);
    for (place, row) in (0..).zip(named).filter_map(|(place, row)| Some((place, row?))) {
        out.send("named", [ids[records.of_row[row]], place / 2, 0], 0.0, "");
    }
    keys::send_values(briefed, (&dataset, &ids), out);

    let summary = Summary::of(rows, corpus, &job.join, "");
    out.note.largest = summary.commonest_texts;
    out.note.count("texts", corpus.texts.len() as f64);
    out.note.count("members", corpus.members.len() as f64);
    out.note.count("oversized", summary.rows_oversized as f64);
    out.note.count("is lookup", f64::from(input.is_lookup));
    for (column, count) in dataset.rules.empty_values(rows) {
        out.note.count(&format!("without {column}"), count as f64);
    }
    Ok(())
}

/// For each record, the keys under which the scorer counts it.
fn counted(briefed: &Briefed, dataset: &Dataset) -> Result<Groups<RecordId, u64>> {
    let tally = |json| kinds::tally(briefed.job.scoring.scorer.scorer(), &dataset.scorer_input(|_| true), json);
    let tallies = briefed.brief.model.as_deref().map(tally).transpose()?.unwrap_or_default();
    Ok(Groups::from_pairs(dataset.records.nodes.len(), tallies.iter().map(|tally| (tally.record, tally.key))))
}

/// Counts the keys of a piece. No other piece has its texts, so the counts add up.
pub(super) fn count(briefed: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let piece = briefed.records(&inbox.take("record"))?;
    let tokens = Vectors::new(&piece.dataset.corpus.texts, briefed.job.join.tokens).vocabulary;
    let mut counts = Statistics::from_iter(tokens.iter().map(|token| (token_key(token.fingerprint), token.df)));
    counted(briefed, &piece.dataset)?.iter().flatten().for_each(|key| *counts.entry(*key).or_default() += 1);
    counts
        .into_iter()
        .for_each(|(key, count)| out.send("count", [key.cast_signed(), inbox.piece, count.into()], 0.0, ""));
    keys::send_postings(briefed, &piece, inbox.piece, out);
    Ok(())
}

/// Gives each record the counts that the brief lacks, so that it can be scored in any piece.
pub(super) fn weigh(briefed: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let lines = inbox.take("record");
    let (cells, mut statistics) = briefed.unpack(&lines)?;
    let totals = inbox.take("total").into_iter().map(|line| (line.a.cast_unsigned(), line.c as u32));
    let rare: Statistics = totals.filter(|(key, _)| !statistics.contains_key(key)).collect();
    statistics.extend(&rare);
    let rows = briefed.rows(cells.iter().map(|cells| cells.get()))?;
    let piece = briefed.piece((briefed.rules.clone(), rows), lines.iter().map(|line| line.a).collect(), statistics)?;
    let Piece { dataset: dataset @ Dataset { rows, corpus, vectors, .. }, .. } = &piece;
    let known = |key: u64| Some((key, *rare.get(&key)?));
    let of_texts = Vec::from_iter(corpus.members.iter().map(|member| {
        Vec::from_iter(vectors.entries(member.text).iter().filter_map(|entry| known(token_key(entry.fingerprint))))
    }));
    for ((row, line), (cells, keys)) in
        RowId::enumerate(&lines).zip(cells.iter().zip(counted(briefed, dataset)?.iter()))
    {
        let mut own = FxHashSet::from_iter(keys.iter().filter_map(|key| known(*key)));
        own.extend(rows.rows[row].member.iter().flat_map(|member| &of_texts[*member]));
        out.send("record", [line.a, line.b, line.c], line.figure, &json(&(cells, own)));
    }
    pairing::send_members(briefed, &piece, &of_texts, out);
    keys::send_partners(briefed, &piece, inbox, out)
}
