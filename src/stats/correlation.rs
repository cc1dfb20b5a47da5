//! The long-run variance of correlated series, by Geyer's initial monotone sequence estimator.

/// The correction for the estimated mean divides the sum by no less than this.
const MIN_BIAS_FACTOR: f64 = 0.5;
/// The long-run variance is at least this share of the plain variance. Noise can make the sum as
/// small as it likes, but no chain here beats independent draws by much.
const MIN_INEFFICIENCY: f64 = 0.5;

/// What autocorrelation does to the variance of a mean.
pub(super) struct Autocorrelation {
    /// n times the variance of the mean of n points.
    pub long_run_variance: f64,
    /// How many points are worth one independent point: twice the integrated autocorrelation time.
    pub inefficiency: f64,
}

impl Autocorrelation {
    /// Pools independent series of one length, whose common mean has been subtracted. Series that
    /// disagree show as correlation that never decays.
    pub fn of(series: &[Vec<f64>]) -> Self {
        let length = series[0].len();
        let points = (series.len() * length) as f64;
        let covariance = |lag: usize| {
            let products: f64 = series.iter().map(|one| lagged_products(one, lag)).sum();
            products / points
        };
        let variance = covariance(0);

        // The sum runs over negative and positive lags. Each pair of lags therefore counts twice,
        // and the starting values take the second count of lag 0 away.
        let mut sum = -variance;
        let mut lags_summed = -1.0;
        let mut smallest_pair = f64::INFINITY;
        for lag in (0..length - 1).step_by(2) {
            // For a reversible chain these pairs are positive and falling. Anything else is noise.
            let pair = covariance(lag) + covariance(lag + 1);
            if pair <= 0.0 {
                break;
            }
            smallest_pair = smallest_pair.min(pair);
            sum += 2.0 * smallest_pair;
            lags_summed += 4.0;
        }

        // Subtracting the sample's own mean lowers each covariance by the variance of that mean.
        let bias_factor = (1.0 - lags_summed / points).max(MIN_BIAS_FACTOR);
        let long_run_variance = (sum / bias_factor).max(MIN_INEFFICIENCY * variance);
        Self {
            long_run_variance,
            inefficiency: long_run_variance / variance,
        }
    }
}

/// The sum of the products of all values that lie `lag` apart.
fn lagged_products(values: &[f64], lag: usize) -> f64 {
    values
        .iter()
        .zip(&values[lag..])
        .map(|(early, late)| early * late)
        .sum()
}
