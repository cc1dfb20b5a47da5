//! What the user can say about a model file that does not describe itself.

use crate::quadratic::format::Format;

/// What the numbers of a COO, Matrix Market or .npz file stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// The weights of a graph's edges.
    MaxCut,
    /// Coefficients of variables that are 0 or 1.
    Qubo,
    /// Couplings of spins, with their fields on the diagonal.
    Ising,
}

/// How to read a model file. Each option is needed only where the file is ambiguous.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The file's layout.
    pub format: Option<Format>,
    /// What the numbers stand for.
    pub meaning: Option<Meaning>,
    /// Which of an OR-Library file's problems to read, counted from 1.
    pub problem: Option<usize>,
}
