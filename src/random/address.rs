//! The parts of a random number's address that all models share: the key and the purpose.

/// A Threefry key.
pub(crate) type Key = [u32; 4];

/// What a random number is for. It is the last word of every counter, so two uses of one seed
/// never share a number. Changing a value changes every result that depends on it.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// The sweep of a lattice's colour 0. Colour 1 takes the next value.
    LatticeSweep = 0,
    LatticeSign = 2,
    TourProposal = 3,
    TourStart = 4,
    TourMerge = 5,
    TourPieces = 6,
    GraphSweep = 7,
    GraphRun = 8,
    Tempering = 9,
    SiteSweep = 10,
    Disorder = 11,
    LatticeRun = 12,
    Formula = 13,
    FormulaRun = 14,
    Markov = 15,
    Learning = 16,
}

/// The key of one sweep: the seed and then the sweep's number, each with its low word first.
pub(crate) fn key(seed: u64, sweep: u64) -> Key {
    [
        seed as u32,
        (seed >> 32) as u32,
        sweep as u32,
        (sweep >> 32) as u32,
    ]
}
