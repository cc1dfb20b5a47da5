//! A whole scan: its slices of work, its results, and then any data set.

use crate::lattice::model::Model;
use crate::lattice::scan::dataset::{Drawing, Event, Layout};
use crate::lattice::scan::options::Job;
use crate::lattice::scan::planner::Planner;
use crate::lattice::scan::results::{Results, sort_points};
use crate::lattice::scan::settings::ModelSettings;
use crate::lattice::scan::setup::Setup;
use crate::lattice::scan::simulation::Simulation;
use crate::lattice::scan::summary::summary;
use crate::lattice::scan::{transition, warnings};
use crate::run::{Ending, Findings, Session, SharedObserver, Task};
use crate::{Array, Ladder, Report, Result, RunOptions, Stop, Warning};

/// The time that the last review of the points and the report take.
const CLOSING_SECONDS: f64 = 0.05;
/// The part of a time limit that is left for drawing a data set.
const DATASET_SHARE: f64 = 0.5;

impl crate::Job for Job {
    const NAME: &'static str = "scan";

    type Model = Model;
    type ModelSettings = ModelSettings;
    type Results = Results;
    type Event<'a> = Event<'a>;

    fn run_options(&self) -> Option<&RunOptions> {
        Some(&self.run)
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        Some(&mut self.run)
    }

    fn summary(report: &Report<Self>) -> String {
        summary(report)
    }

    /// The sizes are among the job's settings, so the size that the model came with does not count.
    fn resolved_model(settings: &ModelSettings) -> Option<Model> {
        Some(settings.sizeless().without_names())
    }

    fn perform(
        &self,
        model: &Model,
        session: &Session,
        observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        let setup = Setup::begin(self, model, session)?;
        let dataset = Dataset::if_wanted(&setup, session, observer)?;
        let mut closing_seconds = CLOSING_SECONDS;
        if let (Some(_), Some(limit)) = (&dataset, self.run.time_limit) {
            closing_seconds += DATASET_SHARE * limit;
        }

        let mut planner = Planner::new(&setup, session.saved_state())?;
        let ending = session.run(&mut planner, session.deadline(&self.run, closing_seconds))?;
        if planner.turns == 0 {
            // However short the time, the points need some sweeps, and the settings a turn to repeat.
            planner.step()?;
        }
        planner.review_unfinished()?;

        let mut results = results(&setup, &planner);
        let mut warnings = warnings(&setup, &planner, &results);
        let found = planner.critical();
        if let Some(warning) = transition::conclude(&setup.model, &setup.sizes, found, &mut results)
        {
            warnings.push(warning);
        }
        let mut findings = Findings {
            device: planner.simulations[0].ensemble.coldest().device().clone(),
            stop: ending.stop(),
            warnings,
            settings: settings(&setup, &planner),
            model_settings: ModelSettings::of(&setup.model),
            results,
        };
        if let Some(dataset) = dataset {
            if findings.stop != Stop::Interrupted {
                let simulations = &mut planner.simulations;
                let ending = dataset.draw(simulations, session, observer, &mut findings.results)?;
                findings.stop = ending.stop();
            }
            if findings.stop == Stop::Interrupted {
                findings.warnings.push(warnings::unfinished_dataset());
            }
        } else if self.samples.is_some() {
            findings.warnings.push(warnings::unwanted_dataset());
        }
        Ok(findings)
    }
}

/// A data set that is to be drawn, and where it goes.
struct Dataset<'a> {
    setup: &'a Setup<'a>,
    layout: Layout,
    /// The spins so far, if the results are to hold them.
    kept: Option<Vec<i8>>,
}

impl<'a> Dataset<'a> {
    /// This comes before any work, so that a data set that cannot be held is refused at once.
    fn if_wanted(
        setup: &'a Setup<'a>,
        session: &Session,
        observer: &SharedObserver<Job>,
    ) -> Result<Option<Self>> {
        let Some(samples) = setup.job.samples else {
            return Ok(None);
        };
        let layout = Layout::new(setup, samples);
        let kept = if session.wants().states {
            Some(layout.allocate()?)
        } else if observer.next_look(0).is_some() {
            None
        } else {
            return Ok(None);
        };
        Ok(Some(Self {
            setup,
            layout,
            kept,
        }))
    }

    /// Shows the configurations to the observer, and puts them in the results if they are kept.
    fn draw(
        mut self,
        simulations: &mut [Simulation],
        session: &Session,
        observer: &SharedObserver<Job>,
        results: &mut Results,
    ) -> Result<Ending> {
        observer.observe(Event::Begin(&self.layout))?;
        let mut take_row = |row: &[i8]| {
            if let Some(spins) = &mut self.kept {
                spins.extend_from_slice(row);
            }
            observer.observe(Event::Row(row))
        };
        let mut drawing = Drawing::new(self.setup, simulations, self.layout.samples, &mut take_row);
        // A part of a data set is of no use, so the time limit does not cut it short.
        let ending = session.run(&mut drawing, None)?;
        if ending == Ending::Interrupted {
            return Ok(ending);
        }

        observer.observe(Event::End)?;
        if let Some(spins) = self.kept {
            results.state_temperatures = Some(self.layout.labels().collect());
            results.states = Some(Array::new(self.layout.shape, spins)?);
        }
        Ok(ending)
    }
}

fn results(setup: &Setup, planner: &Planner) -> Results {
    let simulations = planner.simulations.iter();
    let mut results = Results {
        points: simulations.flat_map(Simulation::points).collect(),
        ..Results::default()
    };
    sort_points(&mut results.points, &setup.sizes);
    results
}

fn warnings(setup: &Setup, planner: &Planner, results: &Results) -> Vec<Warning> {
    let job = setup.job;
    let mut warnings = Vec::new();
    if let Some(warning) = warnings::points_without_errors(job, &results.points) {
        warnings.push(warning);
    }

    let asks_precision = job.precision.is_some_and(|own| own > 0.0) && job.run.sweeps.is_none();
    let falls_short = |simulation: &Simulation| simulation.growth_needed(setup.precision) > 1.0;
    if asks_precision && planner.simulations.iter().any(falls_short) {
        warnings.push(warnings::imprecise(setup.precision));
    }

    if let Some(warning) = warnings::rare_swaps(&results.points) {
        warnings.push(warning);
    }
    warnings
}

/// The job that repeats the scan. The rule and the chains stay open where each point has its own.
fn settings(setup: &Setup, planner: &Planner) -> Job {
    let mut settings = Job {
        sizes: setup.sizes.clone(),
        temperatures: setup.temperatures.clone(),
        run: setup.job.run.resolved(setup.seed),
        ladder: if setup.uses_tempering {
            Ladder::Always
        } else {
            Ladder::None
        },
        tuned_for: Some(setup.tuned_for),
        ..setup.job.clone()
    };
    // Given a number of turns, a scan would have set its next goals where this one gave up, and
    // those show in the points. Left as they were, these two options make it give up again.
    if !planner.gave_up_between_goals {
        settings.precision = Some(setup.precision);
        settings.turns = Some(planner.turns);
    }
    settings
}
