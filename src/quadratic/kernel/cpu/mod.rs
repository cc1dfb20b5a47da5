//! The CPU backend: lane k of every vector is chain k of a word. Twin of shaders/quadratic.

mod chance;
mod fields;

pub(super) use fields::Matrix;

use super::graph::Width;
use super::turns::{MAX_SLOTS, Move, NO_ROW};
use super::{Backend, Bench, LANES, Program, SAME_PART};
use crate::{Result, Rule};
use chance::{Heats, Luck, Streams};
use fearless_simd::{dispatch, prelude::*};
use fields::{KeptFields, fields, wide_fields};
use rayon::prelude::*;
use std::ops::Range;

type Lanes<T> = [T; LANES];

pub(super) struct Cpu<'a>(Vec<Group<'a>>);

impl<'a> Cpu<'a> {
    pub fn new(bench: &'a Bench<'a>, first_group: usize, words: Vec<Vec<u32>>) -> Self {
        let matrix = bench
            .matrix
            .get_or_init(|| Matrix::of(&bench.graph))
            .as_ref();
        let group = |(index, words): (usize, Vec<u32>)| {
            let kept = matrix.map(|matrix| dispatch!(bench.engine.simd.level, simd => KeptFields::new(simd, matrix, &bench.graph, &words)));
            Group {
                bench,
                words,
                kept,
                first_chain: ((first_group + index) * LANES) as u32,
                heats: Heats::default(),
            }
        };
        Self(words.into_par_iter().enumerate().map(group).collect())
    }
}

impl Backend for Cpu<'_> {
    fn run(&mut self, program: &Program, rungs: &[u32]) -> Result<()> {
        self.0.par_iter_mut().zip(rungs.par_chunks(LANES)).for_each(|(group, rungs)| {
            let bench = group.bench;
            // Each call is compiled apart, with its width and rule as constants.
            macro_rules! run {
                ($width:expr) => {
                    match bench.rule {
                        Rule::Gibbs => dispatch!(bench.engine.simd.level, simd => group.run(simd, $width, Rule::Gibbs, program, rungs)),
                        Rule::Metropolis => dispatch!(bench.engine.simd.level, simd => group.run(simd, $width, Rule::Metropolis, program, rungs)),
                    }
                };
            }
            match bench.graph.width {
                Width::Narrow => run!(Width::Narrow),
                Width::Usual => run!(Width::Usual),
                Width::Wide => run!(Width::Wide),
            }
        });
        Ok(())
    }

    fn energies(&mut self) -> Result<Vec<i64>> {
        Ok(self
            .0
            .par_iter()
            .flat_map_iter(
                |group| dispatch!(group.bench.engine.simd.level, simd => group.energies(simd)),
            )
            .collect())
    }

    fn store(&mut self, words: &[u32]) -> Result<()> {
        let variables = self.0[0].words.len().max(1);
        self.0.par_iter_mut().zip(words.par_chunks(variables)).for_each(|(group, words)| {
        if let Some(kept) = &mut group.kept {
            dispatch!(group.bench.engine.simd.level, simd => for (variable, (&old, &new)) in group.words.iter().zip(words).enumerate() {
                kept.follow(simd, variable, old ^ new, old);
            });
        }
        group.words.copy_from_slice(words);
    });
        Ok(())
    }

    fn words(&self, groups: Range<usize>) -> Result<Vec<u32>> {
        Ok(self.0[groups]
            .iter()
            .flat_map(|group| &group.words)
            .copied()
            .collect())
    }
}

/// 32 chains.
struct Group<'a> {
    bench: &'a Bench<'a>,
    words: Vec<u32>,
    kept: Option<KeptFields<'a>>,
    first_chain: u32,
    heats: Heats,
}

impl Group<'_> {
    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        width: Width,
        rule: Rule,
        program: &Program,
        rungs: &[u32],
    ) {
        let (mut streams, mut seeded, mut part) = ([Streams::default(); MAX_SLOTS], 0, 0);
        let mut luck = Luck::new();
        for step in &program.steps {
            if step.part != SAME_PART {
                (part, seeded) = (step.part, 0);
                self.heats.set(&program.heats[step.heat as usize..], rungs);
            }
            // A slot's stream is seeded when it is first needed: in a dense graph most never are.
            for slot in seeded..step.moves {
                streams[slot as usize].seed(simd, self.heats.key, [self.first_chain, part, slot]);
            }
            seeded = seeded.max(step.moves);
            let moves = &self.bench.turns.moves[step.first_move as usize..][..step.moves as usize];
            if width != Width::Wide {
                luck.draw(simd, rule, &mut streams[..moves.len()]);
                for (slot, next) in moves.iter().enumerate().take(MAX_SLOTS) {
                    self.flip(simd, width, rule, next.first as usize, (&luck, slot));
                }
                continue;
            }
            // Only a wide graph has groups, whose draws take a word for each member.
            for (next, streams) in moves.iter().zip(&mut streams) {
                if next.count > 0 && next.second == NO_ROW {
                    self.draw(simd, next, streams);
                    continue;
                }
                luck.draw(simd, rule, std::slice::from_mut(streams));
                if next.count > 0 {
                    self.swap(rule, next, &luck)
                } else {
                    self.flip(simd, width, rule, next.first as usize, (&luck, 0))
                }
            }
        }
    }

    #[inline(always)]
    fn flip<S: Simd>(
        &mut self,
        simd: S,
        width: Width,
        rule: Rule,
        variable: usize,
        (luck, slot): (&Luck, usize),
    ) {
        let (graph, own, mut flips) = (&self.bench.graph, self.words[variable], [0i32; LANES]);
        if width == Width::Wide {
            let fields = wide_fields(simd, graph, &self.words, variable);
            for lane in 0..LANES {
                let cost = if own & (1 << lane) != 0 {
                    -fields[lane]
                } else {
                    fields[lane]
                };
                flips[lane] = -i32::from(self.heats.passes(
                    rule,
                    lane,
                    (self.heats.lower(lane, cost), cost == 0),
                    luck.of(slot, lane),
                ));
            }
        } else {
            let fields = self.fields(simd, width, variable);
            for lane in 0..LANES {
                let cost = if own & (1 << lane) != 0 {
                    -fields[lane]
                } else {
                    fields[lane]
                };
                let lowered = cost >> self.heats.lifts[lane].min(31);
                flips[lane] = -i32::from(self.heats.passes(
                    rule,
                    lane,
                    (lowered, cost == 0),
                    luck.of(slot, lane),
                ));
            }
        }
        let mut flipped = 0;
        for (index, lanes) in flips.chunks_exact(S::i32s::LEN).enumerate() {
            flipped |= (S::i32s::from_slice(simd, lanes).simd_lt(0).to_bitmask() as u32)
                << (index * S::i32s::LEN);
        }
        self.words[variable] = own ^ flipped;
        if let Some(kept) = &mut self.kept {
            kept.follow(simd, variable, flipped, own);
        }
    }

    #[inline(always)]
    fn fields<S: Simd>(&self, simd: S, width: Width, variable: usize) -> Lanes<i32> {
        match &self.kept {
            Some(kept) => kept.of(variable),
            None => fields(simd, width, &self.bench.graph, &self.words, variable),
        }
    }

    #[inline(always)]
    fn energies<S: Simd>(&self, simd: S) -> Lanes<i64> {
        // A coupling stands in two fields, so the bias is counted twice as well.
        let (graph, mut twice) = (&self.bench.graph, [0; LANES]);
        for (variable, &word) in self.words.iter().enumerate() {
            let mut fields = [0; LANES];
            match graph.width {
                Width::Wide => fields = wide_fields(simd, graph, &self.words, variable),
                width => fields
                    .iter_mut()
                    .zip(self.fields(simd, width, variable))
                    .for_each(|(wide, field)| *wide = field.into()),
            }
            let bias = graph.bias(variable);
            for (index, (sums, fields)) in twice
                .chunks_exact_mut(S::i64s::LEN)
                .zip(fields.chunks_exact(S::i64s::LEN))
                .enumerate()
            {
                let (sum, is_on) = (
                    S::i64s::from_slice(simd, sums),
                    S::mask64s::from_bitmask(simd, u64::from(word >> (index * S::i64s::LEN))),
                );
                is_on
                    .select(sum + S::i64s::from_slice(simd, fields) + bias, sum)
                    .store_slice(sums);
            }
        }
        twice.map(|twice| twice / 2)
    }

    /// Blocked Gibbs: the member whose field, less a Gumbel variate, is least turns on.
    #[inline(always)]
    fn draw<S: Simd>(&mut self, simd: S, group: &Move, streams: &mut Streams) {
        let members = &self.bench.turns.members[group.first as usize..][..group.count as usize];
        let (mut chosen, mut least, mut noise, mut luck) =
            ([0; LANES], [0; LANES], [0; LANES], [0; LANES]);
        for (index, &member) in members.iter().enumerate() {
            let (fields, random) = (
                wide_fields(simd, &self.bench.graph, &self.words, member as usize),
                streams.draw(simd),
            );
            for lane in 0..LANES {
                let own_noise = self.heats.scale(lane).gumbel(random[lane]);
                let (cost, lead) = (
                    self.heats.lower(lane, fields[lane] - least[lane]),
                    own_noise - noise[lane],
                );
                if index == 0 || cost < lead || (cost == lead && random[lane] > luck[lane]) {
                    (chosen[lane], least[lane], noise[lane], luck[lane]) =
                        (member, fields[lane], own_noise, random[lane]);
                }
            }
            self.words[member as usize] = 0;
        }
        chosen
            .iter()
            .enumerate()
            .for_each(|(lane, &member)| self.words[member as usize] |= 1 << lane);
    }

    /// Exchanges the columns of two rows. They differ from chain to chain, so each goes alone.
    fn swap(&mut self, rule: Rule, rows: &Move, luck: &Luck) {
        let row = |start: u32| &self.bench.turns.members[start as usize..][..rows.count as usize];
        let (first, second) = (row(rows.first), row(rows.second));
        for lane in 0..LANES {
            let is_on = |words: &[u32], variable: usize| words[variable] >> lane & 1 == 1;
            let column = |row: &[u32]| {
                row.iter()
                    .position(|&member| is_on(&self.words, member as usize))
                    .unwrap_or(0)
            };
            let (left, right) = (column(first), column(second));
            let changed = [first[left], second[right], first[right], second[left]]
                .map(|member| member as usize);
            let mut cost = 0;
            for (variable, sign) in changed.into_iter().zip([-1, -1, 1, 1]) {
                cost += sign
                    * self
                        .bench
                        .graph
                        .field(variable, |other| is_on(&self.words, other));
                self.words[variable] ^= 1 << lane;
            }
            if !self.heats.passes(
                rule,
                lane,
                (self.heats.lower(lane, cost), cost == 0),
                luck.of(0, lane),
            ) {
                changed
                    .iter()
                    .for_each(|&variable| self.words[variable] ^= 1 << lane);
            }
        }
    }
}
