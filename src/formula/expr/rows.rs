//! Sums over the rows of data, with as little as possible left inside the loop.

use super::graph::Expr;
use super::nodes::Node;
use super::op::Op;
use std::collections::BTreeMap;
use std::sync::Arc;

/// How many operations deep a sum is searched for factors and terms that all rows share.
const MAX_HOIST_DEPTH: u32 = 32;

impl Expr<'_> {
    /// The sum of the expression over all `rows` rows of its columns.
    ///
    /// Rows that pick different options are summed apart, so that each partial sum depends on its
    /// own option alone.
    pub(in crate::formula) fn sum_over_rows(self, rows: usize) -> Self {
        let Some(indices) = self.first_index_column() else {
            return self.hoisted_sum(rows, MAX_HOIST_DEPTH);
        };
        // The keys are bits, so that a group's index becomes a constant even where 0 and -0
        // both occur.
        let mut groups: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        for (row, index) in indices.iter().enumerate() {
            groups.entry(index.to_bits()).or_default().push(row);
        }
        let partial_sums = groups
            .values()
            .map(|group| self.restricted_to(group).sum_over_rows(group.len()));
        self.graph.sum(partial_sums)
    }

    /// The index column of the first `Pick` that the expression evaluates in each row.
    fn first_index_column(self) -> Option<Arc<[f64]>> {
        let nodes = self.graph.nodes();
        for id in nodes.reachable([self.id], |id| nodes.varies_by_row(id)) {
            if let Node::Pick { index, .. } = *nodes.get(id)
                && let Some(column) = nodes.as_column(index)
            {
                return Some(column.clone());
            }
        }
        None
    }

    /// The same expression, of columns that hold only these rows.
    fn restricted_to(self, rows: &[usize]) -> Self {
        self.rewrite(Self::varies_by_row, |expr| {
            let column = expr.as_column()?;
            let values = rows.iter().map(|&row| column[row]).collect();
            Some(self.graph.column(values))
        })
    }

    /// The sum over the rows, with what all rows share moved out of the loop, up to `depth` deep.
    fn hoisted_sum(self, rows: usize, depth: u32) -> Self {
        if !self.varies_by_row() {
            return self * rows as f64;
        }
        if let Some(column) = self.as_column() {
            return self.graph.constant(column.iter().sum());
        }
        if depth > 0
            && let Node::Apply(op, [a, b, _]) = self.node()
        {
            let a = self.graph.at(a);
            let b = self.graph.at(b);
            let sum = |operand: Self| operand.hoisted_sum(rows, depth - 1);
            match op {
                Op::Neg => return -sum(a),
                // If both operands need a loop, they had better share one.
                Op::Add | Op::Sub if !a.needs_row_loop() || !b.needs_row_loop() => {
                    return sum(a).binary(op, sum(b));
                }
                Op::Mul | Op::Div if !b.varies_by_row() => return sum(a).binary(op, b),
                Op::Mul if !a.varies_by_row() => return a * sum(b),
                _ => {}
            }
        }
        self.graph.intern(Node::RowSum {
            term: self.id,
            rows: rows as u32,
        })
    }

    /// Whether a chain must go through the rows to sum this. A plain column is summed on the host.
    fn needs_row_loop(self) -> bool {
        self.varies_by_row() && self.as_column().is_none()
    }
}
