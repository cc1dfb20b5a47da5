//! The tours that are being merged, from one generation to the next.
//!
//! All pairs see the population as the generation found it, so threads cannot change the result.

use super::crossover::Crossover;
use super::diversity::Diversity;
use super::tour::{Change, Parents, Tour};
use crate::Result;
use crate::random::{self, HostRng, Purpose};
use crate::run::expect_fit;
use crate::tsp::problem::Problem;
use crate::tsp::tours::Tours;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::{Mutex, PoisonError};

/// Memory for each node of each tour.
pub(in crate::tsp) const BYTES_PER_NODE: usize = 32;
/// A population has stalled once its best has stood for this many generations, and at most one tour
/// in [`STALLED_TOURS_PER_CHANGE`] still changes.
const STALLED_GENERATIONS: u64 = 8;
const STALLED_TOURS_PER_CHANGE: usize = 20;
/// The incumbent joins as one copy for this many tours, which is enough to meet the others soon.
const TOURS_PER_INCUMBENT_COPY: usize = 8;

pub(in crate::tsp) struct Population<'a> {
    problem: &'a Problem,
    tours: Vec<Tour>,
    diversity: Diversity,
    seed: u64,
    /// Tells this population's random numbers from those of others.
    id: u32,
    /// The generations bred so far.
    pub generations: u64,
    /// The number of tours that the latest generation changed.
    changed_tours: usize,
    /// The generations since the least cost last fell.
    stagnant_generations: u64,
    /// The best tour from elsewhere, which joins once the others have stalled. Sooner, it would
    /// take over.
    incumbent: Option<Vec<u32>>,
    /// The least cost at the time that the incumbent joined.
    own_cost: Option<i64>,
    /// Scratch space for each thread.
    crossovers: Vec<Mutex<Crossover>>,
}

/// A population as a checkpoint holds it.
#[derive(Serialize, Deserialize)]
pub(in crate::tsp) struct SavedPopulation {
    tours: Tours,
    generations: u64,
    #[serde(rename = "changed")]
    changed_tours: usize,
    #[serde(rename = "standing")]
    stagnant_generations: u64,
    #[serde(rename = "rival")]
    incumbent: Option<Tours>,
    own_cost: Option<i64>,
}

impl<'a> Population<'a> {
    pub fn new(
        problem: &'a Problem,
        orders: Vec<Vec<u32>>,
        seed: u64,
        id: u32,
        incumbent: Option<Vec<u32>>,
    ) -> Self {
        let tours: Vec<_> = orders
            .into_par_iter()
            .map(|order| Tour::new(problem, order))
            .collect();
        let crossovers = (0..rayon::current_num_threads())
            .map(|_| Mutex::default())
            .collect();
        Self {
            problem,
            diversity: Diversity::new(&tours),
            tours,
            seed,
            id,
            generations: 0,
            changed_tours: 0,
            stagnant_generations: 0,
            incumbent,
            own_cost: None,
            crossovers,
        }
    }

    pub fn save(&self) -> SavedPopulation {
        SavedPopulation {
            tours: Tours::new(self.tours.iter().map(|tour| &tour.order)),
            generations: self.generations,
            changed_tours: self.changed_tours,
            stagnant_generations: self.stagnant_generations,
            incumbent: self.incumbent.as_ref().map(|order| Tours::new([order])),
            own_cost: self.own_cost,
        }
    }

    pub fn restore(
        problem: &'a Problem,
        saved: SavedPopulation,
        seed: u64,
        id: u32,
    ) -> Result<Self> {
        let incumbent = match saved.incumbent {
            Some(tours) => tours.orders(problem)?.pop(),
            None => None,
        };
        let orders = saved.tours.orders(problem)?;
        expect_fit(saved.changed_tours <= orders.len())?;
        expect_fit(saved.stagnant_generations <= saved.generations)?;
        Ok(Self {
            generations: saved.generations,
            changed_tours: saved.changed_tours,
            stagnant_generations: saved.stagnant_generations,
            own_cost: saved.own_cost,
            ..Self::new(problem, orders, seed, id, incumbent)
        })
    }

    fn best(&self) -> &Tour {
        let best = self.tours.iter().min_by_key(|tour| tour.cost);
        best.expect("a population has at least one tour")
    }

    pub fn best_order(&self) -> &[u32] {
        &self.best().order
    }

    pub fn best_cost(&self) -> i64 {
        self.best().cost
    }

    pub fn mean_cost(&self) -> f64 {
        let total: f64 = self.tours.iter().map(|tour| tour.cost as f64).sum();
        total / self.tours.len() as f64
    }

    /// The least cost that the population reached without the incumbent.
    pub fn own_cost(&self) -> i64 {
        self.own_cost.unwrap_or(self.best_cost())
    }

    pub fn has_stalled(&self) -> bool {
        self.stagnant_generations >= STALLED_GENERATIONS
            && self.changed_tours * STALLED_TOURS_PER_CHANGE <= self.tours.len()
    }

    /// Breeds one generation.
    pub fn breed(&mut self) {
        let cost_before = self.best_cost();
        let donors = self.draw_donors();
        let changes: Vec<Option<Change>> = (0..self.tours.len())
            .into_par_iter()
            .with_max_len(1)
            .map(|base| self.cross(base, donors[base]))
            .collect();
        self.apply(&changes);

        self.generations += 1;
        self.changed_tours = changes.iter().flatten().count();
        if self.best_cost() < cost_before {
            self.stagnant_generations = 0;
        } else {
            self.stagnant_generations += 1;
        }
        if self.has_stalled()
            && let Some(incumbent) = self.incumbent.take()
        {
            self.admit(incumbent);
        }
    }

    /// One of this generation's streams. Each tour has its own, and the next pairs the tours.
    fn rng(&self, stream: usize) -> HostRng {
        let key = random::key(self.seed, self.generations);
        random::host_rng(key, [stream as u32, self.id, 0], Purpose::TourMerge)
    }

    /// Puts the tours in a random ring, and gives each the next as its donor.
    fn draw_donors(&self) -> Vec<usize> {
        let size = self.tours.len();
        let mut ring: Vec<usize> = (0..size).collect();
        ring.shuffle(&mut self.rng(size));
        let mut donors = vec![0; size];
        for (place, &tour) in ring.iter().enumerate() {
            donors[tour] = ring[(place + 1) % size];
        }
        donors
    }

    fn cross(&self, base: usize, donor: usize) -> Option<Change> {
        let parents = Parents {
            base: &self.tours[base],
            donor: &self.tours[donor],
        };
        let thread = rayon::current_thread_index().unwrap_or(0);
        let mut crossover = self.crossovers[thread % self.crossovers.len()]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        crossover.cross(self.problem, &self.diversity, parents, &mut self.rng(base))
    }

    /// Makes each tour's change, if it has one, while another thread counts the edges.
    fn apply(&mut self, changes: &[Option<Change>]) {
        let count_edges = || {
            for change in changes.iter().flatten() {
                self.diversity.record(change);
            }
        };
        let change_tours = || {
            let tours = self.tours.par_iter_mut();
            tours.zip(changes).for_each(|(tour, change)| {
                if let Some(change) = change {
                    tour.apply(self.problem, change);
                }
            });
        };
        rayon::join(count_edges, change_tours);
    }

    fn admit(&mut self, incumbent: Vec<u32>) {
        self.own_cost = Some(self.best_cost());
        let copies = self.tours.len().div_ceil(TOURS_PER_INCUMBENT_COPY);
        let incumbent = Tour::new(self.problem, incumbent);
        self.tours.extend(std::iter::repeat_n(incumbent, copies));
        self.diversity = Diversity::new(&self.tours);
        self.stagnant_generations = 0;
    }
}
