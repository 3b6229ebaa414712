//! Shows a model to the user: the parts of a score, and what was learned of the columns.

use super::columns::Weighed;
use super::fit::LEAST_MATCHES;
use super::model::Matcher;
use super::signals::{Columns, Context, Direction, Signal, pair_signals};
use crate::choice::Choice;
use crate::score::{Candidate, ColumnSummary, ModelSummary, Part};

/// Where the likely matches have a lower mean score than this, the summary says that the result is in doubt.
const CLEAR: f64 = 0.6;

impl Matcher {
    /// The parts of a score. Their log-odds add up to those of the score.
    pub(super) fn explain(&self, candidate: Candidate) -> Vec<Part> {
        let pair = [candidate.left, candidate.right];
        let (table, network) = (&self.table, &self.networks.pair);
        let found = table.compare(pair, &self.learned, network);
        let (signals, whole) = (pair_signals(), self.final_log_odds(candidate, found.log_odds));
        let setting = |(signal, value): (&Signal, &f32)| {
            if signal.direction == Direction::Setting { *value } else { 0.0 }
        };
        let baseline: Vec<f32> = signals.iter().zip(&found.signals).map(setting).collect();
        let shares = network.shares(&found.signals, &baseline);
        let part = |group, name, value: f32, share: f32| Part::new(group, name, value.into(), f64::from(share));
        let mut parts = vec![part("table", "prior", 1.0, network.log_odds(&baseline))];

        // Each column gets of a signal's share what it would give the signal on its own.
        let first = signals.iter().position(|signal| signal.group == Columns::LIST[0].group).unwrap_or(0);
        let alone: Vec<_> = found.weighed.iter().map(|own| table.column_signals(&[*own]).values()).collect();
        let values =
            table.common_cells(found.names.entries, found.names.names).map(|(cell, _)| *cell).collect::<Vec<_>>();
        for (place, column) in table.layout.columns.iter().enumerate() {
            let own = found.weighed.iter().zip(&alone).find(|(own, _)| own.column == place);
            let value =
                values.iter().find(|cell| cell.0 as usize == place).map(|cell| &table.values[cell.1 as usize].0);
            let (level, weight, share) =
                own.zip(value).map_or(("missing", 0.0, 0.0), |((&Weighed { level, weight, .. }, own), value)| {
                    let of_signal = |(signal, own): (usize, &f32)| {
                        shares[first + signal] * own
                            / alone.iter().map(|other| other[signal]).sum::<f32>().max(f32::MIN_POSITIVE)
                    };
                    (value.describe(level), weight, own.iter().enumerate().map(of_signal).sum())
                });
            // Of the many keys of specifications, most are missing.
            if level != "missing" || table.layout.columns.len() <= 16 {
                parts.push(Part { is_column: true, ..part(&column.name, level, weight + 0.0, share + 0.0) });
            }
        }
        let others = signals.iter().zip(found.signals.iter().zip(&shares));
        let others = others.filter(|(signal, (_, share))| signal.group != Columns::LIST[0].group && **share != 0.0);
        parts.extend(others.map(|(signal, (value, share))| part(signal.group, signal.name, *value, *share)));

        let bounded = found.log_odds - network.log_odds(&found.signals);
        parts.extend((bounded < 0.0).then(|| part("table", "namesakes", -found.beyond_chance, bounded)));

        let is_weighed = table.certain_log_odds(pair, &self.learned).is_none();
        if is_weighed {
            let among = self.among_rivals(candidate, found.log_odds);
            let alone = Context {
                best_path: 0.0,
                common_partners: 0.0,
                share_of_fewer: 0.0,
                share_of_more: 0.0,
                ..among.context
            };
            let gain = among.spelled - self.networks.context.log_odds(&alone.values());
            parts.extend((gain > 0.0).then(|| part("rivals", "common_partners", among.context.common_partners, gain)));
            parts.extend(
                self.added_by_meaning(candidate, &among)
                    .map(|added| part("meaning", "similarity", table.similarity(pair), added)),
            );
        }
        let rest = whole - parts.iter().filter_map(|part| part.log_odds).sum::<f64>();
        parts.push(if is_weighed {
            Part::new("rivals", "lead", rest, rest)
        } else {
            Part::new("table", "nothing_differs", 1.0, rest)
        });
        parts
    }

    pub(super) fn summarise(&self) -> ModelSummary {
        let layout = &self.table.layout;
        let unused = |name: &str, reason: &str| ColumnSummary {
            name: name.to_owned(),
            unused: Some(reason.to_owned()),
            ..Default::default()
        };
        let mut columns = Vec::new();
        for (place, (column, own)) in layout.columns.iter().zip(&self.learned.columns).enumerate() {
            let [equal, different] = own.range().map(|weight| Some(f64::from(weight)));
            let is_stronger = |other: &usize| *other != place && self.learned.columns[*other].u[0] <= own.u[0];
            let repeated = (0..layout.columns.len()).filter(is_stronger).find(|other| own.agrees_with[*other] > 0.5);
            columns.push(match own.is_noise() {
                true => unused(&column.name, "likely matches agree on it no more often than other pairs"),
                false => ColumnSummary {
                    name: column.name.clone(),
                    r#type: Some(column.kind.name()),
                    equal,
                    different,
                    repeats: repeated.map(|other| layout.columns[other].name.clone()),
                    unused: None,
                },
            });
        }
        columns.extend(layout.unused.iter().map(|(column, reason)| unused(&column.name, reason)));
        let (matches, separation) = (self.sums.0, self.sums.1 / self.sums.0.max(f64::MIN_POSITIVE));
        let doubt = match () {
            () if layout.person < 1.0 || layout.columns.is_empty() => None,
            () if self.learned.matches < LEAST_MATCHES => Some("the table has few likely matches to learn from"),
            () if separation < CLEAR => Some("the columns do not tell matches clearly from namesakes"),
            () => None,
        };
        let doubt = doubt.map(|cause| format!("{cause}, so the scores are rough. Check the result with --report"));
        ModelSummary { expected_matches: matches.round() as u64, separation, columns, doubt }
    }
}
