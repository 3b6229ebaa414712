//! The options that take one of a few names.

use crate::choice::choices;

choices! {
    /// How the join finds its pairs.
    MethodName {
        Baseline = "baseline": "The paper's Figure 1: exact and slow",
        Exact = "exact": "The same pairs, through a prefix filter",
        Estimate = "estimate": "The paper's Figures 2 to 4: estimated cosines, with false hits and misses",
        Sampled = "sampled": "A sample of the prefix, checked exactly: may miss pairs, never invents one",
    }
}

choices! {
    /// What a text is cut into.
    TokenName {
        Qgrams = "qgrams": "",
        Words = "words": "",
    }
}

choices! {
    /// Which result of a run is wanted.
    Emit {
        Clusters = "clusters": "Every row with its cluster",
        Pairs = "pairs": "The pairs whose score reaches the threshold",
        Matches = "matches": "For each row of the first of two sources, its best match or a blank",
        Candidates = "candidates": "For each of those rows, its --top best rows, however weak",
        Canonical = "canonical": "The canonical row of each cluster: the sources without their duplicates",
        Unmatched = "unmatched": "The rows that found no partner",
        Golden = "golden": "One row for each cluster, merged by --merge",
    }
}

choices! {
    /// What the legal forms of two names, such as "LP" and "Ltd", say about them.
    LegalForms {
        Loose = "loose": "Nothing: names that differ only in them match",
        Strict = "strict": "Two different forms keep two rows apart, and a missing one does not",
    }
}
