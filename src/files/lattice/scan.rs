//! The files of a scan.
