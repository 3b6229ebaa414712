//! A TCP proxy on loopback in front of a test's database, with which the test takes the network away.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use url::Url;

use super::Database;

#[derive(Clone, Copy)]
pub enum Outage {
    /// Connections are closed, as by a server that restarts.
    Closed,
    /// Connections stay open and carry nothing, as behind a firewall that drops them.
    Silent,
}

/// It closes its connections and stops listening when it is dropped.
pub struct Proxy {
    /// The database's URL by way of the proxy.
    pub url: Url,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    outage: Option<Outage>,
    links: Vec<Arc<Link>>,
    has_ended: bool,
}

/// One client's connection, and the proxy's own to the server if it has made one.
struct Link {
    ends: Vec<TcpStream>,
    is_silent: AtomicBool,
}

impl Proxy {
    pub fn before(db: &Database) -> Self {
        let mut url = Url::parse(&db.url).unwrap();
        let server = url.socket_addrs(|| Some(if url.scheme() == "mysql" { 3306 } else { 5432 })).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let proxy = Self { url, state: Arc::default() };
        let state = proxy.state.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mut state = state.lock().unwrap();
                let link = match state.outage {
                    _ if state.has_ended => return,
                    Some(Outage::Closed) => continue,
                    Some(Outage::Silent) => Arc::new(Link { ends: vec![client], is_silent: true.into() }),
                    None => Link::between(client, TcpStream::connect(&*server).unwrap()),
                };
                state.links.push(link);
            }
        });
        proxy
    }

    /// The connections that exist are lost for good, and new ones until [`Self::recover`].
    pub fn fail(&self, outage: Outage) {
        let mut state = self.state.lock().unwrap();
        state.outage = Some(outage);
        match outage {
            Outage::Closed => state.links.drain(..).for_each(|link| link.close()),
            Outage::Silent => state.links.iter().for_each(|link| link.is_silent.store(true, Ordering::SeqCst)),
        }
    }

    pub fn recover(&self) {
        self.state.lock().unwrap().outage = None;
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.fail(Outage::Closed);
        self.state.lock().unwrap().has_ended = true;
        // This wakes the listener.
        let _ = TcpStream::connect(("127.0.0.1", self.url.port().unwrap()));
    }
}

impl Link {
    fn between(client: TcpStream, server: TcpStream) -> Arc<Self> {
        let link = Arc::new(Self { ends: vec![client, server], is_silent: false.into() });
        for from in 0..2 {
            let link = link.clone();
            thread::spawn(move || link.forward(&link.ends[from], &link.ends[1 - from]));
        }
        link
    }

    fn forward(&self, mut from: &TcpStream, mut to: &TcpStream) {
        let _ = to.set_nodelay(true);
        let mut bytes = [0; 8192];
        while let Ok(count @ 1..) = from.read(&mut bytes) {
            if !self.is_silent.load(Ordering::SeqCst) && to.write_all(&bytes[..count]).is_err() {
                break;
            }
        }
        if !self.is_silent.load(Ordering::SeqCst) {
            self.close();
        }
    }

    fn close(&self) {
        for end in &self.ends {
            let _ = end.shutdown(Shutdown::Both);
        }
    }
}
