//! What `textjoin serve` answers, apart from HTTP itself. `docs/serve.md` lists the routes.

mod reconcile;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;

use crate::error::{Error, Result};
use crate::source::{Fields, Sheet};
use crate::store::{Answer, Lookup, LookupOptions, Query, Reader};

/// The most records of a request, and the most matches of one.
const LIMITS: (usize, u32) = (1_000, 100);
const JSON: &str = "application/json";
const HTML: &str = "text/html; charset=utf-8";

pub(crate) struct Service<'a> {
    pub lookup: &'a mut Lookup,
    pub reader: &'a mut Reader,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MatchRequest<'a> {
    #[serde(borrow)]
    records: Vec<&'a RawValue>,
    top: Option<u32>,
    threshold: Option<f64>,
    #[serde(default)]
    explain: bool,
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str, form: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::usage(format!("a wrong request ({error}). Send {form}")))
}

fn check_size(count: usize) -> Result<()> {
    let refusal =
        || Error::refused(format!("a request may have {} records, and this has {count}. Send several", LIMITS.0));
    if count > LIMITS.0 { Err(refusal()) } else { Ok(()) }
}

impl Service<'_> {
    pub(crate) fn respond(&mut self, url: &str, body: &str) -> Result<Option<(&'static str, String)>> {
        let url = Url::parse(url).map_err(|error| Error::usage(format!("a wrong address: {error}")))?;
        let answer = match url.path() {
            "/" => return Ok(Some((HTML, include_str!("page.html").replace("{{script}}", include_str!("page.js"))))),
            "/openapi.json" => return Ok(Some((JSON, include_str!("openapi.json").to_owned()))),
            "/health" => self.lookup.columns(self.reader).map(|_| json!({ "status": "ok" }))?,
            "/columns" => json!(self.lookup.columns(self.reader)?[1..].concat()),
            "/match" => self.matches(body)?,
            _ => return self.reconcile(&url, body),
        };
        Ok(Some((JSON, answer.to_string())))
    }

    fn answers(&mut self, queries: &[(Query, LookupOptions)]) -> Result<Vec<Answer>> {
        check_size(queries.len())?;
        if queries.iter().any(|(_, options)| !(1..=LIMITS.1).contains(&options.top)) {
            return Err(Error::usage(format!("ask for 1 to {} matches of a record", LIMITS.1)));
        }
        self.lookup.answers(self.reader, queries)
    }

    fn matches(&mut self, body: &str) -> Result<Value> {
        let MatchRequest { records, top, threshold, explain } =
            parse(body, r#"POST /match with {"records": [{"COLUMN": "value"}]}"#)?;
        check_size(records.len())?;
        let options = LookupOptions { top: top.unwrap_or(LookupOptions::default().top), threshold, explains: explain };
        let read = |(place, record): (usize, &&RawValue)| match serde_json::from_str::<String>(record.get()) {
            Ok(text) => Ok((Some(text), Fields::new())),
            Err(_) => Sheet::record_of_json(record.get())
                .map(|fields| (None, fields))
                .map_err(|error| error.within(format!("record {place}"))),
        };
        let records: Vec<(Option<String>, Fields)> = (1..).zip(&records).map(read).collect::<Result<_>>()?;
        let queries =
            records.iter().map(|(text, fields)| (text.as_deref().map_or(Query::Record(fields), Query::Text), options));
        Ok(json!({ "results": Value::from_iter(self.answers(&Vec::from_iter(queries))?.iter().map(Answer::objects)) }))
    }
}
