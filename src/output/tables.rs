//! The columns of each result. Scripts rely on them, so new ones only ever go last.

use arrow_schema::FieldRef;

use super::cell::Slot;
use super::format::own_field;
use super::{Cell, Table};
use crate::eval::{Measured, Tuned};
use crate::ids::{ClusterId, Id, RowId};
use crate::join::{Compared, Joined, MemberPair, Trial, row_pairs};
use crate::pipeline::Outcome;
use crate::pipeline::golden::{GOLDEN_COLUMNS, Merged, MergedRow};
use crate::pipeline::matches::BestMatch;
use crate::source::{Row, Rows};
use crate::spec::Emit;
use crate::store::{Answer, Match};

const PAIR_COLUMNS: [&str; 7] =
    ["left_source", "left_id", "right_source", "right_id", "cosine", "left_text", "right_text"];
const NEAREST_COLUMNS: [&str; 3] = ["nearest_id", "nearest_text", "nearest_score"];
const ROW_COLUMNS: [&str; 4] = ["cluster_id", "source", "id", "text"];

/// The names of a result's columns, each with the type that its source declares.
#[derive(Default)]
struct Header(Vec<String>, Vec<Option<FieldRef>>);

impl Header {
    /// Adds some of textjoin's own columns. An id has the type of the first source's key, or on the right the last one's.
    fn own(mut self, rows: &Rows, names: &[&str]) -> Self {
        let keys = &rows.wanted.key_columns;
        for name in names {
            let key = match *name {
                "id" | "left_id" => keys.first(),
                "right_id" | "match_id" | "nearest_id" => keys.last(),
                _ => None,
            };
            self.0.push((*name).to_owned());
            self.1.push(key.map_or_else(|| own_field(name), |key| key.as_ref()?.field.clone()));
        }
        self
    }

    /// Adds columns that show kept ones, each with its place among those.
    fn kept(mut self, rows: &Rows, columns: impl IntoIterator<Item = (usize, String)>) -> Self {
        for (kept, name) in columns {
            self.0.push(name);
            self.1.push(rows.wanted.kept_field(kept).cloned());
        }
        self
    }

    fn over<'a>(self, rows: impl Iterator<Item = Vec<Slot<'a>>> + 'a) -> Table<'a> {
        Table::of_slots(self.0, self.1, rows)
    }
}

fn text(text: &str) -> Slot<'_> {
    Cell::Text(text).into()
}

fn id(row: &Row) -> Slot<'_> {
    Slot::Carried(row.id_datum(), Some(row))
}

fn kept(row: &Row, kept: usize) -> Slot<'_> {
    Slot::Carried(row.kept_datum(kept), Some(row))
}

const BLANK: Slot = Slot::Own(Cell::Blank);

/// The result of a run that `emit` asks for. `merged` are its merged rows.
pub(crate) fn of_run<'a>(outcome: &'a Outcome, emit: Emit, merged: &'a [MergedRow], has_lineage: bool) -> Table<'a> {
    match emit {
        Emit::Clusters => clusters(outcome),
        Emit::Pairs => scored_pairs(outcome),
        Emit::Matches | Emit::Candidates if let Some(listed) = &outcome.listed => candidates(&outcome.rows, listed),
        Emit::Matches | Emit::Candidates => {
            matches(&outcome.rows, &outcome.matches, outcome.scores.as_ref().map(|it| &it.nearest[..]))
        }
        Emit::Canonical => canonical(outcome),
        Emit::Unmatched => unmatched(outcome),
        Emit::Golden => golden(&outcome.rows, merged, has_lineage),
    }
}

pub(crate) fn pairs(joined: &Joined) -> Table<'_> {
    let rows = joined.row_pairs().map(|(left, right, pair)| pair_cells(&joined.rows, left, right, pair.cosine, None));
    pair_header(&joined.rows, &[], &[]).over(rows)
}

pub(crate) fn scored_pairs(outcome: &Outcome) -> Table<'_> {
    let rows = (outcome.row_pairs())
        .map(|(left, right, pair)| pair_cells(&outcome.rows, left, right, pair.cosine, Some(pair.score)));
    pair_header(&outcome.rows, &[], &["score"]).over(rows)
}

pub(crate) fn golden<'a>(rows: &'a Rows, merged: &'a [MergedRow], has_lineage: bool) -> Table<'a> {
    let lines = merged.iter().map(move |row| {
        let counts = [row.cluster.0.into(), row.size as u64].map(|count| Cell::Count(count).into());
        let values = row.values.iter().enumerate().map(|(place, value)| match value {
            Merged::Of(row) => kept(&rows.rows[*row], place),
            Merged::Sum(sum) => Slot::Sum(sum),
            Merged::List(list) => text(list),
            Merged::Empty => BLANK,
        });
        let givers =
            row.values.iter().enumerate().filter(|_| has_lineage).map(|(place, value)| value.giver(rows, place));
        let lineage = givers.flat_map(|giver| giver.map_or([BLANK; 2], |row| [text(rows.source_name(row)), id(row)]));
        counts.into_iter().chain(values).chain(lineage).collect()
    });
    let names = rows.wanted.kept_names(&GOLDEN_COLUMNS);
    let mut header = Header::default().own(rows, &GOLDEN_COLUMNS).kept(rows, names.iter().cloned().enumerate());
    for (name, part) in names.iter().filter(|_| has_lineage).flat_map(|name| [(name, "source"), (name, "id")]) {
        let mut column = format!("{name}_{part}");
        while header.0.contains(&column) {
            column.insert_str(0, "lineage_");
        }
        header = header.own(rows, &[part]);
        header.0.last_mut().into_iter().for_each(|last| last.clone_from(&column));
    }
    header.over(lines)
}

pub(crate) fn clusters(outcome: &Outcome) -> Table<'_> {
    some_rows(outcome, |_| true)
}

pub(crate) fn canonical(outcome: &Outcome) -> Table<'_> {
    some_rows(outcome, |row| outcome.canonical_of_row[row] == row)
}

pub(crate) fn unmatched(outcome: &Outcome) -> Table<'_> {
    let mut sizes = vec![0_u32; outcome.canonical_of_row.len()];
    outcome.canonical_of_row.iter().for_each(|canonical| sizes[*canonical] += 1);
    some_rows(outcome, |row| sizes[row] == 1)
}

fn some_rows(outcome: &Outcome, is_wanted: impl Fn(RowId) -> bool) -> Table<'_> {
    let confidence = outcome.scores.as_ref().map(|scores| &scores.confidence[..]);
    by_cluster(&outcome.rows, &outcome.cluster_of_row, confidence, is_wanted)
}

/// Lists the wanted rows by cluster, so that duplicates are next to each other.
pub(crate) fn by_cluster<'a>(
    rows: &'a Rows,
    clusters: &'a [ClusterId],
    confidence: Option<&'a [f64]>,
    is_wanted: impl Fn(RowId) -> bool,
) -> Table<'a> {
    let wanted = RowId::below(rows.rows.len()).filter(|row| is_wanted(*row));
    let mut order: Vec<RowId> = wanted.collect();
    order.sort_by_key(|row| clusters[*row]);
    let cells = order.into_iter().map(move |place| {
        let (cluster, row) = (clusters[place], &rows.rows[place]);
        let mut cells =
            vec![Cell::Count(cluster.0.into()).into(), text(rows.source_name(row)), id(row), text(&row.text)];
        cells.extend((0..rows.wanted.kept.len()).map(|place| kept(row, place)));
        cells.extend(confidence.map(|confidence| Slot::Own(Cell::Figure(confidence[place]))));
        cells
    });
    let last = if confidence.is_some() { &["confidence"][..] } else { &[] };
    let names = rows.wanted.kept_names(&[&ROW_COLUMNS, last].concat()).into_iter().enumerate();
    Header::default().own(rows, &ROW_COLUMNS).kept(rows, names).own(rows, last).over(cells)
}

fn header(first: &[&str], last: &[&str]) -> Vec<String> {
    first.iter().chain(last).map(|name| (*name).to_owned()).collect()
}

/// The cells of [`NEAREST_COLUMNS`], from a row's id, its text and its score.
fn nearest_cells<'a>(nearest: Option<(&'a str, &'a str, f64)>) -> [Cell<'a>; 3] {
    nearest.map_or([Cell::Blank; 3], |(id, text, score)| [Cell::Text(id), Cell::Text(text), Cell::Figure(score)])
}

/// The kept columns are the row's own, and then its match's.
pub(crate) fn matches<'a>(
    rows: &'a Rows,
    matches: &'a [Option<BestMatch>],
    nearest: Option<&'a [Option<(RowId, f64)>]>,
) -> Table<'a> {
    let described =
        |(row, score): (RowId, f64)| [id(&rows.rows[row]), text(&rows.rows[row].text), Cell::Figure(score).into()];
    let last = move |query: RowId| {
        Vec::from_iter(nearest.iter().flat_map(|nearest| nearest[query].map_or([BLANK; 3], described)))
    };
    let lines = RowId::enumerate(matches).map(move |(query, found)| (query, *found, last(query)));
    matched(rows, lines, if nearest.is_some() { &NEAREST_COLUMNS } else { &[] })
}

/// Each row of the first source with its best rows, or with blanks.
pub(crate) fn candidates<'a>(rows: &'a Rows, listed: &'a [Vec<BestMatch>]) -> Table<'a> {
    let lines = RowId::enumerate(listed).flat_map(|(query, best)| {
        let ranked = (1..).zip(best).map(move |(rank, found)| (query, Some(*found), vec![Cell::Count(rank).into()]));
        ranked.chain(best.is_empty().then(|| (query, None, vec![BLANK])))
    });
    matched(rows, lines, &["rank"])
}

/// The same for records that were looked up in a stored result.
pub(crate) fn ranked_answers(answers: &[Answer]) -> Table<'_> {
    let lines = answers.iter().flat_map(|answer| {
        let own = [answer.id.as_deref().map_or(Cell::Blank, Cell::Text), Cell::Text(&answer.text)];
        let ranked = (1..).zip(&answer.matches).map(move |(rank, row)| {
            let figures = [Cell::Figure(row.score), figure_cell(row.next_score), Cell::Count(rank)];
            [
                &own[..],
                &[Cell::Text(&row.id), Cell::Text(&row.text)],
                &figures,
                &[Cell::Text(&row.source), Cell::Count(row.cluster_id)],
            ]
            .concat()
        });
        ranked.chain(answer.matches.is_empty().then(|| [&own[..], &[Cell::Blank; 7]].concat()))
    });
    Table::new(header(&MATCH_COLUMNS, &["rank", "match_source", "cluster_id"]), lines)
}

const MATCH_COLUMNS: [&str; 6] = ["id", "text", "match_id", "match_text", "score", "runner_up_score"];

/// Each line is a query, its match, and the cells of the `last` columns.
fn matched<'a>(
    rows: &'a Rows,
    lines: impl Iterator<Item = (RowId, Option<BestMatch>, Vec<Slot<'a>>)> + 'a,
    last: &[&str],
) -> Table<'a> {
    const PREFIXES: [&str; 2] = ["", "match_"];
    // Each column of the output is a kept column and a source. Under `*`, a source has only the columns that it really has.
    let is_there =
        |(kept, source): &(usize, usize)| !rows.wanted.keeps_all || rows.wanted.kept_columns[*kept][*source].is_some();
    let halves: Vec<_> = (0..rows.wanted.kept.len()).flat_map(|kept| [(kept, 0), (kept, 1)]).filter(is_there).collect();
    let of_lines = halves.clone();
    let lines = lines.map(move |(query, found, last)| {
        let row = &rows.rows[query];
        let other = found.map(|found| &rows.rows[found.row]);
        let mut cells = vec![id(row), text(&row.text)];
        cells.extend(other.map_or([BLANK; 2], |other| [id(other), text(&other.text)]));
        cells.extend(
            [found.map(|found| found.score), found.and_then(|found| found.runner_up)].map(figure_cell).map(Slot::Own),
        );
        let value = |(place, source): &(usize, usize)| Some(kept([Some(row), other][*source]?, *place));
        cells.extend(of_lines.iter().map(|half| value(half).unwrap_or(BLANK)));
        cells.extend(last);
        cells
    });
    let names = rows.wanted.prefixed_names(&[&MATCH_COLUMNS, last].concat(), &PREFIXES);
    let named = halves.iter().map(|(kept, source)| (*kept, [PREFIXES[*source], &names[*kept]].concat()));
    Header::default().own(rows, &MATCH_COLUMNS).kept(rows, named).own(rows, last).over(lines)
}

const FOUND_COLUMNS: [&str; 7] = ["text", "match_source", "match_id", "match_text", "score", "cosine", "cluster_id"];

/// The lines of one text. If it matches nothing it has one, with blanks. `nearest` is None unless it is wanted.
fn found_lines<'a>(
    text: &'a str,
    matches: &'a [Match],
    nearest: Option<Option<&'a Match>>,
) -> impl Iterator<Item = Vec<Cell<'a>>> {
    let blank = matches.is_empty().then(|| [&[Cell::Text(text)][..], &[Cell::Blank; 6]].concat());
    let lines = matches.iter().map(move |row| {
        let figures = [Cell::Figure(row.score), Cell::Figure(row.cosine), Cell::Count(row.cluster_id)];
        [&[text, &row.source, &row.id, &row.text].map(Cell::Text)[..], &figures].concat()
    });
    let last = nearest.map(|best| nearest_cells(best.map(|row| (&*row.id, &*row.text, row.score))));
    lines.chain(blank).map(move |cells| cells.into_iter().chain(last.into_iter().flatten()).collect())
}

/// `nearest` has each text's best row, if those are wanted.
pub(crate) fn found<'a>(texts: &'a [&str], found: &'a [Vec<Match>], nearest: Option<&'a [Option<Match>]>) -> Table<'a> {
    let lines = texts.iter().zip(found).enumerate().flat_map(move |(place, (text, matches))| {
        found_lines(text, matches, nearest.map(|nearest| nearest.get(place).and_then(Option::as_ref)))
    });
    Table::new(header(&FOUND_COLUMNS, if nearest.is_some() { &NEAREST_COLUMNS } else { &[] }), lines)
}

/// The same for records, each with its position from 1 and its id.
pub(crate) fn answers(answers: &[Answer], shows_nearest: bool) -> Table<'_> {
    let lines = (1..).zip(answers).flat_map(move |(number, answer)| {
        let own = [Cell::Count(number), answer.id.as_deref().map_or(Cell::Blank, Cell::Text)];
        let lines = found_lines(&answer.text, &answer.matches, shows_nearest.then_some(answer.nearest.as_ref()));
        lines.map(move |cells| [&own[..], &cells].concat())
    });
    let first = [&["record", "id"][..], &FOUND_COLUMNS].concat();
    Table::new(header(&first, if shows_nearest { &NEAREST_COLUMNS } else { &[] }), lines)
}

/// The pairs of an audit, with nothing that tells what the run has made of them.
pub(crate) fn to_judge<'a>(rows: &'a Rows, pairs: &'a [[RowId; 2]]) -> Table<'a> {
    let lines = pairs.iter().map(|pair| {
        let [left, right] = pair.map(|row| &rows.rows[row]);
        let mut cells = vec![text(rows.source_name(left)), id(left), text(rows.source_name(right)), id(right), BLANK];
        cells.extend([text(&left.text), text(&right.text)]);
        cells.extend(shown_columns(rows).flat_map(|place| [kept(left, place), kept(right, place)]));
        cells
    });
    let (names, own) = (rows.wanted.kept_pair_names(), [&PAIR_COLUMNS[..4], &["verdict"], &PAIR_COLUMNS[5..]].concat());
    let names = shown_columns(rows).flat_map(|kept| [0, 1].map(|side| (kept, names[2 * kept + side].clone())));
    Header::default().own(rows, &own).kept(rows, names).over(lines)
}

/// The kept columns, but for those that `*` has chosen and that only repeat the id or the text.
fn shown_columns(rows: &Rows) -> impl Iterator<Item = usize> {
    (0..rows.wanted.kept.len())
        .filter(|kept| (0..rows.sources.len()).any(|source| rows.wanted.tells_more(*kept, source)))
}

pub(crate) fn measures(evaluation: &Measured) -> Table<'_> {
    let Measured { pairwise, b_cubed, pairs: [correct, found, all], losses, .. } = *evaluation;
    let lost = |pairs: Option<u64>| pairs.map_or(Cell::Blank, Cell::Count);
    let measures = [
        ("precision", Cell::Figure(pairwise.precision)),
        ("recall", Cell::Figure(pairwise.recall)),
        ("f1", Cell::Figure(pairwise.f1())),
        ("b_cubed_precision", Cell::Figure(b_cubed.precision)),
        ("b_cubed_recall", Cell::Figure(b_cubed.recall)),
        ("b_cubed_f1", Cell::Figure(b_cubed.f1())),
        ("true_pairs", Cell::Count(all)),
        ("found_pairs", Cell::Count(found)),
        ("correct_pairs", Cell::Count(correct)),
        ("lost_as_candidates", lost(losses.map(|losses| losses.as_candidates))),
        ("lost_by_score", lost(losses.map(|losses| losses.by_score))),
        ("lost_in_clustering", lost(losses.map(|losses| losses.in_clustering))),
    ];
    Table::new(
        ["measure", "value"].map(str::to_owned).into(),
        measures.into_iter().map(|(name, value)| vec![Cell::Text(name), value]),
    )
}

pub(crate) fn mistakes(evaluation: &Measured) -> Table<'_> {
    let lines = evaluation.mistakes.iter().map(|(mistake, [left, right])| {
        let mut cells = vec![Cell::Text(mistake.kind.name()), Cell::Count(mistake.pairs), figure_cell(mistake.score)];
        cells.extend([&left[0], &left[1], &right[0], &right[1], &left[2], &right[2]].map(|cell| Cell::Text(cell)));
        cells
    });
    let header =
        ["kind", "pairs", "score", "left_source", "left_id", "right_source", "right_id", "left_text", "right_text"];
    Table::new(header.map(str::to_owned).into(), lines)
}

pub(crate) fn tuning(tuned: &Tuned) -> Table<'_> {
    let lines = [("before", tuned.before), ("tuned", tuned.after)].into_iter().flat_map(|(settings, trial)| {
        [("fitted", trial.fitted), ("held out", trial.held_out)].map(|(rows, quality)| {
            let figures = [quality.precision, quality.recall, quality.f1()].map(Cell::Figure);
            [&[Cell::Text(settings), Cell::Text(rows)][..], &figures].concat()
        })
    });
    Table::new(["settings", "rows", "precision", "recall", "f1"].map(str::to_owned).into(), lines)
}

fn figure_cell(figure: Option<f64>) -> Cell<'static> {
    figure.map_or(Cell::Blank, Cell::Figure)
}

pub(crate) fn forecast(forecast: Vec<(&'static str, u64)>) -> Table<'static> {
    let lines = forecast.into_iter().map(|(name, figure)| vec![Cell::Text(name), Cell::Count(figure)]);
    Table::new(["measure", "value"].map(str::to_owned).into(), lines)
}

pub(crate) fn comparison(comparison: &Compared) -> Table<'_> {
    let against = if comparison.stride == 1 { "exact" } else { "probe" };
    let rows = comparison.trials.iter().map(move |trial| {
        let figures = [Cell::Figure(trial.seconds), Cell::Count(trial.candidates), Cell::Count(trial.pairs)];
        let quality = [Cell::Figure(trial.precision), Cell::Figure(trial.recall), Cell::Text(against)];
        [&trial_cells(trial)[..], &figures, &quality].concat()
    });
    let header = ["method", "sample", "seconds", "candidates", "pairs", "precision", "recall", "against"];
    Table::new(header.map(str::to_owned).into(), rows)
}

/// The pairs that each method missed or invented, with their exact cosines.
pub(crate) fn differences(comparison: &Compared) -> Table<'_> {
    let kinds = comparison
        .trials
        .iter()
        .flat_map(|trial| [(trial, "missed", &trial.missed), (trial, "false", &trial.invented)]);
    let rows = kinds.flat_map(move |(trial, kind, pairs)| {
        row_pairs::list(&comparison.corpus.rows_of_member, pairs, MemberPair::ends).map(move |(left, right, pair)| {
            let own = trial_cells(trial).into_iter().chain([Cell::Text(kind)]).map(Slot::Own);
            own.chain(pair_cells(&comparison.rows, left, right, pair.cosine, None)).collect()
        })
    });
    pair_header(&comparison.rows, &["method", "sample", "kind"], &[]).over(rows)
}

fn trial_cells(trial: &Trial) -> [Cell<'static>; 2] {
    [Cell::Text(trial.method.name()), trial.method.sample().map_or(Cell::Blank, |sample| Cell::Count(sample.0.into()))]
}

fn pair_header(rows: &Rows, first: &[&str], more: &[&str]) -> Header {
    let names = rows.wanted.kept_pair_names().into_iter().enumerate().map(|(column, name)| (column / 2, name));
    Header::default().own(rows, &[first, &PAIR_COLUMNS, more].concat()).kept(rows, names)
}

fn pair_cells(rows: &Rows, left: RowId, right: RowId, cosine: f64, score: Option<f64>) -> Vec<Slot<'_>> {
    let (left, right) = (&rows.rows[left], &rows.rows[right]);
    let mut cells = vec![text(rows.source_name(left)), id(left), text(rows.source_name(right)), id(right)];
    cells.extend([Cell::Figure(cosine).into(), text(&left.text), text(&right.text)]);
    cells.extend(score.map(|score| Slot::Own(Cell::Figure(score))));
    cells.extend((0..rows.wanted.kept.len()).flat_map(|place| [kept(left, place), kept(right, place)]));
    cells
}
