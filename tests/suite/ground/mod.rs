//! Ground states of lattices.
