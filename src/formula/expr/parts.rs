//! Takes a sum apart, so that a move computes only the terms that it changes.

use super::graph::Expr;
use super::nodes::{Id, Node};
use super::op::Op;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A constant multiple of a node.
struct Multiple {
    id: Id,
    scale: f64,
}

impl Multiple {
    fn new(id: Id, scale: f64) -> Self {
        Self { id, scale }
    }
}

impl Expr<'_> {
    /// The slots that the expression depends on.
    pub fn slots(self) -> Vec<usize> {
        let ids = self.graph.nodes().reachable([self.id], |_| true);
        ids.into_iter()
            .filter_map(|id| self.graph.at(id).as_slot())
            .collect()
    }

    /// Splits the expression into terms that add up to it, with constant factors multiplied out.
    pub fn terms(self) -> Vec<Self> {
        // Taking the greatest id first means that a node's factor is complete when it is taken.
        let mut factors = BTreeMap::from([(self.id, 1.0)]);
        let mut terms = Vec::new();
        while let Some((id, factor)) = factors.pop_last() {
            let expr = self.graph.at(id);
            match expr.as_linear_combination() {
                Some(multiples) => {
                    for multiple in multiples {
                        *factors.entry(multiple.id).or_default() += factor * multiple.scale;
                    }
                }
                None => terms.push(expr * factor),
            }
        }
        terms.reverse();
        terms
    }

    /// The multiples of its operands that add up to this node, if its operation is linear.
    fn as_linear_combination(self) -> Option<Vec<Multiple>> {
        let Node::Apply(op, [a, b, _]) = self.node() else {
            return None;
        };
        let finite_constant = |id: Id| {
            let constant = self.graph.at(id).as_constant();
            constant.filter(|value| value.is_finite())
        };
        let multiples = match op {
            Op::Add => vec![Multiple::new(a, 1.0), Multiple::new(b, 1.0)],
            Op::Sub => vec![Multiple::new(a, 1.0), Multiple::new(b, -1.0)],
            Op::Neg => vec![Multiple::new(a, -1.0)],
            Op::Mul => match finite_constant(a) {
                Some(scale) => vec![Multiple::new(b, scale)],
                None => vec![Multiple::new(a, finite_constant(b)?)],
            },
            Op::Div => vec![Multiple::new(a, finite_constant(b)?.recip())],
            _ => return None,
        };
        Some(multiples)
    }

    /// The expression without the terms that depend on none of `slots`, which must be sorted.
    pub fn part_with(self, slots: &[usize]) -> Self {
        let graph = self.graph;
        let zero = graph.constant(0.0);
        let ids = graph.nodes().reachable([self.id], |_| true);
        // Only the nodes that depend on the slots get an entry.
        let mut parts = FxHashMap::default();
        for id in ids {
            let expr = graph.at(id);
            let depends_on_slots = match expr.node() {
                Node::Slot(slot) => slots.binary_search(&(slot as usize)).is_ok(),
                node => node.operands().iter().any(|id| parts.contains_key(id)),
            };
            if depends_on_slots {
                let part = expr.dependent_part(&parts, zero);
                parts.insert(id, part);
            }
        }
        parts.get(&self.id).copied().unwrap_or(zero)
    }

    /// The part of this node that depends on some slots, given the `parts` of its operands that do.
    fn dependent_part(self, parts: &FxHashMap<Id, Self>, zero: Self) -> Self {
        let Node::Apply(op, [a, b, _]) = self.node() else {
            return self;
        };
        let part_of_a = parts.get(&a).copied();
        let part_of_b = parts.get(&b).copied();
        match (op, part_of_a, part_of_b) {
            (Op::Add, ..) => part_of_a.unwrap_or(zero) + part_of_b.unwrap_or(zero),
            (Op::Sub, ..) => part_of_a.unwrap_or(zero) - part_of_b.unwrap_or(zero),
            (Op::Neg, Some(part), _) => -part,
            (Op::Mul | Op::Div, Some(part), None) => part.binary(op, self.graph.at(b)),
            (Op::Mul, None, Some(part)) => self.graph.at(a) * part,
            _ => self,
        }
    }
}
