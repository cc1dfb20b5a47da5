//! The long-run variance of correlated series.

pub(super) struct Spread {
    /// n times the variance of the mean of n points.
    pub long_run: f64,
    /// How many points are worth one independent point: twice the integrated autocorrelation time.
    pub inefficiency: f64,
}

/// Geyer's initial monotone sequence estimate, pooled over independent series of one length whose
/// common mean has been taken out. Series that disagree show as correlation that never decays.
pub(super) fn spread(series: &[Vec<f64>]) -> Spread {
    let length = series[0].len();
    let points = (series.len() * length) as f64;
    let covariance = |lag: usize| {
        let products =
            |one: &Vec<f64>| one.iter().zip(&one[lag..]).map(|(a, b)| a * b).sum::<f64>();
        series.iter().map(products).sum::<f64>() / points
    };
    let variance = covariance(0);
    let (mut sum, mut ceiling, mut window) = (-variance, f64::INFINITY, -1.0);
    for lag in (0..length - 1).step_by(2) {
        let pair = covariance(lag) + covariance(lag + 1);
        if pair <= 0.0 {
            break;
        }
        ceiling = ceiling.min(pair);
        sum += 2.0 * ceiling;
        window += 4.0;
    }
    // Taking out the sample's own mean lowers every covariance in the window by the mean's variance.
    let unbiased = sum / (1.0 - window / points).max(0.5);
    // Noise can make the sum as small as it likes; no chain here beats independent draws by much.
    let long_run = unbiased.max(variance / 2.0);
    Spread {
        long_run,
        inefficiency: long_run / variance,
    }
}
