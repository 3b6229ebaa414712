//! Where the candidate pairs come from.

use super::output_check::check_output;
use super::{Dataset, Scope};
use crate::error::Result;
use crate::job::{Job, Phi, Probes, Top};
use crate::join::{Joiner, MemberPair, Search};
use crate::monitor::Monitor;
use crate::rules::Rules;
use crate::summary::Summary;

/// Finds the pairs of similar texts. The stored token index is a further source, in `store`.
pub(crate) trait CandidateSource {
    /// Returns the pairs of the members in scope. It is called again when the scope has grown, and may then leave out
    /// the pairs that it has already returned.
    fn pairs(&mut self, dataset: &mut Dataset, scope: &Scope) -> Result<Vec<MemberPair>>;

    /// For each record, whether it may share a rare blocking key with a row in scope. It is None if any may.
    fn sharing_keys(&mut self, _dataset: &Dataset, _scope: &Scope) -> Result<Option<Vec<bool>>> {
        Ok(None)
    }

    /// The step under which the time for turning these pairs into pairs of records is reported.
    fn step(&self) -> &'static str {
        "candidates"
    }
}

/// Pairs that are known already.
pub(crate) struct GivenPairs(pub Vec<MemberPair>);

impl CandidateSource for GivenPairs {
    fn pairs(&mut self, _: &mut Dataset, _: &Scope) -> Result<Vec<MemberPair>> {
        Ok(std::mem::take(&mut self.0))
    }
}

/// The join of all rows. Any scratch tables are dropped as soon as it has given its pairs.
pub(crate) struct JoinCandidates(Option<Joiner>);

impl JoinCandidates {
    /// Reads the sources, and weighs their texts.
    pub(crate) fn open<'a>(job: &'a Job, monitor: &'a Monitor) -> Result<(Dataset<'a>, Self)> {
        let mut rules = Rules::read(job, monitor)?;
        let (mut join, mut rows, corpus) = Joiner::load(job, &[job.join.method], monitor)?;
        rules.apply_to(&mut rows, monitor)?;
        check_output(job, &rows)?;
        let dataset = Dataset::new(job, (rules, rows, corpus), monitor, |rows, corpus| {
            Ok((join.weigh(rows, corpus, &job.join, monitor)?, Summary::of(rows, corpus, &job.join, join.place())))
        })?;
        Ok((dataset, Self(Some(join))))
    }
}

impl CandidateSource for JoinCandidates {
    fn pairs(&mut self, dataset: &mut Dataset, _: &Scope) -> Result<Vec<MemberPair>> {
        let Some(join) = self.0.take() else { return Ok(Vec::new()) };
        let (settings, exclusive) = (&dataset.job.join, dataset.records.keys_of_members());
        let search = Search::new(&dataset.corpus, &dataset.vectors, settings, Some(&exclusive));
        let pairs = join.pairs(&search, &mut dataset.summary, dataset.monitor)?;
        if settings.probes_below_phi {
            let top = Top { k: 3, phi: Phi::NONE, probes: Probes::EverySource };
            let nearest = dataset.monitor.step(self.step(), || Ok(search.probe_nearest(top)))?;
            let first = |member| dataset.records.of_member.get(member)[0];
            let probed = nearest.iter().map(|pair| {
                let is_found = pairs.binary_search_by_key(&pair.ends(), MemberPair::ends).is_ok();
                (dataset.candidate(first(pair.left), first(pair.right)), is_found)
            });
            dataset.probed = probed.collect();
        }
        Ok(pairs)
    }
}
