//! A chain together with its stationary distribution, and the matrices that follow from the two.

use nalgebra::DMatrix;

/// Flows balance if they differ by at most this fraction of the greater, plus the absolute part.
const RELATIVE_TOLERANCE: f64 = 1e-9;
const ABSOLUTE_TOLERANCE: f64 = 1e-300;

pub(super) struct Equilibrium<'a> {
    /// The transition matrix.
    pub matrix: &'a DMatrix<f64>,
    /// The states of the only closed class.
    pub class: Vec<usize>,
    /// The stationary share of each state, which is 0 outside that class.
    pub shares: Vec<f64>,
}

impl Equilibrium<'_> {
    /// The long-run fraction of the steps that go from one state to another.
    fn flow(&self, from: usize, to: usize) -> f64 {
        self.shares[from] * self.matrix[(from, to)]
    }

    /// The flow between two states that are given by their places in the closed class.
    fn class_flow(&self, from: usize, to: usize) -> f64 {
        self.flow(self.class[from], self.class[to])
    }

    pub fn is_irreducible(&self) -> bool {
        self.class.len() == self.shares.len()
    }

    pub fn has_detailed_balance(&self) -> bool {
        (0..self.shares.len()).all(|a| (0..a).all(|b| self.is_balanced(a, b)))
    }

    fn is_balanced(&self, a: usize, b: usize) -> bool {
        let forward = self.flow(a, b);
        let backward = self.flow(b, a);
        let tolerance = RELATIVE_TOLERANCE * forward.max(backward) + ABSOLUTE_TOLERANCE;
        (forward - backward).abs() <= tolerance
    }

    pub fn class_shares(&self) -> Vec<f64> {
        self.class.iter().map(|&state| self.shares[state]).collect()
    }

    fn class_share_roots(&self) -> Vec<f64> {
        self.class_shares().into_iter().map(f64::sqrt).collect()
    }

    /// The matrix whose every row is the stationary distribution, to which the powers of an
    /// aperiodic chain converge.
    pub fn limit(&self) -> DMatrix<f64> {
        let size = self.shares.len();
        DMatrix::from_fn(size, size, |_, to| self.shares[to])
    }

    /// The mean of the flows each way between states of the closed class. The chain with these
    /// flows has the same conductance, and real eigenvalues.
    pub fn symmetric_flows(&self) -> DMatrix<f64> {
        let size = self.class.len();
        DMatrix::from_fn(size, size, |a, b| {
            self.class_flow(a, b).midpoint(self.class_flow(b, a))
        })
    }

    /// A symmetric matrix with the eigenvalues of the lazy chain that has these symmetric flows,
    /// except that the stationary eigenvalue 1 becomes 0. None of them is negative.
    pub fn lazy_modes(&self, flows: &DMatrix<f64>) -> DMatrix<f64> {
        let roots = self.class_share_roots();
        DMatrix::from_fn(roots.len(), roots.len(), |a, b| {
            let identity = if a == b { 1.0 } else { 0.0 };
            let scaled = flows[(a, b)] / roots[a] / roots[b];
            scaled.midpoint(identity) - roots[a] * roots[b]
        })
    }

    /// A matrix with the chain's own eigenvalues, except that the stationary eigenvalue 1 becomes 0.
    pub fn modes(&self) -> DMatrix<f64> {
        if !self.is_irreducible() {
            return self.matrix - self.limit();
        }
        // Scaled by the roots, no power grows before it shrinks, as those of a drifting chain would.
        let roots = self.class_share_roots();
        DMatrix::from_fn(roots.len(), roots.len(), |a, b| {
            self.class_flow(a, b) / roots[a] / roots[b] - roots[a] * roots[b]
        })
    }
}
