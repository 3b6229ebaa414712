//! What `eval` and `compare` say beside their tables.

use indicatif::HumanCount;

use crate::eval::{Measured, MistakeKind};
use crate::join::Compared;

/// The worst few mistakes of each kind.
pub(crate) fn worst_mistakes(evaluation: &Measured) -> String {
    const SHOWN: usize = 5;
    let mut lines = Vec::new();
    for (is_false, title) in [(true, "Worst false matches"), (false, "Worst missed matches")] {
        let worst = evaluation.mistakes.iter().filter(|(mistake, _)| (mistake.kind == MistakeKind::False) == is_false);
        for (place, (mistake, rows)) in worst.take(SHOWN).enumerate() {
            if place == 0 {
                lines.push(format!("{title} (all are in --emit mistakes):"));
            }
            let score = mistake.score.map_or_else(String::new, |score| format!(", score {score:.3}"));
            lines.push(format!("  {}{score}, {} pair(s)", mistake.kind.name(), HumanCount(mistake.pairs)));
            lines.extend(rows.iter().map(|[source, id, text]| format!("    {source}:{id}  {text:?}")));
        }
    }
    lines.join("\n")
}

/// The sentences that end `compare`, and the flags that they recommend.
pub(crate) fn recommendation(comparison: &Compared) -> (String, String) {
    let mut lines = Vec::new();
    if comparison.stride > 1 {
        lines.push(format!(
            "The exact join would pass --budget, so recall is against an exact probe of one text in {}, \
             and the figures of `exact` are scaled up from that probe.",
            comparison.stride
        ));
    }
    if let Some(seconds) = comparison.seconds_in_memory {
        lines.push(format!(
            "The times above are of SQL. Without --method and --sample, these rows are joined exactly in memory, in {seconds:.1} s."
        ));
    }
    let mut flags = Vec::from_iter(comparison.phi.map(|phi| format!("--phi {phi}")));
    lines.push(match (comparison.paying_sample(), comparison.trials.first()) {
        (Some(best), Some(exact)) => {
            flags.extend(best.method.sample().map(|sample| format!("--sample {}", sample.0)));
            let (share, seconds, exact) = (100.0 * best.recall, best.seconds, exact.seconds);
            format!("Sampling finds {share:.1}% of the pairs in {seconds:.1} s, against {exact:.1} s. Recommended:")
        }
        (_, None) => "Nothing was measured within --budget. The exact join is the default:".to_owned(),
        _ => "No sample that was tried is clearly quicker than the exact join at a recall of 0.95. Recommended:"
            .to_owned(),
    });
    (lines.join("\n"), flags.join(" "))
}
