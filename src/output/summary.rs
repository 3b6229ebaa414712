//! The summary in words, and what to try when a result is empty.

use std::fmt;

use indicatif::HumanCount;

use crate::score::ModelSummary;
use crate::summary::{AddedNearest, ClusteringSummary, Summary};

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&in_words(self))
    }
}

fn in_words(summary: &Summary) -> String {
    let mut lines = Vec::new();
    let mut line = |label: &str, text: String| lines.push(format!("{label:<15}{text}"));
    summary.chosen_flags.iter().for_each(|flags| line("chosen flags", flags.clone()));
    let empties = [
        (summary.rows_without_text, "with no text"),
        (summary.rows_without_block, "with an empty block"),
        (summary.rows_oversized, "oversized and left unmatched"),
    ];
    let empties: String = empties
        .iter()
        .filter(|(rows, _)| *rows > 0)
        .map(|(rows, what)| format!(", {} {what}", HumanCount(*rows)))
        .collect();
    line("rows", format!("{}{empties}", HumanCount(summary.rows)));
    line("distinct texts", HumanCount(summary.distinct_texts).to_string());
    if !summary.commonest_texts.is_empty() {
        let texts: Vec<String> = summary
            .commonest_texts
            .iter()
            .map(|(text, rows)| format!("{} ({})", excerpt(text), HumanCount(*rows)))
            .collect();
        line("commonest", texts.join(", "));
    }
    let sample = summary.sample.map_or_else(String::new, |sample| format!(", S = {sample}"));
    let phi = if summary.phi > 0.0 { format!(", phi = {}", summary.phi) } else { String::new() };
    let top = summary.top.map_or_else(String::new, |top| format!(", top {top}"));
    line("join", format!("{}, {}{phi}{top}{sample}, in {}", summary.method, summary.tokens, summary.database));
    if let Some(AddedNearest { top, sample }) = summary.added_nearest {
        line("chose", format!("that join, and each row's {top} nearest texts from a sample of S = {sample}"));
    }
    line("candidates", HumanCount(summary.candidates).to_string());
    let recall = summary.estimated_recall.map_or_else(String::new, |recall| format!(", estimated recall {recall:.3}"));
    line("pairs", format!("{}{recall}", HumanCount(summary.pairs)));
    if let Some(pulled) = &summary.pulled {
        let rows = HumanCount(pulled.rows);
        line("on Spark", format!("{} pieces, and a sample of {rows} records for the model", pulled.batches));
    }
    if let Some(learned) = &summary.model {
        model(learned, &mut line);
    }
    if let Some(clustering) = &summary.clustering {
        clusters(clustering, &mut line);
    }
    stored(summary, &mut line);
    let steps: Vec<String> = summary.seconds.iter().map(|(step, seconds)| format!("{step} {seconds:.2}")).collect();
    line("seconds", steps.join(", "));
    lines.extend(advice(summary).filter(|_| summary.incremental.is_none()));
    lines.extend(summary.warnings.iter().map(|warning| format!("warning: {warning}")));
    lines.join("\n")
}

fn model(model: &ModelSummary, line: &mut impl FnMut(&str, String)) {
    let (matches, separation) = (HumanCount(model.expected_matches), model.separation);
    line("model", format!("the scores suggest about {matches} matching pairs, of mean probability {separation:.2}"));
    for (place, column) in model.columns.iter().enumerate() {
        let described = match (column.r#type, column.equal.zip(column.different)) {
            (Some(kind), Some((equal, different))) => {
                let repeats =
                    column.repeats.as_ref().map_or_else(String::new, |other| format!(", mostly repeats {other}"));
                format!("{kind}, equal {equal:+.1}, different {different:+.1}{repeats}")
            }
            _ => format!("not used, because {}", column.unused.as_deref().unwrap_or_default()),
        };
        line(if place == 0 { "columns" } else { "" }, format!("{}: {described}", column.name));
    }
}

fn clusters(summary: &ClusteringSummary, line: &mut impl FnMut(&str, String)) {
    line(
        "links",
        format!("{} with a score of {} or more by {}", HumanCount(summary.links), summary.threshold, summary.scorer),
    );
    for (rule, links) in &summary.refused {
        line("refused", format!("{} links by {rule}", HumanCount(*links)));
    }
    if summary.overrides + summary.overrides_without_row > 0 {
        let (applied, missing) = (HumanCount(summary.overrides), HumanCount(summary.overrides_without_row));
        line("overrides", format!("{applied} applied, {missing} name a missing row"));
    }
    for (column, rows) in &summary.rows_without_value {
        line("empty", format!("{} rows have no {column}, and so agree with none on it", HumanCount(*rows)));
    }
    if let Some(rows) = summary.matched_rows {
        return line("matched", format!("{} rows", HumanCount(rows)));
    }
    let (all, shared, rows) = (summary.clusters, summary.clusters_with_duplicates, summary.rows_with_duplicates);
    line(
        "clusters",
        format!(
            "{} by {} linkage, of which {} have duplicates, in {} rows",
            HumanCount(all),
            summary.linkage,
            HumanCount(shared),
            HumanCount(rows)
        ),
    );
    let largest: Vec<String> = summary
        .largest
        .iter()
        .map(|cluster| format!("{} ({})", excerpt(&cluster.text), HumanCount(cluster.rows)))
        .collect();
    if !largest.is_empty() {
        line("largest", largest.join(", "));
    }
}

fn stored(summary: &Summary, line: &mut impl FnMut(&str, String)) {
    let counted = |counts: &[(u64, &str)]| {
        counts.iter().map(|(count, what)| format!("{} {what}", HumanCount(*count))).collect::<Vec<_>>().join(", ")
    };
    if let Some(run) = &summary.incremental {
        let rows = counted(&[(run.changed_rows, "changed rows"), (run.reclustered_rows, "clustered anew")]);
        line(
            "incremental",
            format!("{rows}; {:.1}% of change since the last full run", 100.0 * run.change_since_full_run),
        );
    }
    if let Some(run) = &summary.stored {
        let rows = counted(&[(run.new_rows, "new rows"), (run.deleted_rows, "deleted"), (run.moved_rows, "moved")]);
        line("stored", format!("{}: {rows}", run.name));
        let clusters = [
            (run.new_clusters, "new clusters"),
            (run.changed_clusters, "changed"),
            (run.merged_clusters, "merged"),
            (run.split_clusters, "split"),
            (run.retired_clusters, "retired"),
        ];
        line("", counted(&clusters));
    }
    if let Some(join) = &summary.stored_pairs {
        line(
            "stored",
            format!("{}: {}", join.name, counted(&[(join.new_pairs, "new pairs"), (join.vanished_pairs, "vanished")])),
        );
    }
    let readers =
        summary.stored.iter().map(|run| &run.readers).chain(summary.stored_pairs.iter().map(|join| &join.readers));
    readers.filter(|readers| !readers.is_empty()).for_each(|readers| line("readable by", readers.join(", ")));
}

fn excerpt(text: &str) -> String {
    const CHARACTERS: usize = 40;
    let start: String = text.chars().take(CHARACTERS).collect();
    format!("\"{start}{}\"", if start.len() < text.len() { "…" } else { "" })
}

fn advice(summary: &Summary) -> Option<String> {
    let lower = (summary.phi * 6.0).floor().max(1.0) / 10.0;
    let is_cut_at_phi = lower < summary.phi && summary.added_nearest.is_none();
    if summary.clustering.as_ref().is_some_and(|clustering| clustering.links > 0) {
        return None;
    }
    Some(if summary.rows == 0 {
        "No pairs, because there are no rows. Check the source and --where.".to_owned()
    } else if summary.distinct_texts == 0 {
        "No pairs, because no row has a letter or a digit in its text. Check --on.".to_owned()
    } else if summary.pairs == 0 && is_cut_at_phi {
        format!("No pairs. Try a lower --phi, such as {lower}, or other --tokens; check --on and --block.")
    } else if summary.pairs == 0 {
        "No pairs. Try other --tokens, and check --on and --block.".to_owned()
    } else if summary.clustering.as_ref()?.links == 0 {
        let widen = if is_cut_at_phi { "--top 20 --sample 128 in place of a --phi, or " } else { "" };
        format!("No pair was linked. Try {widen}a lower --threshold, and check --unique and --unique-within.")
    } else {
        return None;
    })
}
