//! Spells the files of `queries/` for one dialect.

use minijinja::{Environment, Value, context};
use serde::Serialize;

use super::Dialect;
use super::scratch::MARK;
use crate::error::{Error, Result};

macro_rules! files {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../queries/", $name, ".sql")))),*]
    };
}

const FILES: &[(&str, &str)] = files!(
    "candidates",
    "census",
    "check",
    "counts",
    "drawn",
    "drawn_lists",
    "floors",
    "members",
    "nearest",
    "nearest_lists",
    "pairs",
    "partnered",
    "partners",
    "pieces",
    "positions",
    "prefix",
    "probes",
    "products",
    "result",
    "row_map",
    "rows",
    "sample",
    "scan",
    "sums",
    "texts",
    "tokens",
    "vectors",
    "vocabulary",
    "weights",
    "spark/run/allow",
    "spark/run/before",
    "spark/run/brief",
    "spark/run/candidates",
    "spark/run/changes",
    "spark/run/cluster",
    "spark/run/common",
    "spark/run/compare",
    "spark/run/components",
    "spark/run/contract",
    "spark/run/count",
    "spark/run/expand",
    "spark/run/ids",
    "spark/run/input",
    "spark/run/lists",
    "spark/run/member_pairs",
    "spark/run/nearest",
    "spark/run/notes",
    "spark/run/ordered",
    "spark/run/output",
    "spark/run/pair_ends",
    "spark/run/read",
    "spark/run/records",
    "spark/run/retired",
    "spark/run/rivals",
    "spark/run/rows",
    "spark/run/sample",
    "spark/run/sampled_rows",
    "spark/run/score",
    "spark/run/shared",
    "spark/run/shares",
    "spark/run/totals",
    "spark/run/weigh"
);
const IMPORT: &str = "{% import 'dialect' as d %}{% if run %}{% import 'spark/run/shared' as s %}{% endif %}";
/// Marks the place in a file at which the driver loads its rows.
const LOAD: &str = "{{ load }}";

/// The ids that one run of a statement takes.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct IdRange {
    pub first: u32,
    pub last: u32,
    /// Only the ids that are multiples of this are taken.
    pub stride: u32,
}

/// One statement of a file, not yet spelled.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Statement(&'static str);

impl Statement {
    /// Whether it is run once for each range of ids.
    pub(crate) fn is_ranged(self) -> bool {
        self.0.contains("in_range") || self.0.contains("{% include")
    }

    pub(crate) fn is_load(self) -> bool {
        self.0.trim() == LOAD
    }
}

/// The templates, with the variables that hold for a whole job.
pub(crate) struct Queries {
    environment: Environment<'static>,
    job: Value,
}

impl Queries {
    pub(crate) fn new(dialect: Dialect, job: Value) -> Result<Self> {
        let mut environment = Environment::new();
        let macros = [
            include_str!("../../queries/dialect.sql"),
            dialect.backend().macros(),
            include_str!("../../queries/shared.sql"),
        ];
        environment.add_template_owned("dialect", macros.concat()).map_err(broken)?;
        for (name, source) in FILES {
            environment.add_template(name, source).map_err(broken)?;
        }
        environment.add_function("index_name", |table: &str| format!("{}_index", bare_name(table)));
        environment.add_function("scratch_mark", |table: &str| format!("{MARK}{}", bare_name(table)));
        Ok(Self { environment, job })
    }

    /// Adds variables, which replace any of the same names.
    pub(crate) fn set(&mut self, variables: Value) {
        self.job = context! { ..variables, ..self.job.clone() };
    }

    /// The name of a file of a run whose rows stay in a distributed database.
    pub(crate) fn of_run(file: &str) -> &'static str {
        FILES
            .iter()
            .map(|(name, _)| *name)
            .find(|name| name.strip_prefix("spark/run/") == Some(file))
            .unwrap_or_default()
    }

    /// The statements of a file. Each ends with a semicolon at the end of a line.
    pub(crate) fn statements(file: &str) -> impl Iterator<Item = Statement> {
        let sources = FILES.iter().filter(move |(name, _)| *name == file);
        sources.flat_map(|(_, source)| source.split(";\n")).map(Statement)
    }

    /// The statement's SQL, which is empty where this dialect or job has no need of it.
    pub(crate) fn spell(&self, statement: Statement, step: &Value, ids: Option<IdRange>) -> Result<String> {
        self.render(statement.0, context! { ids, ..context! { ..step.clone(), ..self.job.clone() } })
    }

    /// The settings for a connection that runs the statements.
    pub(crate) fn settings(&self) -> Result<String> {
        self.render("{{ d.settings() }}", self.job.clone())
    }

    pub(crate) fn needs_positions(&self) -> Result<bool> {
        Ok(!self.render("{{ 'yes' if d.needs_positions }}", self.job.clone())?.is_empty())
    }

    fn render(&self, source: &str, variables: Value) -> Result<String> {
        let sql = self.environment.render_str(&format!("{IMPORT}{source}"), variables);
        Ok(sql.map_err(broken)?.trim().to_owned())
    }
}

fn broken(error: minijinja::Error) -> Error {
    Error::failed(format!("a built-in query is broken; please report this: {error:#}"))
}

/// A scratch table's name without its schema.
fn bare_name(table: &str) -> &str {
    table.rsplit('.').next().unwrap_or(table)
}
