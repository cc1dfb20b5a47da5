//! The free variables with whole-number weights, as narrow as loses nothing that matters.

use crate::quadratic::qubo::Qubo;
use crate::quadratic::restrictions::Resolved;
use bytemuck::{Pod, Zeroable};
use serde::Serialize;

/// The greatest local field at each width. Two of the 32-bit ones, and any variate, stay apart from overflow.
const MAX_FIELD_16: f64 = i16::MAX as f64;
const MAX_FIELD_32: f64 = (1 << 28) as f64;
/// At 64 bits it is the sum of all weights that is bounded, so that twice an energy fits too.
const MAX_TOTAL: f64 = (1u64 << 61) as f64;
/// Rounding to 32 bits is harmless if, even this much coarser, it would keep nearly all of a sample of the weights apart.
const ROUNDING_MARGIN: f64 = 32.0;
const ROUNDING_SAMPLE: usize = 1000;
/// For sampling, a weight's rounding error must also be this small a part of the temperature.
const ROUNDING_PER_TEMPERATURE: f64 = 1e-6;
/// At 64 bits there is no finer choice, and up to this is borne.
const BLURRED_PER_TEMPERATURE: f64 = 1e-3;
pub(in crate::quadratic) const BLURRED: &str = "the weights span more digits than 64 bits hold, so the smallest were lost; clamp variables or declare groups in place of huge weights";

/// The bits in which local fields are summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(in crate::quadratic) enum Width {
    Narrow = 16,
    Usual = 32,
    Wide = 64,
}

/// Mirrored by `rows` in graph.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    pub start: u32,
    pub end: u32,
    pub bias: i64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Edge {
    pub neighbour: u32,
    /// The weight, or at 64 bits its low half.
    pub low: i32,
}

impl Edge {
    #[inline(always)]
    pub fn weight(&self, high: i32) -> i64 {
        (i64::from(high) << 32) | i64::from(self.low as u32)
    }
}

/// The energy is `offset + quantum * (sum bias x + sum weight x x)`.
pub(in crate::quadratic) struct Graph {
    pub(super) rows: Vec<Row>,
    pub(super) edges: Vec<Edge>,
    /// At 64 bits, each weight's high half.
    pub(super) highs: Vec<i32>,
    pub width: Width,
    pub quantum: f64,
    /// Whether even 64 bits lose weights that matter.
    pub is_blurred: bool,
    pub offset: f64,
    /// Each variable's index in the model.
    pub origins: Vec<u32>,
    pub one_hot: Vec<Vec<u32>>,
    pub permutations: Vec<Vec<u32>>,
}

impl Graph {
    /// `temperature` is that of a distribution which is to be exact.
    pub fn new(qubo: &Qubo, restrictions: &Resolved, temperature: Option<f64>) -> Self {
        let (width, quantum) = precision(qubo, restrictions.has_groups(), temperature);
        let is_too_coarse = |temperature| quantum > BLURRED_PER_TEMPERATURE * temperature;
        let is_blurred = width == Width::Wide
            && temperature.map_or_else(|| !keeps_all_apart(qubo, quantum), is_too_coarse);
        let origins: Vec<u32> = qubo
            .free_variables()
            .map(|variable| variable as u32)
            .collect();
        let mut index = vec![0; qubo.free.len()];
        origins
            .iter()
            .zip(0..)
            .for_each(|(&origin, variable)| index[origin as usize] = variable);
        let whole = |weight: f64| (weight / quantum + 0.5f64.copysign(weight)) as i64;
        let (mut rows, mut edges, mut highs) = (
            Vec::with_capacity(origins.len()),
            Vec::with_capacity(qubo.entries()),
            Vec::new(),
        );
        for origin in qubo.free_variables() {
            let (start, row) = (edges.len() as u32, qubo.row(origin));
            edges.extend(row.iter().map(|&(other, weight)| Edge {
                neighbour: index[other as usize],
                low: whole(weight) as i32,
            }));
            if width == Width::Wide {
                highs.extend(row.iter().map(|entry| (whole(entry.1) >> 32) as i32));
            }
            rows.push(Row {
                start,
                end: edges.len() as u32,
                bias: whole(qubo.linear[origin]),
            });
        }
        let renumber = |groups: &[Vec<u32>]| {
            groups
                .iter()
                .map(|group| group.iter().map(|&origin| index[origin as usize]).collect())
                .collect()
        };
        let (one_hot, permutations) = (
            renumber(&restrictions.one_hot),
            renumber(&restrictions.permutations),
        );
        Self {
            rows,
            edges,
            highs,
            width,
            quantum,
            is_blurred,
            offset: qubo.offset,
            origins,
            one_hot,
            permutations,
        }
    }

    pub fn variables(&self) -> usize {
        self.rows.len()
    }

    /// What one chain's sweep costs, in edges read. A decision costs about as much as 25.
    pub fn sweep_cost(&self) -> f64 {
        (self.edges.len() + 25 * self.rows.len()) as f64
            * if self.width == Width::Wide { 4.0 } else { 1.0 }
    }

    /// A GPU gains only with thousands of chains, which the CPU's defaults never need: so only if
    /// the user asks for that many, on a graph large enough to repay opening the device.
    pub fn gains_from_gpu(&self, chains: Option<u32>) -> bool {
        chains.is_some_and(|chains| chains >= 1024 && self.sweep_cost() * f64::from(chains) >= 1e7)
    }

    pub fn bias(&self, variable: usize) -> i64 {
        self.rows[variable].bias
    }

    /// A variable's neighbours, with the weight of each.
    #[inline(always)]
    pub fn row(&self, variable: usize) -> impl ExactSizeIterator<Item = (usize, i64)> {
        let Row { start, end, .. } = self.rows[variable];
        self.edges[start as usize..end as usize]
            .iter()
            .enumerate()
            .map(move |(at, edge)| {
                let high = self.highs.get(start as usize + at);
                (
                    edge.neighbour as usize,
                    high.map_or(edge.low.into(), |&high| edge.weight(high)),
                )
            })
    }

    /// What turning a variable on costs, given which others are on.
    #[inline]
    pub fn field(&self, variable: usize, is_on: impl Fn(usize) -> bool) -> i64 {
        self.row(variable)
            .fold(self.bias(variable), |field, (other, weight)| {
                field + weight * i64::from(is_on(other))
            })
    }

    /// An energy in the user's units.
    pub fn energy(&self, whole: i64) -> f64 {
        self.offset + self.quantum * whole as f64
    }
}

/// The width, and the energy that one unit stands for.
fn precision(qubo: &Qubo, has_groups: bool, temperature: Option<f64>) -> (Width, f64) {
    // The greatest size that a variable's field can have, and the sum of its terms' sizes.
    let reach = |variable: usize| {
        let (sum, sizes) = qubo
            .row(variable)
            .iter()
            .fold((0.0, 0.0), |(sum, sizes), entry| {
                (sum + entry.1, sizes + entry.1.abs())
            });
        (
            (qubo.linear[variable] + sum / 2.0).abs() + sizes / 2.0,
            qubo.linear[variable].abs() + sizes,
        )
    };
    let (greatest, total) = qubo
        .free_variables()
        .map(reach)
        .fold((0f64, 0.0), |(most, sum), reach| {
            (most.max(reach.0), sum + reach.1)
        });
    // Powers of two divide exactly.
    let fitting =
        |size: f64, room: f64| libm::ldexp(1.0, libm::frexp(size / room).1).max(f64::MIN_POSITIVE);
    let wide = (
        Width::Wide,
        fitting(total.max(temperature.unwrap_or(0.0)), MAX_TOTAL),
    );
    // A group's draw adds noise to fields, which calls for units far finer than the temperature.
    if has_groups {
        return wide;
    }
    match common_divisor(
        qubo.linear_terms().chain(qubo.couplings()),
        greatest / MAX_FIELD_32,
    ) {
        Some(divisor) if greatest <= MAX_FIELD_16 * divisor => (Width::Narrow, divisor),
        Some(divisor) => (Width::Usual, divisor),
        None => {
            let quantum = fitting(greatest, MAX_FIELD_32);
            let is_fine = temperature
                .is_none_or(|temperature| quantum <= ROUNDING_PER_TEMPERATURE * temperature);
            if is_fine && keeps_all_apart(qubo, quantum) {
                (Width::Usual, quantum)
            } else {
                wide
            }
        }
    }
}

/// The greatest number of which all weights are exact multiples, if it is at least `least`.
fn common_divisor(weights: impl Iterator<Item = f64>, least: f64) -> Option<f64> {
    let (mut divisor, mut is_short) = (0.0, false);
    for weight in weights.map(f64::abs) {
        // A test for a small multiple is exact, and spares most weights of most graphs the slow remainder.
        let multiple = (weight / divisor) as i32;
        if weight == 0.0 || (is_short && f64::from(multiple) * divisor == weight) {
            continue;
        }
        let (mut larger, mut smaller) = (weight, divisor);
        while smaller != 0.0 {
            (larger, smaller) = (smaller, larger % smaller);
        }
        // With at most 22 significant bits, it times any 31-bit number is exact.
        (divisor, is_short) = (larger, larger.to_bits().trailing_zeros() >= 31);
        if divisor < least {
            return None;
        }
    }
    Some(if divisor == 0.0 { 1.0 } else { divisor })
}

fn keeps_all_apart(qubo: &Qubo, quantum: f64) -> bool {
    keeps_apart(qubo.linear_terms(), quantum) && keeps_apart(qubo.couplings(), quantum)
}

/// Small costs beside huge penalties show as weights that are nearly zero, or nearly equal.
fn keeps_apart(weights: impl Iterator<Item = f64>, quantum: f64) -> bool {
    let weights: Vec<f64> = weights.collect();
    let mut sample: Vec<f64> = weights
        .iter()
        .copied()
        .step_by(weights.len() / ROUNDING_SAMPLE + 1)
        .chain([0.0])
        .collect();
    sample.sort_by(f64::total_cmp);
    // Differences in the last digits are the noise of earlier sums.
    sample.dedup_by(|a, b| (*a - *b).abs() <= 1e-14 * a.abs());
    let merged = sample
        .windows(2)
        .filter(|pair| pair[1] - pair[0] < ROUNDING_MARGIN * quantum)
        .count();
    20 * merged < sample.len()
}
