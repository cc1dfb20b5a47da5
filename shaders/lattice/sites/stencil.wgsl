// Neighbours, local fields and random streams. Twin of src/lattice/sites/cpu/around.rs;
// src/lattice/sites/stencil.rs explains links and ways.
//
// A thread takes one bit of each word of a tile, so 32 threads read the same words and consecutive weights.

// Whether each bond and site has a weight of its own.
override WEIGHTED: bool;

const THREADS = 128u;
const TILE = 32u;
// Mirrors `random::Purpose::SiteSweep`.
const PURPOSE = 10u;

// Mirrors `sites::gpu::Shape`.
struct Shape {
    // The offset and the way.
    links: array<vec4<i32>, 16>,
    link_count: u32,
    ways: u32,
    words: u32,
    tiles: u32,
    first_chain: u32,
    chains: u32,
    replicas: u32,
    coupling: i32,
    field: i32,
    has_field: u32,
    // Of the coupling and the field, before rounding.
    is_negative: vec2<u32>,
}

// Mirrors `sites::Sweep`.
struct Step {
    // The fields of a `Heat`, which uniform memory cannot nest.
    key: vec4<u32>,
    mantissa: u32,
    shift: u32,
    lift: u32,
    thresholds: vec2<u32>,
    measurement: u32,
}

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<uniform> this_step: Step;
@group(0) @binding(2) var<uniform> colour: vec4<u32>;
// Those of the links, then of the two parities, then of the colours.
@group(0) @binding(3) var<storage> masks: array<u32>;
// By sample, word, way and bit. The field follows the last way.
@group(0) @binding(4) var<storage> weights: array<i32>;
// By chain and word.
@group(0) @binding(5) var<storage, read_write> spins: array<atomic<u32>>;
// For each chain, the field's and then each site's.
@group(0) @binding(6) var<storage, read_write> labels: array<atomic<u32>>;
// Word 0 counts finished tiles. From word 2 on stand `Counts`, by measurement and chain.
@group(0) @binding(7) var<storage, read_write> results: array<atomic<u32>>;

// A thread's sites run from `site` to `end` in steps of 32. A thread past the last chain has none.
struct Place {
    chain: u32,
    tile: u32,
    site: u32,
    end: u32,
}

fn place_of(thread: u32) -> Place {
    let chain = thread / 32u / shape.tiles;
    let tile = thread / 32u % shape.tiles;
    let end = select(0u, 32u * min((tile + 1u) * TILE, shape.words), chain < shape.chains);
    return Place(chain, tile, 32u * TILE * tile + thread % 32u, end);
}

fn stream_of(place: Place) -> vec4<u32> {
    return threefry(this_step.key, vec4(place.site % 32u, place.tile, shape.first_chain + place.chain, PURPOSE));
}

// Counts the tile as done, if the loop over its words has run to the end.
fn finish(place: Place) {
    if place.chain < shape.chains && place.site == place.end {
        atomicAdd(&results[0], 1u);
    }
}

fn is_in(mask: u32, site: u32) -> bool {
    return ((masks[mask * shape.words + site / 32u] >> (site % 32u)) & 1u) == 1u;
}

fn is_site(site: u32) -> bool {
    return is_in(shape.link_count, site) || is_in(shape.link_count + 1u, site);
}

fn spin(chain: u32, site: u32) -> i32 {
    return 2 * i32((atomicLoad(&spins[chain * shape.words + site / 32u]) >> (site % 32u)) & 1u) - 1;
}

fn flip(place: Place) {
    atomicXor(&spins[place.chain * shape.words + place.site / 32u], 1u << (place.site % 32u));
}

// The coupling one way from a site or, past the last way, its field.
fn weight(place: Place, way: u32, otherwise: i32) -> i32 {
    if !WEIGHTED {
        return otherwise;
    }
    let sample_number = (shape.first_chain + place.chain) / shape.replicas - shape.first_chain / shape.replicas;
    return weights[32u * ((shape.ways + 1u) * (sample_number * shape.words + place.site / 32u) + way) + place.site % 32u];
}

// The neighbours' part of the local field, with this coupling if there is no disorder.
fn pull(place: Place, coupling: i32) -> i32 {
    var sum = 0;
    for (var index = 0u; index < shape.link_count; index++) {
        if is_in(index, place.site) {
            let link = shape.links[index];
            sum += weight(place, u32(link.y), coupling) * spin(place.chain, place.site + u32(link.x));
        }
    }
    return sum;
}

fn scale() -> Scale {
    return Scale(this_step.mantissa, this_step.shift);
}

fn lowered(cost: i32) -> i32 {
    return cost >> min(this_step.lift, 31u);
}
