//! A role on a server that may only read.

use url::Url;

use super::{Database, Engine};

/// A login of its own for one test, which may read some tables and nothing else.
pub struct Reader<'a> {
    db: &'a Database,
    pub url: Url,
    /// As GRANT names it.
    pub role: String,
}

impl<'a> Reader<'a> {
    pub fn create(db: &'a Database, tables: &[&str]) -> Self {
        let name = &db.name;
        let role = if db.engine == Engine::Postgres { name.clone() } else { format!("{name}@localhost") };
        let password = if db.engine == Engine::Postgres { "PASSWORD" } else { "IDENTIFIED BY" };
        db.execute(&format!("CREATE USER {role} {password} 'reader'"));
        for table in tables {
            db.execute(&format!("GRANT SELECT ON {table} TO {role}"));
        }
        if db.engine == Engine::Postgres {
            // Before Postgres 15 every role has this right.
            db.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC");
        }
        let mut url = Url::parse(&db.url).unwrap();
        url.set_username(name).and(url.set_password(Some("reader"))).unwrap();
        Self { db, url, role }
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        if self.db.engine == Engine::Postgres {
            self.db.strings(&format!("DROP OWNED BY {}", self.role));
        } else {
            self.db.strings(&format!("DROP DATABASE IF EXISTS \"{} w.s\"", self.db.name));
        }
        self.db.strings(&format!("DROP USER {}", self.role));
    }
}
