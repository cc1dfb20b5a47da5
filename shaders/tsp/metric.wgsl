// Whole-number distances. Twin of src/tsp/anneal/metric.rs.

// What `cells` holds. Mirrors `Metric`.
override METRIC: u32;
const POINTS = 0u;
const TABLE = 1u;
const DIRECTED = 2u;

// The cost of an edge that a directed problem does not have.
const FORBIDDEN = 1 << 29;

// For points, a vector holds one city's x, y, z and mask. The mask is all ones, except that a free
// node's is 0. Otherwise this is a row-major table, with four entries to a vector.
@group(0) @binding(0) var<storage> cells: array<vec4<i32>>;

// Where the cities of this workgroup's chain start in `cells` and `neighbours`.
var<private> first_city: u32;
// The number of cities in the chain.
var<private> cities: u32;

// The floor of the exact length, for lengths below 2^24. The float root may be off by several
// units, but what is left of the square then fits in 32 bits, where wrapping arithmetic is exact.
fn whole_length(offset: vec3<i32>) -> i32 {
    let square = dot(offset, offset);
    let estimate = sqrt(dot(vec3<f32>(offset), vec3<f32>(offset)));
    var root = i32(estimate);

    // One step of Newton's method comes within one of the answer.
    let remainder = square - root * root;
    root += i32(floor(f32(remainder) / (2.0 * estimate + 1.0)));

    let is_too_low = square - root * root > 2 * root;
    root += select(0, 1, is_too_low);
    let is_too_high = square - root * root < 0;
    return root - select(0, 1, is_too_high);
}

fn table_entry(index: u32) -> i32 {
    return cells[index / 4u][index % 4u];
}

// Edges arrive in the table's city c at node 2c, and leave it from node 2c + 1.
fn directed_cost(a: u32, b: u32) -> i32 {
    let a_is_departure = a % 2u == 1u;
    let row = select(b, a, a_is_departure) / 2u;
    let column = select(a, b, a_is_departure) / 2u;
    let are_alike = (a ^ b) % 2u == 0u;
    return select(table_entry(row * (cities / 2u) + column), FORBIDDEN, are_alike);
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
    return directed_cost(a, b);
}
