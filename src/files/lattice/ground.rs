//! The files of a search for ground states: an array of the states, and a picture of the first.

use crate::files::lattice::last_state::LastState;
use crate::files::lattice::outputs::Outputs;
use crate::files::lattice::source::{Sides, Source};
use crate::files::paths::Paths;
use crate::files::request::WithFiles;
use crate::lattice::ground::{Job, Report};
use crate::lattice::{Event, Model};
use crate::{Error, Observer, Result, Wants};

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
