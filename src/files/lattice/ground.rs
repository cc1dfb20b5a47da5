//! The files of a search for ground states: an array of the states, and a picture of the first.

use crate::files::lattice::last_state::LastState;
use crate::files::lattice::outputs::Outputs;
use crate::files::lattice::source::{Sides, Source};
use crate::files::paths::Paths;
use crate::files::request::{Request, WithFiles};
use crate::lattice::ground::{Job, Report, UnusedOption};
use crate::lattice::{Event, Model, Start, Values};
use crate::{Error, Observer, Result, Rule, Wants};

/// Watches a search for ground states for its `output` and `snapshot`.
pub struct GroundWriter {
    last_state: LastState,
    closing_seconds: f64,
}

impl WithFiles for Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = GroundWriter;

    fn read(&mut self, source: Source, paths: &mut Paths) -> Result<Model> {
        self.run.chains = source.chains(self.run.chains)?;
        paths.load_schedule(self.schedule.as_mut())?;
        for round in self.plans.iter_mut().flatten().flatten() {
            paths.load_schedule(Some(&mut round.annealing.schedule))?;
        }
        source.model(Sides::One(Source::DEFAULT_SIDE), paths)
    }

    fn writer(&self, model: &Model, outputs: &Outputs, paths: &mut Paths) -> Result<GroundWriter> {
        self.validate(model)?;
        refuse_histories(outputs)?;
        let last_state = LastState::new(outputs, model.size, paths)?;
        let spins = model.size.spins() as f64 * self.samples(model)?.len() as f64;
        Ok(GroundWriter {
            closing_seconds: last_state.seconds(spins),
            last_state,
        })
    }

    /// The files were written when the job showed its states.
    fn write(_writer: GroundWriter, _model: &Model, _report: &mut Report) -> Result<()> {
        Ok(())
    }
}

impl Request<Job> {
    /// Has the request refused if it holds an option that would have no effect. `start` is the one
    /// that came with it, for a front end whose options are those of any lattice.
    pub fn refuse_unused_options(&mut self, start: &Start) {
        let unused = unused_in_search(&self.job, start)
            .or_else(|| unused_in_samples(&self.job, &self.source))
            .or_else(|| unused_in_model(&self.source));
        self.job.unused = self.job.unused.or(unused);
    }
}

fn unused(option: &'static str, reason: &'static str) -> Option<UnusedOption> {
    Some(UnusedOption { option, reason })
}

fn unused_in_search(job: &Job, start: &Start) -> Option<UnusedOption> {
    if !matches!(start, Start::Auto | Start::Random) {
        return unused("start", "a search starts from random states");
    }
    // The settings of version 0.1 have Gibbs's rule, so that gets only a warning.
    if job.rule == Some(Rule::Cluster) {
        return unused("rule", "a search makes Metropolis updates");
    }
    None
}

/// Chains and replicas serve only together, to pick samples of the disorder.
fn unused_in_samples(job: &Job, source: &Source) -> Option<UnusedOption> {
    const ONE_SAMPLE: &str =
        "a search picks its own chains, and without replicas all have one sample of the disorder";
    let run = &job.run;
    if source.replicas.is_none() && source.disorder_samples.is_none() {
        if run.chains.is_some_and(|chains| chains > 1) {
            return unused("chains", ONE_SAMPLE);
        }
        if run.first_chain > 0 {
            return unused("first_chain", ONE_SAMPLE);
        }
    }
    if source.replicas.is_some() && run.chains.is_none() && run.first_chain == 0 {
        return unused("replicas", "each sample of the disorder is searched once");
    }
    None
}

fn unused_in_model(source: &Source) -> Option<UnusedOption> {
    if source.field_scale != 1.0 && source.fields.is_none() {
        return unused("field_scale", "this search has no fields to scale");
    }
    let mut values = [&source.bonds, &source.fields].into_iter().flatten();
    if source.disorder_seed.is_some() && !values.any(Values::are_drawn) {
        return unused(
            "disorder_seed",
            "nothing in this search's model is drawn at random",
        );
    }
    None
}

/// Refuses the outputs that are made of a chain's history or its averages.
fn refuse_histories(outputs: &Outputs) -> Result<()> {
    let options = [
        ("snapshot_every", outputs.snapshot_every.is_some()),
        ("movie", outputs.movie.is_some()),
        ("movie_every", outputs.movie_every.is_some()),
        ("trace", outputs.trace.is_some()),
        ("plot", outputs.plot.is_some()),
        ("correlation", outputs.correlation.is_some()),
        ("domains", outputs.domains.is_some()),
    ];
    for (option, is_given) in options {
        if is_given {
            let reason = "a search writes only its states, as an array or a picture";
            return Err(Error::conflict(option, "ground_state", reason));
        }
    }
    Ok(())
}

impl Observer<Job> for GroundWriter {
    fn wants(&self) -> Wants {
        Wants::default()
    }

    fn observe(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Finished(lattice) => self.last_state.write(lattice),
            _ => Ok(()),
        }
    }

    fn closing_seconds(&self) -> f64 {
        self.closing_seconds
    }
}
