//! Whether chains agree, judged by the rank-normalised split R-hat (Vehtari and others, 2021).
//!
//! Each draw is replaced by its normal score: the standard normal variate that has the same rank.
//! That makes the test work for heavy tails. The test is repeated on the draws' distances from
//! their median ("folded"), which finds chains that differ only in width.

/// A chain is stuck if its mean score is this many robust standard deviations from the others'.
const STUCK_DEVIATIONS: f64 = 7.0;
/// A stuck chain's mean score is also at least this far from the others'.
const MIN_STUCK_DISTANCE: f64 = 1.0;
/// Chains of fewer draws are never called stuck.
const MIN_STUCK_DRAWS: usize = 16;
/// The median absolute deviation of a standard normal variate.
const NORMAL_MAD: f64 = 0.6745;

pub(crate) struct Agreement {
    /// The greater of the plain and the folded split R-hat. It is NaN if nothing ever changed, or
    /// if the chains are too short.
    pub r_hat: f64,
    /// Whether a few chains keep apart, too few to move R-hat.
    pub has_stuck_chain: bool,
    /// The draws of all chains, in ascending order.
    pub sorted: Vec<f64>,
}

/// A value that remembers its place among the draws while it is sorted.
struct Draw {
    value: f64,
    index: usize,
}

impl Agreement {
    /// Judges chains of `length` draws each, which lie end to end in `draws`.
    pub fn of(draws: &[f64], length: usize) -> Self {
        let mut ranked: Vec<Draw> = draws
            .iter()
            .enumerate()
            .map(|(index, &value)| Draw { value, index })
            .collect();
        ranked.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
        let sorted: Vec<f64> = ranked.iter().map(|draw| draw.value).collect();
        let scores = normal_scores(&ranked);

        fold(&mut ranked, quantile(&sorted, 0.5));
        let folded_scores = normal_scores(&ranked);

        Self {
            r_hat: split_r_hat(&scores, length).max(split_r_hat(&folded_scores, length)),
            has_stuck_chain: has_stuck_chain(&scores, length),
            sorted,
        }
    }
}

/// The value below which this share of the `sorted` values lies, by linear interpolation.
pub(crate) fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let below = sorted[position as usize];
    let above = sorted[position.ceil() as usize];
    // Equal infinite values have no difference to interpolate.
    if below == above {
        return below;
    }
    below + position.fract() * (above - below)
}

/// Replaces sorted draws by their distances from the median, sorted too.
fn fold(ranked: &mut [Draw], median: f64) {
    let below_median = ranked.partition_point(|draw| draw.value < median);
    for draw in ranked.iter_mut() {
        draw.value = (draw.value - median).abs();
    }
    // This leaves two ascending runs, which the stable sort merges in linear time.
    ranked[..below_median].reverse();
    ranked.sort_by(|a, b| a.value.total_cmp(&b.value));
}

/// The normal scores of sorted draws, in the draws' first order. Ties share their mean rank.
fn normal_scores(ranked: &[Draw]) -> Vec<f64> {
    let count = ranked.len() as f64;
    let mut scores = vec![0.0; ranked.len()];
    let mut draws_below = 0.0;
    for ties in ranked.chunk_by(|a, b| a.value == b.value) {
        let mean_rank = draws_below + (ties.len() as f64 + 1.0) / 2.0;
        // This is Blom's formula for the probability that belongs to a rank.
        let probability = (mean_rank - 0.375) / (count + 0.25);
        let score = normal_quantile(probability);
        for draw in ties {
            scores[draw.index] = score;
        }
        draws_below += ties.len() as f64;
    }
    scores
}

/// The inverse of the standard normal distribution function, by Abramowitz and Stegun's 26.2.23.
/// It is good to 0.00045.
pub(crate) fn normal_quantile(probability: f64) -> f64 {
    let tail = probability.min(1.0 - probability);
    let t = (-2.0 * libm::log(tail)).sqrt();
    let numerator = 2.515_517 + t * (0.802_853 + t * 0.010_328);
    let denominator = 1.0 + t * (1.432_788 + t * (0.189_269 + t * 0.001_308));
    (t - numerator / denominator).copysign(probability - 0.5)
}

/// Whether some chain's mean score is an outlier, by the median absolute deviation of them all.
fn has_stuck_chain(scores: &[f64], length: usize) -> bool {
    let mut means: Vec<f64> = scores.chunks(length).map(mean).collect();
    let centre = median(&mut means);
    let mut distances: Vec<f64> = means.iter().map(|mean| (mean - centre).abs()).collect();
    let limit = (STUCK_DEVIATIONS * median(&mut distances) / NORMAL_MAD).max(MIN_STUCK_DISTANCE);
    length >= MIN_STUCK_DRAWS && distances.iter().any(|&distance| distance > limit)
}

/// Gelman and Rubin's R-hat, with the two halves of each chain taken as separate chains.
fn split_r_hat(scores: &[f64], length: usize) -> f64 {
    let half_length = length / 2;
    let mut means = Vec::new();
    let mut variances = Vec::new();
    for chain in scores.chunks(length) {
        for half in [&chain[..half_length], &chain[length - half_length..]] {
            let half_mean = mean(half);
            means.push(half_mean);
            variances.push(variance(half, half_mean));
        }
    }
    let between = variance(&means, mean(&means));
    let within = mean(&variances);
    (1.0 - 1.0 / half_length as f64 + between / within).sqrt()
}

/// The upper median. The values are left in another order.
fn median(values: &mut [f64]) -> f64 {
    let (_, middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    *middle
}

/// The mean is summed relative to the first value, so that equal values have exactly that mean.
fn mean(values: &[f64]) -> f64 {
    let first = values.first().copied().unwrap_or(0.0);
    let excess: f64 = values.iter().map(|value| value - first).sum();
    first + excess / values.len() as f64
}

/// The unbiased variance of values that have this mean.
fn variance(values: &[f64], mean: f64) -> f64 {
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    squares / (values.len() as f64 - 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{HostRng, normal};
    use rand::SeedableRng;

    const LENGTH: usize = 400;

    /// Judges chains of standard normal draws, after `change` has been applied to the first chain.
    fn agreement(chains: usize, change: fn(f64) -> f64) -> Agreement {
        let mut rng = HostRng::seed_from_u64(1);
        let mut draws: Vec<f64> = (0..chains * LENGTH).map(|_| normal(&mut rng)).collect();
        for draw in &mut draws[..LENGTH] {
            *draw = change(*draw);
        }
        Agreement::of(&draws, LENGTH)
    }

    #[test]
    fn like_chains_agree() {
        let agreement = agreement(200, |x| x);
        assert!((agreement.r_hat - 1.0).abs() < 0.002);
        assert!(!agreement.has_stuck_chain);
    }

    #[test]
    fn a_shift_or_another_width_raises_r_hat() {
        assert!(agreement(4, |x| x + 1.0).r_hat > 1.07);
        assert!(agreement(4, |x| x / 3.0).r_hat > 1.07);
    }

    #[test]
    fn one_stuck_chain_among_many_is_seen_though_r_hat_is_small() {
        let agreement = agreement(200, |x| x + 9.0);
        assert!(agreement.r_hat < 1.05);
        assert!(agreement.has_stuck_chain);
    }
}
