//! Tours as a checkpoint holds them.

use super::problem::Problem;
use crate::Result;
use crate::run::expect_fit;
use serde::{Deserialize, Serialize};

/// The orders of some tours, end to end.
#[derive(Serialize, Deserialize)]
pub(super) struct Tours(#[serde(with = "crate::bytes")] Vec<u32>);

impl Tours {
    pub fn new<'a>(orders: impl IntoIterator<Item = &'a Vec<u32>>) -> Self {
        Self(orders.into_iter().flatten().copied().collect())
    }

    /// Checks that there is at least one tour, and that each visits every node once and keeps the
    /// fixed edges. The kernels rely on that.
    pub fn orders(&self, problem: &Problem) -> Result<Vec<Vec<u32>>> {
        let Self(nodes) = self;
        expect_fit(!nodes.is_empty())?;
        let mut orders = Vec::new();
        for order in nodes.chunks(problem.nodes) {
            expect_fit(is_permutation(order, problem.nodes) && problem.is_feasible(order))?;
            orders.push(order.to_vec());
        }
        Ok(orders)
    }
}

fn is_permutation(order: &[u32], nodes: usize) -> bool {
    let mut is_visited = vec![false; nodes];
    for &node in order {
        let node = node as usize;
        if node >= nodes || is_visited[node] {
            return false;
        }
        is_visited[node] = true;
    }
    order.len() == nodes
}
