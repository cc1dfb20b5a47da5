//! Functions of several means, linearised so that errors can be propagated (the delta method).

/// A function of K means, with its value and gradient at the measured means.
pub(crate) struct Derived<const K: usize> {
    pub value: f64,
    pub gradient: [f64; K],
}

impl<const K: usize> Derived<K> {
    /// Each of `slopes` gives the index of a mean and the derivative by it. The function does not
    /// depend on the other means.
    pub fn new<const N: usize>(value: f64, slopes: [(usize, f64); N]) -> Self {
        let mut gradient = [0.0; K];
        for (index, slope) in slopes {
            gradient[index] = slope;
        }
        Self { value, gradient }
    }

    /// A Binder cumulant, `base - factor * <x⁴> / <x²>²`. `second` and `fourth` are the indices of
    /// the two moments among the means.
    pub fn cumulant(
        means: &[f64; K],
        [second, fourth]: [usize; 2],
        (base, factor): (f64, f64),
    ) -> Self {
        let ratio = factor * means[fourth] / (means[second] * means[second]);
        let by_fourth = -ratio / means[fourth];
        let by_second = 2.0 * ratio / means[second];
        Self::new(base - ratio, [(fourth, by_fourth), (second, by_second)])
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
