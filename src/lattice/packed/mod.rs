//! Multi-spin coding: kernels in which the 32 spins of a word decide at once.
//!
//! They run square and cubic checkerboards with bonds of ±J and one field. `layout` explains where
//! each spin lives, and `thresholds` how it decides.

mod backend;
mod bonds;
mod cpu;
mod gpu;
mod layout;
mod raster;
mod region;
mod thresholds;

pub(super) use gpu::kernels;

use crate::gpu::Gpu;
use crate::lattice::kernel::bits::{Bits, unpack};
use crate::lattice::kernel::{Counts, EnergyScale, Kernels, Packing, Pattern, Rows, Step};
use crate::lattice::model::size::Row;
use crate::lattice::model::{Boundary, Model};
use crate::random::Key;
use crate::{Engine, Result, Rule, memory};
use backend::{Array, Backend};
use layout::{COLOURS, Layout};
use raster::{Raster, window};
use region::Region;
use std::ops::Range;
use std::sync::Arc;
use thresholds::Thresholds;

/// Chains of one model in the packed layout, on the CPU or a GPU.
pub(super) struct Packed {
    model: Model,
    rule: Rule,
    layout: Layout,
    chains: Range<u32>,
    backend: Box<dyn Backend>,
}

impl Packed {
    pub fn new(
        model: &Model,
        rule: Rule,
        chains: Range<u32>,
        engine: &Engine,
        gpu: Option<Arc<Gpu>>,
    ) -> Result<Self> {
        let layout = Layout::new(model);
        let groups = layout.groups(&chains);
        let mut backend: Box<dyn Backend> = match gpu {
            Some(gpu) => Box::new(gpu::GpuBackend::new(model, rule, layout, groups, gpu)?),
            None => Box::new(cpu::CpuBackend::new(model, layout, groups, engine)?),
        };
        if layout.bond_arrays > 0 {
            bonds::store_bonds(model, &layout, &chains, backend.as_mut())?;
        }
        Ok(Self {
            model: model.clone(),
            rule,
            layout,
            chains,
            backend,
        })
    }

    fn groups(&self) -> Range<usize> {
        self.layout.groups(&self.chains)
    }

    fn whole(&self) -> Region {
        self.layout.whole(self.groups())
    }

    /// The number of bonds in one chain.
    fn bond_count(&self) -> u64 {
        let spins = self.model.size.spins();
        let along_axis = |side: usize| match self.model.boundary {
            Boundary::Periodic => spins,
            Boundary::Open => spins - spins / side as u64,
        };
        self.model.size.sides().map(along_axis).sum()
    }

    /// Sets the bits of one chain's up spins in `words`, which hold a region of one colour and then
    /// of the other. `read_row` gives the spins of the row along x that starts at a site.
    fn scatter(
        &self,
        region: &Region,
        chain: usize,
        words: &mut [u32],
        mut read_row: impl FnMut(usize, &mut [i8]),
    ) {
        let layout = &self.layout;
        let size = self.model.size;
        let colour_words = region.words(layout.plane());
        let group = chain / layout.members;
        let member = chain % layout.members;

        let mut row = vec![0; layout.width];
        for Row { y, z } in size.rows() {
            read_row(size.index([0, y, z]), &mut row);
            let place = layout.place(y, z);
            let start = layout.line_start(region, group, &place);
            for x_parity in 0..2 {
                let colour = (place.colour + x_parity) % 2;
                let line = &mut words[colour * colour_words + start..];
                let spins = row.iter().skip(x_parity).step_by(2);
                for (word, &spin) in line.iter_mut().zip(spins) {
                    *word |= u32::from(spin > 0) << (place.bit + member);
                }
            }
        }
    }

    /// The words of one colour of a region in which each chain is all up or all down.
    fn uniform_words(&self, region: &Region, is_up: &dyn Fn(u32) -> bool) -> Vec<u32> {
        let layout = &self.layout;
        let mut row = Vec::with_capacity(region.row_words(layout.plane()));
        for group in region.groups.clone() {
            let mut word = 0;
            for member in 0..layout.members {
                let chain = group * layout.members + member;
                if is_up(chain as u32) {
                    word |= layout.member_mask() << member;
                }
            }
            row.extend(std::iter::repeat_n(word, layout.plane()));
        }
        row.repeat(region.rows.len())
    }
}

impl Kernels for Packed {
    fn members(&self) -> usize {
        self.layout.members
    }

    /// The kernels count unsatisfied bonds.
    fn energy_scale(&self) -> EnergyScale {
        EnergyScale {
            unit: 2.0 * self.model.coupling,
            zero: self.bond_count() as f64 / 2.0,
            field: self.model.field,
        }
    }

    fn batch_limit(&self) -> usize {
        self.backend.batch_limit()
    }

    fn advance(&mut self, steps: &[Step], counts: &mut Vec<Counts>) -> Result<()> {
        let mut backend_steps = Vec::with_capacity(steps.len());
        let mut thresholds = Vec::new();
        // Consecutive sweeps at one temperature share their thresholds.
        for run in steps.chunk_by(|a, b| a.temperature == b.temperature) {
            let mut index = None;
            if let Some(temperature) = run[0].temperature {
                index = Some(thresholds.len());
                thresholds.push(Thresholds::new(&self.model, self.rule, temperature));
            }
            for step in run {
                backend_steps.push(backend::Step {
                    key: step.key,
                    thresholds: index,
                    measure: step.measure,
                });
            }
        }
        self.backend.advance(&backend_steps, &thresholds, counts)
    }

    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()> {
        self.backend.settle(counts)
    }

    fn randomize(&mut self, key: Key) -> Result<()> {
        let step = backend::Step {
            key,
            thresholds: Some(0),
            measure: false,
        };
        let thresholds = [Thresholds::coin()];
        let mut discarded = Vec::new();
        self.backend.advance(&[step], &thresholds, &mut discarded)?;
        self.backend.settle(&mut discarded)
    }

    /// Works one window at a time, so that the host never holds a large lattice whole.
    fn fill(&mut self, is_up: &dyn Fn(u32) -> bool, pattern: Pattern) -> Result<()> {
        let mut groups_left = self.groups();
        let mut next_row = 0;
        while !groups_left.is_empty() {
            let region = window(&self.layout, groups_left.clone(), next_row);
            let mut words = self.uniform_words(&region, is_up);
            self.backend
                .store(&region, Array::Spins { colour: 0 }, &words)?;
            if pattern == Pattern::Staggered {
                for word in &mut words {
                    *word = !*word;
                }
            }
            self.backend
                .store(&region, Array::Spins { colour: 1 }, &words)?;

            next_row = region.rows.end;
            if next_row == self.layout.rows {
                next_row = 0;
                groups_left.start = region.groups.end;
            }
        }
        Ok(())
    }

    fn load(&mut self, bits: &Bits) -> Result<()> {
        let region = self.whole();
        let bytes = self.layout.group_bytes() * region.groups.len() as u128;
        memory::ensure_fits(bytes, "a copy of the spins")?;
        let mut words = vec![0; COLOURS * region.words(self.layout.plane())];
        for (index, chain) in self.chains.clone().enumerate() {
            let chain_bits = bits.chain(index);
            self.scatter(&region, chain as usize, &mut words, |first_site, spins| {
                unpack(chain_bits, first_site, spins)
            });
        }
        self.set_words(&words)
    }

    fn rows(&self) -> Result<Box<dyn Rows + '_>> {
        let raster = Raster::new(&self.layout, self.backend.as_ref(), self.groups())?;
        Ok(Box::new(raster))
    }

    fn packing(&self) -> Packing {
        // The sites of member 0 are the bits that chain 0 sets when all its spins are up.
        let first_group = self.layout.whole(0..1);
        let mut sites = vec![0; COLOURS * self.layout.group_words()];
        self.scatter(&first_group, 0, &mut sites, |_, spins| spins.fill(1));
        Packing {
            members: self.layout.members,
            plane: self.layout.plane(),
            sites,
        }
    }

    fn words(&self) -> Result<Vec<u32>> {
        let region = self.whole();
        let colour_words = region.words(self.layout.plane());
        let mut words = vec![0; COLOURS * colour_words];
        for (colour, words) in words.chunks_mut(colour_words).enumerate() {
            self.backend.fetch(&region, colour, words)?;
        }
        Ok(words)
    }

    fn set_words(&mut self, words: &[u32]) -> Result<()> {
        let region = self.whole();
        for (colour, words) in words.chunks(words.len() / COLOURS).enumerate() {
            self.backend
                .store(&region, Array::Spins { colour }, words)?;
        }
        Ok(())
    }
}
