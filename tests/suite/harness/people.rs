//! Invented people, of whom it is known which rows are the same person.

use fastrand::Rng;

use super::Table;
use super::table::{Row, pick};

/// The flags that compare every column of [`People::COLUMNS`].
pub const PEOPLE_JOB: &str = "--on first,last --attributes born,email,phone,address";

/// The ids of the generated people follow this one. A person's second row has an id that is larger by as much.
const FIRST_ID: i64 = 100_000;

const GIVEN_NAMES: &str = "James Mary John Linda David Susan Michael Karen Thomas Sarah Daniel Laura Paul Emma Mark Anna \
    Peter Helen George Alice Henry Clara Samuel Julia Oscar Maria Victor Irene Simon Grace Felix Diana Hugo Rosa Ivan \
    Fatima Kenji Priya Ahmed Sofia Carlos Ingrid Pavel Amara Louis Chloe Martin Ruth Adam Olga";
const SURNAME_STARTS: &str = "Ash Black Brad Cald Dun Elling Fair Gold Hart Kings Lang Mar Nor Pem Red Stan Thorn Wake \
    Whit Yard";
const SURNAME_ENDS: &str = "ford ley well wood ton more by field worth man wick son croft dale er ridge";
const STREETS: &str = "Mill Quay Fern Abbey Station Orchard Bridge Castle Kiln Marsh Church Victoria Meadow Chapel \
    Willow Harbour Garden Albert Spring Forge";

/// A population. The same settings always give the same people.
#[derive(Clone, Copy, Debug)]
pub struct People {
    pub count: i64,
    /// How many surnames they share, up to 320. Fewer surnames make more namesakes.
    pub surnames: usize,
    /// Whether every tenth person has a second row, with a typo, a gap or a change of address.
    pub has_duplicates: bool,
}

impl People {
    pub const COLUMNS: [&str; 6] = ["first", "last", "born", "email", "phone", "address"];
    pub const DISTINCT: Self = Self { count: 250, surnames: 320, has_duplicates: false };
    pub const WITH_DUPLICATES: Self = Self { has_duplicates: true, ..Self::DISTINCT };

    pub fn table(self) -> Table {
        self.around(&[])
    }

    /// These rows under ids from 1, and then the generated people.
    pub fn around(self, rows: &[[&str; 6]]) -> Table {
        let mut table = Table::new(Self::COLUMNS, rows.iter().copied());
        let mut add = |id, cells: [String; 6]| {
            table.rows.push(Row { id, cells: cells.map(|cell| (!cell.is_empty()).then_some(cell)).into() });
        };
        let (mut rng, mut rng_of_changes) = (Rng::with_seed(1), Rng::with_seed(2));
        for number in 1..=self.count {
            let person = self.person(&mut rng);
            if self.has_duplicates && number % 10 == 0 {
                add(2 * FIRST_ID + number, entered_again(person.clone(), &mut rng_of_changes));
            }
            add(FIRST_ID + number, person);
        }
        table
    }

    /// The true duplicates among the generated people, as [`super::Outcome::duplicates`] lists them.
    pub fn duplicates(self) -> Vec<String> {
        let twice = (1..=self.count).filter(|number| self.has_duplicates && number % 10 == 0);
        twice.map(|number| format!("{} {}", FIRST_ID + number, 2 * FIRST_ID + number)).collect()
    }

    fn person(self, rng: &mut Rng) -> [String; 6] {
        let (starts, ends) = (words(SURNAME_STARTS), words(SURNAME_ENDS));
        let first = skewed(rng, words(GIVEN_NAMES).len());
        let (first, surname) = (words(GIVEN_NAMES)[first], skewed(rng, self.surnames));
        let last =
            format!("{}{}", starts[surname % starts.len()], ends[(surname + surname / starts.len()) % ends.len()]);
        let born = format!("{}-{:02}-{:02}", rng.u32(1940..2006), rng.u32(1..=12), rng.u32(1..=28));
        let user = match rng.u8(..3) {
            0 => format!("{first}.{last}"),
            1 => format!("{}{last}", &first[..1]),
            _ => first.to_owned(),
        };
        let domain = pick(rng, &["example.com", "example.org", "example.net", "mail.example"]);
        let email = format!("{}{}@{domain}", user.to_lowercase(), rng.u32(1..10_000));
        let mut person = [first.to_owned(), last, born, email, phone(rng), address(rng)];
        person[3..].iter_mut().filter(|_| rng.u8(..10) == 0).for_each(String::clear);
        person
    }
}

fn words(list: &str) -> Vec<&str> {
    list.split_whitespace().collect()
}

/// A number below `count`, of which the small ones are the commonest.
fn skewed(rng: &mut Rng, count: usize) -> usize {
    let most = rng.usize(count / 4..count);
    rng.usize(..=most)
}

fn phone(rng: &mut Rng) -> String {
    format!("020 {} {:04}", rng.u32(7000..9000), rng.u32(..10_000))
}

fn address(rng: &mut Rng) -> String {
    format!("{} {} {}", rng.u32(1..200), pick(rng, &words(STREETS)), pick(rng, &["Lane", "Road", "Street"]))
}

fn entered_again(person: [String; 6], rng: &mut Rng) -> [String; 6] {
    let [mut first, mut last, mut born, mut email, mut number, mut street] = person;
    match rng.u8(..6) {
        0 => drop(last.remove(rng.usize(1..last.len()))),
        1 => first.insert(rng.usize(1..first.len()), rng.lowercase()),
        2 => street = address(rng),
        3 => number = phone(rng),
        4 => born.clear(),
        _ => email.clear(),
    }
    [first, last, born, email, number, street]
}
