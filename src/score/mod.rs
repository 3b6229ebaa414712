//! Scores pairs of records. A [`Scorer`] fits a [`Model`] to the records, and the model scores a pair and says why.

mod brands;
pub(crate) mod correction;
mod cosine;
pub(crate) mod kinds;
mod paper;
pub(crate) mod plus;
mod schema;
mod scorer;
mod vocabulary;

pub(crate) use brands::Brands;
#[cfg(any(test, feature = "experiments"))]
pub(crate) use paper::CachedScores;
pub(crate) use paper::PaperMethod;
pub use schema::ColumnType;
pub(crate) use schema::{Schema, stated_type};
pub(crate) use scorer::{
    Candidate, ColumnSummary, Fitted, Input, JobSize, Model, ModelSummary, Origin, PaperParameters, Part, Record,
    Rival, Rivals, SavedModel, ScoredPair, Scorer, StoredModel, Tally,
};

macro_rules! scorers {
    ($($variant:ident = $name:literal => $scorer:expr, $help:literal;)+) => {
        crate::choice::choices! {
            /// How a candidate pair is scored.
            ScorerName { $($variant = $name: $help,)+ }
        }

        impl ScorerName {
            pub(crate) fn scorer(self) -> &'static dyn Scorer {
                match self { $(Self::$variant => &$scorer,)+ }
            }
        }
    };
}

scorers! {
    MsmPlus = "msm-plus" => plus::MsmPlus, "One model for people, products and names, trained on many tables and fitted to yours";
    Msm = "msm" => PaperMethod::Msm, "The Multi-component Similarity Method of van Bezu et al., as published";
    Hsm = "hsm" => PaperMethod::Hsm, "That paper's Hybrid Similarity Method";
    Tmwm = "tmwm" => PaperMethod::Tmwm, "That paper's Title Model Words Method";
    Tfidf = "tfidf" => PaperMethod::Tfidf, "That paper's tf-idf baseline";
    Cosine = "cosine" => cosine::Cosine, "The join's own figure";
}
