//! One request to a server that a test has started on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

/// Ends a wait that would never end. It is not a promise of speed.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);

/// `target` is a method and a path, and each of the `headers` ends its line. Returns the status and the body.
pub fn request(port: u16, target: &str, headers: &str, body: &str) -> io::Result<(u16, String)> {
    let mut stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let own = format!("Content-Type: application/json\r\nContent-Length: {}\r\n", body.len());
    stream.write_all(format!("{target} HTTP/1.1\r\n{headers}{own}\r\n{body}").as_bytes())?;
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().take_while(|line| line.as_ref().is_ok_and(|line| !line.is_empty()));
    let head = head.collect::<io::Result<Vec<_>>>()?.join("\n").to_lowercase();
    let after = |name: &str| head.split_once(name)?.1.split_whitespace().next()?.parse::<u64>().ok();
    let status = after("http/1.1").ok_or_else(|| io::Error::other("no answer"))?;
    Ok((status as u16, io::read_to_string(reader.take(after("content-length:").unwrap_or(0)))?))
}
