//! The tasks that divide the links into components, cluster each, and write the lines of the result.

use rustc_hash::FxHashMap;

use super::brief::Briefed;
use super::line::{Inbox, Line, Outbox, json};
use crate::error::Result;
use crate::groups::{Groups, numbered};
use crate::ids::{ClusterId, Id, RowId};
use crate::join::row_pairs;
use crate::output::{Holds, Table, tables};
use crate::pipeline::Outcome;
use crate::pipeline::golden::{GOLDEN_COLUMNS, MergedRow, rules_of};
use crate::rules::{Overrides, Rules};
use crate::score::ScoredPair;
use crate::spec::{Emit, MergeRule, Verdict};
use crate::store::{keep_canonical_rows, listed_rows};

/// Merges along the links, the strongest first, and cuts those that would make a component too large. A figure above 1 stands
/// for an override, which is never cut.
pub(super) fn components(briefed: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let mut links = inbox.take("link");
    links.sort_by(|a, b| b.figure.total_cmp(&a.figure));
    let ids = links.iter().flat_map(|link| [link.a, link.b]);
    let ends = numbered(ids.clone());
    let mut records = vec![0; ends.iter().max().map_or(0, |last| *last as usize + 1)];
    ends.iter().zip(ids).for_each(|(end, id)| records[*end as usize] = id);
    let (mut parents, mut sizes) = (Vec::from_iter(0..records.len()), vec![1; records.len()]);
    let root = |parents: &[usize], end: u32| {
        std::iter::successors(Some(end as usize), |at| Some(parents[*at]).filter(|it| it != at)).last().unwrap_or(0)
    };
    for (link, ends) in links.iter().zip(ends.as_chunks::<2>().0) {
        let mut by_size = ends.map(|end| root(&parents, end));
        by_size.sort_by_key(|root| sizes[*root]);
        let [small, large] = by_size;
        if small != large && (link.figure > 1.0 || sizes[small] + sizes[large] <= briefed.brief.largest_component) {
            (parents[small], sizes[large]) = (large, sizes[small] + sizes[large]);
        }
    }
    (0..).zip(&records).for_each(|(end, id)| out.send("root", [*id, records[root(&parents, end)], 0], 0.0, ""));
    for (link, ends) in links.iter().zip(ends.as_chunks::<2>().0).filter(|(link, _)| link.figure <= 1.0) {
        match ends.map(|end| root(&parents, end)) {
            [a, b] if a == b => out.send("pair", [link.a, link.b, records[a]], 0.0, ""),
            _ => out.note.count("cut", 1.0),
        }
    }
    Ok(())
}

/// A piece whose rows are clustered.
struct Clustered {
    outcome: Outcome,
    /// The number of each row, unless it is in the halo.
    numbers: Vec<Option<i64>>,
    /// The rows of each cluster.
    rows: Groups<ClusterId, RowId>,
}

pub(super) fn cluster(
    briefed @ Briefed { job, brief, .. }: &Briefed,
    inbox: &mut Inbox,
    out: &mut Outbox,
) -> Result<()> {
    let own = inbox.take("row").into_iter().map(|line| (line, true));
    let mut lines: Vec<(Line, bool)> = own.chain(inbox.take("halo").into_iter().map(|line| (line, false))).collect();
    lines.sort_by_key(|(line, _)| line.a);
    lines.dedup_by_key(|(line, _)| line.a);
    let rows = briefed.rows(lines.iter().map(|(line, _)| &*line.data))?;
    let numbers = Vec::from_iter(lines.iter().map(|(line, is_own)| is_own.then_some(line.a)));
    let of_row = lines.into_iter().map(|(line, _)| line.b).collect();

    let verdicts = Vec::from_iter(brief.verdicts());
    let found = Verdict::find_rows(&verdicts, &rows);
    let are_here = found.chunks(2).map(|ends| ends.iter().all(|row| row.is_some_and(|row| numbers[row].is_some())));
    let verdicts: Vec<Verdict> = verdicts.iter().zip(are_here).filter(|it| it.1).map(|it| it.0.clone()).collect();
    let mut rules: Rules = briefed.rules.clone();
    rules.overrides = Overrides::of(verdicts, &rows)?;
    let mut piece = briefed.piece((rules, rows), of_row, briefed.unpack(&inbox.take("record"))?.1)?;
    piece.add_pairs(&inbox.take("pair"))?;
    piece.add_rivals(inbox)?;

    let (mut scored, _) = piece.score()?;
    // A link into the halo is one that has been cut.
    let dataset = &mut scored.dataset;
    let are_own = |a, b| [a, b].iter().all(|record| numbers[dataset.records.first_row(*record)].is_some());
    let pairs = dataset.candidates.iter().copied().zip(scored.scores);
    (dataset.candidates, scored.scores) =
        pairs.filter(|(pair, score)| !job.scoring.merging.links(*score) || are_own(pair.left, pair.right)).unzip();
    dataset.same_if.retain(|(a, b)| are_own(*a, *b));
    let mut outcome = scored.conclude()?;
    let stored = inbox.take("stored").into_iter().map(|line| (line.a, (ClusterId(line.b as u32), line.c == 1)));
    let stored: FxHashMap<i64, _> = stored.collect();
    if !stored.is_empty() && job.rules.preferences.is_empty() {
        keep_canonical_rows(&mut outcome, &Vec::from_iter(numbers.iter().map(|n| stored.get(&(*n)?).copied())))?;
    }

    let placed = RowId::enumerate(&outcome.cluster_of_row).map(|(row, cluster)| (*cluster, row));
    let piece = Clustered { rows: Groups::from_pairs(numbers.len() + 1, placed), outcome, numbers };
    let merged = if job.rules.merges { piece.outcome.merge(&job.rules.merge) } else { Vec::new() };
    piece.send_counts(out);
    let result = tables::of_run(&piece.outcome, job.emit, &merged, job.rules.has_lineage);
    piece.send_table("result", result, (job.emit == Emit::Golden).then_some(&job.rules.merge), out);
    if brief.is_stored {
        piece.send_table("golden", tables::golden(&piece.outcome.rows, &merged, false), Some(&job.rules.merge), out);
        piece.send_stored(briefed, &merged, out);
    }
    Ok(())
}

impl Clustered {
    /// The number of a cluster's first row, unless the cluster is in the halo.
    fn head(&self, cluster: ClusterId) -> Option<i64> {
        self.numbers[*self.rows.get(cluster).first()?]
    }

    fn send_counts(&self, out: &mut Outbox) {
        let Outcome { summary, matches, .. } = &self.outcome;
        for (head, own) in self.rows.keys().filter_map(|cluster| Some((self.head(cluster)?, self.rows.get(cluster)))) {
            out.send("head", [head, 0, 0], 0.0, "");
            if own.len() > 1 {
                out.note.count("with duplicates", 1.0);
                out.note.count("rows with duplicates", own.len() as f64);
            }
        }
        let Some(clusters) = &summary.clustering else { return };
        out.note.largest = clusters.largest.iter().map(|it| (it.text.clone(), it.rows)).collect();
        out.note.count("links", clusters.links as f64);
        out.note.count("overrides", clusters.overrides as f64);
        out.note.count("matched", matches.iter().flatten().count() as f64);
        clusters.refused.iter().for_each(|(rule, links)| out.note.count(&format!("refused {rule}"), *links as f64));
    }

    /// Each line goes under its cluster if it starts with one, and else under its first row. A table of merged rows has the `merge` rules.
    fn send_table(&self, kind: &str, table: Table, merge: Option<&Vec<(String, MergeRule)>>, out: &mut Outbox) {
        let rows = &self.outcome.rows;
        let mut header = table.header(&rows.wanted);
        let rules = merge.map(|merge| rules_of(rows, merge)).unwrap_or_default();
        header.iter_mut().skip(GOLDEN_COLUMNS.len()).zip(rules).for_each(|((_, holds), rule)| match rule {
            MergeRule::Sum => *holds = holds.summed(),
            MergeRule::List => *holds = Holds::Text,
            _ => {}
        });
        let is_by_cluster = header[0].0 == GOLDEN_COLUMNS[0];
        for (place, (row, cells)) in (0..).zip(table.lines()) {
            let anchor = match is_by_cluster {
                true => cells[0].as_ref().and_then(|cluster| self.head(cluster.parse().ok()?)),
                false => row.and_then(|row| self.numbers[rows.rows.element_offset(row)?]),
            };
            anchor.into_iter().for_each(|anchor| out.send(kind, [anchor, place, 0], 0.0, &json(&cells)));
        }
        out.note.headers.insert(kind.to_owned(), header);
    }

    /// Sends the lines of the tables `NAME`, `NAME_pairs` and `NAME_lineage`.
    fn send_stored(&self, briefed: &Briefed, merged: &[MergedRow], out: &mut Outbox) {
        let outcome @ Outcome { rows, cluster_of_row, canonical_of_row, .. } = &self.outcome;
        let name = |row: RowId| [rows.source_name(&rows.rows[row]), &rows.rows[row].id];
        for (row, &cluster) in RowId::enumerate(cluster_of_row) {
            let Some((head, number)) = self.head(cluster).zip(self.numbers[row]) else { continue };
            let cells = [name(row), name(canonical_of_row[row])];
            out.send("member", [head, number, self.rows.get(cluster).len() as i64], 0.0, &json(&cells.as_flattened()));
        }
        for (left, right, pair) in
            row_pairs::list(&listed_rows(outcome, briefed.monitor), &outcome.links, ScoredPair::ends)
        {
            let Some((a, b)) = self.head(cluster_of_row[left]).zip(self.head(cluster_of_row[right])) else { continue };
            let [cosine, score] = [pair.cosine, pair.score].map(|figure| figure.to_string());
            let more = [&*cosine, &rows.rows[left].text, &rows.rows[right].text, &score];
            out.send("link", [a, b, 0], 0.0, &json(&[&name(left)[..], &name(right), &more].concat()));
        }
        let columns = rows.wanted.kept_names(&GOLDEN_COLUMNS);
        for (row, head) in merged
            .iter()
            .filter(|_| briefed.job.rules.has_lineage)
            .filter_map(|row| Some((row, self.head(row.cluster)?)))
        {
            for (kept, giver) in (0..columns.len()).filter_map(|kept| Some((kept, row.values[kept].giver(rows, kept)?)))
            {
                out.send("lineage", [head, 0, 0], 0.0, &json(&(&columns[kept], rows.source_name(giver), &giver.id)));
            }
        }
    }
}
