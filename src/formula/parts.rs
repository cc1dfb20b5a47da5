//! Takes a sum apart, so that a move computes only what it changes.

use super::graph::{Expr, Id, Node, Op};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

impl Expr<'_> {
    /// The slots that it depends on.
    pub fn slots(self) -> Vec<usize> {
        let nodes = self.graph.0.borrow();
        let slot = |id: Id| {
            if let Node::Slot(slot) = nodes.nodes[id as usize] {
                Some(slot as usize)
            } else {
                None
            }
        };
        nodes
            .needed([self.id], |_| true)
            .into_iter()
            .filter_map(slot)
            .collect()
    }

    /// The terms of which it is the sum.
    pub fn terms(self) -> Vec<Self> {
        let (mut open, mut terms) = (BTreeMap::from([(self.id, 1.0)]), Vec::new());
        while let Some((id, factor)) = open.pop_last() {
            let constant = |id: Id| {
                self.graph
                    .at(id)
                    .as_constant()
                    .filter(|value| value.is_finite())
            };
            let parts = match self.graph.at(id).node() {
                Node::Apply(Op::Add, [a, b, _]) => vec![(a, 1.0), (b, 1.0)],
                Node::Apply(Op::Sub, [a, b, _]) => vec![(a, 1.0), (b, -1.0)],
                Node::Apply(Op::Neg, [a, ..]) => vec![(a, -1.0)],
                Node::Apply(Op::Mul, [a, b, _]) => Vec::from_iter(
                    constant(a)
                        .map(|scale| (b, scale))
                        .or(constant(b).map(|scale| (a, scale))),
                ),
                Node::Apply(Op::Div, [a, b, _]) => {
                    Vec::from_iter(constant(b).map(|scale| (a, scale.recip())))
                }
                _ => Vec::new(),
            };
            if parts.is_empty() {
                terms.push(self.graph.at(id) * factor);
            }
            parts
                .into_iter()
                .for_each(|(part, scale)| *open.entry(part).or_default() += factor * scale);
        }
        terms.reverse();
        terms
    }

    /// The same, less whatever is added to it that does not depend on these slots, which rise.
    pub fn part_with(self, slots: &[usize]) -> Self {
        let (graph, mut parts) = (self.graph, FxHashMap::<Id, Self>::default());
        let zero = graph.constant(0.0);
        let needed = graph.0.borrow().needed([self.id], |_| true);
        for id in needed {
            let (node, part) = (graph.at(id).node(), |id: Id| parts.get(&id).copied());
            let own = match node {
                Node::Slot(slot) if slots.binary_search(&(slot as usize)).is_ok() => graph.at(id),
                _ if node.operands().iter().all(|&id| part(id).is_none()) => continue,
                Node::Apply(op, [a, b, _]) => match (op, part(a), part(b)) {
                    (Op::Add, a, b) => a.unwrap_or(zero) + b.unwrap_or(zero),
                    (Op::Sub, a, b) => a.unwrap_or(zero) - b.unwrap_or(zero),
                    (Op::Neg, Some(a), _) => -a,
                    (Op::Mul | Op::Div, Some(a), None) => a.apply(op, graph.at(b), a),
                    (Op::Mul, None, Some(b)) => graph.at(a) * b,
                    _ => graph.at(id),
                },
                _ => graph.at(id),
            };
            parts.insert(id, own);
        }
        *parts.get(&self.id).unwrap_or(&zero)
    }
}
