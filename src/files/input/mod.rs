//! Reads text, tables, arrays and pictures as people save them. Knows no model.

mod image;
mod npy;
mod number;
mod separator;
mod table;
mod text;

pub(crate) use image::read_greys;
pub(crate) use npy::NpyFile;
pub(crate) use number::unambiguous_number;
pub(crate) use table::{Table, adds_up, as_whole, is_total_label, plain_heading};
pub(crate) use text::{TextRow, parse_toml, read_text, rows};
