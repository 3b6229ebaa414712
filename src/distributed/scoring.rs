//! The tasks that score the candidates: first each by itself, and then among the rivals that this has shown.

use super::brief::Briefed;
use super::line::{Inbox, Outbox, json};
use super::piece::RivalData;
use crate::error::Result;
use crate::pipeline::Dataset;
use crate::score::Rivals;

pub(super) fn compare(briefed: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let mut piece = briefed.records(&inbox.take("record"))?;
    piece.add_pairs(&inbox.take("pair"))?;
    (piece.dataset.same_if, piece.dataset.surroundings.rivals) = (Vec::new(), Rivals::Unknown);
    let (scored, ids) = piece.score()?;
    let dataset @ Dataset { rows, records, .. } = &scored.dataset;
    let hashes = records.values.hashes();
    for (pair, log_odds) in dataset.candidates.iter().zip(&scored.scores).filter(|(_, log_odds)| log_odds.is_finite()) {
        let ends = [pair.left, pair.right].into_iter().zip(scored.model.identities(*pair)).map(|(record, identity)| {
            let exclusive = records.nodes[record].exclusive.iter().map(|key| hashes[*key as usize]).collect();
            let data: RivalData =
                (identity, records.row(rows, record).ends.clone(), dataset.is_query(record), exclusive);
            json(&data)
        });
        out.send("pair", [ids[pair.left], ids[pair.right], 0], *log_odds, &Vec::from_iter(ends).join(" "));
    }
    Ok(())
}

pub(super) fn score(briefed: &Briefed, inbox: &mut Inbox, out: &mut Outbox) -> Result<()> {
    let (mut piece, pairs) = (briefed.records(&inbox.take("record"))?, inbox.take("pair"));
    piece.add_pairs(pairs.iter().chain(&inbox.take("forbidden")))?;
    piece.add_rivals(inbox)?;
    piece.dataset.same_if =
        pairs.iter().filter(|line| line.c == 1).map(|line| piece.ends(line)).collect::<Result<_>>()?;
    let ((scored, ids), merging) = (piece.score()?, briefed.job.scoring.merging);
    let Dataset { candidates, forbidden, records, rules, .. } = &scored.dataset;
    for (pair, &score) in candidates.iter().zip(&scored.scores) {
        if merging.links(score) {
            out.send("link", [ids[pair.left], ids[pair.right], 0], score, "");
        }
        if pair.left != pair.right {
            out.note.count("scores", score);
            out.note.count("squares", score * score);
        }
    }
    let refused = forbidden.iter().filter(|pair| merging.links(scored.score_of(**pair)));
    for refusal in refused.filter_map(|pair| records.refusal(pair.left, pair.right)) {
        out.note.count(&format!("refused {}", rules.name(refusal, &records.values)), 1.0);
    }
    Ok(())
}
