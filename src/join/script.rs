//! `textjoin sql`: the plan's steps as a script for the database's own client.

use minijinja::{Value, context};

use super::copy;
use super::plan::{Plan, Shape};
use crate::db::{Dialect, Queries, ScratchNames};
use crate::error::{Error, Result};
use crate::job::JoinSettings;
use crate::source::{Layout, Wanted};
use crate::spec::{Location, Source, Spec, parse_table_name};

pub(crate) fn script(spec: &Spec, dialect: Dialect) -> Result<String> {
    let mut settings = JoinSettings::check(spec)?;
    settings.in_database = true;
    if spec.sources.iter().flat_map(|source| &source.keep).any(|column| column == "*") {
        return Err(Error::usage("sql reads no database, so it cannot know what --keep '*' means. Name the columns"));
    }
    let wanted = Wanted::kept_by(&spec.sources);
    let tables: Vec<_> = spec.sources.iter().map(|source| assume_columns(source, &wanted)).collect::<Result<_>>()?;
    let sources = copy::describe(
        dialect,
        spec.sources.iter().zip(&tables).map(|(source, (name, layout))| (source, name, layout)),
    );

    let schema = spec.work_schema.as_deref().filter(|_| !dialect.has_temporary_tables());
    let method = settings.method;
    let plan = Plan::new(dialect, ScratchNames::new(dialect, schema), &settings, &[method], Shape::of(&spec.sources))?;
    let mut steps = plan.copy(sources.clone());
    steps.extend(plan.relations(method)?);
    steps.push(plan.pairs(method));

    let kept: Vec<Value> = (wanted.kept_pair_names().into_iter().enumerate())
        .map(|(index, name)| {
            let cells: Vec<_> = tables.iter().map(|(_, layout)| layout.value_column(index / 2)).collect();
            context! { cells, name => dialect.quote(&name), row => ["l", "r"][index % 2] }
        })
        .collect();
    let result = context! { kept, ..sources };
    let files = steps.iter().map(|step| (step.file, &step.variables)).chain([("result", &result)]);

    let sample = method.sample().map_or_else(String::new, |sample| format!(", S = {}", sample.0));
    let top = settings.top.map_or_else(String::new, |top| format!(", top {}", top.k));
    let mut script = format!(
        "-- A tf-idf cosine join by textjoin: {}, {}, phi = {}{top}{sample}.\n\
         -- It only reads your tables. Its own are called {} and are dropped at the end.\n\n{};\n",
        method.name(),
        settings.tokens,
        settings.phi.get(),
        plan.table("*"),
        plan.queries.settings()?,
    );
    for (file, variables) in files {
        script.push('\n');
        for statement in Queries::statements(file).filter(|statement| !statement.is_load()) {
            let sql = plan.queries.spell(statement, variables, None)?;
            if !sql.is_empty() {
                script.extend([&sql, ";\n"]);
            }
        }
    }
    script.push('\n');
    for table in steps.iter().filter_map(|step| step.creates.as_deref()) {
        script.extend(["DROP TABLE ", table, ";\n"]);
    }
    Ok(script)
}

/// Assumes that the table has the columns that the job names, because `sql` does not connect.
fn assume_columns(source: &Source, wanted: &Wanted) -> Result<(crate::db::TableName, Layout)> {
    let Location::Table { name, .. } = &source.location else {
        return Err(Error::usage(format!(
            "a script reads tables, and {} is a file. Load it into a table and name that",
            source.name
        )));
    };
    if source.on.is_empty() {
        return Err(Error::usage("`sql` does not connect, so it needs the text's columns. Name them with --on"));
    }
    let is_joined = |name: &String| source.old_names(name).len() > 1;
    if !source.or_on.is_empty() || source.keep.iter().any(is_joined) {
        return Err(Error::usage(
            "a script has no --or-on, and keeps no column that --rename joins. Name a view instead",
        ));
    }
    Ok((parse_table_name(name)?, Layout::new(source, &source.named_columns(&[], "id"), wanted)?))
}
