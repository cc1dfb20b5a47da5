//! The sources and bindings of the graph shaders, and the records that only they read.

use crate::gpu::{Binding, Kernel};
use crate::quadratic::kernel::precision::Width;
use crate::quadratic::kernel::program::LocalRule;
use crate::random;
use bytemuck::{Pod, Zeroable};

const GRAPH: &str = include_str!("../../../../shaders/quadratic/graph.wgsl");
const SWEEP_SOURCES: &[&str] = &[
    random::WGSL,
    GRAPH,
    include_str!("../../../../shaders/quadratic/streams.wgsl"),
    include_str!("../../../../shaders/quadratic/acceptance.wgsl"),
    include_str!("../../../../shaders/quadratic/moves.wgsl"),
    include_str!("../../../../shaders/quadratic/sweep.wgsl"),
];
const MEASURE_SOURCES: &[&str] = &[
    GRAPH,
    include_str!("../../../../shaders/quadratic/measure.wgsl"),
];

/// Both shaders have one layout, so that they can share a bind group.
const BINDINGS: &[Binding] = &[
    Binding::Uniform, // shape
    Binding::Read,    // rows
    Binding::Read,    // edges
    Binding::Read,    // tables
    Binding::Write,   // words
    Binding::Write,   // records
    Binding::Read,    // steps
    Binding::Read,    // sweep_params
    Binding::Step(size_of::<Span>() as _),
];

/// The sizes and offsets that hold for one block of packs. Mirrored by `Shape` in graph.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Shape {
    pub variables: u32,
    /// The number of the block's first pack, which addresses its random streams.
    pub first_pack: u32,
    /// The word of `tables` at which the weights' high halves start.
    pub highs_offset: u32,
    /// The word of `tables` at which the members of groups start.
    pub members_offset: u32,
    /// The variables that a slot sums in a measurement.
    pub variables_per_slot: u32,
}

/// One chain in `records` of graph.wgsl. A record that is no chain comes first: the shaders count
/// their finished work in its `rung`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ChainRecord {
    pub rung: u32,
    pub padding: u32,
    pub twice_energy: i64,
}

/// The steps that one dispatch runs. Mirrored by `Span` in sweep.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Span {
    pub first_step: u32,
    pub end_step: u32,
    pub padding: [u32; 2],
}

pub(super) fn sweep_kernel(width: Width, rule: LocalRule) -> Kernel {
    Kernel {
        name: "sweep_graph",
        constants: vec![
            ("WIDE", (width == Width::Wide).into()),
            ("METROPOLIS", (rule == LocalRule::Metropolis).into()),
        ],
        sources: SWEEP_SOURCES,
        generated: String::new(),
        bindings: BINDINGS,
    }
}

pub(super) fn measure_kernel(width: Width) -> Kernel {
    Kernel {
        name: "measure_graph",
        constants: vec![("WIDE", (width == Width::Wide).into())],
        sources: MEASURE_SOURCES,
        generated: String::new(),
        bindings: BINDINGS,
    }
}

/// Every variant of the graph shaders. Those for 32 bits serve graphs of 16 bits too.
pub(crate) fn kernels() -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for width in [Width::Medium, Width::Wide] {
        kernels.push(sweep_kernel(width, LocalRule::Gibbs));
        kernels.push(sweep_kernel(width, LocalRule::Metropolis));
        kernels.push(measure_kernel(width));
    }
    kernels
}
