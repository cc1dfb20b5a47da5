//! The files that show a lattice's last state: an array of all chains, and a picture of the first.

use crate::files::lattice::arrays::write_spins;
use crate::files::lattice::outputs::Outputs;
use crate::files::lattice::picture::View;
use crate::files::output::Destination;
use crate::files::paths::Paths;
use crate::lattice::{Lattice, Size, UNPACKING_SECONDS};
use crate::{Error, Result};

pub(super) struct LastState {
    /// What the snapshot and any other pictures show.
    pub view: View,
    pub snapshot: Option<Destination>,
    output: Option<Destination>,
    size: Size,
}

impl LastState {
    pub fn new(outputs: &Outputs, size: Size, paths: &mut Paths) -> Result<Self> {
        let view = &outputs.view;
        view.validate(size)?;
        if outputs.snapshot.is_none()
            && outputs.movie.is_none()
            && let Some(option) = view.first_given_option()
        {
            return Err(Error::needs(option, "snapshot"));
        }
        Ok(Self {
            view: view.clone(),
            snapshot: paths.output("snapshot", &outputs.snapshot, &["png"])?,
            output: paths.output("output", &outputs.output, &["npy"])?,
            size,
        })
    }

    /// About the time that [`Self::write`] takes for so many spins in all chains.
    pub fn seconds(&self, spins: f64) -> f64 {
        let array_seconds = match self.output {
            Some(_) => UNPACKING_SECONDS * spins,
            None => 0.0,
        };
        array_seconds + self.snapshot_seconds()
    }

    /// About the time that the snapshot takes, if there is one.
    pub fn snapshot_seconds(&self) -> f64 {
        let Some(destination) = &self.snapshot else {
            return 0.0;
        };
        self.view.painting_seconds(self.size) + self.view.encoding_seconds(self.size, destination)
    }

    pub fn write(&self, lattice: &Lattice) -> Result<()> {
        if let Some(destination) = &self.output {
            write_spins(lattice, destination)?;
        }
        if let Some(destination) = &self.snapshot {
            self.view.write(lattice, destination)?;
        }
        Ok(())
    }
}
