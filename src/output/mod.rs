//! Result files: whole or absent, and checked before the work begins.

mod file;
mod image;
mod npy;
mod outputs;
mod plot;
mod trace;

pub(crate) use file::{Destination, keep_apart};
pub(crate) use image::write_png;
pub(crate) use npy::write_int8_header;
pub(crate) use outputs::Outputs;
pub(crate) use plot::{Figure, PLOT_FORMATS, Panel};
pub(crate) use trace::Trace;
