//! Checks scores against worked examples, whose arithmetic is in the comments.

use super::PaperMethod::{Hsm, Msm, Tfidf, Tmwm};
use super::scorer::PaperModel;
use super::*;
use crate::score::Record;
use crate::text::Attributes;

type Row<'a> = (&'a str, &'a [(&'a str, &'a str)]);

fn with_records<T>(rows: &[Row], use_records: impl FnOnce(&mut [Record]) -> T) -> T {
    let own = |row: &Row| -> Attributes { row.1.iter().copied().collect() };
    let attributes: Vec<_> = rows.iter().map(own).collect();
    let mut records: Vec<_> =
        rows.iter().zip(&attributes).map(|(row, attributes)| Record { text: row.0, attributes }).collect();
    use_records(&mut records)
}

/// Checks the score of the first two rows, from both sides and with the rows in both orders.
#[track_caller]
fn check_among(method: PaperMethod, parameters: PaperParameters, rows: &[Row], expected: f64) {
    let (score, others) = with_records(rows, |records| {
        let scorer = PaperModel::prepare(method, records, parameters);
        records.reverse();
        let reversed = PaperModel::prepare(method, records, parameters);
        (scorer.score(0, 1), [scorer.score(1, 0), reversed.score(rows.len() - 2, rows.len() - 1)])
    });
    assert!((score - expected).abs() < 1e-12, "{score}, not {expected}");
    assert_eq!(others, [score; 2]);
}

#[track_caller]
fn check_with(method: PaperMethod, parameters: PaperParameters, a: Row, b: Row, expected: f64) {
    check_among(method, parameters, &[a, b], expected);
}

#[track_caller]
fn check(a: Row, b: Row, expected: f64) {
    check_with(Msm, Msm.parameters(), a, b, expected);
}

#[test]
fn titles_above_alpha_and_equal_titles_score_one() {
    // The cosine is 2 / √(2·3) = 0.82.
    check(("Tarn Foods", &[]), ("TARN foods, Ltd", &[("city", "Oslo")]), 1.0);
    let strict = PaperParameters { alpha: 1.0, beta: 1.0, ..Msm.parameters() };
    check_with(Msm, strict, ("青岚 Café Q8", &[]), ("青岚 CAFE q8", &[]), 1.0);
}

#[test]
fn titles_without_model_words_score_their_name_similarity() {
    // Cosine 1/2. The four pairs of words, of equal weight, have similarities 1, 0, 0 and 1/2.
    let (a, b): (Row, Row) = (("ab cd", &[]), ("ab ce", &[]));
    check(a, b, 0.75 * 0.5 + 0.25 * 0.375);
    check_with(Msm, PaperParameters { beta: 0.5, ..Msm.parameters() }, a, b, 0.0);
}

#[test]
fn matching_model_words_raise_the_similarity() {
    // Cosine 1/2, and one of four pairs of words is equal: 3/4 · 1/2 + 1/4 · 1/4.
    let name = 0.4375;
    check(("ab 4k", &[]), ("cd 4k", &[]), 0.75 + 0.25 * name);
    // Of the three model words, "9k" has no match. It does not conflict with "4k", because both titles have "4k". The
    // pair of "4k" and "9k" adds 1/2 to the sum over the four pairs of words.
    check(("ab 4k", &[]), ("4k 9k", &[]), 0.75 * 2.0 / 3.0 + 0.25 * (name + 0.25 * 0.125));
    // "abc" is approximately "abd". The cosine is 0, and the words are one edit in four apart.
    check(("abc1", &[]), ("abd1", &[]), 0.75 * 0.75 + 0.25 * (0.25 * 0.75));
}

#[test]
fn conflicting_numbers_and_empty_titles_score_zero() {
    check(("tv 720p", &[]), ("tv 1080p", &[]), 0.0);
    check(("--", &[]), ("--", &[]), 0.0);
}

#[test]
fn the_three_parts_combine() {
    let a = &[("Color:", "Red"), ("size", "55in"), ("ports", "hdmi2, usb3")];
    let b = &[("color", "reds"), ("panel", "55in"), ("blank", " ")];
    // One key of two matches. "red" and "reds" share 3 of their 5 and 6 grams. The other values
    // have 3 and 1 model words, and share one.
    let attributes = 0.5 * 6.0 / 11.0 + 0.5 * 2.0 / 4.0;
    check(("tv", a), ("tv", b), 0.35 * attributes + 0.65);
    check(("tv 720p", a), ("tv 1080p", b), attributes);
}

#[test]
fn values_are_weighted_by_the_similarity_of_their_keys() {
    // "color" and "colour" share 5 of their 7 and 8 grams: 2/3. Their values have similarity 1.
    let a: Row = ("", &[("color", "red"), ("size", "s")]);
    let b: Row = ("", &[("colour", "red"), ("size", "m")]);
    let loose = PaperParameters { gamma: 0.6, ..Msm.parameters() };
    check_with(Msm, loose, a, b, (2.0 / 3.0) / (2.0 / 3.0 + 1.0));
    check(a, b, 0.0);
}

#[test]
fn a_repeated_key_matches_its_best_value_once() {
    check(("", &[("tag", "x"), ("tag", "y")]), ("", &[("tag", "y"), ("tag", "w"), ("tag", "x")]), 1.0);
}

#[test]
fn tfidf_is_the_cosine_of_the_weighted_words_of_the_values() {
    // Of four records, "tv" is in all, "red" in two, and "big" and "old" in one: idf 0, ln 2 and 2 ln 2.
    // In units of ln 2 the vectors are (red 2, big 2) and (red 1, old 2).
    let rows: [Row; 4] = [
        ("x", &[("a", "red tv"), ("b", "big, RED")]),
        ("y", &[("c", "old red tv")]),
        ("red", &[("red", "tv")]),
        ("z", &[("a", "tv")]),
    ];
    check_among(Tfidf, Tfidf.parameters(), &rows, 2.0 / (8.0_f64 * 5.0).sqrt());
}

#[test]
fn tfidf_compares_titles_where_a_record_has_no_attributes() {
    // In units of ln 2: (ab 1, cd 2) and (ab 1).
    let rows: [Row; 4] = [("ab cd", &[]), ("ab", &[("k", "v")]), ("ef", &[]), ("gh", &[])];
    check_among(Tfidf, Tfidf.parameters(), &rows, 1.0 / 5.0_f64.sqrt());
}

#[test]
fn tfidf_survives_words_that_every_record_has() {
    let check = |a, b, expected| check_with(Tfidf, Tfidf.parameters(), a, b, expected);
    check(("ab", &[]), ("AB", &[]), 1.0);
    check(("ab", &[("k", "v")]), ("cd", &[("k", "v")]), 1.0);
    check(("ab", &[]), ("ab cd", &[]), 0.0);
    check(("--", &[]), ("--", &[]), 0.0);
}

#[test]
fn tmwm_is_the_title_similarity_alone() {
    let check = |a, b, expected| check_with(Tmwm, Tmwm.parameters(), (a, &[("k", "v")]), (b, &[("k", "v")]), expected);
    check("Tarn Foods", "Tarn Foods Ltd", 1.0);
    check("ab cd", "ab ce", 0.75 * 0.5 + 0.25 * 0.375);
    check("tv 720p", "tv 1080p", 0.0);
}

#[test]
fn hsm_takes_the_titles_verdict_first() {
    // The titles have similarity 0.859375, so their dissimilarity is below 0.24 but not below 0.1.
    let (a, b): (Row, Row) = (("ab 4k", &[("k", "v w")]), ("cd 4k", &[("k", "v x")]));
    check_with(Hsm, Hsm.parameters(), a, b, 1.0);
    let strict = PaperParameters { beta: 0.1, ..Hsm.parameters() };
    check_with(Hsm, strict, a, b, 0.5);
    check_with(Hsm, strict, a, (b.0, &[]), 0.0);
    check_with(Hsm, PaperParameters { beta: 0.0, ..strict }, a, (a.0, &[]), 1.0);
}

#[test]
fn hsm_compares_attributes_by_the_cosine_of_their_words() {
    let a = &[("max screen size", "55 in"), ("color", "red"), ("ports", "hdmi2, usb3")];
    let b = &[("screen size", "55 cm"), ("color", "red"), ("input", "usb3"), ("colour", "tan")];
    // The sizes' keys have cosine 0.82, so two keys of three match. Their values have cosines 1/2
    // and 1, of equal weight. The other values have 2 and 1 model words, and share one.
    check_with(Hsm, Hsm.parameters(), ("ab", a), ("cd", b), 2.0 / 3.0 * 0.75 + 1.0 / 3.0 * 2.0 / 3.0);
}

#[test]
fn cached_scores_are_the_scorers() {
    let rows: [Row; 4] = [
        ("ab cd 4k", &[("color", "red"), ("max screen size", "55in")]),
        ("ab cd 4k tv x", &[("colour", "red"), ("screen size", "55in hd")]),
        ("ab 720p", &[("size", "55in")]),
        ("ab ce 1080p", &[]),
    ];
    let pairs: Vec<_> = (0..4).flat_map(|a| (a..4).map(move |b| (a, b))).collect();
    with_records(&rows, |records| {
        for method in [Tfidf, Tmwm, Hsm, Msm] {
            let cached = CachedScores::new(method, records, &pairs);
            let off_the_grid = PaperParameters { gamma: 0.123, ..method.parameters() };
            assert!((1..=200).contains(&method.grid().len()));
            for parameters in method.grid().into_iter().chain([method.parameters(), off_the_grid]) {
                let scorer = PaperModel::prepare(method, records, parameters);
                let expected: Vec<_> = pairs.iter().map(|&(a, b)| scorer.score(a, b)).collect();
                assert_eq!(cached.scores(parameters), expected, "{method:?} {parameters:?}");
            }
        }
    });
}
