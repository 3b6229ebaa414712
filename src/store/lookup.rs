//! `textjoin lookup`: the stored rows that a text would match.

use super::manifest::Manifest;
use super::{Reader, indexed, name_index, rows};
use crate::cluster::Merging;
use crate::db::StoredTables;
use crate::error::{Error, Result};
use crate::ids::{Counter, Id, MemberId, TextId, TextNumber};
use crate::job::{Job, share};
use crate::join::MemberPair;
use crate::monitor::Monitor;
use crate::pipeline::{Dataset, GivenPairs, Scope};
use crate::rules::Rules;
use crate::source::{Corpus, Member, Row, Rows, Wanted};
use crate::spec::RowLimits;
use crate::summary::Summary;
use crate::text::{Vectors, likeliest, normalise};

/// For each text, the rows of this many stored texts are scored, plus this many for each match that is wanted.
const SHORTLIST: (usize, usize) = (30, 4);
/// So many more are found by the keys of their names.
const BY_NAME: usize = 16;
/// This many texts are looked up in one snapshot of the result.
const BATCH: usize = 500;

/// Which matches are wanted.
#[derive(Clone, Copy)]
pub(crate) struct LookupOptions {
    pub top: u32,
    /// The least score of a match. The default is the stored job's threshold.
    pub threshold: Option<f64>,
}

/// A stored row that a text or a record matches.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Match {
    /// The name of the row's source.
    pub source: String,
    /// Its key as text.
    pub id: String,
    /// Its text as it was stored.
    pub text: String,
    /// The score that the stored job's scorer gives. Against a bare text, the row's attributes play no part.
    pub score: f64,
    /// The cosine of the two texts under the stored weights.
    pub cosine: f64,
    /// The row's cluster.
    pub cluster_id: u64,
}

impl Default for LookupOptions {
    fn default() -> Self {
        Self { top: 5, threshold: None }
    }
}

impl LookupOptions {
    pub(crate) fn check(self) -> Result<()> {
        share("threshold", self.threshold, 0.0)?;
        if self.top == 0 { Err(Error::usage("--top must be at least 1")) } else { Ok(()) }
    }
}

impl Reader {
    /// For each text, its matches, the best first.
    pub(crate) fn lookup(&mut self, texts: &[&str], options: LookupOptions) -> Result<Vec<Vec<Match>>> {
        options.check()?;
        let longest = RowLimits::default().max_text_length;
        if let Some(place) = texts.iter().position(|text| text.chars().count() > longest) {
            return Err(Error::refused(format!("text {} has more than {longest} characters. Shorten it", place + 1)));
        }
        let mut found = Vec::new();
        for texts in texts.chunks(BATCH) {
            found.extend(self.read(|tables, manifest, monitor| look_up(tables, manifest, texts, options, monitor))?);
        }
        Ok(found)
    }
}

fn look_up(
    tables: &mut StoredTables,
    manifest: &Manifest,
    texts: &[&str],
    options: LookupOptions,
    monitor: &Monitor,
) -> Result<Vec<Vec<Match>>> {
    // A text that is looked up has no columns, so it is compared with the stored texts alone.
    let job = Job { schema: None, ..manifest.settings.job(&manifest.remembered)? };
    indexed::check_scorer(&job)?;
    let (tokens, index) = (job.join.tokens, &manifest.index);
    let mut normalised: Vec<Box<str>> = texts.iter().map(|text| normalise(text).into()).collect();
    let asked = index.weigh(tables, Vectors::new(&normalised, tokens))?;
    let postings = index.postings(tables, asked.vocabulary.iter().map(|token| token.fingerprint))?;
    let mut slots = index.slots();
    let shortlist = |text: TextId| {
        let entries = if normalised[text].is_empty() { Vec::new() } else { asked.entries(text) };
        let mut hits = index.overlaps(&entries, &postings, &mut slots);
        likeliest(&mut hits, SHORTLIST.0 + SHORTLIST.1 * options.top as usize)
            .iter()
            .map(|hit| TextNumber(hit.id))
            .collect()
    };
    let mut shortlists: Vec<Vec<TextNumber>> = TextId::below(texts.len()).map(shortlist).collect();
    let rules = Rules::read(&job, monitor)?.for_bare_texts();
    if let Some(section) = index.names {
        let names: Vec<Vec<u64>> = texts.iter().map(|text| name_index::keys_of_name(&rules, text)).collect();
        shortlists
            .iter_mut()
            .zip(name_index::search(section, tables, &names, BY_NAME)?)
            .for_each(|(list, more)| list.extend(more));
    }

    let mut numbers = shortlists.concat();
    numbers.sort_unstable();
    numbers.dedup();
    let (found, stored) = rows::read(tables, &job, Wanted::default(), Some((&numbers, 0..options.top)))?;
    normalised.extend(found.rows.iter().map(|row| normalise(&row.text).into()));
    let vectors = index.weigh(tables, Vectors::new(&normalised, tokens))?;

    // The texts come first and the stored rows after them. Each is a text, a member and a record of its own.
    let mut by_number: Vec<(TextNumber, TextId)> =
        stored.iter().map(|row| row.text_number).zip(Counter(TextId::at(texts.len()))).collect();
    by_number.sort_unstable();
    let mut pairs = Vec::new();
    for (left, numbers) in TextId::enumerate(&shortlists) {
        for number in numbers {
            let having = by_number[by_number.partition_point(|(other, _)| other < number)..].iter();
            let having = having.take_while(|(other, _)| other == number);
            pairs.extend(
                having.map(|(_, right)| {
                    MemberPair::new(MemberId(left.0), MemberId(right.0), vectors.cosine(left, *right))
                }),
            );
        }
    }
    let asked = texts.iter().map(|text| Row { text: (*text).into(), ..Row::default() });
    let listed = (found.rows.iter()).map(|row| Row {
        source: 1,
        text: row.text.clone(),
        aliases: row.aliases.clone(),
        ..Row::default()
    });
    let rows: Vec<Row> =
        MemberId::enumerate(asked.chain(listed)).map(|(place, row)| Row { member: Some(place), ..row }).collect();
    let members = TextId::enumerate(&rows).map(|(text, row)| Member { text, source: row.source, block: 0 }).collect();
    let corpus = Corpus::new(normalised, members, &rows);
    let input = (rules, Rows { rows, ..Rows::default() }, corpus);
    let mut dataset = Dataset::new(&job, input, monitor, |_, _| Ok((vectors, Summary::default())))?;
    dataset.list = Some(1);
    dataset.stored_clusters = texts.iter().map(|_| None).chain(stored.iter().map(|row| Some(row.cluster))).collect();
    let scored = indexed::score(tables, manifest, dataset, Scope::All, &mut GivenPairs(pairs))?;

    let merging =
        Merging { threshold: options.threshold.unwrap_or(job.scoring.merging.threshold), ..job.scoring.merging };
    let mut ranked: Vec<_> =
        scored.dataset.candidates.iter().zip(scored.scores).filter(|(_, score)| merging.links(*score)).collect();
    ranked.sort_by(|(a, x), (b, y)| y.total_cmp(x).then(b.cosine.total_cmp(&a.cosine)).then(a.right.cmp(&b.right)));
    let mut of_text = vec![Vec::new(); texts.len()];
    for (pair, score) in ranked {
        let (matches, place) = (&mut of_text[pair.left], pair.right.index() - texts.len());
        if matches.len() < options.top as usize {
            let (row, cluster_id) = (&found.rows[place], stored[place].cluster.0.into());
            let [source, id, text] = [found.source_name(row), &row.id, &row.text].map(str::to_owned);
            matches.push(Match { source, id, text, score, cosine: pair.cosine, cluster_id });
        }
    }
    Ok(of_text)
}
