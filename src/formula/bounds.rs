//! Intervals: the bounds of a variable, and the support of a distribution.

/// An inclusive interval. Either end may be infinite.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
pub(crate) struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// Moves both ends inward to whole numbers.
    pub fn rounded_inward(self) -> Self {
        Self {
            low: self.low.ceil(),
            high: self.high.floor(),
        }
    }

    /// If the two do not meet, the result has `low` above `high`.
    pub fn intersection(self, other: Self) -> Self {
        Self {
            low: self.low.max(other.low),
            high: self.high.min(other.high),
        }
    }
}
