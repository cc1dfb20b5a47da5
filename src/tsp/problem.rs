//! What the search works on: a closed, symmetric tour with whole-number costs and fixed edges.
//!
//! `reduction` turns every kind of instance into one of these, and a part of a large one is one too.

use super::kdtree::{KdTree, NO_POINT, keep_least};
use super::rule::{Point, Rule};
use rayon::prelude::*;

pub(super) const NO_NODE: u32 = NO_POINT;
/// Candidate neighbours of a node. The annealer uses the first [`AIMED`].
pub(super) const CANDIDATES: usize = 10;
pub(super) const AIMED: usize = 8;
/// Candidates that are simply the nearest. Up to [`AIMED`], the rest reach into empty orthants.
const NEAREST: usize = 5;
/// The greatest entry of a table. Three of them and an allowance stay below [`FORBIDDEN`].
pub(super) const MAX_TABLE_COST: i32 = 1 << 26;
pub(super) const FORBIDDEN: i32 = 1 << 29;

#[derive(Clone)]
pub(super) enum Costs {
    /// The rule's distance between the points, times the problem's `unit`.
    Points(Rule),
    /// Row-major.
    Table(Vec<i32>),
    /// City c is the node 2c, where edges arrive, fixed to the node 2c + 1, where they leave.
    /// The table is by city.
    Directed(Vec<i32>),
}

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub node: u32,
    pub cost: i64,
}

pub(super) struct Problem {
    pub nodes: usize,
    /// Nodes from this one on close an open path, and cost nothing to reach.
    pub first_free: usize,
    pub costs: Costs,
    /// Cost units in one of the user's.
    pub unit: f64,
    /// The points that a rule measures, if there are any.
    pub points: Vec<Point>,
    /// Each node's partners in fixed edges, or nothing if there are none at all.
    pub fixed: Vec<[u32; 2]>,
    pub candidates: Vec<[Candidate; CANDIDATES]>,
}

impl Problem {
    #[inline(always)]
    pub fn cost(&self, a: u32, b: u32) -> i64 {
        let (a, b) = (a as usize, b as usize);
        match &self.costs {
            Costs::Table(table) => table[a * self.nodes + b].into(),
            Costs::Directed(table) => directed_cost(table, self.nodes / 2, a, b).into(),
            Costs::Points(_) if a.max(b) >= self.first_free => 0,
            Costs::Points(rule) => rule.cost(&self.points[a], &self.points[b], self.unit),
        }
    }

    /// Fixed edges count as nothing: every tour has them.
    pub fn tour_cost(&self, order: &[u32]) -> i64 {
        edges(order)
            .filter(|&(a, b)| !self.is_fixed(a, b))
            .map(|(a, b)| self.cost(a, b))
            .sum()
    }

    #[inline]
    pub fn is_fixed(&self, a: u32, b: u32) -> bool {
        self.fixed
            .get(a as usize)
            .is_some_and(|partners| partners.contains(&b))
    }

    pub fn is_directed(&self) -> bool {
        matches!(self.costs, Costs::Directed(_))
    }

    pub fn allows(&self, a: u32, b: u32) -> bool {
        !self.is_directed() || (a ^ b) & 1 == 1
    }

    /// Whether a tour has every fixed edge and no forbidden one.
    pub fn admits(&self, order: &[u32]) -> bool {
        let fixed_ends = self
            .fixed
            .as_flattened()
            .iter()
            .filter(|&&partner| partner != NO_NODE)
            .count();
        edges(order).all(|(a, b)| self.allows(a, b))
            && 2 * edges(order).filter(|&(a, b)| self.is_fixed(a, b)).count() >= fixed_ends
    }

    pub fn fix(&mut self, a: u32, b: u32) {
        self.fixed.resize(self.nodes, [NO_NODE; 2]);
        for (node, partner) in [(a, b), (b, a)] {
            let partners = &mut self.fixed[node as usize];
            partners[usize::from(partners[0] != NO_NODE)] = partner;
        }
    }

    /// A node's place in space, in the user's units, where the problem has points.
    pub fn place(&self, node: u32) -> Option<Point> {
        let Costs::Points(rule) = self.costs else {
            return None;
        };
        self.points
            .get(node as usize)
            .map(|point| rule.embed(point))
    }

    /// A search for near neighbours among these nodes, none of which is free.
    pub fn finder<'a>(&'a self, among: &'a [u32]) -> Finder<'a> {
        let places: Option<Vec<_>> = among
            .iter()
            .map(|&node| Some((self.place(node)?, node)))
            .collect();
        Finder {
            problem: self,
            among,
            tree: places.map(KdTree::new),
        }
    }

    /// Fills in the candidates. Nodes between two fixed edges can take no other, and are left out.
    pub fn with_candidates(mut self) -> Self {
        let is_open = |node: &u32| {
            self.fixed
                .get(*node as usize)
                .is_none_or(|partners| partners[1] == NO_NODE)
        };
        let among: Vec<u32> = (0..self.first_free as u32).filter(is_open).collect();
        let ends: Vec<u32> = (self.first_free as u32..self.nodes as u32)
            .filter(is_open)
            .collect();
        let finder = self.finder(&among);
        let list = |node: u32| {
            let mut list = match node as usize >= self.first_free {
                true => among
                    .iter()
                    .copied()
                    .filter(|&other| self.allows(node, other))
                    .take(CANDIDATES)
                    .collect(),
                false => finder.candidates(node),
            };
            // Any node may end an open path.
            if let Some(&end) = ends
                .iter()
                .find(|&&end| (node as usize) < self.first_free && self.allows(node, end))
            {
                list.insert(list.len().min(AIMED - 1), end);
            }
            // Short lists repeat. A node with no candidate names one that no move can join it to.
            let spare = self
                .fixed
                .get(node as usize)
                .map_or(node, |partners| partners[0].min(self.nodes as u32 - 1));
            let mut nodes = list.iter().copied().cycle();
            std::array::from_fn(|_| nodes.next().unwrap_or(spare)).map(|other| Candidate {
                node: other,
                cost: self.cost(node, other),
            })
        };
        self.candidates = (0..self.nodes as u32)
            .into_par_iter()
            .with_min_len(64)
            .map(list)
            .collect();
        self
    }

    /// Makes two nodes each other's first candidate.
    pub fn favour(&mut self, a: u32, b: u32) {
        let cost = self.cost(a, b);
        for (node, other) in [(a, b), (b, a)] {
            let list = &mut self.candidates[node as usize];
            let place = list
                .iter()
                .position(|candidate| candidate.node == other)
                .unwrap_or(CANDIDATES - 1);
            list[..=place].rotate_right(1);
            list[0] = Candidate { node: other, cost };
        }
    }

    /// The problem on these nodes, in rising order, with those of its fixed edges that join two of
    /// them, and no candidates. It must have points.
    pub fn part(&self, nodes: &[u32]) -> Self {
        let mut part = Self {
            nodes: nodes.len(),
            first_free: nodes.partition_point(|&node| (node as usize) < self.first_free),
            costs: self.costs.clone(),
            unit: self.unit,
            points: nodes
                .iter()
                .filter_map(|&node| self.points.get(node as usize).copied())
                .collect(),
            fixed: Vec::new(),
            candidates: Vec::new(),
        };
        for (index, &node) in nodes.iter().enumerate() {
            let partners = self
                .fixed
                .get(node as usize)
                .into_iter()
                .flatten()
                .filter(|&&partner| partner < node);
            partners
                .filter_map(|partner| nodes.binary_search(partner).ok())
                .for_each(|other| part.fix(index as u32, other as u32));
        }
        part
    }
}

#[inline(always)]
pub(super) fn directed_cost(table: &[i32], cities: usize, a: usize, b: usize) -> i32 {
    let (leaves, arrives) = if a % 2 == 1 { (a, b) } else { (b, a) };
    if a % 2 == b % 2 {
        FORBIDDEN
    } else {
        table[leaves / 2 * cities + arrives / 2]
    }
}

/// The edges of a closed tour, each from a node to the next.
pub(super) fn edges(order: &[u32]) -> impl Iterator<Item = (u32, u32)> {
    order
        .iter()
        .copied()
        .zip(order[1..].iter().chain(&order[..1]).copied())
}

/// Fills `order` with the tour in which each node has these two neighbours, from node 0.
pub(super) fn walk(links: &[[u32; 2]], order: &mut Vec<u32>) {
    let (mut before, mut node) = (links[0][0], 0);
    order.clear();
    order.extend(links.iter().map(|_| {
        let ([first, second], here) = (links[node as usize], node);
        (before, node) = (here, first ^ second ^ before);
        here
    }));
}

pub(super) struct Finder<'a> {
    problem: &'a Problem,
    among: &'a [u32],
    tree: Option<KdTree>,
}

impl Finder<'_> {
    /// The nearest nodes that this one could be joined to, the nearest first.
    pub fn nearest<const K: usize>(&self, node: u32) -> impl Iterator<Item = u32> + use<K> {
        let nodes = match self.tree.as_ref().zip(self.problem.place(node)) {
            Some((tree, place)) => tree
                .around::<K>(&place, node, false)
                .nearest
                .map(|found| found.1),
            None => {
                // Scanning on from the node itself spreads ties over all nodes.
                let (before, after) = self
                    .among
                    .split_at(self.among.partition_point(|&other| other <= node));
                let usable = |&&other: &&u32| {
                    other != node
                        && self.problem.allows(node, other)
                        && !self.problem.is_fixed(node, other)
                };
                let mut least = [(i64::MAX, NO_NODE); K];
                after
                    .iter()
                    .chain(before)
                    .filter(usable)
                    .for_each(|&other| {
                        keep_least(&mut least, (self.problem.cost(node, other), other))
                    });
                least.map(|found| found.1)
            }
        };
        nodes.into_iter().filter(|&other| other != NO_NODE)
    }

    /// In a cluster all the nearest nodes lie inside, so the nearest in each direction join them.
    fn candidates(&self, node: u32) -> Vec<u32> {
        let Some((tree, place)) = self.tree.as_ref().zip(self.problem.place(node)) else {
            return self.nearest::<CANDIDATES>(node).collect();
        };
        let mut around = tree.around::<CANDIDATES>(&place, node, true);
        around.orthants.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut list = Vec::with_capacity(CANDIDATES + 1);
        for &(_, other) in around.nearest[..NEAREST]
            .iter()
            .chain(&around.orthants)
            .chain(&around.nearest[NEAREST..])
        {
            if other != NO_NODE
                && list.len() < CANDIDATES
                && !list.contains(&other)
                && !self.problem.is_fixed(node, other)
            {
                list.push(other);
            }
        }
        list
    }
}
