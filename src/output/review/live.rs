//! What the live page shows of a review, as JSON.

use serde_json::{Value, json};

use super::histograms;
use super::reasons::Reasons;
use super::shown::{ShownPair, ShownRow, cells};
use crate::ids::RowId;
use crate::review::{Clusters, Preview, Session, VerdictStore};
use crate::spec::{Edit, Verdict};

/// The rows outside a cluster that are shown with a row.
const NEAREST: usize = 5;
/// The links between two rows are followed only in a cluster of at most this many rows, unless the pair is shown alone.
const FOLLOWED_ROWS: usize = 500;
/// This many of the clusters that an action has changed are named.
const NAMED_CLUSTERS: usize = 4;

fn counts(clusters: &Clusters) -> Value {
    let (with_duplicates, rows) =
        clusters.with_duplicates().fold((0, 0), |(count, sum), rows| (count + 1, sum + rows.len()));
    json!({
        "clusters": clusters.of_row.len() - rows + with_duplicates,
        "clusters_with_duplicates": with_duplicates,
    })
}

pub(crate) fn status(session: &Session) -> Value {
    let (rows, place) = (session.rows(), &session.store);
    json!({
        "sources": rows.sources,
        "rows": rows.rows.len(),
        "counts": counts(&session.clusters),
        "threshold": session.merging.threshold,
        "verdicts": session.verdicts.len(),
        "file": if let VerdictStore::File(path) = place { Some(path.display().to_string()) } else { None },
        "can_learn": session.can_learn(),
        "has_learned": session.has_learned,
        "has_columns": !rows.wanted.kept.is_empty(),
        "objection": session.objection(),
    })
}

pub(crate) fn row(session: &Session, row: RowId) -> Value {
    let mut shown = json!(ShownRow::of(session.rows(), row, session.clusters.of_row[row]));
    shown["size"] = session.clusters.with(&row).len().into();
    shown
}

pub(crate) fn rows(session: &Session, total: usize, rows: &[RowId]) -> Value {
    json!({ "total": total, "rows": Value::from_iter(rows.iter().map(|one| row(session, *one))) })
}

pub(crate) fn pairs(session: &Session, pairs: &[[RowId; 2]]) -> Value {
    let pair = |rows: &[RowId; 2]| {
        let (dataset, score, is_together) =
            (session.dataset(), session.score(*rows), session.clusters.are_together(*rows));
        let [a, b] = rows.map(|row| dataset.records.of_row[row]);
        let reasons = Reasons::of(&session.graph.scored.parts_of(dataset.candidate(a, b)));
        let (is_linked, verdict) = (session.merging.links(score), session.verdict_on(*rows));
        let mut shown =
            json!(ShownPair { rows: rows.map(|one| row(session, one)), score, is_linked, is_together, reasons });
        (shown["because"], shown["verdict"]) = (session.because(*rows).into(), verdict.into());
        let is_followed = pairs.len() == 1 || session.clusters.with(&rows[0]).len() <= FOLLOWED_ROWS;
        if is_together && !is_linked && verdict.is_none() && is_followed {
            shown["chain"] = session.chain(*rows).into_iter().map(|step| row(session, step)).collect();
        }
        shown
    };
    pairs.iter().map(pair).collect()
}

/// A row with the first `count` of the other rows of its cluster that have the words of `filter`, and its nearest rows.
pub(crate) fn cluster(session: &Session, focus: RowId, filter: &str, count: usize) -> Value {
    let (has_words, members) = (session.search_texts.finder(filter), session.clusters.with(&focus));
    let found: Vec<RowId> = members.iter().copied().filter(|row| has_words(*row)).collect();
    let others = found.iter().copied().filter(|other| *other != focus).take(count);
    let with_focus =
        |others: Vec<RowId>| pairs(session, &Vec::from_iter(others.into_iter().map(|other| [focus, other])));
    json!({
        "row": row(session, focus),
        "members": with_focus(others.collect()),
        "found": found,
        "nearest": with_focus(session.nearest_outside(focus, NEAREST)),
    })
}

/// The newest `count` verdicts. A verdict whose rows are missing has no pair.
pub(crate) fn verdicts(session: &Session, count: usize) -> Value {
    let ends = |verdict: &Verdict| Some([session.find(&verdict.left)?, session.find(&verdict.right)?]);
    let shown = |verdict: &Verdict| {
        let pair = ends(verdict).map(|rows| pairs(session, &[rows])[0].take());
        json!({ "left": cells(&verdict.left), "right": cells(&verdict.right), "is_same": verdict.is_same, "pair": pair })
    };
    json!({ "total": session.verdicts.len(), "verdicts": Value::from_iter(session.verdicts.iter().rev().take(count).map(shown)) })
}

pub(crate) fn preview(session: &Session, preview: &Preview, threshold: f64) -> Value {
    let merging = crate::cluster::Merging { threshold, ..session.merging };
    let scores = |is_linked: bool| {
        session.graph.scored.scores.iter().copied().filter(move |score| merging.links(*score) == is_linked)
    };
    json!({
        "counts": counts(&preview.clusters),
        "joined": preview.joined,
        "parted": preview.parted,
        "pairs": pairs(session, &preview.pairs),
        "scores": histograms::scores(scores(true), scores(false)),
    })
}

/// What an action has changed, and the edits that take it back.
pub(crate) fn effect(session: &Session, new_clusters: &[Vec<RowId>], undo: &[Edit]) -> Value {
    let edit = |Edit { verdict, is_undone }: &Edit| json!({ "left": cells(&verdict.left), "right": cells(&verdict.right), "is_same": (!is_undone).then_some(verdict.is_same) });
    let firsts: Vec<RowId> = new_clusters.iter().take(NAMED_CLUSTERS).map(|rows| rows[0]).collect();
    json!({ "changed": rows(session, new_clusters.len(), &firsts), "undo": Value::from_iter(undo.iter().map(edit)) })
}
