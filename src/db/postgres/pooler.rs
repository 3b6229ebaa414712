//! Finds out whether a connection has a session of its own, or shares sessions through a pooler in transaction mode.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, PgConnection, Row};

use crate::db::url::Url;
use crate::error::Result;
use crate::monitor::lock;

/// Returns rows only behind a pooler or a proxy. Both settings are in our startup message, but such a program logs in by
/// itself and drops or replays them, so the server reports another source for them.
const HAS_PROXY: &str = "SELECT FROM pg_catalog.pg_settings \
     WHERE name IN ('application_name', 'DateStyle') AND source <> 'client'";

/// A pool that has no second session to give in this time has too few for a join.
const PATIENCE: Duration = Duration::from_secs(5);
const ROUNDS: usize = 3;

/// The answer for each URL. Asking again could wait for the sessions that the job itself holds by then.
static KNOWN: Mutex<BTreeMap<String, bool>> = Mutex::new(BTreeMap::new());

pub(super) async fn is_pooled(link: &mut PgConnection, url: &Url, options: &PgConnectOptions) -> Result<bool> {
    if sqlx::raw_sql(HAS_PROXY).fetch_all(&mut *link).await?.is_empty() {
        return Ok(false);
    }
    let known = lock(&KNOWN).get(&url.to_string()).copied();
    if let Some(is_pooled) = known {
        return Ok(is_pooled);
    }
    let first = session(link).await?;
    let mut is_pooled = true;
    if let Ok(Ok(mut other)) = tokio::time::timeout(PATIENCE, options.connect()).await {
        // A pooler gives out either the session that was free last, which the other connection then gets too, or the one
        // that was free longest, which then differs from one statement to the next.
        is_pooled = false;
        for _ in 0..ROUNDS {
            let of_other = tokio::time::timeout(PATIENCE, session(&mut other)).await;
            is_pooled = !matches!(of_other, Ok(Ok(own)) if own != first)
                || session(link).await? != first
                || session(link).await? != first;
            if is_pooled {
                break;
            }
        }
        let _ = other.close_hard().await;
    }
    lock(&KNOWN).insert(url.to_string(), is_pooled);
    Ok(is_pooled)
}

async fn session(link: &mut PgConnection) -> Result<i32> {
    let rows = sqlx::raw_sql("SELECT pg_backend_pid()").fetch_all(link).await?;
    Ok(rows.first().map(|row| row.try_get(0)).transpose()?.unwrap_or_default())
}
