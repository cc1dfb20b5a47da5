//! The files of `sample`.
