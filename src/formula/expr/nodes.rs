//! The store of a graph's nodes.
//!
//! Equal nodes are stored once (hash consing), and whatever follows from constants or from the data
//! alone is computed as it is added.

use super::op::Op;
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// The index of a node. A node's operands have smaller ids than it has.
pub(crate) type Id = u32;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(in crate::formula) enum Node {
    /// The bits of an f64.
    Constant(u64),
    /// A number that each chain holds.
    Slot(u32),
    /// A number that the host sets for all chains of a rung.
    Parameter(u32),
    Temperature,
    /// A random number between 0 and 1, exclusive. It holds its own id, so that no two are equal.
    Uniform(Id),
    /// The current row's value in a column of data.
    Column(u32),
    /// The option that a column names in the current row. A sum over the rows resolves it.
    Pick {
        index: Id,
        options: Arc<[Id]>,
    },
    /// An operation. If it takes fewer than three operands, the spare ones repeat the first.
    Apply(Op, [Id; 3]),
    /// The sum of a term over the rows of its columns.
    RowSum {
        term: Id,
        rows: u32,
    },
}

impl Node {
    /// The nodes that this one reads, without the options of a `Pick`.
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Apply(_, operands) => operands,
            Self::RowSum { term, .. } => std::slice::from_ref(term),
            Self::Pick { index, .. } => std::slice::from_ref(index),
            _ => &[],
        }
    }
}

/// The nodes of a graph, with the columns of data that they read. It is serialised for a model's digest.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Nodes {
    nodes: Vec<Node>,
    /// Whether each node differs from row to row.
    #[serde(skip)]
    varies_by_row: Vec<bool>,
    #[serde(serialize_with = "columns_as_bytes")]
    columns: Vec<Arc<[f64]>>,
    /// The id of each node so far. An operation on data maps to the column that holds its result.
    #[serde(skip)]
    ids: FxHashMap<Node, Id>,
    /// How many numbers the columns hold.
    #[serde(skip)]
    cell_count: usize,
}

fn columns_as_bytes<S: Serializer>(
    columns: &[Arc<[f64]>],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let bytes = columns.iter().map(|column| bytemuck::cast_slice(column));
    serializer.collect_seq(bytes.map(serde_bytes::Bytes::new))
}

impl Nodes {
    pub(in crate::formula) fn get(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    pub(in crate::formula) fn varies_by_row(&self, id: Id) -> bool {
        self.varies_by_row[id as usize]
    }

    pub(in crate::formula) fn columns(&self) -> &[Arc<[f64]>] {
        &self.columns
    }

    pub(super) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn cell_count(&self) -> usize {
        self.cell_count
    }

    pub(super) fn as_constant(&self, id: Id) -> Option<f64> {
        match *self.get(id) {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub(super) fn as_column(&self, id: Id) -> Option<&Arc<[f64]>> {
        match *self.get(id) {
            Node::Column(column) => Some(&self.columns[column as usize]),
            _ => None,
        }
    }

    /// The roots and all nodes that they depend on, in the order of their ids.
    ///
    /// The search neither lists nor passes through a node for which `enters` is false.
    pub(in crate::formula) fn reachable(
        &self,
        roots: impl IntoIterator<Item = Id>,
        enters: impl Fn(Id) -> bool,
    ) -> Vec<Id> {
        // Taking the greatest id first visits each node once, after all nodes that use it.
        let mut pending: BTreeSet<Id> = roots.into_iter().collect();
        let mut found = Vec::new();
        while let Some(id) = pending.pop_last() {
            if !enters(id) {
                continue;
            }
            let node = self.get(id);
            pending.extend(node.operands());
            if let Node::Pick { options, .. } = node {
                pending.extend(options.iter());
            }
            found.push(id);
        }
        found.reverse();
        found
    }

    /// Returns the node's id, and adds the node if it is new.
    pub(super) fn intern(&mut self, node: Node) -> Id {
        let entry = match self.ids.entry(node) {
            Entry::Occupied(entry) => return *entry.get(),
            Entry::Vacant(entry) => entry,
        };
        let node = entry.key();
        let varies_by_row = match node {
            Node::Column(_) => true,
            Node::RowSum { .. } => false,
            _ => node
                .operands()
                .iter()
                .any(|&id| self.varies_by_row[id as usize]),
        };
        let id = self.nodes.len() as Id;
        self.nodes.push(node.clone());
        self.varies_by_row.push(varies_by_row);
        entry.insert(id);
        id
    }

    /// Adds a column, or a constant if all its values are the same.
    pub(super) fn add_column(&mut self, values: Arc<[f64]>) -> Id {
        let first = values[0].to_bits();
        if values.iter().all(|value| value.to_bits() == first) {
            return self.intern(Node::Constant(first));
        }
        let column = self.columns.len() as u32;
        self.cell_count += values.len();
        self.columns.push(values);
        self.intern(Node::Column(column))
    }

    /// Adds an operation, or something simpler that has its value.
    pub(super) fn apply(&mut self, op: Op, operands: [Id; 3]) -> Id {
        let constants = operands.map(|id| self.as_constant(id));
        if let [Some(a), Some(b), Some(c)] = constants {
            let value = op.evaluate([a, b, c]);
            return self.intern(Node::Constant(value.to_bits()));
        }
        if let Some(id) = self.simplify(op, operands, constants) {
            return id;
        }

        let node = Node::Apply(op, operands);
        let reads_only_data = operands
            .iter()
            .all(|&id| matches!(self.get(id), Node::Constant(_) | Node::Column(_)));
        if !reads_only_data || self.ids.contains_key(&node) {
            return self.intern(node);
        }
        let values = self.evaluate_rows(op, operands);
        let id = self.add_column(values);
        self.ids.insert(node, id);
        id
    }

    /// An existing node that equals the operation by an identity such as x + 0 = x.
    fn simplify(&self, op: Op, [a, b, c]: [Id; 3], constants: [Option<f64>; 3]) -> Option<Id> {
        match (op, constants) {
            (Op::Log, _) => match *self.get(a) {
                Node::Apply(Op::Exp, [exponent, ..]) => Some(exponent),
                _ => None,
            },
            (Op::Select, [Some(0.0), ..]) => Some(c),
            (Op::Select, [Some(condition), ..]) if !condition.is_nan() => Some(b),
            (Op::Add, [Some(0.0), ..]) => Some(b),
            (Op::Mul, [Some(1.0), ..]) => Some(b),
            (Op::Add | Op::Sub, [_, Some(0.0), _]) => Some(a),
            (Op::Mul | Op::Div, [_, Some(1.0), _]) => Some(a),
            _ => None,
        }
    }

    /// Computes an operation on constants and at least one column, row by row.
    fn evaluate_rows(&self, op: Op, operands: [Id; 3]) -> Arc<[f64]> {
        let rows = operands
            .iter()
            .find_map(|&id| self.as_column(id))
            .expect("an operation on constants alone is folded earlier")
            .len();
        (0..rows)
            .map(|row| op.evaluate(operands.map(|id| self.value_in_row(id, row))))
            .collect()
    }

    fn value_in_row(&self, id: Id, row: usize) -> f64 {
        match *self.get(id) {
            Node::Constant(bits) => f64::from_bits(bits),
            Node::Column(column) => self.columns[column as usize][row],
            _ => unreachable!("only constants and columns are known on the host"),
        }
    }
}
