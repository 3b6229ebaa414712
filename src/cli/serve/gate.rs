//! Decides who may ask the service.

use std::net::IpAddr;

use axum::http::{HeaderMap, StatusCode, header};

use super::super::server::is_secret;

/// These tell nothing of the rows, and a load balancer or a browser asks for them without a token.
const OPEN_PATHS: [&str; 2] = ["/", "/health"];

fn is_loopback(origin: &str) -> bool {
    let is_local = |host: &str| {
        host == "localhost"
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    };
    url::Url::parse(origin).is_ok_and(|url| url.host_str().is_some_and(is_local))
}

fn given(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub(super) fn host(headers: &HeaderMap) -> &str {
    given(headers, header::HOST).unwrap_or("localhost")
}

/// The one other origin that may read the answer. OpenRefine's page is on this machine, at a port of its own.
pub(super) fn shared_with<'a>(path: &str, headers: &'a HeaderMap) -> Option<&'a str> {
    given(headers, header::ORIGIN).filter(|origin| path.starts_with("/reconcile") && is_loopback(origin))
}

/// Without a token, the Host keeps out a site whose name has been pointed at this machine.
pub(super) fn refusal(token: Option<&str>, path: &str, headers: &HeaderMap) -> Option<(StatusCode, &'static str)> {
    let is_foreign = |origin: &str| origin.split_once("://").is_none_or(|(_, own)| own != host(headers));
    let bearer = given(headers, header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    match token {
        _ if given(headers, header::ORIGIN).is_some_and(is_foreign) && shared_with(path, headers).is_none() => {
            Some((StatusCode::FORBIDDEN, "this service answers no other web site"))
        }
        None if !is_loopback(&format!("http://{}", host(headers))) => {
            Some((StatusCode::FORBIDDEN, "without a token, this service answers only at 127.0.0.1 or localhost"))
        }
        Some(token) if !OPEN_PATHS.contains(&path) && !bearer.is_some_and(|(_, sent)| is_secret(sent, token)) => {
            Some((StatusCode::UNAUTHORIZED, "send the service's token, as in Authorization: Bearer TOKEN"))
        }
        _ => None,
    }
}
