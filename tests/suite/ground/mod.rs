//! Ground states of lattices: against enumeration, repeated, resumed, and through the command.

mod command;
mod search;
