//! A movie of a run: which sweeps it shows, and the time that encoding them will take.
//!
//! Frames are encoded when the run is over, so a time limit must leave time for them. The sweeps of
//! a timed run are not known in advance. Its movie therefore starts with a short interval, and
//! whenever it has more frames than there is time for, drops every second one and doubles the interval.

use crate::error::require_option;
use crate::files::lattice::outputs::Outputs;
use crate::files::lattice::picture::View;
use crate::files::output::{Destination, Frame, MOVIE_FORMATS, Movie};
use crate::files::paths::Paths;
use crate::lattice::{Lattice, Size};
use crate::{Error, Result};
use std::io::{self, Read, Write};

/// A movie has about this many frames by default.
const FRAMES: u64 = 200;
/// However short the time, a movie has room for this many frames after its first.
const MIN_FRAMES: u64 = 2;
/// Unless the interval is given, encoding takes at most this part of a time limit.
const ENCODING_SHARE: f64 = 0.5;
/// The first interval of a timed run fills the movie even if the run makes this many times fewer
/// sweeps than expected.
const MAX_SHORTFALL: u64 = 16;

/// What is expected of a run.
pub(super) struct Forecast {
    /// The most sweeps that it makes, unless only time limits it.
    pub sweeps: Option<u64>,
    pub expected_sweeps: u64,
    pub sweep_seconds: f64,
    pub time_limit: Option<f64>,
}

pub(super) struct Recording {
    movie: Movie,
    destination: Destination,
    view: View,
    frame: Frame,
    /// About the time that encoding one frame takes.
    frame_seconds: f64,
    is_interval_given: bool,
    /// The number of sweeps between frames. Unless it was given, it is absent until the run is planned.
    pub every: Option<u64>,
    /// The frames so far.
    frames: u64,
    /// In a timed run, the frames after the first for which time is left.
    planned_frames: Option<u64>,
}

impl Recording {
    pub fn new(outputs: &Outputs, size: Size, paths: &mut Paths) -> Result<Option<Self>> {
        let every = outputs.movie_every;
        require_option!(every != Some(0), "movie_every", "at least 1");
        let Some(destination) = paths.output("movie", &outputs.movie, MOVIE_FORMATS)? else {
            return match every {
                Some(_) => Err(Error::needs("movie_every", "movie")),
                None => Ok(None),
            };
        };
        let view = outputs.view.clone();
        let frame = view.frame(size);
        Ok(Some(Self {
            movie: Movie::new(&destination, frame)?,
            frame_seconds: view.encoding_seconds(size, &destination),
            destination,
            view,
            frame,
            is_interval_given: every.is_some(),
            every,
            frames: 0,
            planned_frames: None,
        }))
    }

    /// Settles the interval, unless it was given or restored, and the frames to leave time for.
    pub fn plan(&mut self, forecast: &Forecast) {
        let expected = forecast.expected_sweeps;
        let Some(limit) = forecast.time_limit else {
            self.every.get_or_insert((expected / FRAMES).max(1));
            return;
        };
        if let (true, Some(every)) = (self.is_interval_given, self.every) {
            let seconds_per_frame = every as f64 * forecast.sweep_seconds + self.frame_seconds;
            let frames_that_fit = (limit / seconds_per_frame) as u64;
            self.planned_frames = Some(frames_that_fit.min(expected / every));
            return;
        }

        let affordable = (ENCODING_SHARE * limit / self.frame_seconds) as u64;
        let frames = affordable.clamp(MIN_FRAMES, FRAMES).min(expected.max(1));
        let every = if forecast.sweeps == Some(expected) {
            expected.div_ceil(frames)
        } else {
            expected / (MAX_SHORTFALL * frames)
        };
        self.every.get_or_insert(every.max(1));
        self.planned_frames = Some(frames);
    }

    /// About the time that [`Self::finish`] will take in a timed run.
    pub fn closing_seconds(&self) -> f64 {
        (1.0 + self.planned_frames.unwrap_or(0) as f64) * self.frame_seconds
    }

    /// Adds a frame, if one is due.
    pub fn record(&mut self, lattice: &Lattice) -> Result<()> {
        let is_due = |every| lattice.sweeps().is_multiple_of(every);
        if !self.every.is_some_and(is_due) {
            return Ok(());
        }
        self.movie.add(|out| self.view.paint(lattice, out))?;
        self.frames += 1;
        let is_overfull = self
            .planned_frames
            .is_some_and(|planned| self.frames - 1 > planned);
        if is_overfull && !self.is_interval_given {
            self.halve()?;
        }
        Ok(())
    }

    /// Keeps the first frame and every second one after it, and doubles the interval.
    fn halve(&mut self) -> Result<()> {
        let frame_bytes = self.frame_bytes();
        let mut thinned = Movie::new(&self.destination, self.frame)?;
        thinned.add(|out| {
            let spool = self.movie.spool.reread()?;
            copy_even_frames(spool, self.frames, frame_bytes, out)
        })?;
        self.movie = thinned;
        self.frames = self.frames.div_ceil(2);
        self.every = self.every.map(|every| every.saturating_mul(2));
        Ok(())
    }

    fn frame_bytes(&self) -> usize {
        let Frame {
            width,
            height,
            depth,
            ..
        } = self.frame;
        (width * depth as usize).div_ceil(8) * height
    }

    /// The frames so far, as they are spooled.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.movie.spool.contents()
    }

    /// Takes up saved frames, and their interval where the checkpoint has it.
    pub fn restore(&mut self, frames: &[u8], every: Option<u64>) -> Result<()> {
        self.frames = (frames.len() / self.frame_bytes()) as u64;
        self.every = self.every.or(every.filter(|&every| every > 0));
        self.movie.spool.append(frames);
        Ok(())
    }

    /// Encodes the frames, and writes the movie.
    pub fn finish(self) -> Result<()> {
        self.movie.finish()
    }
}

fn copy_even_frames(
    mut spool: impl Read,
    frames: u64,
    frame_bytes: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut pixels = vec![0; frame_bytes];
    for index in 0..frames {
        spool.read_exact(&mut pixels)?;
        if index % 2 == 0 {
            out.write_all(&pixels)?;
        }
    }
    Ok(())
}
