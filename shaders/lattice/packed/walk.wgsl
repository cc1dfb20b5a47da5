// Walks one word down the rows of a tile, gathering neighbours. Twin of src/lattice/packed/cpu/walk.rs;
// src/lattice/packed/layout.rs explains strips, members, groups and lines.

override CUBIC: bool;
override OPEN: bool;
// Whether some bonds are negative.
override SIGNED: bool;

const THREADS = 128u;

// One colour of some rows of some groups. Mirrors `lattice::gpu::ShardShape`.
struct Shard {
    // These six mirror `Seams`.
    rows: u32,
    strip_bits: u32,
    long_strips: u32,
    first_strip: u32,
    last_strip: u32,
    last_row: u32,

    width: u32,
    columns: u32,
    lines: u32,
    members: u32,
    member_mask: u32,
    tile_rows: u32,
    tile_shortfall: u32,

    colour: u32,
    // Words in a row.
    stride: u32,
    first_group: u32,
    first_tile: u32,
    first_row: u32,
    end_row: u32,
    // Rows in the shard before this one.
    rows_before: u32,
    // Workgroups side by side, of which a dispatch may hold only so many.
    sheets: u32,
    sheet_words: u32,
}

// Mirrors `lattice::gpu::StepRecord`.
struct Step {
    key: vec4<u32>,
    measurement: u32,
}

@group(0) @binding(0) var<uniform> shard: Shard;
@group(0) @binding(1) var<uniform> this_step: Step;
@group(0) @binding(2) var<storage, read_write> own: array<u32>;
// The other colour, in this shard and in those that hold the rows before and after it, cyclically.
@group(0) @binding(3) var<storage> other: array<u32>;
@group(0) @binding(4) var<storage> before: array<u32>;
@group(0) @binding(5) var<storage> after: array<u32>;
// Word 0 counts finished workgroups. From word 2 on stand `Counts`, by measurement and chain.
@group(0) @binding(6) var<storage, read_write> results: array<atomic<u32>>;
// For each of the neighbours in turn, an array like `own` with a set bit where the bond is negative.
@group(0) @binding(8) var<storage> bonds: array<u32>;

struct Walk {
    // In the row, and in its group's part of the row.
    word: u32,
    word_in_group: u32,
    group: u32,
    tile: u32,
    row: u32,
    end_row: u32,
    at: u32,
    above: u32,
    centre: u32,
    // Steps to the neighbouring column in this row and the next, and to the neighbouring lines.
    sides: vec2<u32>,
    lines: vec2<u32>,
    // Masks, 0 or ~0.
    odd_x: u32,
    paired: u32,
    has_sides: vec2<u32>,
    has_lines: vec2<u32>,
}

// The other colour's words around one word, turned over across negative bonds, and which of their bits are sites.
struct Neighbours {
    in_plane: vec4<u32>,
    lines: vec2<u32>,
    in_plane_present: vec4<u32>,
    lines_present: vec2<u32>,
}

// Bit planes of the number of set bits among up to six words.
struct Tally {
    ones: u32,
    twos: u32,
    fours: u32,
}

// `yes` where `mask` has a 1, and `no` elsewhere.
fn choose(mask: u32, yes: u32, no: u32) -> u32 {
    return no ^ (mask & (yes ^ no));
}

fn all_if(condition: bool) -> u32 {
    return select(0u, ~0u, condition);
}

fn tally(four: vec4<u32>, two: vec2<u32>) -> Tally {
    let low = four.x ^ four.y ^ four.z;
    let low_carry = choose(four.x ^ four.y, four.z, four.x);
    if !CUBIC {
        let carry = low & four.w;
        return Tally(low ^ four.w, low_carry ^ carry, low_carry & carry);
    }
    let high = four.w ^ two.x ^ two.y;
    let high_carry = choose(four.w ^ two.x, two.y, four.w);
    let carry = low & high;
    return Tally(low ^ high, low_carry ^ high_carry ^ carry, choose(low_carry ^ high_carry, carry, low_carry));
}

// The first word of a workgroup. Its tile is the same for all threads.
fn first_word(workgroup: vec3<u32>) -> u32 {
    return workgroup.y % shard.sheets * shard.sheet_words + workgroup.x * THREADS;
}

fn start_walk(workgroup: vec3<u32>, word: u32) -> Walk {
    var walk: Walk;
    let plane = shard.columns * shard.lines;
    walk.word = word;
    walk.group = word / plane;
    walk.word_in_group = word - walk.group * plane;
    walk.tile = shard.first_tile + workgroup.y / shard.sheets;
    walk.row = max(walk.tile * shard.tile_rows, shard.tile_shortfall) - shard.tile_shortfall;
    walk.end_row = (walk.tile + 1u) * shard.tile_rows - shard.tile_shortfall;
    walk.at = (walk.row - shard.first_row) * shard.stride + word;

    walk.centre = other[walk.at];
    if walk.row > shard.first_row {
        walk.above = other[walk.at - shard.stride];
    } else {
        walk.above = before[(shard.rows_before - 1u) * shard.stride + word];
        if walk.row == 0u {
            let short_end = before[(max(shard.rows_before, 3u) - 3u) * shard.stride + word];
            walk.above = rotate_left(choose(shard.long_strips, walk.above, short_end), shard.strip_bits);
        }
    }

    var line = 0u;
    if CUBIC {
        line = walk.word_in_group / shard.columns;
        let inner = vec2((line > 0u), (line + 1u < shard.lines));
        walk.lines = select(vec2(plane - shard.columns, shard.columns - plane), vec2(0u - shard.columns, shard.columns), inner);
        walk.has_lines = vec2(all_if(inner.x), all_if(inner.y));
    }
    // A site with even x has its neighbours in this column and the one before; with odd x, the one after.
    let column = walk.word_in_group - line * shard.columns;
    let inner = vec2((column > 0u), (column + 1u < shard.columns));
    let sides = select(vec2(shard.columns - 1u, 1u - shard.columns), vec2(~0u, 1u), inner);
    let has_sides = vec2(all_if(inner.x), all_if(inner.y));
    // Tiles start on even rows.
    let odd_x = ((shard.colour + line) & 1u) == 1u;
    walk.sides = select(sides, sides.yx, odd_x);
    walk.has_sides = select(has_sides, has_sides.yx, odd_x);
    walk.odd_x = all_if(odd_x);
    walk.paired = all_if(2u * column + 1u < shard.width);
    return walk;
}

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
        below = choose(select(~0u, shard.long_strips, walk.row + 3u == shard.rows), other[walk.at + shard.stride], below);
    }
    return below;
}

// The neighbours in the walk's row. The walk then moves to the next.
fn step_walk(walk: ptr<function, Walk>) -> Neighbours {
    let here = *walk;
    var neighbours: Neighbours;
    let below = word_below(here);
    neighbours.in_plane = vec4(here.centre, here.above, below, other[here.at + here.sides.x]);
    if CUBIC {
        neighbours.lines = vec2(other[here.at + here.lines.x], other[here.at + here.lines.y]);
    }
    if SIGNED {
        let words = (shard.end_row - shard.first_row) * shard.stride;
        let at = here.at + words * vec4(0u, 1u, 2u, 3u);
        neighbours.in_plane ^= vec4(bonds[at.x], bonds[at.y], bonds[at.z], bonds[at.w]);
        if CUBIC {
            neighbours.lines ^= vec2(bonds[at.w + words], bonds[at.w + 2u * words]);
        }
    }
    neighbours.in_plane_present = vec4(~0u);
    neighbours.lines_present = vec2(~0u);
    if OPEN {
        let above = select(~0u, ~shard.first_strip, here.row == 0u);
        let beneath = select(~0u, ~shard.last_strip, here.row == shard.last_row);
        neighbours.in_plane_present = vec4(here.paired, above, beneath, here.has_sides.x);
        neighbours.lines_present = here.has_lines;
    }
    (*walk).above = here.centre;
    (*walk).centre = below;
    (*walk).sides = here.sides.yx;
    (*walk).has_sides = here.has_sides.yx;
    (*walk).odd_x = ~here.odd_x;
    (*walk).at += shard.stride;
    (*walk).row += 1u;
    return neighbours;
}
