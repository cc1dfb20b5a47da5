//! Functions of several means, linearised so that errors can be propagated (the delta method).

/// A function of K means, with its value and gradient at the measured means.
pub(crate) struct Derived<const K: usize> {
    pub value: f64,
    pub gradient: [f64; K],
}

/// The partial derivative of a function by one of the means.
pub(crate) struct Slope {
    /// The place of that mean among the K.
    pub index: usize,
    pub derivative: f64,
}

impl<const K: usize> Derived<K> {
    /// The function does not depend on the means that `slopes` leaves out.
    pub fn new<const N: usize>(value: f64, slopes: [Slope; N]) -> Self {
        let mut gradient = [0.0; K];
        for slope in slopes {
            gradient[slope.index] = slope.derivative;
        }
        Self { value, gradient }
    }

    /// The first-order change of the value when the means change by `changes`.
    pub fn along(&self, changes: &[f64; K]) -> f64 {
        self.gradient
            .iter()
            .zip(changes)
            .map(|(slope, change)| slope * change)
            .sum()
    }
}
