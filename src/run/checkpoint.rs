//! A saved run.
//!
//! A family's state holds spins, tours and sums in their logical order, so any backend can take it up.

use super::encoding::{FORMAT, Framed, Saved, frame, unframe};
use crate::error::{Error, Result};
use crate::gpu::AdapterKind;
use serde::{Deserialize, Serialize};

/// A saved run. [`Control::resuming`](crate::Control::resuming) makes the same job go on from it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Whatever the caller asked to have back.
    pub note: String,
    /// The job's [`NAME`](crate::Job::NAME). Format 1 lacks it.
    #[serde(default)]
    pub(crate) job: String,
    /// How to read the model and where to write results, if files were in use. Format 1 lacks it.
    #[serde(default)]
    pub(crate) request: Saved,
    #[serde(alias = "origin")]
    pub(super) launch: Launch,
    /// The digest of the job and the whole model.
    #[serde(alias = "fingerprint")]
    pub(super) identity: u64,
    /// The wall time that the run has had.
    pub(super) seconds: f64,
    /// The family's state. It is empty until the run has made progress worth keeping.
    pub(super) state: Saved,
    /// The observer's state. Format 1 has traces and movies among the fields of the family's.
    #[serde(default)]
    pub(super) observer: Saved,
}

impl Checkpoint {
    /// Reads a checkpoint of this release or any earlier one, and refuses one that is damaged.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Framed { format, value } = unframe::<Self>(bytes)?;
        let mut checkpoint = value;
        checkpoint.state.format = format;
        checkpoint.observer.format = format;
        expect_fit(checkpoint.seconds.is_finite() && checkpoint.seconds >= 0.0)?;
        Ok(checkpoint)
    }

    /// The bytes that [`from_bytes`](Self::from_bytes) reads. A checkpoint of an earlier format is refused.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        if self.format() != FORMAT {
            return Err(Error::Checkpoint(
                "takes the present format only by being resumed".into(),
            ));
        }
        frame(self)
    }

    /// The format version in which it was saved.
    pub fn format(&self) -> u32 {
        self.state.format()
    }

    /// The [`NAME`](crate::Job::NAME) of the job that saved it. It is empty in format 1.
    pub fn job(&self) -> &str {
        &self.job
    }

    pub(super) fn observer_state(&self) -> &Saved {
        if self.format() == 1 {
            &self.state
        } else {
            &self.observer
        }
    }
}

/// Where a job's checkpoints go.
pub trait CheckpointStore: Send + Sync {
    /// Is called once before the first checkpoint of a job that is not being resumed.
    fn prepare(&self) -> Result<()> {
        Ok(())
    }

    /// Keeps this checkpoint in place of the one before.
    fn save(&self, checkpoint: &Checkpoint) -> Result<()>;
}

/// What was settled when a run first began. A resumed run's defaults follow it, wherever that runs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub seed: u64,
    /// The kind of GPU, or none for the CPU.
    pub adapter: Option<AdapterKind>,
}

/// The kinds of device for which defaults differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DeviceClass {
    Cpu,
    /// A real GPU, which needs much work to fill it.
    Hardware,
    /// A software adapter, which is given little to do.
    Software,
}

impl Launch {
    pub fn device_class(&self) -> DeviceClass {
        match self.adapter {
            None => DeviceClass::Cpu,
            Some(AdapterKind::Software) => DeviceClass::Software,
            Some(_) => DeviceClass::Hardware,
        }
    }
}

/// Refuses a saved state that passes its checksum and still does not fit the job.
pub(crate) fn expect_fit(fits: bool) -> Result<()> {
    if fits {
        Ok(())
    } else {
        Err(Error::Checkpoint("does not fit this job".into()))
    }
}
