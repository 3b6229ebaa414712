//! The Reconciliation Service API 0.2, which OpenRefine speaks. An entity is a stored row, and a property is a column.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use super::{HTML, JSON, Service, check_size, parse};
use crate::error::{Error, Result};
use crate::source::Fields;
use crate::store::{Answer, LookupOptions, Query};

const TYPE: &str = "row";
const PREVIEW: &str = "<!DOCTYPE html><meta charset=\"utf-8\"><title>{{ id }}</title><table style=\"font: 13px system-ui\">\
    {% for name, value in fields %}<tr><th align=\"left\">{{ name }}</th><td>{{ value }}</td></tr>{% endfor %}</table>";

#[derive(Deserialize)]
struct Asked {
    #[serde(default)]
    query: String,
    limit: Option<u32>,
    #[serde(default)]
    properties: Vec<Given>,
}

#[derive(Deserialize)]
struct Given {
    pid: String,
    v: Value,
}

#[derive(Deserialize)]
struct Extension {
    ids: Vec<String>,
    properties: Vec<Wanted>,
}

#[derive(Deserialize)]
struct Wanted {
    id: String,
}

fn named(id: &str) -> Value {
    json!({ "id": id, "name": id })
}

/// A property's value may be a text, a number, an entity or a list of those.
fn spelled(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(values) => Vec::from_iter(values.iter().map(spelled)).join(" | "),
        Value::Object(entity) => entity.get("name").or(entity.get("id")).map(spelled).unwrap_or_default(),
        other => other.to_string(),
    }
}

fn entity_id(sources: &[String], source: &str, id: &str) -> String {
    if sources.len() > 1 { format!("{source}:{id}") } else { id.to_owned() }
}

/// The first is a sure match if no row of another cluster reaches the threshold too.
fn candidates(sources: &[String], answer: &Answer) -> Value {
    let each = answer.matches.iter().enumerate().map(|(place, found)| {
        let has_rival = answer.matches.iter().any(|other| other.is_link && other.cluster_id != found.cluster_id);
        let (id, is_sure) = (entity_id(sources, &found.source, &found.id), place == 0 && found.is_link && !has_rival);
        json!({ "id": id, "name": found.text, "type": [named(TYPE)], "score": (found.score * 1e4).round() / 1e2, "match": is_sure })
    });
    json!({ "result": Value::from_iter(each) })
}

fn manifest(url: &Url, sources: &[String]) -> Value {
    let base = format!("{}/reconcile", url.origin().ascii_serialization());
    let service = |path: &str| json!({ "service_url": base, "service_path": path });
    let preview = format!("{base}/preview?id={{{{id}}}}");
    json!({
        "versions": ["0.2"],
        "name": format!("{} (textjoin)", sources.join(", ")),
        "identifierSpace": format!("{base}/preview?id="),
        "schemaSpace": format!("{base}/properties"),
        "defaultTypes": [named(TYPE)],
        "view": { "url": preview },
        "preview": { "url": preview, "width": 400, "height": 200 },
        "suggest": { "entity": service("/suggest/entity"), "property": service("/suggest/property"), "type": service("/suggest/type") },
        "extend": { "propose_properties": service("/properties") },
    })
}

impl Service<'_> {
    pub(super) fn reconcile(&mut self, url: &Url, body: &str) -> Result<Option<(&'static str, String)>> {
        let Some(path) = url.path().trim_end_matches('/').strip_prefix("/reconcile") else { return Ok(None) };
        let form = BTreeMap::from_iter(url.query_pairs().chain(url::form_urlencoded::parse(body.as_bytes())));
        let (given, [sources, _, columns]) =
            (|name: &str| form.get(name).map(|value| &**value), self.lookup.columns(self.reader)?);
        let (prefix, all) =
            (given("prefix").unwrap_or_default(), LookupOptions { threshold: Some(0.0), ..LookupOptions::default() });
        let answer = match (path, given("queries"), given("extend")) {
            ("", Some(queries), _) => {
                let asked: BTreeMap<String, Asked> = parse(queries, r#"queries={"q0": {"query": "text"}}"#)?;
                let fields =
                    |own: &Asked| Fields::from_iter(own.properties.iter().map(|it| (it.pid.clone(), spelled(&it.v))));
                let fields = Vec::from_iter(asked.values().map(fields));
                let queries = asked.values().zip(&fields).map(|(own, fields)| {
                    let query = match (&*own.query, &fields[..]) {
                        (text, []) => Query::Text(text),
                        ("", _) => Query::Record(fields),
                        (text, _) => Query::Described(text, fields),
                    };
                    (query, LookupOptions { top: own.limit.unwrap_or(all.top), ..all })
                });
                let answers = self.answers(&Vec::from_iter(queries))?;
                Value::Object(
                    asked.into_keys().zip(answers.iter().map(|answer| candidates(&sources, answer))).collect(),
                )
            }
            ("", None, Some(extension)) => {
                self.extend(&sources, &parse(extension, r#"extend={"ids": […], "properties": [{"id": …}]}"#)?)?
            }
            ("", None, None) => manifest(url, &sources),
            ("/suggest/entity", ..) => candidates(&sources, &self.answers(&[(Query::Text(prefix), all)])?[0]),
            ("/suggest/type", ..) => json!({ "result": [named(TYPE)] }),
            ("/suggest/property", ..) => {
                let found = columns.iter().filter(|name| name.to_lowercase().contains(&prefix.to_lowercase()));
                json!({ "result": Value::from_iter(found.map(|name| named(name))) })
            }
            ("/properties", ..) => {
                let names = ["text", "cluster_id"].into_iter().chain(columns.iter().map(String::as_str));
                json!({ "type": TYPE, "properties": Value::from_iter(names.map(named)) })
            }
            ("/preview", ..) => {
                let id = given("id").unwrap_or_default();
                let Some(fields) = self.entities(&sources, &[id.to_owned()])?.remove(id) else { return Ok(None) };
                let page = minijinja::Environment::new().render_named_str(
                    "preview.html",
                    PREVIEW,
                    minijinja::context! { id, fields },
                );
                return Ok(Some((
                    HTML,
                    page.map_err(|error| Error::failed(format!("cannot make the preview: {error}")))?,
                )));
            }
            _ => return Ok(None),
        };
        Ok(Some((JSON, answer.to_string())))
    }

    /// The values of those entities that exist.
    fn entities(&mut self, sources: &[String], ids: &[String]) -> Result<BTreeMap<String, Fields>> {
        check_size(ids.len())?;
        let own = |id| sources.iter().filter_map(move |source| str::strip_prefix(id, &entity_id(sources, source, "")));
        let rows = self.lookup.rows(self.reader, &Vec::from_iter(ids.iter().map(String::as_str).flat_map(own)))?;
        let entities = rows.into_iter().map(|(source, row, cluster)| {
            let own = [("text".to_owned(), row.text.to_string()), ("cluster_id".to_owned(), cluster.to_string())];
            let attributes = row.attributes.iter().map(|(key, value)| (key.to_string(), value.to_string()));
            (entity_id(sources, &source, &row.id), own.into_iter().chain(attributes).collect())
        });
        Ok(entities.collect())
    }

    fn extend(&mut self, sources: &[String], Extension { ids, properties }: &Extension) -> Result<Value> {
        let entities = self.entities(sources, ids)?;
        let values = |id: &String, wanted: &Wanted| {
            let own = entities.get(id).into_iter().flatten().filter(|(name, _)| *name == wanted.id);
            (wanted.id.clone(), Value::from_iter(own.map(|(_, value)| json!({ "str": value }))))
        };
        let row =
            |id: &String| (id.clone(), Value::Object(properties.iter().map(|wanted| values(id, wanted)).collect()));
        Ok(
            json!({ "meta": Value::from_iter(properties.iter().map(|it| named(&it.id))), "rows": Map::from_iter(ids.iter().map(row)) }),
        )
    }
}
