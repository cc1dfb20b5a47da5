//! Estimates each profile's share of the time, the mean welfare and the share of contentment.
//!
//! Let `leaving` be the chance that someone experiments when all are content. A visit then stands
//! for `(1 - leaving) / leaving` quiet steps, which could overflow. So time is counted here in
//! units in which a simulated step lasts `leaving`, and a visit's quiet steps `1 - leaving`.

use super::diagnosis::Diagnosis;
use super::results::{Outcome, Profile, keep_greatest};
use crate::Estimate;
use crate::game::kernel::{RunView, Runs, Sample};
use crate::game::model::Game;
use crate::stats::{self, Derived, ErrorBars, Series, Slope};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// Runs are pooled into this many independent sets, whose spread gives the errors of the shares.
const MAX_SETS: usize = 64;
/// Any profile that is sampled is followed while there are fewer than this many.
const MAX_PLAYED_PROFILES: usize = 1 << 13;
/// A profile with which all were content is followed while there are fewer than this many.
const MAX_VISITED_PROFILES: usize = 1 << 16;
/// With fewer visits, their weight in the long run is unknown.
const ENOUGH_VISITS: f64 = 200.0;
/// Visits that take less than this share of the time do not matter.
const NEGLIGIBLE_SHARE: f64 = 1e-3;
/// A simulated step lasts at least this long, so that a stretch without visits still takes time.
const MIN_LEAVING: f64 = 1e-100;

/// What one run contributes to the series in one stretch, at the three indices below.
type Observables = [f64; 3];
const TIME: usize = 0;
/// The time with all agents content.
const CONTENT_TIME: usize = 1;
/// The integral over time of the welfare above its floor.
const WELFARE_TIME: usize = 2;

/// Whether epsilon stayed the same while the shares were measured.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Noise {
    Constant,
    Changing,
}

/// The averages over time and runs in one stretch.
pub(super) struct StretchMeans {
    pub welfare: f64,
    pub content: f64,
}

/// A profile that is followed. Checkpoints store it as a pair.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "(f64, Vec<f64>)", into = "(f64, Vec<f64>)")]
struct ProfileTimes {
    welfare: f64,
    /// The time for which each set of runs played the profile.
    by_set: Vec<f64>,
}

impl From<(f64, Vec<f64>)> for ProfileTimes {
    fn from((welfare, by_set): (f64, Vec<f64>)) -> Self {
        Self { welfare, by_set }
    }
}

impl From<ProfileTimes> for (f64, Vec<f64>) {
    fn from(times: ProfileTimes) -> Self {
        (times.welfare, times.by_set)
    }
}

type Profiles = IndexMap<Vec<u8>, ProfileTimes, FxBuildHasher>;

/// The sums over the stretches since the burn-in.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Shares {
    profiles: Profiles,
    /// The whole time of each set of runs.
    #[serde(rename = "totals")]
    set_times: Vec<f64>,
    series: Series<3>,
    /// A lower bound on the welfare. Subtracting it keeps the digits of payoffs far from 0.
    #[serde(rename = "floor")]
    welfare_floor: f64,
    visits: f64,
}

impl Shares {
    pub fn new(game: &Game, run_count: usize) -> Self {
        let least_payoffs = game
            .agents()
            .iter()
            .map(|agent| agent.payoffs.iter().copied().fold(f64::INFINITY, f64::min));
        Self {
            profiles: Profiles::default(),
            set_times: vec![0.0; run_count.min(MAX_SETS)],
            series: Series::new(run_count),
            welfare_floor: least_payoffs.sum(),
            visits: 0.0,
        }
    }

    /// Adds the stretch that the runs have just taken.
    pub fn add(&mut self, game: &Game, runs: &Runs, steps: u32, leaving: f64) -> StretchMeans {
        let mut tally = StretchTally {
            game,
            steps,
            leaving: leaving.max(MIN_LEAVING),
            welfare_floor: self.welfare_floor,
            profiles: &mut self.profiles,
            set_times: &mut self.set_times,
            sums: Observables::default(),
            actions: Vec::new(),
        };
        let observables = runs.views().enumerate().map(|(index, run)| {
            self.visits += f64::from(run.visits());
            tally.add_run(index, run)
        });
        self.series.push(observables);

        let sums = tally.sums;
        StretchMeans {
            welfare: self.welfare_floor + sums[WELFARE_TIME] / sums[TIME],
            content: sums[CONTENT_TIME] / sums[TIME],
        }
    }

    /// The averages with their errors. The caller fills in the run's length and its best profiles.
    pub fn outcome(&self, epsilon: f64, noise: Noise) -> Outcome {
        let diagnosis = self.diagnose(noise);
        let estimator = Estimator {
            shares: self,
            total_time: self.total_time(),
            error_bars: ErrorBars::unless(diagnosis),
        };

        let mut profiles: Vec<Profile> = self
            .profiles
            .iter()
            .map(|(actions, times)| Profile {
                actions: actions.clone(),
                welfare: times.welfare,
                share: estimator.share(times),
            })
            .collect();
        keep_greatest(&mut profiles);

        Outcome {
            epsilon,
            steps: 0,
            burn_in: 0,
            welfare: estimator.welfare(),
            content: estimator.content(),
            best: None,
            best_settled: None,
            profiles,
            diagnosis,
            weight: Some(estimator.total_time),
            elapsed: None,
        }
    }

    fn total_time(&self) -> f64 {
        self.set_times.iter().sum()
    }

    /// Why errors cannot be given, if they cannot.
    fn diagnose(&self, noise: Noise) -> Option<Diagnosis> {
        if noise == Noise::Changing {
            return Some(Diagnosis::ChangingEpsilon);
        }
        // In a long enough run, even that many unseen visits would weigh next to nothing.
        let are_visits_negligible = ENOUGH_VISITS < NEGLIGIBLE_SHARE * self.total_time();
        if self.visits < ENOUGH_VISITS && !are_visits_negligible {
            return Some(Diagnosis::FewVisits(self.visits as u32));
        }
        match self.series.diagnose(WELFARE_TIME) {
            None | Some(stats::Diagnosis::Frozen) => None,
            Some(_) => Some(Diagnosis::TooShort),
        }
    }

    /// Whether saved shares could be those of this game and this many runs.
    pub fn fits(&self, game: &Game, run_count: usize) -> bool {
        let set_count = run_count.min(MAX_SETS);
        self.set_times.len() == set_count
            && self.series.has_shape_of(&Series::new(run_count))
            && self.profiles.keys().all(|actions| game.is_profile(actions))
            && self
                .profiles
                .values()
                .all(|times| times.by_set.len() == set_count)
    }
}

/// Adds one stretch to the shares, run by run.
struct StretchTally<'a> {
    game: &'a Game,
    steps: u32,
    leaving: f64,
    welfare_floor: f64,
    profiles: &'a mut Profiles,
    set_times: &'a mut [f64],
    /// The sums over the runs so far.
    sums: Observables,
    /// Room for the profile that is being looked up.
    actions: Vec<u8>,
}

impl StretchTally<'_> {
    /// The last profile stands for all the run's simulated steps, and the sampled visit for all
    /// its quiet ones.
    fn add_run(&mut self, index: usize, run: RunView) -> Observables {
        let set = index % self.set_times.len();
        let visits = f64::from(run.visits());
        let simulated_time = f64::from(self.steps) * self.leaving;
        let quiet_time = visits * (1.0 - self.leaving);

        let mut welfare_time = 0.0;
        if simulated_time > 0.0 {
            welfare_time += self.add_sample(run, Sample::LastStep, set, simulated_time);
        }
        if quiet_time > 0.0 {
            welfare_time += self.add_sample(run, Sample::Visit, set, quiet_time);
        }
        let time = simulated_time + quiet_time;
        self.set_times[set] += time;

        let mut observables = Observables::default();
        observables[TIME] = time;
        // A visit and its quiet steps last one unit together.
        observables[CONTENT_TIME] = visits;
        observables[WELFARE_TIME] = welfare_time;
        for (sum, value) in self.sums.iter_mut().zip(observables) {
            *sum += value;
        }
        observables
    }

    /// Credits time to a sampled profile. Returns that time multiplied by its welfare above the floor.
    fn add_sample(&mut self, run: RunView, sample: Sample, set: usize, time: f64) -> f64 {
        self.actions.clear();
        self.actions.extend(run.sampled_profile(sample));
        if let Some(times) = self.profiles.get_mut(&self.actions) {
            times.by_set[set] += time;
            return time * (times.welfare - self.welfare_floor);
        }

        let welfare = self.game.welfare(&self.actions);
        let limit = match sample {
            Sample::LastStep => MAX_PLAYED_PROFILES,
            Sample::Visit => MAX_VISITED_PROFILES,
        };
        if self.profiles.len() < limit {
            let mut by_set = vec![0.0; self.set_times.len()];
            by_set[set] = time;
            self.profiles
                .insert(self.actions.clone(), ProfileTimes { welfare, by_set });
        }
        time * (welfare - self.welfare_floor)
    }
}

/// Turns sums into averages over time. Each is a ratio, whose error the delta method gives.
struct Estimator<'a> {
    shares: &'a Shares,
    total_time: f64,
    error_bars: ErrorBars,
}

impl Estimator<'_> {
    fn share(&self, times: &ProfileTimes) -> Estimate {
        let share = times.by_set.iter().sum::<f64>() / self.total_time;
        let scale = times.by_set.len() as f64 / self.total_time;
        let terms = times
            .by_set
            .iter()
            .zip(&self.shares.set_times)
            .map(|(time, set_time)| (time - share * set_time) * scale);
        self.allow_for_unseen_visit(Estimate::from_terms(share, terms), 1.0)
            .with_error_bars(self.error_bars)
    }

    fn welfare(&self) -> Estimate {
        let above_floor = self.per_time(WELFARE_TIME);
        self.allow_for_unseen_visit(above_floor, above_floor.mean)
            .scaled(1.0, self.shares.welfare_floor)
    }

    fn content(&self) -> Estimate {
        let content = self.per_time(CONTENT_TIME);
        self.allow_for_unseen_visit(content, 1.0 - content.mean)
    }

    fn per_time(&self, observable: usize) -> Estimate {
        let series = &self.shares.series;
        let means = series.means();
        let ratio = means[observable] / means[TIME];
        let gradient = [
            Slope {
                index: observable,
                derivative: 1.0 / means[TIME],
            },
            Slope {
                index: TIME,
                derivative: -ratio / means[TIME],
            },
        ];
        series.estimate(&Derived::new(ratio, gradient), self.error_bars)
    }

    /// Widens an error by the effect of one more visit, perhaps to a profile that was never seen,
    /// whose value lies this far from the average.
    fn allow_for_unseen_visit(&self, estimate: Estimate, distance: f64) -> Estimate {
        let effect = distance / self.total_time;
        Estimate {
            error: estimate.error.map(|error| libm::hypot(error, effect)),
            ..estimate
        }
    }
}
