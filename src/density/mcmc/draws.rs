//! The draws that a run keeps.

use crate::run::Tracer;
use crate::{Array, Result};

/// A view of draws that lie by chain, then by draw, then by variable.
#[derive(Clone, Copy)]
pub(crate) struct DrawsView<'a> {
    pub chains: usize,
    /// The draws of each chain.
    pub length: usize,
    pub variables: usize,
    pub values: &'a [f64],
}

impl<'a> DrawsView<'a> {
    /// There is no view of an array that is empty, or has other than three axes.
    pub fn of_array(array: &'a Array<f64>) -> Option<Self> {
        let &[chains, length, variables] = array.shape() else {
            return None;
        };
        let values = array.values();
        (!values.is_empty()).then_some(Self {
            chains,
            length,
            variables,
            values,
        })
    }

    /// One variable's draws, chain after chain.
    pub fn of(self, variable: usize) -> impl Iterator<Item = f64> + Clone + 'a {
        let from_first = self.values.iter().copied().skip(variable);
        from_first.step_by(self.variables)
    }

    /// All variables in one draw of one chain.
    pub fn row(self, chain: usize, draw: usize) -> &'a [f64] {
        &self.values[(chain * self.length + draw) * self.variables..][..self.variables]
    }

    /// The rows of `length` evenly spread draws of each chain, chain after chain.
    pub fn thinned(self, length: usize) -> impl Iterator<Item = &'a [f64]> {
        (0..self.chains * length).map(move |row| {
            let chain = row / length;
            let kept = row % length;
            self.row(chain, kept * self.length / length)
        })
    }
}

/// Evenly spread draws of some chains, with the sweeps at which they were made.
#[derive(Clone)]
pub(super) struct Draws {
    pub chains: usize,
    pub variables: usize,
    /// The values lie by chain, then by draw, then by variable.
    pub values: Vec<f64>,
    /// The sweep count at each draw.
    pub sweeps: Vec<u64>,
}

impl Draws {
    pub fn view(&self) -> DrawsView<'_> {
        DrawsView {
            chains: self.chains,
            length: self.sweeps.len(),
            variables: self.variables,
            values: &self.values,
        }
    }

    pub fn into_array(self) -> Result<Array<f64>> {
        let shape = vec![self.chains, self.sweeps.len(), self.variables];
        Array::new(shape, self.values)
    }

    /// Traces the sweep count and each variable's mean over the chains, at each draw.
    pub fn trace_means(&self, tracer: Tracer) -> Result<()> {
        if !tracer.is_wanted() {
            return Ok(());
        }
        let view = self.view();
        for (draw, &sweep) in self.sweeps.iter().enumerate() {
            let mut row = vec![sweep as f64];
            for variable in 0..self.variables {
                let values = (0..self.chains).map(|chain| view.row(chain, draw)[variable]);
                row.push(values.sum::<f64>() / self.chains as f64);
            }
            tracer.push(&row)?;
        }
        Ok(())
    }
}
