//! Formulas: from the user's text to a graph of operations, and from that to CPU code and WGSL.
//!
//! A sampler's moves are built in the same graph as the user's formula, so each exists once and
//! runs on both backends. Only the primitive operations are written twice.

mod cpu;
mod functions;
mod gpu;
mod graph;
mod laws;
mod lower;
mod math;
mod parts;
mod program;
mod rows;
mod syntax;
mod wgsl;

pub(crate) use cpu::Interpreter;
pub(crate) use gpu::Shader;
pub(crate) use graph::{Expr, Graph, Id, Nodes};
pub(crate) use laws::Law;
pub(crate) use lower::{Scope, Value};
pub(crate) use math::exp;
pub(crate) use program::{Grid, LANES, Move, Pass, Program, Turn};
pub(crate) use syntax::is_name;
