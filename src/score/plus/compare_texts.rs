//! The signals of two names.

use super::signals::{Lacking, Texts};
use super::table::{Entry, LEAST_COUNT, Name, Table, shared};
use super::text::{Agreement, Alignment, Kind, Link, Links, Script, Text, Word, common_subsequence, within_edits};

/// Turns a sum that may be large into a signal.
pub(super) fn damped(sum: f32) -> f32 {
    if sum > 0.0 { sum.ln_1p() } else { 0.0 }
}

/// Whether a number is below 20, or is written in letters.
fn is_small(number: &str) -> bool {
    number.parse().map_or(!number.contains('.'), |value: u32| value < 20 && !number.starts_with('0'))
}

/// Two names, each with its record.
pub(super) struct NamePair<'a> {
    pub entries: [&'a Entry; 2],
    pub names: [&'a Name; 2],
    pub links: [Links; 2],
}

/// The weight of the 3-grams that two names share, and their cosine.
pub(super) fn shared_grams(table: &Table, [a, b]: [&Name; 2]) -> (f32, f32) {
    let weight: f32 =
        shared(&a.grams, &b.grams, |gram| *gram).map(|(gram, _)| table.gram_weights[usize::from(*gram)]).sum();
    (weight, weight / (a.gram_norm * b.gram_norm).sqrt().max(f32::MIN_POSITIVE))
}

/// The common subsequence of the starts of two texts, as a share of both and of the shorter.
fn likeness([a, b]: [&[u8]; 2]) -> (f32, f32) {
    let [a, b] = [a, b].map(|text| &text[..text.len().min(128)]);
    let common = common_subsequence(a, b) as f32;
    (2.0 * common / (a.len() + b.len()).max(1) as f32, common / a.len().min(b.len()).max(1) as f32)
}

impl<'a> NamePair<'a> {
    pub(super) fn new(entries: [&'a Entry; 2], names: [&'a Name; 2]) -> Self {
        Self { entries, names, links: Alignment::new(names.map(|name| &name.text)).0 }
    }

    /// The words of one side that are no stop words, each with its link.
    pub(super) fn content(&self, side: usize) -> impl DoubleEndedIterator<Item = (&Word, &Link)> + Clone {
        self.names[side].text.words.iter().zip(&self.links[side]).filter(|(word, _)| word.is_content())
    }

    /// The words of one side that have no partner, stop words too.
    fn unlinked(&self, side: usize) -> impl Iterator<Item = &Word> + Clone {
        let words = self.names[side].text.words.iter().zip(&self.links[side]);
        words.filter(|(_, link)| link.agreement == Agreement::None).map(|(word, _)| word)
    }

    /// How far one side's given name or first word is without a partner. An initial is a partner.
    pub(super) fn lacks_head(&self, side: usize) -> f32 {
        match self.links[side].get(self.names[side].head as usize).map(|link| link.agreement) {
            Some(Agreement::None) => 1.0,
            Some(Agreement::Part | Agreement::Similar) => 1.0 - Agreement::Similar.strength(),
            _ => 0.0,
        }
    }

    /// `attributes` is the sum of the match weights of the attributes that agree, and `against` that of all columns that differ.
    /// Also returns the log of the odds against any record of the table being as like one of the two by chance.
    pub(super) fn texts(&self, table: &Table, attributes: f32, against: f32) -> (Texts, f32) {
        let ([a, b], texts) = (self.names, self.names.map(|name| &name.text));
        let (grams, similar_grams) = shared_grams(table, self.names);
        let letters = texts.map(Text::content_letters);
        let sounds = |text: &Text| Vec::from_iter(text.content().flat_map(|word| word.sound.classes()));
        let (similar_letters, contained_letters) = likeness([&letters[0], &letters[1]]);
        let [one, other] = [0, 1].map(|side| self.found(table, side).values());
        let found: [f32; Found::COUNT] = std::array::from_fn(|place| one[place].min(other[place]));
        let [rarity, kept, rarest, code, numbers, phrases] = found;
        let (surprise, chance) =
            (rarity * (table.size / LEAST_COUNT as f32).ln(), |surprise: f32| (table.size.ln() - surprise) / 5.0);
        let copies = a.count.max(b.count) as f32;
        let choices = |side| self.unlinked(side).fold(0, |lines, word| lines | word.choice_bit());
        let codes = |side: usize| {
            self.unlinked(side).filter(|word| word.kind == Kind::Code).take(4).map(move |it| texts[side].spelling(it))
        };
        let near_codes = codes(0).flat_map(|a| codes(1).map(move |b| likeness([a.as_bytes(), b.as_bytes()]).0));
        let greater = |of_side: &dyn Fn(usize) -> f32| of_side(0).max(of_side(1));
        let lesser = |of_side: &dyn Fn(usize) -> f32| of_side(0).min(of_side(1));
        let (beyond_chance, garbled) = (surprise + attributes + against - table.size.ln(), a.monotony.max(b.monotony));
        let person = table.layout.person * (beyond_chance / 5.0).clamp(-3.0, 2.0);
        let texts = Texts {
            unlikely_person: (-person).max(0.0),
            likely_person: person.max(0.0),
            similar_grams,
            contained_grams: grams / a.gram_norm.min(b.gram_norm).max(f32::MIN_POSITIVE),
            similar_letters,
            contained_letters,
            similar_sound: if self.has_other_scripts() {
                likeness([&sounds(texts[0]), &sounds(texts[1])]).0
            } else {
                0.0
            },
            same_words: f32::from(
                (0..2).all(|side| self.content(side).all(|(_, link)| link.agreement == Agreement::Equal)),
            ),
            all_words_found: f32::from((0..2).all(|side| {
                let is_found = |(word, link): (&Word, &Link)| {
                    link.agreement >= if word.kind == Kind::Code { Agreement::Equal } else { Agreement::ShortForm }
                };
                self.content(side).all(is_found) && !self.has_exchange(side)
            })),
            // Each letter of a short form makes it about fifteen times less likely to fit by chance.
            short_forms: (2.7 * letters[0].len().min(letters[1].len()) as f32 - table.size.ln() + 1.0).clamp(0.0, 3.0)
                / 2.0
                * lesser(&|side| {
                    let short = self.content(side).filter(|(_, link)| link.agreement == Agreement::ShortForm);
                    short.count() as f32 / self.content(side).count().max(1) as f32
                }),
            other_rare_head: lesser(&|side| {
                self.lacks_head(side)
                    * texts[side].words.get(self.names[side].head as usize).map_or(0.0, |word| word.rarity.powi(2))
            }),
            chance_texts: chance(surprise).max(0.0),
            chance_records: chance(surprise + attributes).max(0.0),
            beyond_chance: (-chance(surprise + attributes)).max(0.0).asinh(),
            shared_words: damped(rarity),
            shared_kept_words: damped(kept),
            rarest_shared_word: rarest,
            shared_phrases: phrases / (self.content(0).count().min(self.content(1).count()).max(2) - 1) as f32,
            shared_code: code,
            code_in_attributes: greater(&|side| {
                let codes = self.unlinked(side).filter(|word| word.kind == Kind::Code);
                let found = codes.filter(|word| self.entries[1 - side].attribute_word(word.hash).is_some());
                found.map(|word| word.rarity).fold(0.0, f32::max)
            }),
            shared_numbers: damped(numbers),
            other_choice: f32::from(choices(0) & choices(1) != 0),
            other_legal_form: f32::from(a.text.legal_form.zip(b.text.legal_form).is_some_and(|(a, b)| a != b)),
            other_given_name: 0.0,
            text_decides: 0.0,
            one_typo: self.one_typo(),
            renamed_person: 0.0,
            near_code: near_codes.map(|likeness| 2.0 * likeness - 1.0).fold(0.0, f32::max),
            common_typo: greater(&|side| {
                let typos = self
                    .content(side)
                    .filter(|(_, link)| matches!(link.agreement, Agreement::Typo | Agreement::Similar));
                let typos = typos.map(|(word, link)| (word, &texts[1 - side].words[link.partner as usize]));
                typos
                    .filter(|(a, b)| a.choice_bit() & b.choice_bit() == 0)
                    .map(|(a, b)| 1.0 - a.rarity.max(b.rarity))
                    .fold(0.0, f32::max)
            }),
            repeated_text: similar_letters.powi(8)
                * (copies - 1.0).ln().min(copies.ln() - 5.0 * chance(surprise)).max(0.0)
                / 3.0,
            garbled,
            by_alias: f32::from(
                [0, 1].iter().any(|side| !std::ptr::eq(self.names[*side], &self.entries[*side].names[0])),
            ),
        };
        (texts, beyond_chance - 10.0 * garbled)
    }

    fn one_typo(&self) -> f32 {
        let unequal =
            |side| self.content(side).filter(|(_, link)| link.agreement != Agreement::Equal).map(|(word, _)| word);
        let (mut ours, mut theirs) = (unequal(0), unequal(1));
        let (Some(a), None, Some(b), None) = (ours.next(), ours.next(), theirs.next(), theirs.next()) else {
            return 0.0;
        };
        let is_typo = [a, b].iter().all(|word| word.kind == Kind::Word && word.choice_bit() == 0)
            && a.len().max(b.len()) > 4
            && within_edits(self.names[0].text.spelling(a), self.names[1].text.spelling(b), 1);
        if is_typo { a.rarity.max(b.rarity).powi(2) * self.content(0).count().min(3) as f32 / 3.0 } else { 0.0 }
    }

    fn found(&self, table: &Table, side: usize) -> Found {
        // A word is no commoner for the many records that have the very same name.
        let (copies, most) =
            (self.names[0].count.max(self.names[1].count) - LEAST_COUNT, (table.size / LEAST_COUNT as f32).ln());
        let among_others = |rarity: f32| match copies {
            0 => rarity,
            _ => (-((-rarity * most).exp() - copies as f32 / table.size).max(LEAST_COUNT as f32 / table.size).ln()
                / most)
                .max(rarity),
        };
        let (mut found, mut last) = (Found::default(), None);
        for (word, link) in self.content(side).filter(|(_, link)| link.agreement > Agreement::None) {
            let partner = &self.names[1 - side].text.words[link.partner as usize];
            let rarity = link.agreement.strength()
                * among_others(if partner.is_content() { word.rarity.min(partner.rarity) } else { word.rarity });
            found.rarity += rarity;
            found.kept += rarity * (1.0 - word.loss);
            found.rarest = found.rarest.max(rarity);
            match (word.kind, partner.kind) {
                (Kind::Code, _) | (_, Kind::Code) => found.code = found.code.max(rarity),
                (Kind::Number, _) => found.numbers += rarity,
                _ => {}
            }
            found.phrases += f32::from(last.is_some_and(|last| link.partner == last + 1));
            last = Some(link.partner);
        }
        found
    }

    pub(super) fn lacking(&self, side: usize) -> Lacking {
        let (words, links) = (&self.names[side].text.words, &self.links[side]);
        let (mut own, mut total, mut kept_total) = (Lacking::default(), f32::MIN_POSITIVE, f32::MIN_POSITIVE);
        // The weight without a partner since the last word with one, and in the present phrase.
        let (mut since_found, mut phrase, mut in_phrases) = (None, (0.0, 0.0, false), f32::MIN_POSITIVE);
        for (place, (word, link)) in words.iter().zip(links).enumerate() {
            let (rarity, is_found) = (word.rarity, link.agreement > Agreement::None);
            let lost = rarity * (1.0 - link.agreement.strength());
            phrase = (phrase.0 + lost, phrase.1 + rarity, phrase.2 || is_found && word.is_content());
            if words.get(place + 1).is_none_or(|next| next.starts_phrase)
                && let (lost, weight, true) = std::mem::take(&mut phrase)
            {
                (own.share_in_phrases, in_phrases) = (own.share_in_phrases + lost, in_phrases + weight);
            }
            if !word.is_content() {
                continue;
            }
            (total, kept_total) = (total + rarity, kept_total + rarity * (1.0 - word.loss));
            own.unequal_share += if link.agreement == Agreement::Equal { 0.0 } else { rarity };
            own.share += lost;
            own.initials += if link.agreement == Agreement::Initial { rarity } else { 0.0 };
            own.parts += if link.agreement == Agreement::Part { rarity } else { 0.0 };
            own.last_word = f32::from(!is_found);
            own.last_number =
                f32::from(!is_found && word.kind == Kind::Number && is_small(self.names[side].text.spelling(word)));
            if is_found {
                own.inner_words += since_found.replace(0.0).unwrap_or(0.0);
            } else if self.entries[1 - side].attribute_word(word.hash).is_some() {
                continue;
            }
            own.share_in_record += lost;
            own.kept_share += lost * (1.0 - word.loss);
            if !is_found {
                since_found = since_found.map(|weight| weight + rarity);
                own.words += rarity;
                own.rarest_word = own.rarest_word.max(rarity);
                let surprise = -word.loss.ln() / 2.0;
                (own.kept_words, own.most_kept_word) = (own.kept_words + surprise, own.most_kept_word.max(surprise));
                own.choices += f32::from(word.is_variant());
                match word.kind {
                    Kind::Number => own.numbers += 1.0,
                    Kind::Code => own.codes += rarity,
                    Kind::Mark => own.marks += 1.0,
                    _ => {}
                }
            }
        }
        for share in
            [&mut own.unequal_share, &mut own.share, &mut own.share_in_record, &mut own.initials, &mut own.parts]
        {
            *share /= total;
        }
        own.kept_share /= kept_total;
        own.share_in_phrases = if since_found.is_some() { own.share_in_phrases / in_phrases } else { 1.0 };
        own.designator = f32::from(own.numbers + own.codes + own.marks + own.choices > 0.0);
        for sum in [
            &mut own.words,
            &mut own.kept_words,
            &mut own.inner_words,
            &mut own.numbers,
            &mut own.codes,
            &mut own.marks,
            &mut own.choices,
        ] {
            *sum = damped(*sum);
        }
        Lacking { first_word: self.lacks_head(side), exchange: f32::from(self.has_exchange(side)), ..own }
    }

    /// Whether the partners' order falls exactly twice, and some word has a later partner before it and an earlier one after
    /// it. Moving one run of words, as in "Software, Bluegill", does neither.
    fn has_exchange(&self, side: usize) -> bool {
        let equal = self.content(side).filter(|(_, link)| link.agreement == Agreement::Equal);
        let order = equal.map(|(_, link)| link.partner);
        let mut falls = order.clone().zip(order.clone().skip(1)).enumerate().filter(|(_, (a, b))| a > b);
        match [falls.next(), falls.next(), falls.next()] {
            [Some((first, (before, _))), Some((second, (_, after))), None] => {
                order.clone().take(second + 1).skip(first + 1).any(|it| after < it && it < before)
            }
            _ => false,
        }
    }

    pub(super) fn has_other_scripts(&self) -> bool {
        let script =
            |side: usize| self.content(side).map(|(word, _)| word.script).find(|script| *script != Script::Latin);
        script(0) != script(1)
    }
}

/// What one side has found in the other. Words count by their rarity.
#[derive(Default)]
struct Found {
    rarity: f32,
    kept: f32,
    rarest: f32,
    code: f32,
    numbers: f32,
    phrases: f32,
}

impl Found {
    const COUNT: usize = 6;

    fn values(&self) -> [f32; Self::COUNT] {
        [self.rarity, self.kept, self.rarest, self.code, self.numbers, self.phrases]
    }
}
