//! What rounding has taken from a graph's weights.
//!
//! The kernels need only know roughly what a move costs. Which of two states is the better can hang
//! on the last digit of every weight, as in a partition of large numbers.

use crate::quadratic::kernel::Graph;
use crate::quadratic::qubo::Qubo;

/// Each true weight less its rounded one, in the graph's units. None exceeds a half.
pub(super) struct Residues {
    biases: Vec<f64>,
    /// Where each variable's row starts in `couplings`.
    starts: Vec<usize>,
    /// The rows, each in the order of [`Graph::neighbours`].
    couplings: Vec<f64>,
    /// The most by which rounding can have changed the difference between two states' energies.
    pub margin: i64,
}

impl Residues {
    /// There are none if the graph holds the QUBO's weights exactly.
    pub fn of(qubo: &Qubo, graph: &Graph) -> Option<Self> {
        if graph.has_common_divisor {
            return None;
        }
        // The quantum is a power of two, so this is exact.
        let residue = |weight: f64, rounded: i64| weight / graph.quantum - rounded as f64;
        let mut biases = Vec::with_capacity(graph.variables());
        let mut starts = Vec::with_capacity(graph.variables());
        let mut couplings = Vec::with_capacity(qubo.entry_count());
        for (variable, model_index) in qubo.free_variables().enumerate() {
            biases.push(residue(qubo.linear[model_index], graph.bias(variable)));
            starts.push(couplings.len());
            for (entry, neighbour) in qubo.row(model_index).iter().zip(graph.neighbours(variable)) {
                couplings.push(residue(entry.weight, neighbour.weight));
            }
        }

        let sum_of_sizes = |residues: &[f64]| residues.iter().map(|r| r.abs()).sum::<f64>();
        // Each coupling stands in two rows.
        let margin = sum_of_sizes(&biases) + sum_of_sizes(&couplings) / 2.0;
        (margin > 0.0).then(|| Self {
            biases,
            starts,
            couplings,
            margin: margin.ceil() as i64,
        })
    }

    /// What a variable's rounded local field lacks. `level` is how far a neighbour is on, from 0 to 1.
    pub fn field(&self, graph: &Graph, variable: usize, level: impl Fn(usize) -> f64) -> f64 {
        let row = &self.couplings[self.starts[variable]..];
        let mut field = self.biases[variable];
        for (neighbour, residue) in graph.neighbours(variable).zip(row) {
            field += residue * level(neighbour.variable);
        }
        field
    }

    /// What the rounded change of energy from one state to another lacks.
    pub fn change(&self, graph: &Graph, from: &[bool], to: &[bool]) -> f64 {
        // A quadratic function changes by its gradient at the midpoint, times the step.
        let midpoint = |other: usize| 0.5 * f64::from(u8::from(from[other]) + u8::from(to[other]));
        let mut change = 0.0;
        for variable in (0..from.len()).filter(|&variable| from[variable] != to[variable]) {
            let field = self.field(graph, variable, midpoint);
            change += if to[variable] { field } else { -field };
        }
        change
    }
}
