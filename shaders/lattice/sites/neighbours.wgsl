// Finds a chain's neighbours, local fields and random streams.
//
// Twin of src/lattice/sites/cpu/neighbours.rs. src/lattice/sites/stencil.rs explains links, slots
// and tiles. A thread takes one bit of each word of a tile, so 32 threads read the same words and
// consecutive weights.

// Whether each bond and site has a weight of its own.
override WEIGHTED: bool;

const THREADS = 128u;
// The words in a tile.
const TILE = 32u;
const MAX_LINKS = 16u;
// Mirrors `random::Purpose::SiteSweep`.
const PURPOSE = 10u;

// Word 0 of `results` counts finished tiles. `Counts` follow, by measurement and chain.
const FINISHED_WORD = 0u;
const FIRST_COUNTS_WORD = 2u;

// Mirrors `LinkRecord` in sites/gpu/shaders.rs.
struct Link {
    // The neighbour's number less the site's.
    offset: i32,
    slot: u32,
    // The elements of a uniform array must be 16 bytes apart.
    padding: vec2<u32>,
}

// The model, and the block of chains that a dispatch covers. Mirrors `Shape` in
// sites/gpu/shaders.rs.
struct Shape {
    links: array<Link, MAX_LINKS>,
    link_count: u32,
    bond_slots: u32,
    // The words and the tiles of one chain.
    words: u32,
    tiles: u32,
    // The number of the block's first chain, and how many it has.
    first_chain: u32,
    chains: u32,
    // The number of consecutive chains that share a sample of the disorder.
    replicas: u32,
    // The weights of a lattice with no disorder, in quanta.
    coupling: i32,
    field: i32,
    // These are 0 or 1, and describe the model before its weights are rounded.
    has_field: u32,
    coupling_is_negative: u32,
    field_is_negative: u32,
}

// Mirrors `StepRecord` in sites/backend.rs, which describes the fields.
struct Step {
    // These five are the fields of a `SweepParams`, which uniform memory cannot nest.
    key: vec4<u32>,
    mantissa: u32,
    shift: u32,
    cost_shift: u32,
    padding: u32,

    bond_threshold: u32,
    field_threshold: u32,
    measurement: u32,
}

// Mirrors `PassRecord` in sites/gpu/shaders.rs.
struct Pass {
    // The colour that a local update works on.
    colour: u32,
}

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<uniform> this_step: Step;
@group(0) @binding(2) var<uniform> this_pass: Pass;
// The masks of the links, then of the two parities, then of the colours.
@group(0) @binding(3) var<storage> masks: array<u32>;
// The weights, by sample, word, slot and bit.
@group(0) @binding(4) var<storage> weights: array<i32>;
// The spins, by chain and word.
@group(0) @binding(5) var<storage, read_write> spins: array<atomic<u32>>;
// For each chain, the cluster label of the field and then that of each site.
@group(0) @binding(6) var<storage, read_write> labels: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> results: array<atomic<u32>>;

// Where a thread is. Its sites run from `site` up to `end` in steps of 32, and a thread past the
// last chain has none.
struct Place {
    // The chain, counted from the block's first.
    chain: u32,
    tile: u32,
    site: u32,
    end: u32,
}

// Places a thread on its first site.
fn place_of(thread: u32) -> Place {
    let tile_in_block = thread / 32u;
    let chain = tile_in_block / shape.tiles;
    let tile = tile_in_block % shape.tiles;
    let end_word = min((tile + 1u) * TILE, shape.words);
    let end = select(0u, 32u * end_word, chain < shape.chains);
    let first_site = 32u * TILE * tile + thread % 32u;
    return Place(chain, tile, first_site, end);
}

fn seed_stream(place: Place) -> vec4<u32> {
    let counter = vec4(place.site % 32u, place.tile, shape.first_chain + place.chain, PURPOSE);
    return threefry(this_step.key, counter);
}

// Counts a tile as finished. Only the thread of bit 0 stops exactly on `end`, and only if its loop
// was not cut short.
fn finish_tile(place: Place) {
    if place.chain < shape.chains && place.site == place.end {
        atomicAdd(&results[FINISHED_WORD], 1u);
    }
}

fn mask_word(mask: u32, site: u32) -> u32 {
    return masks[mask * shape.words + site / 32u];
}

fn mask_contains(mask: u32, site: u32) -> bool {
    return ((mask_word(mask, site) >> (site % 32u)) & 1u) == 1u;
}

fn has_link(site: u32, link_index: u32) -> bool {
    return mask_contains(link_index, site);
}

// Whether x + y + z is even.
fn is_even(site: u32) -> bool {
    return mask_contains(shape.link_count, site);
}

// Whether x + y + z is odd.
fn is_odd(site: u32) -> bool {
    return mask_contains(shape.link_count + 1u, site);
}

// The bits past the lattice's last site are not sites.
fn is_site(site: u32) -> bool {
    return is_even(site) || is_odd(site);
}

fn has_colour(site: u32, colour: u32) -> bool {
    return mask_contains(shape.link_count + 2u + colour, site);
}

// Returns +1 or -1.
fn spin(chain: u32, site: u32) -> i32 {
    let word = atomicLoad(&spins[chain * shape.words + site / 32u]);
    return 2 * i32((word >> (site % 32u)) & 1u) - 1;
}

fn flip(place: Place) {
    atomicXor(&spins[place.chain * shape.words + place.site / 32u], 1u << (place.site % 32u));
}

// The slot that holds a site's field.
fn field_slot() -> u32 {
    return shape.bond_slots;
}

// The weight in one slot of a site, or `uniform_weight` if there is no disorder.
fn weight(place: Place, slot: u32, uniform_weight: i32) -> i32 {
    if !WEIGHTED {
        return uniform_weight;
    }
    let first_sample = shape.first_chain / shape.replicas;
    let sample_index = (shape.first_chain + place.chain) / shape.replicas - first_sample;
    let word = sample_index * shape.words + place.site / 32u;
    let slot_start = 32u * ((shape.bond_slots + 1u) * word + slot);
    return weights[slot_start + place.site % 32u];
}

// The neighbours' part of a site's local field. With no disorder, each has `uniform_coupling`.
fn neighbour_field(place: Place, uniform_coupling: i32) -> i32 {
    var sum = 0;
    for (var index = 0u; index < shape.link_count; index++) {
        if has_link(place.site, index) {
            let link = shape.links[index];
            let coupling = weight(place, link.slot, uniform_coupling);
            sum += coupling * spin(place.chain, place.site + u32(link.offset));
        }
    }
    return sum;
}

// The temperature of this step, which scales the random variates.
fn step_scale() -> Scale {
    return Scale(this_step.mantissa, this_step.shift);
}

// Puts a cost in the units of the scaled variates.
fn shifted_cost(cost: i32) -> i32 {
    return cost >> min(this_step.cost_shift, 31u);
}
