//! A command that keeps running while a test talks to it: `lookup` on a pipe, or `review`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use super::Sandbox;
use super::http::{PATIENCE, request};

/// It is killed when it is dropped.
pub struct Running {
    child: Child,
    lines: Mutex<mpsc::Receiver<String>>,
}

impl Running {
    pub(super) fn of(command: &mut Command) -> Self {
        let mut child = command.arg("--quiet").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines: lines.into() }
    }

    fn read_line(&self) -> String {
        self.lines.lock().unwrap().recv_timeout(PATIENCE).expect("a line of output")
    }

    /// Writes one line, and waits for one line of JSON.
    pub fn exchange(&mut self, line: impl AsRef<[u8]>) -> Value {
        self.child.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
        serde_json::from_str(&self.read_line()).unwrap()
    }

    /// Ends its input, and returns the exit status.
    pub fn finish(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }

    /// The port of the address that it prints.
    pub fn port(&self) -> u16 {
        self.read_line().parse::<url::Url>().unwrap().port().unwrap()
    }

    /// Sends what Ctrl-C sends, and returns the exit status.
    pub fn interrupt(mut self) -> Option<i32> {
        let _input = self.child.stdin.take();
        assert!(Command::new("kill").args(["-INT", &self.child.id().to_string()]).status().unwrap().success());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// `textjoin review`, and the requests that its page makes.
pub struct Review {
    pub running: Running,
    pub url: url::Url,
}

impl Review {
    pub fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let running = sandbox.start(&format!("review {arguments}"));
        Self { url: running.read_line().parse().unwrap(), running }
    }

    /// A request with exactly this target and these headers.
    pub fn raw(&self, target: &str, headers: &str, body: &str) -> (u16, String) {
        request(self.url.port().unwrap(), target, headers, body).unwrap()
    }

    /// A request as the page makes it. Its body is an error unless the status is 200.
    pub fn fetch(&self, target: &str, body: &str) -> Result<String, String> {
        let target = format!("{target}?{}", self.url.query().unwrap());
        let (status, body) = self.raw(&target, &format!("Host: {}\r\n", self.url.authority()), body);
        if status == 200 { Ok(body) } else { Err(body) }
    }

    pub fn try_ask(&self, request: &Value) -> Result<Value, String> {
        Ok(serde_json::from_str::<Value>(&self.fetch("POST /ask", &request.to_string())?).unwrap()["answer"].take())
    }

    #[track_caller]
    pub fn ask(&self, request: &Value) -> Value {
        self.try_ask(request).unwrap()
    }

    /// Gives a verdict on two rows, each as `source:id`, or with None takes it back.
    pub fn mark(&self, left: &str, right: &str, is_same: impl Into<Option<bool>>) -> Result<Value, String> {
        let [left, right] = [left, right].map(|row| row.split_once(':').unwrap());
        self.try_ask(&json!({ "ask": "mark", "marks": [{ "left": left, "right": right, "is_same": is_same.into() }] }))
    }

    /// The ids of each cluster of several rows in the download, as [`super::Outcome::duplicates`] lists them.
    pub fn duplicates(&self) -> Vec<String> {
        let file = self.fetch("GET /clusters.csv", "").unwrap();
        let rows: Vec<csv::StringRecord> =
            csv::Reader::from_reader(file.as_bytes()).records().map(Result::unwrap).collect();
        let mut clusters: Vec<_> = rows.chunk_by(|a, b| a[0] == b[0]).filter(|rows| rows.len() > 1).collect();
        clusters.sort_by_key(|rows| (&rows[0][1], rows[0][2].parse::<i64>().ok()));
        clusters.iter().map(|rows| rows.iter().map(|row| &row[2]).collect::<Vec<_>>().join(" ")).collect()
    }
}
