//! The correlation of spins along the axes, its length, and the size of domains.

use crate::lattice::kernel::bits::pack;
use crate::lattice::{Boundary, Geometry, Lattice, Model};
use crate::stats::{Derived, Series};
use crate::{Estimate, Result};
use fearless_simd::{Level, dispatch};
use serde::Serialize;
use std::f64::consts::{PI, TAU};

/// About what measuring takes one core for each spin.
pub(crate) const SECONDS_PER_SPIN: f64 = 1.5e-9;
const DISTANCES: usize = 62;
/// After the correlations: the squared Fourier sums at wave number 0, and at the least along x.
const UNIFORM: usize = DISTANCES;
const LONGEST_WAVE: usize = DISTANCES + 1;

pub(crate) type Profile = [f64; DISTANCES + 2];
pub(crate) type Profiles = Series<{ DISTANCES + 2 }>;

/// How far spins feel each other. For J < 0, every other spin is turned over first.
#[derive(Clone, Debug, Serialize)]
pub struct Correlations {
    /// Distances in sites along the axes, each with ⟨s s⟩.
    pub correlation: Vec<(usize, Estimate)>,
    /// The second-moment length, in units of a bond. It is a length of decay only above the critical temperature.
    pub correlation_length: Estimate,
    /// The distance at which the last state's correlation has fallen to a half. NaN if it never does.
    pub domain_size: f64,
}

/// Every distance at first, and then fewer, up to half the shortest axis that counts.
fn distances(model: &Model) -> Vec<usize> {
    let longest = (axes(model)
        .into_iter()
        .map(|(side, _)| side)
        .min()
        .unwrap_or(0)
        / 2) as f64;
    let thinned = |step: usize| {
        24.0 * libm::pow(
            longest / 24.0,
            (step as f64 - 24.0) / (DISTANCES - 25) as f64,
        )
    };
    let distance = |step: usize| {
        if step <= 24 {
            step
        } else {
            step.max(libm::round(thinned(step)) as usize)
        }
    };
    (0..DISTANCES)
        .map(distance)
        .take_while(|&distance| distance as f64 <= longest)
        .collect()
}

/// Each axis's side, and the rows that a step along it passes; none along x. A honeycomb has chains only along x.
fn axes(model: &Model) -> Vec<(usize, usize)> {
    let (size, count) = (
        model.size,
        if model.geometry == Geometry::Honeycomb {
            1
        } else {
            3
        },
    );
    size.sides()
        .zip([0, 1, size.height])
        .take(count)
        .filter(|axis| axis.0 > 1)
        .collect()
}

/// Each chain's profile now.
pub(crate) fn measure(lattice: &Lattice, level: Level) -> Result<Vec<Profile>> {
    let (model, mut reader) = (&lattice.model, lattice.kernels.rows()?);
    let (width, distances) = (model.size.width, distances(model));
    let (mut rows, mut doubled, mut columns) =
        (Vec::<u32>::new(), vec![0; 2 * width], vec![0i32; width]);
    let profile = |chain: u32| {
        rows.clear();
        columns.fill(0);
        for (y, z) in model.size.rows() {
            doubled[..width].copy_from_slice(reader.row(chain, y, z)?);
            if model.is_staggered() {
                doubled[..width]
                    .iter_mut()
                    .skip((y + z) % 2)
                    .step_by(2)
                    .for_each(|spin| *spin = -*spin);
            }
            doubled.copy_within(..width, width);
            columns
                .iter_mut()
                .zip(&doubled)
                .for_each(|(sum, &spin)| *sum += i32::from(spin));
            rows.extend(doubled.chunks(32).map(pack).chain([0, 0]));
        }
        let mut profile = [0.0; DISTANCES + 2];
        for (correlation, &distance) in profile.iter_mut().zip(&distances) {
            *correlation = dispatch!(level, _ => correlate(model, &rows, distance));
        }
        let wave = |of: fn(f64) -> f64| {
            (0..)
                .zip(&columns)
                .map(|(x, &sum)| f64::from(sum) * of(TAU * f64::from(x) / width as f64))
                .sum::<f64>()
                .powi(2)
        };
        (profile[UNIFORM], profile[LONGEST_WAVE]) =
            (wave(|_| 1.0), wave(libm::cos) + wave(libm::sin));
        Ok(profile)
    };
    lattice.chains.clone().map(profile).collect()
}

/// `rows` holds each row twice over, and two spare words.
#[inline(always)]
fn correlate(model: &Model, rows: &[u32], distance: usize) -> f64 {
    let (width, is_open) = (model.size.width, model.boundary == Boundary::Open);
    let (stride, mut unlike, mut pairs) = ((2 * width).div_ceil(32) + 2, 0, 0);
    for (side, step) in axes(model) {
        let (sites, shift) = if step == 0 {
            (width - if is_open { distance } else { 0 }, distance)
        } else {
            (width, 0)
        };
        for (row, own) in rows.chunks_exact(stride).enumerate() {
            let wraps = step > 0 && row / step % side + distance >= side;
            if wraps && is_open {
                continue;
            }
            let other = &rows[(row + distance * step - if wraps { side * step } else { 0 })
                * stride
                + shift / 32..];
            let differing = |own: u32, low: u32, high: u32| {
                own ^ ((low >> (shift % 32)) | ((high << 1) << (31 - shift % 32)))
            };
            let (whole, mut sum) = (sites / 32, 0);
            for ((&own, &low), &high) in own[..whole].iter().zip(other).zip(&other[1..]) {
                sum += differing(own, low, high).count_ones();
            }
            sum += (differing(own[whole], other[whole], other[whole + 1])
                & ((1 << (sites % 32)) - 1))
                .count_ones();
            (unlike, pairs) = (unlike + u64::from(sum), pairs + sites);
        }
    }
    1.0 - 2.0 * unlike as f64 / pairs.max(1) as f64
}

/// Where the chains' mean correlation first falls to a half.
pub(crate) fn domain_size(model: &Model, profiles: &[Profile]) -> f64 {
    let mean =
        |at: usize| profiles.iter().map(|profile| profile[at]).sum::<f64>() / profiles.len() as f64;
    let points: Vec<_> = distances(model)
        .into_iter()
        .enumerate()
        .map(|(at, distance)| (distance as f64, mean(at)))
        .collect();
    let between = |pair: &[(f64, f64)]| {
        pair[0].0 + (pair[1].0 - pair[0].0) * (pair[0].1 - 0.5) / (pair[0].1 - pair[1].1)
    };
    points
        .windows(2)
        .find(|pair| pair[1].1 <= 0.5)
        .map_or(f64::NAN, between)
}

pub(crate) fn summarise(
    model: &Model,
    series: &Profiles,
    last: &[Profile],
    trusts: bool,
) -> Correlations {
    let (means, trusts) = (series.means(), trusts && series.samples() >= 32);
    // Planes of constant x lie closer than a bond's length, except on the square lattice.
    let spacing = if model.geometry == Geometry::Square {
        1.0
    } else {
        0.75f64.sqrt()
    };
    let (ratio, unit) = (
        means[UNIFORM] / means[LONGEST_WAVE],
        spacing / (2.0 * libm::sin(PI / model.size.width as f64)),
    );
    let (root, slope) = (
        (ratio - 1.0).sqrt(),
        unit * ratio / (2.0 * (ratio - 1.0).sqrt()),
    );
    let length = Derived::new(
        unit * root,
        [
            (UNIFORM, slope / means[UNIFORM]),
            (LONGEST_WAVE, -slope / means[LONGEST_WAVE]),
        ],
    );
    let at = |(at, distance)| (distance, series.estimate(&series.plain(at), trusts));
    Correlations {
        correlation: distances(model).into_iter().enumerate().map(at).collect(),
        correlation_length: series.estimate(&length, trusts),
        domain_size: domain_size(model, last),
    }
}
