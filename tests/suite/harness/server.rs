//! A private server, for a test that needs other settings than the shared ones have, or a restart.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::{Database, Engine, skip};

/// Ends a wait that would never end. It is not a promise of speed.
const PATIENCE: Duration = Duration::from_secs(120);

/// Listens on loopback and on a socket in its folder, and ends with the test. Its certificate is for
/// `localhost` and signed by `ca.pem`; `other-ca.pem` signed nothing.
pub struct Server {
    pub engine: Engine,
    pub port: u16,
    command: Vec<String>,
    process: Option<Child>,
    pooler: Option<Child>,
    folder: TempDir,
}

impl Server {
    pub const PASSWORD: &str = "hunter2";

    /// `settings` are options of the server's program. Skips the test when a program is missing.
    pub fn start(engine: Engine, settings: &[&str]) -> Self {
        let needed: &[&str] = match engine {
            Engine::Spark => unreachable!("no test for Spark"),
            Engine::Postgres => &["postgres", "initdb", "pg_ctl", "psql", "openssl"],
            Engine::MySql => &["mysqld", "mysql", "openssl"],
            Engine::MariaDb => &["mariadbd", "mariadb-install-db", "mariadb", "openssl"],
            Engine::Sqlite => panic!("SQLite has no server"),
        };
        require(needed);
        let folder = TempDir::new().unwrap();
        if is_root() {
            succeed(Command::new("chown").arg("nobody").arg(folder.path()));
        }
        let mut server = Self { engine, port: free_port(), command: Vec::new(), process: None, pooler: None, folder };
        server.make_certificates();
        let command = if engine == Engine::Postgres { server.install_postgres() } else { server.install_mysql() };
        server.command = command.split_whitespace().chain(settings.iter().copied()).map(String::from).collect();
        server.launch();
        server
    }

    /// A file in the server's folder.
    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).to_str().unwrap().to_owned()
    }

    /// The administrator's URL.
    pub fn url(&self) -> String {
        let (password, port) = (Self::PASSWORD, self.port);
        match self.engine {
            Engine::Postgres => format!("postgres://postgres:{password}@127.0.0.1:{port}/postgres"),
            _ => format!("mysql://root:{password}@127.0.0.1:{port}/mysql"),
        }
    }

    pub fn database(&self) -> Database {
        Database::on(self.engine, Some(&self.url()))
    }

    /// What the server's own client prints for `sql`, in a new session. `None` if it fails.
    pub fn ask(&self, sql: &str) -> Option<String> {
        let socket = self.path("socket");
        let mut client = match self.engine {
            Engine::Postgres => self.program(&format!("psql -XAt {} -c", self.url())),
            Engine::MySql => self.program(&format!("mysql --no-defaults -N -u root -S {socket} -e")),
            _ => self.program(&format!("mariadb --no-defaults -N -u root -S {socket} -e")),
        };
        let output = client.arg(sql).env("MYSQL_PWD", Self::PASSWORD).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().to_owned())
    }

    /// Waits until `sql` returns a row.
    pub fn await_row(&self, sql: &str) {
        self.wait_until(|| self.ask(sql).is_some_and(|rows| !rows.is_empty()));
    }

    /// Restarts Postgres as an administrator would, ending its sessions.
    pub fn restart(&mut self) {
        succeed(&mut self.program("pg_ctl stop -D data -m fast"));
        self.process.take().unwrap().wait().unwrap();
        self.launch();
    }

    /// Runs a program in the server's folder.
    pub fn run(&self, line: &str) {
        succeed(&mut self.program(line));
    }

    /// Puts PgBouncer with these settings before Postgres, and returns its port. Skips the test when it is missing.
    pub fn start_pooler(&mut self, pool: &str) -> u16 {
        require(&["pgbouncer"]);
        let port = free_port();
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n{pool}\n",
            self.port
        );
        fs::write(self.path("pgbouncer.ini"), settings).unwrap();
        fs::write(self.path("users"), format!("\"postgres\" \"{}\"\n", Self::PASSWORD)).unwrap();
        self.pooler = Some(self.spawn(self.program("pgbouncer pgbouncer.ini")));
        self.wait_until(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
        port
    }

    fn make_certificates(&self) {
        let request = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1";
        for name in ["ca", "other-ca"] {
            succeed(&mut self.program(&format!("{request} -subj /CN={name} -keyout {name}.key -out {name}.pem")));
        }
        succeed(&mut self.program(&format!(
            "{request} -subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
        )));
    }

    /// Makes the data folder, and returns the command that serves it.
    fn install_postgres(&self) -> String {
        fs::write(self.path("password"), Self::PASSWORD).unwrap();
        succeed(&mut self.program(
            "initdb --no-sync -D data -U postgres --pwfile=password -A scram-sha-256 -E UTF8 --locale=C.UTF-8",
        ));
        let (here, port) = (self.path(""), self.port);
        format!(
            "postgres -D data -F -h 127.0.0.1 -p {port} -k {here} \
             --ssl=on --ssl_cert_file={here}server.pem --ssl_key_file={here}server.key"
        )
    }

    fn install_mysql(&self) -> String {
        let (here, port) = (self.path(""), self.port);
        let common = format!("--no-defaults --datadir={here}data --tmpdir={here}");
        let (install, serve) = match self.engine {
            // The X protocol would listen on every interface.
            Engine::MySql => {
                (format!("mysqld {common} --initialize-insecure"), format!("mysqld {common} --mysqlx=OFF"))
            }
            _ => (
                format!("mariadb-install-db {common} --auth-root-authentication-method=normal --skip-test-db"),
                format!("mariadbd {common}"),
            ),
        };
        succeed(&mut self.program(&install));
        let logins = format!(
            "DROP USER IF EXISTS root@'127.0.0.1', root@'::1';\nALTER USER root@localhost IDENTIFIED BY '{}';\n",
            Self::PASSWORD
        );
        fs::write(self.path("init.sql"), logins).unwrap();
        format!(
            "{serve} --bind-address=127.0.0.1 --port={port} --socket={here}socket --init-file={here}init.sql \
             --ssl-ca={here}ca.pem --ssl-cert={here}server.pem --ssl-key={here}server.key"
        )
    }

    fn launch(&mut self) {
        let mut command = self.program(&self.command[0]);
        command.args(&self.command[1..]);
        self.process = Some(self.spawn(command));
        self.await_row("SELECT 1");
    }

    fn spawn(&self, mut command: Command) -> Child {
        let log = fs::File::options().create(true).append(true).open(self.path("log")).unwrap();
        command.stdout(Stdio::null()).stderr(log).spawn().unwrap()
    }

    fn wait_until(&self, ready: impl Fn() -> bool) {
        let start = Instant::now();
        while !ready() {
            assert!(start.elapsed() < PATIENCE, "waited in vain:\n{}", fs::read_to_string(self.path("log")).unwrap());
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// A command in the server's folder. The servers refuse to run as root, so root hands it to `nobody`.
    fn program(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let program = find(words.next().unwrap()).unwrap();
        let mut command = Command::new(&program);
        if is_root() {
            command = Command::new("setpriv");
            command.args(["--reuid=nobody", "--regid=65534", "--clear-groups"]).arg(program);
        }
        command.args(words).current_dir(self.folder.path()).env("HOME", self.folder.path()).stdin(Stdio::null());
        command
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Postgres must end its children. Whatever fails here has ended already.
        if self.engine == Engine::Postgres {
            let _ = self.program("pg_ctl stop -D data -m immediate").output();
        }
        for process in self.pooler.iter_mut().chain(&mut self.process) {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

pub(super) fn is_root() -> bool {
    tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Skips the test unless all these programs are installed.
pub(super) fn require(programs: &[&str]) {
    if let Some(program) = programs.iter().find(|program| find(program).is_none()) {
        skip(&format!("{program} is not installed"));
    }
}

/// Looks on the PATH, and where Debian keeps its servers.
pub(super) fn find(program: &str) -> Option<PathBuf> {
    // MariaDB has a `mysqld` too. Oracle's stands beside its client.
    if program == "mysqld" {
        let client = find("mysql")?.canonicalize().ok().filter(|client| client.ends_with("mysql"))?;
        return Some(client.with_file_name(program)).filter(|path| path.is_file());
    }
    let mut folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    folders.extend(fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|v| v.path().join("bin")));
    folders.push("/usr/sbin".into());
    folders.into_iter().map(|folder| folder.join(program)).find(|path| path.is_file())
}
