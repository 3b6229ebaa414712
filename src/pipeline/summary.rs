//! Counts the clusters for the summary, and warns of results that suggest a poor setting.

use std::collections::BTreeMap;

use indicatif::HumanCount;

use super::{Dataset, Scored};
use crate::choice::Choice;
use crate::cluster::Clustering;
use crate::ids::{ClusterId, Id};
use crate::job::Job;
use crate::rules::Divided;
use crate::score::{Candidate, ScoredPair};
use crate::summary::{ClusteringSummary, LargeCluster};

const LARGEST: usize = 3;
/// A cluster with this many different texts, and this share of all texts, is probably a chain of near misses.
const GIANT: (usize, f64) = (100, 0.05);
/// The warning about φ is given if the probe lost at least this many matches, and this share of its matches.
const COSTLY: (usize, f64) = (5, 0.2);

pub(super) fn of_clusters(
    (dataset, divided): (&Dataset, &Divided),
    clustering: &Clustering,
    forbidden: &[ScoredPair],
) -> ClusteringSummary {
    let Dataset { job: Job { scoring, .. }, monitor, rows, records, rules, .. } = dataset;
    let mut sizes = vec![0; clustering.cluster_of_row.iter().max().map_or(0, |last| last.index()) + 1];
    clustering.cluster_of_row.iter().for_each(|cluster| sizes[*cluster] += 1);
    let mut shared: Vec<(ClusterId, u64)> =
        ClusterId::enumerate(sizes.iter().copied()).filter(|(_, size)| *size > 1).collect();
    shared.sort_by_key(|(_, size)| std::cmp::Reverse(*size));

    let describe = |&(cluster, size): &(ClusterId, u64)| {
        let members = rows.rows.iter().zip(&clustering.cluster_of_row).filter(|(_, own)| **own == cluster);
        let mut texts: Vec<_> = members.clone().map(|(row, _)| row.member).collect();
        texts.sort_unstable();
        texts.dedup();
        let text = members.map(|(row, _)| row.text.to_string()).next().unwrap_or_default();
        if texts.len() >= GIANT.0 && texts.len() as f64 >= GIANT.1 * dataset.summary.distinct_texts as f64 {
            monitor.warn(format!(
                "the cluster of {text:?} is a giant of {} different texts, which may be a chain of near misses. \
                 Try a higher --threshold, --linkage complete or --max-cluster-size",
                HumanCount(texts.len() as u64)
            ));
        }
        LargeCluster { rows: size, text }
    };

    let mut refused = BTreeMap::new();
    let direct = forbidden.iter().filter(|pair| scoring.merging.links(pair.score));
    let direct = direct
        .filter_map(|pair| Some((divided.nodes[pair.left.index()].refusal(&divided.nodes[pair.right.index()])?, 1)));
    for (refusal, links) in clustering.refused.clone().into_iter().chain(direct) {
        *refused.entry(rules.name(refusal, &records.values)).or_default() += links;
    }
    ClusteringSummary {
        clusters: sizes.len() as u64 - 1,
        clusters_with_duplicates: shared.len() as u64,
        rows_with_duplicates: shared.iter().map(|(_, size)| size).sum(),
        largest: shared.iter().take(LARGEST).map(describe).collect(),
        refused,
        overrides: rules.overrides.applied().count() as u64,
        overrides_without_row: rules.overrides.missing() as u64,
        rows_without_value: rules.empty_values(rows).into_iter().collect(),
        ..empty_clustering(dataset.job)
    }
}

/// The summary of a job's clusters, before anything is counted.
pub(crate) fn empty_clustering(Job { scoring, .. }: &Job) -> ClusteringSummary {
    let (scorer, linkage) = (scoring.scorer.name(), scoring.merging.linkage.name());
    ClusteringSummary { scorer, threshold: scoring.merging.threshold, linkage, ..Default::default() }
}

/// Warns when many of the probe's matches lie below the user's φ.
pub(super) fn warn_of_phi(scored: &Scored) {
    let Dataset { job, monitor, records, probed, .. } = &scored.dataset;
    let (threshold, phi) = (job.scoring.merging.threshold, job.join.phi.get());
    if !job.scoring.scorer.scorer().reads_records() && threshold < phi - 1e-9 {
        monitor.warn(format!(
            "--threshold {threshold} acts as {phi}, since the score is the cosine. Lower --phi, or drop it"
        ));
    }
    let is_match = |pair: Candidate| {
        records.refusal(pair.left, pair.right).is_none() && job.scoring.merging.links(scored.score_of(pair))
    };
    let matches = probed.iter().filter(|(pair, _)| is_match(*pair));
    let (found, lost): (Vec<&(_, bool)>, Vec<_>) = matches.partition(|(_, is_joined)| *is_joined);
    let share = lost.len() as f64 / (found.len() + lost.len()) as f64;
    if lost.len() >= COSTLY.0 && share >= COSTLY.1 {
        monitor.warn(format!(
            "in a probe of some rows, {:.0}% of the likely matches were no candidates at this --phi. \
             Without --phi, textjoin chooses the candidates itself",
            100.0 * share
        ));
    }
}
