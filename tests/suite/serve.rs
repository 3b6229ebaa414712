//! `textjoin serve`, over real sockets on loopback. The oracle is `lookup`.

use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::harness::{Browser, Database, Outage, Proxy, Running, Sandbox, Table, USAGE, request};

struct Service(Option<Running>, u16);

impl Drop for Service {
    fn drop(&mut self) {
        self.0.take().map(Running::interrupt);
    }
}

impl Service {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let running = sandbox.start(&format!("serve {arguments} --port 0"));
        let port = running.port();
        Self(Some(running), port)
    }

    fn raw(&self, target: &str, headers: &str, body: &str) -> (u16, String) {
        let host = if headers.contains("Host") { String::new() } else { format!("Host: 127.0.0.1:{}\r\n", self.1) };
        request(self.1, target, &format!("{host}{headers}"), body).unwrap()
    }

    #[track_caller]
    fn json(&self, target: &str, body: &str) -> Value {
        let (status, body) = self.raw(target, "", body);
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }

    fn form(&self, name: &str, value: &Value) -> Value {
        self.json(
            "POST /reconcile",
            &url::form_urlencoded::Serializer::new(String::new()).append_pair(name, &value.to_string()).finish(),
        )
    }
}

const TARN: &str = r#"{"records": [{"name": "TARN FOODS"}]}"#;

fn vendors() -> Table {
    Table::new(["name", "city"], [["Tarn Foods", "Kendal"], ["Tarn Foods", "Hull"], ["<b>Orla</b> Tools", "Galway"]])
        .among_unrelated()
}

fn on_a_file() -> (Sandbox, Service) {
    let sandbox = Sandbox::new();
    sandbox.load("vendors", &vendors());
    let service = Service::start(&sandbox, "vendors.csv --on name --attributes city --unique vendors");
    (sandbox, service)
}

fn it_answers_as_lookup_does_and_follows_a_run(db: &Database) {
    db.load("vendors", &vendors());
    let run =
        || db.store("run vendors --on name --attributes city --into found --incremental").succeeds().stdout().len();
    run();
    let service = Service::start(&db.sandbox, &format!("found --url '{}'", db.url));
    let lines = db.textjoin("lookup found 'Tarn Food' --format jsonl --top 2 --threshold 0");
    let expected = Value::from_iter(lines.stdout().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let found = service
        .json("POST /match", r#"{"records": [{"name": "Tarn Food"}, "Tarn Food", ""], "top": 2, "threshold": 0}"#);
    assert_eq!(found["results"], json!([expected, expected, []]));
    let ids = json!({ "ids": ["2", "'\\"], "properties": [{ "id": "city" }] });
    assert_eq!(
        service.form("extend", &ids)["rows"],
        json!({ "2": { "city": [{ "str": "Hull" }] }, "'\\": { "city": [] } })
    );

    db.execute("INSERT INTO vendors (id, name) VALUES (9, 'Kestrel Marine')");
    run();
    let found = service.json("POST /match", r#"{"records": [{"name": "Kestrel Marine Ltd"}], "explain": true}"#);
    assert!(
        found["results"][0][0]["match_id"] == "9" && found["results"][0][0]["why"][0]["signal"].is_string(),
        "{found}"
    );
}

on_every_database!(it_answers_as_lookup_does_and_follows_a_run);

fn it_outlives_an_outage(db: &Database) {
    db.load("vendors", &vendors());
    db.store("run vendors --on name --into found --work-url sqlite:").succeeds();
    let proxy = Proxy::before(db);
    let service = Service::start(&db.sandbox, &format!("found --url '{}'", proxy.url));
    let statuses = || [service.raw("POST /match", "", TARN).0, service.raw("GET /health", "", "").0];
    proxy.fail(Outage::Closed);
    assert_eq!(statuses(), [503; 2]);
    proxy.recover();
    assert_eq!(statuses(), [200; 2]);
    assert!(
        service.raw("GET /metrics", "", "").1.contains("textjoin_requests_total{route=\"/match\",status=\"503\"} 1\n")
    );
}

on_every_server!(it_outlives_an_outage);

#[test]
fn openrefine_can_reconcile_with_properties_and_preview() {
    let (_sandbox, service) = on_a_file();
    assert_eq!(service.json("GET /reconcile", "")["versions"], json!(["0.2"]));
    let queries = json!({ "a": { "query": "Tarn Food", "properties": [{ "pid": "city", "v": "Hull" }] }, "b": { "query": "Tarn Foods" }, "c": { "query": "b Orla b Tools" } });
    let found = service.form("queries", &queries);
    let best = |query: &str, key: &str| found[query]["result"][0][key].clone();
    assert_eq!(
        [best("a", "id"), best("b", "match"), best("c", "match")],
        [json!("2"), json!(false), json!(true)],
        "{found}"
    );
    assert_eq!(service.json("GET /reconcile/suggest/entity?prefix=Orl", "")["result"][0]["id"], "3");
    assert_eq!(service.json("GET /reconcile/suggest/property?prefix=CI", "")["result"][0]["id"], "city");
    let (_, page) = service.raw("GET /reconcile/preview?id=3", "", "");
    assert!(page.contains("&lt;b&gt;Orla") && page.contains("Galway"), "{page}");
}

#[test]
fn other_sites_wrong_requests_and_those_without_the_token_are_refused() {
    let (sandbox, service) = on_a_file();
    let many = json!({ "records": vec!["Tarn"; 1001] }).to_string();
    for (target, headers, body, status) in [
        ("POST /match", "Origin: http://example.org\r\n", TARN, 403),
        ("POST /match", "Origin: http://127.0.0.1:3333\r\n", TARN, 403),
        ("GET /reconcile", "Origin: http://127.0.0.1:3333\r\n", "", 200),
        ("GET /reconcile", "Origin: null\r\n", "", 403),
        ("GET /reconcile/../columns", "Origin: http://127.0.0.1:3333\r\n", "", 404),
        ("POST /match", "Host: example.org\r\n", TARN, 403),
        ("POST /match", "", &many, 413),
        ("POST /match", "", r#"{"records": [{"town": "Hull"}]}"#, 400),
        ("POST /match", "", r#"{"records": [[]]}"#, 400),
        ("POST /match", "", r#"{"records": ["Tarn"], "top": 4000000000}"#, 400),
        ("GET /match", "", "", 400),
        ("GET /reconcile/preview?id=0", "", "", 404),
    ] {
        assert_eq!(service.raw(target, headers, body).0, status, "{target} {headers}");
    }
    sandbox.textjoin("serve vendors.csv --host 0.0.0.0").fails(USAGE, &["TEXTJOIN_TOKEN"]);
    let running = sandbox.start_with_env("serve vendors.csv --port 0", &[("TEXTJOIN_TOKEN", "sesame")]);
    let port = running.port();
    let guarded = Service(Some(running), port);
    let status = |token: &str| guarded.raw("POST /match", &format!("Authorization: Bearer {token}\r\n"), TARN).0;
    assert_eq!(
        [
            status("sesame"),
            status("sesamo"),
            guarded.raw("GET /metrics", "", "").0,
            guarded.raw("GET /health", "", "").0
        ],
        [200, 401, 401, 200]
    );
}

#[cfg(unix)]
#[test]
fn a_request_that_has_begun_is_finished_after_a_signal() {
    let (_sandbox, mut service) = on_a_file();
    let (running, port) = (service.0.take().unwrap(), service.1);
    let mut stream = std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
    write!(
        stream,
        "POST /match HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        TARN.len()
    )
    .unwrap();
    stream.read_exact(&mut [0; 12]).unwrap();
    let stopping = std::thread::spawn(|| running.interrupt());
    while std::net::TcpStream::connect(("127.0.0.1", port)).is_ok() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    stream.write_all(TARN.as_bytes()).unwrap();
    assert!(std::io::read_to_string(stream).unwrap().contains("\"match_text\":\"Tarn Foods\""));
    assert_eq!(stopping.join().unwrap(), Some(0));
}

#[test]
fn a_record_can_be_tried_on_the_page() {
    let ((_sandbox, service), browser) = (on_a_file(), Browser::chromium());
    browser.visit(&format!("http://127.0.0.1:{}/", service.1).parse().unwrap());
    browser.click("#columns input");
    browser.press(&format!("orla tools{}", Browser::ENTER));
    assert_eq!(browser.texts("td")[1], "<b>Orla</b> Tools");
}
