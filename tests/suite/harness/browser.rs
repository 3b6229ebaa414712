//! A headless Chromium of its own for each test, driven through chromedriver on loopback.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;

use super::server::{find, is_root, require};

/// Ends a wait that would never end. It is not a promise of speed.
const PATIENCE: Duration = Duration::from_secs(120);
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --window-size=1200,900";

pub struct Browser {
    driver: Child,
    port: u16,
    session: String,
    folder: TempDir,
}

impl Browser {
    /// WebDriver's code for the key, for [`Self::press`].
    pub const ENTER: char = '\u{e007}';

    /// Skips the test when a program is missing.
    pub fn start() -> Self {
        require(&["chromium", "chromedriver"]);
        let folder = TempDir::new().unwrap();
        let log = folder.path().join("log");
        let driver = Command::new(find("chromedriver").unwrap())
            .arg("--port=0")
            .envs(["HOME", "TMPDIR"].map(|variable| (variable, folder.path())))
            .stdin(Stdio::null())
            .stdout(fs::File::create(&log).unwrap())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut browser = Self { driver, port: 0, session: String::new(), folder };
        // The driver chooses its port, so no other program can have taken it.
        browser.port = wait_for("chromedriver's port", || {
            fs::read_to_string(&log).ok()?.split_once("successfully on port ")?.1.split_once('.')?.0.parse().ok()
        });

        let mut flags: Vec<String> = FLAGS.split_whitespace().map(String::from).collect();
        flags.push(format!("--user-data-dir={}", browser.folder.path().join("profile").display()));
        flags.extend(is_root().then(|| "--no-sandbox".to_owned()));
        let options = json!({
            "binary": find("chromium").unwrap(),
            "args": flags,
            "prefs": { "download.default_directory": browser.folder.path().join("downloads") },
        });
        let wanted = json!({ "goog:chromeOptions": options, "goog:loggingPrefs": { "browser": "SEVERE" } });
        let session = browser.post("", &json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session = format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    pub fn open(&self, file: &Path) {
        self.post("/url", &json!({ "url": Url::from_file_path(file).unwrap().as_str() }));
    }

    /// The value of a JavaScript expression, or of its promise.
    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", &json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// The text of each element that a CSS selector finds.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = format!("[...document.querySelectorAll({})].map((found) => found.textContent)", json!(selector));
        serde_json::from_value(self.evaluate(&texts)).unwrap()
    }

    pub fn text(&self, selector: &str) -> String {
        self.texts(selector).join(" ")
    }

    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|way| json!({ "type": way, "value": key })));
        let keyboard = json!({ "type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>() });
        self.post("/actions", &json!({ "actions": [keyboard] }));
    }

    pub fn click(&self, selector: &str) {
        let found = self.post("/element", &json!({ "using": "css selector", "value": selector }));
        let id = found.as_object().and_then(|found| found.values().next()?.as_str()).unwrap();
        self.post(&format!("/element/{id}/click"), &json!({}));
    }

    /// Waits for a download of this name, and takes it away so that the name is free again.
    pub fn take_download(&self, name: &str) -> String {
        let path = self.folder.path().join("downloads").join(name);
        let text = wait_for(name, || fs::read_to_string(&path).ok().filter(|text| !text.is_empty()));
        fs::remove_file(path).unwrap();
        text
    }

    /// What the console has shown as errors since the last call.
    pub fn errors(&self) -> Vec<String> {
        let entries = self.post("/se/log", &json!({ "type": "browser" }));
        entries.as_array().unwrap().iter().map(|entry| entry["message"].to_string()).collect()
    }

    fn post(&self, path: &str, body: &Value) -> Value {
        let mut answer = self.request("POST", path, &body.to_string()).unwrap();
        assert!(answer["value"].get("error").is_none(), "{path} {body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }

    fn request(&self, method: &str, path: &str, body: &str) -> io::Result<Value> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let (session, port, length) = (&self.session, self.port, body.len());
        let request = format!(
            "{method} /session{session}{path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\
             Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        stream.write_all(request.as_bytes())?;
        let (mut reader, mut length) = (BufReader::new(stream), 0);
        for line in reader.by_ref().lines() {
            let line = line?.to_lowercase();
            if line.is_empty() {
                break;
            }
            if let Some(value) = line.strip_prefix("content-length:") {
                length = value.trim().parse().map_err(io::Error::other)?;
            }
        }
        Ok(serde_json::from_reader(reader.take(length))?)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Ending the session ends Chromium, which would outlive its driver. What fails here has ended already.
        if !self.session.is_empty() {
            let _ = self.request("DELETE", "", "");
        }
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}

fn wait_for<T>(what: &str, attempt: impl Fn() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
