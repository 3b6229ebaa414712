//! A headless browser of its own for each test, driven through its WebDriver server on loopback.

use std::fs;
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;

use super::http::{PATIENCE, request};
use super::server::{find, is_root, require};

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

    /// Starts a driver, which chooses its port so that no other program can have taken it, and prints it after `words`.
    fn driver(program: &str, arguments: &[&str], words: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let log = folder.path().join("log");
        let driver = Command::new(find(program).unwrap())
            .args(arguments)
            .envs(["HOME", "TMPDIR"].map(|variable| (variable, folder.path())))
            .stdin(Stdio::null())
            .stdout(fs::File::create(&log).unwrap())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut browser = Self { driver, port: 0, session: String::new(), folder };
        browser.port = wait_for("the driver's port", || {
            fs::read_to_string(&log).ok()?.split_once(words)?.1.split_once(['.', '\n'])?.0.parse().ok()
        });
        browser
    }

    fn with_session(mut self, wanted: &Value) -> Self {
        let session = self.post("", &json!({ "capabilities": { "alwaysMatch": wanted } }));
        self.session = format!("/{}", session["sessionId"].as_str().unwrap());
        self
    }

    /// Skips the test when a program is missing.
    pub fn firefox() -> Self {
        require(&["firefox-esr", "geckodriver"]);
        let browser = Self::driver("geckodriver", &["--port=0", "--websocket-port=0"], "Listening on 127.0.0.1:");
        let options = json!({
            "binary": find("firefox-esr").unwrap().canonicalize().unwrap(),
            "args": ["-headless", "--width=1200", "--height=900"],
            "prefs": { "browser.download.folderList": 2, "browser.download.dir": browser.folder.path().join("downloads") },
        });
        browser.with_session(&json!({ "moz:firefoxOptions": options }))
    }

    /// Skips the test when a program is missing.
    pub fn chromium() -> Self {
        require(&["chromium", "chromedriver"]);
        let browser = Self::driver("chromedriver", &["--port=0"], "successfully on port ");
        let mut flags: Vec<String> = FLAGS.split_whitespace().map(String::from).collect();
        flags.push(format!("--user-data-dir={}", browser.folder.path().join("profile").display()));
        flags.extend(is_root().then(|| "--no-sandbox".to_owned()));
        let options = json!({
            "binary": find("chromium").unwrap(),
            "args": flags,
            "prefs": { "download.default_directory": browser.folder.path().join("downloads") },
        });
        browser.with_session(&json!({ "goog:chromeOptions": options, "goog:loggingPrefs": { "browser": "SEVERE" } }))
    }

    pub fn open(&self, file: &Path) {
        self.visit(&Url::from_file_path(file).unwrap());
    }

    pub fn visit(&self, url: &Url) {
        self.post("/url", &json!({ "url": url.as_str() }));
        self.settle();
    }

    /// Makes the window as narrow as the browser allows.
    pub fn narrow(&self) {
        self.post("/window/rect", &json!({ "width": 390, "height": 850 }));
    }

    /// Waits until the live page has the answers to all of its requests.
    fn settle(&self) {
        wait_for("the page", || (self.evaluate("document.body.classList.contains('is-busy')") == false).then_some(()));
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
        self.settle();
    }

    /// Scrolls to an element, so that no bar covers it, and returns WebDriver's name for it.
    fn reach(&self, selector: &str) -> Value {
        self.evaluate(&format!("document.querySelector({})?.scrollIntoView({{ block: 'center' }})", json!(selector)));
        self.post("/element", &json!({ "using": "css selector", "value": selector }))
    }

    pub fn click(&self, selector: &str) {
        self.click_times(selector, 1);
    }

    /// The mouse stays where it is between the clicks.
    pub fn click_times(&self, selector: &str, times: usize) {
        let to = json!({ "type": "pointerMove", "origin": self.reach(selector), "x": 0, "y": 0 });
        let click = ["pointerDown", "pointerUp"].map(|way| json!({ "type": way, "button": 0 }));
        let actions: Vec<&Value> = [&to].into_iter().chain(click.iter().cycle().take(2 * times)).collect();
        self.post("/actions", &json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": actions }] }));
        self.settle();
    }

    /// Waits for a download of this name, and takes it away so that the name is free again.
    pub fn take_download(&self, name: &str) -> String {
        let path = self.folder.path().join("downloads").join(name);
        let text = wait_for(name, || fs::read_to_string(&path).ok().filter(|text| !text.is_empty()));
        fs::remove_file(path).unwrap();
        text
    }

    /// What Chromium's console has shown as errors since the last call.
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
        let (target, host) =
            (format!("{method} /session{}{path}", self.session), format!("Host: 127.0.0.1:{}\r\n", self.port));
        Ok(serde_json::from_str(&request(self.port, &target, &host, body)?.1)?)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Ending the session ends the browser, which would outlive its driver. What fails here has ended already.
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
