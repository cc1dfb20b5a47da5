//! Chooses the whole numbers that stand for a model's weights: as narrow as loses nothing that matters.

use crate::quadratic::qubo::Qubo;

/// The greatest local field at 16 bits.
const MAX_FIELD_16: f64 = i16::MAX as f64;
/// The greatest local field at 32 bits. Two such fields and any variate add up without overflow.
const MAX_FIELD_32: f64 = (1 << 28) as f64;
/// The greatest sum of all weights' sizes at 64 bits, so that twice an energy fits too.
const MAX_TOTAL_64: f64 = (1u64 << 61) as f64;

/// For sampling at 32 bits, the quantum may be at most this part of the temperature.
const MAX_RELATIVE_QUANTUM_32: f64 = 1e-6;
/// At 64 bits there is no finer choice, so up to this part of the temperature is borne in silence.
const MAX_RELATIVE_QUANTUM_64: f64 = 1e-3;

/// About this many weights are examined to judge whether rounding keeps them apart.
const SAMPLE_SIZE: usize = 1000;
/// Two weights count as merged if they differ by fewer quanta than this.
const MIN_QUANTA_APART: f64 = 32.0;
/// Rounding is harmless if fewer than one weight in this many merges with the next.
const WEIGHTS_PER_MERGER: usize = 20;
/// Weights that differ by at most this part are one weight, with the noise of earlier sums.
const SUMMATION_NOISE: f64 = 1e-14;

/// The bits in which local fields are summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::quadratic) enum Width {
    Narrow = 16,
    Medium = 32,
    Wide = 64,
}

/// How a model's weights are rounded.
#[derive(Clone, Copy)]
pub(super) struct Precision {
    pub width: Width,
    /// The energy that one unit stands for.
    pub quantum: f64,
    /// Whether the quantum was found to divide every weight. Otherwise it is a power of two.
    pub is_common_divisor: bool,
}

impl Precision {
    /// The narrowest precision that serves. `temperature` is that of a distribution to be sampled.
    pub fn narrowest(qubo: &Qubo, temperature: Option<f64>) -> Self {
        let bounds = Bounds::of(qubo);
        let weights = qubo.linear_terms().chain(qubo.couplings());
        if let Some(divisor) = common_divisor(weights, bounds.field / MAX_FIELD_32) {
            let width = if bounds.field <= MAX_FIELD_16 * divisor {
                Width::Narrow
            } else {
                Width::Medium
            };
            return Self {
                width,
                quantum: divisor,
                is_common_divisor: true,
            };
        }

        let quantum = quantum_to_fit(bounds.field, MAX_FIELD_32);
        let suits_temperature =
            temperature.is_none_or(|temperature| quantum <= MAX_RELATIVE_QUANTUM_32 * temperature);
        if suits_temperature && keeps_weights_apart(qubo, quantum) {
            return Self {
                width: Width::Medium,
                quantum,
                is_common_divisor: false,
            };
        }
        Self::wide_within(bounds, temperature)
    }

    /// The finest precision that 64 bits allow.
    pub fn wide(qubo: &Qubo, temperature: Option<f64>) -> Self {
        Self::wide_within(Bounds::of(qubo), temperature)
    }

    fn wide_within(bounds: Bounds, temperature: Option<f64>) -> Self {
        let greatest = bounds.total.max(temperature.unwrap_or(0.0));
        Self {
            width: Width::Wide,
            quantum: quantum_to_fit(greatest, MAX_TOTAL_64),
            is_common_divisor: false,
        }
    }

    /// Whether even 64 bits lose weights that matter.
    pub fn loses_weights(self, qubo: &Qubo, temperature: Option<f64>) -> bool {
        if self.width != Width::Wide {
            return false;
        }
        match temperature {
            Some(temperature) => self.quantum > MAX_RELATIVE_QUANTUM_64 * temperature,
            None => !keeps_weights_apart(qubo, self.quantum),
        }
    }

    /// The nearest whole number of quanta, with halves rounded away from zero.
    pub fn round(self, weight: f64) -> i64 {
        (weight / self.quantum + 0.5f64.copysign(weight)) as i64
    }
}

/// The sizes that the kernels' sums can reach.
#[derive(Clone, Copy)]
struct Bounds {
    /// The greatest size of any variable's local field, in any state.
    field: f64,
    /// The sum of the sizes of all terms in all rows.
    total: f64,
}

impl Bounds {
    fn of(qubo: &Qubo) -> Self {
        let mut field: f64 = 0.0;
        let mut total = 0.0;
        for variable in qubo.free_variables() {
            let linear = qubo.linear[variable];
            let mut sum = 0.0;
            let mut sum_of_sizes = 0.0;
            for entry in qubo.row(variable) {
                sum += entry.weight;
                sum_of_sizes += entry.weight.abs();
            }
            // A local field swings by half of each weight either way about its middle.
            let middle = linear + sum / 2.0;
            field = field.max(middle.abs() + sum_of_sizes / 2.0);
            total += linear.abs() + sum_of_sizes;
        }
        Self { field, total }
    }
}

/// A quantum at which `size` is fewer than `units`. It is a power of two, since those divide exactly.
fn quantum_to_fit(size: f64, units: f64) -> f64 {
    let (_, exponent) = libm::frexp(size / units);
    libm::ldexp(1.0, exponent).max(f64::MIN_POSITIVE)
}

/// The greatest number of which all weights are exact multiples, if it is at least `least`.
fn common_divisor(weights: impl Iterator<Item = f64>, least: f64) -> Option<f64> {
    let mut divisor = 0.0;
    let mut multiples_are_exact = false;
    for weight in weights.map(f64::abs) {
        // Testing for a small multiple spares most weights of most graphs the slow remainder.
        let multiple = (weight / divisor) as i32;
        if weight == 0.0 || (multiples_are_exact && f64::from(multiple) * divisor == weight) {
            continue;
        }
        divisor = greatest_common_divisor(weight, divisor);
        if divisor < least {
            return None;
        }
        // A number with at most 22 significant bits, times any 31-bit number, is exact.
        multiples_are_exact = divisor.to_bits().trailing_zeros() >= 31;
    }
    Some(if divisor == 0.0 { 1.0 } else { divisor })
}

/// Euclid's algorithm, which holds for floats because their remainders are exact.
fn greatest_common_divisor(mut a: f64, mut b: f64) -> f64 {
    while b != 0.0 {
        let remainder = a % b;
        a = b;
        b = remainder;
    }
    a
}

fn keeps_weights_apart(qubo: &Qubo, quantum: f64) -> bool {
    keeps_apart(qubo.linear_terms(), quantum) && keeps_apart(qubo.couplings(), quantum)
}

/// Whether rounding keeps nearly all of a sample of weights apart from each other and from zero.
/// Small costs beside huge penalties show as weights that are nearly zero, or nearly equal.
fn keeps_apart(weights: impl Iterator<Item = f64>, quantum: f64) -> bool {
    let weights: Vec<f64> = weights.collect();
    let stride = weights.len() / SAMPLE_SIZE + 1;
    let mut sample: Vec<f64> = weights.iter().copied().step_by(stride).collect();
    sample.push(0.0);
    sample.sort_by(f64::total_cmp);
    sample.dedup_by(|a, b| (*a - *b).abs() <= SUMMATION_NOISE * a.abs());
    let mergers = sample
        .windows(2)
        .filter(|pair| pair[1] - pair[0] < MIN_QUANTA_APART * quantum)
        .count();
    WEIGHTS_PER_MERGER * mergers < sample.len()
}
