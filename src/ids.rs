//! The numbers of rows, texts, members, records and clusters. Each has its own type, so that one cannot be passed for
//! another, and each can index a slice.

use std::ops::{Index, IndexMut};

/// A number that is also a position in a list. A job has fewer than 2³¹ rows, so every such position fits in 32 bits.
pub(crate) trait Id: Copy + Ord + Default {
    fn at(index: usize) -> Self;

    fn index(self) -> usize;

    /// The ids of a list of `count` items.
    fn below(count: usize) -> impl Iterator<Item = Self> + Clone {
        (0..count).map(Self::at)
    }

    /// Pairs each item with its id, as [`Iterator::enumerate`] does with its position.
    fn enumerate<Items: IntoIterator>(items: Items) -> std::iter::Zip<Counter<Self>, Items::IntoIter> {
        Counter(Self::default()).zip(items)
    }
}

/// Counts upwards from an id, without end.
#[derive(Clone)]
pub(crate) struct Counter<I>(pub I);

impl<I: Id> Iterator for Counter<I> {
    type Item = I;

    fn next(&mut self) -> Option<I> {
        let next = I::at(self.0.index() + 1);
        Some(std::mem::replace(&mut self.0, next))
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident,)+) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub(crate) struct $id(pub u32);

        impl Id for $id {
            fn at(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $id {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl std::str::FromStr for $id {
            type Err = std::num::ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }

        ids!(@index $id, [T]);
        ids!(@index $id, Vec<T>);
    )+};
    (@index $id:ident, $list:ty) => {
        impl<T> Index<$id> for $list {
            type Output = T;

            fn index(&self, id: $id) -> &T {
                &self[id.index()]
            }
        }

        impl<T> IndexMut<$id> for $list {
            fn index_mut(&mut self, id: $id) -> &mut T {
                &mut self[id.index()]
            }
        }
    };
}

ids! {
    /// An input row, by its position among the rows of all sources. This is not the row's key.
    RowId,
    /// A distinct normalised text.
    TextId,
    /// A text within one source and one block, which is what the join pairs.
    MemberId,
    /// The rows that are equal in text, attributes and rule values, which are scored as one.
    RecordId,
    /// A cluster. A run numbers its clusters from 1, and a stored result replaces those numbers by stable ones.
    ClusterId,
    /// A text in the index of a stored result. These count from 1, and stay the same until the next full run.
    TextNumber,
}

impl TextNumber {
    /// The number that is stored for a row that takes no part in the join.
    pub(crate) const NONE: Self = Self(0);

    /// The number that a full run gives to a text.
    pub(crate) fn of_full_run(text: TextId) -> Self {
        Self(text.0 + 1)
    }
}
