//! Expressions as a graph of primitive operations.
//!
//! Nodes are numbered in the order in which they are made. That order decides how sums are
//! regrouped and which random number goes where, so building the same expression in another order
//! can change a run's bits.

mod functions;
mod graph;
mod nodes;
mod op;
mod parts;
mod rewrite;
mod rows;

pub(crate) use graph::{Expr, Graph};
pub(super) use nodes::Node;
pub(crate) use nodes::{Id, Nodes};
pub(super) use op::Op;
