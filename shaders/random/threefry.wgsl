// Threefry4x32-20. Twin of src/random/threefry.rs.

// `bits` is below 32. WGSL takes shift counts modulo 32, so 0 leaves the word as it is.
fn rotate_left(word: u32, bits: u32) -> u32 {
    return (word << bits) | (word >> (32u - bits));
}

fn threefry_round(x: vec4<u32>, first: u32, second: u32) -> vec4<u32> {
    let low = x.x + x.y;
    let high = x.z + x.w;
    return vec4(low, rotate_left(x.w, second) ^ high, high, rotate_left(x.y, first) ^ low);
}

fn threefry_rounds_a(x: vec4<u32>) -> vec4<u32> {
    return threefry_round(threefry_round(threefry_round(threefry_round(x, 10u, 26u), 11u, 21u), 13u, 27u), 23u, 5u);
}

fn threefry_rounds_b(x: vec4<u32>) -> vec4<u32> {
    return threefry_round(threefry_round(threefry_round(threefry_round(x, 6u, 20u), 17u, 11u), 25u, 10u), 18u, 20u);
}

fn threefry(key: vec4<u32>, counter: vec4<u32>) -> vec4<u32> {
    let parity = 0x1BD11BDAu ^ key.x ^ key.y ^ key.z ^ key.w;
    var x = counter + key;
    x = threefry_rounds_a(x) + vec4(key.yzw, parity + 1u);
    x = threefry_rounds_b(x) + vec4(key.zw, parity, key.x + 2u);
    x = threefry_rounds_a(x) + vec4(key.w, parity, key.x, key.y + 3u);
    x = threefry_rounds_b(x) + vec4(parity, key.xy, key.z + 4u);
    return threefry_rounds_a(x) + vec4(key.xyz, key.w + 5u);
}
