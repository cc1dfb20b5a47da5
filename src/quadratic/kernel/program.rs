//! A batch of sweeps, written out as a list of steps.
//!
//! The host makes the list, so the scan orders are written once and not in each kernel.
//!
//! A long sweep is cut into *segments*. The random streams are seeded anew at the start of each,
//! so a GPU dispatch may end between two segments with no stream to save.

use super::graph::Graph;
use super::moves::MoveTable;
use crate::random::{self, Key, Purpose, SweepParams};
use crate::{Result, Rule, Scan};
use bytemuck::{Pod, Zeroable};
use rand::RngExt;

/// The most steps, and the most temperatures, in a batch of several sweeps.
pub(super) const MAX_BATCH_RECORDS: usize = 1 << 15;
/// Marks a step that continues the segment of the step before it. Mirrored in sweep.wgsl.
pub(super) const SAME_SEGMENT: u32 = u32::MAX;
/// The most shader loop iterations in a segment of several steps.
const MAX_SEGMENT_COST: usize = 12_000;
/// The counter that addresses a sweep's random scan order. `simulator` uses 0 and 1 in the middle.
const SCAN_ORDER_COUNTER: [u32; 3] = [0, 2, 0];

/// The update rules that graphs have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LocalRule {
    Gibbs,
    Metropolis,
}

impl LocalRule {
    pub fn new(rule: Rule) -> Result<Self> {
        Ok(match rule.require_local()? {
            Rule::Metropolis => Self::Metropolis,
            _ => Self::Gibbs,
        })
    }
}

/// Everything that defines a sweep, apart from its temperatures and random numbers.
#[derive(Clone, Copy)]
pub(super) struct Dynamics<'a> {
    pub graph: &'a Graph,
    pub table: &'a MoveTable,
    pub rule: LocalRule,
    pub scan: Scan,
}

/// One move group at the temperatures of one sweep. Mirrored by `Step` in sweep.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Step {
    /// The index of the group's first move in [`MoveTable::moves`].
    pub first_move: u32,
    pub move_count: u32,
    /// The index of rung 0 in [`Program::sweep_params`]. The other rungs follow it.
    pub first_params: u32,
    /// The number, within its sweep, of the segment that this step begins, or [`SAME_SEGMENT`].
    pub segment: u32,
}

impl Step {
    #[inline(always)]
    pub fn begins_segment(&self) -> bool {
        self.segment != SAME_SEGMENT
    }
}

/// The sweeps that a backend runs in one call.
#[derive(Default)]
pub(super) struct Program {
    pub steps: Vec<Step>,
    /// The temperatures and random keys, by sweep and rung.
    pub sweep_params: Vec<SweepParams>,
    /// The shader loop iterations that each segment takes.
    pub segment_costs: Vec<usize>,
}

impl Program {
    /// Appends a sweep with this random key. `ladder` has a temperature for each rung.
    pub fn push_sweep(&mut self, dynamics: Dynamics, key: Key, ladder: &[f64]) {
        let first_params = self.sweep_params.len() as u32;
        for temperature in ladder {
            let in_graph_units = temperature / dynamics.graph.quantum;
            self.sweep_params
                .push(SweepParams::new(key, in_graph_units));
        }

        let groups = &dynamics.table.groups;
        let mut scan_rng = (dynamics.scan == Scan::Random)
            .then(|| random::host_rng(key, SCAN_ORDER_COUNTER, Purpose::GraphRun));
        let first_segment = self.segment_costs.len();
        for position in 0..groups.len() {
            let index = match &mut scan_rng {
                Some(rng) => rng.random_range(0..groups.len() as u32) as usize,
                None => position,
            };
            let group = groups[index];
            let segment = self.add_to_segment(first_segment, group.cost);
            self.steps.push(Step {
                first_move: group.first_move,
                move_count: group.move_count,
                first_params,
                segment,
            });
        }
    }

    /// Adds a step's cost to the sweep's last segment if it fits, and otherwise begins a new one.
    /// The sweep's segments start at `first_segment`. Returns the step's [`Step::segment`].
    fn add_to_segment(&mut self, first_segment: usize, cost: usize) -> u32 {
        if let Some(last) = self.segment_costs[first_segment..].last_mut()
            && *last + cost <= MAX_SEGMENT_COST
        {
            *last += cost;
            return SAME_SEGMENT;
        }
        let segment = self.segment_costs.len() - first_segment;
        self.segment_costs.push(cost);
        segment as u32
    }
}
