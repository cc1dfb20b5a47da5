//! One variable's distribution in all parts together, as far as their summaries tell it.
//!
//! The mean and variance are exact. For quantiles and ranks, a part's distribution is drawn through its
//! reported quantiles as straight lines on a normal probability plot, which is exact if it is normal.

use crate::Estimate;
use crate::density::mcmc::statistics::{QUANTILES, Summary};
use crate::stats::normal_quantile;
use std::f64::consts::SQRT_2;

/// The standard normal variates below which the shares [`QUANTILES`] lie.
const QUANTILE_SCORES: [f64; 5] = [
    -1.959_963_984_540_054,
    -0.674_489_750_196_081_7,
    0.0,
    0.674_489_750_196_081_7,
    1.959_963_984_540_054,
];
/// Each part is ranked as this many values, at even steps of probability.
const POINTS_PER_PART: usize = 256;
/// This many halvings narrow an interval to the precision of f64.
const BISECTIONS: usize = 53;
/// A part lies apart if its mean normal score is further from 0 than this, as a stuck chain's is.
const OUTLYING_SCORE: f64 = 1.0;

/// One part of a mixture.
pub(super) struct Component<'a> {
    pub summary: &'a Summary,
    pub weight: f64,
}

pub(super) struct Mixture<'a> {
    /// Their weights add up to 1.
    components: Vec<Component<'a>>,
}

/// How well the chains of all parts agree.
pub(super) struct Mixing {
    pub r_hat: f64,
    /// Whether a part keeps apart, though perhaps it is too small to move R-hat.
    pub has_outlying_part: bool,
}

/// The mean and variance of some quantity in one part.
#[derive(Clone, Copy, Default)]
struct Spread {
    mean: f64,
    variance: f64,
}

/// One of the values that stand for a part's draws.
struct Point {
    value: f64,
    component: usize,
}

impl Component<'_> {
    /// The value that has this normal score within the part.
    fn value_at(&self, score: f64) -> f64 {
        let quantiles = &self.summary.quantiles;
        let low = segment(&QUANTILE_SCORES, score);
        let width = QUANTILE_SCORES[low + 1] - QUANTILE_SCORES[low];
        let share = (score - QUANTILE_SCORES[low]) / width;
        quantiles[low] + share * (quantiles[low + 1] - quantiles[low])
    }

    /// The share of the part's draws that do not exceed a value.
    fn share_up_to(&self, value: f64) -> f64 {
        let quantiles = &self.summary.quantiles;
        let low = segment(quantiles, value);
        let width = quantiles[low + 1] - quantiles[low];
        if width == 0.0 {
            // Only an outer segment can be empty, and then nothing lies beyond it.
            return if value < quantiles[low] { 0.0 } else { 1.0 };
        }
        let share = (value - quantiles[low]) / width;
        let score =
            QUANTILE_SCORES[low] + share * (QUANTILE_SCORES[low + 1] - QUANTILE_SCORES[low]);
        0.5 * libm::erfc(-score / SQRT_2)
    }
}

/// The first of the two rising knots that a number lies between. The outer segments have no outer end.
fn segment(knots: &[f64; 5], number: f64) -> usize {
    knots[1..4].partition_point(|&knot| knot <= number)
}

impl<'a> Mixture<'a> {
    pub fn new(mut components: Vec<Component<'a>>) -> Self {
        let total: f64 = components.iter().map(|part| part.weight).sum();
        for part in &mut components {
            part.weight /= total;
        }
        Self { components }
    }

    /// The mean. It has no error if a part has none, or if the parts' means are too far apart for theirs.
    pub fn estimate(&self) -> Estimate {
        let parts = self.components.iter();
        let weighted: Vec<_> = parts
            .map(|part| part.summary.estimate().weighted(part.weight))
            .collect();
        Estimate::pooled(&weighted)
    }

    pub fn variance(&self) -> f64 {
        self.total_variance(&self.value_spreads())
    }

    pub fn quantiles(&self) -> [f64; 5] {
        let is_discrete = self.is_discrete();
        std::array::from_fn(|index| {
            let quantile = self.quantile(index);
            if is_discrete {
                quantile.round()
            } else {
                quantile
            }
        })
    }

    /// Inverts the mixture's distribution function by bisection, between the parts' own quantiles.
    fn quantile(&self, index: usize) -> f64 {
        let mut low = self.part_quantiles(index).fold(f64::NAN, f64::min);
        let mut high = self.part_quantiles(index).fold(f64::NAN, f64::max);
        for _ in 0..BISECTIONS {
            let middle = low.midpoint(high);
            let parts = self.components.iter();
            let share: f64 = parts
                .map(|part| part.weight * part.share_up_to(middle))
                .sum();
            if share < QUANTILES[index] {
                low = middle;
            } else {
                high = middle;
            }
        }
        high
    }

    fn part_quantiles(&self, index: usize) -> impl Iterator<Item = f64> {
        let parts = self.components.iter();
        parts.map(move |part| part.summary.quantiles[index])
    }

    /// Whether the variable seems to take whole values only, or has most of its weight on one value.
    fn is_discrete(&self) -> bool {
        let is_whole = |quantile: f64| quantile.fract() == 0.0;
        // One quantile of whole numbers may fall between two of them, but hardly most.
        self.components.iter().all(|part| {
            let whole = part.summary.quantiles.into_iter().filter(|&q| is_whole(q));
            whole.count() > QUANTILES.len() / 2
        })
    }

    /// Whether one part's quantile lies above the next quantile of another, which rounding to whole
    /// numbers cannot explain.
    fn has_crossed_quantiles(&self) -> bool {
        (1..QUANTILES.len()).any(|index| {
            let greatest_below = self.part_quantiles(index - 1).fold(f64::NAN, f64::max);
            self.part_quantiles(index)
                .any(|above| above < greatest_below)
        })
    }

    /// As in one run, R-hat is the greater of that of the values' normal scores and that of the scores of
    /// their distances from the median.
    pub fn mixing(&self) -> Mixing {
        let summaries = || self.components.iter().map(|part| part.summary);
        if summaries().any(Summary::is_withheld) {
            return Mixing {
                r_hat: summaries().map(|part| part.r_hat).fold(f64::NAN, f64::max),
                has_outlying_part: false,
            };
        }
        // A quantile of a discrete variable can jump by chance, so its moments say more than its ranks.
        if self.is_discrete() && !self.has_crossed_quantiles() {
            return Mixing {
                r_hat: self.r_hat(&self.value_spreads()),
                has_outlying_part: false,
            };
        }

        let median = self.quantile(QUANTILES.len() / 2);
        let bulk = self.score_spreads(|value| value);
        let folded = self.score_spreads(|value| (value - median).abs());
        Mixing {
            r_hat: self.r_hat(&bulk).max(self.r_hat(&folded)),
            has_outlying_part: bulk.iter().any(|part| part.mean.abs() > OUTLYING_SCORE),
        }
    }

    fn value_spreads(&self) -> Vec<Spread> {
        let spread = |part: &Component| Spread {
            mean: part.summary.mean,
            variance: part.summary.sd.powi(2),
        };
        self.components.iter().map(spread).collect()
    }

    /// Ranks a function of the variable over all parts, and gives each part's spread of normal scores.
    fn score_spreads(&self, function: impl Fn(f64) -> f64) -> Vec<Spread> {
        let point_share = 1.0 / POINTS_PER_PART as f64;
        let mut points = Vec::new();
        for (component, part) in self.components.iter().enumerate() {
            for step in 0..POINTS_PER_PART {
                let score = normal_quantile((step as f64 + 0.5) * point_share);
                let value = function(part.value_at(score));
                points.push(Point { value, component });
            }
        }
        points.sort_by(|a, b| a.value.total_cmp(&b.value));

        let weight_of = |point: &Point| self.components[point.component].weight * point_share;
        let mut scores = vec![Vec::new(); self.components.len()];
        let mut weight_below = 0.0;
        for ties in points.chunk_by(|a, b| a.value == b.value) {
            let weight: f64 = ties.iter().map(weight_of).sum();
            let score = normal_quantile(weight_below + weight / 2.0);
            for point in ties {
                scores[point.component].push(score);
            }
            weight_below += weight;
        }
        scores.iter().map(|scores| Spread::of(scores)).collect()
    }

    /// The variance of a quantity over all parts.
    fn total_variance(&self, spreads: &[Spread]) -> f64 {
        // Means are taken relative to the first, so that equal ones leave no variance by rounding.
        let offset = |spread: &Spread| spread.mean - spreads[0].mean;
        let parts = || self.components.iter().zip(spreads);
        let mean_offset: f64 = parts()
            .map(|(part, spread)| part.weight * offset(spread))
            .sum();
        let about_mean = |spread: &Spread| spread.variance + (offset(spread) - mean_offset).powi(2);
        parts()
            .map(|(part, spread)| part.weight * about_mean(spread))
            .sum()
    }

    /// R-hat squared is the variance over all chains divided by the variance within one. A part's own
    /// R-hat therefore tells the latter.
    fn r_hat(&self, spreads: &[Spread]) -> f64 {
        let mut within_chains = 0.0;
        for (part, spread) in self.components.iter().zip(spreads) {
            let own = part.summary.r_hat;
            let excess = if own.is_nan() { 1.0 } else { own * own };
            within_chains += part.weight * spread.variance / excess;
        }
        (self.total_variance(spreads) / within_chains).sqrt()
    }
}

impl Spread {
    fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Self {
            mean,
            variance: squares / count,
        }
    }
}
