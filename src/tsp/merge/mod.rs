//! Merges tours by edge assembly crossover (Nagata and Kobayashi, 2013).
//!
//! In each generation every tour meets one other, and may be replaced by a child that takes a few
//! of the other's edges. Of the shorter children, the one that gains most for the edge entropy that
//! the population loses is taken, so good edges spread without the tours becoming alike too soon.
//! All pairs see the population as the generation found it, so threads cannot change the result.

mod child;
mod cross;
mod cycles;
mod diversity;
mod tour;

use super::problem::Problem;
use super::progress::Tours;
use crate::Result;
use crate::random::{self, Purpose};
use cross::Crosser;
use diversity::Diversity;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};
use tour::{Change, Tour};

/// Memory for each node of each tour.
pub(super) const BYTES_PER_NODE: usize = 32;
/// A population has stalled once its best has stood this many generations, and at most one tour
/// in `STALLED_SHARE` still changes.
const STALLED_GENERATIONS: u64 = 8;
const STALLED_SHARE: usize = 20;

pub(super) struct Population<'a> {
    problem: &'a Problem,
    tours: Vec<Tour>,
    diversity: Diversity,
    seed: u64,
    /// Tells this population's random numbers from those of others.
    id: u32,
    pub generations: u64,
    /// Tours that the latest generation changed, and generations since the best one did.
    changed: usize,
    standing: u64,
    /// A tour from elsewhere, which joins once the others have stalled. Sooner, it would take over.
    rival: Option<Vec<u32>>,
    /// The least cost before then.
    own_cost: Option<i64>,
    /// One for each thread.
    crossers: Vec<Mutex<Crosser>>,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct SavedPopulation {
    tours: Tours,
    generations: u64,
    changed: usize,
    standing: u64,
    rival: Option<Tours>,
    own_cost: Option<i64>,
}

impl<'a> Population<'a> {
    pub fn new(
        problem: &'a Problem,
        orders: Vec<Vec<u32>>,
        seed: u64,
        id: u32,
        rival: Vec<u32>,
    ) -> Self {
        let tours: Vec<_> = orders
            .into_par_iter()
            .map(|order| Tour::new(problem, order))
            .collect();
        let crossers = (0..rayon::current_num_threads())
            .map(|_| Mutex::default())
            .collect();
        let diversity = Diversity::new(&tours);
        Self {
            problem,
            diversity,
            tours,
            seed,
            id,
            generations: 0,
            changed: 0,
            standing: 0,
            rival: Some(rival),
            own_cost: None,
            crossers,
        }
    }

    pub fn save(&self) -> SavedPopulation {
        let Self {
            generations,
            changed,
            standing,
            own_cost,
            ..
        } = *self;
        let (tours, rival) = (
            self.tours.iter().map(|tour| &tour.order),
            self.rival.as_ref().map(|rival| Tours::new([rival])),
        );
        SavedPopulation {
            tours: Tours::new(tours),
            generations,
            changed,
            standing,
            rival,
            own_cost,
        }
    }

    pub fn restore(
        problem: &'a Problem,
        saved: SavedPopulation,
        seed: u64,
        id: u32,
    ) -> Result<Self> {
        let SavedPopulation {
            tours,
            generations,
            changed,
            standing,
            rival,
            own_cost,
        } = saved;
        let rival = rival
            .map(|rival| rival.orders(problem.nodes))
            .transpose()?
            .and_then(|mut orders| orders.pop());
        let fresh = Self::new(problem, tours.orders(problem.nodes)?, seed, id, Vec::new());
        Ok(Self {
            generations,
            changed,
            standing,
            rival,
            own_cost,
            ..fresh
        })
    }

    /// The shortest tour and its cost.
    pub fn best(&self) -> (&[u32], i64) {
        let best = self
            .tours
            .iter()
            .min_by_key(|tour| tour.cost)
            .unwrap_or(&self.tours[0]);
        (&best.order, best.cost)
    }

    pub fn mean_cost(&self) -> f64 {
        self.tours.iter().map(|tour| tour.cost as f64).sum::<f64>() / self.tours.len() as f64
    }

    pub fn has_stalled(&self) -> bool {
        self.standing >= STALLED_GENERATIONS && self.changed * STALLED_SHARE <= self.tours.len()
    }

    /// The least cost that the population reached without its rival.
    pub fn own_cost(&self) -> i64 {
        self.own_cost.unwrap_or(self.best().1)
    }

    /// Adds a few copies of the rival, enough to meet the others soon.
    fn admit(&mut self, rival: Vec<u32>) {
        self.own_cost = Some(self.best().1);
        let copies = self.tours.len().div_ceil(8);
        self.tours
            .extend(std::iter::repeat_n(Tour::new(self.problem, rival), copies));
        self.diversity = Diversity::new(&self.tours);
        self.standing = 0;
    }

    /// One generation.
    pub fn breed(&mut self) {
        let (key, size, best) = (
            random::key(self.seed, self.generations),
            self.tours.len(),
            self.best().1,
        );
        let rng =
            |tour: usize| random::host_rng(key, [tour as u32, self.id, 0], Purpose::TourMerge);
        let mut ring: Vec<usize> = (0..size).collect();
        ring.shuffle(&mut rng(size));
        let mut partners = vec![0; size];
        (0..size).for_each(|place| partners[ring[place]] = ring[(place + 1) % size]);

        let cross = |tour: usize| {
            let crosser =
                &self.crossers[rayon::current_thread_index().unwrap_or(0) % self.crossers.len()];
            let parents = [&self.tours[tour], &self.tours[partners[tour]]];
            crosser
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .cross(self.problem, &self.diversity, parents, &mut rng(tour))
        };
        let changes: Vec<Option<Change>> = (0..size)
            .into_par_iter()
            .with_max_len(1)
            .map(cross)
            .collect();
        let (problem, tours, diversity) = (self.problem, &mut self.tours, &mut self.diversity);
        rayon::join(
            || {
                changes
                    .iter()
                    .flatten()
                    .for_each(|change| diversity.record(change))
            },
            || {
                tours
                    .par_iter_mut()
                    .zip(&changes)
                    .for_each(|(tour, change)| {
                        change.iter().for_each(|change| tour.apply(problem, change))
                    })
            },
        );
        self.changed = changes.iter().flatten().count();
        self.standing = if self.best().1 < best {
            0
        } else {
            self.standing + 1
        };
        self.generations += 1;
        if self.has_stalled()
            && let Some(rival) = self.rival.take()
        {
            self.admit(rival);
        }
    }
}
