//! Runs the tests. Rust's own runner decides what to ignore at compile time, but whether a server or a
//! program is there is known only when a test asks for it.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::RefCell;
use std::process::ExitCode;
use std::{env, panic};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

/// A function marked `#[test]`.
pub struct Test {
    /// Its path, which starts with the name of the crate.
    pub path: &'static str,
    pub run: fn(),
}

inventory::collect!(Test);

/// What `#[test]` expands to.
macro_rules! register_test {
    ($(#[$($attribute:tt)*])* fn $name:ident() $body:block) => {
        $(register_test!(@check $($attribute)*);)*
        $(#[$($attribute)*])*
        fn $name() $body
        inventory::submit! {
            $crate::harness::Test { path: concat!(module_path!(), "::", stringify!($name)), run: $name }
        }
    };
    (@check ignore $($rest:tt)*) => { compile_error!("call harness::skip instead of using #[ignore]"); };
    (@check should_panic $($rest:tt)*) => { compile_error!("the suite's runner has no #[should_panic]"); };
    (@check $($other:tt)*) => {};
}

/// The reason with which [`skip`] unwinds a test.
struct Skipped(String);

/// Ends a test that cannot run on this machine. It is reported as ignored, or as failed under `CI=true`.
pub fn skip(reason: &str) -> ! {
    panic::resume_unwind(Box::new(Skipped(reason.to_owned())))
}

thread_local! {
    /// The panic messages of the test that runs on this thread. It is `None` on a thread that runs no test.
    static PANICS: RefCell<Option<String>> = const { RefCell::new(None) };
}

pub fn run_tests() -> ExitCode {
    let mut tests: Vec<_> =
        inventory::iter::<Test>().map(|test| (test.path.split_once("::").unwrap().1, test.run)).collect();
    tests.sort_by_key(|(name, _)| *name);
    let arguments = arguments(tests.iter().map(|(name, _)| *name));
    keep_panics_for_the_report(arguments.nocapture);
    let in_ci = env::var("CI").is_ok_and(|value| value == "true");
    let trials = tests.into_iter().map(|(name, run)| Trial::ignorable_test(name, move || complete(run, in_ci)));
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}

/// Reads the command line. libtest-mimic takes one filter where Rust's runner takes several, so the filters are
/// applied here, and it is given the exact names to leave out.
fn arguments<'a>(names: impl Iterator<Item = &'a str>) -> Arguments {
    const FLAGS_WITH_VALUES: [&str; 6] = ["--skip", "--test-threads", "--color", "--format", "--logfile", "-Z"];
    let (mut flags, mut filters) = (Vec::<String>::new(), Vec::new());
    for word in env::args() {
        let is_flag = word.starts_with('-') || flags.last().is_none_or(|last| FLAGS_WITH_VALUES.contains(&&**last));
        if is_flag { &mut flags } else { &mut filters }.push(word.replace("--no-capture", "--nocapture"));
    }
    let given = Arguments::from_iter(flags);
    let matches = |name: &str, patterns: &[String]| {
        patterns.iter().any(|pattern| if given.exact { name == pattern } else { name.contains(pattern) })
    };
    let is_chosen = |name: &str| (filters.is_empty() || matches(name, &filters)) && !matches(name, &given.skip);
    Arguments {
        skip: names.filter(|name| !is_chosen(name)).map(String::from).collect(),
        exact: true,
        test_threads: given.test_threads.or_else(|| env::var("RUST_TEST_THREADS").ok()?.parse().ok()),
        ..given
    }
}

/// Shows a test's panic under its name at the end of the run, and not among the lines of the other tests.
fn keep_panics_for_the_report(also_print: bool) {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let in_test = PANICS.with_borrow(Option::is_some);
        if in_test {
            let trace = Backtrace::capture();
            let trace = if trace.status() == BacktraceStatus::Captured { format!("\n{trace}") } else { String::new() };
            let earlier = PANICS.take().unwrap_or_default();
            PANICS.set(Some(format!("{earlier}{panic}{trace}\n")));
        }
        if also_print || !in_test {
            print(panic);
        }
    }));
}

fn complete(test: fn(), in_ci: bool) -> Result<Completion, Failed> {
    let outer = PANICS.replace(Some(String::new()));
    let result = panic::catch_unwind(test);
    let panics = PANICS.replace(outer).unwrap_or_default();
    match result.map_err(|payload| payload.downcast::<Skipped>()) {
        Ok(()) => Ok(Completion::Completed),
        Err(Ok(skipped)) if in_ci => Err(format!("{}, and CI skips nothing", skipped.0).into()),
        Err(Ok(skipped)) => Ok(Completion::ignored_with(skipped.0)),
        Err(Err(_)) => Err(panics.into()),
    }
}

#[test]
fn a_panic_is_a_failure_with_its_place_and_message() {
    let failure = complete(|| panic!("wrong pairs"), false).err().unwrap();
    assert!(failure.message().is_some_and(|text| text.contains("runner.rs") && text.contains("wrong pairs")));
}

/// Runs this binary again, with no server and no programs.
#[test]
fn a_test_that_cannot_run_is_ignored_with_its_reason_and_fails_in_ci() {
    let run = |ci: &str| {
        let mut suite = std::process::Command::new(env::current_exe().unwrap());
        suite.args(["format_1_opens::", "the_exact_script_gives_the_pairs_of_join::sqlite"]);
        suite.args(["--skip", "opens::sqlite", "--skip", "::m", "--test-threads", "1"]);
        let output = suite.env_remove("TEXTJOIN_TEST_POSTGRES_URL").env("PATH", "").env("CI", ci).output().unwrap();
        (output.status.success(), String::from_utf8(output.stdout).unwrap())
    };
    let (passed, report) = run("");
    assert!(passed && report.contains("test result: ok. 0 passed; 0 failed; 2 ignored;"), "{report}");
    assert!(report.contains("ignored (TEXTJOIN_TEST_POSTGRES_URL is not set)"), "{report}");
    assert!(report.contains("ignored (sqlite3 is not installed)"), "{report}");
    let (passed, report) = run("true");
    assert!(!passed && report.contains("0 passed; 2 failed; 0 ignored;"), "{report}");
}
