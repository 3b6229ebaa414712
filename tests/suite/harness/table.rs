//! Invented rows, to be loaded into a database or written to a file.

use fastrand::Rng;

use super::Engine;

/// Text columns under an integer key `id`. The first column is the text to join on.
#[derive(Clone, Debug)]
pub struct Table {
    pub columns: Vec<&'static str>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub id: i64,
    pub cells: Vec<Option<String>>,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells[column].as_deref().unwrap_or_default()
    }
}

impl Table {
    /// Ids count from 1, and the cell `"NULL"` is NULL.
    pub fn new<const N: usize, S: AsRef<str>>(
        columns: [&'static str; N],
        rows: impl IntoIterator<Item = [S; N]>,
    ) -> Self {
        let cell = |text: S| (text.as_ref() != "NULL").then(|| text.as_ref().to_owned());
        let rows = (1..).zip(rows).map(|(id, cells)| Row { id, cells: cells.map(cell).into() });
        Self { columns: columns.into(), rows: rows.collect() }
    }

    /// One column, `name`.
    pub fn of_names<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        Self::new(["name"], names.into_iter().map(|name| [name]))
    }

    /// About 90 ASCII rows of `name, region` that pair at every φ, under ids with gaps and signs.
    /// Tables of different seeds have names in common.
    pub fn messy(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut names: Vec<_> = (0..75).map(|_| messy_name(&mut rng)).collect();
        names.extend(AWKWARD_NAMES.map(String::from));
        rng.shuffle(&mut names);
        let rows = names.into_iter().map(|name| {
            let region = pick(&mut rng, &["N", "N", " n ", "S", "s", "", "NULL"]);
            [name, region.to_owned()]
        });
        let mut table = Self::new(["name", "region"], rows);
        for row in &mut table.rows {
            row.id = row.id * 13 - 100;
        }
        table
    }

    /// Adds 200 rows that are like no other, under ids from 100,001.
    pub fn among_unrelated(mut self) -> Self {
        let mut rng = Rng::with_seed(0);
        let mut word = || (0..7).map(|_| rng.lowercase()).collect::<String>();
        for id in 100_001..=100_200 {
            let mut cells = vec![None; self.columns.len()];
            cells[0] = Some(format!("{} {}", word(), word()));
            self.rows.push(Row { id, cells });
        }
        self
    }

    /// The same, where the unrelated rows end in each of `endings` in turn.
    pub fn among_unrelated_with(self, endings: &[&str]) -> Self {
        let own = self.rows.len();
        let mut table = self.among_unrelated();
        for (row, ending) in table.rows[own..].iter_mut().zip(endings.iter().cycle()) {
            row.cells[0] = Some(format!("{} {ending}", row.cell(0)));
        }
        table
    }

    pub fn among_companies(self) -> Self {
        self.among_unrelated_with(&["Inc", "LLC", "Holdings Ltd", "", "Group"])
    }

    pub fn ids_from(mut self, first: i64) -> Self {
        for (id, row) in (first..).zip(&mut self.rows) {
            row.id = id;
        }
        self
    }

    pub fn shuffled(mut self, seed: u64) -> Self {
        Rng::with_seed(seed).shuffle(&mut self.rows);
        self
    }

    /// Adds a last column, whose cell is computed from each row.
    pub fn with_column(mut self, name: &'static str, mut cell: impl FnMut(&Row) -> String) -> Self {
        self.columns.push(name);
        for row in &mut self.rows {
            row.cells.push(Some(cell(row)));
        }
        self
    }

    pub fn renamed(self, columns: &[&'static str]) -> Self {
        assert_eq!(columns.len(), self.columns.len());
        Self { columns: columns.into(), ..self }
    }

    pub fn filtered(mut self, keep: impl FnMut(&Row) -> bool) -> Self {
        self.rows.retain(keep);
        self
    }

    pub fn column(&self, name: &str) -> usize {
        self.columns.iter().position(|c| *c == name).unwrap()
    }

    /// The statements that create and fill the table.
    pub(super) fn sql(&self, name: &str, engine: Engine) -> String {
        let (key, text) = if engine == Engine::Spark { ("", "STRING") } else { (" PRIMARY KEY", "TEXT") };
        let columns = self.columns.join(&format!(" {text}, "));
        let mut sql = format!("CREATE TABLE {name} (id BIGINT{key}, {columns} {text});\n");
        let literal = |cell: &Option<String>| match cell {
            Some(text) if engine == Engine::Spark => format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'")),
            Some(text) => format!("'{}'", text.replace('\'', "''")),
            None => "NULL".to_owned(),
        };
        let tuple = |row: &Row| {
            let cells: Vec<_> = row.cells.iter().map(literal).collect();
            format!("({}, {})", row.id, cells.join(", "))
        };
        for rows in self.rows.chunks(10_000) {
            let tuples: Vec<_> = rows.iter().map(tuple).collect();
            sql += &format!("INSERT INTO {name} VALUES {};\n", tuples.join(", "));
        }
        sql
    }

    pub fn delimited(&self, delimiter: u8) -> Vec<u8> {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_field("id").unwrap();
        writer.write_record(&self.columns).unwrap();
        for row in &self.rows {
            writer.write_field(row.id.to_string()).unwrap();
            let cells = (0..self.columns.len()).map(|column| row.cell(column));
            writer.write_record(cells).unwrap();
        }
        writer.into_inner().unwrap()
    }

    pub fn json_lines(&self) -> Vec<u8> {
        let line = |row: &Row| {
            let mut object = serde_json::json!({ "id": row.id });
            for (column, cell) in self.columns.iter().zip(&row.cells) {
                object[column] = cell.clone().into();
            }
            format!("{object}\n")
        };
        self.rows.iter().map(line).collect::<String>().into()
    }
}

/// Repeated tokens, texts shorter than q, the padding's own characters, and no text at all.
const AWKWARD_NAMES: [&str; 15] = [
    "aaaaaa",
    "aaaaaaaaa",
    "aaa",
    "a",
    "A.",
    "la la la",
    "la la",
    "la la land",
    "f g",
    "g f",
    "$$tarn## 50%_off",
    "O'Tarn \\ Foods",
    "--",
    "",
    "NULL",
];

pub(super) fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn messy_name(rng: &mut Rng) -> String {
    let owner = pick(rng, &["Tarn", "Orla", "Kestrel Valley", "Norvik", "Alder"]);
    let trade = pick(rng, &["Foods", "Tools", "Marine Engineering", "24 7"]);
    let form = pick(rng, &["", "", " Ltd", ", Ltd.", " Inc", " & Co"]);
    let mut name = format!("{owner} {trade}{form}");
    let place = rng.usize(..name.len());
    match rng.u8(..6) {
        0 => name.make_ascii_uppercase(),
        1 => name.insert(place, rng.lowercase()),
        2 => name.replace_range(place..=place, ""),
        _ => {}
    }
    name
}
