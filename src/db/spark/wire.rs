//! A session of Spark Connect.
//!
//! This uses the transport of the `apache-spark-connect` crate alone. Its blocking API cannot be stopped, and its
//! reattachable stream takes the server's periodic end of a stream for the end of the result.

use std::sync::Arc;
use std::time::Duration;

use arrow_array::cast::AsArray;
use arrow_array::types::ByteArrayType;
use arrow_array::types::Utf8Type;
use arrow_array::{Array, ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use spark_connect_core::{ChannelBuilder, RetryPolicy, SparkConnectClient, SparkError};
use spark_connect_proto as proto;
use spark_connect_proto::execute_plan_response::ResponseType;
use spark_connect_proto::plan::OpType;
use spark_connect_proto::relation::RelType;
use spark_connect_proto::write_operation::{SaveMode, SaveTable, SaveType, save_table::TableSaveMethod};

use super::Spark;
use crate::db::backend::Backend;
use crate::db::cell::Cell;
use crate::db::url::Url;
use crate::db::wire::{EachRow, Pending, Rows, Wire};
use crate::error::{Error, Result};

/// The size of one upload, which is well under the 128 MB that a message may have.
const LOAD_BYTES: usize = 16 << 20;
const CLOSE_TIMEOUT: Duration = Duration::from_secs(10);

struct Session {
    client: SparkConnectClient,
    /// Marks our statements, since a session that the URL names may run the user's own too.
    tag: String,
    is_borrowed: bool,
}

pub(super) async fn connect(url: &Url) -> Result<Box<dyn Wire>> {
    // The crate's own message would repeat the URL.
    let invalid = |_| Error::usage("the URL is not valid. Percent-encode a ; or = in the value of an option");
    let mut channel = ChannelBuilder::parse(url.secret()).map_err(invalid)?;
    if channel.get("user_agent").is_none() {
        channel.set("user_agent", "textjoin");
    }
    // The server hangs up on a client that answers no pings, and the caller's runtime stands still between calls.
    let own = channel.clone();
    let connecting =
        spark_connect_core::get_runtime().spawn(async move { SparkConnectClient::connect(&own).await.map_err(fault) });
    let mut client = connecting.await.map_err(unreadable)??;
    client.set_retry_policy(RetryPolicy::no_retries());
    let tag = format!("textjoin-{:016x}", fastrand::u64(..));
    let session = Session { client, tag, is_borrowed: channel.get("session_id").is_some() };
    // Otherwise Spark would replace a ${name} in the user's names.
    let mut settings = vec!["SET spark.sql.variable.substitute = false".to_owned()];
    for (option, statement) in [("catalog", "SET CATALOG"), ("schema", "USE")] {
        settings.extend(channel.get(option).map(|name| format!("{statement} {}", Spark.quote(name))));
    }
    for setting in settings {
        session.query(&setting, |_| Ok(())).await?;
    }
    Ok(Box::new(session))
}

impl Wire for Session {
    fn execute<'a>(&'a mut self, sql: &'a str) -> Pending<'a> {
        Box::pin(self.query(sql, |_| Ok(())))
    }

    fn fetch<'a>(&'a mut self, sql: &'a str, each: EachRow<'a>) -> Pending<'a> {
        Box::pin(self.query(sql, each))
    }

    /// No query that is sent to Spark has parameters.
    fn read<'a>(&'a mut self, sql: &'a str, _: &'a [&'a str], each: EachRow<'a>) -> Pending<'a> {
        self.fetch(sql, each)
    }

    fn load<'a>(&'a mut self, table: &'a str, rows: Rows<'a>) -> Pending<'a> {
        Box::pin(self.append(table, rows))
    }

    /// Spark has no transactions, but each statement sees one state of a table.
    fn begin_snapshot(&self) -> Vec<String> {
        Vec::new()
    }

    fn cancels_by_closing(&self) -> bool {
        true
    }

    /// If this fails, the server ends the session after a timeout of its own.
    fn close(self: Box<Self>) -> Pending<'static> {
        Box::pin(async move {
            let release = async {
                let _ = self.client.interrupt_tag(&self.tag).await;
                if !self.is_borrowed {
                    let _ = self.client.release_session().await;
                }
            };
            let _ = tokio::time::timeout(CLOSE_TIMEOUT, release).await;
            Ok(())
        })
    }
}

impl Session {
    /// Runs one statement, and streams its rows as text.
    async fn query(&self, sql: &str, mut each: impl FnMut(&[Option<&str>]) -> Result<()>) -> Result<()> {
        let query = relation(RelType::Sql(proto::Sql { query: sql.to_owned(), ..Default::default() }));
        self.run(OpType::Root(query), |batch| {
            let texts = batch.columns().iter().map(|column| arrow_cast::cast(column, &Utf8Type::DATA_TYPE));
            let texts = texts.collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
            let texts: Vec<&StringArray> = texts.iter().map(AsArray::as_string).collect();
            (0..batch.num_rows()).try_for_each(|row| {
                each(&texts.iter().map(|column| column.is_valid(row).then(|| column.value(row))).collect::<Vec<_>>())
            })
        })
        .await
    }

    /// Appends rows to a scratch table. Only integers and texts are supported, since scratch tables load nothing else.
    async fn append(&self, table: &str, rows: Rows<'_>) -> Result<()> {
        let mut rows = rows.peekable();
        while rows.peek().is_some() {
            let (mut part, mut bytes) = (Vec::new(), 0);
            while let Some(row) = rows.next_if(|_| bytes < LOAD_BYTES) {
                bytes += row.iter().map(|cell| 8 + text(cell).map_or(0, str::len)).sum::<usize>();
                part.push(row);
            }
            let data = Some(encode(&part).map_err(unreadable)?.into());
            let target = SaveTable { table_name: table.to_owned(), save_method: TableSaveMethod::InsertInto.into() };
            let write = proto::WriteOperation {
                input: Some(relation(RelType::LocalRelation(proto::LocalRelation { data, schema: None }))),
                mode: SaveMode::Append.into(),
                save_type: Some(SaveType::Table(target)),
                ..Default::default()
            };
            let command_type = Some(proto::command::CommandType::WriteOperation(write));
            self.run(OpType::Command(proto::Command { command_type }), |_| Ok(())).await?;
        }
        Ok(())
    }

    async fn run(&self, plan: OpType, mut each: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        let user_id = self.client.user_id().unwrap_or_default().to_owned();
        let request = proto::ExecutePlanRequest {
            session_id: self.client.session_id().to_owned(),
            tags: vec![self.tag.clone()],
            user_context: Some(proto::UserContext { user_id, ..Default::default() }),
            plan: Some(proto::Plan { op_type: Some(plan) }),
            ..Default::default()
        };
        let mut responses = self.client.execute_plan(request).await.map_err(fault)?;
        while let Some(response) =
            responses.message().await.map_err(|status| fault(SparkError::from_grpc_status(status)))?
        {
            if let Some(ResponseType::ArrowBatch(batch)) = response.response_type {
                for batch in StreamReader::try_new(&batch.data[..], None).map_err(unreadable)? {
                    each(batch.map_err(unreadable)?)?;
                }
            }
        }
        Ok(())
    }
}

fn relation(kind: RelType) -> proto::Relation {
    proto::Relation { common: None, rel_type: Some(kind) }
}

fn text(cell: &Cell) -> Option<&str> {
    if let Cell::Text(text) = cell { Some(text) } else { None }
}

fn encode(rows: &[Vec<Cell>]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let integer = |cell: &Cell| if let Cell::Integer(number) = cell { Some(*number) } else { None };
    let column = |(place, first): (usize, &Cell)| -> (String, ArrayRef) {
        let (name, cells) = (format!("c{place}"), rows.iter().map(|row| &row[place]));
        match first {
            Cell::Integer(_) => (name, Arc::new(cells.map(integer).collect::<Int64Array>())),
            _ => (name, Arc::new(cells.map(text).collect::<StringArray>())),
        }
    };
    let batch = RecordBatch::try_from_iter(rows[0].iter().enumerate().map(column))?;
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema())?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?)
}

/// Keeps only the first line of an error, after which Spark adds the plan or a stack trace.
fn fault(error: SparkError) -> Error {
    const UNAVAILABLE: i32 = 14;
    let message = if error.message.is_empty() { error.message() } else { error.message.clone() };
    let cause = message.trim().lines().next().unwrap_or_default();
    match error.grpc_code {
        Some(UNAVAILABLE) => Error::failed(format!("{cause}. Check that Spark Connect is up and reachable")),
        _ => Error::failed(cause),
    }
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot exchange rows with Spark: {error}"))
}
