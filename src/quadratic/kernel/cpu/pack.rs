//! Sweeps and measures one pack of chains. Twin of sweep.wgsl, moves.wgsl and measure.wgsl.

use super::acceptance::LaneParams;
use super::dense::{DenseFields, DenseWeights};
use super::fields::{gather_fields, gather_wide_fields};
use super::lanes::{Lanes, add_where_on, sign_bits, widen};
use super::streams::{Streams, Variates};
use crate::quadratic::kernel::backend::LANES;
use crate::quadratic::kernel::moves::{MAX_SLOTS, Move, MoveKind};
use crate::quadratic::kernel::precision::Width;
use crate::quadratic::kernel::program::{Dynamics, LocalRule, Program};
use fearless_simd::{Level, dispatch, prelude::*};

pub(super) struct Pack<'a> {
    dynamics: Dynamics<'a>,
    /// The number of the chain in lane 0.
    first_chain: u32,
    /// A word for each variable, with a bit for each lane.
    words: Vec<u32>,
    /// The local fields, if the graph is dense enough to keep them.
    dense_fields: Option<DenseFields<'a>>,
    params: LaneParams,
}

impl<'a> Pack<'a> {
    pub fn new(
        level: Level,
        dynamics: Dynamics<'a>,
        dense_weights: Option<&'a DenseWeights>,
        number: usize,
        words: Vec<u32>,
    ) -> Self {
        let graph = dynamics.graph;
        let dense_fields = dense_weights.map(
            |weights| dispatch!(level, simd => DenseFields::new(simd, weights, graph, &words)),
        );
        Self {
            dynamics,
            first_chain: (number * LANES) as u32,
            words,
            dense_fields,
            params: LaneParams::default(),
        }
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    #[inline(always)]
    pub fn set_words<S: Simd>(&mut self, simd: S, words: &[u32]) {
        if let Some(dense_fields) = &mut self.dense_fields {
            for (variable, (&old, &new)) in self.words.iter().zip(words).enumerate() {
                dense_fields.apply_flips(simd, variable, old ^ new, old);
            }
        }
        self.words.copy_from_slice(words);
    }

    /// Runs a program. `width` and `rule` repeat those of the dynamics, so that they can be constants.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        width: Width,
        rule: LocalRule,
        program: &Program,
        rungs: &[u32],
    ) {
        let table = self.dynamics.table;
        let mut streams = [Streams::default(); MAX_SLOTS];
        let mut variates = Variates::new();
        let mut segment = 0;
        let mut seeded_slots = 0;
        for step in &program.steps {
            if step.begins_segment() {
                segment = step.segment;
                seeded_slots = 0;
                let sweep_params = &program.sweep_params[step.first_params as usize..];
                self.params.set(sweep_params, rungs);
            }
            // A slot's stream is seeded when it is first needed: in a dense graph most never are.
            for slot in seeded_slots..step.move_count {
                streams[slot as usize].seed(simd, self.params.key, self.first_chain, segment, slot);
            }
            seeded_slots = seeded_slots.max(step.move_count);

            let moves = &table.moves[step.first_move as usize..][..step.move_count as usize];
            if width == Width::Wide {
                for (next, streams) in moves.iter().zip(&mut streams) {
                    self.make_wide_move(simd, rule, next, streams, &mut variates);
                }
            } else {
                // Only a wide graph has other moves than flips, so all slots can draw at once.
                variates.draw(simd, rule, &mut streams[..moves.len()]);
                // The `take` shows the compiler that `slot` needs no bounds check.
                for (slot, next) in moves.iter().enumerate().take(MAX_SLOTS) {
                    self.flip(simd, width, rule, next.first as usize, &variates, slot);
                }
            }
        }
    }

    /// Makes a move of any kind in a graph of 64 bits. Slot 0 of `variates` is its scratch space.
    #[inline(always)]
    fn make_wide_move<S: Simd>(
        &mut self,
        simd: S,
        rule: LocalRule,
        next: &Move,
        streams: &mut Streams,
        variates: &mut Variates,
    ) {
        if next.kind() == MoveKind::OneHot {
            self.draw_one_hot(simd, next, streams);
            return;
        }
        variates.draw(simd, rule, std::slice::from_mut(streams));
        if next.kind() == MoveKind::Swap {
            self.swap_rows(rule, next, variates);
        } else {
            self.flip(simd, Width::Wide, rule, next.first as usize, variates, 0);
        }
    }

    /// Proposes to flip a variable in every lane, and decides by the variates of `slot`.
    #[inline(always)]
    fn flip<S: Simd>(
        &mut self,
        simd: S,
        width: Width,
        rule: LocalRule,
        variable: usize,
        variates: &Variates,
        slot: usize,
    ) {
        let before = self.words[variable];
        let params = &self.params;
        // A lane that accepts holds -1 and the others 0, as a vector comparison gives them.
        let mut accepted = [0i32; LANES];
        if width == Width::Wide {
            let fields = gather_wide_fields(simd, self.dynamics.graph, &self.words, variable);
            for lane in 0..LANES {
                let is_on = before & (1 << lane) != 0;
                let change = if is_on { -fields[lane] } else { fields[lane] };
                let cost = params.wide_cost(lane, change);
                let variate = variates.get(slot, lane);
                accepted[lane] = -i32::from(params.accepts(rule, lane, cost, variate));
            }
        } else {
            let fields = self.fields(simd, width, variable);
            for lane in 0..LANES {
                let is_on = before & (1 << lane) != 0;
                let change = if is_on { -fields[lane] } else { fields[lane] };
                let cost = params.cost(lane, change);
                let variate = variates.get(slot, lane);
                accepted[lane] = -i32::from(params.accepts(rule, lane, cost, variate));
            }
        }

        let flipped = sign_bits(simd, &accepted);
        self.words[variable] = before ^ flipped;
        if let Some(dense_fields) = &mut self.dense_fields {
            dense_fields.apply_flips(simd, variable, flipped, before);
        }
    }

    /// A variable's local fields in a graph of 16 or 32 bits.
    #[inline(always)]
    fn fields<S: Simd>(&self, simd: S, width: Width, variable: usize) -> Lanes<i32> {
        match &self.dense_fields {
            Some(dense_fields) => dense_fields.of(variable),
            None => gather_fields(simd, width, self.dynamics.graph, &self.words, variable),
        }
    }

    /// Blocked Gibbs by the Gumbel-max trick: the member whose field, less a Gumbel variate, is
    /// least turns on. A tie goes to the greater random word.
    #[inline(always)]
    fn draw_one_hot<S: Simd>(&mut self, simd: S, one_hot: &Move, streams: &mut Streams) {
        let Dynamics { graph, table, .. } = self.dynamics;
        let mut best_member = [0; LANES];
        let mut best_field = [0; LANES];
        let mut best_noise = [0; LANES];
        let mut best_random = [0; LANES];
        for (index, &member) in table.variables(one_hot).iter().enumerate() {
            let fields = gather_wide_fields(simd, graph, &self.words, member as usize);
            let random = streams.draw(simd);
            for lane in 0..LANES {
                let noise = self.params.scale(lane).gumbel(random[lane]);
                let lead = noise - best_noise[lane];
                let change = fields[lane] - best_field[lane];
                let cost = self.params.wide_cost(lane, change).shifted;
                if index == 0 || cost < lead || (cost == lead && random[lane] > best_random[lane]) {
                    best_member[lane] = member;
                    best_field[lane] = fields[lane];
                    best_noise[lane] = noise;
                    best_random[lane] = random[lane];
                }
            }
            // No edge joins two members, so this leaves the other members' fields as they were.
            self.words[member as usize] = 0;
        }
        for (lane, &member) in best_member.iter().enumerate() {
            self.words[member as usize] |= 1 << lane;
        }
    }

    /// Proposes to exchange the columns of two rows of a permutation, and decides by the variates
    /// of slot 0. The columns differ from lane to lane, so this is scalar code.
    fn swap_rows(&mut self, rule: LocalRule, swap: &Move, variates: &Variates) {
        let Dynamics { graph, table, .. } = self.dynamics;
        let first_row = table.variables(swap);
        let second_row = table.second_row(swap);
        for lane in 0..LANES {
            let first_column = self.column_on(first_row, lane);
            let second_column = self.column_on(second_row, lane);
            let turned_off = [first_row[first_column], second_row[second_column]];
            let turned_on = [first_row[second_column], second_row[first_column]];

            // The flips are made one by one, so that each field sees the flips before it.
            let mut change = 0;
            for variable in turned_off {
                change -= graph.field(variable as usize, |other| self.is_on(other, lane));
                self.toggle(variable, lane);
            }
            for variable in turned_on {
                change += graph.field(variable as usize, |other| self.is_on(other, lane));
                self.toggle(variable, lane);
            }

            let cost = self.params.wide_cost(lane, change);
            if !self.params.accepts(rule, lane, cost, variates.get(0, lane)) {
                for variable in [turned_off, turned_on].as_flattened() {
                    self.toggle(*variable, lane);
                }
            }
        }
    }

    /// The column of a permutation's row that is on in this lane.
    #[inline(always)]
    fn column_on(&self, row: &[u32], lane: usize) -> usize {
        row.iter()
            .position(|&member| self.is_on(member as usize, lane))
            .unwrap_or(0)
    }

    #[inline(always)]
    fn is_on(&self, variable: usize, lane: usize) -> bool {
        (self.words[variable] >> lane) & 1 == 1
    }

    #[inline(always)]
    fn toggle(&mut self, variable: u32, lane: usize) {
        self.words[variable as usize] ^= 1 << lane;
    }

    /// Each lane's energy, in the graph's units.
    #[inline(always)]
    pub fn energies<S: Simd>(&self, simd: S) -> Lanes<i64> {
        let graph = self.dynamics.graph;
        // The fields of the variables that are on count each coupling twice. Adding the bias once
        // more counts that twice as well.
        let mut twice_energies = [0; LANES];
        for (variable, &word) in self.words.iter().enumerate() {
            let fields = match graph.width {
                Width::Wide => gather_wide_fields(simd, graph, &self.words, variable),
                width => widen(self.fields(simd, width, variable)),
            };
            let bias = graph.bias(variable);
            let sums = twice_energies.chunks_exact_mut(S::i64s::LEN);
            let fields = fields.chunks_exact(S::i64s::LEN);
            for (index, (sums, fields)) in sums.zip(fields).enumerate() {
                let sum = S::i64s::from_slice(simd, sums);
                let term = S::i64s::from_slice(simd, fields) + bias;
                add_where_on(simd, sum, term, word, index).store_slice(sums);
            }
        }
        twice_energies.map(|twice| twice / 2)
    }
}
