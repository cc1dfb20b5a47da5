//! Cuts the lattices into *shards*, each of which fits in one binding and one dispatch.
//!
//! Small lattices go many to a shard. A large one is cut between tiles.

use crate::gpu::Gpu;
use crate::lattice::kernel::Counts;
use crate::lattice::kernel::readback::RESULTS_HEADER;
use crate::lattice::packed::layout::{Layout, Seams};
use crate::lattice::packed::region::{Region, split_range};
use crate::{Error, Result};
use std::ops::Range;

/// The threads in a workgroup, as in walk.wgsl.
const THREADS: usize = 128;
/// The largest array of a shard. Its billion spins take a slow GPU 50 ms, which is far below the
/// limit of any watchdog.
const MAX_SHARD_BYTES: u64 = 128 << 20;

/// Whole groups that share a results buffer, and the shards into which they are cut.
pub(super) struct Block {
    pub groups: Range<usize>,
    /// The tiles of each shard.
    shard_tiles: Vec<Range<usize>>,
}

/// A row can need more workgroups than one dimension of a dispatch holds, so it is folded into
/// *sheets* of equal length.
struct Sheets {
    count: usize,
    workgroups_each: usize,
}

/// What the shaders know of one colour of a shard. Mirrored by `Shard` in walk.wgsl, which
/// describes the fields.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct ShardShape {
    seams: Seams,
    width: u32,
    columns: u32,
    lines: u32,
    members: u32,
    member_mask: u32,
    tile_rows: u32,
    tile_shortfall: u32,
    colour: u32,
    stride: u32,
    first_group: u32,
    first_tile: u32,
    first_row: u32,
    end_row: u32,
    rows_before: u32,
    sheets: u32,
    sheet_words: u32,
}

/// Divides the groups into blocks, for an adapter that binds at most `binding_bytes`.
pub(super) fn plan_blocks(
    layout: &Layout,
    groups: Range<usize>,
    binding_bytes: u64,
) -> Result<Vec<Block>> {
    // All bonds of a colour share one binding, which is then the largest.
    let row_bytes = 4 * layout.plane() * layout.bond_arrays.max(1);
    let tile_bytes = row_bytes * layout.tile_rows.min(layout.rows);
    let group_bytes = row_bytes * layout.rows;
    if tile_bytes as u64 > binding_bytes {
        let cause = format!(
            "one tile of this lattice is {tile_bytes} bytes, and the adapter binds {binding_bytes}"
        );
        return Err(Error::Memory(cause));
    }

    let room = binding_bytes.min(MAX_SHARD_BYTES) as usize;
    let group_counts_bytes = layout.members * size_of::<Counts>();
    let counts_that_fit = room.saturating_sub(RESULTS_HEADER) / group_counts_bytes;
    let groups_per_block = (room / group_bytes).min(counts_that_fit).max(1);

    let tiles_that_fit = if group_bytes <= room {
        layout.tiles()
    } else {
        (room / tile_bytes).max(1)
    };
    let sheets = Sheets::new(groups_per_block * layout.plane());
    let tiles_per_shard = tiles_that_fit.min(Gpu::MAX_GROUPS / sheets.count);

    let blocks = split_range(groups, groups_per_block).map(|groups| Block {
        groups,
        shard_tiles: split_range(0..layout.tiles(), tiles_per_shard).collect(),
    });
    Ok(blocks.collect())
}

impl Sheets {
    fn new(row_words: usize) -> Self {
        let workgroups = row_words.div_ceil(THREADS);
        let count = workgroups.div_ceil(Gpu::MAX_GROUPS);
        Self {
            count,
            workgroups_each: workgroups.div_ceil(count),
        }
    }
}

impl Block {
    pub fn shard_count(&self) -> usize {
        self.shard_tiles.len()
    }

    pub fn region(&self, layout: &Layout, shard: usize) -> Region {
        Region {
            groups: self.groups.clone(),
            rows: layout.rows_of(self.shard_tiles[shard].clone()),
        }
    }

    /// The shard that holds the rows before this one's, cyclically.
    pub fn before(&self, shard: usize) -> usize {
        (shard + self.shard_count() - 1) % self.shard_count()
    }

    /// The shard that holds the rows after this one's, cyclically.
    pub fn after(&self, shard: usize) -> usize {
        (shard + 1) % self.shard_count()
    }

    /// The size of a shard's dispatches: x runs along a sheet, and y over the sheets of each tile.
    pub fn workgroups(&self, layout: &Layout, shard: usize) -> [u32; 2] {
        let sheets = Sheets::new(self.groups.len() * layout.plane());
        let tiles = self.shard_tiles[shard].len();
        [sheets.workgroups_each as u32, (sheets.count * tiles) as u32]
    }

    /// The workgroups in one pass over all shards.
    pub fn total_workgroups(&self, layout: &Layout) -> u32 {
        (0..self.shard_count())
            .map(|shard| self.workgroups(layout, shard))
            .map(|[x, y]| x * y)
            .sum()
    }

    pub fn shape(&self, layout: &Layout, shard: usize, colour: usize) -> ShardShape {
        let stride = self.groups.len() * layout.plane();
        let sheets = Sheets::new(stride);
        let rows = self.region(layout, shard).rows;
        let rows_before = self.region(layout, self.before(shard)).rows;
        ShardShape {
            seams: layout.seams(),
            width: layout.width as u32,
            columns: layout.columns as u32,
            lines: layout.lines as u32,
            members: layout.members as u32,
            member_mask: layout.member_mask(),
            tile_rows: layout.tile_rows as u32,
            tile_shortfall: layout.tile_shortfall() as u32,
            colour: colour as u32,
            stride: stride as u32,
            first_group: self.groups.start as u32,
            first_tile: self.shard_tiles[shard].start as u32,
            first_row: rows.start as u32,
            end_row: rows.end as u32,
            rows_before: rows_before.len() as u32,
            sheets: sheets.count as u32,
            sheet_words: (sheets.workgroups_each * THREADS) as u32,
        }
    }
}
