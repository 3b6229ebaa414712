//! Counts or lists the pairs of rows that pairs of groups stand for, without holding them all in memory.

use crate::groups::Groups;
use crate::ids::{Id, RowId};

/// How many pairs of rows the pairs of groups stand for.
pub(crate) fn count<Group: Id>(
    rows_of_group: &Groups<Group, RowId>,
    pairs: impl Iterator<Item = (Group, Group)>,
) -> u64 {
    let size = |group| rows_of_group.get(group).len() as u64;
    pairs.map(|(a, b)| if a == b { size(a) * size(a).saturating_sub(1) / 2 } else { size(a) * size(b) }).sum()
}

/// The pairs of rows, sorted by left and right row, each with the pair of groups that it is from.
pub(crate) fn list<'a, Group: Id, Pair>(
    rows_of_group: &'a Groups<Group, RowId>,
    pairs: &'a [Pair],
    ends: impl Fn(&Pair) -> (Group, Group) + Copy + 'a,
) -> impl Iterator<Item = (RowId, RowId, &'a Pair)> + 'a {
    let touching = (0_u32..).zip(pairs).flat_map(move |(index, pair)| {
        let (a, b) = ends(pair);
        [Some((a, index)), (a != b).then_some((b, index))].into_iter().flatten()
    });
    let pairs_of_group = Groups::from_pairs(rows_of_group.len(), touching);
    let mut paired_rows: Vec<(RowId, Group)> = rows_of_group
        .keys()
        .filter(|group| !pairs_of_group.get(*group).is_empty())
        .flat_map(|group| rows_of_group.get(group).iter().map(move |row| (*row, group)))
        .collect();
    paired_rows.sort_unstable();
    paired_rows.into_iter().flat_map(move |(left, group)| {
        let mut partners = Vec::new();
        for pair in pairs_of_group.get(group).iter().map(|index| &pairs[*index as usize]) {
            let (a, b) = ends(pair);
            let rows = rows_of_group.get(if a == group { b } else { a });
            let later = &rows[rows.partition_point(|right| *right <= left)..];
            partners.extend(later.iter().map(|right| (left, *right, pair)));
        }
        partners.sort_unstable_by_key(|(_, right, _)| *right);
        partners
    })
}
