// Walks one word down the rows of a tile, gathering its neighbours.
//
// Twin of src/lattice/packed/cpu/walk.rs and bitwise.rs. src/lattice/packed/layout.rs explains
// strips, members, groups, lines and tiles. A *mask* is a word that is 0 or ~0.

// Whether the lattice has three dimensions.
override CUBIC: bool;
// Whether its boundaries are open.
override OPEN: bool;
// Whether some bonds are negative.
override SIGNED: bool;

const THREADS = 128u;

// Word 0 of `results` counts finished workgroups. `Counts` follow, by measurement and chain.
const FINISHED_WORD = 0u;
const FIRST_COUNTS_WORD = 2u;

// One colour of some rows of some groups. Mirrors `ShardShape` in packed/gpu/shards.rs.
struct Shard {
    // These six mirror `Seams`, which describes them.
    rows: u32,
    strip_bits: u32,
    long_strips: u32,
    first_strip: u32,
    last_strip: u32,
    last_row: u32,

    // These seven come from `Layout`, which describes them.
    width: u32,
    columns: u32,
    lines: u32,
    members: u32,
    member_mask: u32,
    tile_rows: u32,
    tile_shortfall: u32,

    // The colour of `own`.
    colour: u32,
    // The words in one row of all the shard's groups.
    stride: u32,
    first_group: u32,
    first_tile: u32,
    // The shard holds the rows from `first_row` up to, but not including, `end_row`.
    first_row: u32,
    end_row: u32,
    // The number of rows in the shard before this one.
    rows_before: u32,
    // A row too long for one dimension of a dispatch is folded into sheets of `sheet_words` each.
    sheets: u32,
    sheet_words: u32,
}

// Mirrors `StepRecord` in packed/gpu/shaders.rs.
struct Step {
    key: vec4<u32>,
    // The number of measurements before this step in its batch.
    measurement: u32,
}

@group(0) @binding(0) var<uniform> shard: Shard;
@group(0) @binding(1) var<uniform> this_step: Step;
// The spins of the shard's colour, by row and word.
@group(0) @binding(2) var<storage, read_write> own: array<u32>;
// The spins of the other colour: in this shard, and in the shards before and after it, cyclically.
@group(0) @binding(3) var<storage> other: array<u32>;
@group(0) @binding(4) var<storage> before: array<u32>;
@group(0) @binding(5) var<storage> after: array<u32>;
@group(0) @binding(6) var<storage, read_write> results: array<atomic<u32>>;
// For each neighbour in turn, an array like `own` with a set bit where the bond is negative.
@group(0) @binding(8) var<storage> bonds: array<u32>;

// A thread's position in its tile. Steps between words are added with wrapping, so they can be
// negative.
struct Walk {
    // The index of the word in its row, and in its group's part of that row.
    word: u32,
    word_in_group: u32,
    // The group, counted from the shard's first.
    group: u32,
    tile: u32,
    row: u32,
    end_row: u32,
    // The index of the word in `own` and `other`.
    at: u32,
    // The other colour's words in the previous row and in this one, kept to save their loads.
    above: u32,
    centre: u32,
    // The steps to the neighbouring column in this row (x) and in the next row (y).
    side_steps: vec2<u32>,
    // The steps to the previous line (x) and to the next line (y).
    line_steps: vec2<u32>,
    // A mask of whether the word's sites have odd x.
    odd_x: u32,
    // A mask of whether the column has a site with odd x. The last column of an odd width has none.
    paired: u32,
    // For each of the steps above, a mask of whether it stays inside the lattice's faces.
    has_sides: vec2<u32>,
    has_lines: vec2<u32>,
}

// The other colour's words around one word, inverted where the bond to them is negative.
struct Neighbours {
    // The order is centre, above, below and side, as in `layout::neighbour`.
    in_plane: vec4<u32>,
    // These are the previous and the next line. In two dimensions they are zero.
    lines: vec2<u32>,
    // The bits of those words that are sites. Only an open boundary clears any.
    in_plane_present: vec4<u32>,
    lines_present: vec2<u32>,
}

// A number from 0 to 6 for each bit, held as three bit planes.
struct Tally {
    ones: u32,
    twos: u32,
    fours: u32,
}

// The outputs of a full adder.
struct Added {
    sum: u32,
    carry: u32,
}

// Takes the bits of `yes` where `mask` has a 1, and those of `no` elsewhere.
fn choose(mask: u32, yes: u32, no: u32) -> u32 {
    return no ^ (mask & (yes ^ no));
}

fn all_if(condition: bool) -> u32 {
    return select(0u, ~0u, condition);
}

fn full_adder(a: u32, b: u32, c: u32) -> Added {
    return Added(a ^ b ^ c, choose(a ^ b, c, a));
}

// Counts, for each bit, how many of the neighbours have it set.
fn tally(in_plane: vec4<u32>, lines: vec2<u32>) -> Tally {
    let low = full_adder(in_plane.x, in_plane.y, in_plane.z);
    if !CUBIC {
        let carry = low.sum & in_plane.w;
        return Tally(low.sum ^ in_plane.w, low.carry ^ carry, low.carry & carry);
    }
    let high = full_adder(in_plane.w, lines.x, lines.y);
    let carries = full_adder(low.carry, high.carry, low.sum & high.sum);
    return Tally(low.sum ^ high.sum, carries.sum, carries.carry);
}

// The words in one row of one group.
fn plane_words() -> u32 {
    return shard.columns * shard.lines;
}

// The word of a row that a workgroup's first thread takes. All its threads share one tile.
fn first_word(workgroup: vec3<u32>) -> u32 {
    let sheet = workgroup.y % shard.sheets;
    return sheet * shard.sheet_words + workgroup.x * THREADS;
}

// Counts a workgroup as finished, so that the host can tell that none was cut short.
fn finish_workgroup(thread: u32) {
    if thread == 0u {
        atomicAdd(&results[FINISHED_WORD], 1u);
    }
}

// The other colour's word in the previous row. Above a strip's first row lies the end of the strip
// before it.
fn word_above(walk: Walk) -> u32 {
    if walk.row > shard.first_row {
        return other[walk.at - shard.stride];
    }
    var above = before[(shard.rows_before - 1u) * shard.stride + walk.word];
    if walk.row == 0u {
        // Short strips end two rows early.
        let short_end_row = max(shard.rows_before, 3u) - 3u;
        let short_end = before[short_end_row * shard.stride + walk.word];
        above = rotate_left(choose(shard.long_strips, above, short_end), shard.strip_bits);
    }
    return above;
}

// The other colour's word in the next row. Below a strip's last row lies the start of the next
// strip.
fn word_below(walk: Walk) -> u32 {
    if walk.row + 3u < shard.end_row {
        return other[walk.at + shard.stride];
    }
    var below = after[walk.word];
    if shard.end_row == shard.rows {
        below = rotate_left(below, (32u - shard.strip_bits) & 31u);
    }
    if walk.row + 1u < shard.end_row {
        // Short strips end two rows early.
        let unended = select(~0u, shard.long_strips, walk.row + 3u == shard.rows);
        below = choose(unended, other[walk.at + shard.stride], below);
    }
    return below;
}

// Places a walk on one word of the first row of a workgroup's tile.
fn start_walk(workgroup: vec3<u32>, word: u32) -> Walk {
    var walk: Walk;
    let plane = plane_words();
    walk.word = word;
    walk.group = word / plane;
    walk.word_in_group = word - walk.group * plane;
    walk.tile = shard.first_tile + workgroup.y / shard.sheets;
    walk.row = max(walk.tile * shard.tile_rows, shard.tile_shortfall) - shard.tile_shortfall;
    walk.end_row = (walk.tile + 1u) * shard.tile_rows - shard.tile_shortfall;
    walk.at = (walk.row - shard.first_row) * shard.stride + word;
    walk.centre = other[walk.at];
    walk.above = word_above(walk);

    // In the pairs below, x looks backward along an axis and y looks forward.
    var line = 0u;
    if CUBIC {
        line = walk.word_in_group / shard.columns;
        let is_inside = vec2((line > 0u), (line + 1u < shard.lines));
        let inner_steps = vec2(0u - shard.columns, shard.columns);
        let wrapping_steps = vec2(plane - shard.columns, shard.columns - plane);
        walk.line_steps = select(wrapping_steps, inner_steps, is_inside);
        walk.has_lines = vec2(all_if(is_inside.x), all_if(is_inside.y));
    }

    let column = walk.word_in_group - line * shard.columns;
    let is_inside = vec2((column > 0u), (column + 1u < shard.columns));
    let inner_steps = vec2(~0u, 1u);
    let wrapping_steps = vec2(shard.columns - 1u, 1u - shard.columns);
    let side_steps = select(wrapping_steps, inner_steps, is_inside);
    let has_sides = vec2(all_if(is_inside.x), all_if(is_inside.y));

    // Tiles start on even rows, so the colour and the line give the parity of x. The side neighbour
    // of an even x is in the column before, and that of an odd x in the column after.
    let odd_x = ((shard.colour + line) & 1u) == 1u;
    walk.side_steps = select(side_steps, side_steps.yx, odd_x);
    walk.has_sides = select(has_sides, has_sides.yx, odd_x);
    walk.odd_x = all_if(odd_x);
    walk.paired = all_if(2u * column + 1u < shard.width);
    return walk;
}

// Gathers the neighbours in the walk's row, given the word below it.
fn gather_neighbours(walk: Walk, below: u32) -> Neighbours {
    var neighbours: Neighbours;
    let side = other[walk.at + walk.side_steps.x];
    neighbours.in_plane = vec4(walk.centre, walk.above, below, side);
    if CUBIC {
        let line_before = other[walk.at + walk.line_steps.x];
        let line_after = other[walk.at + walk.line_steps.y];
        neighbours.lines = vec2(line_before, line_after);
    }

    if SIGNED {
        let array_words = (shard.end_row - shard.first_row) * shard.stride;
        let at = walk.at + array_words * vec4(0u, 1u, 2u, 3u);
        neighbours.in_plane ^= vec4(bonds[at.x], bonds[at.y], bonds[at.z], bonds[at.w]);
        if CUBIC {
            neighbours.lines ^= vec2(bonds[at.w + array_words], bonds[at.w + 2u * array_words]);
        }
    }

    neighbours.in_plane_present = vec4(~0u);
    neighbours.lines_present = vec2(~0u);
    if OPEN {
        let has_above = select(~0u, ~shard.first_strip, walk.row == 0u);
        let has_below = select(~0u, ~shard.last_strip, walk.row == shard.last_row);
        neighbours.in_plane_present = vec4(walk.paired, has_above, has_below, walk.has_sides.x);
        neighbours.lines_present = walk.has_lines;
    }
    return neighbours;
}

// Returns the neighbours in the walk's row, and moves the walk to the next row.
fn step_walk(walk: ptr<function, Walk>) -> Neighbours {
    let here = *walk;
    let below = word_below(here);
    let neighbours = gather_neighbours(here, below);

    (*walk).above = here.centre;
    (*walk).centre = below;
    // The parity of x alternates from row to row, and with it the side of the neighbouring column.
    (*walk).side_steps = here.side_steps.yx;
    (*walk).has_sides = here.has_sides.yx;
    (*walk).odd_x = ~here.odd_x;
    (*walk).at += shard.stride;
    (*walk).row += 1u;
    return neighbours;
}
