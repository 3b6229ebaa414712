//! An explanation in words and columns.

use crate::pipeline::Explanation;
use crate::score::Part;
use crate::spelling::{printable, printable_json};
use crate::text::Synonym;

/// The number of shared tokens that are shown in words. The JSON lists them all.
const SHOWN_TOKENS: usize = 20;

impl Explanation {
    /// The explanation as JSON that is safe to print at a terminal, indented or on one line.
    pub fn to_json(&self, is_indented: bool) -> String {
        let json = serde_json::json!(self);
        let json = if is_indented { format!("{json:#}") } else { json.to_string() };
        json.lines().flat_map(|line| [printable_json(line), "\n".into()]).collect()
    }
}

impl std::fmt::Display for Explanation {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&in_words(self))
    }
}

fn in_words(explanation: &Explanation) -> String {
    let Explanation { left, right, because, cosine, shared_tokens, scorer, score, threshold, .. } = explanation;
    let mut lines = Vec::new();
    for (side, row) in [("left", left), ("right", right)] {
        lines.push(format!("{side:<7}{}:{}  \"{}\"  in cluster {}", row.source, row.id, row.text, row.cluster_id));
    }
    let verdict = if explanation.together { "together" } else { "apart" };
    lines.extend([String::new(), format!("They are {verdict}: {because}.")]);
    for step in &explanation.chain {
        let link = step.score.map_or_else(|| "override".to_owned(), |score| format!("{score:.6}"));
        lines.push(format!("  {link} to {}:{}  \"{}\"", step.to.source, step.to.id, step.to.text));
    }

    lines.extend([String::new(), format!("cosine {cosine:.6}, from {} shared tokens", shared_tokens.len())]);
    if !shared_tokens.is_empty() {
        lines.push(format!("  {:<20}{:>9}{:>9}{:>9}{:>9}", "token", "texts", "left", "right", "product"));
    }
    for shared in shared_tokens.iter().take(SHOWN_TOKENS) {
        let (token, left, right) = (format!("\"{}\"", shared.token), shared.left_weight, shared.right_weight);
        lines.push(format!("  {token:<20}{:>9}{left:>9.3}{right:>9.3}{:>9.3}", shared.df, left * right));
    }
    if shared_tokens.len() > SHOWN_TOKENS {
        lines.push(format!("  and {} more, which --json lists", shared_tokens.len() - SHOWN_TOKENS));
    }

    lines.extend([String::new(), format!("score {score:.6} by {scorer}, against a threshold of {threshold}")]);
    for (side, alias) in [("left", &explanation.left_alias), ("right", &explanation.right_alias)] {
        lines.extend(alias.iter().map(|alias| format!("  The {side} row is scored by its alias \"{alias}\".")));
    }
    lines.extend(explanation.synonyms.iter().map(|Synonym { term, replacement }| match &**replacement {
        "" => format!("  The synonyms drop \"{term}\" as noise."),
        _ => format!("  The synonyms replace \"{term}\" with \"{replacement}\"."),
    }));
    let adds_up = explanation.parts.iter().any(|part| part.log_odds.is_some());
    let width = |least: usize, of: fn(&Part) -> &str| {
        explanation.parts.iter().map(|part| of(part).chars().count() + 2).fold(least, usize::max)
    };
    let (first, second) = (width(12, |part| &part.part), width(24, |part| part.signal));
    lines.push(format!(
        "  {:<first$}{:<second$}{:>9}{:>10}",
        "part",
        "signal",
        "value",
        if adds_up { "log-odds" } else { "" }
    ));
    for part in &explanation.parts {
        let odds = part.log_odds.map_or_else(String::new, |odds| format!("{odds:+.3}"));
        lines.push(format!("  {:<first$}{:<second$}{:>9.3}{odds:>10}", part.part, part.signal, part.value));
    }
    lines.iter().flat_map(|line| [printable(line.trim_end()), "\n".into()]).collect()
}
