//! `--in-database`: SQL copies the rows and numbers their texts, and the driver reads the result.

use minijinja::{Value, context};
use rustc_hash::FxHashMap;

use super::engine::Engine;
use crate::db::{Dialect, Selected, TableName, number};
use crate::error::Result;
use crate::source::{Corpus, Layout, Member, OpenTable, RowBuilder, Rows, Wanted};
use crate::spec::Source;
use crate::text::Tokens;

/// The variables of `queries/rows.sql`.
pub(super) fn describe<'a>(
    dialect: Dialect,
    tables: impl Iterator<Item = (&'a Source, &'a TableName, &'a Layout)>,
) -> Value {
    let mut width = 0;
    let describe_one = |(source, name, layout): (&Source, &TableName, &Layout)| {
        let mut cells = layout.selected();
        // Where each cell has its own class, text may be stored as bytes.
        let text_cell = |column: &usize| {
            if !layout.columns[*column].has_classes || layout.key.contains(column) {
                return *column;
            }
            cells.push(Selected::BytesAsText(&layout.columns[*column]));
            cells.len() - 1
        };
        let on: Vec<usize> = layout.text_columns().iter().map(text_cell).collect();
        let id = match layout.key[..] {
            [] => None,
            [column] => Some(column),
            _ => {
                cells.push(Selected::Array(layout.key.iter().map(|column| &layout.columns[*column]).collect()));
                Some(cells.len() - 1)
            }
        };
        width = width.max(cells.len());
        context! {
            id,
            name => dialect.literal(&source.name),
            select => dialect.select(name, &cells, source.filter.as_deref()),
            width => cells.len(),
            key => layout.key,
            on,
            block => layout.block,
        }
    };
    let sources: Vec<Value> = tables.map(describe_one).collect();
    context! { sources, width }
}

pub(super) fn copy(
    engine: &mut Engine,
    sources: &[Source],
    tables: Vec<OpenTable>,
    wanted: Wanted,
    tokens: Tokens,
) -> Result<(Rows, Corpus)> {
    let dialect = engine.connection().dialect();
    let described = describe(dialect, tables.iter().map(|table| (table.source, &table.name, &table.layout)));
    for step in engine.plan.copy(described) {
        engine.build(&step, None)?;
    }
    let [copied, row_map, padded] = ["rows", "row_map", "texts"].map(|relation| engine.plan.table(relation));

    let [before, after] = tokens.padding();
    let mut texts = Vec::new();
    engine.connection().fetch(&format!("SELECT padded FROM {padded} ORDER BY id"), |cells| {
        let text = cells[0].unwrap_or_default();
        texts.push(text[before.len()..text.len() - after.len()].into());
        Ok(())
    })?;
    let mut members = Vec::new();
    let select = format!("SELECT DISTINCT member_id, text_id, source, block FROM {row_map} ORDER BY member_id");
    engine.connection().fetch(&select, |cells| {
        members.push(Member { text: number(cells[1])?, source: number(cells[2])?, block: number(cells[3])? });
        Ok(())
    })?;

    let read_back = (0..).zip(tables).map(|(position, table)| {
        let columns: String = (0..table.layout.selected().len()).map(|column| format!(", r.c{column}")).collect();
        let select = format!(
            "SELECT r.n, m.member_id{columns} FROM {copied} r LEFT JOIN {row_map} m ON m.source = r.source AND m.n = r.n WHERE r.source = {position}"
        );
        let mut rows = RowBuilder::new(&table.layout, position);
        let read = engine.connection().fetch(&select, |cells| {
            let row = rows.push_selected(number(cells[0])?, &cells[2..])?;
            row.member = cells[1].and_then(|member| member.parse().ok());

            Ok(())
        });
        read.map_err(|error| table.reading(error))?;
        let rows = rows.finish();
        table.adopt(rows)
    });
    let rows = Rows::of(sources, read_back, wanted)?;
    let corpus = Corpus::new(texts, members, &rows.rows);
    engine.measure(&corpus, tokens);
    Ok((rows, corpus))
}

/// Whether SQL, which compares the spellings of blocking values, has made the blocks that their meanings make.
pub(super) fn has_same_blocks(rows: &Rows, corpus: &Corpus) -> bool {
    let (mut numbers, mut keys) = (FxHashMap::default(), FxHashMap::default());
    let mut placed = rows.rows.iter().filter_map(|row| Some((row.block.as_deref(), corpus.members[row.member?].block)));
    placed.all(|(key, number)| {
        key.is_some() && *numbers.entry(key).or_insert(number) == number && *keys.entry(number).or_insert(key) == key
    })
}
