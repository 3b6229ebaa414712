//! The words that carry no weight in a title: legal forms and joining words.

/// Joining words, and legal forms that are no other word.
const ANYWHERE: [&str; 21] = [
    "and",
    "co",
    "company",
    "corp",
    "corporation",
    "gmbh",
    "inc",
    "incorporated",
    "limited",
    "llc",
    "lllp",
    "llp",
    "lp",
    "ltd",
    "ltda",
    "of",
    "plc",
    "pte",
    "pty",
    "sarl",
    "the",
];
/// Legal forms that may be initials or words elsewhere in a name.
const AT_THE_END: [&str; 20] = [
    "ab", "ag", "aps", "as", "bhd", "bv", "kg", "kk", "nv", "ooo", "oy", "pc", "pllc", "pvt", "sa", "sas", "sdn", "se",
    "spa", "srl",
];

pub(super) fn is_stop_word(word: &str, is_trailing: bool) -> bool {
    ANYWHERE.contains(&word) || is_trailing && AT_THE_END.contains(&word)
}

/// The legal forms of scripts without spaces, the longer first. They begin or end a name.
pub(super) const UNSPACED: [&str; 6] = ["股份有限公司", "有限责任公司", "有限公司", "株式会社", "有限会社", "公司"];
