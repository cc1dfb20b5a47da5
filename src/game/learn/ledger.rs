//! Turns the runs' samples into time: each visit to contentment stands for its expected quiet steps.

use super::{Best, Outcome, Profile};
use crate::Estimate;
use crate::game::Game;
use crate::game::kernel::Runs;
use crate::stats::{Derived, Diagnosis, MIN_TERMS, Series};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// Runs are pooled into this many independent sets.
const SETS: usize = 64;
/// Profiles that are followed: while there are fewer than the first, any; then only those with all content.
const FOLLOWED: [usize; 2] = [1 << 13, 1 << 16];
const LISTED: usize = 1024;
/// With fewer visits, their weight in the long run is unknown.
const ENOUGH_VISITS: f64 = 200.0;

/// The averages after the burn-in. Time is counted in units in which a visit and one step together make 1.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Shares {
    /// Each profile's welfare, and its time in each set.
    profiles: IndexMap<Vec<u8>, (f64, Vec<f64>), FxBuildHasher>,
    totals: Vec<f64>,
    /// Time, time with all content, and time times welfare above `floor`.
    series: Series<3>,
    floor: f64,
    visits: f64,
}

impl Shares {
    pub fn new(game: &Game, runs: usize) -> Self {
        let least = |agent: &crate::game::Agent| {
            agent.payoffs.iter().copied().fold(f64::INFINITY, f64::min)
        };
        let (totals, floor) = (
            vec![0.0; runs.min(SETS)],
            game.agents().iter().map(least).sum(),
        );
        Self {
            profiles: IndexMap::default(),
            totals,
            series: Series::new(runs),
            floor,
            visits: 0.0,
        }
    }

    /// Adds a stretch of so many steps, and returns its mean welfare and its share of contentment.
    pub fn add(&mut self, game: &Game, runs: &Runs, steps: u32) -> [f64; 2] {
        let (leaving, sets, mut profile, mut sums) = (
            runs.odds.leaving.max(1e-100),
            self.totals.len(),
            Vec::new(),
            [0.0; 3],
        );
        let sample = |(run, view): (usize, crate::game::kernel::View)| {
            let (visits, mut gain) = (f64::from(view.visits()), 0.0);
            let times = [f64::from(steps) * leaving, visits * (1.0 - leaving)];
            for (kind, time) in times.into_iter().enumerate().filter(|time| time.1 > 0.0) {
                profile.clear();
                profile.extend(view.sampled(kind == 1));
                let welfare = if let Some((welfare, times)) = self.profiles.get_mut(&profile) {
                    times[run % sets] += time;
                    *welfare
                } else {
                    let welfare = game.welfare(&profile);
                    if self.profiles.len() < FOLLOWED[kind] {
                        let times = (0..sets)
                            .map(|set| if set == run % sets { time } else { 0.0 })
                            .collect();
                        self.profiles.insert(profile.clone(), (welfare, times));
                    }
                    welfare
                };
                gain += time * (welfare - self.floor);
            }
            self.totals[run % sets] += times[0] + times[1];
            self.visits += visits;
            let sample = [times[0] + times[1], visits, gain];
            sums.iter_mut()
                .zip(sample)
                .for_each(|(sum, value)| *sum += value);
            sample
        };
        self.series.push(runs.views().enumerate().map(sample));
        [self.floor + sums[2] / sums[0], sums[1] / sums[0]]
    }

    fn doubt(&self, is_steady: bool) -> Option<String> {
        // Even as many unseen visits would weigh next to nothing.
        let are_visits_minor = ENOUGH_VISITS < 1e-3 * self.totals.iter().sum::<f64>();
        match self.series.doubt(2) {
            _ if !is_steady => Some("epsilon changes, and the shares are those at its end".into()),
            _ if self.visits < ENOUGH_VISITS && !are_visits_minor => Some(format!(
                "all agents were content only {} times, too few to weigh how long they stay so; raise --epsilon or --steps",
                self.visits
            )),
            Some(Diagnosis::Frozen) | None => None,
            Some(_) => {
                Some("the runs are too short to have forgotten their start; raise --steps".into())
            }
        }
    }

    /// All but the run's length and its best profiles.
    pub fn outcome(&self, epsilon: f64, is_steady: bool) -> Outcome {
        let (doubt, means, total) = (
            self.doubt(is_steady),
            self.series.means(),
            self.totals.iter().sum::<f64>(),
        );
        // One visit more, to a profile that may not have been seen at all, could move an average this much.
        let or_a_visit = |estimate: Estimate, reach: f64| Estimate {
            error: estimate
                .error
                .map(|error| libm::hypot(error, reach / total)),
            ..estimate
        };
        let per_time = |of: usize| {
            let ratio = means[of] / means[0];
            self.series.estimate(
                &Derived::new(ratio, [(of, 1.0 / means[0]), (0, -ratio / means[0])]),
                doubt.is_none(),
            )
        };
        let profile = |(actions, (welfare, times)): (&Vec<u8>, &(f64, Vec<f64>))| {
            let (share, scale) = (
                times.iter().sum::<f64>() / total,
                times.len() as f64 / total,
            );
            let terms = times
                .iter()
                .zip(&self.totals)
                .map(move |(time, total)| (time - share * total) * scale);
            Profile {
                actions: actions.clone(),
                welfare: *welfare,
                share: or_a_visit(Estimate::from_terms(share, terms), 1.0).trusted(doubt.is_none()),
            }
        };
        let mut profiles: Vec<Profile> = self.profiles.iter().map(profile).collect();
        profiles.sort_by(|a, b| b.share.mean.total_cmp(&a.share.mean));
        profiles.truncate(LISTED);
        let (welfare, content) = (
            or_a_visit(per_time(2), means[2] / means[0]).scaled(1.0, self.floor),
            or_a_visit(per_time(1), 1.0 - means[1] / means[0]),
        );
        Outcome {
            epsilon,
            steps: 0,
            burn_in: 0,
            welfare,
            content,
            best: None,
            best_settled: None,
            profiles,
            doubt,
        }
    }

    pub fn fits(&self, game: &Game, runs: usize) -> bool {
        let is_sound = |(actions, (_, times)): (&Vec<u8>, &(f64, Vec<f64>))| {
            times.len() == self.totals.len()
                && actions.len() == game.agents().len()
                && actions
                    .iter()
                    .zip(game.agents())
                    .all(|(&action, agent)| usize::from(action) < agent.actions.len())
        };
        self.totals.len() == runs.min(SETS)
            && self.series.is_like(&Series::new(runs))
            && self.profiles.iter().all(is_sound)
    }
}

/// Each run's steps so far, those jumped over included, and for both kinds of best profile its rank and time.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Clocks(#[serde(with = "crate::bytes")] pub Vec<[f64; 5]>);

impl Clocks {
    pub fn add(&mut self, runs: &Runs, steps: u32) {
        let holding = (1.0 - runs.odds.leaving) / runs.odds.leaving;
        let time = |steps: u32, visits: u32| {
            f64::from(steps)
                + if visits == 0 {
                    0.0
                } else {
                    holding * f64::from(visits)
                }
        };
        for (clock, view) in self.0.iter_mut().zip(runs.views()) {
            for kind in 0..2 {
                let [rank, steps, visits] = view.best(kind);
                if f64::from(rank) > clock[1 + 2 * kind] {
                    (clock[1 + 2 * kind], clock[2 + 2 * kind]) =
                        (rank.into(), clock[0] + time(steps, visits));
                }
            }
            clock[0] += time(steps, view.visits());
        }
    }

    pub fn best(&self, kind: usize, game: &Game, runs: &Runs) -> Option<Best> {
        let leader = runs
            .views()
            .max_by_key(|view| view.best(kind)[0])
            .filter(|view| view.best(kind)[0] > 0)?;
        let has_arrived = |clock: &[f64; 5]| {
            clock[1 + 2 * kind] + game.agents().len() as f64 >= leader.best(kind)[0].into()
        };
        let (actions, arrived) = (
            leader.best_profile(kind),
            self.0.iter().filter(|clock| has_arrived(clock)).count(),
        );
        let wait = |clock: &[f64; 5]| {
            if has_arrived(clock) {
                clock[2 + 2 * kind]
            } else {
                clock[0]
            }
        };
        let mean = self.0.iter().map(wait).sum::<f64>() / arrived as f64;
        let terms = self.0.iter().map(|clock| {
            (wait(clock) / mean - f64::from(has_arrived(clock))) * self.0.len() as f64
                / arrived as f64
        });
        let time = Estimate::from_terms(1.0, terms)
            .scaled(mean, 0.0)
            .trusted(arrived >= MIN_TERMS && mean.is_finite());
        Some(Best {
            welfare: game.welfare(&actions),
            actions,
            reached_by: arrived as u32,
            time,
        })
    }
}
