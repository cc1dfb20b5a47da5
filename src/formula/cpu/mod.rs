//! Runs a program on the CPU in f64, as code for a small register machine.
//!
//! Each instruction serves a whole block of chains, which repays the cost of decoding it.

mod code;
mod compile;
mod interpreter;
mod machine;
mod math;

pub(crate) use interpreter::Interpreter;
pub(crate) use math::exp;
