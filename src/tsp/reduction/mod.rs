//! Turns an instance and its ends into a [`Problem`], and tours of the one into tours of the other.
//!
//! Between the two lie *stops*. A stop is a city together with any others at the same spot. An open
//! path has one more, the free stop, which is no city and closes the path into a tour. Each stop is
//! one node of the problem, or two if the problem is directed.

mod assignment;
mod outliers;
mod spots;
mod table;
mod wide;

use super::construction::greedy::greedy_tour;
use super::geometry::kdtree::KdTree;
use super::geometry::point::{Bounds, Point};
use super::geometry::rule::Rule;
use super::instance::{Distances, Ends, Instance};
use super::order::edges;
use super::problem::{Costs, Problem, arrival, departure};
use crate::error::require;
use crate::random::{self, Purpose};
use crate::{Control, Result, memory};
use spots::Spots;
use std::collections::{HashMap, HashSet};
use table::{Capping, WholeTable};

/// Memory for each entry of a wide table, at the peak of its making.
const WIDE_BYTES_PER_ENTRY: u128 = 32;
/// This many greedy tours, with this noise, try to do without the huge entries of a matrix.
const GREEDY_TRIALS: usize = 16;
const GREEDY_NOISE: f32 = 0.5;
/// From this many points on, their candidates and first tour take a tenth of a second or more.
const SLOW_SETUP_POINTS: usize = 50_000;

pub(super) struct Reduction {
    pub problem: Problem,
    pub ends: Ends,
    /// The city at each stop but the free one.
    city_at_stop: Vec<u32>,
    /// Each city's stop. Duplicates map to the free stop, and so does one last entry, the
    /// [`free_city`].
    stop_of_city: Vec<u32>,
    /// For a city that stands for its spot, the other cities there. With stops of their own they
    /// would fill each other's lists of candidates.
    duplicates: HashMap<u32, Vec<u32>>,
    /// In a directed problem, each stop's successor in the cheapest assignment.
    assigned_successors: Vec<Option<usize>>,
    /// Whether rounding leaves the file's distances meaningless, so that the search ignores it.
    pub ignores_rounding: bool,
}

impl Reduction {
    /// The problem lacks candidates if the control [cuts the setup short](Self::is_cut_short).
    pub fn new(instance: &Instance, ends: Ends, control: &Control) -> Result<Self> {
        match &instance.distances {
            Distances::Points { points, rule } => {
                Self::of_points(instance, ends, points, *rule).completed(instance, control)
            }
            Distances::Matrix(matrix) => Self::of_matrix(instance, ends, matrix, control),
        }
    }

    /// Adds the fixed edges and the candidates.
    fn completed(mut self, instance: &Instance, control: &Control) -> Result<Self> {
        self.fix_edges_and_ends(instance)?;
        let may_stop = self.has_slow_setup();
        self.problem = self
            .problem
            .with_candidates_until(|| may_stop && control.is_interrupted());
        for (stop, &successor) in (0..).zip(&self.assigned_successors) {
            if let Some(successor) = successor {
                self.problem
                    .favour(departure(stop), arrival(successor as u32));
            }
        }
        Ok(self)
    }

    /// Whether an interruption is to end the setup, which leaves a rough tour and no search.
    pub fn is_cut_short(&self, control: &Control) -> bool {
        self.has_slow_setup() && control.is_interrupted()
    }

    fn has_slow_setup(&self) -> bool {
        self.problem.points.len() >= SLOW_SETUP_POINTS
    }

    fn of_points(instance: &Instance, ends: Ends, points: &[Point], rule: Rule) -> Self {
        let mut pinned: HashSet<usize> = instance.fixed.iter().flatten().copied().collect();
        pinned.extend(ends.from);
        pinned.extend(ends.to);
        let Spots {
            locations,
            duplicates,
        } = Spots::find(points, rule, &pinned);

        let span = Bounds::around(locations.iter().map(|location| &location.point)).diagonal();
        // With more than one city to a unit square, most short edges would round to the same
        // length.
        let is_crowded = span > 0.0 && span * span < locations.len() as f64;
        let ignores_rounding = is_crowded && matches!(rule, Rule::Rounded | Rule::Ceiling);
        let rule = if ignores_rounding {
            Rule::Euclidean
        } else {
            rule
        };

        // In the tree's order, nodes that are near in space are near in memory.
        let cities: Vec<u32> = KdTree::new(locations).order().collect();
        let mut points: Vec<Point> = cities.iter().map(|&city| points[city as usize]).collect();
        let unit = if rule.is_whole() || span == 0.0 {
            1.0
        } else {
            outliers::fit(&mut points, rule, span)
        };
        let problem = Problem {
            nodes: stop_count(cities.len(), ends),
            first_free: cities.len(),
            costs: Costs::Points(rule),
            unit,
            points,
            fixed: Vec::new(),
            candidates: Vec::new(),
        };
        Self {
            duplicates,
            ignores_rounding,
            ..Self::with_stops(instance, ends, problem, cities)
        }
    }

    /// Takes a table of 26 bits if that tells the good tours apart, and else a wide one.
    fn of_matrix(
        instance: &Instance,
        ends: Ends,
        matrix: &[f64],
        control: &Control,
    ) -> Result<Self> {
        let cities = instance.cities();
        let stops = stop_count(cities, ends);
        let is_directed = !instance.is_symmetric();
        let table = WholeTable::new(matrix, cities, stops);
        if !wide::is_too_coarse(&table, matrix, cities) {
            let capping = table.capping;
            let capped_from = table.capped_from;
            let reduction = Self::of_whole_table(instance, ends, table, is_directed);
            let reduction = reduction.completed(instance, control)?;
            if capping != Capping::SeveralValues || reduction.avoids(instance, capped_from) {
                return Ok(reduction);
            }
        }

        memory::ensure_fits(
            WIDE_BYTES_PER_ENTRY * (stops * stops) as u128,
            "the distances",
        )?;
        let widened = wide::widen(matrix, cities, stops, is_directed);
        let costs = Costs::Wide(Box::new(widened.table));
        let successors = is_directed.then_some(widened.successors);
        Self::of_table(instance, ends, costs, widened.unit, successors).completed(instance, control)
    }

    fn of_whole_table(
        instance: &Instance,
        ends: Ends,
        table: WholeTable,
        is_directed: bool,
    ) -> Self {
        let WholeTable {
            mut costs, unit, ..
        } = table;
        if !is_directed {
            return Self::of_table(instance, ends, Costs::Table(costs), unit, None);
        }
        let successors = assignment::reduce(&mut costs, stop_count(instance.cities(), ends));
        Self::of_table(
            instance,
            ends,
            Costs::Directed(costs),
            unit,
            Some(successors),
        )
    }

    /// A directed table comes with the successors in its cheapest assignment.
    fn of_table(
        instance: &Instance,
        ends: Ends,
        costs: Costs,
        unit: f64,
        successors: Option<Vec<Option<usize>>>,
    ) -> Self {
        let cities = instance.cities();
        let stops = stop_count(cities, ends);
        let nodes_per_stop = if successors.is_some() { 2 } else { 1 };
        let mut problem = Problem {
            nodes: nodes_per_stop * stops,
            first_free: nodes_per_stop * cities,
            costs,
            unit,
            points: Vec::new(),
            fixed: Vec::new(),
            candidates: Vec::new(),
        };
        if problem.is_directed() {
            for stop in 0..stops as u32 {
                problem.fix(arrival(stop), departure(stop));
            }
        }
        Self {
            assigned_successors: successors.unwrap_or_default(),
            ..Self::with_stops(instance, ends, problem, (0..cities as u32).collect())
        }
    }

    /// Whether some greedy tour shows that no edge as long as this is needed.
    fn avoids(&self, instance: &Instance, distance: f64) -> bool {
        let mut rng = random::host_rng(random::key(0, 0), [0; 3], Purpose::TourStart);
        (0..GREEDY_TRIALS).any(|_| {
            let mut cities = self.cities(&greedy_tour(&self.problem, GREEDY_NOISE, &mut rng));
            if !self.ends.open {
                cities.push(cities[0]);
            }
            let mut legs = cities.windows(2);
            legs.all(|leg| instance.distance(leg[0], leg[1]) < distance)
        })
    }

    fn with_stops(
        instance: &Instance,
        ends: Ends,
        problem: Problem,
        city_at_stop: Vec<u32>,
    ) -> Self {
        let free_stop = city_at_stop.len() as u32;
        let mut stop_of_city = vec![free_stop; free_city(instance) + 1];
        for (stop, &city) in (0..).zip(&city_at_stop) {
            stop_of_city[city as usize] = stop;
        }
        Self {
            problem,
            ends,
            city_at_stop,
            stop_of_city,
            duplicates: HashMap::new(),
            assigned_successors: Vec::new(),
            ignores_rounding: false,
        }
    }

    fn free_stop(&self) -> u32 {
        self.city_at_stop.len() as u32
    }

    /// Fixes the instance's own edges, and those from the free stop to a path's given ends.
    fn fix_edges_and_ends(&mut self, instance: &Instance) -> Result<()> {
        for &[from, to] in &instance.fixed {
            self.fix(from, to)?;
        }
        if self.ends.open {
            if let Some(first) = self.ends.from {
                self.fix(free_city(instance), first)?;
            }
            if let Some(last) = self.ends.to {
                self.fix(last, free_city(instance))?;
            }
        }
        require!(
            !self.problem.has_fixed_subtour(),
            "the fixed edges and ends close a loop that leaves cities out"
        );
        Ok(())
    }

    fn fix(&mut self, from_city: usize, to_city: usize) -> Result<()> {
        let from_stop = self.stop_of_city[from_city];
        let to_stop = self.stop_of_city[to_city];
        let [a, b] = if self.problem.is_directed() {
            [departure(from_stop), arrival(to_stop)]
        } else {
            [from_stop, to_stop]
        };
        let every_tour_has_every_edge = stop_count(self.city_at_stop.len(), self.ends) <= 2;
        if self.problem.is_fixed(a, b) || every_tour_has_every_edge {
            return Ok(());
        }
        require!(
            from_stop != to_stop && self.problem.can_take_edge(a) && self.problem.can_take_edge(b),
            "no tour has all the fixed edges and ends: too many meet at one city"
        );
        self.problem.fix(a, b);
        Ok(())
    }

    /// The cities that a tour of the problem visits, from the right end and in the right direction.
    pub fn cities(&self, order: &[u32]) -> Vec<usize> {
        let mut stops = self.stops_along(order);
        let first_stop = if self.ends.open {
            self.free_stop()
        } else {
            self.stop_of_city[self.ends.from.unwrap_or(0)]
        };
        let start = stops.iter().position(|&stop| stop == first_stop);
        stops.rotate_left(start.unwrap_or(0));

        let mut cities: Vec<usize> = stops
            .iter()
            .filter_map(|&stop| self.city_at_stop.get(stop as usize))
            .map(|&city| city as usize)
            .collect();
        if !self.problem.is_directed() {
            self.orient(&mut cities);
        }
        self.with_duplicates(&cities)
    }

    /// The stops that a tour of the problem visits. If the problem is directed, they run forward.
    fn stops_along(&self, order: &[u32]) -> Vec<u32> {
        if !self.problem.is_directed() {
            return order.to_vec();
        }
        let arrivals = order.iter().filter(|&&node| node % 2 == 0);
        let mut stops: Vec<u32> = arrivals.map(|&node| node / 2).collect();
        let runs_forward = edges(order).any(|edge| edge == [arrival(0), departure(0)]);
        if !runs_forward {
            stops.reverse();
        }
        stops
    }

    /// Of a symmetric tour's two directions, takes the one that the ends call for, or else the one
    /// that starts with the lower city.
    fn orient(&self, cities: &mut [usize]) {
        // A closed tour keeps its first city in either direction.
        let reversible = if self.ends.open {
            cities
        } else {
            &mut cities[1..]
        };
        let &mut [head, .., tail] = reversible else {
            return;
        };
        let is_backward = if self.ends.open
            && let Some(from) = self.ends.from
        {
            head != from
        } else if self.ends.open
            && let Some(to) = self.ends.to
        {
            tail != to
        } else {
            head > tail
        };
        if is_backward {
            reversible.reverse();
        }
    }

    /// Follows each city with the others at its spot.
    fn with_duplicates(&self, cities: &[usize]) -> Vec<usize> {
        let mut all = Vec::with_capacity(self.stop_of_city.len() - 1);
        for &city in cities {
            all.push(city);
            if let Some(duplicates) = self.duplicates.get(&(city as u32)) {
                all.extend(duplicates.iter().map(|&duplicate| duplicate as usize));
            }
        }
        all
    }

    /// The tour of the problem that visits cities in this order.
    pub fn nodes(&self, cities: &[usize]) -> Vec<u32> {
        let mut stops: Vec<u32> = cities
            .iter()
            .map(|&city| self.stop_of_city[city])
            .filter(|&stop| stop != self.free_stop())
            .collect();
        if self.ends.open {
            stops.push(self.free_stop());
        }
        if !self.problem.is_directed() {
            return stops;
        }
        stops
            .into_iter()
            .flat_map(|stop| [arrival(stop), departure(stop)])
            .collect()
    }
}

/// The index that stands for the free stop where a city is wanted.
fn free_city(instance: &Instance) -> usize {
    instance.cities()
}

/// The number of stops, with the free one if the path is open.
fn stop_count(spots: usize, ends: Ends) -> usize {
    if ends.open { spots + 1 } else { spots }
}
