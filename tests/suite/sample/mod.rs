//! `sample`: its statistics against enumeration, its settings, its checkpoints and its parts.

mod command;
mod distribution;
mod models;
mod parts;
mod resuming;
mod settings;
