//! Cuts the lattices into pieces that each fit in one binding and one dispatch.

use crate::gpu::Gpu;
use crate::lattice::kernel::Counts;
use crate::lattice::kernel::readback::RESULTS_HEADER;
use crate::lattice::packed::backend::Region;
use crate::lattice::packed::layout::{Layout, Seams};
use crate::{Error, Result};
use std::ops::Range;

/// Threads in a workgroup, as in walk.wgsl.
const THREADS: usize = 128;
/// A billion spins: 50 ms for a slow GPU, far inside any watchdog's patience.
const SHARD_BYTES: u64 = 128 << 20;

/// Groups that share buffers, and the tiles of each of their shards.
pub(super) struct Cut {
    pub groups: Range<usize>,
    pub tiles: Vec<Range<usize>>,
}

/// Small lattices go many to a shard. A large one is cut between tiles.
pub(super) fn cut(layout: &Layout, groups: Range<usize>, binding_bytes: u64) -> Result<Vec<Cut>> {
    // A colour's bonds share one binding.
    let row_bytes = 4 * layout.plane() * layout.bond_arrays.max(1);
    let tile_bytes = row_bytes * layout.tile_rows.min(layout.rows);
    if tile_bytes as u64 > binding_bytes {
        let cause = format!(
            "one tile of this lattice is {tile_bytes} bytes, and the adapter binds {binding_bytes}"
        );
        return Err(Error::Memory(cause));
    }
    let room = binding_bytes.min(SHARD_BYTES) as usize;
    let counts_that_fit =
        room.saturating_sub(RESULTS_HEADER) / (layout.members * size_of::<Counts>());
    let per_cut = (room / (row_bytes * layout.rows))
        .min(counts_that_fit)
        .max(1);
    let dispatchable = Gpu::MAX_GROUPS / sheets(per_cut * layout.plane()).0;
    let tiles_that_fit = if row_bytes * layout.rows <= room {
        layout.tiles()
    } else {
        (room / tile_bytes).max(1)
    };
    let per_shard = tiles_that_fit.min(dispatchable);
    let pieces = |all: Range<usize>, length| {
        all.clone()
            .step_by(length)
            .map(move |first| first..all.end.min(first + length))
    };
    Ok(pieces(groups, per_cut)
        .map(|groups| Cut {
            groups,
            tiles: pieces(0..layout.tiles(), per_shard).collect(),
        })
        .collect())
}

/// A row too long for one dimension of a dispatch folds into sheets: their number, and workgroups in each.
fn sheets(stride: usize) -> (usize, usize) {
    let workgroups = stride.div_ceil(THREADS);
    let sheets = workgroups.div_ceil(Gpu::MAX_GROUPS);
    (sheets, workgroups.div_ceil(sheets))
}

/// Mirrored by `Shard` in walk.wgsl.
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

impl Cut {
    pub fn region(&self, layout: &Layout, shard: usize) -> Region {
        Region {
            groups: self.groups.clone(),
            rows: layout.rows_of(self.tiles[shard].clone()),
        }
    }

    /// The shards that hold the rows before and after one, cyclically.
    pub fn neighbours(&self, shard: usize) -> (usize, usize) {
        let shards = self.tiles.len();
        ((shard + shards - 1) % shards, (shard + 1) % shards)
    }

    pub fn workgroups(&self, layout: &Layout, shard: usize) -> [u32; 2] {
        let (sheets, per_sheet) = sheets(self.groups.len() * layout.plane());
        [per_sheet as u32, (sheets * self.tiles[shard].len()) as u32]
    }

    pub fn shape(&self, layout: &Layout, shard: usize, colour: usize) -> ShardShape {
        let (stride, rows) = (
            self.groups.len() * layout.plane(),
            self.region(layout, shard).rows,
        );
        let (sheets, per_sheet) = sheets(stride);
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
            first_tile: self.tiles[shard].start as u32,
            first_row: rows.start as u32,
            end_row: rows.end as u32,
            rows_before: self.region(layout, self.neighbours(shard).0).rows.len() as u32,
            sheets: sheets as u32,
            sheet_words: (per_sheet * THREADS) as u32,
        }
    }
}
