//! Shares the work among the tracks, and adds temperatures near the critical one.
//!
//! Work goes in rounds. In each, a track may have had twice as much as in the last, so all points get
//! rough answers early, and one that never settles starves no other. Work is counted by an estimate
//! and not by the clock, so a scan is the same on every machine.

use super::Setup;
use super::critical::{self, Critical, Curve, Exponents};
use super::track::{Course, Track};
use crate::lattice::job::ensemble::SavedEnsemble;
use crate::run::{Batch, Chains, Cursor, Flow, expect_fit};
use crate::{Control, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// In seconds of one core: a turn, which the run loop takes for a sweep, and a track's share of the first round.
const TURN_SECONDS: f64 = 0.05;
const FIRST_ALLOWANCE: f64 = 0.002;
/// With no time limit: all that a scan with no precision may take, and what a track may take to settle.
const USUAL_SECONDS: f64 = 44.0;
const SETTLING_SECONDS: f64 = 120.0;
/// The critical temperature's relative noise is to be this part of the precision.
const CRITICAL_PRECISION: f64 = 0.01;
/// Allowances of the tracks nearest the critical temperature, the largest size first. These make its error least.
const CENTRE_SHARES: [f64; 3] = [16.0, 11.0, 2.0];
const FLANK_SHARE: f64 = 1.0 / 12.0;
/// Added temperatures are multiples of a grid step, and a fit's flanks are so many steps from its centre.
const FLANK_STEPS: f64 = 5.0;
const MAX_ADDED: usize = 40;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Rounds {
    allowance: f64,
    /// The temperature about which the crossings are fitted.
    centre: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    cursor: Cursor,
    rounds: Rounds,
    tracks: Vec<(Course, SavedEnsemble)>,
}

pub(super) struct Planner<'a> {
    setup: &'a Setup<'a>,
    pub tracks: Vec<Track>,
    rounds: Rounds,
}

impl<'a> Planner<'a> {
    /// A fresh scan, or the one that is being resumed.
    pub fn new(setup: &'a Setup<'a>, control: &Control) -> Result<(Self, Cursor)> {
        if let Some(Saved {
            cursor,
            rounds,
            tracks,
        }) = control.restore()?
        {
            expect_fit(!tracks.is_empty())?;
            let tracks = tracks
                .into_iter()
                .map(|saved| Track::restore(setup, saved))
                .collect::<Result<_>>()?;
            return Ok((
                Self {
                    setup,
                    tracks,
                    rounds,
                },
                cursor,
            ));
        }
        let ladders = setup.temperatures.chunks(if setup.tempers {
            setup.temperatures.len()
        } else {
            1
        });
        let courses = (0..setup.sizes.len()).flat_map(|size| {
            ladders
                .clone()
                .map(move |ladder| Course::new(size, ladder.into(), false))
        });
        let tracks = courses
            .map(|course| Track::new(setup, course))
            .collect::<Result<_>>()?;
        let rounds = Rounds {
            allowance: FIRST_ALLOWANCE * setup.pace(),
            centre: None,
        };
        Ok((
            Self {
                setup,
                tracks,
                rounds,
            },
            Cursor::default(),
        ))
    }

    fn curves(&self) -> Vec<Curve> {
        let curve = |(index, size): (usize, &crate::lattice::Size)| {
            let courses = self
                .tracks
                .iter()
                .map(|track| &track.course)
                .filter(|course| course.size == index);
            let results =
                courses.flat_map(|course| course.temperatures.iter().zip(&course.results));
            Curve::new(
                &self.setup.model,
                size.width,
                results.map(|(&temperature, result)| (temperature, &result.0)),
            )
        };
        let curves: Vec<_> = self.setup.sizes.iter().enumerate().map(curve).collect();
        curves
            .into_iter()
            .skip(self.setup.sizes.len().saturating_sub(3))
            .filter(|_| self.setup.can_cross())
            .collect()
    }

    fn bracket(curves: &[Curve]) -> Option<[f64; 3]> {
        critical::bracket(curves.first()?, curves.last()?)
    }

    /// Grid steps in a unit of temperature. Over a flank, the largest size's cumulant is close to a parabola.
    fn fineness(&self, temperature: f64) -> f64 {
        let side = self.setup.sizes[self.setup.sizes.len() - 1].width as f64;
        let flank = (0.25 * libm::pow(side, -Exponents::of(&self.setup.model).inverse_nu))
            .min(0.02)
            * temperature;
        let decade = libm::exp10(libm::log10(FLANK_STEPS / flank).floor());
        decade
            * [1.0, 2.0, 2.5, 5.0, 10.0]
                .into_iter()
                .find(|factor| 1.3 * factor * decade >= FLANK_STEPS / flank)
                .unwrap_or(10.0)
    }

    pub fn critical(&self) -> Option<Critical> {
        let curves = self.curves();
        let centre = self
            .rounds
            .centre
            .or(Self::bracket(&curves).map(|bracket| bracket[1]))?;
        critical::locate(
            &self.setup.model,
            &curves,
            centre,
            1.5 * FLANK_STEPS / self.fineness(centre),
        )
    }

    /// Narrows the bracket by quarters, and then keeps a centre and two flanks at the crossing.
    fn refine(&mut self) -> Result<()> {
        let Some([below, guess, above]) = Self::bracket(&self.curves()) else {
            return Ok(());
        };
        let fineness = self.fineness(self.rounds.centre.unwrap_or(guess));
        let on_grid =
            |temperature: f64, steps: f64| ((temperature * fineness).round() + steps) / fineness;
        let flank = FLANK_STEPS / fineness;
        let centre = match (
            self.rounds.centre,
            self.critical().and_then(|mut found| found.crossings.pop()),
        ) {
            (None, _) => {
                let quarters =
                    [0.25, 0.5, 0.75].map(|part| on_grid(below + part * (above - below), 0.0));
                if above - below > 10.0 * flank && self.add(&quarters)? {
                    return Ok(());
                }
                guess
            }
            (Some(centre), Some(crossing)) => {
                let (off, error) = (
                    crossing.temperature.mean - centre,
                    crossing.temperature.error.unwrap_or(0.0),
                );
                if off.abs() > 0.6 / fineness + error {
                    centre + off.clamp(-2.0 * flank, 2.0 * flank)
                } else {
                    centre
                }
            }
            (Some(centre), None) => {
                if (below..above).contains(&centre) {
                    centre
                } else {
                    guess
                }
            }
        };
        // Flanks from an earlier centre serve if they are near enough.
        let has_near = |wanted: &f64| {
            self.tracks
                .iter()
                .any(|track| (track.course.temperatures[0] - wanted).abs() < 0.45 * flank)
        };
        let flanks = [-FLANK_STEPS, FLANK_STEPS]
            .map(|steps| on_grid(centre, steps))
            .into_iter()
            .filter(|flank| !has_near(flank));
        let wanted: Vec<f64> = flanks.chain([on_grid(centre, 0.0)]).collect();
        self.rounds.centre = Some(on_grid(centre, 0.0));
        self.add(&wanted).map(drop)
    }

    /// Says whether any was new.
    fn add(&mut self, temperatures: &[f64]) -> Result<bool> {
        let (before, sizes) = (self.tracks.len(), self.setup.sizes.len());
        for &temperature in temperatures {
            let is_there = self
                .tracks
                .iter()
                .any(|track| (track.course.temperatures[0] / temperature - 1.0).abs() < 1e-9);
            if !is_there && self.tracks.len() < sizes * (self.setup.temperatures.len() + MAX_ADDED)
            {
                for size in 0..sizes {
                    self.tracks.push(Track::new(
                        self.setup,
                        Course::new(size, vec![temperature], true),
                    )?);
                }
            }
        }
        Ok(self.tracks.len() > before)
    }

    /// For each track, by what factor its kept run should grow, and its allowance in units of the round's.
    fn needs(&self) -> Vec<(f64, f64)> {
        let wanted = |found: Critical| {
            (found.noise / (CRITICAL_PRECISION * self.setup.precision * found.temperature.mean))
                .powi(2)
        };
        let critical = self.rounds.centre.map(|centre| {
            (
                centre,
                self.critical().map_or(2.0, wanted),
                self.fineness(centre),
            )
        });
        let need = |track: &Track| {
            let (own, rank) = (
                track.shortfall(self.setup.precision),
                self.setup.sizes.len() - 1 - track.course.size,
            );
            let Some(((centre, growth, fineness), share)) = critical.zip(CENTRE_SHARES.get(rank))
            else {
                return (own, 1.0);
            };
            match (track.course.temperatures[0] - centre).abs() * fineness {
                _ if growth <= 1.0 => (own, 1.0),
                steps if steps < 0.5 => (own.max(growth * growth), *share),
                steps
                    if steps < 1.5 * FLANK_STEPS
                        && track.spent() < FLANK_SHARE * share * self.rounds.allowance =>
                {
                    (own.max(growth), FLANK_SHARE * share)
                }
                _ => (own, 1.0),
            }
        };
        self.tracks.iter().map(need).collect()
    }

    /// Gives tracks their next goals, once all have met their last. Says whether any has one.
    fn plan(&mut self) -> Result<bool> {
        let (setup, is_busy) = (self.setup, |track: &Track| track.sweeps_left() > 0);
        loop {
            let wants = |planner: &Self, needs: &[(f64, f64)], track: usize| {
                planner.tracks[track].wants(setup, needs[track].0)
            };
            let (needs, allowance) = (self.needs(), self.rounds.allowance);
            let wanting: Vec<usize> = (0..self.tracks.len())
                .filter(|&track| wants(self, &needs, track))
                .collect();
            let is_hopeless = |&track: &usize| {
                !self.tracks[track].is_settled()
                    && self.tracks[track].spent() > SETTLING_SECONDS * setup.pace()
            };
            if setup.is_unbounded() && !wanting.is_empty() && wanting.iter().all(is_hopeless) {
                return Ok(false);
            }
            for &index in &wanting {
                let (track, (growth, share)) = (&mut self.tracks[index], needs[index]);
                if track.spent() < 0.9 * share * allowance {
                    track.extend(setup, growth, share * allowance - track.spent())?;
                }
            }
            if self.tracks.iter().any(is_busy) {
                return Ok(true);
            }
            if setup.refines() {
                self.refine()?;
            }
            self.rounds.allowance *= 2.0;
            let needs = self.needs();
            if self.tracks.iter().any(is_busy)
                || !(0..self.tracks.len()).any(|track| wants(self, &needs, track))
            {
                return Ok(self.tracks.iter().any(is_busy));
            }
        }
    }

    fn spent(&self) -> f64 {
        self.tracks.iter().map(Track::spent).sum()
    }
}

impl Chains for Planner<'_> {
    fn work(&self) -> (&'static str, f64) {
        ("turns", 1.0)
    }

    fn batch_limit(&self) -> u64 {
        1
    }

    fn next_pause(&self, done: u64) -> u64 {
        done + 1
    }

    /// The tracks that are short of their goals share a turn, by how far short they are.
    fn advance(&mut self, _: &Batch) -> Result<()> {
        let left: f64 = self
            .tracks
            .iter()
            .map(|track| track.sweeps_left() as f64 * track.sweep_seconds())
            .sum();
        let part = (TURN_SECONDS * self.setup.pace() / left).min(1.0);
        self.tracks
            .par_iter_mut()
            .with_max_len(1)
            .filter(|track| track.sweeps_left() > 0)
            .try_for_each(|track| {
                track.advance((part * track.sweeps_left() as f64).ceil() as u64)?;
                track.ensemble.settle()?;
                if track.sweeps_left() == 0 {
                    track.review()
                } else {
                    Ok(())
                }
            })
    }

    fn pause(&mut self, _: u64) -> Result<Flow> {
        let job = self.setup.job;
        let has_budget = job.precision.is_none()
            && job.run.sweeps.is_none()
            && job.dataset.is_none()
            && self.setup.is_unbounded();
        let is_spent = has_budget && self.spent() > USUAL_SECONDS * self.setup.pace();
        let goes_on = !is_spent
            && (self.tracks.iter().any(|track| track.sweeps_left() > 0) || self.plan()?);
        Ok(if goes_on {
            Flow::Continue
        } else {
            Flow::TargetReached
        })
    }

    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()> {
        let tracks = self
            .tracks
            .iter()
            .map(|track| Ok((track.course.clone(), track.ensemble.save()?)));
        control.save(&Saved {
            cursor,
            rounds: self.rounds,
            tracks: tracks.collect::<Result<_>>()?,
        })
    }
}
