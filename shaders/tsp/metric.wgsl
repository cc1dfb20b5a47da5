// Whole-number distances. Twin of `distance` in src/tsp/anneal/space.rs.

// Mirrors `Metric`.
override METRIC: u32;
const POINTS = 0u;
const TABLE = 1u;
const DIRECTED = 2u;

const FORBIDDEN = 1 << 29;

// For points: x, y, z and a mask for each city. Otherwise a row-major table, four entries a cell.
@group(0) @binding(0) var<storage> cells: array<vec4<i32>>;

// This workgroup's chain: where its cities start in `cells` and `aims`, and how many it has.
var<private> first_city: u32;
var<private> cities: u32;

// The floor of the exact length, for lengths below 2^24. The float root may be off by several
// units, but what is left of the square then fits in 32 bits, where wrapping arithmetic is exact.
fn whole_length(offset: vec3<i32>) -> i32 {
    let square = dot(offset, offset);
    let rough = sqrt(dot(vec3<f32>(offset), vec3<f32>(offset)));
    var root = i32(rough);
    root += i32(floor(f32(square - root * root) / (2.0 * rough + 1.0)));
    root += select(0, 1, square - root * root > 2 * root);
    return root - select(0, 1, square - root * root < 0);
}

fn table_entry(index: u32) -> i32 {
    return cells[index / 4u][index % 4u];
}

fn distance_between(a: u32, b: u32) -> i32 {
    if METRIC == POINTS {
        let one = cells[first_city + a];
        let other = cells[first_city + b];
        return whole_length(one.xyz - other.xyz) & one.w & other.w;
    }
    if METRIC == TABLE {
        return table_entry(a * cities + b);
    }
    let ends = select(vec2(b, a), vec2(a, b), a % 2u == 1u) / 2u;
    return select(table_entry(ends.x * (cities / 2u) + ends.y), FORBIDDEN, (a ^ b) % 2u == 0u);
}
