// The random numbers of a thread's four chains. Twin of src/quadratic/kernel/cpu/streams.rs.

// Mirrors `random::Purpose::GraphSweep`.
const PURPOSE = 7u;

// Each chain's xoshiro128++ state. They are not an array, since one might leave the registers.
var<private> stream_x: vec4<u32>;
var<private> stream_y: vec4<u32>;
var<private> stream_z: vec4<u32>;
var<private> stream_w: vec4<u32>;

// Seeds each stream by the Threefry block of its chain, the segment and the slot. `chain` is the
// number of the first of the four.
fn seed_streams(key: vec4<u32>, chain: u32, segment: u32, slot: u32) {
    stream_x = threefry(key, vec4(chain, segment, slot, PURPOSE));
    stream_y = threefry(key, vec4(chain + 1u, segment, slot, PURPOSE));
    stream_z = threefry(key, vec4(chain + 2u, segment, slot, PURPOSE));
    stream_w = threefry(key, vec4(chain + 3u, segment, slot, PURPOSE));
}

// Draws a word for each chain.
fn draw_words() -> vec4<u32> {
    // The generator takes a pointer into function memory, so it works on copies.
    var x = stream_x;
    var y = stream_y;
    var z = stream_z;
    var w = stream_w;
    let random = vec4(draw(&x), draw(&y), draw(&z), draw(&w));
    stream_x = x;
    stream_y = y;
    stream_z = z;
    stream_w = w;
    return random;
}
