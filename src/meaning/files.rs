//! Finds a model's files: in a folder, in the cache of Hugging Face, or by a download into that cache.
//!
//! The crate hf-hub is not used, since it needs headers that mirrors of the hub do not send.

use std::env;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::monitor::{Event, Monitor};

/// The scorer has learned from this revision what a similarity is worth.
pub(crate) const DEFAULT_MODEL: &str =
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42";

/// A download that stalls for this long fails.
const PATIENCE: Duration = Duration::from_secs(300);
/// Progress is reported after this many bytes.
const PIECE: u64 = 1 << 20;

/// The name under which a stored result finds the model again from any folder.
pub(super) fn lasting_name(typed: &str) -> Result<String> {
    if let Some(folder) = Path::new(typed).canonicalize().ok().filter(|path| path.is_dir()) {
        return Ok(folder.display().to_string());
    }
    let is_word = |word: &str| {
        word.starts_with(char::is_alphanumeric) && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let (name, revision) = typed.split_once('@').unwrap_or((typed, "main"));
    match name.split_once('/') {
        Some((owner, model)) if [owner, model, revision].into_iter().all(is_word) => Ok(typed.to_owned()),
        _ => Err(Error::usage(format!(
            "--meaning: {typed:?} is no folder, and no name on Hugging Face. Write OWNER/MODEL or OWNER/MODEL@REVISION"
        ))),
    }
}

fn cache() -> PathBuf {
    let named = |variable| env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    let general = || named("XDG_CACHE_HOME").unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"));
    named("HF_HUB_CACHE")
        .unwrap_or_else(|| named("HF_HOME").unwrap_or_else(|| general().join("huggingface")).join("hub"))
}

fn client() -> ureq::AgentBuilder {
    ureq::builder().try_proxy_from_env(true).timeout_read(PATIENCE)
}

fn download(url: &str, path: &Path, monitor: &Monitor) -> io::Result<()> {
    let response = client().build().get(url).call().map_err(io::Error::other)?;
    let total = response.header("content-length").and_then(|bytes| bytes.parse().ok()).unwrap_or(0);
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    let (mut body, mut draft, mut done) = (response.into_reader(), Draft::of(path)?, 0);
    while let bytes @ 1.. = io::copy(&mut body.by_ref().take(PIECE), draft.file())? {
        monitor.check().map_err(io::Error::other)?;
        done += bytes;
        monitor.tell(Event::Advanced { done, total: done.max(total) });
    }
    draft.commit()
}

/// The commit that a revision stands for. That of a branch is asked for once, and then noted at this `path`.
fn commit(revision: &str, url: &str, path: &Path) -> io::Result<String> {
    let is_commit = |text: &String| text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if let Some(known) = [revision.to_owned()].into_iter().chain(std::fs::read_to_string(path)).find(is_commit) {
        return Ok(known);
    }
    let response = client().redirects(0).build().head(url).call().map_err(io::Error::other)?;
    let commit = response.header("x-repo-commit").map(str::to_owned).filter(is_commit);
    let commit = commit.ok_or_else(|| io::Error::other("the hub names no commit"))?;
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    std::fs::write(path, &commit).map(|()| commit)
}

/// The path of one file of the `model`.
pub(super) fn find(model: &str, file: &str, monitor: &Monitor) -> Result<PathBuf> {
    if Path::new(model).is_absolute() {
        return Ok(Path::new(model).join(file));
    }
    let (name, revision) = model.split_once('@').unwrap_or((model, "main"));
    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    let url = |revision: &str| format!("{}/{name}/resolve/{revision}/{file}", hub.trim_end_matches('/'));
    let failed = |error: io::Error| {
        // The address of a mirror may hold a password.
        let cause = error.to_string().replace(hub.trim_end_matches('/'), "");
        let remedy = "Check the name and the network, or give a folder that has the model";
        monitor.check().err().unwrap_or(Error::failed(format!("--meaning: cannot download {name} ({cause}). {remedy}")))
    };
    let folder = cache().join(format!("models--{}", name.replace('/', "--")));
    let commit = commit(revision, &url(revision), &folder.join("refs").join(revision)).map_err(failed)?;
    let path = folder.join("snapshots").join(&commit).join(file);
    if !path.exists() {
        monitor.step("download", || download(&url(&commit), &path, monitor).map_err(failed))?;
        monitor
            .warn(format!("downloaded the model into {}, where later runs find it. No row was sent", folder.display()));
    }
    Ok(path)
}
