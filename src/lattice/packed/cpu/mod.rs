//! The CPU backend: blocks of whole chains, each small enough to stay in cache if it can.

mod measure;
mod sweep;
mod walk;

use super::backend::{Backend, COLOURS, Region, Step};
use super::layout::Layout;
use super::thresholds::Thresholds;
use crate::cpu::{Words, in_phases};
use crate::lattice::Model;
use crate::lattice::kernel::{Counts, measurements_that_fit};
use crate::random::Key;
use crate::{Engine, Result, memory};
use fearless_simd::Level;
use measure::Measure;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use sweep::HalfSweep;
use walk::Grid;

/// Words of one colour in a block of small lattices: both colours fit in the first-level cache.
const BLOCK_WORDS: usize = 1024;
/// Words in the least piece of work that repays handing it to another thread, a microsecond or two.
const LEAST_PIECE_WORDS: usize = 2048;
/// The widest piece, whose counts still fit in 32 bits.
const MOST_PIECE_WORDS: usize = 1 << 20;
/// Enough for a thread that falls behind to be helped.
const TASKS_PER_THREAD: usize = 16;

pub(super) struct Cpu {
    engine: Engine,
    grid: Grid,
    symmetric: bool,
    blocks: Vec<Block>,
}

struct Block {
    region: Region,
    colours: [Words; 2],
    bonds: [Words; 2],
    /// Of the latest batch, by measurement and chain.
    counts: Vec<Counts>,
}

impl Cpu {
    pub fn new(
        model: &Model,
        layout: Layout,
        groups: Range<usize>,
        engine: &Engine,
    ) -> Result<Self> {
        // Sixteen groups always fill whole vectors.
        let per_block = match BLOCK_WORDS / (layout.plane() * layout.rows) {
            _ if layout.plane() < 128 && !layout.plane().is_multiple_of(16) => 16,
            fit => fit.max(1),
        };
        let per_block = per_block.min(groups.len());
        let (stride, margin) = Grid::padding(&layout, per_block);
        let words = layout.rows * stride + 2 * margin;
        let bond_words = layout.bond_arrays * layout.rows * stride;
        let block_bytes = 8 * (words + bond_words)
            + per_block * layout.members * 2 * size_of::<Counts>()
            + size_of::<Block>();
        let bytes =
            groups.len().div_ceil(per_block) as u128 * block_bytes as u128 + 4 * stride as u128;
        memory::reserve(bytes, "the lattice")?;
        let block = |first: usize| Block {
            region: Region {
                groups: first..groups.end.min(first + per_block),
                rows: 0..layout.rows,
            },
            colours: [Words::zeroed(words), Words::zeroed(words)],
            bonds: [Words::zeroed(bond_words), Words::zeroed(bond_words)],
            counts: Vec::new(),
        };
        Ok(Self {
            engine: engine.clone(),
            grid: Grid::new(layout, per_block),
            symmetric: model.field == 0.0,
            blocks: groups.clone().step_by(per_block).map(block).collect(),
        })
    }

    /// The blocks that hold any of a region's groups.
    fn holding(&self, region: &Region) -> Range<usize> {
        let start = self
            .blocks
            .partition_point(|block| block.region.groups.end <= region.groups.start);
        start
            ..self
                .blocks
                .partition_point(|block| block.region.groups.start < region.groups.end)
    }
}

impl Backend for Cpu {
    fn store(&mut self, region: &Region, array: usize, words: &[u32]) -> Result<()> {
        let (
            holding,
            Grid {
                layout,
                stride,
                margin,
                ..
            },
        ) = (self.holding(region), &self.grid);
        for block in &mut self.blocks[holding] {
            let (array, stride) = match array.checked_sub(COLOURS) {
                None => (&mut block.colours[array].as_mut_slice()[*margin..], *stride),
                Some(bonds) => {
                    let (colour, neighbour) =
                        (bonds / layout.bond_arrays, bonds % layout.bond_arrays);
                    (
                        &mut block.bonds[colour].as_mut_slice()[neighbour * stride..],
                        layout.bond_arrays * stride,
                    )
                }
            };
            for overlap in region.overlaps(&block.region, layout.plane(), stride) {
                array[overlap.in_array].copy_from_slice(&words[overlap.in_region]);
            }
        }
        Ok(())
    }

    fn fetch(&self, region: &Region, colour: usize, words: &mut [u32]) -> Result<()> {
        for block in &self.blocks[self.holding(region)] {
            let array = &block.colours[colour].as_slice()[self.grid.margin..];
            for overlap in
                region.overlaps(&block.region, self.grid.layout.plane(), self.grid.stride)
            {
                words[overlap.in_region].copy_from_slice(&array[overlap.in_array]);
            }
        }
        Ok(())
    }

    fn batch_limit(&self) -> usize {
        let chains =
            self.blocks.len() * self.blocks[0].region.groups.len() * self.grid.layout.members;
        measurements_that_fit(chains).min(4096)
    }

    fn advance(
        &mut self,
        steps: &[Step],
        thresholds: &[Thresholds],
        counts: &mut Vec<Counts>,
    ) -> Result<()> {
        let threads = self.engine.threads();
        // Blocks need no barriers between them, so threads share a block only if blocks are few.
        let few = self.blocks.len() < 4 * threads && !self.blocks.len().is_multiple_of(threads);
        let shared =
            few && self.grid.stride * self.grid.layout.rows / LEAST_PIECE_WORDS > self.blocks.len();
        let (phases, measurements) = phases(steps, thresholds);
        let (level, team) = (self.engine.simd.level, if shared { threads } else { 1 });
        let batch = Batch {
            level,
            grid: &self.grid,
            symmetric: self.symmetric,
            phases,
            measurements,
            team,
        };
        self.engine.install(|| match shared {
            true => self.blocks.iter_mut().for_each(|block| batch.run(block)),
            false => self
                .blocks
                .par_iter_mut()
                .for_each(|block| batch.run(block)),
        });
        for measurement in 0..measurements {
            for block in &self.blocks {
                let chains = block.region.groups.len() * self.grid.layout.members;
                counts.extend_from_slice(&block.counts[measurement * chains..][..chains]);
            }
        }
        Ok(())
    }

    fn settle(&mut self, _: &mut Vec<Counts>) -> Result<()> {
        Ok(())
    }
}

/// One pass over a block. Each must end before the next begins.
enum Phase<'a> {
    Update {
        colour: usize,
        key: Key,
        thresholds: &'a Thresholds,
    },
    Measure {
        measurement: usize,
    },
}

fn phases<'a>(steps: &[Step], thresholds: &'a [Thresholds]) -> (Vec<Phase<'a>>, usize) {
    let (mut phases, mut measurements) = (Vec::new(), 0);
    for step in steps {
        if let Some(index) = step.thresholds {
            phases.extend([0, 1].map(|colour| Phase::Update {
                colour,
                key: step.key,
                thresholds: &thresholds[index],
            }));
        }
        if step.measure {
            phases.push(Phase::Measure {
                measurement: measurements,
            });
            measurements += 1;
        }
    }
    (phases, measurements)
}

struct Batch<'a> {
    level: Level,
    grid: &'a Grid,
    symmetric: bool,
    phases: Vec<Phase<'a>>,
    measurements: usize,
    /// Threads that share each phase of a block.
    team: usize,
}

impl Batch<'_> {
    fn run(&self, block: &mut Block) {
        let Self {
            level,
            grid,
            symmetric,
            ..
        } = *self;
        let groups = &block.region.groups;
        let (chains, pieces) = (
            groups.len() * grid.layout.members,
            self.pieces(groups.len()),
        );
        block.counts.clear();
        block
            .counts
            .resize(self.measurements * chains, Counts::default());
        let (colours, counts) = (
            block.colours.each_mut().map(Words::share),
            Mutex::new(&mut block.counts),
        );
        let bonds = block.bonds.each_ref().map(Words::as_slice);
        let tasks = pieces.len().min(self.team * TASKS_PER_THREAD);
        let share =
            |task: usize| &pieces[task * pieces.len() / tasks..(task + 1) * pieces.len() / tasks];
        in_phases(
            self.team,
            self.phases.len(),
            tasks,
            |phase, task| match self.phases[phase] {
                Phase::Update {
                    colour,
                    key,
                    thresholds,
                } => {
                    // SAFETY: this phase writes only `colour`, and `pieces` cuts each tile into
                    // disjoint ranges at multiples of 16, each of which goes to one task.
                    unsafe {
                        let (own, other, first_group) =
                            (colours[colour], colours[1 - colour].read(), groups.start);
                        let half = HalfSweep {
                            grid,
                            own,
                            other,
                            bonds: bonds[colour],
                            colour,
                            first_group,
                            key,
                            thresholds,
                            symmetric,
                        };
                        share(task)
                            .iter()
                            .for_each(|(tile, words)| half.update(level, *tile, words.clone()));
                    }
                }
                Phase::Measure { measurement } => {
                    // SAFETY: this phase writes neither colour.
                    let colours = unsafe { [colours[0].read(), colours[1].read()] };
                    let measure = Measure {
                        grid,
                        colours,
                        bonds: bonds[1],
                    };
                    let count = |counts: &mut [Counts]| {
                        share(task).iter().for_each(|(tile, words)| {
                            measure.count(level, *tile, words.clone(), counts)
                        });
                    };
                    let lock = || counts.lock().unwrap_or_else(PoisonError::into_inner);
                    if self.team == 1 {
                        return count(&mut lock()[measurement * chains..][..chains]);
                    }
                    let mut own = vec![Counts::default(); chains];
                    count(&mut own);
                    lock()[measurement * chains..]
                        .iter_mut()
                        .zip(&own)
                        .for_each(|(sum, own)| sum.add(own));
                }
            },
        );
    }

    /// Tiles, cut across into ranges of words if there are too few of them for the team.
    fn pieces(&self, groups: usize) -> Vec<(usize, Range<usize>)> {
        let layout = &self.grid.layout;
        let (words, tile_rows) = (groups * layout.plane(), layout.tile_rows.min(layout.rows));
        let wanted = if self.team == 1 {
            1
        } else {
            (self.team * TASKS_PER_THREAD).div_ceil(layout.tiles())
        };
        let across = wanted
            .min(words * tile_rows / LEAST_PIECE_WORDS)
            .max(words.div_ceil(MOST_PIECE_WORDS));
        let length = words.div_ceil(across).next_multiple_of(16);
        let cut = |tile| {
            (0..words)
                .step_by(length)
                .map(move |start| (tile, start..words.min(start + length)))
        };
        (0..layout.tiles()).flat_map(cut).collect()
    }
}
