//! The correlation of spins along the axes, its length, and the size of domains.

use crate::lattice::kernel::Rows;
use crate::lattice::kernel::bits::pack;
use crate::lattice::model::size::Row;
use crate::lattice::model::{Boundary, Geometry, Model};
use crate::lattice::state::Lattice;
use crate::stats::{Derived, ErrorBars, Series, Slope};
use crate::{Estimate, Result};
use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};
use std::f64::consts::{PI, TAU};

/// About the seconds that one core takes to measure a profile, for each spin.
pub(crate) const SECONDS_PER_SPIN: f64 = 1.5e-9;
/// The correlation is measured at no more than this many distances.
const MAX_DISTANCES: usize = 62;
/// Every distance up to this one is measured. Beyond it they grow geometrically.
const LAST_DENSE_DISTANCE: usize = 24;
/// With fewer profiles, the correlations have no errors.
const MIN_PROFILES: u64 = 32;
/// The size of domains is the distance at which the correlation falls to this.
const DOMAIN_CORRELATION: f64 = 0.5;
/// Zero words after each packed row, so that a shifted read stays inside it.
const SPARE_WORDS: usize = 2;

/// The place in a profile of the squared Fourier sum of the spins at wave number 0.
const UNIFORM_MODE: usize = MAX_DISTANCES;
/// The place in a profile of the same at the least wave number along x, 2 pi / width.
const LONGEST_MODE: usize = MAX_DISTANCES + 1;
const PROFILE_LENGTH: usize = MAX_DISTANCES + 2;

/// One chain at one moment: its correlation at each distance, and then two Fourier modes.
pub(crate) type Profile = [f64; PROFILE_LENGTH];
pub(crate) type Profiles = Series<PROFILE_LENGTH>;

/// How far spins feel each other. For J < 0, every other spin is reversed first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Correlations {
    /// The correlation function along the axes.
    pub correlation: Vec<Correlation>,
    /// The second-moment length, in units of a bond. It is a length of decay only above the
    /// critical temperature.
    pub correlation_length: Estimate,
    /// The distance at which the last state's correlation has fallen to a half. NaN if it never does.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub domain_size: f64,
}

/// The correlation at one distance. JSON has it as a pair.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(usize, Estimate)", into = "(usize, Estimate)")]
pub struct Correlation {
    /// In sites along an axis.
    pub distance: usize,
    /// ⟨s s⟩.
    pub value: Estimate,
}

impl From<(usize, Estimate)> for Correlation {
    fn from((distance, value): (usize, Estimate)) -> Self {
        Self { distance, value }
    }
}

impl From<Correlation> for (usize, Estimate) {
    fn from(correlation: Correlation) -> Self {
        (correlation.distance, correlation.value)
    }
}

/// The size of domains at one moment.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct DomainSize {
    /// The sweeps that had been made.
    pub sweep: u64,
    /// The distance at which the chains' mean correlation had fallen to a half. NaN if it had not.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub domain_size: f64,
}

/// An axis along which spins are compared.
struct Axis {
    side: usize,
    /// How many rows a step along the axis passes, which is 0 along x.
    row_step: usize,
}

/// The axes that are longer than one site. A honeycomb has unbroken lines of bonds only along x.
fn axes(model: &Model) -> Vec<Axis> {
    let count = if model.geometry == Geometry::Honeycomb {
        1
    } else {
        3
    };
    let row_steps = [0, 1, model.size.height];
    model
        .size
        .sides()
        .zip(row_steps)
        .take(count)
        .map(|(side, row_step)| Axis { side, row_step })
        .filter(|axis| axis.side > 1)
        .collect()
}

/// The distances at which the correlation is measured, from 0 to half the shortest axis.
fn distances(model: &Model) -> Vec<usize> {
    let shortest_side = axes(model).iter().map(|axis| axis.side).min();
    let longest = shortest_side.unwrap_or(0) / 2;
    (0..MAX_DISTANCES)
        .map(|index| nth_distance(index, longest))
        .take_while(|&distance| distance <= longest)
        .collect()
}

fn nth_distance(index: usize, longest: usize) -> usize {
    if index <= LAST_DENSE_DISTANCE {
        return index;
    }
    let last_dense = LAST_DENSE_DISTANCE as f64;
    let sparse_distances = (MAX_DISTANCES - 1 - LAST_DENSE_DISTANCE) as f64;
    let progress = (index as f64 - last_dense) / sparse_distances;
    let geometric = last_dense * libm::pow(longest as f64 / last_dense, progress);
    index.max(libm::round(geometric) as usize)
}

/// The present profile of each chain.
pub(crate) fn measure(lattice: &Lattice, level: Level) -> Result<Vec<Profile>> {
    let model = &lattice.model;
    let mut rows = lattice.kernels.rows()?;
    let distances = distances(model);
    let mut spins = ChainSpins::new(model.size.width);
    let mut profiles = Vec::with_capacity(lattice.chains.len());
    for chain in lattice.chains.clone() {
        spins.read(model, rows.as_mut(), chain)?;

        let mut profile = [0.0; PROFILE_LENGTH];
        for (correlation, &distance) in profile.iter_mut().zip(&distances) {
            *correlation = dispatch!(level, _ => correlate(model, &spins.words, distance));
        }
        profile[UNIFORM_MODE] = spins.squared_projection(|_| 1.0);
        profile[LONGEST_MODE] =
            spins.squared_projection(libm::cos) + spins.squared_projection(libm::sin);
        profiles.push(profile);
    }
    Ok(profiles)
}

/// One chain's spins, laid out for comparing them at a distance.
struct ChainSpins {
    /// Each row at a bit a spin, twice over so that a shift along x wraps, and then spare words.
    words: Vec<u32>,
    /// The sum of the spins at each x.
    column_sums: Vec<i32>,
    /// Room for one row twice over, at a byte a spin.
    doubled_row: Vec<i8>,
}

impl ChainSpins {
    fn new(width: usize) -> Self {
        Self {
            words: Vec::new(),
            column_sums: vec![0; width],
            doubled_row: vec![0; 2 * width],
        }
    }

    /// Replaces the spins with those of a chain. A checkerboard order is made uniform.
    fn read(&mut self, model: &Model, rows: &mut dyn Rows, chain: u32) -> Result<()> {
        let width = model.size.width;
        let is_staggered = model.is_staggered();
        self.words.clear();
        self.column_sums.fill(0);
        for Row { y, z } in model.size.rows() {
            let row = &mut self.doubled_row[..width];
            row.copy_from_slice(rows.row(chain, y, z)?);
            if is_staggered {
                for spin in row[(y + z) % 2..].iter_mut().step_by(2) {
                    *spin = -*spin;
                }
            }
            for (sum, &spin) in self.column_sums.iter_mut().zip(&*row) {
                *sum += i32::from(spin);
            }
            self.doubled_row.copy_within(..width, width);
            self.words.extend(self.doubled_row.chunks(32).map(pack));
            self.words.extend([0; SPARE_WORDS]);
        }
        Ok(())
    }

    /// The square of the sum over all sites of `spin * wave(2 pi x / width)`.
    fn squared_projection(&self, wave: fn(f64) -> f64) -> f64 {
        let width = self.column_sums.len() as f64;
        let projection: f64 = self
            .column_sums
            .iter()
            .enumerate()
            .map(|(x, &sum)| f64::from(sum) * wave(TAU * x as f64 / width))
            .sum();
        projection.powi(2)
    }
}

/// The mean product of spins that lie `distance` apart along an axis, from [`ChainSpins::words`].
#[inline(always)]
fn correlate(model: &Model, words: &[u32], distance: usize) -> f64 {
    let width = model.size.width;
    let is_open = model.boundary == Boundary::Open;
    let row_words = (2 * width).div_ceil(32) + SPARE_WORDS;

    let mut differing_pairs = 0;
    let mut pairs = 0;
    for Axis { side, row_step } in axes(model) {
        // Along x a row is compared with itself, shifted. Otherwise it is compared with another.
        let is_along_x = row_step == 0;
        let shift = if is_along_x { distance } else { 0 };
        let sites = if is_open { width - shift } else { width };
        for (row, own) in words.chunks_exact(row_words).enumerate() {
            let mut other_row = row + distance * row_step;
            let wraps = !is_along_x && row / row_step % side + distance >= side;
            if wraps {
                if is_open {
                    continue;
                }
                other_row -= side * row_step;
            }
            let other = &words[other_row * row_words + shift / 32..];
            differing_pairs += u64::from(count_differing(own, other, shift % 32, sites));
            pairs += sites;
        }
    }
    1.0 - 2.0 * differing_pairs as f64 / pairs.max(1) as f64
}

/// How many of the first `bits` bits of `own` differ from those of `other` from bit `shift` on.
/// The shift is less than 32.
#[inline(always)]
fn count_differing(own: &[u32], other: &[u32], shift: usize, bits: usize) -> u32 {
    let whole_words = bits / 32;
    let mut count = 0;
    for ((&own, &low), &high) in own[..whole_words].iter().zip(other).zip(&other[1..]) {
        count += (own ^ funnel_shift(low, high, shift)).count_ones();
    }
    let last_other = funnel_shift(other[whole_words], other[whole_words + 1], shift);
    let last_mask = (1 << (bits % 32)) - 1;
    count + ((own[whole_words] ^ last_other) & last_mask).count_ones()
}

/// The 32 bits from bit `shift` on of two consecutive words.
#[inline(always)]
fn funnel_shift(low: u32, high: u32, shift: usize) -> u32 {
    // The high word moves in two steps, because a single shift by 32 would overflow.
    (low >> shift) | ((high << 1) << (31 - shift))
}

/// The distance at which the chains' mean correlation first falls to a half, by linear
/// interpolation. It is NaN if the correlation never falls so far.
pub(crate) fn domain_size(model: &Model, profiles: &[Profile]) -> f64 {
    let mean_correlation = |index: usize| {
        let sum: f64 = profiles.iter().map(|profile| profile[index]).sum();
        sum / profiles.len() as f64
    };
    let distances = distances(model);
    for index in 1..distances.len() {
        let far_correlation = mean_correlation(index);
        if far_correlation <= DOMAIN_CORRELATION {
            let near_correlation = mean_correlation(index - 1);
            let near = distances[index - 1] as f64;
            let far = distances[index] as f64;
            let excess = near_correlation - DOMAIN_CORRELATION;
            return near + (far - near) * excess / (near_correlation - far_correlation);
        }
    }
    f64::NAN
}

/// The averages of a series of profiles. The size of domains is that of the `last` state alone.
pub(crate) fn summarise(
    model: &Model,
    series: &Profiles,
    last: &[Profile],
    error_bars: ErrorBars,
) -> Correlations {
    let error_bars = if series.samples() >= MIN_PROFILES {
        error_bars
    } else {
        ErrorBars::Withheld
    };
    let correlation = distances(model)
        .into_iter()
        .enumerate()
        .map(|(index, distance)| Correlation {
            distance,
            value: series.estimate(&series.plain(index), error_bars),
        })
        .collect();
    let length = second_moment_length(model, &series.means());
    Correlations {
        correlation,
        correlation_length: series.estimate(&length, error_bars),
        domain_size: domain_size(model, last),
    }
}

/// The second-moment correlation length sqrt(S(0) / S(k) - 1) / (2 sin(k / 2)), where S is the
/// structure factor and k the least wave number along x.
fn second_moment_length(model: &Model, means: &Profile) -> Derived<PROFILE_LENGTH> {
    // Planes of constant x lie closer than a bond's length, except on the square lattice.
    let plane_spacing = if model.geometry == Geometry::Square {
        1.0
    } else {
        0.75f64.sqrt()
    };
    let unit = plane_spacing / (2.0 * libm::sin(PI / model.size.width as f64));
    let ratio = means[UNIFORM_MODE] / means[LONGEST_MODE];
    let root = (ratio - 1.0).sqrt();

    // This is the derivative of the length by the logarithm of the ratio.
    let log_slope = unit * ratio / (2.0 * root);
    let slopes = [
        Slope {
            index: UNIFORM_MODE,
            derivative: log_slope / means[UNIFORM_MODE],
        },
        Slope {
            index: LONGEST_MODE,
            derivative: -log_slope / means[LONGEST_MODE],
        },
    ];
    Derived::new(unit * root, slopes)
}
