//! What the search works on: a closed, symmetric tour with whole-number costs and fixed edges.
//!
//! `reduction` turns every kind of instance into one of these, and a part of a large one is one
//! too.

pub(super) mod candidates;

use super::geometry::point::Point;
use super::geometry::rule::Rule;
use super::order::{NO_NODE, add_link, edges, has_vacancy};

/// The length of each node's list of candidates, the nodes that the search tries to join it to.
pub(super) const CANDIDATES: usize = 10;
/// The annealer's neighbour lists hold this many of the first candidates.
pub(super) const NEIGHBOURS: usize = 8;
/// The greatest entry of a table. Three of them and a threshold stay below [`FORBIDDEN`].
pub(super) const MAX_TABLE_COST: i32 = 1 << 26;
/// The cost of an edge that a directed problem does not have. Mirrored in metric.wgsl.
const FORBIDDEN: i32 = 1 << 29;
/// The greatest cost of a whole tour where costs use all of 64 bits. The merge's sums then fit.
pub(super) const MAX_TOUR_COST: i64 = 1 << 57;
/// What [`FORBIDDEN`] is to a [`WideTable`].
const WIDE_FORBIDDEN: i64 = 4 * MAX_TOUR_COST;

#[derive(Clone)]
pub(super) enum Costs {
    /// The rule's distance between the points, times the problem's `unit`.
    Points(Rule),
    /// A row-major table with a row for each node.
    Table(Vec<i32>),
    /// An asymmetric row-major table with a row for each city. The problem is symmetric all the
    /// same, since each city is two nodes joined by a fixed edge: [`arrival`] and [`departure`].
    Directed(Vec<i32>),
    /// A table whose entries span too many digits for the other two.
    Wide(Box<WideTable>),
}

/// Costs in 64 bits, by which tours are merged and ranked, with a likeness in 32 for the annealer.
#[derive(Clone)]
pub(super) struct WideTable {
    /// The layout is that of [`Costs::Directed`] if this is set, and else that of [`Costs::Table`].
    pub is_directed: bool,
    pub costs: Vec<i64>,
    /// The same table with its wide gaps narrowed, up to [`MAX_TABLE_COST`].
    pub narrow_costs: Vec<i32>,
    /// Units of `narrow_costs` in one of the user's units of length.
    pub narrow_unit: f64,
}

impl WideTable {
    fn cost(&self, nodes: usize, a: usize, b: usize) -> i64 {
        if self.is_directed {
            directed_entry(&self.costs, nodes / 2, a, b, WIDE_FORBIDDEN)
        } else {
            self.costs[a * nodes + b]
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub node: u32,
    /// The cost of the edge to that node.
    pub cost: i64,
}

pub(super) struct Problem {
    pub nodes: usize,
    /// Nodes from this one on are *free*: they close an open path, and cost nothing to reach.
    pub first_free: usize,
    pub costs: Costs,
    /// Units of cost in one of the user's units of length.
    pub unit: f64,
    /// The point of each node that is not free. It is empty if the costs are a table.
    pub points: Vec<Point>,
    /// Each node's partners in fixed edges, as links. It is empty if no edge is fixed.
    pub fixed: Vec<[u32; 2]>,
    /// Each node's candidates, the most promising first.
    pub candidates: Vec<[Candidate; CANDIDATES]>,
}

impl Problem {
    #[inline(always)]
    pub fn cost(&self, a: u32, b: u32) -> i64 {
        let a = a as usize;
        let b = b as usize;
        match &self.costs {
            Costs::Table(table) => table[a * self.nodes + b].into(),
            Costs::Directed(table) => directed_cost(table, self.nodes / 2, a, b).into(),
            Costs::Wide(table) => table.cost(self.nodes, a, b),
            Costs::Points(_) if a.max(b) >= self.first_free => 0,
            Costs::Points(rule) => rule.cost(&self.points[a], &self.points[b], self.unit),
        }
    }

    /// The cost of a tour without its fixed edges, which every tour has.
    pub fn tour_cost(&self, order: &[u32]) -> i64 {
        edges(order)
            .filter(|&[a, b]| !self.is_fixed(a, b))
            .map(|[a, b]| self.cost(a, b))
            .sum()
    }

    pub fn is_directed(&self) -> bool {
        match &self.costs {
            Costs::Directed(_) => true,
            Costs::Wide(table) => table.is_directed,
            Costs::Points(_) | Costs::Table(_) => false,
        }
    }

    #[inline]
    pub fn is_free(&self, node: u32) -> bool {
        node as usize >= self.first_free
    }

    /// Whether the edge exists. In a directed problem it must join an arrival to a departure.
    pub fn allows(&self, a: u32, b: u32) -> bool {
        !self.is_directed() || (a ^ b) & 1 == 1
    }

    #[inline]
    pub fn is_fixed(&self, a: u32, b: u32) -> bool {
        self.fixed
            .get(a as usize)
            .is_some_and(|partners| partners.contains(&b))
    }

    /// Whether a node has fewer than two fixed edges.
    pub fn can_take_edge(&self, node: u32) -> bool {
        self.fixed.get(node as usize).is_none_or(has_vacancy)
    }

    /// Requires every tour to have the edge between these nodes.
    pub fn fix(&mut self, a: u32, b: u32) {
        self.fixed.resize(self.nodes, [NO_NODE; 2]);
        add_link(&mut self.fixed, a, b);
    }

    /// Whether a tour has every fixed edge and no forbidden one.
    pub fn is_feasible(&self, order: &[u32]) -> bool {
        let partners = self.fixed.as_flattened();
        let fixed_ends = partners.iter().filter(|&&node| node != NO_NODE).count();
        let fixed_edges_taken = edges(order).filter(|&[a, b]| self.is_fixed(a, b)).count();
        edges(order).all(|[a, b]| self.allows(a, b)) && 2 * fixed_edges_taken >= fixed_ends
    }

    /// Whether some fixed edges form a cycle that is not a whole tour.
    pub fn has_fixed_subtour(&self) -> bool {
        let mut is_seen = vec![false; self.fixed.len()];
        for (node, partners) in self.fixed.iter().enumerate() {
            if has_vacancy(partners) {
                self.follow_fixed_edges(node, &mut is_seen);
            }
        }
        // Every path has been followed from an end, so any node that is left lies on a cycle.
        match is_seen.iter().position(|seen| !seen) {
            Some(node) => self.follow_fixed_edges(node, &mut is_seen) < self.fixed.len(),
            None => false,
        }
    }

    /// Walks from `start` along fixed edges to unseen nodes. Returns the number of nodes visited.
    fn follow_fixed_edges(&self, start: usize, is_seen: &mut [bool]) -> usize {
        let mut visited = 0;
        let mut next = Some(start);
        while let Some(node) = next {
            is_seen[node] = true;
            visited += 1;
            next = self.fixed[node]
                .into_iter()
                .find(|&partner| partner != NO_NODE && !is_seen[partner as usize])
                .map(|partner| partner as usize);
        }
        visited
    }

    /// Where a node lies in space, in the user's units. Free nodes and those of a table lie
    /// nowhere.
    pub fn location(&self, node: u32) -> Option<Point> {
        let Costs::Points(rule) = self.costs else {
            return None;
        };
        let point = self.points.get(node as usize)?;
        Some(rule.embed(point))
    }

    /// The problem on some nodes of one that has points. The nodes must be in rising order.
    ///
    /// It keeps the fixed edges that join two of them, and has no candidates yet.
    pub fn subproblem(&self, nodes: &[u32]) -> Self {
        let points = nodes
            .iter()
            .filter_map(|&node| self.points.get(node as usize).copied())
            .collect();
        let mut subproblem = Self {
            nodes: nodes.len(),
            first_free: nodes.partition_point(|&node| !self.is_free(node)),
            costs: self.costs.clone(),
            unit: self.unit,
            points,
            fixed: Vec::new(),
            candidates: Vec::new(),
        };
        for (index, &node) in nodes.iter().enumerate() {
            let Some(&partners) = self.fixed.get(node as usize) else {
                continue;
            };
            for partner in partners {
                if partner < node
                    && let Ok(partner_index) = nodes.binary_search(&partner)
                {
                    subproblem.fix(index as u32, partner_index as u32);
                }
            }
        }
        subproblem
    }
}

/// The node of a directed problem at which edges arrive in a city.
pub(super) fn arrival(city: u32) -> u32 {
    2 * city
}

/// The node of a directed problem from which edges leave a city.
pub(super) fn departure(city: u32) -> u32 {
    2 * city + 1
}

/// The cost between two nodes under [`Costs::Directed`].
#[inline(always)]
pub(super) fn directed_cost(table: &[i32], cities: usize, a: usize, b: usize) -> i32 {
    directed_entry(table, cities, a, b, FORBIDDEN)
}

#[inline(always)]
fn directed_entry<T: Copy>(table: &[T], cities: usize, a: usize, b: usize, forbidden: T) -> T {
    let a_is_departure = a % 2 == 1;
    let from = if a_is_departure { a } else { b };
    let to = if a_is_departure { b } else { a };
    if a % 2 == b % 2 {
        forbidden
    } else {
        table[from / 2 * cities + to / 2]
    }
}
