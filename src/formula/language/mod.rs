//! The formula language, which docs/formulas.md describes.
//!
//! [`lexer`] and [`parser`] turn text into a tree. [`scope`] lowers the tree to nodes of a graph,
//! with every vector written out element by element.

mod calls;
mod definition;
mod error;
mod function;
mod lexer;
mod parser;
mod scope;
mod tree;
mod value;
mod vectors;

pub use definition::Definition;
pub(crate) use lexer::is_name;
pub(crate) use scope::Scope;
pub(crate) use value::Value;
