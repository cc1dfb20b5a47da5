//! `learn` as parts with other runs, and the results of all runs together.
//!
//! Each average is a ratio whose denominator is the time covered. So the mean of the parts' averages, weighed by
//! their times, is the average of all runs.

use super::diagnosis::Diagnosis;
use super::options::Job;
use super::results::{Best, MAX_LISTED_PROFILES, Outcome, Profile, keep_greatest};
use crate::error::require;
use crate::game::kernel::WORTH_OF_ONE;
use crate::game::model::Game;
use crate::run::{Findings, even_ranges};
use crate::stats::{ErrorBars, MIN_TERMS};
use crate::{Error, Estimate, Report, Result, Split, Stop};
use indexmap::IndexMap;

impl Split for Job {
    const MAY_DIFFER: &'static [&'static str] = &["steps", "burn_in", "plan"];

    fn split(&self, _game: &Game, parts: usize) -> Result<Vec<Self>> {
        self.run.validate()?;
        self.courses()?;
        let Some(chains) = self.run.chains else {
            return Err(Error::missing("chains", "the job is split by its runs"));
        };
        let seed = self.run.seed_or_drawn();
        let parts = even_ranges(chains, parts, 1)
            .into_iter()
            .map(|chains| Self {
                run: self.run.for_part(seed, chains),
                ..self.clone()
            });
        Ok(parts.collect())
    }

    fn join(parts: Vec<Report<Self>>) -> Result<Findings<Self>> {
        let first = &parts[0];
        let course_count = first.outcomes().count();
        require!(
            parts
                .iter()
                .all(|part| part.outcomes().count() == course_count),
            "the parts have different numbers of outcomes"
        );
        let mut outcomes: Vec<Outcome> = (0..course_count)
            .map(|course| Pool::new(&parts, course).outcome())
            .collect();

        let mut results = first.results.clone();
        results.outcome = outcomes.remove(course_count - 1);
        results.earlier = outcomes;
        results.agent_steps_per_second = parts.iter().map(|part| part.agent_steps_per_second).sum();

        let mut settings = first.settings.clone();
        let run_count = parts.iter().map(run_count).fold(0, u32::saturating_add);
        settings.run.chains = Some(run_count);
        Ok(Findings {
            device: first.device.clone(),
            stop: Stop::Done,
            warnings: results.warnings(),
            settings,
            model_settings: (),
            results,
        })
    }
}

fn run_count(part: &Report<Job>) -> u32 {
    part.settings.run.chains.unwrap_or(1)
}

/// One part's outcome at one epsilon.
struct Piece<'a> {
    outcome: &'a Outcome,
    run_count: f64,
    weight: f64,
}

impl Piece<'_> {
    /// The share of a profile that the part does not list. It could have had one visit more, or lie just below the
    /// end of a full list.
    fn unlisted_share(&self) -> Estimate {
        let profiles = &self.outcome.profiles;
        let least_listed = profiles.get(MAX_LISTED_PROFILES - 1);
        let bound = least_listed.map_or(0.0, |profile| profile.share.mean);
        let has_errors = profiles.iter().any(|profile| profile.share.error.is_some());
        Estimate {
            mean: 0.0,
            error: has_errors.then_some(bound.max(1.0 / self.weight)),
        }
    }

    /// The steps of all its runs, with those that were jumped over.
    fn total_elapsed(&self) -> Option<f64> {
        Some(self.outcome.elapsed? * self.run_count)
    }
}

/// All parts' outcomes at one epsilon.
struct Pool<'a> {
    pieces: Vec<Piece<'a>>,
    /// The factor by which the agents saw the payoffs.
    payoff_scale: f64,
}

impl<'a> Pool<'a> {
    fn new(parts: &'a [Report<Job>], course: usize) -> Self {
        let outcome_of = |part: &'a Report<Job>| part.earlier.get(course).unwrap_or(&part.outcome);
        let has_weights = parts.iter().all(|part| outcome_of(part).weight.is_some());
        let mut pieces = Vec::new();
        for part in parts {
            let outcome = outcome_of(part);
            let run_count = f64::from(run_count(part));
            // On average the time is proportional to the steps that were kept, which is all that format 1 tells.
            let kept_steps = outcome.steps.saturating_sub(outcome.burn_in).max(1);
            let weight = match outcome.weight {
                Some(weight) if has_weights => weight,
                _ => run_count * kept_steps as f64,
            };
            pieces.push(Piece {
                outcome,
                run_count,
                weight,
            });
        }
        Self {
            pieces,
            payoff_scale: parts[0].payoff_map.scale,
        }
    }

    fn outcome(&self) -> Outcome {
        let first = self.pieces[0].outcome;
        let welfare = self.average(|outcome| outcome.welfare);
        let content = self.average(|outcome| outcome.content);
        let diagnosis = self.diagnose(welfare, content);
        let error_bars = ErrorBars::unless(diagnosis);

        let mut profiles = self.profiles();
        for profile in &mut profiles {
            profile.share = profile.share.with_error_bars(error_bars);
        }
        let run_count: f64 = self.pieces.iter().map(|piece| piece.run_count).sum();
        let total_elapsed: Option<f64> = self.pieces.iter().map(Piece::total_elapsed).sum();
        Outcome {
            epsilon: first.epsilon,
            steps: first.steps,
            burn_in: first.burn_in,
            welfare: welfare.with_error_bars(error_bars),
            content: content.with_error_bars(error_bars),
            best: self.best(|outcome| outcome.best.as_ref()),
            best_settled: self.best(|outcome| outcome.best_settled.as_ref()),
            profiles,
            diagnosis,
            weight: self.pieces.iter().map(|piece| piece.outcome.weight).sum(),
            elapsed: total_elapsed.map(|total| total / run_count),
        }
    }

    fn average(&self, estimate_of: fn(&Outcome) -> Estimate) -> Estimate {
        self.weighted_mean(self.pieces.iter().map(|piece| estimate_of(piece.outcome)))
    }

    /// Takes one estimate for each piece.
    fn weighted_mean(&self, estimates: impl Iterator<Item = Estimate>) -> Estimate {
        let weights = self.pieces.iter().map(|piece| piece.weight);
        let weighted: Vec<_> = estimates
            .zip(weights)
            .map(|(estimate, weight)| estimate.weighted(weight))
            .collect();
        Estimate::pooled(&weighted)
    }

    /// Why the whole has no errors, given its pooled averages.
    fn diagnose(&self, welfare: Estimate, content: Estimate) -> Option<Diagnosis> {
        let mut outcomes = self.pieces.iter().map(|piece| piece.outcome);
        match outcomes.clone().find_map(|outcome| outcome.diagnosis) {
            Some(Diagnosis::ChangingEpsilon) => Some(Diagnosis::ChangingEpsilon),
            Some(_) => Some(Diagnosis::UnsoundPart),
            None if welfare.error.is_some() && content.error.is_some() => None,
            None => {
                let all_have_errors = outcomes.all(|outcome| {
                    outcome.welfare.error.is_some() && outcome.content.error.is_some()
                });
                all_have_errors.then_some(Diagnosis::PartsDisagree)
            }
        }
    }

    /// The profiles that any part lists, with their shares of the whole time.
    fn profiles(&self) -> Vec<Profile> {
        let unlisted: Vec<Estimate> = self.pieces.iter().map(Piece::unlisted_share).collect();
        let mut listings = IndexMap::new();
        for (index, piece) in self.pieces.iter().enumerate() {
            for profile in &piece.outcome.profiles {
                let listing = listings.entry(&profile.actions).or_insert_with(|| Listing {
                    welfare: profile.welfare,
                    shares: unlisted.clone(),
                });
                listing.shares[index] = profile.share;
            }
        }

        let mut profiles = Vec::new();
        for (actions, listing) in listings {
            profiles.push(Profile {
                actions: actions.clone(),
                welfare: listing.welfare,
                share: self.weighted_mean(listing.shares.into_iter()),
            });
        }
        keep_greatest(&mut profiles);
        profiles
    }

    /// The best of the parts' best profiles. The runs of a part that has none as good waited in vain throughout.
    fn best(&self, best_of: fn(&Outcome) -> Option<&Best>) -> Option<Best> {
        let bests = self
            .pieces
            .iter()
            .filter_map(|piece| best_of(piece.outcome));
        let top = bests.max_by(|a, b| a.welfare.total_cmp(&b.welfare))?;

        let mut reached_by = 0u32;
        let mut total_wait = 0.0;
        let mut is_wait_known = true;
        // The error of each part's total wait, where it is known.
        let mut errors = Vec::new();
        for piece in &self.pieces {
            match best_of(piece.outcome) {
                Some(best) if self.is_tied(best, top) => {
                    let arrivals = f64::from(best.reached_by);
                    reached_by = reached_by.saturating_add(best.reached_by);
                    total_wait += arrivals * best.time.mean;
                    errors.push(best.time.error.map(|error| arrivals * error));
                }
                _ => {
                    is_wait_known &= piece.total_elapsed().is_some();
                    total_wait += piece.total_elapsed().unwrap_or(0.0);
                    errors.push(None);
                }
            }
        }

        let arrivals = f64::from(reached_by);
        let mean = total_wait / arrivals;
        let error = match errors.into_iter().collect::<Option<Vec<f64>>>() {
            Some(errors) => errors.into_iter().fold(0.0, libm::hypot) / arrivals,
            // Where arrivals are that rare, they are a Poisson process.
            None => mean / arrivals.sqrt(),
        };
        let has_error = is_wait_known && reached_by as usize >= MIN_TERMS && mean.is_finite();
        Some(Best {
            reached_by,
            time: Estimate {
                mean,
                error: has_error.then_some(error),
            },
            ..top.clone()
        })
    }

    /// The kernels round each agent's payoff, and cannot tell profiles apart that differ by no more than that.
    fn is_tied(&self, best: &Best, top: &Best) -> bool {
        let difference = (top.welfare - best.welfare) * self.payoff_scale;
        difference * WORTH_OF_ONE <= top.actions.len() as f64
    }
}

/// A profile as the parts list it.
struct Listing {
    welfare: f64,
    /// Its share in each part.
    shares: Vec<Estimate>,
}
