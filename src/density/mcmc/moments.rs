//! One variable's running sums over all draws, and the summary and diagnosis that follow from them.

use super::fault::FaultKind;
use super::statistics::{QUANTILES, Summary};
use crate::Estimate;
use crate::formula::{Grid, LANES};
use crate::stats::{Agreement, Diagnosis, ErrorBars, Series, quantile};
use nalgebra::DVectorView;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The draws that each chain needs for a sound diagnosis. With under half as many, chains that disagree
/// are only called too short.
pub(super) const DIAGNOSIS_LENGTH: usize = 200;
/// Above this R-hat the chains disagree.
const MAX_R_HAT: f64 = 1.05;
/// Chains shorter than this have no split R-hat.
const MIN_R_HAT_LENGTH: usize = 4;
/// Draws beyond this magnitude may have run off.
const HUGE_DRAW: f64 = 1e30;
/// Huge draws have not run off if the ratio of their quartiles' magnitudes is in this range.
const SANE_QUARTILE_RATIO: Range<f64> = 1e-12..1e12;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Moments {
    /// The first draw. It is taken off every draw, so that a large mean costs no digits.
    centre: f64,
    /// Each chain's offsets from the centre, which give the mean and its error.
    series: Series<1>,
    /// The sum of the squares of all offsets.
    squares: f64,
}

impl Moments {
    pub fn new(chains: usize) -> Self {
        Self {
            centre: 0.0,
            series: Series::new(chains),
            squares: 0.0,
        }
    }

    /// The sums of chains of `length` draws each, which lie end to end in `draws`.
    pub fn of_chains(draws: &[f64], length: usize) -> Self {
        let mut moments = Self::new(draws.len() / length);
        moments.centre = draws[0];
        for draw in 0..length {
            let values = draws[draw..].iter().step_by(length);
            let offsets: Vec<f64> = values.map(|value| value - moments.centre).collect();
            moments.add_offsets(&offsets);
        }
        moments
    }

    /// The number of draws that each chain has added.
    pub fn length(&self) -> u64 {
        self.series.samples()
    }

    /// Whether sums from a checkpoint are for this many chains.
    pub fn fits(&self, chains: usize) -> bool {
        self.series.has_shape_of(&Series::new(chains))
    }

    /// Adds a draw of each of the first `chains` chains from each of these columns.
    pub fn add(&mut self, records: &Grid, columns: impl Iterator<Item = usize>, chains: usize) {
        let mut offsets = Vec::with_capacity(chains);
        for column in columns {
            if self.length() == 0 {
                self.centre = records[(0, column)];
            }
            let centre = self.centre;
            offsets.clear();
            for block in records.blocks(column).take(chains.div_ceil(LANES)) {
                offsets.extend(block.iter().map(|value| value - centre));
            }
            self.add_offsets(&offsets[..chains]);
        }
    }

    fn add_offsets(&mut self, offsets: &[f64]) {
        let vector = DVectorView::from(offsets);
        self.squares += vector.dot(&vector);
        self.series.push(offsets.iter().map(|&offset| [offset]));
    }

    /// Finds what is wrong with a variable's draws, if anything. `agreement` is that of its kept draws,
    /// of which each chain has `kept_length`.
    pub fn diagnose(
        &self,
        is_integer: bool,
        agreement: &Agreement,
        kept_length: usize,
    ) -> Option<FaultKind> {
        if has_run_off(&agreement.sorted) || !self.squares.is_finite() {
            return Some(FaultKind::RunsOff);
        }

        // R-hat is NaN if all draws are equal. An integer may well be constant, but a real variable is stuck.
        let has_no_r_hat = agreement.r_hat.is_nan();
        let never_moved = has_no_r_hat && kept_length >= MIN_R_HAT_LENGTH && !is_integer;
        let is_stuck = agreement.has_stuck_chain || never_moved;
        if let Some(kind) = judge_agreement(agreement.r_hat, is_stuck, kept_length) {
            return Some(kind);
        }

        match self.series.diagnose(0) {
            None => None,
            Some(Diagnosis::Frozen) if has_no_r_hat => None,
            Some(Diagnosis::ChainsDisagree) => Some(FaultKind::Disagrees),
            Some(_) => Some(FaultKind::Unsettled),
        }
    }

    /// Summarises the draws of `chains` chains. The error is given whether or not it can be trusted.
    pub fn summary(&self, chains: usize, agreement: &Agreement) -> Summary {
        let offset = self
            .series
            .estimate(&self.series.plain(0), ErrorBars::Reported);
        let draw_count = self.length() as f64 * chains as f64;
        let variance = (self.squares / draw_count - offset.mean.powi(2)).max(0.0);
        let estimate = Estimate {
            mean: self.centre + offset.mean,
            error: offset.error.map(f64::abs),
        };
        let quantiles = QUANTILES.map(|share| quantile(&agreement.sorted, share));
        Summary::new(estimate, variance, quantiles, agreement.r_hat)
    }
}

/// The fault of chains of `length` draws that have this R-hat, and of which some may be stuck.
pub(super) fn judge_agreement(r_hat: f64, is_stuck: bool, length: usize) -> Option<FaultKind> {
    if r_hat > MAX_R_HAT && length < DIAGNOSIS_LENGTH / 2 {
        Some(FaultKind::TooShort)
    } else if r_hat > MAX_R_HAT || is_stuck {
        Some(FaultKind::Disagrees)
    } else {
        None
    }
}

/// Whether over a quarter of the draws are huge and they span many decades too. A variable that is only
/// huge may be so by right.
fn has_run_off(sorted: &[f64]) -> bool {
    let huge_count = sorted.iter().filter(|draw| draw.abs() > HUGE_DRAW).count();
    let quartile_ratio = quantile(sorted, 0.25).abs() / quantile(sorted, 0.75).abs();
    huge_count > sorted.len() / 4 && !SANE_QUARTILE_RATIO.contains(&quartile_ratio)
}
