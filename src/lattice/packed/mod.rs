//! Square and cubic checkerboards with bonds of +-J and one field, where a word's 32 spins decide at once.

mod backend;
mod bonds;
mod cpu;
mod gpu;
mod layout;
mod raster;
mod thresholds;

pub(super) use gpu::kernels;

use super::{Boundary, Model};
use crate::gpu::Gpu;
use crate::lattice::kernel::bits::{Bits, unpack};
use crate::lattice::kernel::{Counts, Gauge, Kernels, Packing, Rows, Step};
use crate::random::Key;
use crate::{Engine, Result, memory};
use backend::{Backend, COLOURS, Region};
use layout::Layout;
use raster::{Raster, window};
use std::ops::Range;
use std::sync::Arc;
use thresholds::Thresholds;

pub(super) struct Packed {
    model: Model,
    layout: Layout,
    chains: Range<u32>,
    backend: Box<dyn Backend>,
}

impl Packed {
    pub fn new(
        model: &Model,
        chains: Range<u32>,
        engine: &Engine,
        gpu: Option<Arc<Gpu>>,
    ) -> Result<Self> {
        let layout = Layout::new(model);
        let backend: Box<dyn Backend> = match gpu {
            Some(gpu) => Box::new(gpu::Device::new(
                model,
                layout,
                layout.groups(&chains),
                gpu,
            )?),
            None => Box::new(cpu::Cpu::new(
                model,
                layout,
                layout.groups(&chains),
                engine,
            )?),
        };
        let mut packed = Self {
            model: model.clone(),
            layout,
            chains,
            backend,
        };
        if layout.bond_arrays > 0 {
            packed.store_bonds()?;
        }
        Ok(packed)
    }

    fn whole(&self) -> Region {
        Region {
            groups: self.layout.groups(&self.chains),
            rows: 0..self.layout.rows,
        }
    }

    /// Sets the bits of one chain's up spins, in both colours of a region.
    fn scatter(
        &self,
        region: &Region,
        chain: usize,
        words: &mut [u32],
        mut row: impl FnMut(usize, &mut [i8]),
    ) {
        let (layout, size, mut spins) = (&self.layout, self.model.size, vec![0; self.layout.width]);
        for (y, z) in size.rows() {
            let place = layout.place(y, z);
            let start = region.index(place.row, chain / layout.members, layout.plane())
                + place.line * layout.columns;
            row(size.index([0, y, z]), &mut spins);
            for parity in 0..2 {
                let words = &mut words
                    [(place.colour + parity) % 2 * region.words(layout.plane()) + start..];
                for (word, &spin) in words.iter_mut().zip(spins.iter().skip(parity).step_by(2)) {
                    *word |= u32::from(spin > 0) << (place.bit + chain % layout.members);
                }
            }
        }
    }
}

impl Kernels for Packed {
    fn members(&self) -> usize {
        self.layout.members
    }

    /// The kernels count unsatisfied bonds.
    fn gauge(&self) -> Gauge {
        let (spins, is_open) = (
            self.model.size.spins(),
            self.model.boundary == Boundary::Open,
        );
        let bonds: u64 = self
            .model
            .size
            .sides()
            .map(|side| spins - if is_open { spins / side as u64 } else { 0 })
            .sum();
        Gauge {
            unit: 2.0 * self.model.coupling,
            zero: bonds as f64 / 2.0,
            field: self.model.field,
        }
    }

    fn batch_limit(&self) -> usize {
        self.backend.batch_limit()
    }

    fn advance(&mut self, steps: &[Step], counts: &mut Vec<Counts>) -> Result<()> {
        let (mut own, mut thresholds) = (Vec::with_capacity(steps.len()), Vec::new());
        for same in steps.chunk_by(|a, b| a.temperature == b.temperature) {
            let index = same[0].temperature.map(|_| thresholds.len());
            own.extend(same.iter().map(|step| backend::Step {
                key: step.key,
                thresholds: index,
                measure: step.measure,
            }));
            thresholds.extend(
                same[0]
                    .temperature
                    .map(|temperature| Thresholds::new(&self.model, temperature)),
            );
        }
        self.backend.advance(&own, &thresholds, counts)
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
        self.backend
            .advance(&[step], &[Thresholds::coin()], &mut Vec::new())?;
        self.backend.settle(&mut Vec::new())
    }

    fn fill(&mut self, is_up: &dyn Fn(u32) -> bool, staggered: bool) -> Result<()> {
        let (layout, plane) = (self.layout, self.layout.plane());
        let word = |group: usize| {
            let up = (0..layout.members)
                .filter(|member| is_up((group * layout.members + member) as u32));
            up.fold(0, |word, member| word | (layout.member_mask() << member))
        };
        let (mut groups, mut row) = (layout.groups(&self.chains), 0);
        while !groups.is_empty() {
            let region = window(&layout, groups.clone(), row);
            let one_row: Vec<u32> = region
                .groups
                .clone()
                .flat_map(|group| std::iter::repeat_n(word(group), plane))
                .collect();
            let mut words = one_row.repeat(region.rows.len());
            self.backend.store(&region, 0, &words)?;
            if staggered {
                words.iter_mut().for_each(|word| *word = !*word);
            }
            self.backend.store(&region, 1, &words)?;
            row = region.rows.end % layout.rows;
            if row == 0 {
                groups.start = region.groups.end;
            }
        }
        Ok(())
    }

    fn load(&mut self, bits: &Bits) -> Result<()> {
        let region = self.whole();
        memory::reserve(
            self.layout.group_bytes() * region.groups.len() as u128,
            "a copy of the spins",
        )?;
        let mut words = vec![0; COLOURS * region.words(self.layout.plane())];
        for (index, chain) in self.chains.clone().enumerate() {
            self.scatter(&region, chain as usize, &mut words, |first, spins| {
                unpack(bits.chain(index), first, spins)
            });
        }
        self.set_words(&words)
    }

    fn rows(&self) -> Result<Box<dyn Rows + '_>> {
        Ok(Box::new(Raster::new(self)?))
    }

    fn packing(&self) -> Packing {
        let (region, plane) = (
            Region {
                groups: 0..1,
                ..self.whole()
            },
            self.layout.plane(),
        );
        let mut sites = vec![0; COLOURS * region.words(plane)];
        self.scatter(&region, 0, &mut sites, |_, spins| spins.fill(1));
        Packing {
            members: self.layout.members,
            plane,
            sites,
        }
    }

    fn words(&self) -> Result<Vec<u32>> {
        let (region, length) = (self.whole(), self.whole().words(self.layout.plane()));
        let mut words = vec![0; COLOURS * length];
        words
            .chunks_mut(length)
            .enumerate()
            .try_for_each(|(colour, words)| self.backend.fetch(&region, colour, words))?;
        Ok(words)
    }

    fn set_words(&mut self, words: &[u32]) -> Result<()> {
        let (region, mut colours) = (
            self.whole(),
            words.chunks(words.len() / COLOURS).enumerate(),
        );
        colours.try_for_each(|(colour, words)| self.backend.store(&region, colour, words))
    }
}
