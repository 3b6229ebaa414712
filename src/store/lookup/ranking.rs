//! Scores a record against the stored rows near it.

use rustc_hash::FxHashMap;
use serde_json::json;

use super::{FIRST_ROWS, LookupOptions, Match, Prepared};
use crate::db::StoredTables;
use crate::error::Result;
use crate::ids::{Id, MemberId, RecordId, RowId, TextId};
use crate::join::MemberPair;
use crate::monitor::Monitor;
use crate::pipeline::{Dataset, GivenPairs, Scope};
use crate::source::{Corpus, Member, Row, Rows};
use crate::store::indexed;
use crate::store::manifest::Manifest;
use crate::store::rows::StoredRow;
use crate::summary::Summary;
use crate::text::{Vectors, normalise};

/// Whether a run would take the two rows for one record.
fn are_equal(a: &Row, b: &Row) -> bool {
    (&a.text, a.compared_attributes(), &a.aliases) == (&b.text, b.compared_attributes(), &b.aliases)
}

impl Prepared {
    /// Scores the likeliest of the rows by the stored model. The best come first.
    pub(super) fn score(
        &self,
        tables: &mut StoredTables,
        manifest: &Manifest,
        mut asked: Rows,
        near: Vec<(Row, StoredRow)>,
        options: LookupOptions,
        monitor: &Monitor,
    ) -> Result<Vec<Match>> {
        let Some(record) = asked.rows.pop().filter(|_| !near.is_empty()) else { return Ok(Vec::new()) };
        let mut weigh = |texts: &[Box<str>]| manifest.index.weigh(tables, Vectors::new(texts, self.job.join.tokens));
        let Shortlist { near, texts, vectors } =
            likeliest_rows(&record, near, FIRST_ROWS as usize + options.top as usize, &mut weigh)?;
        // Each row is a member and a record of its own, and rows are in the order of their sources.
        let query = near.partition_point(|(row, ..)| row.source <= record.source);
        let mut stored: Vec<Option<StoredRow>> = near.iter().map(|(_, stored, _)| Some(*stored)).collect();
        stored.insert(query, None);
        let mut listed: Vec<(Row, TextId)> = near.into_iter().map(|(row, _, text)| (row, text)).collect();
        listed.insert(query, (record, TextId(0)));
        let members: Vec<Member> =
            listed.iter().map(|(row, text)| Member { text: *text, source: row.source, block: 0 }).collect();
        asked.rows =
            MemberId::enumerate(listed).map(|(member, (row, _))| Row { member: Some(member), ..row }).collect();
        let others = MemberId::enumerate(&members).filter(|(member, _)| member.index() != query);
        let pair = |(other, member): (MemberId, &Member)| {
            MemberPair::new(MemberId::at(query), other, vectors.cosine(TextId(0), member.text))
        };
        let pairs = others.map(pair).collect();
        let corpus = Corpus::new(texts, members, &asked.rows);
        let input = (self.rules.clone(), asked, corpus);
        let mut dataset = Dataset::new(&self.job, input, monitor, |_, _| Ok((vectors, Summary::default())))?;
        dataset.query = Some(RowId::at(query));
        dataset.stored_clusters = stored.iter().map(|row| Some(row.as_ref()?.cluster)).collect();
        let scored = indexed::score(tables, manifest, dataset, Scope::Query(RowId::at(query)), &mut GivenPairs(pairs))?;

        let (dataset, own) = (&scored.dataset, RecordId::at(query));
        let record = &dataset.rows.rows[query];
        let found = |(other, (row, stored)): (RecordId, (&Row, &Option<StoredRow>))| {
            let (pair, is_equal, cluster_id) =
                (dataset.candidate(own, other), are_equal(record, row), stored.as_ref()?.cluster.0.into());
            let score = match dataset.place_of(own, other) {
                _ if dataset.records.nodes[own].disagreement(&dataset.records.nodes[other]).is_some() => return None,
                _ if is_equal => 1.0,
                Some(place) => scored.scores[place],
                // A uniqueness rule says that the two would not share a cluster, but the row may be the record itself.
                None => scored.score_of(pair),
            };
            let [source, id, text] = [dataset.rows.source_name(row), &row.id, &row.text].map(str::to_owned);
            // Rules may have dealt equal rows out to several clusters.
            let is_own = [is_equal, row.id == record.id, row.source == record.source];
            let (is_link, why) =
                (self.job.scoring.merging.links(score), options.explains.then(|| json!(scored.parts_of(pair))));
            Some((
                Match { source, id, text, score, cosine: pair.cosine, cluster_id, next_score: None, is_link, why },
                is_own,
            ))
        };
        let mut ranked: Vec<_> = RecordId::enumerate(dataset.rows.rows.iter().zip(&stored)).filter_map(found).collect();
        ranked.sort_by(|(a, x), (b, y)| b.score.total_cmp(&a.score).then(y.cmp(x)).then(b.cosine.total_cmp(&a.cosine)));
        Ok(ranked.into_iter().map(|(found, _)| found).collect())
    }
}

/// The rows that are scored, each with its text.
struct Shortlist {
    near: Vec<(Row, StoredRow, TextId)>,
    /// The record's own text is the first.
    texts: Vec<Box<str>>,
    vectors: Vectors,
}

/// Keeps, of each text, the `count` rows that have most values in common with a record. They are in the order of rows.
fn likeliest_rows(
    record: &Row,
    near: Vec<(Row, StoredRow)>,
    count: usize,
    mut weigh: impl FnMut(&[Box<str>]) -> Result<Vectors>,
) -> Result<Shortlist> {
    let (mut texts, mut places) = (vec![normalise(&record.text).into_boxed_str()], FxHashMap::default());
    let place = |(row, stored): (Row, StoredRow)| {
        let text = *places.entry(stored.text_number).or_insert_with(|| {
            texts.push(normalise(&row.text).into());
            TextId::at(texts.len() - 1)
        });
        (row, stored, text)
    };
    let near: Vec<_> = near.into_iter().map(place).collect();
    let vectors = weigh(&texts)?;

    let values = |row: &Row| {
        let values =
            row.aliases.iter().chain([&row.text]).map(|value| &**value).chain(row.compared_attributes().values());
        values.map(normalise).collect::<rustc_hash::FxHashSet<_>>()
    };
    let own = values(record);
    let mut ranked = near;
    ranked.sort_by_cached_key(|(row, _, text)| {
        (
            *text,
            std::cmp::Reverse((are_equal(record, row), values(row).intersection(&own).count(), row.id == record.id)),
        )
    });
    let mut seen = vec![0; texts.len()];
    let is_kept = |(.., text): &(Row, StoredRow, TextId)| {
        seen[*text] += 1;
        seen[*text] <= count
    };
    let mut kept: Vec<_> = ranked.into_iter().filter(is_kept).collect();
    kept.sort_by(|a, b| a.0.order(&b.0));
    Ok(Shortlist { near: kept, texts, vectors })
}
