//! A date, a number or a place, which must lie near all others of its cluster.

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Position {
    pub rule: u32,
    /// Values of different classes, such as amounts in two currencies, are never near.
    pub class: u64,
    /// A date or a number lies on the first axis.
    pub point: [f64; 3],
    /// The greatest distance that the rule allows.
    pub reach: f64,
}

impl Position {
    fn is_near(&self, other: &Self) -> bool {
        let distance = self.point.iter().zip(other.point).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
        // Without this margin for rounding, 1.1 would not be within 0.1 of 1.
        let margin = 8.0 * f64::EPSILON * (self.point[0].abs() + other.point[0].abs() + self.reach + 1.0);
        self.class == other.class && distance <= self.reach + margin
    }

    /// The first rule under which one of `these` is too far from one of `those`.
    pub(crate) fn too_far(these: &[Self], those: &[Self]) -> Option<u32> {
        these.iter().filter(|a| those.iter().any(|b| a.rule == b.rule && !a.is_near(b))).map(|a| a.rule).min()
    }

    /// Leaves out the positions that lie between two others on a line, since what is near both ends is near those too.
    pub(super) fn outermost(mut all: Vec<Self>) -> Vec<Self> {
        all.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        all.dedup();
        let on_one_line = |a: &Self, b: &Self| a.rule == b.rule && a.point[1..] == b.point[1..];
        let ends = |line: &[Self]| [line[0], line[line.len() - 1]].into_iter().take(line.len());
        all.chunk_by(on_one_line).flat_map(ends).collect()
    }
}
