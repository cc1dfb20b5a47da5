// xoshiro128++ (Blackman and Vigna, 2019). Twin of src/random/xoshiro.rs.

// Draws one word, and advances the stream's four state words.
fn draw(stream: ptr<function, vec4<u32>>) -> u32 {
    let s = *stream;
    // No two lines share a partial result, so each is one three-input logic instruction.
    *stream = vec4(
        (s.x ^ s.w) ^ s.y,
        (s.y ^ s.z) ^ s.x,
        (s.z ^ (s.y << 9u)) ^ s.x,
        rotate_left(s.w ^ s.y, 11u),
    );
    return rotate_left(s.x + s.w, 7u) + s.x;
}
