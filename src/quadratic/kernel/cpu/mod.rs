//! The CPU backend: a thread takes a pack, and lane k of every vector is its chain k.
//!
//! Twin of shaders/quadratic. Whatever a `dispatch!` reaches is `#[inline(always)]`, so that it is
//! compiled with that vector level's instructions.

mod acceptance;
mod dense;
mod fields;
mod lanes;
mod pack;
mod streams;

pub(super) use dense::DenseWeights;

use super::backend::{Backend, LANES};
use super::precision::Width;
use super::program::{Dynamics, LocalRule, Program};
use crate::Result;
use fearless_simd::{Level, dispatch};
use pack::Pack;
use rayon::prelude::*;
use std::ops::Range;

pub(super) struct CpuBackend<'a> {
    level: Level,
    dynamics: Dynamics<'a>,
    packs: Vec<Pack<'a>>,
}

impl<'a> CpuBackend<'a> {
    /// `states` has the words of each pack, from number `first_pack` on.
    pub fn new(
        level: Level,
        dynamics: Dynamics<'a>,
        dense_weights: Option<&'a DenseWeights>,
        first_pack: usize,
        states: Vec<Vec<u32>>,
    ) -> Self {
        let packs = states
            .into_par_iter()
            .enumerate()
            .map(|(index, words)| {
                Pack::new(level, dynamics, dense_weights, first_pack + index, words)
            })
            .collect();
        Self {
            level,
            dynamics,
            packs,
        }
    }
}

impl Backend for CpuBackend<'_> {
    fn run(&mut self, program: &Program, rungs: &[u32]) -> Result<()> {
        self.packs
            .par_iter_mut()
            .zip(rungs.par_chunks(LANES))
            .for_each(|(pack, rungs)| run_pack(self.level, self.dynamics, pack, program, rungs));
        Ok(())
    }

    fn energies(&mut self) -> Result<Vec<i64>> {
        let energies = self
            .packs
            .par_iter()
            .flat_map_iter(|pack| dispatch!(self.level, simd => pack.energies(simd)))
            .collect();
        Ok(energies)
    }

    fn read_words(&self, packs: Range<usize>) -> Result<Vec<u32>> {
        let words = self.packs[packs].iter().flat_map(Pack::words);
        Ok(words.copied().collect())
    }

    fn write_words(&mut self, words: &[u32]) -> Result<()> {
        let variables = self.dynamics.graph.variables();
        self.packs
            .par_iter_mut()
            .zip(words.par_chunks(variables.max(1)))
            .for_each(|(pack, words)| dispatch!(self.level, simd => pack.set_words(simd, words)));
        Ok(())
    }
}

/// Runs a program on one pack, in a copy of the kernel that has the width and rule as constants.
fn run_pack(level: Level, dynamics: Dynamics, pack: &mut Pack, program: &Program, rungs: &[u32]) {
    macro_rules! run {
        ($width:expr, $rule:expr) => {
            dispatch!(level, simd => pack.run(simd, $width, $rule, program, rungs))
        };
    }
    match (dynamics.graph.width, dynamics.rule) {
        (Width::Narrow, LocalRule::Gibbs) => run!(Width::Narrow, LocalRule::Gibbs),
        (Width::Medium, LocalRule::Gibbs) => run!(Width::Medium, LocalRule::Gibbs),
        (Width::Wide, LocalRule::Gibbs) => run!(Width::Wide, LocalRule::Gibbs),
        (Width::Narrow, LocalRule::Metropolis) => run!(Width::Narrow, LocalRule::Metropolis),
        (Width::Medium, LocalRule::Metropolis) => run!(Width::Medium, LocalRule::Metropolis),
        (Width::Wide, LocalRule::Metropolis) => run!(Width::Wide, LocalRule::Metropolis),
    }
}
