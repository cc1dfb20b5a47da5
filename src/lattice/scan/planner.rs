//! Shares the work among a scan's simulations, and adds temperatures near the critical one.
//!
//! Work goes in rounds. In each, a simulation may have had twice as much as in the last, so all
//! points get rough answers early, and one that never equilibrates starves no other. A round is done
//! in slices, each of which is a step of the task; users know them as turns.
//!
//! Work is counted in estimated seconds of one core and not by the clock, so a scan is the same on
//! every machine.

use crate::lattice::ensemble::footprint::check_room_to_save;
use crate::lattice::scan::critical::{self, Bracket, Critical, Curve, SIZES_USED};
use crate::lattice::scan::grid::{FIT_RADIUS_STEPS, FLANK_STEPS, Grid};
use crate::lattice::scan::options::is_temperature;
use crate::lattice::scan::setup::Setup;
use crate::lattice::scan::simulation::{SavedSimulation, Simulation};
use crate::lattice::scan::tuning;
use crate::run::{MAX_SWEEPS, Status, Task, Work, expect_fit};
use crate::{Result, Saved};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// A simulation's allowance in the first round.
const FIRST_ALLOWANCE_SECONDS: f64 = 0.002;
/// All the work that a scan may take if the job sets it no precision and no other end.
const DEFAULT_BUDGET_SECONDS: f64 = 44.0;
/// Without a limit on the scan, a simulation is given up if it has not equilibrated after this.
const MAX_EQUILIBRATION_SECONDS: f64 = 120.0;
/// A simulation that has used this part of its allowance waits for the next round.
const ALLOWANCE_USED_UP: f64 = 0.9;

/// The critical temperature's relative statistical error is to be this part of the precision.
const CRITICAL_PRECISION: f64 = 0.01;
/// While the cumulants show no clear crossing, the runs around it should grow by this factor.
const GROWTH_WITHOUT_CROSSING: f64 = 2.0;
/// The allowances at the centre of the fits, in units of the round's, the largest size first. These
/// make the critical temperature's error least.
const CENTRE_SHARES: [f64; SIZES_USED] = [16.0, 11.0, 2.0];
/// A flank has this part of the allowance of its size's centre.
const FLANK_SHARE: f64 = 1.0 / 12.0;

/// A temperature within this many steps of the centre is the centre.
const CENTRE_RADIUS_STEPS: f64 = 0.5;
/// The centre stays while the crossing is within this many steps of it, plus the crossing's error.
const CENTRE_TOLERANCE_STEPS: f64 = 0.6;
/// The centre moves by at most this many flanks in a round.
const MAX_CENTRE_MOVE_FLANKS: f64 = 2.0;
/// A bracket that is wider than this many flanks is narrowed before a centre is chosen.
const WIDE_BRACKET_FLANKS: f64 = 10.0;
/// A temperature can serve as a flank if it is within this many flanks of the right place.
const FLANK_TOLERANCE: f64 = 0.45;
/// Temperatures whose relative difference is below this are the same.
const SAME_TEMPERATURE: f64 = 1e-9;
const MAX_ADDED_TEMPERATURES: usize = 40;

pub(super) struct Planner<'a> {
    setup: &'a Setup<'a>,
    pub simulations: Vec<Simulation>,
    round: Round,
    /// The slices of work that have been done.
    pub turns: u64,
    /// Whether one of the planner's own limits ended the scan when all goals had just been met.
    pub gave_up_between_goals: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Round {
    /// The seconds that an ordinary simulation may have spent by the end of the round.
    allowance: f64,
    /// The temperature about which the crossings are fitted, once it has been chosen.
    centre: Option<f64>,
}

/// What a checkpoint holds of a scan.
#[derive(Serialize, Deserialize)]
struct SavedPlanner {
    cursor: SavedCursor,
    #[serde(rename = "rounds")]
    round: Round,
    #[serde(rename = "tracks")]
    simulations: Vec<SavedSimulation>,
}

/// How far a saved scan had come. Format 1 has further fields here, which are passed over.
#[derive(Serialize, Deserialize)]
struct SavedCursor {
    #[serde(rename = "done")]
    turns: u64,
}

/// How much more work a simulation should have.
#[derive(Clone, Copy)]
struct Demand {
    /// The factor by which its kept run should grow.
    growth: f64,
    /// Its allowance, in units of the round's.
    share: f64,
}

/// Where the critical temperature needs more work, and how much.
struct Focus {
    centre: f64,
    grid: Grid,
    /// The factor by which the runs there should grow.
    growth: f64,
}

impl<'a> Planner<'a> {
    /// The scan that is being resumed, or else a fresh one.
    pub fn new(setup: &'a Setup<'a>, saved: Option<&Saved>) -> Result<Self> {
        tuning::check_memory(setup)?;
        let mut planner = Self {
            setup,
            simulations: Vec::new(),
            round: Round {
                allowance: FIRST_ALLOWANCE_SECONDS * setup.device_speed(),
                centre: None,
            },
            turns: 0,
            gave_up_between_goals: false,
        };
        match saved {
            Some(saved) => planner.restore(saved.decode()?)?,
            None => planner.start()?,
        }
        Ok(planner)
    }

    fn start(&mut self) -> Result<()> {
        for size_index in 0..self.setup.sizes.len() {
            for ladder in self.setup.ladders() {
                let simulation = Simulation::new(self.setup, size_index, ladder)?;
                self.simulations.push(simulation);
            }
        }
        Ok(())
    }

    fn restore(&mut self, saved: SavedPlanner) -> Result<()> {
        let Round { allowance, centre } = saved.round;
        expect_fit(allowance >= self.round.allowance && allowance.is_finite())?;
        expect_fit(centre.is_none_or(is_temperature))?;
        expect_fit(saved.cursor.turns <= self.setup.job.turns.unwrap_or(MAX_SWEEPS))?;
        let asked_for = self.setup.sizes.len() * self.setup.ladders().count();
        let count = saved.simulations.len();
        expect_fit(count == asked_for || (count > asked_for && self.can_cross()))?;

        self.round = saved.round;
        self.turns = saved.cursor.turns;
        for simulation in saved.simulations {
            let simulation = Simulation::restore(self.setup, simulation)?;
            self.simulations.push(simulation);
        }
        Ok(())
    }

    fn can_cross(&self) -> bool {
        critical::can_cross(&self.setup.model, &self.setup.sizes)
    }

    fn grid_near(&self, temperature: f64) -> Grid {
        Grid::near(&self.setup.model, self.setup.largest_size(), temperature)
    }

    /// The cumulants of the largest sizes, or none if they cannot cross.
    fn curves(&self) -> Vec<Curve> {
        if !self.can_cross() {
            return Vec::new();
        }
        let sizes = self.setup.sizes.len();
        (sizes.saturating_sub(SIZES_USED)..sizes)
            .map(|size_index| self.curve(size_index))
            .collect()
    }

    fn curve(&self, size_index: usize) -> Curve {
        let results = self
            .simulations
            .iter()
            .filter(|simulation| simulation.status.size_index == size_index)
            .flat_map(Simulation::results);
        let side = self.setup.sizes[size_index].width;
        Curve::new(&self.setup.model, side, results)
    }

    /// The critical temperature by the results so far, if they show one.
    pub fn critical(&self) -> Option<Critical> {
        let curves = self.curves();
        let centre = match self.round.centre {
            Some(centre) => centre,
            None => critical::bracket(&curves)?.guess,
        };
        let radius = self.grid_near(centre).fit_radius();
        critical::locate(&self.setup.model, &curves, centre, radius)
    }

    /// Adds temperatures: first to narrow the bracket around the transition, and then to keep a
    /// centre and two flanks at the crossing.
    fn refine(&mut self) -> Result<()> {
        let Some(bracket) = critical::bracket(&self.curves()) else {
            return Ok(());
        };
        let grid = self.grid_near(self.round.centre.unwrap_or(bracket.guess));
        if let Some(centre) = self.round.centre {
            let centre = self.next_centre(centre, &bracket, grid);
            return self.centre_on(centre, grid);
        }

        let simulations_before = self.simulations.len();
        self.quarter_if_wide(&bracket, grid)?;
        if self.simulations.len() == simulations_before {
            self.centre_on(bracket.guess, grid)?;
        }
        Ok(())
    }

    fn quarter_if_wide(&mut self, bracket: &Bracket, grid: Grid) -> Result<()> {
        let width = bracket.above - bracket.below;
        if width > WIDE_BRACKET_FLANKS * grid.length(FLANK_STEPS) {
            for part in [0.25, 0.5, 0.75] {
                self.add_temperature(grid.nearest(bracket.below + part * width))?;
            }
        }
        Ok(())
    }

    /// The centre follows the crossing of the two largest sizes. Without one, it stays inside the
    /// bracket.
    fn next_centre(&self, centre: f64, bracket: &Bracket, grid: Grid) -> f64 {
        let crossing = self.critical().and_then(|mut found| found.crossings.pop());
        let Some(crossing) = crossing else {
            let is_inside = (bracket.below..bracket.above).contains(&centre);
            return if is_inside { centre } else { bracket.guess };
        };

        let offset = crossing.temperature.mean - centre;
        let error = crossing.temperature.error.unwrap_or(0.0);
        if offset.abs() > grid.length(CENTRE_TOLERANCE_STEPS) + error {
            let max_move = MAX_CENTRE_MOVE_FLANKS * grid.length(FLANK_STEPS);
            centre + offset.clamp(-max_move, max_move)
        } else {
            centre
        }
    }

    /// Makes the nearest point of the grid the centre, and sees that it and its flanks are run.
    fn centre_on(&mut self, temperature: f64, grid: Grid) -> Result<()> {
        // The flanks of an earlier centre serve if they are near enough.
        let tolerance = FLANK_TOLERANCE * grid.length(FLANK_STEPS);
        let mut wanted = Vec::new();
        for steps in [-FLANK_STEPS, FLANK_STEPS] {
            let flank = grid.offset(temperature, steps);
            let is_served = self
                .temperatures()
                .any(|own| (own - flank).abs() < tolerance);
            if !is_served {
                wanted.push(flank);
            }
        }
        let centre = grid.nearest(temperature);
        wanted.push(centre);

        self.round.centre = Some(centre);
        for temperature in wanted {
            self.add_temperature(temperature)?;
        }
        Ok(())
    }

    /// The temperature of each simulation.
    fn temperatures(&self) -> impl Iterator<Item = f64> {
        self.simulations.iter().map(Simulation::temperature)
    }

    /// Adds a simulation of every size, unless the scan has this temperature or too many already.
    fn add_temperature(&mut self, temperature: f64) -> Result<()> {
        let sizes = self.setup.sizes.len();
        let max_simulations = sizes * (self.setup.temperatures.len() + MAX_ADDED_TEMPERATURES);
        let is_present = self
            .temperatures()
            .any(|own| (own / temperature - 1.0).abs() < SAME_TEMPERATURE);
        if is_present || self.simulations.len() >= max_simulations {
            return Ok(());
        }
        for size_index in 0..sizes {
            let simulation = Simulation::refined(self.setup, size_index, temperature)?;
            self.simulations.push(simulation);
        }
        Ok(())
    }

    /// There is no focus before a centre is chosen, or once the critical temperature is precise.
    fn focus(&self) -> Option<Focus> {
        let centre = self.round.centre?;
        let growth = match self.critical() {
            Some(found) => {
                let wanted_error =
                    CRITICAL_PRECISION * self.setup.precision * found.temperature.mean;
                (found.statistical_error / wanted_error).powi(2)
            }
            None => GROWTH_WITHOUT_CROSSING,
        };
        if growth <= 1.0 {
            return None;
        }
        Some(Focus {
            centre,
            grid: self.grid_near(centre),
            growth,
        })
    }

    /// What a simulation needs for its own averages, or more if the critical temperature rests on it.
    fn demand(&self, simulation: &Simulation, focus: Option<&Focus>) -> Demand {
        let own = Demand {
            growth: simulation.growth_needed(self.setup.precision),
            share: 1.0,
        };
        let larger_sizes = self.setup.sizes.len() - 1 - simulation.status.size_index;
        let (Some(focus), Some(&centre_share)) = (focus, CENTRE_SHARES.get(larger_sizes)) else {
            return own;
        };

        let steps = focus
            .grid
            .steps_between(simulation.temperature(), focus.centre);
        if steps < CENTRE_RADIUS_STEPS {
            return Demand {
                growth: own.growth.max(focus.growth * focus.growth),
                share: centre_share,
            };
        }
        let flank_share = FLANK_SHARE * centre_share;
        let has_allowance_left = simulation.seconds_spent() < flank_share * self.round.allowance;
        if steps < FIT_RADIUS_STEPS && has_allowance_left {
            return Demand {
                growth: own.growth.max(focus.growth),
                share: flank_share,
            };
        }
        own
    }

    /// The simulations that more work would help, each by its index and with its demand.
    fn unmet_demands(&self) -> Vec<(usize, Demand)> {
        let focus = self.focus();
        let mut demands = Vec::new();
        for (index, simulation) in self.simulations.iter().enumerate() {
            let demand = self.demand(simulation, focus.as_ref());
            if simulation.wants_more(self.setup, demand.growth) {
                demands.push((index, demand));
            }
        }
        demands
    }

    /// Gives simulations their next goals, once all have met their last. Rounds pass until some
    /// simulation has work. If none has any on return, the scan is over.
    fn set_goals(&mut self) -> Result<()> {
        let mut demands = self.unmet_demands();
        loop {
            if self.are_all_hopeless(&demands) {
                self.gave_up_between_goals = true;
                return Ok(());
            }
            self.grant(&demands)?;
            if self.is_busy() {
                return Ok(());
            }

            // No simulation that wants work has any allowance left, so the round is over.
            if self.setup.refines() {
                self.refine()?;
            }
            self.round.allowance *= 2.0;
            demands = self.unmet_demands();
            if self.is_busy() || demands.is_empty() {
                return Ok(());
            }
        }
    }

    /// Whether a scan with no limit has only such simulations left as may never equilibrate.
    fn are_all_hopeless(&self, demands: &[(usize, Demand)]) -> bool {
        let max_seconds = MAX_EQUILIBRATION_SECONDS * self.setup.device_speed();
        let are_hopeless = demands.iter().all(|&(index, _)| {
            let simulation = &self.simulations[index];
            !simulation.is_equilibrated() && simulation.seconds_spent() > max_seconds
        });
        !self.setup.job.is_bounded() && !demands.is_empty() && are_hopeless
    }

    /// Extends those of these simulations that have allowance left in this round.
    fn grant(&mut self, demands: &[(usize, Demand)]) -> Result<()> {
        let allowance = self.round.allowance;
        for &(index, Demand { growth, share }) in demands {
            let simulation = &mut self.simulations[index];
            let spent = simulation.seconds_spent();
            if spent < ALLOWANCE_USED_UP * share * allowance {
                simulation.extend(self.setup, growth, share * allowance - spent)?;
            }
        }
        Ok(())
    }

    fn is_busy(&self) -> bool {
        self.simulations.iter().any(Simulation::is_busy)
    }

    /// Whether a scan that the job gives no end of its own has used up the default budget.
    fn is_over_default_budget(&self) -> bool {
        let job = self.setup.job;
        let has_own_end = job.precision.is_some()
            || job.run.sweeps.is_some()
            || job.samples.is_some()
            || job.is_bounded();
        if has_own_end {
            return false;
        }
        let spent: f64 = self.simulations.iter().map(Simulation::seconds_spent).sum();
        spent > DEFAULT_BUDGET_SECONDS * self.setup.device_speed()
    }

    fn is_out_of_turns(&self) -> bool {
        self.setup.job.turns == Some(self.turns)
    }

    /// Does one slice of work, in which every busy simulation goes the same part of the way to its
    /// goal.
    fn advance(&mut self) -> Result<()> {
        let seconds_left: f64 = self.simulations.iter().map(Simulation::seconds_left).sum();
        let part = (tuning::slice_seconds(self.setup) / seconds_left).min(1.0);
        self.simulations
            .par_iter_mut()
            .with_max_len(1)
            .filter(|simulation| simulation.is_busy())
            .try_for_each(|simulation| advance_towards_goal(simulation, part))
    }

    /// Brings up to date the results of the simulations that the end of the scan has cut short.
    pub fn review_unfinished(&mut self) -> Result<()> {
        self.simulations
            .par_iter_mut()
            .filter(|simulation| simulation.is_busy())
            .try_for_each(Simulation::review)
    }
}

impl Task for Planner<'_> {
    fn step(&mut self) -> Result<Status> {
        // A checkpoint of format 1 may have been saved after the last turn.
        if self.is_out_of_turns() {
            return Ok(Status::Done);
        }
        self.advance()?;
        self.turns += 1;

        if self.is_over_default_budget() {
            self.gave_up_between_goals = !self.is_busy();
            return Ok(Status::Done);
        }
        if !self.is_busy() {
            self.set_goals()?;
        }
        if self.is_busy() && !self.is_out_of_turns() {
            Ok(Status::Working)
        } else {
            Ok(Status::Done)
        }
    }

    fn work(&self) -> Option<Work> {
        let job = self.setup.job;
        let done = self.turns as f64;
        let by_turns = job.turns.map_or(0.0, |turns| done / turns as f64);
        let by_time = job
            .run
            .time_limit
            .map_or(0.0, |limit| self.setup.control.seconds() / limit);
        Some(Work {
            phase: "scanning",
            unit: "turns",
            done,
            fraction: by_turns.max(by_time).min(1.0),
        })
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        let averages_bytes = |simulation: &Simulation| simulation.ensemble.averages_bytes();
        check_room_to_save(self.simulations.iter().map(averages_bytes).sum())?;
        let simulations = self.simulations.iter().map(Simulation::save);
        let saved = SavedPlanner {
            cursor: SavedCursor { turns: self.turns },
            round: self.round,
            simulations: simulations.collect::<Result<_>>()?,
        };
        Saved::new(&saved).map(Some)
    }
}

/// Makes this part of the sweeps that a simulation has left, and reviews it if it reaches its goal.
fn advance_towards_goal(simulation: &mut Simulation, part: f64) -> Result<()> {
    let sweeps = (part * simulation.sweeps_left() as f64).ceil() as u64;
    simulation.sweep(sweeps)?;
    if !simulation.is_busy() {
        simulation.review()?;
    }
    Ok(())
}
