//! `msm-plus` in the experiment. It has no parameters to fit, so it runs on each evaluation set as a user would run it.

use super::Offer;
use crate::error::Result;
use crate::ids::ClusterId;
use crate::spec::{Source, Spec};

/// Returns the cluster number of each offer.
pub(super) fn clusters(offers: &[&Offer]) -> Result<Vec<ClusterId>> {
    let line = |(id, offer): (usize, &&Offer)| {
        let mut specs = serde_json::Map::new();
        for (key, value) in offer.attributes.iter() {
            let values = specs.entry(key).or_insert_with(|| serde_json::json!([]));
            values.as_array_mut().into_iter().for_each(|values| values.push(value.into()));
        }
        [id.to_string(), offer.shop.to_string(), offer.title.to_string(), serde_json::Value::from(specs).to_string()]
    };
    let source = Source::rows("offers", ["id", "shop", "title", "specs"], offers.iter().enumerate().map(line));
    let clusters = Spec::new([source.on(["title"]).attributes(["specs"])]).unique_within("shop").run()?;
    Ok(clusters.iter().map(|row| ClusterId(row.cluster_id as u32)).collect())
}
