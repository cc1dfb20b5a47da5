// Local fields of four chains at once. Twin of `fields` in src/quadratic/kernel/cpu.rs.
//
// A workgroup owns one word of 32 chains. Its threads are 32 slots of 8, and each thread has four bits.

// Whether weights have 64 bits. Otherwise 32 serve the CPU's 16 too.
override WIDE: bool;

const THREADS = 256u;

// Mirrors `gpu::Shape`.
struct Shape {
    variables: u32,
    first_group: u32,
    // Where the weights' high halves and the groups' members start in `extras`.
    highs: u32,
    members: u32,
    // Variables that a thread measures.
    measured: u32,
}

// Word 0 counts finished work. From word 4 on, each chain has its rung, a spare, and twice its energy.
const FIRST_CHAIN = 4u;

@group(0) @binding(0) var<uniform> shape: Shape;
// Mirrors `Row`: the first edge, the end, and the bias's two halves.
@group(0) @binding(1) var<storage> rows: array<vec4<u32>>;
// Mirrors `Edge`: the neighbour, and the weight's low half.
@group(0) @binding(2) var<storage> edges: array<vec2<u32>>;
// The moves, three words each, then what `shape` locates.
@group(0) @binding(3) var<storage> extras: array<u32>;
// By group and variable.
@group(0) @binding(4) var<storage, read_write> words: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> chains: array<atomic<u32>>;

var<private> first_word: u32;
var<private> first_bit: u32;

// Four numbers in two's complement. Without WIDE, `high` is unused.
struct Sums {
    low: vec4<u32>,
    high: vec4<u32>,
}

fn take_place(group: u32, thread: u32) {
    first_word = group * shape.variables;
    first_bit = 4u * (thread % 8u);
}

fn are_on(variable: u32) -> vec4<bool> {
    return (vec4(atomicLoad(&words[first_word + variable])) & (vec4(1u, 2u, 4u, 8u) << vec4(first_bit))) != vec4(0u);
}

fn add(a: Sums, b: Sums) -> Sums {
    let low = a.low + b.low;
    if !WIDE {
        return Sums(low, a.high);
    }
    return Sums(low, a.high + b.high + vec4<u32>(low < a.low));
}

fn negative(a: Sums) -> Sums {
    return add(Sums(~a.low, ~a.high), Sums(vec4(1u), vec4(0u)));
}

fn pick(no: Sums, yes: Sums, condition: vec4<bool>) -> Sums {
    return Sums(select(no.low, yes.low, condition), select(no.high, yes.high, condition));
}

fn bias_of(variable: u32) -> Sums {
    return Sums(rows[variable].zzzz, rows[variable].wwww);
}

// What turning the variable on costs.
fn fields_of(variable: u32) -> Sums {
    let row = rows[variable];
    var sums = bias_of(variable);
    for (var at = row.x; at < row.y; at++) {
        let edge = edges[at];
        var weight = Sums(edge.yyyy, vec4(0u));
        if WIDE {
            weight.high = vec4(extras[shape.highs + at]);
        }
        sums = add(sums, pick(Sums(), weight, are_on(edge.x)));
    }
    return sums;
}
