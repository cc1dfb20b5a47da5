//! Games, and learning in them.

mod command;
pub mod examples;
mod files;
mod format1;
mod parts;
mod resuming;
mod settings;
mod shares;
