//! The runs as the loop sees them. Its sweeps are stretches of steps.

use super::ledger::{Clocks, Shares};
use super::{Job, Outcome};
use crate::error::require;
use crate::files::output::{Destination, SavedTrace, Trace};
use crate::game::Game;
use crate::game::kernel::Runs;
use crate::run::{Batch, Chains, Cursor, Flow, Origin, expect_fit};
use crate::{Control, Engine, Result, random};
use serde::{Deserialize, Serialize};

const TRACE_HEADER: [&str; 4] = ["step", "epsilon", "welfare", "content"];
/// With no length given, the run doubles from this many stretches and its second half is kept. It ends when
/// the shares have this error, or before it has taken this many agent-steps.
const FIRST_STRETCHES: u64 = 64;
const PRECISION: f64 = 5e-4;
const WORK: f64 = 4e9;

#[derive(Clone, Serialize, Deserialize)]
struct Books {
    shares: Shares,
    clocks: Clocks,
    /// The stretch at which `shares` began, and whether they are those that will be kept.
    first: u64,
    is_burnt_in: bool,
    epsilon: f64,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    cursor: Cursor,
    finished: Vec<Outcome>,
    books: Books,
    #[serde(with = "crate::bytes")]
    words: Vec<u32>,
    trace: SavedTrace,
}

pub(super) struct Learner<'a> {
    game: &'a Game,
    job: &'a Job,
    pub origin: Origin,
    pub stretch: u32,
    pub runs: Runs<'a>,
    pub trace: Trace<4>,
    finished: Vec<Outcome>,
    books: Books,
}

impl Books {
    fn new(game: &Game, runs: usize) -> Self {
        Self {
            shares: Shares::new(game, runs),
            clocks: Clocks(vec![[0.0; 5]; runs]),
            first: 0,
            is_burnt_in: false,
            epsilon: f64::NAN,
        }
    }
}

impl<'a> Learner<'a> {
    /// Fresh runs, or those that are being resumed.
    pub fn new(
        game: &'a Game,
        job: &'a Job,
        c: f64,
        trace: Option<&Destination>,
        engine: &'a Engine,
        control: &Control,
    ) -> Result<(Self, Cursor)> {
        let gpu = engine.gpu_for(
            job.run.chains.is_some_and(|chains| chains >= 8192)
                || job.run.time_limit.is_some_and(|limit| limit >= 5.0),
        );
        let origin = control.begin(
            &job.run,
            gpu.as_deref(),
            &(
                "learn",
                game.agents(),
                &job.epsilons,
                c,
                job.burn_in,
                job.measure_every,
            ),
        )?;
        let chains = job
            .run
            .chain_range(job.run.chains.unwrap_or(origin.pick(1024, 32_768, 1024)))?;
        let usual = job
            .run
            .sweeps
            .map_or(u64::MAX, |steps| steps / 128)
            .clamp(1, origin.pick(256, 4096, 256)) as u32;
        let (runs, trace) = (
            Runs::new(game, chains.clone(), c, engine, gpu)?,
            Trace::new(trace, TRACE_HEADER)?,
        );
        let (stretch, books) = (
            job.measure_every.unwrap_or(usual),
            Books::new(game, chains.len()),
        );
        let mut learner = Self {
            game,
            job,
            origin,
            stretch,
            runs,
            trace,
            finished: Vec::new(),
            books,
        };
        let Some(Saved {
            cursor,
            finished,
            books,
            words,
            trace,
        }) = control.restore()?
        else {
            return Ok((learner, Cursor::default()));
        };
        expect_fit(books.shares.fits(game, chains.len()) && books.clocks.0.len() == chains.len())?;
        learner.runs.restore(words)?;
        learner.trace.restore(trace)?;
        Ok((
            Self {
                finished,
                books,
                ..learner
            },
            cursor,
        ))
    }

    pub fn chains(&self) -> usize {
        self.books.clocks.0.len()
    }

    pub fn finished(&self) -> &[Outcome] {
        &self.finished
    }

    fn steps(&self, stretches: u64) -> u64 {
        (stretches * u64::from(self.stretch)).min(self.job.run.sweeps.unwrap_or(u64::MAX))
    }

    fn is_open(&self) -> bool {
        let run = &self.job.run;
        run.sweeps.is_none()
            && run.time_limit.is_none()
            && run
                .schedule
                .as_ref()
                .is_none_or(|schedule| schedule.as_constant().is_some())
    }

    /// Notes the outcome at one epsilon, makes ready for the next, and returns the steps taken.
    pub fn finish(&mut self, done: u64, is_steady: bool) -> u64 {
        let fresh = Books::new(self.game, self.chains());
        let Books {
            shares,
            clocks,
            first,
            epsilon,
            ..
        } = std::mem::replace(&mut self.books, fresh);
        let [best, best_settled] = [0, 1].map(|kind| clocks.best(kind, self.game, &self.runs));
        let (steps, burn_in) = (self.steps(done), self.steps(first));
        self.finished.push(Outcome {
            steps,
            burn_in,
            best,
            best_settled,
            ..shares.outcome(epsilon, is_steady)
        });
        self.runs.words.fill(0);
        steps
    }
}

impl Chains for Learner<'_> {
    fn work(&self) -> (&'static str, f64) {
        (
            "agent-steps",
            (self.chains() * self.game.agents().len()) as f64 * f64::from(self.stretch),
        )
    }

    fn batch_limit(&self) -> u64 {
        1024
    }

    fn next_pause(&self, done: u64) -> u64 {
        if self.is_open() {
            (done + 1).next_power_of_two().max(FIRST_STRETCHES)
        } else {
            u64::MAX
        }
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        let is_steady = self
            .job
            .run
            .schedule
            .as_ref()
            .is_none_or(|schedule| schedule.as_constant().is_some());
        let part = if is_steady { 0.5 } else { 0.9 };
        for (stretch, &epsilon) in (batch.first..).zip(batch.temperatures) {
            require!(
                epsilon < 1.0,
                "the schedule takes epsilon to {epsilon}; it must stay below 1"
            );
            let (before, after) = (self.steps(stretch), self.steps(stretch + 1));
            let is_due = match (self.job.burn_in, self.job.run.sweeps) {
                (Some(burn_in), _) => before >= burn_in,
                _ if self.is_open() => stretch >= FIRST_STRETCHES / 2 && stretch.is_power_of_two(),
                (None, steps) if self.job.run.time_limit.is_none() => {
                    let own = self
                        .job
                        .run
                        .schedule
                        .as_ref()
                        .and_then(|schedule| schedule.own_sweeps());
                    before as f64
                        >= part
                            * steps.unwrap_or(self.steps(own.unwrap_or(super::USUAL_STRETCHES)))
                                as f64
                }
                _ => batch.fraction >= part,
            };
            if is_due && (!self.books.is_burnt_in || (self.is_open() && self.job.burn_in.is_none()))
            {
                (self.books.shares, self.books.first, self.books.is_burnt_in) =
                    (Shares::new(self.game, self.chains()), stretch, true);
            }
            // Each set of runs has random numbers of its own.
            let key = random::key(
                self.origin.seed,
                stretch + ((self.finished.len() as u64) << 50),
            );
            self.runs.advance(key, epsilon, (after - before) as u32)?;
            self.books.epsilon = epsilon;
            self.books.clocks.add(&self.runs, (after - before) as u32);
            let [welfare, content] =
                self.books
                    .shares
                    .add(self.game, &self.runs, (after - before) as u32);
            self.trace.push([after as f64, epsilon, welfare, content])?;
        }
        Ok(())
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        let outcome = self.books.shares.outcome(self.books.epsilon, true);
        let is_precise = outcome
            .profiles
            .iter()
            .take(8)
            .all(|profile| profile.share.error.is_none_or(|error| error < PRECISION));
        let is_spent = 2.0 * self.work().1 * done as f64 > WORK * self.origin.pick(1.0, 100.0, 0.1);
        Ok(
            if self.books.is_burnt_in && ((is_precise && outcome.doubt.is_none()) || is_spent) {
                Flow::TargetReached
            } else {
                Flow::Continue
            },
        )
    }

    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()> {
        let (finished, books, words) = (
            self.finished.clone(),
            self.books.clone(),
            self.runs.words.clone(),
        );
        control.save(&Saved {
            cursor,
            finished,
            books,
            words,
            trace: self.trace.save()?,
        })
    }
}
