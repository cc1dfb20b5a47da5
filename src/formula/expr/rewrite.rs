//! Substitution: builds an expression again with some of its nodes replaced.

use super::graph::Expr;
use super::nodes::{Id, Node};
use super::op::Op;
use rustc_hash::FxHashMap;

impl<'g> Expr<'g> {
    /// The same expression, with `value(slot)` in the place of each slot.
    pub fn given(self, value: impl Fn(usize) -> Self) -> Self {
        self.given_with(value, |_, _, _| None)
    }

    /// Like [`Self::given`], but can also replace the difference between a slot and a constant.
    ///
    /// `distance(slot, from, is_above)` stands for `slot - from` if `is_above`, and otherwise for
    /// `from - slot`. Near a bound, the caller may know that more exactly than a subtraction would.
    pub fn given_with(
        self,
        value: impl Fn(usize) -> Self,
        distance: impl Fn(usize, f64, bool) -> Option<Self>,
    ) -> Self {
        let replace = |expr: Self| {
            if let Some(slot) = expr.as_slot() {
                return Some(value(slot));
            }
            let difference = expr.as_slot_difference()?;
            distance(difference.slot, difference.from, difference.is_above)
        };
        self.rewrite(|_| true, replace)
    }

    /// Recognises `slot - c`, `c - slot`, `slot + c` and `c + slot`, where `c` is a constant.
    fn as_slot_difference(self) -> Option<SlotDifference> {
        let Node::Apply(op @ (Op::Add | Op::Sub), [left, right, _]) = self.node() else {
            return None;
        };
        let left = self.graph.at(left);
        let right = self.graph.at(right);
        let slot = left.as_slot().or(right.as_slot())?;
        let constant = left.as_constant().or(right.as_constant())?;
        Some(SlotDifference {
            slot,
            from: if op == Op::Add { -constant } else { constant },
            is_above: op == Op::Add || left.as_slot().is_some(),
        })
    }

    /// Builds the expression again, with each node for which `replace` has a value replaced
    /// by that.
    ///
    /// A node for which `enters` is false stays as it is, with all that it depends on.
    pub(super) fn rewrite(
        self,
        enters: impl Fn(Self) -> bool,
        replace: impl Fn(Self) -> Option<Self>,
    ) -> Self {
        let graph = self.graph;
        let ids = graph
            .nodes()
            .reachable([self.id], |id| enters(graph.at(id)));
        let mut new_ids = FxHashMap::default();
        for id in ids {
            let old = graph.at(id);
            let new = replace(old).unwrap_or_else(|| old.with_new_operands(&new_ids));
            new_ids.insert(id, new.id);
        }
        new_ids.get(&self.id).map_or(self, |&id| graph.at(id))
    }

    /// The same node, reading the new version of each operand that has one.
    fn with_new_operands(self, new_ids: &FxHashMap<Id, Id>) -> Self {
        let graph = self.graph;
        let new_id = |id: Id| new_ids.get(&id).copied().unwrap_or(id);
        match self.node() {
            Node::Apply(op, operands) => graph.apply(op, operands.map(new_id)),
            Node::RowSum { term, rows } => graph.intern(Node::RowSum {
                term: new_id(term),
                rows,
            }),
            Node::Pick { index, options } => {
                let options: Vec<_> = options.iter().map(|&id| graph.at(new_id(id))).collect();
                graph.at(new_id(index)).pick(&options)
            }
            _ => self,
        }
    }
}

/// The expression `slot - from` if `is_above`, and otherwise `from - slot`.
struct SlotDifference {
    slot: usize,
    from: f64,
    is_above: bool,
}
