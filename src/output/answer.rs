//! The answer to one line of JSON, as one line of JSON.

use serde_json::{Map, Value, json};

use super::{Cell, tables};
use crate::error::Error;
use crate::spelling::printable_json;
use crate::store::{Answer, Match};

impl Answer {
    /// The line that `lookup --input` writes for the record on line `line`, or for what is wrong with that line. It has the
    /// columns of the best match, and all matches under `matches`. It is safe to print at a terminal.
    pub fn json_line(answer: Result<&Self, &Error>, line: u64, shows_nearest: bool) -> String {
        let mut object = Map::from_iter([("line".to_owned(), line.into())]);
        match answer {
            Ok(answer) => {
                let table = tables::answers(std::slice::from_ref(answer), shows_nearest);
                let names = table.columns().to_vec();
                let named =
                    |cells: Vec<Cell>| names.iter().cloned().zip(cells.into_iter().map(value)).skip(1).collect();
                let lines: Vec<Map<String, Value>> = table.map(named).collect();
                object.extend(lines[0].clone());
                let of_match = |line: Map<_, _>| Value::Object(line.into_iter().skip(2).take(6).collect());
                object.insert("matches".into(), lines.into_iter().take(answer.matches.len()).map(of_match).collect());
            }
            Err(error) => object.extend([("error".to_owned(), error.to_string().into())]),
        }
        format!("{}\n", printable_json(&Value::Object(object).to_string()))
    }

    /// The objects that `lookup --format jsonl` writes for the matches, each with `why` if that was asked for.
    pub(crate) fn objects(&self) -> Value {
        let table = tables::answers(std::slice::from_ref(self), false);
        let names = table.columns().to_vec();
        let object = |(cells, found): (Vec<Cell>, &Match)| {
            let named = names.iter().cloned().zip(cells.into_iter().map(value)).skip(2);
            Value::Object(named.chain(found.why.clone().map(|why| ("why".to_owned(), why))).collect())
        };
        table.zip(&self.matches).map(object).collect()
    }
}

fn value(cell: Cell) -> Value {
    match cell {
        Cell::Text(text) => json!(text),
        number_or_blank => number_or_blank.text().parse().unwrap_or_default(),
    }
}
