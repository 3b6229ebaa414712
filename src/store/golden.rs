//! The table of merged rows of a stored result.

use arrow_schema::DataType;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::target::Target;
use crate::db::{Cell, Column, IdType, KeptType, Role, StoredTables, Url};
use crate::error::Result;
use crate::ids::{ClusterId, RowId};
use crate::job::Job;
use crate::pipeline::Outcome;
use crate::pipeline::golden::{GOLDEN_COLUMNS, Merged, MergedRow, rules_of};
use crate::source::Rows;
use crate::spec::MergeRule;
use crate::typed::{Scalar, UNBOUNDED_DECIMAL};

/// The most digits that every database allows a decimal.
const DIGITS: u8 = 38;

/// The merged rows of all clusters, for which the table has been designed.
pub(super) struct Golden {
    merged: Vec<MergedRow>,
    /// Whether the stored merged rows are those of the stored clusters, so that only the changed ones need writing.
    is_current: bool,
    has_lineage: bool,
}

impl Golden {
    pub(super) fn design(target: &mut Target, outcome: &Outcome, job: &Job) -> Result<Self> {
        let (rows, merged, home) = (&outcome.rows, outcome.merge(&job.rules.merge), &target.into.url);
        let rules = rules_of(rows, &job.rules.merge).into_iter().enumerate();
        let types: Vec<KeptType> = rules.map(|rule| kept_type(rows, &merged, rule, job, home)).collect();
        let cells = |kept: usize| merged.iter().map(move |row| cell(rows, &row.values[kept], kept));
        target.tables.design_golden(&rows.wanted.kept_names(&GOLDEN_COLUMNS), &types, cells)?;
        let has_lineage = target.writes(Role::Lineage);
        let was_written = target.manifest().is_some_and(|old| {
            old.has_golden && (!has_lineage || old.has_lineage && target.tables.found(Role::Lineage).is_some())
        });
        let is_current =
            target.into.is_incremental && was_written && target.has_rows() && target.tables.has_current_golden()?;
        Ok(Self { merged, is_current, has_lineage })
    }

    /// Replaces the merged rows. An incremental run names the stored clusters that it has `redone`, and says of each
    /// row whether it is in one of those that take their place.
    pub(super) fn write(
        &self,
        (tables, ids): (&mut StoredTables, &IdType),
        rows: &Rows,
        redone: Option<&[ClusterId]>,
        is_redone: impl Fn(RowId) -> bool,
    ) -> Result<()> {
        let redone = redone.filter(|_| self.is_current);
        for role in [Role::Golden].into_iter().chain(self.has_lineage.then_some(Role::Lineage)) {
            match redone {
                Some(clusters) => tables.delete(role, "cluster_id", clusters),
                None => tables.clear(role),
            }?;
        }
        let written = || self.merged.iter().filter(|row| redone.is_none() || is_redone(row.canonical));
        if self.has_lineage {
            let names = &rows.wanted.kept_names(&GOLDEN_COLUMNS);
            let line = |(row, kept): (&MergedRow, usize)| {
                let giver = row.values[kept].giver(rows, kept)?;
                let [column, source] = [&names[kept], rows.source_name(giver)].map(|text| Cell::Text(text.to_owned()));
                Some(vec![Cell::Integer(row.cluster.0.into()), column, source, ids.cell(giver.source, &giver.id)])
            };
            tables.load(
                Role::Lineage,
                written().flat_map(|row| (0..names.len()).map(move |kept| (row, kept))).filter_map(line),
            )?;
        }
        let fit = tables.golden_cell();
        let lines = written().map(|row| {
            let values = row.values.iter().enumerate().map(|(kept, value)| fit(kept, cell(rows, value, kept)));
            [Cell::Integer(row.cluster.0.into()), Cell::Integer(row.size as i64)].into_iter().chain(values).collect()
        });
        tables.load(Role::Golden, lines)
    }
}

/// The type that holds these sums of a column. Only a sum of floats is a float.
fn sum_type<'a>(summed: &DataType, sums: impl Iterator<Item = &'a str> + Clone) -> KeptType<'static> {
    let sums = sums.filter(|sum| !sum.is_empty());
    let parts = sums.clone().map(|sum| sum.trim_start_matches('-')).map(|sum| sum.split_once('.').unwrap_or((sum, "")));
    let (whole, places) =
        parts.fold((1, 0), |most, (whole, places)| (whole.len().max(most.0), places.len().max(most.1)));
    match summed {
        _ if *summed == UNBOUNDED_DECIMAL => KeptType::Exact { whole, places },
        _ if summed.is_floating() => KeptType::Of(DataType::Float64),
        _ if summed.is_integer() && sums.clone().all(|sum| sum.parse::<i64>().is_ok()) => KeptType::Of(DataType::Int64),
        DataType::Decimal128(_, scale) | DataType::Decimal256(_, scale)
            if usize::try_from(*scale).is_ok_and(|scale| places <= scale && whole + scale <= DIGITS.into()) =>
        {
            KeptType::Of(DataType::Decimal128(DIGITS, *scale))
        }
        _ => KeptType::Exact { whole, places },
    }
}

/// The type of a column that has these values, which is text if one of them would not survive in a database.
fn storable_type<'a>(data_type: DataType, mut scalars: impl Iterator<Item = Scalar<'a>>) -> DataType {
    // The servers have years from 1 to 9999, and count microseconds.
    let fits = |time: DateTime| time.year() > 0 && time.nanosecond() == 0;
    let survives = |scalar: Scalar| match scalar {
        Scalar::Text(_) => matches!(data_type, DataType::Union(..)),
        Scalar::Date(date) => fits(date.into()),
        Scalar::Time(time) => time.nanosecond() == 0,
        Scalar::DateTime(time) => fits(time),
        Scalar::Instant(instant) => fits(Offset::UTC.to_datetime(instant)),
        _ => true,
    };
    if scalars.all(survives) { data_type } else { DataType::Utf8 }
}

fn scalar<'a>(rows: &'a Rows, value: &'a Merged, kept: usize) -> Scalar<'a> {
    match value {
        Merged::Of(row) => rows.rows[*row].kept_scalar(kept),
        Merged::Sum(sum) => Scalar::Decimal(sum),
        Merged::List(list) => Scalar::Text(list),
        Merged::Empty => Scalar::Null,
    }
}

/// A merged value, with its type and as text.
fn cell<'a>(rows: &'a Rows, value: &'a Merged, kept: usize) -> (Cell, &'a str) {
    let spell = |time: DateTime| Cell::Text(time.strftime("%Y-%m-%d %H:%M:%S%.f").to_string());
    let typed = match scalar(rows, value, kept) {
        Scalar::Null => Cell::Null,
        Scalar::Text(text) | Scalar::Decimal(text) => Cell::Text(text.to_owned()),
        Scalar::Boolean(truth) => Cell::Integer(truth.into()),
        Scalar::Integer(number) => Cell::Integer(number),
        Scalar::Real(number) if number.is_nan() => return (Cell::Real(number), "NaN"),
        Scalar::Real(number) => Cell::Real(number),
        Scalar::Bytes(bytes) => Cell::Bytes(bytes.to_owned()),
        Scalar::Date(date) => Cell::Text(date.to_string()),
        Scalar::Time(time) => Cell::Text(time.to_string()),
        Scalar::DateTime(time) => spell(time),
        Scalar::Instant(instant) => spell(Offset::UTC.to_datetime(instant)),
    };
    (typed, value.text(rows, kept))
}

/// The type for the values that `rule` has given a kept column.
fn kept_type<'a>(
    rows: &'a Rows,
    merged: &[MergedRow],
    (kept, rule): (usize, &MergeRule),
    job: &Job,
    home: &Url,
) -> KeptType<'a> {
    let origins = rows.wanted.kept_columns[kept].iter().zip(&job.sources);
    let origins: Vec<_> = origins.filter_map(|(column, source)| Some((column.as_ref()?, source.url()))).collect();
    let is_alike = |first: &&Column| {
        let is_akin = |url: &Url| url.dialect() == home.dialect();
        // A column that `--rename` has joined has no type of its own.
        let is_joined = |column: &Column| column.declared.is_empty() && !column.has_classes;
        origins
            .iter()
            .all(|(column, url)| column.declared == first.declared && !is_joined(column) && url.is_some_and(is_akin))
    };
    let is_uuid = |column: &Column| {
        column.declared == "uuid"
            || column.field.as_ref().is_some_and(|field| field.extension_type_name() == Some("arrow.uuid"))
    };
    let values = merged.iter().map(|row| &row.values[kept]);
    let own = || storable_type(rows.kept_type(kept), values.clone().map(|value| scalar(rows, value, kept)));
    match (rule, origins.first().map(|(column, _)| *column).filter(is_alike)) {
        (MergeRule::Sum, _) => {
            // The values of a decimal column need not show its scale, and in SQLite they are floats.
            let declared = rows.wanted.kept_field(kept).map(|field| field.data_type().clone());
            let summed = declared.filter(DataType::is_decimal).unwrap_or_else(|| rows.kept_type(kept));
            sum_type(&summed, values.map(|value| value.text(rows, kept)))
        }
        (MergeRule::List, _) => KeptType::Of(DataType::Utf8),
        (_, Some(column)) => {
            KeptType::Like { column, is_here: origins.iter().all(|(_, url)| *url == Some(home)), otherwise: own() }
        }
        _ if origins.iter().all(|(column, _)| is_uuid(column) && !column.has_classes) => KeptType::Uuid,
        _ => KeptType::Of(own()),
    }
}
