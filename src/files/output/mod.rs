//! Result files: whole or absent, and checked before the work begins.

mod file;
mod image;
mod movie;
mod npy;
mod plot;
mod temporary;
mod trace;
mod writer;

pub(crate) use file::{Destination, Draft};
pub(crate) use image::{Frame, write_png};
pub(crate) use movie::{MOVIE_FORMATS, Movie};
pub(crate) use npy::{write_npy, write_npy_header};
pub(crate) use plot::{Curve, Figure, PLOT_FORMATS, Panel, Style};
pub(crate) use trace::{SavedTrace, TraceFile};
pub use writer::Writer;
