//! When a job saves its checkpoint, and what a resumed job gets back.

use super::checkpoint::{Checkpoint, Origin, decode, encode, fingerprint};
use super::{Control, RunOptions};
use crate::error::require;
use crate::files::output::{Destination, keep_apart};
use crate::gpu::Gpu;
use crate::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

pub(super) struct Journal {
    destination: Destination,
    every: f64,
    note: String,
    /// All but the state, once the job has begun.
    heading: OnceLock<Checkpoint>,
    saved_at: Mutex<Instant>,
}

impl Journal {
    fn saved_at(&self) -> MutexGuard<'_, Instant> {
        self.saved_at.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Control {
    /// Saves the job to `path` after `every` seconds of work, and on interruption. `note` comes back as
    /// [`Checkpoint::note`]. A fresh job first renames a file that is there, by adding `.old`.
    pub fn saving(self, path: &Path, every: f64, note: String) -> Result<Self> {
        require!(
            every >= 0.0,
            "--checkpoint-every must be a number of seconds, at least 0"
        );
        let (destination, saved_at) = (Destination::new(path, "")?, Mutex::new(Instant::now()));
        let journal = Journal {
            destination,
            every,
            note,
            heading: OnceLock::new(),
            saved_at,
        };
        Ok(Self {
            journal: Some(Arc::new(journal)),
            ..self
        })
    }

    /// Makes a job go on from where the same job saved this. A time limit counts the time before, too.
    pub fn resuming(self, checkpoint: Checkpoint) -> Self {
        Self {
            earlier: checkpoint.seconds,
            resumed: Some(Arc::new(checkpoint)),
            ..self
        }
    }

    /// For a job within a job, which neither saves nor resumes.
    pub(crate) fn unsaved(&self) -> Self {
        Self {
            journal: None,
            resumed: None,
            ..self.clone()
        }
    }

    /// Refuses a checkpoint or an output that would overwrite an input or each other.
    pub(crate) fn keep_apart(
        &self,
        inputs: &[Option<&Path>],
        outputs: &[&Option<Destination>],
    ) -> Result<()> {
        let own = self
            .journal
            .as_ref()
            .map(|journal| journal.destination.clone());
        let resumed = self
            .resumed
            .as_ref()
            .map(|checkpoint| checkpoint.path.as_path());
        keep_apart(&[resumed], outputs)?;
        keep_apart(inputs, &[outputs, &[&own]].concat())
    }

    /// Settles the seed and whose defaults apply. `identity` is whatever must not change before a resumption.
    pub(crate) fn begin(
        &self,
        run: &RunOptions,
        gpu: Option<&Gpu>,
        identity: &impl Serialize,
    ) -> Result<Origin> {
        // A drawn seed stays below 2^53, so that every JSON reader keeps it exact.
        let seed = run.seed.unwrap_or_else(|| rand::random::<u64>() >> 11);
        let mut origin = Origin {
            seed,
            adapter: gpu.map(|gpu| gpu.info.kind),
        };
        if self.journal.is_none() && self.resumed.is_none() {
            return Ok(origin);
        }
        let RunOptions {
            chains,
            first_chain,
            sweeps,
            ref schedule,
            target,
            ..
        } = *run;
        let listed = schedule.as_ref().and_then(|schedule| schedule.listed());
        let fingerprint = fingerprint(&(
            identity,
            run.seed,
            chains,
            first_chain,
            sweeps,
            schedule,
            listed,
            target,
        ));
        if let Some(resumed) = &self.resumed {
            if resumed.fingerprint != fingerprint {
                return Err(Error::in_file(
                    &resumed.path,
                    "was saved with other settings, or an input has changed",
                ));
            }
            origin = resumed.origin;
        }
        if let Some(journal) = &self.journal {
            let (note, state, path) = (journal.note.clone(), Vec::new(), Default::default());
            let heading = journal.heading.get_or_init(|| Checkpoint {
                note,
                origin,
                fingerprint,
                seconds: 0.0,
                state,
                path,
            });
            if self.resumed.is_none() {
                journal.destination.set_aside()?;
                heading.write(&journal.destination)?;
            }
        }
        Ok(origin)
    }

    /// The state that the job saved last, if it is being resumed and had saved one.
    pub(crate) fn restore<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let resumed = self
            .resumed
            .as_ref()
            .filter(|resumed| !resumed.state.is_empty());
        resumed
            .map(|resumed| decode(&resumed.path, &resumed.state))
            .transpose()
    }

    pub(crate) fn is_save_due(&self) -> bool {
        let is_due =
            |journal: &Arc<Journal>| journal.saved_at().elapsed().as_secs_f64() >= journal.every;
        self.journal
            .as_ref()
            .is_some_and(|journal| self.is_interrupted() || is_due(journal))
    }

    pub(crate) fn save(&self, state: &impl Serialize) -> Result<()> {
        let Some((journal, heading)) = self
            .journal
            .as_ref()
            .and_then(|all| Some((all, all.heading.get()?)))
        else {
            return Ok(());
        };
        let mut checkpoint = Checkpoint {
            seconds: self.seconds(),
            ..heading.clone()
        };
        encode(state, &mut checkpoint.state);
        checkpoint.write(&journal.destination)?;
        *journal.saved_at() = Instant::now();
        Ok(())
    }
}
