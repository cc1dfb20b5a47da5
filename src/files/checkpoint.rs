//! Checkpoints as files.

use super::output::Destination;
use crate::{Checkpoint, CheckpointStore, Control, Error, Result, memory};
use std::path::Path;

/// The file's bytes, the state within them, and the decoded state are all in memory at once.
const MEMORY_PER_BYTE: u128 = 3;

impl Checkpoint {
    /// Reads a checkpoint, and refuses one that is damaged.
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = |cause| Error::unreadable(path, cause);
        let size = path.metadata().map_err(unreadable)?.len();
        memory::ensure_fits(MEMORY_PER_BYTE * u128::from(size), "the checkpoint")?;
        let bytes = std::fs::read(path).map_err(unreadable)?;
        Self::from_bytes(&bytes).map_err(|error| error.blaming(path))
    }
}

impl CheckpointStore for Destination {
    fn prepare(&self) -> Result<()> {
        self.set_aside()
    }

    fn save(&self, checkpoint: &Checkpoint) -> Result<()> {
        self.write_synced(&checkpoint.to_bytes()?)
    }
}

impl Control {
    /// Saves the job to `path` after `every` seconds of work, and on interruption. `note` comes back as
    /// [`Checkpoint::note`]. A fresh job first renames a file that is there, by adding `.old`.
    pub fn saving(self, path: &Path, every: f64, note: String) -> Result<Self> {
        let destination = Destination::new(path, "", &self.failures)?;
        self.saving_to(destination, every, note)
    }
}
