//! Random small jobs against the oracle. A tiny alphabet makes ties and repeated tokens common.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::harness::{Pair, Sandbox, Table, assert_same_pairs};
use crate::oracle::{Join, Tokens};

#[derive(Debug)]
struct Job {
    tables: Vec<Table>,
    join: Join,
}

impl Job {
    fn sources(&self) -> Vec<(&str, &Table)> {
        ["c", "a", "b"].into_iter().zip(&self.tables).collect()
    }

    fn run(&self, flags: &str) -> Vec<Pair> {
        let sandbox = Sandbox::new();
        let mut command = format!("join --raw {} {flags}", self.join.flags());
        for (name, table) in self.sources() {
            sandbox.load(name, table);
            command += &format!(" {name}.csv");
        }
        sandbox.textjoin(&command).pairs()
    }
}

fn table() -> impl Strategy<Value = Table> {
    let name = vec(select(&['a', 'a', 'A', 'b', 'c', ' ', '-']), 0..10).prop_map(String::from_iter);
    let region = select(&["n", "N", "s", ""]).prop_map(String::from);
    let rows = vec((name, region).prop_map(<[String; 2]>::from), 0..25);
    rows.prop_map(|rows| Table::new(["name", "region"], rows))
}

prop_compose! {
    fn job()(
        tables in vec(table(), 1..=3),
        tokens in prop_oneof![Just(Tokens::Words), (2..=4_usize).prop_map(Tokens::QGrams)],
        phi in select(&[0.01, 0.2, 0.5, 0.7, 0.8, 0.95, 1.0]),
        dedupe: bool,
        block in select(&[None, Some("region")]),
    ) -> Job {
        let dedupe = dedupe && tables.len() > 1;
        Job { tables, join: Join { tokens, phi, dedupe, block } }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        max_shrink_iters: 200,
        rng_seed: RngSeed::Fixed(2003),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn baseline_and_exact_are_the_definition(job in job()) {
        let expected = job.join.exact(&job.sources());
        for flags in ["--method baseline", "--method exact", ""] {
            assert_same_pairs(&job.run(flags), &expected, flags);
        }
    }

    /// φ lies on the cosine of some pair, where a bound that is too tight would lose it.
    #[test]
    fn the_bounds_lose_no_pair_that_lies_on_phi(mut job in job(), choice: prop::sample::Index) {
        job.join.phi = 0.01;
        let pairs = job.join.exact(&job.sources());
        prop_assume!(!pairs.is_empty());
        job.join.phi = choice.get(&pairs).cosine.min(1.0);
        for flags in ["--method exact", ""] {
            assert_same_pairs(&job.run(flags), &job.join.exact(&job.sources()), flags);
        }
    }

    #[test]
    fn the_floors_lose_none_of_the_nearest(mut job in job(), k in 1..4_usize, has_phi: bool) {
        job.join.phi = if has_phi { job.join.phi } else { 0.0 };
        for flags in [format!("--top {k} --method exact"), format!("--top {k}")] {
            assert_same_pairs(&job.run(&flags), &job.join.nearest(&job.sources(), k), &flags);
        }
    }

    #[test]
    fn estimate_is_figures_2_to_4(job in job(), s in 1..20_u32) {
        let found = job.run(&format!("--method estimate --sample {s}"));
        assert_same_pairs(&found, &job.join.estimate(&job.sources(), s), "estimate");
    }

    #[test]
    fn sampled_has_no_false_pair(job in job(), s in 1..4_u32, seed in 0..1000_u32) {
        let found = job.run(&format!("--sample {s} --seed {seed}"));
        let mut exact = job.join.exact(&job.sources());
        exact.retain(|pair| found.iter().any(|f| f.rows() == pair.rows()));
        assert_same_pairs(&found, &exact, "sampled");
    }
}
