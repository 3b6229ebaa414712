//! What a column's header says about its values. A header is a hint, which the values must bear out.

use crate::text::normalise;

const NAME: &str = "name names nm nom nombre nome naam navn namn nazwa";
const TITLE: &str = "title titel titre titulo titolo headline label bezeichnung fullname displayname";
/// A column that is called by a kind of thing holds the names of such things.
const THINGS: &str = "company organisation organization org business firm firma institution employer vendor supplier \
                      merchant customer client person product item article place restaurant hotel school";
/// These columns say something about a thing, and do not name it.
const DETAILS: &str = "note notes comment comments remark remarks memo abstract summary review status type kind \
                       category genre tags keywords brand manufacturer author authors owner contact manager job \
                       occupation department user username login file filename url website email id uuid slug \
                       alias alt former parent by gender color colour";
const REGIONS: &str = "city town village suburb locality district municipality county region province state country \
                       ort stadt ville ciudad";
const STREETS: &str = "street streetname road address addr thoroughfare strasse straße straat rue calle adresse \
                       direccion indirizzo";
const NUMBERS: &str = "number no nr num numero nummer";
const HOUSE_NUMBERS: &str = "housenumber houseno streetnumber hausnummer hausnr huisnummer";
/// The parts of an address besides the street, from the one that says most to the one that says least.
const ADDRESS_PARTS: [&str; 5] = [
    "house building unit apt apartment suite flat housenumber houseno streetnumber hausnummer hausnr huisnummer",
    "zip zipcode postcode postal postalcode post plz postleitzahl cep cap",
    "city town village suburb locality municipality ort stadt ville ciudad plaats",
    "district county region province state bundesland",
    "country land pays pais",
];
/// The words for a latitude, and those for a longitude.
const COORDINATES: [&str; 2] = ["lat latitude latitud breite", "lon lng long longitude longitud lange"];
/// What programs call a column that has no name.
const UNNAMED: &str = "col column field var unnamed spalte";

/// A part of a text that has several columns, in the order in which the parts are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    GivenName,
    MiddleName,
    FamilyName,
    HouseNumber,
    Street,
    Whole,
}

/// For each part of a person's name, the words that always mean it, and those that mean other things too.
const NAME_PARTS: [(Part, &str, &str); 3] = [
    (Part::GivenName, "firstname givenname forename forenames fname vorname prenom voornaam", "first given"),
    (Part::MiddleName, "middlename mname patronymic tussenvoegsel", "middle mi"),
    (
        Part::FamilyName,
        "lastname familyname surname lname nachname familienname apellido apellidos cognome sobrenome achternaam",
        "last family",
    ),
];

/// The words of a header, without their digits. `BillingAddress1` has the words "billing" and "address".
#[derive(Debug, Clone)]
pub(crate) struct Header {
    words: Vec<String>,
}

/// Whether a value has a word for a kind of street. In some languages it is the end of the street's name.
pub(crate) fn is_street(value: &str) -> bool {
    let is_kind = |word: &str| {
        is_among(word, "street st road rd avenue ave lane ln drive dr boulevard blvd way rue calle")
            || ["strasse", "straße", "str", "weg", "gasse", "straat", "laan"].iter().any(|end| word.ends_with(end))
    };
    value.split_whitespace().count() <= 10 && value.to_lowercase().split([' ', '.', ',']).skip(1).any(is_kind)
        || ["rue ", "calle ", "via "].iter().any(|start| value.to_lowercase().starts_with(start))
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

impl Header {
    pub(crate) fn new(name: &str) -> Self {
        let (mut spaced, mut follows_lowercase) = (String::new(), false);
        for c in name.chars() {
            spaced.extend((follows_lowercase && c.is_uppercase()).then_some(' '));
            spaced.push(if c.is_ascii_digit() { ' ' } else { c });
            follows_lowercase = c.is_lowercase();
        }
        let is_telling = |word: &&str| word.len() > 1 && !is_among(word, UNNAMED);
        Self { words: normalise(&spaced).split(' ').filter(is_telling).map(str::to_owned).collect() }
    }

    /// Whether it says nothing, as `c` and `column 3` do.
    pub(crate) fn is_blank(&self) -> bool {
        self.words.is_empty()
    }

    fn has(&self, list: &str) -> bool {
        self.words.iter().any(|word| is_among(word, list))
    }

    fn is_only(&self, lists: &[&str]) -> bool {
        !self.words.is_empty() && self.words.iter().all(|word| lists.iter().any(|list| is_among(word, list)))
    }

    pub(crate) fn shares_word(&self, other: &Self) -> bool {
        self.words.iter().any(|word| other.words.contains(word))
    }

    pub(crate) fn is_plain_name(&self) -> bool {
        self.is_only(&[NAME])
    }

    /// Whether it can only mean a person's family name, which `family` alone does not in a table of plants.
    pub(crate) fn is_surname(&self) -> bool {
        NAME_PARTS.iter().any(|(part, certain, _)| *part == Part::FamilyName && self.has(certain))
            || self.has("last") && self.has(NAME)
    }

    pub(crate) fn is_detail(&self) -> bool {
        self.has(DETAILS) || self.has(REGIONS)
    }

    pub(crate) fn is_street(&self) -> bool {
        self.has(STREETS) && !self.has(NUMBERS) && !self.is_detail()
    }

    pub(crate) fn is_house_number(&self) -> bool {
        self.has(HOUSE_NUMBERS)
            || self.is_only(&[NUMBERS, "house"])
            || self.has(NUMBERS) && (self.has("house building civic") || self.has(STREETS))
    }

    pub(crate) fn is_id(&self) -> bool {
        self.has("id key pk row rowid index idx seq uuid guid") || self.has(NUMBERS) && !self.is_house_number()
    }

    /// Its words without those of `lists`. They say whose part it is, as "billing" does in `billing_city`.
    fn owner(&self, lists: &[&str]) -> String {
        self.words.iter().map(String::as_str).filter(|word| lists.iter().all(|list| !is_among(word, list))).collect()
    }

    /// The rank of the part of an address that it names, which is 0 for the street, and whose address it is.
    pub(crate) fn address_part(&self) -> Option<(usize, String)> {
        let rank = ADDRESS_PARTS.iter().position(|part| self.has(part)).map(|rank| rank + 1);
        let rank = rank.or(self.is_house_number().then_some(1)).or(self.is_street().then_some(0))?;
        Some((rank, self.owner(&[&ADDRESS_PARTS[..], &[STREETS, NUMBERS, NAME, "code line"]].concat())))
    }

    /// 0 for a latitude or 1 for a longitude, and whose place it is.
    pub(crate) fn coordinate(&self) -> Option<(usize, String)> {
        let axis = (0..2).find(|axis| self.has(COORDINATES[*axis]) && !self.has(COORDINATES[1 - axis]))?;
        Some((axis, self.owner(&COORDINATES)))
    }

    /// Whether it names the time at which a row was written.
    pub(crate) fn is_audit_time(&self) -> bool {
        self.has(
            "created creation updated modified inserted imported exported loaded synced deleted timestamp signup login",
        )
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.has("password passwd pwd passwort hash salt token secret")
    }

    pub(crate) fn is_alias(&self) -> bool {
        self.has("alias aliases aka dba synonym synonyms")
            || self.has("alt alternate alternative other former") && self.has(NAME)
    }

    pub(crate) fn is_birth(&self) -> bool {
        self.has("birth birthdate birthday born dob")
    }

    /// The part of a person's name that it names, and its other words, such as "spouse" in `spouse_first_name`.
    pub(crate) fn name_part(&self) -> Option<(Part, String)> {
        NAME_PARTS.into_iter().find_map(|(part, certain, doubtful)| {
            // The words of `first_name` and `author_first` mean a name, and those of `first_author` do not.
            let ends_in = |list| self.words.last().is_some_and(|word| is_among(word, list));
            let is_part =
                self.has(certain) || self.has(doubtful) && (self.has(NAME) || ends_in(doubtful) || ends_in("initial"));
            let is_other = |word: &&str| [certain, doubtful, NAME, "initial"].iter().all(|list| !is_among(word, list));
            is_part.then(|| (part, self.words.iter().map(String::as_str).filter(is_other).collect()))
        })
    }

    /// How much more likely the header makes it that the column names the records of the source called `source`.
    pub(crate) fn weight(&self, source: &Self) -> f64 {
        // The last letter is dropped so that "company" is found in "companies".
        let is_subject = |word: &String| {
            let stem = word.strip_suffix('y').unwrap_or(word);
            source.words.iter().any(|plural| plural.starts_with(stem) && plural.len() <= stem.len() + 3)
        };
        let has_name = self.has(NAME) || self.has(TITLE) || self.words.iter().any(|word| word.ends_with("name"));
        if !self.words.is_empty() && self.words.iter().all(|word| is_subject(word) || is_among(word, NAME))
            || self.is_only(&[NAME, TITLE, "full display legal"])
        {
            3.0
        } else if self.has(DETAILS) {
            if has_name { 0.6 } else { 0.3 }
        } else if self.has(REGIONS) {
            0.5
        } else if self.has(STREETS) || self.has("description desc") {
            0.8
        } else if has_name {
            2.5
        } else if self.is_only(&[THINGS]) {
            2.0
        } else {
            1.0
        }
    }
}
