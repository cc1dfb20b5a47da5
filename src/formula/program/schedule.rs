//! Puts the nodes of a move in the order in which both backends compute them.
//!
//! A move may have two kinds of loop: over the *tries* of a rejection sampler, and over the *rows* of
//! data in a sum. Nodes go by their ids, except that whatever a loop does not change comes before it
//! (loop-invariant code motion).

use super::moves::Move;
use crate::formula::expr::{Id, Node, Nodes, Op};
use rustc_hash::{FxHashMap, FxHashSet};

pub(in crate::formula) enum Step {
    /// Computes a node, which is never a `Pick` or a `RowSum`.
    Compute { id: Id, node: Node },
    /// Sets the sum to 0. The steps up to the next `EndRows` are repeated for each row.
    BeginRows { sum: Id, rows: u32 },
    /// Adds the term to the sum, and goes on to the next row.
    EndRows { sum: Id, term: Id },
    /// All later steps are repeated for each try.
    BeginTries,
}

pub(super) fn schedule(nodes: &Nodes, definition: &Move) -> Vec<Step> {
    let mut roots = definition.values.clone();
    if let Some(until) = definition.until {
        roots.push(until);
    }
    let needed = nodes.reachable(roots.iter().copied(), |_| true);
    let mut scheduler = Scheduler {
        nodes,
        fusion: Fusion::find(nodes, &roots, &needed),
        steps: Vec::new(),
    };

    if definition.until.is_some() {
        let random = random_nodes(nodes, &needed);
        let (each_try, once): (Vec<Id>, Vec<Id>) =
            needed.iter().partition(|id| random.contains(id));
        scheduler.push_nodes(&once);
        scheduler.steps.push(Step::BeginTries);
        scheduler.push_nodes(&each_try);
    } else {
        scheduler.push_nodes(&needed);
    }
    scheduler.steps
}

/// Those of the needed nodes that depend on a random number.
fn random_nodes(nodes: &Nodes, needed: &[Id]) -> FxHashSet<Id> {
    let mut random = FxHashSet::default();
    for &id in needed {
        let node = nodes.get(id);
        let has_random_operand = node.operands().iter().any(|id| random.contains(id));
        if matches!(node, Node::Uniform(_)) || has_random_operand {
            random.insert(id);
        }
    }
    random
}

struct Scheduler<'a> {
    nodes: &'a Nodes,
    fusion: Fusion,
    steps: Vec<Step>,
}

impl Scheduler<'_> {
    /// Schedules these nodes. One that varies by row goes into the loop of each sum that needs it.
    fn push_nodes(&mut self, ids: &[Id]) {
        for &id in ids {
            if self.nodes.varies_by_row(id) {
                continue;
            }
            match *self.nodes.get(id) {
                Node::RowSum { term, rows } => self.push_row_loop(id, term, rows),
                _ => self.push_compute(id),
            }
        }
    }

    fn push_row_loop(&mut self, sum: Id, term: Id, rows: u32) {
        let body = self
            .nodes
            .reachable([term], |id| self.nodes.varies_by_row(id));
        self.steps.push(Step::BeginRows { sum, rows });
        for id in body {
            self.push_compute(id);
        }
        self.steps.push(Step::EndRows { sum, term });
    }

    fn push_compute(&mut self, id: Id) {
        if self.fusion.products.contains(&id) {
            return;
        }
        let node = self.fusion.sums.get(&id).unwrap_or(self.nodes.get(id));
        self.steps.push(Step::Compute {
            id,
            node: node.clone(),
        });
    }
}

/// A product that only one sum uses is merged with that sum into a `MulAdd`, which saves a step.
#[derive(Default)]
struct Fusion {
    /// The `MulAdd` that replaces each such sum.
    sums: FxHashMap<Id, Node>,
    /// The products that need no step of their own.
    products: FxHashSet<Id>,
}

impl Fusion {
    fn find(nodes: &Nodes, roots: &[Id], needed: &[Id]) -> Self {
        let uses = count_uses(nodes, roots, needed);
        let mut fusion = Self::default();
        for &sum in needed {
            let Node::Apply(Op::Add, [a, b, _]) = *nodes.get(sum) else {
                continue;
            };
            if a == b {
                continue;
            }
            for (product, addend) in [(b, a), (a, b)] {
                // A product that is the same in all rows stays outside their loop.
                if let Node::Apply(Op::Mul, [x, y, _]) = *nodes.get(product)
                    && uses[&product] == 1
                    && nodes.varies_by_row(product) == nodes.varies_by_row(sum)
                {
                    fusion
                        .sums
                        .insert(sum, Node::Apply(Op::MulAdd, [x, y, addend]));
                    fusion.products.insert(product);
                    break;
                }
            }
        }
        fusion
    }
}

/// How often each node is used, as an operand of the needed nodes or as a root.
fn count_uses(nodes: &Nodes, roots: &[Id], needed: &[Id]) -> FxHashMap<Id, u32> {
    let mut uses = FxHashMap::default();
    for &root in roots {
        *uses.entry(root).or_default() += 1;
    }
    for &id in needed {
        let operands = nodes.get(id).operands();
        for (index, &operand) in operands.iter().enumerate() {
            // Spare operands repeat the first, and are not further uses of it.
            if index == 0 || operand != operands[0] {
                *uses.entry(operand).or_default() += 1;
            }
        }
    }
    uses
}
