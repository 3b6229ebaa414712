//! The inputs of the networks. Each is 0 where it has nothing to say, and seldom above 2.

/// Which way a signal may move a score.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    For,
    Against,
    /// It describes the table or the job, and is no evidence itself.
    Setting,
}

#[cfg(any(test, feature = "experiments"))]
impl Direction {
    pub(crate) fn sign(self) -> f32 {
        match self {
            Self::For => 1.0,
            Self::Against => -1.0,
            Self::Setting => 0.0,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Signal {
    /// The group under which `explain` shows it.
    pub group: &'static str,
    pub name: &'static str,
    pub direction: Direction,
}

impl Signal {
    /// Its name in `weights.tsv`.
    pub(crate) fn key(&self) -> String {
        format!("{}: {}", self.group, self.name)
    }
}

/// Defines a struct with a field for each signal, its `LIST`, and its `values` in the same order.
macro_rules! signals {
    ($(#[$doc:meta])* $name:ident = $group:literal { $($(#[$about:meta])* $field:ident: $direction:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default)]
        pub(crate) struct $name { $($(#[$about])* pub $field: f32,)+ }

        impl $name {
            pub(crate) const LIST: &[Signal] =
                &[$(Signal { group: $group, name: stringify!($field), direction: Direction::$direction },)+];

            pub(crate) fn values(&self) -> [f32; Self::LIST.len()] {
                [$(self.$field,)+]
            }
        }
    };
}

signals! {
    /// What two texts share, and how they differ as a whole.
    Texts = "texts" {
        /// The tf-idf cosine of the 3-grams.
        similar_grams: For,
        /// The share of the shorter text's 3-grams that the longer has.
        contained_grams: For,
        /// The longest common subsequence of the letters, as a share of both texts and of the shorter.
        similar_letters: For,
        contained_letters: For,
        /// The same for their sounds, across scripts. Within one script, too many names sound alike.
        similar_sound: For,
        /// Nothing differs but stop words, such as a legal form.
        same_words: For,
        /// Every word of both has a close partner. The next is the share that abbreviations, acronyms and nicknames have of both.
        all_words_found: For,
        short_forms: For,
        /// Every word has a partner, and the text is all there is to know: it is no person's, and no attribute tells more.
        text_decides: For,
        /// The same where all words are equal but one, which is rare and one edit away.
        one_typo: For,
        /// The given name, the birth date and a contact agree, as they do after a change of surname.
        renamed_person: For,
        /// The log of the number of records that would share as much by chance, in the texts alone and in the whole records.
        /// Where that number is below 1, the log counts for the pair.
        chance_texts: Against,
        chance_records: Against,
        beyond_chance: For,
        /// The same for a person, less the weights of all that differs. This is the score of Fellegi and Sunter.
        unlikely_person: Against,
        likely_person: For,
        /// The sum of the rarities of the shared words, and the same for words that likely matches keep.
        shared_words: For,
        shared_kept_words: For,
        rarest_shared_word: For,
        /// The share of the shorter text's pairs of neighbouring words that the longer has.
        shared_phrases: For,
        /// The rarity of the rarest model word that both have, or that one has in its text and the other in an attribute.
        shared_code: For,
        code_in_attributes: For,
        shared_numbers: For,
        /// The texts make different choices of one line of the lexicon, such as two colours.
        other_choice: Against,
        other_legal_form: Against,
        other_given_name: Against,
        /// Each starts with a rare word that the other lacks.
        other_rare_head: Against,
        /// Each has a model word that is nearly the other's.
        near_code: Against,
        /// Two words are one letter apart, and both are common, so that neither is likely to be a typo.
        common_typo: Against,
        /// The log of how many more records have a text than its words would bring together by chance.
        repeated_text: For,
        by_alias: Against,
        /// One letter makes up most of a text, as it does where the encoding is broken.
        garbled: Against,
    }
}

signals! {
    /// What one text has that the other lacks. The networks get the lesser of the two texts' values, and the greater.
    Lacking = "lacking" {
        /// Shares of the text's weight: without an equal, without any partner, without a partner or a place in the
        /// other's attributes, and without a partner where words count by how well likely matches keep them.
        unequal_share: Against,
        share: Against,
        share_in_record: Against,
        kept_share: Against,
        /// The share without a partner, within the phrases that have any.
        share_in_phrases: Against,
        /// The share that has only an initial, or only a part, for a partner.
        initials: Against,
        parts: Against,
        words: Against,
        rarest_word: Against,
        /// The sum and the greatest of the surprises that likely matches would lose these words.
        kept_words: Against,
        most_kept_word: Against,
        first_word: Against,
        last_word: Against,
        /// Words between two that have partners.
        inner_words: Against,
        numbers: Against,
        /// A small number at the end, as a sequel or a part has.
        last_number: Against,
        codes: Against,
        /// Single letters and signs.
        marks: Against,
        /// Any number, code, mark or word of the lexicon.
        designator: Against,
        /// Words of the lexicon, such as a colour or "remix".
        choices: Against,
        /// Two runs of words have changed places around a third, as in "HDMI to VGA".
        exchange: Against,
    }
}

signals! {
    /// In a lookup, it matters which text lacks a word.
    Lookup = "lookup" {
        listed_share: Against,
        listed_kept_words: Against,
        listed_first_word: Against,
        listed_designator: Against,
        query_share: Against,
        query_share_in_phrases: Against,
        query_kept_words: Against,
        query_choices: Against,
        query_last_number: Against,
        /// Each ends in a word that the other lacks, in a list too short to show that the words they share are rare.
        replaced_word: Against,
    }
}

signals! {
    /// Sums of the columns' match weights. `explain` deals their log-odds out to the columns.
    Columns = "columns" {
        names_agree: For,
        names_differ: Against,
        attributes_agree: For,
        attributes_differ: Against,
        best_attribute: For,
        second_attribute: For,
        worst_attribute: Against,
        /// The share of all weight that is against the pair.
        differing_share: Against,
        /// The weights against similar texts that are no match.
        near_agree: For,
        near_differ: Against,
        /// These count even where the table is too small to show what they are worth.
        birth_agrees: For,
        birth_differs: Against,
        contact_agrees: For,
        contact_differs: Against,
        address_agrees: For,
        address_differs: Against,
        /// Two years or two places are far apart.
        far_apart: Against,
    }
}

signals! {
    /// The words of prose and of specifications, whatever their keys.
    Loose = "attributes" {
        shared_words: For,
        shared_code: For,
        similar_words: For,
    }
}

signals! {
    /// What kind of pair, table and job it is.
    Setting = "table" {
        shorter_text: Setting,
        longer_text: Setting,
        other_scripts: Setting,
        person: Setting,
        is_lookup: Setting,
        is_unique: Setting,
        /// Whether the table has attributes on which matches agree, so that a text alone proves less.
        has_attributes: Setting,
        few_records: Setting,
    }
}

signals! {
    /// The inputs of the network that gives the final score.
    Context = "rivals" {
        own_log_odds: For,
        /// How far the pair leads the best rival that a uniqueness rule sets against it: for the record that leads by less,
        /// and for the other.
        smaller_lead: For,
        larger_lead: For,
        /// What sharing one unit of probability with all such rivals takes from the log-odds.
        claims: Against,
        /// The same leads over any other partner, and over the mean of the nearest ones.
        smaller_free_lead: For,
        larger_free_lead: For,
        smaller_near_lead: For,
        larger_near_lead: For,
        /// The weaker link of the best way from one record to the other through a third.
        best_path: For,
        /// The likely partners that both have: their number, and their share of the fewer and of the more partners.
        common_partners: For,
        share_of_fewer: For,
        share_of_more: For,
        /// The likely partners that only one has.
        fewer_own_partners: Against,
        more_own_partners: Against,
        /// The mean log-odds of the nearest partners, for the record for which they are lower, and for the other.
        sparser: Setting,
        denser: Setting,
        unique_sides: Setting,
        is_lookup: Setting,
        within_sources: Setting,
        person: Setting,
        few_records: Setting,
        matched_share: Setting,
        partners: Setting,
    }
}

signals! {
    /// The inputs of the network that `--meaning` adds after the others.
    Meaning = "meaning" {
        /// The log-odds by spelling, among the rivals.
        spelled_log_odds: For,
        /// The similarity of the embeddings, from 0 for the table's random pairs to 1.
        similarity: For,
        /// The share of the table's records whose nearest record is less similar.
        rank: For,
        /// How far the similarity leads the best rival's, for the record that leads by less and for the other, and how far it
        /// leads the mean of the nearest ones.
        smaller_lead: For,
        larger_lead: For,
        smaller_near_lead: For,
        larger_near_lead: For,
        /// The pair's own log-odds, and its lead by those.
        own_log_odds: For,
        spelled_lead: For,
        /// The leads by spelling and meaning together.
        smaller_joint_lead: For,
        larger_joint_lead: For,
        share_of_fewer: For,
        /// How often the table's likely matches by spelling are also the nearest by meaning.
        agreement: Setting,
        /// Texts that are spelled alike have similar embeddings whatever they mean.
        similar_grams: Setting,
        unique_sides: Setting,
        is_lookup: Setting,
        person: Setting,
        few_records: Setting,
    }
}

#[derive(Default)]
pub(super) struct PairSignals {
    pub texts: Texts,
    pub lacking: [Lacking; 2],
    pub lookup: Lookup,
    pub columns: Columns,
    pub loose: Loose,
    pub setting: Setting,
}

pub(crate) const PAIR_SIGNALS: usize = Texts::LIST.len()
    + 2 * Lacking::LIST.len()
    + Lookup::LIST.len()
    + Columns::LIST.len()
    + Loose::LIST.len()
    + Setting::LIST.len();

/// The signals in the order of [`PairSignals::values`].
pub(crate) fn pair_signals() -> Vec<Signal> {
    let lacking = |group| Vec::from_iter(Lacking::LIST.iter().map(|signal| Signal { group, ..*signal }));
    let (both, one) = (lacking("both lack"), lacking("one lacks"));
    [Texts::LIST, &both, &one, Lookup::LIST, Columns::LIST, Loose::LIST, Setting::LIST].concat()
}

impl PairSignals {
    pub(super) fn values(&self) -> [f32; PAIR_SIGNALS] {
        let [a, b] = [self.lacking[0].values(), self.lacking[1].values()];
        let both: [f32; Lacking::LIST.len()] = std::array::from_fn(|place| a[place].min(b[place]));
        let one: [f32; Lacking::LIST.len()] = std::array::from_fn(|place| a[place].max(b[place]));
        let Self { texts, lookup, columns, loose, setting, .. } = self;
        let (mut all, mut end) = ([0.0; PAIR_SIGNALS], 0);
        for group in
            [&texts.values()[..], &both, &one, &lookup.values(), &columns.values(), &loose.values(), &setting.values()]
        {
            all[end..][..group.len()].copy_from_slice(group);
            end += group.len();
        }
        all
    }
}
