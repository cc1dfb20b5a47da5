//! Counter-based random numbers: each is computed from its address, not drawn from a shared stream.
//!
//! The key holds the seed and the sweep, and the counter names a chain and a place in the model.
//! So no number depends on which thread, lane or buffer asks for it. Threefry turns an address
//! into 128 bits, which are used as they are or seed a short xoshiro stream.
//!
//! `shaders/random` holds the WGSL twins, which give the same bits.

mod address;
mod exponential;
mod host;
mod rotate;
mod threefry;
mod xoshiro;

pub(crate) use address::{Key, Purpose, key};
pub(crate) use exponential::{Scale, SweepParams, exponential, logistic};
pub(crate) use host::{HostRng, host_rng, normal};
pub(crate) use rotate::rotate_left;
pub(crate) use threefry::threefry;
pub(crate) use xoshiro::Xoshiro;

/// The WGSL twins of this module, to be put before a kernel's own source.
pub(crate) const WGSL: &str = concat!(
    include_str!("../../shaders/random/threefry.wgsl"),
    include_str!("../../shaders/random/xoshiro.wgsl"),
    include_str!("../../shaders/random/exponential.wgsl"),
);
