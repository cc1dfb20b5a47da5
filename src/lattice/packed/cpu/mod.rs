//! The CPU backend of the packed kernels. It keeps whole chains in blocks, each small enough to
//! stay in cache if it can.

mod batch;
mod bitwise;
mod decide;
mod grid;
mod measure;
mod sweep;
mod walk;

use super::backend::{Array, Backend, Step};
use super::layout::{COLOURS, Layout};
use super::region::{Region, split_range};
use super::thresholds::Thresholds;
use crate::cpu::Words;
use crate::lattice::kernel::{Counts, cpu_batch_limit};
use crate::lattice::model::Model;
use crate::{Engine, Result, memory};
use batch::{Batch, Block, MIN_PIECE_WORDS, Phase};
use grid::{CACHE_LINE_WORDS, Grid};
use rayon::prelude::*;
use std::ops::Range;

/// The words of one colour in a block of small lattices. Both colours fit in the first-level cache.
const BLOCK_WORDS: usize = 1024;
/// Below this many words in a plane, the idle lanes at the end of a row are a large part of it.
const NARROW_PLANE_WORDS: usize = 128;
/// With this many blocks for each thread, little is lost if they do not divide evenly.
const AMPLE_BLOCKS_PER_THREAD: usize = 4;

pub(super) struct CpuBackend {
    engine: Engine,
    grid: Grid,
    zero_field: bool,
    blocks: Vec<Block>,
}

impl CpuBackend {
    pub fn new(
        model: &Model,
        layout: Layout,
        groups: Range<usize>,
        engine: &Engine,
    ) -> Result<Self> {
        let per_block = groups_per_block(&layout).min(groups.len());
        let stride = Grid::stride_for(&layout, per_block);
        let spin_words = layout.rows * stride + 2 * Grid::margin_for(&layout);
        let bond_words = layout.bond_arrays * layout.rows * stride;

        let array_bytes = COLOURS * size_of::<u32>() * (spin_words + bond_words);
        // A measurement is held twice: in its block, and by the caller.
        let counts_bytes = 2 * per_block * layout.members * size_of::<Counts>();
        let block_bytes = array_bytes + counts_bytes + size_of::<Block>();
        let block_count = groups.len().div_ceil(per_block);
        let grid_bytes = 4 * stride as u128;
        let bytes = block_count as u128 * block_bytes as u128 + grid_bytes;
        memory::ensure_fits(bytes, "the lattice")?;

        let blocks = split_range(groups, per_block).map(|groups| Block {
            region: layout.whole(groups),
            colours: [Words::zeroed(spin_words), Words::zeroed(spin_words)],
            bonds: [Words::zeroed(bond_words), Words::zeroed(bond_words)],
            counts: Vec::new(),
        });
        Ok(Self {
            engine: engine.clone(),
            grid: Grid::new(layout, per_block),
            zero_field: model.field == 0.0,
            blocks: blocks.collect(),
        })
    }

    /// The indices of the blocks that hold any of a region's groups.
    fn blocks_holding(&self, region: &Region) -> Range<usize> {
        let start = self
            .blocks
            .partition_point(|block| block.region.groups.end <= region.groups.start);
        let end = self
            .blocks
            .partition_point(|block| block.region.groups.start < region.groups.end);
        start..end
    }

    /// Whether all threads should work on one block at a time. Separate blocks need no barriers
    /// between them, so threads share a block only if the blocks are few and large.
    fn threads_share_blocks(&self) -> bool {
        let threads = self.engine.threads();
        let blocks = self.blocks.len();
        let are_few = blocks < AMPLE_BLOCKS_PER_THREAD * threads && !blocks.is_multiple_of(threads);
        let pieces_per_block = self.grid.stride * self.grid.layout.rows / MIN_PIECE_WORDS;
        are_few && pieces_per_block > blocks
    }

    fn chains_in(&self, block: &Block) -> usize {
        block.region.groups.len() * self.grid.layout.members
    }
}

fn groups_per_block(layout: &Layout) -> usize {
    let plane = layout.plane();
    if plane < NARROW_PLANE_WORDS && !plane.is_multiple_of(CACHE_LINE_WORDS) {
        // The rows of this many groups always fill whole vectors.
        CACHE_LINE_WORDS
    } else {
        (BLOCK_WORDS / layout.group_words()).max(1)
    }
}

impl Backend for CpuBackend {
    fn store(&mut self, region: &Region, array: Array, words: &[u32]) -> Result<()> {
        let grid = &self.grid;
        let stride = match array {
            Array::Spins { .. } => grid.stride,
            Array::Bonds { .. } => grid.layout.bond_arrays * grid.stride,
        };
        let holding = self.blocks_holding(region);
        for block in &mut self.blocks[holding] {
            let target = match array {
                Array::Spins { colour } => &mut block.colours[colour].as_mut_slice()[grid.margin..],
                Array::Bonds { colour, neighbour } => {
                    &mut block.bonds[colour].as_mut_slice()[neighbour * grid.stride..]
                }
            };
            for overlap in region.overlaps(&block.region, grid.layout.plane(), stride) {
                target[overlap.in_array].copy_from_slice(&words[overlap.in_region]);
            }
        }
        Ok(())
    }

    fn fetch(&self, region: &Region, colour: usize, words: &mut [u32]) -> Result<()> {
        let grid = &self.grid;
        for block in &self.blocks[self.blocks_holding(region)] {
            let source = &block.colours[colour].as_slice()[grid.margin..];
            for overlap in region.overlaps(&block.region, grid.layout.plane(), grid.stride) {
                words[overlap.in_region].copy_from_slice(&source[overlap.in_array]);
            }
        }
        Ok(())
    }

    fn batch_limit(&self) -> usize {
        cpu_batch_limit(self.blocks.len() * self.chains_in(&self.blocks[0]))
    }

    fn advance(
        &mut self,
        steps: &[Step],
        thresholds: &[Thresholds],
        counts: &mut Vec<Counts>,
    ) -> Result<()> {
        let is_shared = self.threads_share_blocks();
        let batch = Batch {
            level: self.engine.simd.level,
            grid: &self.grid,
            zero_field: self.zero_field,
            phases: Phase::list(steps, thresholds),
            measurements: steps.iter().filter(|step| step.measure).count(),
            team: if is_shared { self.engine.threads() } else { 1 },
        };
        let blocks = &mut self.blocks;
        self.engine.install(|| {
            if is_shared {
                for block in blocks {
                    batch.run(block);
                }
            } else {
                blocks.par_iter_mut().for_each(|block| batch.run(block));
            }
        });

        for measurement in 0..batch.measurements {
            for block in &self.blocks {
                let chains = self.chains_in(block);
                counts.extend_from_slice(&block.counts[measurement * chains..][..chains]);
            }
        }
        Ok(())
    }

    /// Nothing is ever pending, since `advance` returns only when its batch has finished.
    fn settle(&mut self, _: &mut Vec<Counts>) -> Result<()> {
        Ok(())
    }
}
