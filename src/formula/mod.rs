//! Formulas: from the user's text to a graph of operations, and from that to CPU code and WGSL.
//!
//! A sampler's moves are built in the same graph as the user's formula, so each exists once and
//! runs on both backends. Only the primitive operations are written twice.
//!
//! - [`expr`] is the graph, and the expressions that build and transform it.
//! - [`laws`] has the probability distributions, as expressions.
//! - [`language`] parses a formula and adds it to a graph.
//! - [`program`] puts the nodes of each move in the order in which they are computed.
//! - [`cpu`] interprets a program in f64, and [`gpu`] compiles it to a shader in f32.

mod bounds;
mod cpu;
mod expr;
mod gpu;
mod language;
mod laws;
mod program;

pub(crate) use bounds::Bounds;
pub(crate) use cpu::{Interpreter, exp};
pub(crate) use expr::{Expr, Graph, Id, Nodes};
pub(crate) use gpu::Shader;
pub use language::Definition;
pub(crate) use language::{Scope, Value, is_name};
pub(crate) use laws::Law;
pub(crate) use program::{Grid, LANES, Move, MoveRequest, Pass, Program};
