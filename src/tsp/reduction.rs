//! Turns an instance and its ends into a [`Problem`], and tours of the one into tours of the other.

use super::instance::Distances;
use super::kdtree::KdTree;
use super::problem::{Costs, NO_NODE, Problem, edges};
use super::rule::{Point, Rule, bounds};
use super::table::whole_table;
use super::{Instance, assignment};
use crate::Result;
use crate::error::require;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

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
    /// Each city's stop, and last the free one, which twins also show.
    stops: Vec<u32>,
    /// Cities at one spot share a stop: these follow the city that stands for it. Apart, they would
    /// fill each other's lists of candidates.
    twins: HashMap<u32, Vec<u32>>,
    /// In a directed problem, each stop's successor in the cheapest assignment.
    assigned: Vec<Option<usize>>,
    /// Rounding leaves the file's distances meaningless, so the search ignores it.
    pub ignores_rounding: bool,
}

impl Reduction {
    pub fn new(instance: &Instance, ends: Ends) -> Result<Self> {
        let free_city = instance.cities();
        let to_ends = [
            ends.from.map(|from| [free_city, from]),
            ends.to.map(|to| [to, free_city]),
        ];
        let mut reduction = match &instance.distances {
            Distances::Points { points, rule } => {
                let pinned = instance
                    .fixed
                    .iter()
                    .chain(to_ends.iter().flatten())
                    .flatten()
                    .copied()
                    .collect();
                Self::of_points(points, *rule, &pinned, ends)
            }
            Distances::Matrix(matrix) => Self::of_matrix(instance, matrix, ends),
        };
        reduction.stops = vec![reduction.cities.len() as u32; free_city + 1];
        reduction
            .cities
            .iter()
            .zip(0..)
            .for_each(|(&city, stop)| reduction.stops[city as usize] = stop);
        for [from, to] in instance
            .fixed
            .iter()
            .copied()
            .chain(to_ends.into_iter().flatten().filter(|_| ends.open))
        {
            reduction.fix(from, to)?;
        }
        require!(
            !reduction.has_fixed_subtour(),
            "the fixed edges and ends close a loop that leaves cities out"
        );
        reduction.problem = reduction.problem.with_candidates();
        for (from, to) in (0..)
            .zip(&reduction.assigned)
            .filter_map(|(from, &to)| Some((from, to? as u32)))
        {
            reduction.problem.favour(2 * from + 1, 2 * to);
        }
        Ok(reduction)
    }

    fn bare(cities: Vec<u32>, costs: Costs, unit: f64, ends: Ends) -> Self {
        let (nodes, first_free) = (cities.len() + usize::from(ends.open), cities.len());
        let problem = Problem {
            nodes,
            first_free,
            costs,
            unit,
            points: Vec::new(),
            fixed: Vec::new(),
            candidates: Vec::new(),
        };
        Self {
            problem,
            ends,
            cities,
            stops: Vec::new(),
            twins: HashMap::new(),
            assigned: Vec::new(),
            ignores_rounding: false,
        }
    }

    /// `pinned` cities have fixed edges or are ends, and so keep stops of their own.
    fn of_points(points: &[Point], rule: Rule, pinned: &HashSet<usize>, ends: Ends) -> Self {
        let spot = |&city: &u32| {
            (
                points[city as usize].map(|x| (x + 0.0).to_bits()),
                pinned.contains(&(city as usize)).then_some(city),
            )
        };
        let mut by_spot: Vec<u32> = (0..points.len() as u32).collect();
        by_spot.par_sort_by_cached_key(spot);
        let spots = || by_spot.chunk_by(|a, b| spot(a) == spot(b));
        let places: Vec<_> = spots()
            .map(|cities| (rule.embed(&points[cities[0] as usize]), cities[0]))
            .collect();
        let [low, high] = bounds(places.iter().map(|place| &place.0));
        let span = Rule::Euclidean.distance(&low, &high);
        let ignores_rounding = matches!(rule, Rule::Rounded | Rule::Ceiling)
            && span > 0.0
            && span * span < places.len() as f64;
        let rule = if ignores_rounding {
            Rule::Euclidean
        } else {
            rule
        };
        let unit = if rule.is_whole() || span == 0.0 {
            1.0
        } else {
            REAL_SPAN / span
        };
        // Nodes that are near in space are near in memory.
        let mut reduction = Self::bare(
            KdTree::new(places).order().collect(),
            Costs::Points(rule),
            unit,
            ends,
        );
        reduction.problem.points = reduction
            .cities
            .iter()
            .map(|&city| points[city as usize])
            .collect();
        let twins = spots()
            .filter(|cities| cities.len() > 1)
            .map(|cities| (cities[0], cities[1..].into()))
            .collect();
        Self {
            twins,
            ignores_rounding,
            ..reduction
        }
    }

    fn of_matrix(instance: &Instance, matrix: &[f64], ends: Ends) -> Self {
        let (count, stops) = (
            instance.cities(),
            instance.cities() + usize::from(ends.open),
        );
        let (cities, (mut table, unit)) = (
            (0..count as u32).collect(),
            whole_table(matrix, count, stops),
        );
        if instance.is_symmetric() {
            return Self::bare(cities, Costs::Table(table), unit, ends);
        }
        let assigned = assignment::reduce(&mut table, stops);
        let mut reduction = Self::bare(cities, Costs::Directed(table), unit, ends);
        (reduction.problem.nodes, reduction.problem.first_free) = (2 * stops, 2 * count);
        (0..stops as u32).for_each(|stop| reduction.problem.fix(2 * stop, 2 * stop + 1));
        Self {
            assigned,
            ..reduction
        }
    }

    fn fix(&mut self, from: usize, to: usize) -> Result<()> {
        let (from, to) = (self.stops[from], self.stops[to]);
        let (a, b) = if self.problem.is_directed() {
            (2 * from + 1, 2 * to)
        } else {
            (from, to)
        };
        // Every tour of so few stops has every edge.
        if self.problem.is_fixed(a, b) || self.cities.len() + usize::from(self.ends.open) <= 2 {
            return Ok(());
        }
        let has_room = |node: u32| {
            self.problem
                .fixed
                .get(node as usize)
                .is_none_or(|partners| partners[1] == NO_NODE)
        };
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
                node = fixed[here]
                    .iter()
                    .map(|&next| next as usize)
                    .find(|&next| seen.get(next) == Some(&false));
            }
            count
        };
        for start in (0..fixed.len()).filter(|&node| fixed[node][1] == NO_NODE) {
            follow(start, &mut seen);
        }
        seen.iter()
            .position(|seen| !seen)
            .is_some_and(|start| follow(start, &mut seen) < fixed.len())
    }

    /// The cities in the order of a tour of the problem, from the right end and in the right direction.
    pub fn cities(&self, order: &[u32]) -> Vec<usize> {
        let directed = self.problem.is_directed();
        let mut stops: Vec<u32> = order
            .iter()
            .filter(|&&node| !directed || node % 2 == 0)
            .map(|&node| node >> u32::from(directed))
            .collect();
        if directed && !edges(order).any(|edge| edge == (0, 1)) {
            stops.reverse();
        }
        let first = if self.ends.open {
            self.stops.len() - 1
        } else {
            self.ends.from.unwrap_or(0)
        };
        let start = stops
            .iter()
            .position(|&stop| stop == self.stops[first])
            .unwrap_or(0);
        stops.rotate_left(start);
        let mut cities: Vec<usize> = stops
            .iter()
            .filter_map(|&stop| Some(*self.cities.get(stop as usize)? as usize))
            .collect();
        // Of a symmetric tour's two directions, take the one that the ends call for, or that starts lower.
        let turning = &mut cities[usize::from(!self.ends.open)..];
        if let (Some(&head), Some(&tail), false) = (turning.first(), turning.last(), directed) {
            let backward = match self.ends {
                Ends {
                    open: true,
                    from: Some(from),
                    ..
                } => head != from,
                Ends {
                    open: true,
                    to: Some(to),
                    ..
                } => tail != to,
                _ => head > tail,
            };
            if backward {
                turning.reverse();
            }
        }
        let twins = |city: usize| {
            self.twins
                .get(&(city as u32))
                .into_iter()
                .flatten()
                .map(|&twin| twin as usize)
        };
        cities
            .into_iter()
            .flat_map(|city| std::iter::once(city).chain(twins(city)))
            .collect()
    }

    /// The tour of the problem that visits cities in this order.
    pub fn nodes(&self, cities: &[usize]) -> Vec<u32> {
        let free = self.cities.len() as u32;
        let stops = cities
            .iter()
            .map(|&city| self.stops[city])
            .filter(|&stop| stop != free)
            .chain(self.ends.open.then_some(free));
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
        order
            .iter()
            .zip(&order[1..])
            .for_each(|(&city, &after)| next[city] = Some(after));
        let (first, last) = (order[0], order[order.len() - 1]);
        next[last] = (!ends.open).then_some(first);
        let reversible = !self.fixed.is_empty() && self.is_symmetric();
        self.fixed
            .iter()
            .all(|&[from, to]| next[from] == Some(to) || (reversible && next[to] == Some(from)))
            && (!ends.open
                || (ends.from.is_none_or(|from| from == first)
                    && ends.to.is_none_or(|to| to == last)))
    }
}
