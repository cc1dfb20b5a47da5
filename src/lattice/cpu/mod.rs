//! The CPU backend: blocks of whole chains, each small enough to stay in cache if it can.

mod measure;
mod sweep;
mod walk;
mod words;

use super::Model;
use super::backend::{Backend, Counts, Region, Step, measurements_that_fit};
use super::layout::Layout;
use super::thresholds::Thresholds;
use crate::{Engine, Result, memory};
use fearless_simd::Level;
use measure::Measure;
use rayon::prelude::*;
use std::ops::Range;
use sweep::HalfSweep;
use walk::Grid;
use words::Words;

/// Words of one colour in a block of small lattices: both colours fit in the first-level cache.
const BLOCK_WORDS: usize = 1024;
/// Words in the least piece of work that repays handing it to another thread, a few microseconds.
const TASK_WORDS: usize = 8192;

pub(super) struct Cpu {
    engine: Engine,
    grid: Grid,
    symmetric: bool,
    blocks: Vec<Block>,
}

struct Block {
    region: Region,
    colours: [Words; 2],
    /// Of the latest batch, by measurement and chain.
    counts: Vec<Counts>,
}

impl Cpu {
    pub fn new(model: &Model, layout: Layout, groups: Range<usize>, engine: &Engine) -> Result<Self> {
        // Sixteen groups always fill whole vectors.
        let per_block = match BLOCK_WORDS / (layout.plane() * layout.rows) {
            _ if layout.plane() < 128 && !layout.plane().is_multiple_of(16) => 16,
            fit => fit.max(1),
        };
        let per_block = per_block.min(groups.len());
        let (stride, margin) = Grid::padding(&layout, per_block);
        let words = layout.rows * stride + 2 * margin;
        let block_bytes = 8 * words + per_block * layout.members * 2 * size_of::<Counts>() + size_of::<Block>();
        let bytes = groups.len().div_ceil(per_block) as u128 * block_bytes as u128 + 4 * stride as u128;
        memory::reserve(bytes, "the lattice")?;
        let block = |first: usize| Block {
            region: Region { groups: first..groups.end.min(first + per_block), rows: 0..layout.rows },
            colours: [Words::zeroed(words), Words::zeroed(words)],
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
        let start = self.blocks.partition_point(|block| block.region.groups.end <= region.groups.start);
        start..self.blocks.partition_point(|block| block.region.groups.start < region.groups.end)
    }
}

impl Backend for Cpu {
    fn store(&mut self, region: &Region, colour: usize, words: &[u32]) -> Result<()> {
        let holding = self.holding(region);
        for block in &mut self.blocks[holding] {
            let array = &mut block.colours[colour].as_mut_slice()[self.grid.margin..];
            for overlap in region.overlaps(&block.region, self.grid.layout.plane(), self.grid.stride) {
                array[overlap.in_array].copy_from_slice(&words[overlap.in_region]);
            }
        }
        Ok(())
    }

    fn fetch(&self, region: &Region, colour: usize, words: &mut [u32]) -> Result<()> {
        for block in &self.blocks[self.holding(region)] {
            let array = &block.colours[colour].as_slice()[self.grid.margin..];
            for overlap in region.overlaps(&block.region, self.grid.layout.plane(), self.grid.stride) {
                words[overlap.in_region].copy_from_slice(&array[overlap.in_array]);
            }
        }
        Ok(())
    }

    fn batch_limit(&self) -> usize {
        let chains = self.blocks.len() * self.blocks[0].region.groups.len() * self.grid.layout.members;
        measurements_that_fit(chains).min(4096)
    }

    fn advance(&mut self, steps: &[Step], thresholds: &[Thresholds], counts: &mut Vec<Counts>) -> Result<()> {
        let threads = self.engine.threads();
        // Blocks need no barriers between them, so threads share a block only if blocks are few.
        let shared = threads > 1 && self.blocks.len() < 4 * threads && !self.blocks.len().is_multiple_of(threads);
        let batch = Batch { level: self.engine.simd.level, grid: &self.grid, symmetric: self.symmetric, shared };
        self.engine.install(|| self.blocks.par_iter_mut().for_each(|block| batch.run(block, steps, thresholds)));
        for measurement in 0..steps.iter().filter(|step| step.measure).count() {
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

struct Batch<'a> {
    level: Level,
    grid: &'a Grid,
    symmetric: bool,
    /// Whether to spread each half-sweep of a block over the threads.
    shared: bool,
}

impl Batch<'_> {
    fn run(&self, block: &mut Block, steps: &[Step], thresholds: &[Thresholds]) {
        let Self { level, grid, symmetric, .. } = *self;
        let groups = &block.region.groups;
        let (chains, tasks) = (groups.len() * grid.layout.members, self.tasks(groups.len()));
        let shared = self.shared && tasks.len() > 1;
        block.counts.clear();
        for step in steps {
            for (colour, thresholds) in
                step.thresholds.iter().flat_map(|&index| [0, 1].map(|c| (c, &thresholds[index])))
            {
                let [first, second] = &mut block.colours;
                let (own, other) = if colour == 0 { (first, second) } else { (second, first) };
                let (own, other, first_group) = (own.share(), other.as_slice(), groups.start);
                let half = HalfSweep { grid, own, other, colour, first_group, key: step.key, thresholds, symmetric };
                // SAFETY: `tasks` cuts each tile into disjoint ranges at multiples of 16.
                let update =
                    |(tile, words): &(usize, Range<usize>)| unsafe { half.update(level, *tile, words.clone()) };
                if shared { tasks.par_iter().for_each(update) } else { tasks.iter().for_each(update) }
            }
            if step.measure {
                let measure = Measure { grid, colours: block.colours.each_ref().map(Words::as_slice) };
                let start = block.counts.len();
                block.counts.resize(start + chains, Counts::default());
                count(&measure, level, &tasks, shared, &mut block.counts[start..]);
            }
        }
    }

    /// Tiles, cut across into ranges of words.
    fn tasks(&self, groups: usize) -> Vec<(usize, Range<usize>)> {
        let layout = &self.grid.layout;
        let words = groups * layout.plane();
        let pieces = (words * layout.tile_rows.min(layout.rows) / TASK_WORDS).max(1);
        let length = words.div_ceil(pieces).next_multiple_of(16);
        let cut = |tile| (0..words).step_by(length).map(move |start| (tile, start..words.min(start + length)));
        (0..layout.tiles()).flat_map(cut).collect()
    }
}

fn count(measure: &Measure, level: Level, tasks: &[(usize, Range<usize>)], shared: bool, counts: &mut [Counts]) {
    if !shared || tasks.len() == 1 {
        return tasks.iter().for_each(|(tile, words)| measure.count(level, *tile, words.clone(), counts));
    }
    let (first, second) = tasks.split_at(tasks.len() / 2);
    let mut more = vec![Counts::default(); counts.len()];
    rayon::join(|| count(measure, level, first, true, counts), || count(measure, level, second, true, &mut more));
    counts.iter_mut().zip(&more).for_each(|(counts, more)| counts.add(more));
}
