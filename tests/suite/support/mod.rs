//! What the tests share.

mod command;
mod engines;
mod files;
mod fuzz;
mod models;
mod runs;
mod statistics;

pub use command::*;
pub use engines::*;
pub use files::*;
pub use fuzz::*;
pub use models::*;
pub use runs::*;
pub use statistics::*;
