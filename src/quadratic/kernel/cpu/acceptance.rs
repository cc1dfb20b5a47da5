//! Decides, in integers, whether each chain of a pack accepts a move. Twin of acceptance.wgsl.

use super::lanes::Lanes;
use super::streams::Variate;
use crate::quadratic::kernel::program::LocalRule;
use crate::random::{Key, Scale, SweepParams};

/// Shifted costs are clamped to this size, which is beyond any variate.
const MAX_COST: i64 = 1 << 30;
/// Metropolis refuses one in this many moves that cost nothing. If it took them all, some states
/// would only ever cycle.
const FREE_MOVES_PER_REFUSAL: u32 = 8;

/// The change in energy that a move would make.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    /// The change, shifted down by the lane's [`SweepParams::cost_shift`] into the range of the variates.
    pub shifted: i32,
    /// Whether the change was zero before the shift.
    is_zero: bool,
}

/// The [`SweepParams`] of each lane, with its fields in arrays that vectors can load.
#[derive(Default)]
pub(super) struct LaneParams {
    /// The sweep's random key, which all rungs share.
    pub key: Key,
    mantissas: Lanes<u32>,
    shifts: Lanes<u32>,
    cost_shifts: Lanes<u32>,
}

impl LaneParams {
    /// Gives each lane the parameters of its rung.
    pub fn set(&mut self, sweep_params: &[SweepParams], rungs: &[u32]) {
        self.key = sweep_params[0].key;
        for (lane, &rung) in rungs.iter().enumerate() {
            let params = sweep_params[rung as usize];
            self.mantissas[lane] = params.scale.mantissa;
            self.shifts[lane] = params.scale.shift;
            self.cost_shifts[lane] = params.cost_shift;
        }
    }

    #[inline(always)]
    pub fn scale(&self, lane: usize) -> Scale {
        Scale {
            mantissa: self.mantissas[lane],
            shift: self.shifts[lane],
        }
    }

    /// The cost of a change in a graph of 16 or 32 bits.
    #[inline(always)]
    pub fn cost(&self, lane: usize, change: i32) -> Cost {
        Cost {
            shifted: change >> self.cost_shifts[lane].min(i32::BITS - 1),
            is_zero: change == 0,
        }
    }

    /// The cost of a change in a graph of 64 bits.
    #[inline(always)]
    pub fn wide_cost(&self, lane: usize, change: i64) -> Cost {
        Cost {
            shifted: (change >> self.cost_shifts[lane]).clamp(-MAX_COST, MAX_COST) as i32,
            is_zero: change == 0,
        }
    }

    /// A move is accepted if it costs at most the temperature times the variate.
    #[inline(always)]
    pub fn accepts(&self, rule: LocalRule, lane: usize, cost: Cost, variate: Variate) -> bool {
        let scale = self.scale(lane);
        match rule {
            LocalRule::Gibbs => cost.shifted <= scale.times_signed(variate.value),
            LocalRule::Metropolis => {
                // `&` in place of `&&` leaves the loop over lanes without branches.
                let is_affordable = cost.shifted <= scale.times(variate.value as u32) as i32;
                let is_refused = cost.is_zero & variate.word.is_multiple_of(FREE_MOVES_PER_REFUSAL);
                is_affordable & !is_refused
            }
        }
    }
}
