//! A comparison level: one way in which two values of a column can agree or differ.

/// One comparison level of a type, with the priors that hold until a table outweighs them.
pub(crate) struct Level {
    /// What `explain` and the report call it.
    pub label: &'static str,
    /// The prior share of matches that are at this level.
    pub m: f64,
    /// The prior share of other pairs that are at this level.
    pub u: f64,
    /// Whether the two are spellings of one value. The chance of that depends on how common the value is.
    pub is_close: bool,
}

/// Declares an enum of levels from best to worst, and `LEVELS`, which describes them. The first level is equality.
macro_rules! levels {
    ($($name:ident: $label:literal, m = $m:literal, u = $u:literal, close = $is_close:literal;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum Agreement {
            $($name,)+
        }

        pub(super) const LEVELS: &[super::Level] =
            &[$(super::Level { label: $label, m: $m, u: $u, is_close: $is_close },)+];
    };
}

pub(super) use levels;
