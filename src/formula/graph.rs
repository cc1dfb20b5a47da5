//! Expressions as a graph in which equal ones are one node, and constants are folded.

use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A node's operands have smaller ids than it has.
pub(crate) type Id = u32;

/// A value outside an operation's domain is NaN, and spreads through all but `IsFinite` and a branch
/// that is not taken. Truth is 1 and falsehood 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    Less,
    Equal,
    Select,
    /// a b + c, rounded twice.
    MulAdd,
    Neg,
    Abs,
    Sqrt,
    Floor,
    Exp,
    Log,
    Sin,
    Cos,
    IsFinite,
}

impl Op {
    fn fold(self, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            Self::IsFinite => a.is_finite().into(),
            _ if a.is_nan() => a,
            Self::Select => [b, c][usize::from(a == 0.0)],
            _ if b.is_nan() => b,
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Less => (a < b).into(),
            Self::Equal => (a == b).into(),
            Self::MulAdd => a * b + c,
            Self::Neg => -a,
            Self::Abs => a.abs(),
            Self::Sqrt => a.sqrt(),
            Self::Floor => a.floor(),
            Self::Exp => libm::exp(a),
            Self::Log => libm::log(a),
            Self::Sin => libm::sin(a),
            Self::Cos => libm::cos(a),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// The bits of an f64.
    Constant(u64),
    /// A number that each chain holds.
    Slot(u32),
    /// A number that the host sets for all chains of a rung.
    Parameter(u32),
    Temperature,
    /// A fresh number between 0 and 1, exclusive. The field keeps it from being shared.
    Uniform(Id),
    /// The present row's value of a column of data.
    Column(u32),
    /// One of the options, by a column. A sum over the rows resolves it.
    Pick(Id, Arc<[Id]>),
    /// Operands that the operation does not take repeat the first.
    Apply(Op, [Id; 3]),
    /// The sum of a node over so many rows.
    RowSum(Id, u32),
}

impl Node {
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Apply(_, operands) => operands,
            Self::RowSum(body, _) | Self::Pick(body, _) => std::slice::from_ref(body),
            _ => &[],
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Nodes {
    pub(super) nodes: Vec<Node>,
    /// Whether a node differs from row to row.
    pub(super) by_row: Vec<bool>,
    pub(super) columns: Vec<Arc<[f64]>>,
    known: FxHashMap<Node, Id>,
    cells: usize,
}

impl Nodes {
    fn intern(&mut self, node: Node) -> Id {
        *self.known.entry(node).or_insert_with_key(|node| {
            let inherits = node.operands().iter().any(|&id| self.by_row[id as usize]);
            self.by_row.push(
                matches!(node, Node::Column(_)) || (inherits && !matches!(node, Node::RowSum(..))),
            );
            self.nodes.push(node.clone());
            self.nodes.len() as Id - 1
        })
    }

    pub(super) fn constant(&self, id: Id) -> Option<f64> {
        if let Node::Constant(bits) = self.nodes[id as usize] {
            Some(f64::from_bits(bits))
        } else {
            None
        }
    }

    pub(super) fn column(&self, id: Id) -> Option<&Arc<[f64]>> {
        if let Node::Column(column) = self.nodes[id as usize] {
            Some(&self.columns[column as usize])
        } else {
            None
        }
    }

    fn add_column(&mut self, values: Arc<[f64]>) -> Id {
        if values
            .iter()
            .all(|value| value.to_bits() == values[0].to_bits())
        {
            return self.intern(Node::Constant(values[0].to_bits()));
        }
        self.cells += values.len();
        self.columns.push(values);
        self.intern(Node::Column(self.columns.len() as u32 - 1))
    }

    fn apply(&mut self, op: Op, operands: [Id; 3]) -> Id {
        let ([a, b, c], node) = (operands, Node::Apply(op, operands));
        match (op, operands.map(|id| self.constant(id))) {
            (_, [Some(a), Some(b), Some(c)]) => {
                return self.intern(Node::Constant(op.fold([a, b, c]).to_bits()));
            }
            (Op::Log, _) if let Node::Apply(Op::Exp, [power, ..]) = self.nodes[a as usize] => {
                return power;
            }
            (Op::Select, [Some(test), ..]) if !test.is_nan() => {
                return if test == 0.0 { c } else { b };
            }
            (Op::Add, [Some(0.0), ..]) | (Op::Mul, [Some(1.0), ..]) => return b,
            (Op::Add | Op::Sub, [_, Some(0.0), _]) | (Op::Mul | Op::Div, [_, Some(1.0), _]) => {
                return a;
            }
            _ => {}
        }
        let is_data = |&id: &Id| self.constant(id).is_some() || self.column(id).is_some();
        if self.known.contains_key(&node) || !operands.iter().all(is_data) {
            return self.intern(node);
        }
        let rows = operands
            .iter()
            .find_map(|&id| self.column(id))
            .map_or(0, |column| column.len());
        let at = |id: Id, row: usize| {
            self.constant(id)
                .unwrap_or_else(|| self.column(id).map_or(0.0, |all| all[row]))
        };
        let id = self.add_column(
            (0..rows)
                .map(|row| op.fold(operands.map(|id| at(id, row))))
                .collect(),
        );
        *self.known.entry(node).or_insert(id)
    }

    /// The nodes that the roots need, in the order of their ids. It passes only through those that it `enters`.
    pub(super) fn needed(
        &self,
        roots: impl IntoIterator<Item = Id>,
        enters: impl Fn(Id) -> bool,
    ) -> Vec<Id> {
        let (mut open, mut found) = (BTreeSet::from_iter(roots), Vec::new());
        while let Some(id) = open.pop_last() {
            if enters(id) {
                let node = &self.nodes[id as usize];
                open.extend(node.operands());
                if let Node::Pick(_, options) = node {
                    open.extend(options.iter());
                }
                found.push(id);
            }
        }
        found.reverse();
        found
    }
}

/// Nodes while they are being added to.
#[derive(Default)]
pub(crate) struct Graph(pub(super) RefCell<Nodes>);

/// A node, with the usual operators.
#[derive(Clone, Copy)]
pub(crate) struct Expr<'g> {
    pub graph: &'g Graph,
    pub id: Id,
}

impl Graph {
    pub fn new(nodes: Nodes) -> Self {
        Self(nodes.into())
    }

    pub fn take(&self) -> Nodes {
        self.0.take()
    }

    /// The nodes so far, and the numbers in their columns.
    pub fn size(&self) -> (usize, usize) {
        let nodes = self.0.borrow();
        (nodes.nodes.len(), nodes.cells)
    }

    pub fn at(&self, id: Id) -> Expr<'_> {
        Expr { graph: self, id }
    }

    pub(super) fn node(&self, node: Node) -> Expr<'_> {
        self.at(self.0.borrow_mut().intern(node))
    }

    pub fn constant(&self, value: f64) -> Expr<'_> {
        self.node(Node::Constant(value.to_bits()))
    }

    pub fn slot(&self, slot: usize) -> Expr<'_> {
        self.node(Node::Slot(slot as u32))
    }

    pub fn parameter(&self, index: usize) -> Expr<'_> {
        self.node(Node::Parameter(index as u32))
    }

    pub fn temperature(&self) -> Expr<'_> {
        self.node(Node::Temperature)
    }

    pub fn uniform(&self) -> Expr<'_> {
        self.node(Node::Uniform(self.size().0 as Id))
    }

    /// There must be at least one value.
    pub fn column(&self, values: Arc<[f64]>) -> Expr<'_> {
        self.at(self.0.borrow_mut().add_column(values))
    }

    pub fn sum<'g>(&'g self, terms: impl IntoIterator<Item = Expr<'g>>) -> Expr<'g> {
        terms
            .into_iter()
            .fold(self.constant(0.0), |sum, term| sum + term)
    }

    /// The roots again, with the nodes that `replace` picks replaced, among those that it `enters`.
    pub(super) fn rewrite(
        &self,
        roots: &[Id],
        enters: impl Fn(&Nodes, Id) -> bool,
        replace: impl Fn(&Node) -> Option<Id>,
    ) -> Vec<Id> {
        let needed = self
            .0
            .borrow()
            .needed(roots.iter().copied(), |id| enters(&self.0.borrow(), id));
        let mut images = FxHashMap::default();
        for id in needed {
            let (node, image) = (self.at(id).node(), |id: Id| *images.get(&id).unwrap_or(&id));
            let new = replace(&node).unwrap_or_else(|| match node {
                Node::Apply(op, operands) => self.0.borrow_mut().apply(op, operands.map(image)),
                Node::RowSum(body, rows) => self.node(Node::RowSum(image(body), rows)).id,
                Node::Pick(index, options) => {
                    self.at(image(index))
                        .pick(&Vec::from_iter(
                            options.iter().map(|&id| self.at(image(id))),
                        ))
                        .id
                }
                _ => id,
            });
            images.insert(id, new);
        }
        roots
            .iter()
            .map(|id| *images.get(id).unwrap_or(id))
            .collect()
    }
}

impl<'g> Expr<'g> {
    pub(super) fn node(self) -> Node {
        self.graph.0.borrow().nodes[self.id as usize].clone()
    }

    pub fn as_constant(self) -> Option<f64> {
        self.graph.0.borrow().constant(self.id)
    }

    pub(super) fn apply(self, op: Op, second: impl Operand<'g>, third: impl Operand<'g>) -> Self {
        let operands = [
            self.id,
            second.within(self.graph).id,
            third.within(self.graph).id,
        ];
        self.graph.at(self.graph.0.borrow_mut().apply(op, operands))
    }

    /// The same, of other values than the slots'.
    pub fn given(self, value: impl Fn(usize) -> Self) -> Self {
        self.given_with(value, |_, _, _| None)
    }

    /// The same for slots that have bounds, where `distance` may know more exactly how far one is above or below a number.
    pub fn given_with(
        self,
        value: impl Fn(usize) -> Self,
        distance: impl Fn(usize, f64, bool) -> Option<Self>,
    ) -> Self {
        let replace = |node: &Node| match *node {
            Node::Slot(slot) => Some(value(slot as usize).id),
            Node::Apply(op @ (Op::Sub | Op::Add), [a, b, _]) => {
                match (self.graph.at(a).node(), self.graph.at(b).node(), op) {
                    (Node::Slot(slot), Node::Constant(bits), Op::Sub) => {
                        distance(slot as usize, f64::from_bits(bits), true)
                    }
                    (Node::Constant(bits), Node::Slot(slot), Op::Sub) => {
                        distance(slot as usize, f64::from_bits(bits), false)
                    }
                    (Node::Slot(slot), Node::Constant(bits), _)
                    | (Node::Constant(bits), Node::Slot(slot), _) => {
                        distance(slot as usize, -f64::from_bits(bits), true)
                    }
                    _ => None,
                }
                .map(|distance| distance.id)
            }
            _ => None,
        };
        self.graph
            .at(self.graph.rewrite(&[self.id], |_, _| true, replace)[0])
    }

    /// As a condition: `yes` unless it is 0.
    pub fn select(self, yes: impl Operand<'g>, no: impl Operand<'g>) -> Self {
        self.apply(Op::Select, yes, no)
    }
}

/// An expression or a number.
pub(crate) trait Operand<'g>: Copy {
    fn within(self, graph: &'g Graph) -> Expr<'g>;
}

impl<'g> Operand<'g> for Expr<'g> {
    fn within(self, _: &'g Graph) -> Self {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn within(self, graph: &'g Graph) -> Expr<'g> {
        graph.constant(self)
    }
}

macro_rules! primitives {
    (unary $($unary:ident $unary_op:ident),*; binary $($binary:ident $binary_op:ident),*; $($op:ident $method:ident),*) => {
        impl<'g> Expr<'g> {
            $(pub fn $unary(self) -> Self {
                self.apply(Op::$unary_op, self, self)
            })*
            $(pub fn $binary(self, other: impl Operand<'g>) -> Self {
                self.apply(Op::$binary_op, other, self)
            })*
        }
        $(impl<'g, T: Operand<'g>> std::ops::$op<T> for Expr<'g> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.apply(Op::$op, other, self)
            }
        }
        impl<'g> std::ops::$op<Expr<'g>> for f64 {
            type Output = Expr<'g>;

            fn $method(self, other: Expr<'g>) -> Expr<'g> {
                other.graph.constant(self).$method(other)
            }
        })*
    };
}

primitives! {
    unary abs Abs, sqrt Sqrt, floor Floor, exp Exp, ln Log, sin Sin, cos Cos, finite IsFinite;
    binary min Min, max Max, less Less, equals Equal;
    Add add, Sub sub, Mul mul, Div div
}

impl std::ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Op::Neg, self, self)
    }
}
