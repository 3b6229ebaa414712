//! A `lookup` pipe and a `Stored` outlive their connections.

use textjoin::{ErrorKind, Stored};

use crate::harness::{Database, FAILED, Outage, Proxy, Running, Table};

const RECORD: &str = r#"{"name": "TARN FOODS"}"#;

fn stored_behind_a_proxy(db: &Database) -> Proxy {
    db.load("vendors", &Table::of_names(["Tarn Foods", "Orla Tools"]));
    db.store("run vendors --into found --work-url sqlite:").succeeds();
    Proxy::before(db)
}

fn answering_pipe(db: &Database, proxy: &Proxy) -> Running {
    let mut pipe = db.sandbox.start(&format!("lookup found --input - --url '{}'", proxy.url));
    assert_eq!(pipe.exchange(RECORD)["match_id"], "1");
    pipe
}

fn a_pipe_answers_with_errors_while_the_server_is_away(db: &Database) {
    let proxy = stored_behind_a_proxy(db);
    let (mut pipe, mut unlucky) = (answering_pipe(db, &proxy), answering_pipe(db, &proxy));
    proxy.fail(Outage::Closed);
    for line in [2, 3] {
        let answer = pipe.exchange(RECORD);
        let error = answer["error"].as_str().unwrap();
        assert!(answer["line"] == line && error.contains("cannot connect"), "{answer}");
        assert!(proxy.url.password().is_none_or(|password| !error.contains(&format!(":{password}@"))), "{error}");
    }
    assert!(unlucky.exchange(RECORD)["error"].is_string());
    assert_eq!(unlucky.finish(), Some(FAILED));

    proxy.recover();
    assert_eq!(pipe.exchange(RECORD)["match_id"], "1");
    // An outage between two lines goes unnoticed.
    proxy.fail(Outage::Closed);
    proxy.recover();
    assert_eq!(pipe.exchange(RECORD)["match_id"], "1");
    assert_eq!(pipe.finish(), Some(0));
}

fn a_pipe_gives_up_a_silent_connection(db: &Database) {
    let mut proxy = stored_behind_a_proxy(db);
    proxy.url.query_pairs_mut().append_pair("connect_timeout", "4");
    let mut pipe = answering_pipe(db, &proxy);
    proxy.fail(Outage::Silent);
    let answer = pipe.exchange(RECORD);
    assert!(answer["error"].as_str().unwrap().contains("no answer"), "{answer}");
    proxy.recover();
    assert_eq!(pipe.exchange(RECORD)["match_id"], "1");
    assert_eq!(pipe.finish(), Some(0));
}

fn texts_and_explanations_reconnect_too(db: &Database) {
    let proxy = stored_behind_a_proxy(db);
    let mut stored = Stored::open(proxy.url.as_str(), "found").unwrap();
    proxy.fail(Outage::Closed);
    assert_eq!(stored.lookup("Tarn Foods").unwrap_err().kind(), ErrorKind::Failed);
    proxy.recover();
    assert_eq!(stored.lookup("Tarn Foods").unwrap()[0].id, "1");
    proxy.fail(Outage::Closed);
    proxy.recover();
    assert!(!stored.explain("1", "2").unwrap().together);
}

on_every_server!(
    a_pipe_answers_with_errors_while_the_server_is_away,
    a_pipe_gives_up_a_silent_connection,
    texts_and_explanations_reconnect_too,
);
