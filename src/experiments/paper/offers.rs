//! Reads the offers and their labels.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::score::{Brands, Record};
use crate::text::Attributes;

/// The list of brands is model-written, because the paper does not publish its own.
const BRANDS: &str = include_str!("../../../benches/tv-brands.txt");
/// Every pair of offers is held in memory, and the sweep numbers offers in 16 bits.
const MOST_OFFERS: usize = 5000;

pub(super) struct Offer {
    pub id: u64,
    pub shop: String,
    pub title: String,
    pub attributes: Attributes,
}

/// What clustering and counting need to know of an offer.
#[derive(Clone, Copy)]
pub(super) struct Label {
    /// The shop as a single bit, so that the shops of a cluster form a bit mask.
    pub shop: u32,
    pub brand: Option<u32>,
    pub product: u32,
}

/// The labelled offers, and the label of each.
pub(super) struct Offers {
    pub offers: Vec<Offer>,
    pub labels: Vec<Label>,
}

impl Offer {
    pub(super) fn record(&self) -> Record<'_> {
        Record { text: &self.title, attributes: &self.attributes }
    }
}

impl Label {
    /// The paper's `diffBrand`.
    pub(super) fn differs_in_brand(self, other: Self) -> bool {
        self.brand.zip(other.brand).is_some_and(|(own, other)| own != other)
    }
}

impl Offers {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let (offers_path, truth_path) = (folder.join("offers.jsonl"), folder.join("truth.csv"));
        let products = read_products(&truth_path)?;
        let mut offers = read_offers(&offers_path)?;
        offers.retain(|offer| products.contains_key(&offer.id));
        if !(2..=MOST_OFFERS).contains(&offers.len()) {
            let problem = format!("it labels {} of the offers, and 2 to {MOST_OFFERS} are needed", offers.len());
            return Err(failure(&truth_path, problem));
        }

        let brands = Brands::new(BRANDS.lines());
        let mut shops = FxHashMap::default();
        let label = |offer: &Offer| {
            let shop = 1_u32.checked_shl(number(&mut shops, &offer.shop));
            let shop = shop.ok_or_else(|| failure(&offers_path, format!("more than {} shops", u32::BITS)))?;
            Ok(Label { shop, brand: brands.of(&offer.record()), product: products[&offer.id] })
        };
        let labels = offers.iter().map(label).collect::<Result<_>>()?;
        Ok(Self { offers, labels })
    }
}

fn read_offers(path: &Path) -> Result<Vec<Offer>> {
    #[derive(Deserialize)]
    struct Line {
        id: u64,
        shop: String,
        title: String,
        specs: BTreeMap<Box<str>, Box<str>>,
    }
    let text = std::fs::read_to_string(path).map_err(|error| failure(path, error))?;
    let offer = |line: serde_json::Result<Line>| {
        let Line { id, shop, title, specs } = line.map_err(|error| failure(path, error))?;
        Ok(Offer { id, shop, title, attributes: specs.into_iter().collect() })
    };
    serde_json::Deserializer::from_str(&text).into_iter().map(offer).collect()
}

/// The number of each offer's product, by the offer's id.
fn read_products(path: &Path) -> Result<FxHashMap<u64, u32>> {
    #[derive(Deserialize)]
    struct Line {
        id: u64,
        entity: String,
    }
    let mut numbers = FxHashMap::default();
    let product = |line: csv::Result<Line>| {
        let line = line.map_err(|error| failure(path, error))?;
        Ok((line.id, number(&mut numbers, &line.entity)))
    };
    csv::Reader::from_path(path).map_err(|error| failure(path, error))?.deserialize().map(product).collect()
}

fn number(numbers: &mut FxHashMap<String, u32>, name: &str) -> u32 {
    let next = numbers.len() as u32;
    *numbers.entry(name.to_owned()).or_insert(next)
}

fn failure(path: &Path, problem: impl Display) -> Error {
    Error::failed(format!("{}: {problem}", path.display()))
}
