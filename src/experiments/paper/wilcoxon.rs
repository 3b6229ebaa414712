//! The Wilcoxon signed rank test.

/// The exact one-sided p-value for the alternative that `left` tends to be less than `right`.
///
/// Equal pairs are left out, and equal differences share their mean rank.
pub(super) fn p_less(left: &[f64], right: &[f64]) -> f64 {
    // The differences are rounded, so that floating-point error cannot break a tie.
    let differences = left.iter().zip(right).map(|(left, right)| ((left - right) * 1e12).round() as i64);
    let mut differences: Vec<i64> = differences.filter(|&difference| difference != 0).collect();
    differences.sort_unstable_by_key(|difference| difference.abs());

    // Ranks are doubled, so that mean ranks are integers. `chances` is the distribution of the sum of the positive
    // ranks when each sign is equally likely to be positive or negative.
    let mut chances = vec![1.0];
    let (mut ranked, mut observed) = (0, 0);
    for tied in differences.chunk_by(|a, b| a.abs() == b.abs()) {
        let rank = 2 * ranked + tied.len() + 1;
        ranked += tied.len();
        for &difference in tied {
            observed += if difference > 0 { rank } else { 0 };
            chances = with_tossed_rank(&chances, rank);
        }
    }
    chances[..=observed].iter().sum()
}

fn with_tossed_rank(chances: &[f64], rank: usize) -> Vec<f64> {
    let mut next = vec![0.0; chances.len() + rank];
    for (sum, chance) in chances.iter().enumerate() {
        next[sum] += chance / 2.0;
        next[sum + rank] += chance / 2.0;
    }
    next
}

#[cfg(test)]
#[expect(clippy::approx_constant, reason = "3.14 is a measurement in the published example")]
mod tests {
    use super::*;

    #[test]
    fn hollander_and_wolfes_depression_scores() {
        // The example of R's wilcox.test: V = 40, p = 0.01953.
        let before = [1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30];
        let after = [0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29];
        assert_eq!(p_less(&after, &before), 10.0 / 512.0);
        assert_eq!(p_less(&before, &after), 505.0 / 512.0);
    }

    #[test]
    fn ties_share_a_rank_and_equal_pairs_are_left_out() {
        // The ranks are +1.5, −1.5 and −3. Three of the eight choices of signs sum to 1.5 or less.
        assert_eq!(p_less(&[0.3, 0.1, 0.1, 0.5], &[0.2, 0.2, 0.4, 0.5]), 3.0 / 8.0);
        assert_eq!(p_less(&[0.5], &[0.5]), 1.0);
    }
}
