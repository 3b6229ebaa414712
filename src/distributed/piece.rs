//! Some rows of a job as a dataset, with the numbers by which the other pieces know them.

use rustc_hash::FxHashMap;
use serde_json::value::RawValue;

use super::brief::Briefed;
use super::line::{Inbox, Line, parse};
use crate::error::{Error, Result};
use crate::groups::numbered;
use crate::ids::{Id, MemberId, RecordId};
use crate::pipeline::{self, Dataset, GivenPairs, Outsider, Scope, Scored};
use crate::rules::Rules;
use crate::score::{Rival, Rivals, StoredModel};
use crate::source::{Corpus, RowBuilder, Rows, in_order};
use crate::summary::Summary;
use crate::text::Vectors;

/// A record's id is the number of its first row times this, plus its traits, so that SQL can tell those of a pair's ends
/// without a join.
pub(super) const TRAITS: i64 = 16;
pub(super) const OF_KIND: [i64; 2] = [1, 2];
pub(super) const MAY_BE_SEED: i64 = 4;
pub(super) const HAS_TWINS: i64 = 8;

/// The counts of words and values, and the document frequencies of tokens, by their keys.
pub(super) type Statistics = FxHashMap<u64, u32>;

/// A record's cells, and those of its statistics that the brief lacks.
pub(super) type RecordData = (Box<RawValue>, Vec<(u64, u32)>);

/// What a rival's line says of it: its identity, its ends, whether it is a query, and its exclusive keys.
pub(super) type RivalData = (u64, Box<[u32]>, bool, Vec<u64>);

pub(super) struct Piece<'a> {
    pub dataset: Dataset<'a>,
    /// The id of each record. They ascend.
    pub ids: Vec<i64>,
    pub statistics: Statistics,
    briefed: &'a Briefed<'a>,
}

/// The key of a token's df. The scorer counts some of the same texts under their plain hashes.
pub(super) fn token_key(fingerprint: u64) -> u64 {
    fingerprint ^ 0x2545_F491_4F6C_DD1D
}

/// The piece for a hash.
pub(super) fn piece_of(hash: u64, pieces: i64) -> i64 {
    (hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32).cast_signed() % pieces
}

impl<'a> Briefed<'a> {
    pub(super) fn piece_of(&self, hash: u64) -> i64 {
        piece_of(hash, self.brief.pieces)
    }

    /// Makes rows of their cells, which must be in the order of their numbers. Until the brief has readings, these rows give them.
    pub(super) fn rows<'c>(&self, cells: impl Iterator<Item = &'c str>) -> Result<Rows> {
        let sources = &self.job.sources;
        let mut builders =
            Vec::from_iter((0..).zip(&self.layouts).map(|(source, layout)| RowBuilder::new(layout, source)));
        for (place, cells) in MemberId::enumerate(cells) {
            let cells: Vec<Option<String>> = parse(cells)?;
            let cells = Vec::from_iter(cells.iter().map(Option::as_deref));
            let source: usize = crate::db::number(cells[0])?;
            let row =
                builders[source].push_selected(0, &cells[1..]).map_err(|error| error.within(&sources[source].name))?;
            row.member = Some(place);
        }
        let each = builders.into_iter().zip(sources).zip(&self.layouts).map(|((rows, source), layout)| {
            let mut rows = in_order(rows.finish(), source, layout)?;
            // All pieces must have the order of SQL, which differs for an integer of more than 38 digits.
            rows.sort_by_key(|row| row.member);
            rows.iter_mut().for_each(|row| row.member = None);
            Ok(rows)
        });
        if self.brief.readings.is_none() {
            return Rows::of(sources, each, self.wanted.clone());
        }
        let mut rows = Vec::from_iter(each.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        rows.iter_mut().for_each(|row| self.wanted.readings.key_block(row));
        let mut rows = Rows { rows, ..Rows::none(sources, self.wanted.clone()) };
        self.rules.spell_attributes(&mut rows);
        Ok(rows)
    }

    /// The vectors of some texts, with the weights of the whole job.
    pub(super) fn vectors(&self, texts: &[Box<str>], statistics: &Statistics) -> Vectors {
        let vectors = Vectors::new(texts, self.job.join.tokens);
        let tokens = vectors.vocabulary.iter().map(|token| token.fingerprint);
        let known = tokens.filter_map(|token| Some((token, *statistics.get(&token_key(token))?))).collect();
        vectors.reweigh(self.brief.texts, &known)
    }

    pub(super) fn dataset(
        &'a self,
        rules: Rules,
        mut rows: Rows,
        weigh: impl FnOnce(&[Box<str>]) -> Vectors,
    ) -> Result<Dataset<'a>> {
        let (corpus, summary) =
            (Corpus::number(&mut rows.rows), Summary { distinct_texts: self.brief.texts, ..Summary::default() });
        Dataset::new(&self.job, (rules, rows, corpus), self.monitor, |_, corpus| Ok((weigh(&corpus.texts), summary)))
    }

    /// The cells of some records, and their statistics with those of the brief.
    pub(super) fn unpack(&self, records: &[Line]) -> Result<(Vec<Box<RawValue>>, Statistics)> {
        let mut statistics = Statistics::from_iter(self.brief.statistics.iter().copied());
        let cells = records.iter().map(|line| {
            let (cells, own): RecordData = parse(&line.data)?;
            statistics.extend(own);
            Ok(cells)
        });
        Ok((cells.collect::<Result<_>>()?, statistics))
    }

    /// The piece of some records, each of which has only its first row.
    pub(super) fn records(&'a self, records: &[Line]) -> Result<Piece<'a>> {
        let (cells, statistics) = self.unpack(records)?;
        let rows = self.rows(cells.iter().map(|cells| cells.get()))?;
        self.piece((self.rules.clone(), rows), records.iter().map(|line| line.a).collect(), statistics)
    }

    /// `of_row` has the id of each row's record.
    pub(super) fn piece(
        &'a self,
        (rules, rows): (Rules, Rows),
        of_row: Vec<i64>,
        statistics: Statistics,
    ) -> Result<Piece<'a>> {
        let dataset = self.dataset(rules, rows, |texts| self.vectors(texts, &statistics))?;
        let ids = dataset.records.nodes.iter().map(|node| of_row[node.rows[0].index()]).collect();
        Ok(Piece { dataset, ids, statistics, briefed: self })
    }
}

impl<'a> Piece<'a> {
    pub(super) fn ends(&self, line: &Line) -> Result<(RecordId, RecordId)> {
        let find =
            |id| self.ids.binary_search(&id).map(RecordId::at).map_err(|_| Error::failed("Spark has lost a record"));
        Ok((find(line.a)?, find(line.b)?))
    }

    /// Makes candidates of the pairs that these lines name.
    pub(super) fn add_pairs<'l>(&mut self, lines: impl IntoIterator<Item = &'l Line>) -> Result<()> {
        let pairs: Vec<_> = lines.into_iter().map(|line| self.ends(line)).collect::<Result<_>>()?;
        self.dataset.add_candidates(&[], &pairs)
    }

    /// Takes the rivals that all pieces have found.
    pub(super) fn add_rivals(&mut self, inbox: &mut Inbox) -> Result<()> {
        let mut lines = inbox.take("rival");
        lines.sort_by(|x, y| x.a.cmp(&y.a).then(y.figure.total_cmp(&x.figure)));
        let described: Vec<RivalData> = lines.iter().map(|line| parse(&line.data)).collect::<Result<_>>()?;
        // The keys of the records here keep their numbers.
        let hashes = self.dataset.records.values.hashes();
        let all_keys = hashes.iter().chain(described.iter().flat_map(|it| &it.3));
        let keys = FxHashMap::from_iter(all_keys.clone().zip(numbered(all_keys)));
        let mut places: FxHashMap<i64, RecordId> =
            self.ids.iter().copied().zip(RecordId::below(self.ids.len())).collect();
        for (line, (_, ends, is_query, exclusive)) in lines.iter().zip(&described) {
            let next = RecordId::at(places.len());
            if *places.entry(line.b).or_insert(next) == next {
                let exclusive = exclusive.iter().map(|hash| keys[hash]).collect();
                self.dataset.surroundings.outsiders.push(Outsider {
                    ends: ends.clone(),
                    is_query: *is_query,
                    exclusive,
                });
            }
        }
        let rivals = lines.iter().zip(&described).filter_map(|(line, (identity, ..))| {
            Some(Rival {
                own: *places.get(&line.a)?,
                other: places[&line.b],
                log_odds: line.figure as f32,
                identity: *identity,
            })
        });
        self.dataset.surroundings.rivals = Rivals::Given(rivals.collect());
        Ok(())
    }

    /// Scores the candidates with the brief's model, or fits one if it has none. Returns the ids of the records too.
    pub(super) fn score(self) -> Result<(Scored<'a>, Vec<i64>)> {
        let Self { dataset, ids, statistics: known, briefed } = self;
        let statistics =
            &mut |keys: Vec<u64>| Ok(keys.into_iter().filter_map(|key| Some((key, *known.get(&key)?))).collect());
        let model = briefed.brief.model.as_deref().map(|json| StoredModel { json, statistics });
        Ok((pipeline::score(dataset, Scope::Piece, &mut GivenPairs(Vec::new()), model)?, ids))
    }
}
