//! What the live page shows of a review, as JSON.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::histograms;
use super::reasons::Reasons;
use super::shown::{ShownPair, ShownRow, cells};
use crate::ids::{ClusterId, RowId};
use crate::review::{Clusters, Effect, Preview, Session, Undo};
use crate::spec::{Edit, Emit, Verdict};

/// The rows outside a cluster that are shown with a row.
const NEAREST: usize = 5;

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
    let rows = session.rows();
    json!({
        "sources": rows.sources,
        "rows": rows.rows.len(),
        "counts": counts(&session.clusters),
        "threshold": session.merging.threshold,
        "verdicts": session.overrides().verdicts.len(),
        "file": session.store.file.as_ref().map(|path| path.display().to_string()),
        "can_learn": session.can_learn(),
        "has_learned": session.learned_from.is_some(),
        "needs_refit": session.needs_refit(),
        "has_matches": session.dataset().job.emit == Emit::Matches,
        "generation": session.last_run.as_ref().map(|run| run.generation),
        "warnings": session.dataset().monitor.warnings(),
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
            (session.dataset(), session.scored.score_of_rows(*rows), session.clusters.are_together(*rows));
        let [a, b] = rows.map(|row| dataset.records.of_row[row]);
        let reasons = Reasons::of(&session.scored.parts_of(dataset.candidate(a, b)));
        let (is_linked, verdict) = (session.merging.links(score), session.overrides().on(*rows));
        let mut shown =
            json!(ShownPair { rows: rows.map(|one| row(session, one)), score, is_linked, is_together, reasons });
        let (because, chain) = session.why(*rows);
        shown["because"] = format!("{}, because {because}.", if is_together { "Together" } else { "Apart" }).into();
        shown["chain"] =
            [rows[0]].into_iter().chain(chain.iter().map(|step| step.0)).map(|step| row(session, step)).collect();
        shown["verdict"] = verdict.into();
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
        "nearest": with_focus(session.nearest(focus, NEAREST, |other| !session.clusters.are_together([focus, other]))),
    })
}

/// The newest `count` verdicts. A verdict whose rows are missing has no pair.
pub(crate) fn verdicts(session: &Session, count: usize) -> Value {
    let (all, found) = (&session.overrides().verdicts, FxHashMap::from_iter(session.overrides().applied()));
    let shown = |verdict: &Verdict| {
        let pair = found.get(verdict).copied().map(|rows| pairs(session, &[rows])[0].take());
        json!({ "left": cells(&verdict.left), "right": cells(&verdict.right), "is_same": verdict.is_same, "pair": pair })
    };
    json!({ "total": all.len(), "verdicts": Value::from_iter(all.iter().rev().take(count).map(shown)) })
}

pub(crate) fn preview(session: &Session, preview: &Preview, threshold: f64) -> Value {
    let merging = crate::cluster::Merging { threshold, ..session.merging };
    let scores =
        |is_linked: bool| session.scored.scores.iter().copied().filter(move |score| merging.links(*score) == is_linked);
    json!({
        "counts": counts(&preview.clusters),
        "joined": preview.joined,
        "parted": preview.parted,
        "pairs": pairs(session, &preview.pairs),
        "scores": histograms::scores(scores(true), scores(false)),
    })
}

/// The most doubtful rows of the first source, each with its best rows of the list and the one that it matches.
pub(crate) fn matches(session: &Session, count: usize) -> Value {
    let (matches, verdicts) = (session.matches(), session.overrides().judged());
    let shown = |query: RowId| {
        let matched = matches[query].map(|found| found.row);
        let choices = Vec::from_iter(session.choices(query, matched).into_iter().map(|other| [query, other]));
        let is_judged = verdicts.iter().any(|verdict| verdict.rows.contains(&query));
        json!({ "row": row(session, query), "match": matched, "is_judged": is_judged, "choices": pairs(session, &choices) })
    };
    json!({ "total": matches.len(), "queries": Value::from_iter(session.doubtful_queries(matches.len(), count).into_iter().map(shown)) })
}

/// Two rows without their clusters, for a judge who must not know what the run has made of them.
pub(crate) fn blind(session: &Session, pair: [RowId; 2]) -> Value {
    json!(pair.map(|row| ShownRow::of(session.rows(), row, ClusterId(0))))
}

/// What an action has changed, and the marks that take it back.
pub(crate) fn effect(session: &Session, Effect { new_clusters, undo }: &Effect) -> Value {
    let mark = |Undo { edit: Edit { verdict, is_undone }, left_with }: &Undo| {
        let is_same = (!is_undone).then_some(verdict.is_same);
        json!({ "left": cells(&verdict.left), "right": cells(&verdict.right), "is_same": is_same, "only_if": [left_with] })
    };
    let firsts = &new_clusters[..new_clusters.len().min(NAMED_CLUSTERS)];
    json!({ "changed": rows(session, new_clusters.len(), firsts), "undo": Value::from_iter(undo.iter().map(mark)) })
}
