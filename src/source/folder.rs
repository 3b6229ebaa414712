//! Reads a folder of parts, as Spark and Hive write them.

use std::path::Path;

use super::{Sheet, Sought};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::spec::SourceFile;

/// The folder that holds the rows whose partition column is NULL.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

impl Sheet {
    pub(super) fn of_folder(folder: &SourceFile, sought: &Sought, monitor: &Monitor) -> Result<Self> {
        let (mut whole, mut first) = (Self::new(folder), None);
        for file in folder.parts()? {
            let part = Self::read(&file, sought, monitor)?;
            // An empty part of CSV has no header either.
            if part.header.is_empty() {
                continue;
            }
            let (name, header) = first.get_or_insert_with(|| (part.name.clone(), part.header.clone()));
            if part.is_delimited() && part.header != *header {
                return Err(Error::failed(format!(
                    "{} does not start with the header of {name}. Give every part the same header, \
                     as Spark does with option(\"header\", true)",
                    part.name
                )));
            }
            let mut place = |name: &str| {
                whole.header.iter().position(|known| known == name).unwrap_or_else(|| {
                    whole.header.push(name.to_owned());
                    whole.header.len() - 1
                })
            };
            let columns: Vec<usize> = part.header.iter().map(|name| place(name)).collect();
            let partitions = partitions(file.path.strip_prefix(&folder.path).unwrap_or(&file.path));
            let partitions = partitions.filter(|(name, _)| !part.header.contains(name));
            let more: Vec<_> = partitions.map(|(name, value)| (place(&name), value)).collect();
            whole.append(part, &columns, &more);
        }
        Ok(whole)
    }
}

/// The columns and values of the folders such as `country=GB` that a part lies in.
fn partitions(part: &Path) -> impl Iterator<Item = (String, String)> {
    let folders = part.parent().into_iter().flatten().map(|folder| folder.to_string_lossy());
    folders.filter(|folder| folder.contains('=')).filter_map(|folder| {
        // The parser is that of forms, in which these two signs would be special.
        let folder = folder.replace('+', "%2B").replace('&', "%26");
        let (name, value) = url::form_urlencoded::parse(folder.as_bytes()).into_owned().next()?;
        Some((name, if value == NULL_PARTITION { String::new() } else { value }))
    })
}
