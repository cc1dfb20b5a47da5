//! The variants of the packed shaders, and the buffers that they bind.

use crate::Rule;
use crate::gpu::{Binding, Kernel};
use crate::lattice::model::Model;
use crate::lattice::packed::layout::Layout;
use crate::lattice::packed::thresholds::Thresholds;
use crate::random::{self, Key};

const WALK: &str = include_str!("../../../../shaders/lattice/packed/walk.wgsl");
const SWEEP: &str = include_str!("../../../../shaders/lattice/packed/sweep.wgsl");
const MEASURE: &str = include_str!("../../../../shaders/lattice/packed/measure.wgsl");

/// Both shaders have the same bindings, so they can share their bind groups.
const BINDINGS: &[Binding] = &[
    Binding::Uniform,                              // shard
    Binding::Step(size_of::<StepRecord>() as u64), // this_step
    Binding::Write,                                // own
    Binding::Read,                                 // other
    Binding::Read,                                 // before
    Binding::Read,                                 // after
    Binding::Write,                                // results
    Binding::Step(size_of::<Thresholds>() as u64), // thresholds
    Binding::Read,                                 // bonds
];

/// One step of a batch. Mirrored by `Step` in walk.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct StepRecord {
    pub key: Key,
    /// The number of measurements before this step in its batch.
    pub measurement: u32,
    pub padding: [u32; 3],
}

/// The `override` constants of walk.wgsl, which both shaders include.
#[derive(Clone, Copy)]
pub(super) struct WalkVariant {
    cubic: bool,
    /// Whether the lattice has faces, in place of periodic boundaries.
    open: bool,
    /// Whether each bond has a sign of its own.
    signed: bool,
}

/// The `override` constants of sweep.wgsl.
#[derive(Clone, Copy)]
pub(super) struct SweepVariant {
    walk: WalkVariant,
    /// Whether the model has neither a field nor faces.
    symmetric: bool,
    metropolis: bool,
}

impl WalkVariant {
    pub fn new(layout: &Layout) -> Self {
        Self {
            cubic: layout.cubic,
            open: layout.open,
            signed: layout.bond_arrays > 0,
        }
    }

    pub fn measure_kernel(self) -> Kernel {
        Kernel {
            name: "measure",
            constants: self.constants(),
            sources: &[random::WGSL, WALK, MEASURE],
            generated: String::new(),
            bindings: BINDINGS,
        }
    }

    fn constants(self) -> Vec<(&'static str, u32)> {
        vec![
            ("CUBIC", self.cubic.into()),
            ("OPEN", self.open.into()),
            ("SIGNED", self.signed.into()),
        ]
    }
}

impl SweepVariant {
    pub fn new(model: &Model, rule: Rule, layout: &Layout) -> Self {
        Self {
            walk: WalkVariant::new(layout),
            symmetric: model.field == 0.0 && !layout.open,
            metropolis: rule == Rule::Metropolis,
        }
    }

    pub fn sweep_kernel(self) -> Kernel {
        let mut constants = self.walk.constants();
        constants.push(("SYMMETRIC", self.symmetric.into()));
        constants.push(("METROPOLIS", self.metropolis.into()));
        Kernel {
            name: "sweep",
            constants,
            sources: &[random::WGSL, WALK, SWEEP],
            generated: String::new(),
            bindings: BINDINGS,
        }
    }
}

/// Lists every variant of the shaders.
pub(in crate::lattice) fn kernels() -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for signed in [false, true] {
        for cubic in [false, true] {
            let walks = [false, true].map(|open| WalkVariant {
                cubic,
                open,
                signed,
            });
            for walk in walks {
                kernels.extend(sweep_kernels(walk));
            }
            kernels.extend(walks.map(WalkVariant::measure_kernel));
        }
    }
    kernels
}

fn sweep_kernels(walk: WalkVariant) -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for symmetric in [true, false] {
        // No model with faces takes the symmetric variant.
        if symmetric && walk.open {
            continue;
        }
        for metropolis in [false, true] {
            let variant = SweepVariant {
                walk,
                symmetric,
                metropolis,
            };
            kernels.push(variant.sweep_kernel());
        }
    }
    kernels
}
