//! Reads `legal_forms.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// A line of `legal_forms.txt`. The first is that of "Company", which contradicts no other.
pub(crate) type LegalForm = u32;

/// Each form's spellings, each with its marks.
pub(super) fn listed() -> impl Iterator<Item = (LegalForm, &'static str, &'static str)> {
    let lines = include_str!("legal_forms.txt").lines().filter(|line| !line.starts_with('#'));
    (0..).zip(lines.filter_map(|line| line.split_once(':'))).flat_map(|(form, (_, spellings))| {
        spellings.split(',').map(move |marked| {
            let (spelling, marks) = marked.split_at(marked.trim_end_matches(['^', '$', '?']).len());
            (form, spelling.trim(), marks)
        })
    })
}

/// Whether some initials spell a form that is nothing else, as the last two of "G W L.P." do.
pub(super) fn is_spelled_by(initials: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        listed().filter(|(.., marks)| !marks.contains('$')).map(|(_, spelling, _)| spelling).collect()
    });
    WORDS.contains(initials)
}
