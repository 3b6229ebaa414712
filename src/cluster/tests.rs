use super::*;
use crate::ids::Id;

struct Found {
    cluster_of_row: Vec<u32>,
    refused_exclusive: u64,
    refused_agree: u64,
}

fn single_linkage(nodes: &[Node], links: &[Link]) -> Found {
    let merging = Merging { linkage: Linkage::Single, threshold: 0.0, max_size: u32::MAX };
    let Clustering { cluster_of_row, refused } = cluster(nodes, &[], links, merging, |_, _| None);
    let count =
        |is: fn(&Refusal) -> bool| refused.iter().filter(|(refusal, _)| is(refusal)).map(|(_, links)| links).sum();
    Found {
        cluster_of_row: cluster_of_row.iter().map(|cluster| cluster.0).collect(),
        refused_exclusive: count(|refusal| matches!(refusal, Refusal::Exclusive(_))),
        refused_agree: count(|refusal| matches!(refusal, Refusal::Agree(_))),
    }
}

fn node(rows: impl IntoIterator<Item = u32>, exclusive: &[u32], agree: &[(u32, u32)]) -> Node {
    Node {
        rows: rows.into_iter().map(RowId).collect(),
        constraints: Constraints { exclusive: exclusive.to_vec(), agree: agree.to_vec(), positions: Box::default() }
            .into(),
    }
}

fn link(left: u32, right: u32, score: f64) -> Link {
    Link { left: RecordId(left), right: RecordId(right), score }
}

#[test]
fn one_to_one_gives_the_loser_its_second_choice() {
    // The rows p and q are in one source, and x and y are in the other.
    let nodes = [0, 1, 2, 3].map(|row| node([row], &[row / 2], &[]));
    let found = single_linkage(&nodes, &[link(1, 3, 0.86), link(1, 2, 0.91), link(0, 2, 0.97)]);
    assert_eq!(found.cluster_of_row, [1, 2, 1, 2]);
    assert_eq!((found.refused_exclusive, found.refused_agree), (1, 0));
}

#[test]
fn a_row_without_a_brand_does_not_bridge_two_brands() {
    let nodes = [node([0], &[], &[(0, 7)]), node([1], &[], &[]), node([2], &[], &[(0, 8)])];
    let found = single_linkage(&nodes, &[link(1, 2, 0.9), link(0, 1, 0.9)]);
    assert_eq!(found.cluster_of_row, [1, 1, 2]);
    assert_eq!((found.refused_exclusive, found.refused_agree), (0, 1));
}

const MANY: u32 = 50_000;

#[test]
fn a_large_node_is_one_cluster_only_if_it_matches_itself() {
    let nodes = [node(0..MANY, &[], &[])];
    assert_eq!(single_linkage(&nodes, &[link(0, 0, 1.0)]).cluster_of_row, vec![1; MANY as usize]);
    assert!(single_linkage(&nodes, &[]).cluster_of_row.into_iter().eq(1..=MANY));
}

#[test]
fn large_exclusive_nodes_pair_off_in_order() {
    let mut nodes = vec![node(0..MANY, &[0], &[]), node(MANY..2 * MANY, &[1], &[])];
    let mut links = vec![link(0, 0, 1.0), link(0, 1, 0.9)];
    for row in 0..MANY {
        nodes.push(node([2 * MANY + row], &[2], &[]));
        links.extend([link(0, 2 + row, 0.8), link(1, 2 + row, 0.7)]);
    }
    let expected = (0..3).flat_map(|_| 1..=MANY);
    assert!(single_linkage(&nodes, &links).cluster_of_row.into_iter().eq(expected));
}

/// A brute-force reference: tries every pair of rows of every link, and checks every pair of the two clusters' rows
/// before it merges them.
fn oracle(nodes: &[Node], links: &[Link]) -> (Vec<u32>, u64, u64) {
    let count = nodes.iter().map(|node| node.rows.len() as u32).sum();
    let node_of = |row| nodes.iter().find(|node| node.rows.contains(&RowId(row))).unwrap();
    let exclude = |a: &Node, b: &Node| a.exclusive.iter().any(|key| b.exclusive.contains(key));
    let disagree = |a: &Node, b: &Node| a.agree.iter().any(|x| b.agree.iter().any(|y| x.0 == y.0 && x.1 != y.1));
    let mut links: Vec<_> = links.iter().collect();
    links.sort_by_key(|link| (-(link.score * 100.0) as i64, link.left, link.right));
    // Each row's label is the smallest row of its cluster.
    let mut labels: Vec<u32> = (0..count).collect();
    let mut refused = [0, 0];
    for link in links {
        let mut outcomes = Vec::new();
        for &RowId(l) in &nodes[link.left].rows {
            for &RowId(r) in nodes[link.right].rows.iter().filter(|r| r.0 != l) {
                let (a, b) = (labels[l as usize], labels[r as usize]);
                let members = |label| (0..count).zip(&labels).filter(move |m| *m.1 == label).map(|m| node_of(m.0));
                let any =
                    |rule: &dyn Fn(&Node, &Node) -> bool| a != b && members(a).any(|x| members(b).any(|y| rule(x, y)));
                let broken = [any(&exclude), any(&disagree)].iter().position(|&is| is);
                if broken.is_none() {
                    labels.iter_mut().filter(|label| **label == a.max(b)).for_each(|label| *label = a.min(b));
                }
                outcomes.push(broken);
            }
        }
        if let (Some(&Some(rule)), false) = (outcomes.first(), outcomes.contains(&None)) {
            refused[rule] += 1;
        }
    }
    let number = |&label: &u32| (0..=label).filter(|&row| labels[row as usize] == row).count() as u32;
    (labels.iter().map(number).collect(), refused[0], refused[1])
}

fn random_nodes(rng: &mut fastrand::Rng) -> Vec<Node> {
    let mut rows = vec![Vec::new(); rng.usize(1..9)];
    for row in 0..rng.u32(0..24) {
        let index = rng.usize(..rows.len());
        rows[index].push(RowId(row));
    }
    rows.retain(|rows| !rows.is_empty());
    rows.sort();
    let constrain = |rows: Vec<RowId>| {
        let exclusive = Vec::from_iter((0..5).filter(|_| rng.u8(..5) == 0));
        let agree = Vec::from_iter((0..2).map(|rule| (rule, rng.u32(..8))).filter(|&(_, value)| value < 3));
        node(rows.iter().map(|row| row.0), &exclusive, &agree)
    };
    rows.into_iter().map(constrain).collect()
}

#[test]
fn agrees_with_the_oracle() {
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let nodes = random_nodes(&mut rng);
        let mut links = Vec::new();
        for right in 0..nodes.len() as u32 {
            for left in 0..=right {
                if rng.bool() {
                    links.push(link(left, right, f64::from(rng.u8(1..=4)) / 4.0));
                }
            }
        }
        rng.shuffle(&mut links);
        let found = single_linkage(&nodes, &links);
        let found = (found.cluster_of_row, found.refused_exclusive, found.refused_agree);
        assert_eq!(found, oracle(&nodes, &links), "seed {seed}");
    }
}

/// The textbook method: using a full matrix of scores, repeatedly merges the two most similar clusters that fit within
/// the size limit.
fn textbook(scores: &[Vec<f64>], merging: Merging) -> Vec<ClusterId> {
    let mut clusters: Vec<Vec<usize>> = (0..scores.len()).map(|row| vec![row]).collect();
    loop {
        let pairs = (0..clusters.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let fitting = pairs.filter(|&(a, b)| clusters[a].len() + clusters[b].len() <= merging.max_size as usize);
        let alike = fitting.map(|(a, b)| {
            let all: Vec<f64> = clusters[a].iter().flat_map(|x| clusters[b].iter().map(|y| scores[*x][*y])).collect();
            let figure = match merging.linkage {
                Linkage::Single => all.iter().copied().fold(0.0, f64::max),
                Linkage::Average => all.iter().sum::<f64>() / all.len() as f64,
                Linkage::Complete => all.iter().copied().fold(1.0, f64::min),
            };
            (figure, a, b)
        });
        match alike.max_by(|x, y| x.0.total_cmp(&y.0)) {
            Some((figure, a, b)) if figure >= merging.threshold => {
                let moved = clusters.remove(b);
                clusters[a].extend(moved);
            }
            _ => break,
        }
    }
    (0..scores.len())
        .map(|row| ClusterId::at(clusters.iter().position(|rows| rows.contains(&row)).unwrap() + 1))
        .collect()
}

#[test]
fn every_linkage_is_the_textbooks() {
    for seed in 0..600 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let rows = rng.usize(1..=12);
        let lower: Vec<Vec<f64>> = (0..rows).map(|_| (0..rows).map(|_| rng.f64()).collect()).collect();
        let scores: Vec<Vec<f64>> = (0..rows).map(|a| (0..rows).map(|b| lower[a.max(b)][a.min(b)]).collect()).collect();
        let linkage = [Linkage::Single, Linkage::Average, Linkage::Complete][seed as usize % 3];
        let merging = Merging { linkage, threshold: rng.f64(), max_size: rng.u32(1..=14) };
        let score = |a: u32, b: u32| scores[a as usize][b as usize];
        let pairs = (0..rows as u32).flat_map(|b| (0..b).map(move |a| link(a, b, score(a, b))));
        let links: Vec<Link> = pairs.filter(|link| link.score >= merging.threshold).collect();
        let nodes: Vec<Node> = (0..rows as u32).map(|row| node([row], &[], &[])).collect();
        let found = cluster(&nodes, &[], &links, merging, |a, b| Some(score(a.0, b.0)));
        assert_eq!(found.cluster_of_row, textbook(&scores, merging), "seed {seed}");
    }
}
