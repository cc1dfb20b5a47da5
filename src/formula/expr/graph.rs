//! Builds a graph with Rust's own operators: `x * 2.0 + y.exp()` adds the nodes that it names.

use super::nodes::{Id, Node, Nodes};
use super::op::Op;
use std::cell::{Ref, RefCell};
use std::sync::Arc;

/// A graph under construction. All its expressions share it, and add nodes to it.
#[derive(Default)]
pub(crate) struct Graph {
    nodes: RefCell<Nodes>,
}

impl Graph {
    pub fn new(nodes: Nodes) -> Self {
        Self {
            nodes: RefCell::new(nodes),
        }
    }

    /// Takes the nodes out, and leaves the graph empty.
    pub fn take(&self) -> Nodes {
        self.nodes.take()
    }

    /// How many nodes there are, and how many numbers their columns hold.
    pub fn size(&self) -> (usize, usize) {
        let nodes = self.nodes();
        (nodes.node_count(), nodes.cell_count())
    }

    /// The expression of an existing node.
    pub fn at(&self, id: Id) -> Expr<'_> {
        Expr { graph: self, id }
    }

    pub fn constant(&self, value: f64) -> Expr<'_> {
        self.intern(Node::Constant(value.to_bits()))
    }

    /// A number that each chain holds.
    pub fn slot(&self, slot: usize) -> Expr<'_> {
        self.intern(Node::Slot(slot as u32))
    }

    /// A number that the host sets for all chains of a rung.
    pub fn parameter(&self, index: usize) -> Expr<'_> {
        self.intern(Node::Parameter(index as u32))
    }

    pub fn temperature(&self) -> Expr<'_> {
        self.intern(Node::Temperature)
    }

    /// A random number between 0 and 1, exclusive, that is independent of all others.
    pub fn uniform(&self) -> Expr<'_> {
        let id = self.nodes().node_count() as Id;
        self.intern(Node::Uniform(id))
    }

    /// A column of data, which must have at least one value.
    pub fn column(&self, values: Arc<[f64]>) -> Expr<'_> {
        let id = self.nodes.borrow_mut().add_column(values);
        self.at(id)
    }

    /// Adds the terms from left to right.
    pub fn sum<'g>(&'g self, terms: impl IntoIterator<Item = Expr<'g>>) -> Expr<'g> {
        terms
            .into_iter()
            .fold(self.constant(0.0), |sum, term| sum + term)
    }

    /// Borrows the nodes. None can be added until the borrow ends.
    pub(super) fn nodes(&self) -> Ref<'_, Nodes> {
        self.nodes.borrow()
    }

    pub(super) fn intern(&self, node: Node) -> Expr<'_> {
        let id = self.nodes.borrow_mut().intern(node);
        self.at(id)
    }

    pub(super) fn apply(&self, op: Op, operands: [Id; 3]) -> Expr<'_> {
        let id = self.nodes.borrow_mut().apply(op, operands);
        self.at(id)
    }
}

/// A node, with the graph that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Expr<'g> {
    pub graph: &'g Graph,
    pub id: Id,
}

impl<'g> Expr<'g> {
    pub(super) fn node(self) -> Node {
        self.graph.nodes().get(self.id).clone()
    }

    pub fn as_constant(self) -> Option<f64> {
        self.graph.nodes().as_constant(self.id)
    }

    pub(in crate::formula) fn as_slot(self) -> Option<usize> {
        match *self.graph.nodes().get(self.id) {
            Node::Slot(slot) => Some(slot as usize),
            _ => None,
        }
    }

    /// The value in each row, if the expression follows from the data alone.
    pub(in crate::formula) fn as_column(self) -> Option<Arc<[f64]>> {
        self.graph.nodes().as_column(self.id).cloned()
    }

    pub(super) fn varies_by_row(self) -> bool {
        self.graph.nodes().varies_by_row(self.id)
    }

    fn unary(self, op: Op) -> Self {
        self.graph.apply(op, [self.id; 3])
    }

    pub(super) fn binary(self, op: Op, other: impl Operand<'g>) -> Self {
        let other = other.into_expr(self.graph);
        self.graph.apply(op, [self.id, other.id, self.id])
    }

    pub fn abs(self) -> Self {
        self.unary(Op::Abs)
    }

    pub fn sqrt(self) -> Self {
        self.unary(Op::Sqrt)
    }

    pub fn floor(self) -> Self {
        self.unary(Op::Floor)
    }

    pub fn exp(self) -> Self {
        self.unary(Op::Exp)
    }

    pub fn ln(self) -> Self {
        self.unary(Op::Log)
    }

    pub fn sin(self) -> Self {
        self.unary(Op::Sin)
    }

    pub fn cos(self) -> Self {
        self.unary(Op::Cos)
    }

    /// Gives 1 if the value is finite and otherwise 0, even for NaN.
    pub fn finite(self) -> Self {
        self.unary(Op::IsFinite)
    }

    pub fn min(self, other: impl Operand<'g>) -> Self {
        self.binary(Op::Min, other)
    }

    pub fn max(self, other: impl Operand<'g>) -> Self {
        self.binary(Op::Max, other)
    }

    /// Gives 1 if `self < other`, and otherwise 0.
    pub fn less(self, other: impl Operand<'g>) -> Self {
        self.binary(Op::Less, other)
    }

    /// Gives 1 if `self > other`, and otherwise 0.
    pub fn exceeds(self, other: impl Operand<'g>) -> Self {
        other.into_expr(self.graph).less(self)
    }

    /// Gives 1 if `self == other`, and otherwise 0.
    pub fn equals(self, other: impl Operand<'g>) -> Self {
        self.binary(Op::Equal, other)
    }

    /// Gives `no` if `self` is 0, and otherwise `yes`.
    pub fn select(self, yes: impl Operand<'g>, no: impl Operand<'g>) -> Self {
        let yes = yes.into_expr(self.graph);
        let no = no.into_expr(self.graph);
        self.graph.apply(Op::Select, [self.id, yes.id, no.id])
    }

    /// Gives `options[self]`, or NaN if there is no such option.
    pub(in crate::formula) fn pick(self, options: &[Self]) -> Self {
        let missing = self.graph.constant(f64::NAN);
        if let Some(index) = self.as_constant() {
            return options.get(index as usize).copied().unwrap_or(missing);
        }
        if self.as_column().is_some() {
            return self.graph.intern(Node::Pick {
                index: self.id,
                options: options.iter().map(|option| option.id).collect(),
            });
        }
        // The index differs from chain to chain, so it is compared with each option's.
        let mut picked = missing;
        for (index, &option) in options.iter().enumerate() {
            picked = self.equals(index as f64).select(option, picked);
        }
        picked
    }
}

/// An expression or a number.
pub(crate) trait Operand<'g>: Copy {
    fn into_expr(self, graph: &'g Graph) -> Expr<'g>;
}

impl<'g> Operand<'g> for Expr<'g> {
    fn into_expr(self, _: &'g Graph) -> Self {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn into_expr(self, graph: &'g Graph) -> Expr<'g> {
        graph.constant(self)
    }
}

/// Implements an operator between two expressions, and with a number on either side.
/// The trait of `std::ops` and the variant of `Op` share a name.
macro_rules! impl_operator {
    ($op:ident, $method:ident) => {
        impl<'g, T: Operand<'g>> std::ops::$op<T> for Expr<'g> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Op::$op, other)
            }
        }

        impl<'g> std::ops::$op<Expr<'g>> for f64 {
            type Output = Expr<'g>;

            fn $method(self, other: Expr<'g>) -> Expr<'g> {
                other.graph.constant(self).binary(Op::$op, other)
            }
        }
    };
}

impl_operator!(Add, add);
impl_operator!(Sub, sub);
impl_operator!(Mul, mul);
impl_operator!(Div, div);

impl std::ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}
