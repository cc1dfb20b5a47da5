//! Whether chains agree, judged by the ranks of their draws (Vehtari and others, 2021).

/// A chain is stuck if its mean score is this many robust deviations from the others', and at least 1.
const STUCK: f64 = 7.0;
/// The median absolute deviation of a standard normal variate.
const NORMAL_MAD: f64 = 0.6745;

pub(crate) struct Agreement {
    /// The greater of the split R-hats of the normal scores, and of those of the distances from the median.
    /// NaN if nothing ever changed, or if the chains are too short.
    pub r_hat: f64,
    /// Whether a few chains keep apart, too few to move R-hat.
    pub has_stuck_chain: bool,
    /// All draws, rising.
    pub sorted: Vec<f64>,
}

impl Agreement {
    /// Of chains of this length, end to end.
    pub fn of(draws: &[f64], length: usize) -> Self {
        let mut order: Vec<(f64, usize)> = draws.iter().copied().zip(0..).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let sorted = Vec::from_iter(order.iter().map(|pair| pair.0));
        let (scores, median) = (normal_scores(&order), quantile(&sorted, 0.5));
        // Two runs, which a stable sort merges.
        order
            .iter_mut()
            .for_each(|pair| pair.0 = (pair.0 - median).abs());
        order[..sorted.partition_point(|&draw| draw < median)].reverse();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let folded = normal_scores(&order);
        let mut means: Vec<f64> = scores
            .chunks(length)
            .map(|chain| moments(chain).0)
            .collect();
        let middle = median_of(&mut means);
        means
            .iter_mut()
            .for_each(|mean| *mean = (*mean - middle).abs());
        let reach = (STUCK * median_of(&mut means) / NORMAL_MAD).max(1.0);
        let has_stuck_chain = length >= 16 && means.iter().any(|&distance| distance > reach);
        Self {
            r_hat: split_r_hat(&scores, length).max(split_r_hat(&folded, length)),
            has_stuck_chain,
            sorted,
        }
    }
}

/// Of rising values, interpolated.
pub(crate) fn quantile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place as usize], sorted[place.ceil() as usize]);
    if below == above {
        below
    } else {
        below + place.fract() * (above - below)
    }
}

fn median_of(values: &mut [f64]) -> f64 {
    *values
        .select_nth_unstable_by(values.len() / 2, f64::total_cmp)
        .1
}

/// For rising values, each with its index: by index, its rank as a standard normal variate. Ties share their mean rank.
fn normal_scores(order: &[(f64, usize)]) -> Vec<f64> {
    let (mut scores, mut before) = (vec![0.0; order.len()], 0.0);
    for tied in order.chunk_by(|a, b| a.0 == b.0) {
        let share =
            (before + (tied.len() as f64 + 1.0) / 2.0 - 0.375) / (order.len() as f64 + 0.25);
        // Abramowitz and Stegun's 26.2.23, good to 0.00045.
        let t = (-2.0 * libm::log(share.min(1.0 - share))).sqrt();
        let size = t
            - (2.515_517 + t * (0.802_853 + t * 0.010_328))
                / (1.0 + t * (1.432_788 + t * (0.189_269 + t * 0.001_308)));
        tied.iter()
            .for_each(|&(_, index)| scores[index] = size.copysign(share - 0.5));
        before += tied.len() as f64;
    }
    scores
}

/// The mean and the variance.
fn moments(values: &[f64]) -> (f64, f64) {
    let (count, first) = (values.len() as f64, values.first().unwrap_or(&0.0));
    let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
    (
        mean,
        values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            / (count - 1.0),
    )
}

fn split_r_hat(scores: &[f64], length: usize) -> f64 {
    let half = length / 2;
    let halves = scores
        .chunks(length)
        .flat_map(|chain| [&chain[..half], &chain[length - half..]]);
    let (means, variances): (Vec<f64>, Vec<f64>) = halves.map(moments).unzip();
    (1.0 - 1.0 / half as f64 + moments(&means).1 / moments(&variances).0).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{HostRng, normal};
    use rand::SeedableRng;

    #[test]
    fn a_shift_another_width_and_one_stuck_chain_are_each_seen() {
        let of = |chains: usize, change: fn(usize, f64) -> f64| {
            let mut rng = HostRng::seed_from_u64(1);
            Agreement::of(
                &Vec::from_iter((0..400 * chains).map(|draw| change(draw / 400, normal(&mut rng)))),
                400,
            )
        };
        let alike = of(200, |_, x| x);
        assert!((alike.r_hat - 1.0).abs() < 0.002 && !alike.has_stuck_chain);
        assert!(of(4, |chain, x| x + f64::from(chain == 0)).r_hat > 1.07);
        assert!(of(4, |chain, x| if chain == 0 { x / 3.0 } else { x }).r_hat > 1.07);
        let one = of(200, |chain, x| x + 9.0 * f64::from(chain == 0));
        assert!(one.r_hat < 1.05 && one.has_stuck_chain);
    }
}
