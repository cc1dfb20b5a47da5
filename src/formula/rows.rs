//! Sums over the rows of data, with as little as possible left inside the loop.

use super::graph::{Expr, Id, Node, Op};
use std::collections::BTreeMap;
use std::sync::Arc;

/// How deep a sum is searched for factors and terms that all rows share.
const DEEPEST: u32 = 32;

impl<'g> Expr<'g> {
    fn varies_by_row(self) -> bool {
        self.graph.0.borrow().by_row[self.id as usize]
    }

    /// Its values, if it follows from the data alone.
    pub(super) fn as_column(self) -> Option<Arc<[f64]>> {
        self.graph.0.borrow().column(self.id).cloned()
    }

    /// As an index: that option, or NaN if there is none.
    pub(super) fn pick(self, options: &[Self]) -> Self {
        let none = self.graph.constant(f64::NAN);
        if let Some(index) = self.as_constant() {
            return *options.get(index as usize).unwrap_or(&none);
        }
        if self.as_column().is_some() {
            return self.graph.node(Node::Pick(
                self.id,
                options.iter().map(|option| option.id).collect(),
            ));
        }
        (0..).zip(options).fold(none, |rest, (index, &option)| {
            self.equals(f64::from(index)).select(option, rest)
        })
    }

    /// Rows that pick different options are summed apart, so that each part depends on its own option alone.
    pub(super) fn over_rows(self, rows: usize) -> Self {
        let graph = self.graph;
        let inside = graph
            .0
            .borrow()
            .needed([self.id], |id| graph.at(id).varies_by_row());
        let index = |&id: &Id| {
            if let Node::Pick(index, _) = graph.at(id).node() {
                graph.at(index).as_column()
            } else {
                None
            }
        };
        let Some(index) = inside.iter().find_map(index) else {
            return self.hoisted(rows, DEEPEST);
        };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        // By bits, so that a group's index becomes a constant even where 0 and -0 both occur.
        index
            .iter()
            .enumerate()
            .for_each(|(row, &value)| groups.entry(value.to_bits()).or_default().push(row));
        graph.sum(groups.values().map(|rows| {
            let restrict = |node: &Node| {
                let Node::Column(column) = *node else {
                    return None;
                };
                let all = graph.0.borrow().columns[column as usize].clone();
                Some(graph.column(rows.iter().map(|&row| all[row]).collect()).id)
            };
            graph
                .at(graph.rewrite(&[self.id], |nodes, id| nodes.by_row[id as usize], restrict)[0])
                .over_rows(rows.len())
        }))
    }

    fn hoisted(self, rows: usize, depth: u32) -> Self {
        if !self.varies_by_row() {
            return self * rows as f64;
        }
        if let Some(column) = self.as_column() {
            return self.graph.constant(column.iter().sum());
        }
        if let (Node::Apply(op, operands), 1..) = (self.node(), depth) {
            let ([a, b, _], sum) = (operands.map(|id| self.graph.at(id)), |part: Self| {
                part.hoisted(rows, depth - 1)
            });
            let needs_no_loop = |part: Self| !part.varies_by_row() || part.as_column().is_some();
            match op {
                Op::Neg => return -sum(a),
                Op::Add | Op::Sub if needs_no_loop(a) || needs_no_loop(b) => {
                    return sum(a).apply(op, sum(b), sum(a));
                }
                Op::Mul | Op::Div if !b.varies_by_row() => return sum(a).apply(op, b, sum(a)),
                Op::Mul if !a.varies_by_row() => return a * sum(b),
                _ => {}
            }
        }
        self.graph.node(Node::RowSum(self.id, rows as u32))
    }
}
