//! Runs a batch of steps on one block, with one thread or with a team of them.
//!
//! A batch is a list of *phases*, each of which passes over the whole block. The block is cut into
//! *pieces*, and consecutive pieces form the *tasks* that the threads take.

use super::grid::{CACHE_LINE_WORDS, Grid};
use super::measure::Measure;
use super::sweep::HalfSweep;
use crate::cpu::{Words, in_phases};
use crate::lattice::kernel::Counts;
use crate::lattice::packed::backend::Step;
use crate::lattice::packed::layout::COLOURS;
use crate::lattice::packed::region::{Region, split_range};
use crate::lattice::packed::thresholds::Thresholds;
use crate::random::Key;
use fearless_simd::Level;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// The words in the smallest piece that repays handing it to another thread, which is a microsecond
/// or two of work.
pub(super) const MIN_PIECE_WORDS: usize = 2048;
/// The most words of a row in one piece, so that its counts fit in 32 bits.
const MAX_PIECE_WIDTH: usize = 1 << 20;
/// With this many tasks for each thread, the others can help a thread that falls behind.
const TASKS_PER_THREAD: usize = 16;

/// Whole groups that are stored together, and that run a batch apart from all others.
pub(super) struct Block {
    pub region: Region,
    /// The spins of each colour, shaped as the grid says.
    pub colours: [Words; COLOURS],
    /// For each colour, the signs of its bonds by row, neighbour and word.
    pub bonds: [Words; COLOURS],
    /// The counts of the latest batch, by measurement and chain.
    pub counts: Vec<Counts>,
}

/// One pass over a block. Each must end before the next begins.
pub(super) enum Phase<'a> {
    Update {
        colour: usize,
        key: Key,
        thresholds: &'a Thresholds,
    },
    Measure {
        /// The number of measurements before this one in the batch.
        measurement: usize,
    },
}

impl<'a> Phase<'a> {
    /// Lists the phases of some steps in their order.
    pub fn list(steps: &[Step], thresholds: &'a [Thresholds]) -> Vec<Self> {
        let mut phases = Vec::new();
        let mut measurement = 0;
        for step in steps {
            if let Some(index) = step.thresholds {
                for colour in 0..COLOURS {
                    phases.push(Self::Update {
                        colour,
                        key: step.key,
                        thresholds: &thresholds[index],
                    });
                }
            }
            if step.measure {
                phases.push(Self::Measure { measurement });
                measurement += 1;
            }
        }
        phases
    }
}

/// The same words of each row of one tile.
struct Piece {
    tile: usize,
    words: Range<usize>,
}

/// What every block is to do in one batch.
pub(super) struct Batch<'a> {
    pub level: Level,
    pub grid: &'a Grid,
    pub zero_field: bool,
    pub phases: Vec<Phase<'a>>,
    pub measurements: usize,
    /// The number of threads that share each phase of a block.
    pub team: usize,
}

impl Batch<'_> {
    pub fn run(&self, block: &mut Block) {
        let groups = &block.region.groups;
        let chains = groups.len() * self.grid.layout.members;
        block.counts.clear();
        block
            .counts
            .resize(self.measurements * chains, Counts::default());

        let counts = Mutex::new(block.counts.as_mut_slice());
        let colours = block.colours.each_mut().map(Words::share);
        let bonds = block.bonds.each_ref().map(Words::as_slice);
        let pieces = self.pieces(groups.len());
        let tasks = pieces.len().min(self.team * TASKS_PER_THREAD);

        in_phases(self.team, self.phases.len(), tasks, |phase, task| {
            let start = task * pieces.len() / tasks;
            let end = (task + 1) * pieces.len() / tasks;
            let pieces = &pieces[start..end];
            match self.phases[phase] {
                Phase::Update {
                    colour,
                    key,
                    thresholds,
                } => {
                    let half_sweep = HalfSweep {
                        grid: self.grid,
                        own: colours[colour],
                        // SAFETY: this phase writes only `colour`.
                        other: unsafe { colours[1 - colour].read() },
                        bonds: bonds[colour],
                        colour,
                        first_group: groups.start,
                        key,
                        thresholds,
                        zero_field: self.zero_field,
                    };
                    for piece in pieces {
                        // SAFETY: the pieces of a tile are disjoint and start on multiples of 16,
                        // and each goes to one task.
                        unsafe { half_sweep.update(self.level, piece.tile, piece.words.clone()) };
                    }
                }
                Phase::Measure { measurement } => {
                    let measure = Measure {
                        grid: self.grid,
                        // SAFETY: this phase writes neither colour.
                        colours: unsafe { [colours[0].read(), colours[1].read()] },
                        bonds: bonds[1],
                    };
                    let slots = measurement * chains..(measurement + 1) * chains;
                    self.measure_pieces(&measure, pieces, &counts, slots);
                }
            }
        });
    }

    /// Measures some pieces, and adds the result to the `slots` of `totals`, one for each chain.
    fn measure_pieces(
        &self,
        measure: &Measure,
        pieces: &[Piece],
        totals: &Mutex<&mut [Counts]>,
        slots: Range<usize>,
    ) {
        let lock_totals = || totals.lock().unwrap_or_else(PoisonError::into_inner);
        let count_into = |counts: &mut [Counts]| {
            for piece in pieces {
                measure.count(self.level, piece.tile, piece.words.clone(), counts);
            }
        };
        if self.team == 1 {
            count_into(&mut lock_totals()[slots]);
            return;
        }

        // Each thread of a team counts apart, so that it holds the lock only briefly.
        let mut own = vec![Counts::default(); slots.len()];
        count_into(&mut own);
        for (total, own) in lock_totals()[slots].iter_mut().zip(&own) {
            total.add(own);
        }
    }

    /// Cuts a block of so many groups into tiles, and those lengthwise if they are too few for the
    /// team.
    fn pieces(&self, groups: usize) -> Vec<Piece> {
        let layout = &self.grid.layout;
        let row_words = groups * layout.plane();
        let tile_words = row_words * layout.tile_rows.min(layout.rows);
        let wanted_per_tile = if self.team == 1 {
            1
        } else {
            (self.team * TASKS_PER_THREAD).div_ceil(layout.tiles())
        };
        let per_tile = wanted_per_tile
            .min(tile_words / MIN_PIECE_WORDS)
            .max(row_words.div_ceil(MAX_PIECE_WIDTH));
        let width = row_words
            .div_ceil(per_tile)
            .next_multiple_of(CACHE_LINE_WORDS);

        let mut pieces = Vec::with_capacity(layout.tiles() * per_tile);
        for tile in 0..layout.tiles() {
            for words in split_range(0..row_words, width) {
                pieces.push(Piece { tile, words });
            }
        }
        pieces
    }
}
