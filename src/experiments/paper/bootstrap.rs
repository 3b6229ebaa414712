//! Splits the offers into training and evaluation sets.

use std::collections::BTreeMap;

use super::offers::Label;

const BOOTSTRAPS: u64 = 50;

/// The positions of the offers that were drawn at least once, about 63%, and of the rest.
pub(super) struct Bootstrap {
    pub training: Vec<usize>,
    pub evaluation: Vec<usize>,
}

/// The unit that a bootstrap draws.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    /// A product with all its offers. Both sets keep the data's share of offers with a duplicate.
    Product,
    /// One offer. Most offers in an evaluation set lose their duplicates to the training set.
    Offer,
}

pub(super) fn draw(labels: &[Label], unit: Unit) -> Vec<Bootstrap> {
    let strata = strata(labels, unit);
    let bootstrap = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut drawn = vec![false; labels.len()];
        for stratum in &strata {
            for _ in 0..stratum.len() {
                stratum[rng.u32(..stratum.len() as u32) as usize].iter().for_each(|&offer| drawn[offer] = true);
            }
        }
        let (training, evaluation) = (0..labels.len()).partition(|&offer| drawn[offer]);
        Bootstrap { training, evaluation }
    };
    (1..=BOOTSTRAPS).map(bootstrap).collect()
}

/// The offers of each unit, in two strata: the units without a duplicate, and the units with one.
fn strata(labels: &[Label], unit: Unit) -> [Vec<Vec<usize>>; 2] {
    let mut products: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for (offer, label) in labels.iter().enumerate() {
        products.entry(label.product).or_default().push(offer);
    }
    let mut strata = [Vec::new(), Vec::new()];
    for offers in products.into_values() {
        let stratum = &mut strata[usize::from(offers.len() > 1)];
        match unit {
            Unit::Product => stratum.push(offers),
            Unit::Offer => stratum.extend(offers.into_iter().map(|offer| vec![offer])),
        }
    }
    strata
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn about_63_percent_train_and_no_product_is_split() {
        let labels: Vec<_> = (0..900).map(|offer| Label { shop: 1, brand: None, product: offer % 600 }).collect();
        for Bootstrap { training, evaluation } in draw(&labels, Unit::Product) {
            assert!((500..640).contains(&training.len()));
            assert_eq!(training.len() + evaluation.len(), 900);
            assert!((0..300).all(|offer| training.contains(&offer) == training.contains(&(offer + 600))));
        }
    }
}
