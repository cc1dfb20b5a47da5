// Threefry4x32-20 (Salmon, Moraes, Dror and Shaw, 2011). Twin of src/random/threefry.rs.

// The key schedule's fifth word is the exclusive or of the key's four words and this constant.
const THREEFRY_KEY_PARITY: u32 = 0x1BD11BDAu;

// Rotates a word left by `bits`, which is below 32. WGSL takes shift counts modulo 32, so 0 leaves
// the word as it is.
fn rotate_left(word: u32, bits: u32) -> u32 {
    return (word << bits) | (word >> (32u - bits));
}

// Mixes words 0 and 1, and words 2 and 3. Words 1 and 3 then trade places.
fn threefry_round(x: vec4<u32>, low_rotation: u32, high_rotation: u32) -> vec4<u32> {
    let low_sum = x.x + x.y;
    let high_sum = x.z + x.w;
    let high_mix = rotate_left(x.w, high_rotation) ^ high_sum;
    let low_mix = rotate_left(x.y, low_rotation) ^ low_sum;
    return vec4(low_sum, high_mix, high_sum, low_mix);
}

// Four rounds with the twin's `ROTATIONS_A`.
fn threefry_rounds_a(x0: vec4<u32>) -> vec4<u32> {
    let x1 = threefry_round(x0, 10u, 26u);
    let x2 = threefry_round(x1, 11u, 21u);
    let x3 = threefry_round(x2, 13u, 27u);
    return threefry_round(x3, 23u, 5u);
}

// Four rounds with the twin's `ROTATIONS_B`.
fn threefry_rounds_b(x0: vec4<u32>) -> vec4<u32> {
    let x1 = threefry_round(x0, 6u, 20u);
    let x2 = threefry_round(x1, 17u, 11u);
    let x3 = threefry_round(x2, 25u, 10u);
    return threefry_round(x3, 18u, 20u);
}

// Encrypts the counter with the key, which gives four random words.
fn threefry(key: vec4<u32>, counter: vec4<u32>) -> vec4<u32> {
    let parity = THREEFRY_KEY_PARITY ^ key.x ^ key.y ^ key.z ^ key.w;
    // A subkey is added after every four rounds. It is four consecutive words of the schedule
    // (key, parity), the last plus the subkey's number.
    var x = counter + key;
    x = threefry_rounds_a(x) + vec4(key.yzw, parity + 1u);
    x = threefry_rounds_b(x) + vec4(key.zw, parity, key.x + 2u);
    x = threefry_rounds_a(x) + vec4(key.w, parity, key.x, key.y + 3u);
    x = threefry_rounds_b(x) + vec4(parity, key.xy, key.z + 4u);
    return threefry_rounds_a(x) + vec4(key.xyz, key.w + 5u);
}
