//! A search from its options to its findings.

use super::annealer::TRACE_COLUMNS;
use super::options::Job;
use super::planner::Planner;
use super::presolve::Presolve;
use super::problem::{Best, Problem};
use super::residues::Residues;
use super::results::Results;
use super::search::Search;
use super::{format1, summary};
use crate::quadratic::cooling::search_schedule;
use crate::quadratic::kernel::{Graph, Simulator};
use crate::quadratic::model::{Model, ModelSettings};
use crate::quadratic::qubo::Qubo;
use crate::run::{Findings, Session, SharedObserver};
use crate::{NoEvent, Report, Result, RunOptions};

/// The time to leave after the annealing. Taking clusters from the last round's chains goes by the
/// edges of a sweep, and the report by the variables.
const CLOSING_SECONDS: f64 = 0.002;
const CLOSING_SECONDS_PER_EDGE: f64 = 5e-8;
const CLOSING_SECONDS_PER_VARIABLE: f64 = 2e-7;

impl crate::Job for Job {
    const NAME: &'static str = "solve";

    type Model = Model;
    type ModelSettings = ModelSettings;
    type Results = Results;
    type Event<'a> = NoEvent;

    fn run_options(&self) -> Option<&RunOptions> {
        Some(&self.run)
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        Some(&mut self.run)
    }

    fn summary(report: &Report<Job>) -> String {
        summary::summary(report, |index| report.variables[index].to_string())
    }

    fn perform(
        &self,
        model: &Model,
        session: &Session,
        _observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        self.validate()?;
        let started = session.control.seconds();
        let restrictions = model.resolve_restrictions()?;
        let (presolve, qubo) = Presolve::new(Qubo::of(model, &restrictions), &restrictions);
        let schedule = match &self.schedule {
            Some(schedule) => schedule.clone(),
            None => search_schedule(&qubo, &restrictions)?,
        };
        let graph = Graph::new(&qubo, &restrictions, None);
        let residues = Residues::of(&qubo, &graph);
        drop(qubo);

        let simulator = self.simulator(model, graph, session)?;
        let graph = &simulator.graph;
        let problem = Problem {
            model,
            restrictions: &restrictions,
            presolve: &presolve,
            graph,
            residues: residues.as_ref(),
            target: self.target,
        };
        let planner = Planner {
            job: self,
            graph,
            device_class: simulator.launch.device_class(),
            schedule,
            deadline: session.deadline(&self.run, closing_seconds(model, graph)),
        };
        let tracer = session.start_trace(&TRACE_COLUMNS)?;
        let mut search = Search::new(session, &problem, &simulator, planner, tracer);
        if let Some(saved) = session.saved_state() {
            search.restore(saved)?;
        }
        // The planner fits the rounds to the deadline, so the loop needs none.
        let stop = session.run(&mut search, None)?.stop();

        let settings = self.settings_of(&search, simulator.launch.seed);
        let Best { assignment, hits } = problem.best(&search.state.incumbent);
        let results = Results {
            input: model.description(),
            value: model.value(&assignment),
            hits: hits.max(1),
            chains_run: settings.planned_chains(),
            bits: graph.width as u32,
            search_seconds: session.control.seconds() - started,
            updates_per_ns: search.state.effort.updates_per_ns(),
            variables: model.ids().to_vec(),
            assignment,
        };
        Ok(Findings {
            device: search.device,
            stop,
            warnings: graph.rounding_warning().into_iter().collect(),
            settings,
            model_settings: model.settings(),
            results,
        })
    }
}

impl Job {
    /// Chooses the device, and begins the session on it.
    fn simulator<'a>(
        &self,
        model: &Model,
        graph: Graph,
        session: &Session<'a>,
    ) -> Result<Simulator<'a>> {
        let engine = session.engine;
        let gpu = engine.gpu_for(graph.gains_from_gpu(self.run.chains));
        let launch = session.begin(&self.run, gpu.as_deref(), || format1::digest(self, model))?;
        Simulator::new(
            graph,
            engine,
            gpu,
            launch,
            self.rule_or_default(),
            self.scan,
        )
    }

    /// The job that repeats a search.
    fn settings_of(&self, search: &Search, seed: u64) -> Self {
        Self {
            run: RunOptions {
                chains: None,
                sweeps: None,
                ..self.run.resolved(seed)
            },
            schedule: None,
            rule: Some(self.rule_or_default()),
            scan: self.scan,
            target: self.target,
            plan: Some(search.plan()),
        }
    }
}

fn closing_seconds(model: &Model, graph: &Graph) -> f64 {
    CLOSING_SECONDS
        + CLOSING_SECONDS_PER_EDGE * graph.sweep_cost()
        + CLOSING_SECONDS_PER_VARIABLE * model.ids().len() as f64
}
