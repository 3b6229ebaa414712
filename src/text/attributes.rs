//! The keys and values of one row, in one string. A block of memory for each would take three times the room.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A key and its value, on their way into [`Attributes`].
pub(crate) type Attribute = (Box<str>, Box<str>);

/// A length is written in digits of this base, the lowest first. All but the last are raised by the base, and so stay ASCII.
const BASE: u8 = 64;

/// Each key and each value follows its length. A key may repeat.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Attributes(Option<Box<str>>);

impl Attributes {
    pub(crate) const NONE: &Self = &Self(None);

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        fn take<'a>(rest: &mut &'a str) -> Option<&'a str> {
            let digits = rest.bytes().position(|digit| digit < BASE)? + 1;
            let length = rest.as_bytes()[..digits]
                .iter()
                .rfold(0, |high, digit| high * usize::from(BASE) + usize::from(digit % BASE));
            let text;
            (text, *rest) = rest[digits..].split_at(length);
            Some(text)
        }
        let mut rest = self.0.as_deref().unwrap_or_default();
        std::iter::from_fn(move || take(&mut rest).zip(take(&mut rest)))
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|(_, value)| value)
    }
}

impl<Key: AsRef<str>, Value: AsRef<str>> FromIterator<(Key, Value)> for Attributes {
    fn from_iter<Pairs: IntoIterator<Item = (Key, Value)>>(pairs: Pairs) -> Self {
        let mut all = String::new();
        for (key, value) in pairs {
            for text in [key.as_ref(), value.as_ref()] {
                let (mut length, base) = (text.len(), usize::from(BASE));
                while length >= base {
                    all.push(char::from(BASE + (length % base) as u8));
                    length /= base;
                }
                all.push(char::from(length as u8));
                all.push_str(text);
            }
        }
        // A copy is no larger than its text, as a string that was shrunk may be.
        Self((!all.is_empty()).then(|| all.as_str().into()))
    }
}

impl Ord for Attributes {
    fn cmp(&self, other: &Self) -> Ordering {
        self.iter().cmp(other.iter())
    }
}

impl PartialOrd for Attributes {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for Attributes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// A stored row has them as a list of pairs.
impl Serialize for Attributes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Attributes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<Attribute>::deserialize(deserializer).map(Self::from_iter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_of_any_length_come_back() {
        let pairs =
            [0, 1, 31, 32, 2_047, 2_048, 200_000].map(|count| ("é".repeat(count), "\0@".repeat(count / 2) + "?"));
        let packed: Attributes = pairs.iter().cloned().collect();
        assert!(packed.iter().eq(pairs.iter().map(|(key, value)| (&**key, &**value))));
    }
}
