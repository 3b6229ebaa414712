//! The steps of a run on Spark, in order.

use indicatif::HumanCount;
use minijinja::context;

use super::brief::Brief;
use super::driver::Driver;
use super::line::Note;
use super::piece::{HAS_TWINS, MAY_BE_SEED};
use super::result::Finished;
use super::storing::Stored;
use crate::choice::Choice;
use crate::db::unsupported;
use crate::error::Result;
use crate::job::Job;
use crate::join::{Remote, SMALL_BLOCK, check_pair_count};
use crate::monitor::Monitor;
use crate::pipeline::check_lines;
use crate::pipeline::empty_clustering;
use crate::rules::{COMMON_TEXT, Rules};
use crate::score::plus::context::{KEPT_PARTNERS, MOST_OF_FAINT};
use crate::spec::{Emit, Spec};
use crate::summary::{AddedNearest, ClusteringSummary, LargeCluster, Pulled, Summary};

/// These are in batches of `--batch-size`: the pairs that one piece scores, the links that one piece divides into components,
/// and the records of the largest component.
const SCORED_PAIRS: u64 = 2;
const DIVIDED_LINKS: u64 = 20;
const LARGEST_COMPONENT: usize = 10;

pub(crate) fn run(spec: &Spec, job: &Job, monitor: &Monitor) -> Result<Finished> {
    let scorer = format!("--scorer {}", job.scoring.scorer.name());
    let needs_one_machine = [
        (job.rules.learns, "--learn"),
        (job.meaning.is_some(), "--meaning"),
        (!job.scoring.scorer.scorer().scores_part_of_rows(), &scorer),
    ];
    if let Some((_, flag)) = needs_one_machine.iter().find(|(is_given, _)| *is_given) {
        return Err(unsupported(&format!("{flag} with --in-database or --into"), "Drop one of the two"));
    }
    let (rules, mut remote) = (Rules::read(job, monitor)?, Remote::open(job, monitor)?);
    let stored = job
        .into
        .as_ref()
        .map(|into| monitor.step("check", || Stored::open(job, into, remote.workspace(), monitor)))
        .transpose()?;
    let brief = Brief::new(spec, job, &rules, (remote.workspace().dialect(), &remote.layouts));
    let mut driver = Driver::new(job, (spec.result_url()?, remote), brief, monitor);
    driver.set(context! { has_twins => HAS_TWINS, may_be_seed => MAY_BE_SEED, kept_partners => KEPT_PARTNERS, small_block => SMALL_BLOCK });

    let census = driver.read()?;
    driver.weigh(&census)?;
    let mut summary = driver.find_candidates(&census)?;
    if spec.max_pairs.is_some() {
        check_pair_count(&job.join, summary.pairs)?;
    }
    let links = driver.score(&census, &mut summary)?;
    driver.divide(links.of("link"))?;
    stored.as_ref().map_or(Ok(()), |stored| stored.read(&mut driver))?;
    let clusters = driver.cluster()?;
    summarise(&driver, [&census, &links, &clusters], &mut summary);
    match stored {
        Some(stored) => summary.stored = Some(monitor.step("store", || stored.write(&mut driver, &clusters))?),
        None => driver.number_clusters(0)?,
    }
    Finished::new(driver, clusters, summary)
}

impl Driver<'_> {
    /// Makes the records, and returns the counts of what they are like.
    fn read(&mut self) -> Result<Note> {
        self.build("read", "input")?;
        let rows = self.remote.count("COUNT(*)", "input")?;
        check_lines(self.job, rows, || self.remote.count("COUNT(CASE WHEN source = 0 THEN 1 END)", "input"))?;
        self.brief.pieces = self.pieces_for(rows);
        self.brief.largest_component = LARGEST_COMPONENT * self.job.join.batch_size;
        self.monitor.step("read", || self.infer_readings())?;
        self.send_brief("read")?;
        self.task("read", "read", self.brief.pieces)?;
        let census = self.task("read", "records", self.brief.pieces)?;
        (self.brief.texts, self.brief.members) = (census.of("texts"), census.of("members") as usize);
        if self.job.scoring.scorer.scorer().reads_other_names() {
            (self.brief.searching, self.brief.with_sounds) =
                (census.of("searching") as usize, census.of("with sounds") > 0);
        }
        Ok(census)
    }

    /// Counts the words, values and tokens of the whole job, and gives each record its own.
    fn weigh(&mut self, census: &Note) -> Result<()> {
        if self.job.scoring.scorer.scorer().learns() {
            self.monitor.step("learn", || self.fit(census, None))?;
        }
        self.send_brief("count")?;
        let postings = self.task("count", "count", self.brief.pieces)?.of("postings");
        self.build("count", "totals")?;
        let common = self.lines("common", context! { limit => self.job.join.batch_size / 2 })?.take("total");
        self.brief.statistics = common.iter().map(|line| (line.a.cast_unsigned(), line.c as u32)).collect();
        self.send_brief("count")?;
        let has_lists = postings + census.of("same_if") + census.of("also_on") > 0;
        if has_lists {
            self.task("candidates", "lists", self.brief.pieces)?;
        }
        self.set(context! { has_lists });
        self.task("count", "weigh", self.brief.pieces).map(drop)
    }

    /// Has SQL join the texts, and adds the other candidates.
    fn find_candidates(&mut self, census: &Note) -> Result<Summary> {
        let (job, pieces) = (self.job, self.brief.pieces);
        self.build("load", "rows")?;
        // The id of every source is now in the first column.
        self.remote.sources = context! { sources => vec![context! { id => 0 }; job.sources.len()] };
        let mut summary = self.remote.join()?;
        let nearest = job.join.added_nearest(self.brief.members);
        summary.added_nearest = nearest.map(|(top, sample)| AddedNearest { top: top.k, sample: sample.0 });
        let has_large = job.scoring.scorer.scorer().reads_records() && census.of("large members") > 0;
        let blocked = job.sources.iter().any(|source| !source.block.is_empty());
        self.set(
            context! { top => nearest.map(|(top, _)| top.k), common_text => has_large.then_some(COMMON_TEXT), blocked },
        );
        if nearest.is_some() {
            self.task("candidates", "nearest", pieces)?;
        }
        self.build("candidates", "member_pairs")?;
        if has_large {
            self.task("candidates", "expand", pieces)?;
        }
        self.set(context! { has_large, candidates => "candidates" });
        self.build("candidates", "candidates")?;
        summary.pairs = self.remote.count("COUNT(*)", "candidates")?;
        summary.candidates = summary.pairs;
        if census.of("bound") > 0 {
            self.task("candidates", "allow", self.pieces_for(summary.pairs / SCORED_PAIRS))?;
            self.set(context! { candidates => "allow" });
        }
        Ok(summary)
    }

    /// Fits the model once, and has the executors find the links.
    fn score(&mut self, census: &Note, summary: &mut Summary) -> Result<Note> {
        let (job, mut pairs, mut sampled) = (self.job, summary.pairs, 0);
        if job.scoring.scorer.scorer().learns() {
            let pair_ends = self.counts("pair_ends")?;
            (summary.model, sampled) = self.monitor.step("learn", || self.fit(census, Some(pair_ends)))?;
            self.send_brief("learn")?;
            let likely = self.task("score", "compare", self.pieces_for(pairs / SCORED_PAIRS))?.of("pair");
            self.build("score", "rivals")?;
            let skips_faint = !job.scoring.merging.links(MOST_OF_FAINT);
            let has_claims = census.of("exclusive") > 0 && (census.of("is lookup") == 0 || job.join.within_sources);
            self.set(context! { has_rivals => true, has_claims, skips_faint });
            pairs = if skips_faint && census.of("bound") + census.of("same_if") == 0 { likely } else { pairs };
        }
        summary.pulled = Some(Pulled { rows: sampled as u64, batches: self.brief.pieces.cast_unsigned() });
        self.task("score", "score", self.pieces_for(pairs / SCORED_PAIRS))
    }

    /// Finds the connected components of the links.
    fn divide(&mut self, links: u64) -> Result<()> {
        let is_large = links > DIVIDED_LINKS * self.job.join.batch_size as u64;
        for round in (1..).take_while(|_| is_large) {
            let contracted = format!("contracted_{round}");
            self.set(context! { round });
            self.build_as("components", &contracted, "contract")?;
            self.set(context! { contracted => &contracted });
            if self.remote.count("COUNT_IF(x <> y)", &contracted)? == 0 {
                break;
            }
        }
        let pieces = if is_large { self.pieces_for(links / DIVIDED_LINKS) } else { 1 };
        if let cut @ 1.. = self.task("components", "components", pieces)?.of("cut") {
            self.monitor.warn(format!(
                "the links connect more than {} records, which is too many for one executor, so the weakest {} of them were cut. \
                 Raise --threshold, or --batch-size to a tenth of the records that must stay together",
                HumanCount(self.brief.largest_component as u64),
                HumanCount(cut)
            ));
        }
        Ok(())
    }

    fn cluster(&mut self) -> Result<Note> {
        let job = self.job;
        let has_halo = job.emit == Emit::Matches || job.shows_scores || !job.scoring.scorer.scorer().learns();
        // Of a record's equal rows, the halo needs one more than a query lists.
        self.set(context! { halo => has_halo.then(|| job.listing.map_or(1, |(top, _)| top)) });
        self.task("cluster", "cluster", self.brief.pieces)
    }
}

fn summarise(
    Driver { job, brief, monitor, .. }: &Driver,
    [census, links, clusters]: [&Note; 3],
    summary: &mut Summary,
) {
    (summary.commonest_texts, summary.rows_oversized) = (census.largest.clone(), census.of("oversized"));
    summary.rows_without_text -= summary.rows_oversized;
    if let Some(model) = &mut summary.model {
        let [scores, squares] = ["scores", "squares"].map(|name| links.counts.get(name).copied().unwrap_or(0.0));
        (model.expected_matches, model.separation) = (links.of("scores"), squares / scores.max(f64::MIN_POSITIVE));
        model.doubt.iter().for_each(|doubt| monitor.warn(doubt));
    }
    let mut counts = ClusteringSummary {
        links: clusters.of("links"),
        matched_rows: (job.emit == Emit::Matches).then(|| clusters.of("matched")),
        clusters: clusters.of("head"),
        clusters_with_duplicates: clusters.of("with duplicates"),
        rows_with_duplicates: clusters.of("rows with duplicates"),
        largest: clusters.largest.iter().map(|(text, rows)| LargeCluster { rows: *rows, text: text.clone() }).collect(),
        overrides: clusters.of("overrides"),
        overrides_without_row: brief.verdicts().count() as u64 - clusters.of("overrides"),
        rows_without_value: census.all_of("without ").collect(),
        ..empty_clustering(job)
    };
    for (rule, refused) in links.all_of("refused ").chain(clusters.all_of("refused ")) {
        *counts.refused.entry(rule).or_default() += refused;
    }
    if counts.overrides_without_row > 0 {
        let missing = HumanCount(counts.overrides_without_row);
        monitor.warn(format!("{missing} override(s) name a row that the sources lack. They apply once it is there"));
    }
    summary.clustering = Some(counts);
}
