//! The integer sums that a measurement yields, and how many of them a batch may hold.

/// The most [`Counts`] in one batch, which take 3 MiB.
const MAX_BATCH_COUNTS: usize = 1 << 17;
/// The most steps in one batch on the CPU.
const MAX_CPU_STEPS: usize = 4096;

/// One chain's integer sums. On the GPU each is a low and a high word.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Counts {
    /// The number of up spins, by the parity of x + y + z.
    pub up: [u64; 2],
    /// The energy, in the units of the kernel's [`EnergyScale`].
    pub energy: i64,
}

impl Counts {
    pub fn add(&mut self, more: &Self) {
        self.up[0] += more.up[0];
        self.up[1] += more.up[1];
        self.energy += more.energy;
    }
}

/// Converts counts to a chain's energy, which is
/// `unit * (counts.energy - zero) - field * (sum of the spins)`.
#[derive(Clone, Copy)]
pub(crate) struct EnergyScale {
    pub unit: f64,
    pub zero: f64,
    pub field: f64,
}

/// The most measurements of so many chains in one batch.
pub(super) fn measurements_that_fit(chains: usize) -> usize {
    (MAX_BATCH_COUNTS / chains).max(1)
}

/// The most steps of so many chains in one batch on the CPU.
pub(crate) fn cpu_batch_limit(chains: usize) -> usize {
    measurements_that_fit(chains).min(MAX_CPU_STEPS)
}
