//! Turns an instance and its ends into a [`Problem`], and tours of the one into tours of the other.

use super::instance::Distances;
use super::kdtree::KdTree;
use super::problem::{Costs, MAX_TABLE_COST, NO_NODE, Problem, edges};
use super::rule::{Point, Rule, bounds};
use super::{Instance, assignment};
use crate::Result;
use crate::error::require;
use rayon::prelude::*;

/// The cost of crossing a real-valued instance: 12 digits, and 20 million of them fit in 64 bits.
const REAL_SPAN: f64 = (1u64 << 38) as f64;

/// Where a tour begins and ends, as indices of cities.
#[derive(Clone, Copy, Default)]
pub(super) struct Ends {
    pub open: bool,
    pub from: Option<usize>,
    pub to: Option<usize>,
}

pub(super) struct Reduction {
    pub problem: Problem,
    pub ends: Ends,
    /// The city at each stop. A stop is a node, or two in a directed problem. An open path has
    /// one more, which is no city.
    cities: Vec<u32>,
    stops: Vec<u32>,
    /// Rounding leaves the file's distances meaningless, so the search ignores it.
    pub ignores_rounding: bool,
}

impl Reduction {
    pub fn new(instance: &Instance, ends: Ends) -> Result<Self> {
        let count = instance.cities();
        let stops = count + usize::from(ends.open);
        let mut problem = Problem {
            nodes: stops,
            first_free: count,
            costs: Costs::Table(Vec::new()),
            unit: 1.0,
            points: Vec::new(),
            fixed: Vec::new(),
            candidates: Vec::new(),
        };
        let (mut cities, mut ignores_rounding): (Vec<u32>, _) = ((0..count as u32).collect(), false);
        let mut successors = Vec::new();
        match &instance.distances {
            Distances::Points { points, rule } => {
                let places: Vec<_> = points.iter().map(|point| rule.embed(point)).zip(0..).collect();
                let [low, high] = bounds(places.iter().map(|place| &place.0));
                let span = Rule::Euclidean.distance(&low, &high);
                // Nodes that are near in space are near in memory.
                cities = KdTree::new(places).order().collect();
                problem.points = cities.iter().map(|&city| points[city as usize]).collect::<Vec<Point>>();
                ignores_rounding =
                    matches!(rule, Rule::Rounded | Rule::Ceiling) && span > 0.0 && span * span < count as f64;
                let rule = if ignores_rounding { Rule::Euclidean } else { *rule };
                problem.unit = if rule.is_whole() || span == 0.0 { 1.0 } else { REAL_SPAN / span };
                problem.costs = Costs::Points(rule);
            }
            Distances::Matrix(matrix) => {
                let mut table;
                (table, problem.unit) = whole_table(matrix, count, stops);
                problem.costs = if instance.is_symmetric() {
                    Costs::Table(table)
                } else {
                    successors = assignment::reduce(&mut table, stops);
                    Costs::Directed(table)
                };
            }
        }
        if problem.is_directed() {
            (problem.nodes, problem.first_free) = (2 * stops, 2 * count);
            (0..stops as u32).for_each(|stop| problem.fix(2 * stop, 2 * stop + 1));
        }
        let mut stop_of = vec![count as u32; stops];
        cities.iter().zip(0..).for_each(|(&city, stop)| stop_of[city as usize] = stop);
        let mut reduction = Self { problem, ends, cities, stops: stop_of, ignores_rounding };

        let to_ends = [ends.from.map(|from| [count, from]), ends.to.map(|to| [to, count])];
        for [from, to] in instance.fixed.iter().copied().chain(to_ends.into_iter().flatten().filter(|_| ends.open)) {
            reduction.fix(from, to)?;
        }
        require!(!reduction.has_fixed_subtour(), "the fixed edges and ends close a loop that leaves cities out");
        reduction.problem = reduction.problem.with_candidates();
        for (from, to) in successors.into_iter().enumerate().filter_map(|(from, to)| Some((from as u32, to? as u32))) {
            reduction.problem.favour(2 * from + 1, 2 * to);
        }
        Ok(reduction)
    }

    fn fix(&mut self, from: usize, to: usize) -> Result<()> {
        let (from, to) = (self.stops[from], self.stops[to]);
        let (a, b) = if self.problem.is_directed() { (2 * from + 1, 2 * to) } else { (from, to) };
        // Every tour of so few stops has every edge.
        if self.problem.is_fixed(a, b) || self.stops.len() <= 2 {
            return Ok(());
        }
        let has_room = |node: u32| self.problem.fixed.get(node as usize).is_none_or(|partners| partners[1] == NO_NODE);
        require!(
            from != to && has_room(a) && has_room(b),
            "no tour has all the fixed edges and ends: too many meet at one city"
        );
        self.problem.fix(a, b);
        Ok(())
    }

    /// Whether some fixed edges form a cycle that is not a whole tour.
    fn has_fixed_subtour(&self) -> bool {
        let fixed = &self.problem.fixed;
        let mut seen = vec![false; fixed.len()];
        let follow = |start: usize, seen: &mut [bool]| {
            let (mut node, mut count) = (Some(start), 0);
            while let Some(here) = node {
                (seen[here], count) = (true, count + 1);
                node = fixed[here].iter().map(|&next| next as usize).find(|&next| seen.get(next) == Some(&false));
            }
            count
        };
        for start in (0..fixed.len()).filter(|&node| fixed[node][1] == NO_NODE) {
            follow(start, &mut seen);
        }
        seen.iter().position(|seen| !seen).is_some_and(|start| follow(start, &mut seen) < fixed.len())
    }

    /// The cities in the order of a tour of the problem, from the right end and in the right direction.
    pub fn cities(&self, order: &[u32]) -> Vec<usize> {
        let directed = self.problem.is_directed();
        let mut stops: Vec<u32> =
            order.iter().filter(|&&node| !directed || node % 2 == 0).map(|&node| node >> u32::from(directed)).collect();
        if directed && !edges(order).any(|edge| edge == (0, 1)) {
            stops.reverse();
        }
        let first = if self.ends.open { self.cities.len() } else { self.ends.from.unwrap_or(0) };
        let start = stops.iter().position(|&stop| stop == self.stops[first]).unwrap_or(0);
        stops.rotate_left(start);
        let mut cities: Vec<usize> =
            stops.iter().filter_map(|&stop| Some(*self.cities.get(stop as usize)? as usize)).collect();
        // Of a symmetric tour's two directions, take the one that the ends call for, or that starts lower.
        let turning = &mut cities[usize::from(!self.ends.open)..];
        if let (Some(&head), Some(&tail), false) = (turning.first(), turning.last(), directed) {
            let backward = match self.ends {
                Ends { open: true, from: Some(from), .. } => head != from,
                Ends { open: true, to: Some(to), .. } => tail != to,
                _ => head > tail,
            };
            if backward {
                turning.reverse();
            }
        }
        cities
    }

    /// The tour of the problem that visits cities in this order.
    pub fn nodes(&self, cities: &[usize]) -> Vec<u32> {
        let stops = cities.iter().copied().chain(self.ends.open.then_some(cities.len())).map(|city| self.stops[city]);
        if self.problem.is_directed() {
            stops.flat_map(|stop| [2 * stop, 2 * stop + 1]).collect()
        } else {
            stops.collect()
        }
    }
}

impl Instance {
    /// Whether visiting cities in this order takes every fixed edge, and an open path has its ends.
    pub(super) fn obeys(&self, order: &[usize], ends: Ends) -> bool {
        let mut next = vec![None; order.len()];
        order.iter().zip(&order[1..]).for_each(|(&city, &after)| next[city] = Some(after));
        let (first, last) = (order[0], order[order.len() - 1]);
        next[last] = (!ends.open).then_some(first);
        let reversible = !self.fixed.is_empty() && self.is_symmetric();
        self.fixed.iter().all(|&[from, to]| next[from] == Some(to) || (reversible && next[to] == Some(from)))
            && (!ends.open || (ends.from.is_none_or(|from| from == first) && ends.to.is_none_or(|to| to == last)))
    }
}

/// The matrix in whole numbers from 0 to [`MAX_TABLE_COST`], with rows of zeros up to `stops`, and
/// the cost units in one of its own. Every tour keeps its rank, up to rounding.
fn whole_table(matrix: &[f64], cities: usize, stops: usize) -> (Vec<i32>, f64) {
    let entries = || matrix.iter().enumerate().filter(|(at, _)| at % (cities + 1) != 0).map(|(_, &entry)| entry);
    let (least, most) = entries().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
    // A huge number that forbids edges would leave no digits for the others. One that outweighs a
    // whole tour of them does the same job.
    let ordinary = entries().filter(|&entry| entry < most).fold(least, f64::max) - least;
    let span = if ordinary > 0.0 { (most - least).min(ordinary * (cities + 1) as f64) } else { most - least };
    let is_whole = span <= f64::from(MAX_TABLE_COST) && entries().all(|entry| entry.fract() == 0.0);
    let unit = if is_whole || span <= 0.0 { 1.0 } else { (f64::from(MAX_TABLE_COST) / span).min(f64::MAX) };
    let mut table = vec![0; stops * stops];
    table.par_chunks_mut(stops).zip(matrix.par_chunks(cities)).enumerate().for_each(|(city, (costs, row))| {
        costs.iter_mut().zip(row).for_each(|(cost, entry)| *cost = ((entry - least).min(span) * unit + 0.5) as i32);
        costs[city] = 0;
    });
    (table, unit)
}
