//! The page of `textjoin review`, as a reviewer meets it in Chromium and in Firefox.

use crate::harness::{Browser, Review, Sandbox, Table};
use crate::report::firms;

const ENTER: char = Browser::ENTER;

fn open(browser: &Browser) -> (Sandbox, String, Review) {
    let (sandbox, run) = firms();
    let review = Review::start(&sandbox, run.trim_start_matches("run "));
    browser.visit(&review.url);
    (sandbox, run, review)
}

fn a_review_by_keyboard(browser: &Browser) {
    let (sandbox, run, review) = open(browser);
    browser.press(&format!("/braga{ENTER}"));
    browser.press("o");
    assert_eq!(browser.texts("#list .label"), ["6", "5", "7"]);
    browser.press("je");
    assert_eq!(browser.texts(".comparison .value"), ["CAFE ORBITA", "Café Órbita", "Braga", "Porto"]);
    browser.press("xb");
    assert!(browser.text("#notice").starts_with("Split. There is now:"), "{}", browser.text("#notice"));
    assert_eq!(review.duplicates(), ["3 4", "6 7"]);
    browser.press("z");
    assert_eq!(review.duplicates(), ["3 4", "5 6 7"]);

    browser.press("q");
    assert_eq!(browser.texts("#list .label")[..4], ["1", "2", "3", "4"]);
    browser.press("sd");
    assert_eq!(browser.texts("#list [aria-pressed=true]"), ["Same", "Different"]);
    browser.press("v");
    browser.press("u");
    assert_eq!(browser.texts("#list .label"), ["1", "2"]);
    assert_eq!(sandbox.textjoin(&format!("{run} --overrides overrides.csv")).duplicates(), ["1 2", "3 4", "5 6 7"]);
}

fn a_review_by_mouse_on_a_narrow_screen(browser: &Browser) {
    browser.narrow();
    let (sandbox, _, review) = open(browser);
    let fits = || {
        assert_eq!(browser.evaluate("innerWidth <= 500 && document.documentElement.scrollWidth <= innerWidth"), true)
    };
    browser.click("#show-clusters");
    browser.click(".open");
    browser.click("#search");
    browser.press(&format!("kendal{ENTER}"));
    browser.click(".compare");
    fits();
    browser.click_times(".merge", 2);
    assert_eq!(review.duplicates(), ["1 5 6 7", "3 4"]);
    assert!(browser.text("#notice").starts_with("Merged."));

    browser.click("#show-threshold");
    browser.click("#typed-threshold");
    browser.evaluate("document.activeElement.select()");
    browser.press(&format!("0.95{ENTER}"));
    assert!(browser.text("#selection").contains("0 pairs would come together, and 1 would part"));
    assert_eq!(browser.texts("#list .label"), ["3", "4"]);
    fits();
    browser.click("#keep-threshold");
    assert_eq!(sandbox.textjoin("run").duplicates(), ["1 5 6 7"]);
    browser.click("#merged-file");
    assert!(browser.take_download("merged.csv").starts_with("cluster_id,size,city\n"));

    drop(review);
    browser.click("#undo");
    assert!(browser.text("#notice").contains("does not answer"));
}

fn undo_is_of_this_tab_and_outlasts_a_reload(browser: &Browser) {
    let (_sandbox, _, review) = open(browser);
    let (before, first) = (review.duplicates(), browser.texts("#list .label")[..2].to_vec());
    browser.press("p");
    assert_ne!(browser.texts("#list .label")[..2], first);
    browser.press("d");
    let marked = review.duplicates();
    browser.click("#show-threshold");
    browser.click("#typed-threshold");
    browser.evaluate("document.activeElement.select()");
    browser.press(&format!("1{ENTER}"));
    browser.click("#use-threshold");
    assert_ne!(review.duplicates(), marked);
    browser.visit(&review.url);
    browser.press("z");
    assert_eq!(review.duplicates(), marked);
    review.mark("firms:1", "firms:7", false).unwrap();
    browser.press("z");
    assert_eq!((review.duplicates(), browser.text("#tally").starts_with("1 verdict,")), (before, true));
}

fn an_audit_and_the_matches_fit_the_screen(browser: &Browser) {
    let sandbox = Sandbox::new();
    sandbox.load("typed", &Table::new(["first", "last"], [["Anne", "Tresk"], ["Olaf", "Marrow"]]));
    sandbox.load("listed", &Table::new(["given", "family"], [["Ann", "Tresk"], ["Olaf", "Marow"], ["Una", "Tresk"]]));
    let review = Review::start(&sandbox, "typed.csv listed.csv --on first,last --on given,family --emit matches");
    browser.visit(&review.url);
    let fits = || assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
    browser.click(".why");
    assert!(!browser.texts(".comparison .value").contains(&String::new()), "{}", browser.text(".comparison"));
    browser.click(".different");
    assert_eq!(browser.texts("#list [aria-pressed=true]"), ["Leave blank"]);
    fits();
    browser.click("#show-audit");
    assert_eq!(browser.texts("#list .score, #list .reasons"), [""; 0]);
    browser.click(".same");
    browser.click(".findings summary");
    assert!(browser.text(".findings").contains("From 1 answer"));
    fits();
    browser.click(".report");
    assert!(browser.take_download("audit.html").contains("How good is this result?"));
    browser.click("#undo");
    assert!(browser.text("#selection").contains("0 answers"));
}

fn markup_stays_text(browser: &Browser) {
    let markup = "</script><img src=x onerror=\"document.title='ran'\"> &amp;";
    let sandbox = Sandbox::new();
    sandbox.load("<b>odd", &Table::new(["name", "<i>note"], [[markup, "<u>kept"], [markup, "=1+1"]]));
    let review = Review::start(&sandbox, "'<b>odd.csv' --on name");
    browser.visit(&review.url);
    for keys in ["c", "o", "je", "d", "v"] {
        browser.press(keys);
        assert!(browser.texts("#list .text").contains(&markup.to_owned()), "{keys}");
        assert_eq!(browser.texts("img, u, i, h1 b"), [""; 0]);
    }
    assert_eq!(browser.evaluate("document.title"), "<b>odd – textjoin review");
    let loaded =
        "performance.getEntriesByType('resource').filter((entry) => !entry.name.startsWith(location.origin)).length";
    assert_eq!(browser.evaluate(loaded), 0);
    browser.click("#clusters-file");
    assert!(browser.take_download("clusters.csv").contains(",'=1+1\n"));
}

#[test]
fn in_chromium() {
    let browser = Browser::chromium();
    a_review_by_keyboard(&browser);
    markup_stays_text(&browser);
    undo_is_of_this_tab_and_outlasts_a_reload(&browser);
    assert_eq!(browser.errors(), [""; 0]);
    a_review_by_mouse_on_a_narrow_screen(&browser);
    an_audit_and_the_matches_fit_the_screen(&browser);
}

#[test]
fn in_firefox() {
    let browser = Browser::firefox();
    a_review_by_keyboard(&browser);
    markup_stays_text(&browser);
    undo_is_of_this_tab_and_outlasts_a_reload(&browser);
    a_review_by_mouse_on_a_narrow_screen(&browser);
    an_audit_and_the_matches_fit_the_screen(&browser);
}
