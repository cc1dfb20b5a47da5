//! The merging of a round's tours, a generation at a time.

use super::record::{Moment, Record};
use super::state::Stage;
use crate::run::{Status, Task, Work};
use crate::tsp::merge::Population;
use crate::{Result, Saved};

pub(super) struct Merging<'a, 'r> {
    pub population: Population<'a>,
    record: &'a mut Record<'r>,
    max_generations: u64,
    /// The population's [`spread`] when this task began.
    first_spread: f64,
}

impl<'a, 'r> Merging<'a, 'r> {
    pub fn new(
        population: Population<'a>,
        record: &'a mut Record<'r>,
        max_generations: u64,
    ) -> Self {
        Self {
            first_spread: spread(&population),
            population,
            record,
            max_generations,
        }
    }

    fn status(&self) -> Status {
        let population = &self.population;
        if self.record.has_reached_target() {
            Status::TargetReached
        } else if population.generations >= self.max_generations || population.has_stalled() {
            Status::Done
        } else {
            Status::Working
        }
    }

    fn breed(&mut self) -> Result<()> {
        let population = &mut self.population;
        population.breed();
        if population.best_cost() < self.record.cost {
            self.record.offer(population.best_order());
        }
        let moment = Moment::Merging {
            generation: population.generations,
        };
        let mean_length = self.record.length_at(population.mean_cost());
        self.record.trace(moment, mean_length)
    }
}

impl Task for Merging<'_, '_> {
    fn step(&mut self) -> Result<Status> {
        if self.status() == Status::Working {
            self.breed()?;
        }
        Ok(self.status())
    }

    fn work(&self) -> Option<Work> {
        // The tours draw together as the merge goes on, which is all that foretells its end.
        let fraction = if self.first_spread > 0.0 {
            1.0 - spread(&self.population) / self.first_spread
        } else {
            1.0
        };
        Some(Work {
            phase: "merging",
            unit: "generations",
            done: self.population.generations as f64,
            fraction: fraction.clamp(0.0, 1.0),
        })
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        self.record.save(Stage::Merging(self.population.save()))
    }
}

/// How far the mean cost lies above the least.
fn spread(population: &Population) -> f64 {
    population.mean_cost() - population.best_cost() as f64
}
