//! The variants of the site shaders, and the buffers that they bind.

use crate::Rule;
use crate::gpu::{Binding, Kernel};
use crate::lattice::sites::backend::StepRecord;
use crate::lattice::sites::stencil::{MAX_LINKS, Stencil};
use crate::lattice::sites::system::System;
use crate::random;
use std::ops::Range;

const SOURCES: &[&str] = &[
    random::WGSL,
    include_str!("../../../../shaders/lattice/sites/neighbours.wgsl"),
    include_str!("../../../../shaders/lattice/sites/local.wgsl"),
    include_str!("../../../../shaders/lattice/sites/cluster.wgsl"),
    include_str!("../../../../shaders/lattice/sites/measure.wgsl"),
];

/// All entry points have the same bindings, so they can share their bind groups.
const BINDINGS: &[Binding] = &[
    Binding::Uniform,                              // shape
    Binding::Step(size_of::<StepRecord>() as u64), // this_step
    Binding::Step(size_of::<PassRecord>() as u64), // this_pass
    Binding::Read,                                 // masks
    Binding::Read,                                 // weights
    Binding::Write,                                // spins
    Binding::Write,                                // labels
    Binding::Write,                                // results
];

pub(super) const MEASURE_ENTRY_POINT: &str = "measure_sites";

/// The entry points of a sweep, in their order. Those of a local rule run once for each colour.
pub(super) fn sweep_entry_points(rule: Rule) -> &'static [&'static str] {
    match rule {
        Rule::Gibbs => &["gibbs_sites"],
        Rule::Metropolis => &["metropolis_sites"],
        Rule::Cluster => &["label_clusters", "join_clusters", "flip_clusters"],
    }
}

/// The `override` constants of the shaders.
#[derive(Clone, Copy)]
pub(super) struct Variant {
    /// Whether each bond and site has a weight of its own.
    pub weighted: bool,
}

impl Variant {
    pub fn kernel(self, entry_point: &'static str) -> Kernel {
        Kernel {
            name: entry_point,
            constants: vec![("WEIGHTED", self.weighted.into())],
            sources: SOURCES,
            generated: String::new(),
            bindings: BINDINGS,
        }
    }
}

/// Lists every variant of the shaders.
pub(in crate::lattice) fn kernels() -> Vec<Kernel> {
    let mut entry_points = Vec::new();
    for rule in [Rule::Gibbs, Rule::Metropolis, Rule::Cluster] {
        entry_points.extend_from_slice(sweep_entry_points(rule));
    }
    entry_points.push(MEASURE_ENTRY_POINT);

    let mut kernels = Vec::new();
    for entry_point in entry_points {
        for weighted in [false, true] {
            kernels.push(Variant { weighted }.kernel(entry_point));
        }
    }
    kernels
}

/// Tells a pass which colour to update. Mirrored by `Pass` in neighbours.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct PassRecord {
    pub colour: u32,
    pub padding: [u32; 3],
}

/// Mirrored by `Link` in neighbours.wgsl.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct LinkRecord {
    offset: i32,
    slot: u32,
    padding: [u32; 2],
}

/// What the shaders know of the model and of one block of chains. Mirrored by `Shape` in
/// neighbours.wgsl, which describes the fields.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Shape {
    links: [LinkRecord; MAX_LINKS],
    link_count: u32,
    bond_slots: u32,
    words: u32,
    tiles: u32,
    first_chain: u32,
    chains: u32,
    replicas: u32,
    coupling: i32,
    field: i32,
    has_field: u32,
    coupling_is_negative: u32,
    field_is_negative: u32,
}

impl Shape {
    pub fn new(system: &System, chains: Range<u32>) -> Self {
        let model = &system.model;
        let stencil = &system.stencil;
        let mut links = [LinkRecord::default(); MAX_LINKS];
        for (record, link) in links.iter_mut().zip(&stencil.links) {
            record.offset = link.offset as i32;
            record.slot = link.slot as u32;
        }
        Self {
            links,
            link_count: stencil.links.len() as u32,
            bond_slots: stencil.bond_slots as u32,
            words: stencil.words as u32,
            tiles: stencil.tiles() as u32,
            first_chain: chains.start,
            chains: chains.len() as u32,
            // Dividing by the greatest number puts every chain in sample 0.
            replicas: model.disorder.replicas.unwrap_or(u32::MAX),
            coupling: system.weights.coupling,
            field: system.weights.field,
            has_field: model.has_field().into(),
            coupling_is_negative: (model.coupling < 0.0).into(),
            field_is_negative: (model.field < 0.0).into(),
        }
    }
}

/// The contents of the binding `masks`: those of the links, of the parities and of the colours.
pub(super) fn mask_words(stencil: &Stencil) -> Vec<u32> {
    let link_masks = stencil.links.iter().map(|link| &link.mask);
    let mut words = Vec::new();
    for mask in link_masks.chain(&stencil.parities).chain(&stencil.colours) {
        words.extend_from_slice(&mask[..stencil.words]);
    }
    words
}
