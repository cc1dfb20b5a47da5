//! Digests that tell models and jobs apart.

use super::encoding::{Saved, encode};
use super::options::RunOptions;
use super::schedule::Schedule;
use crate::error::Result;
use ciborium::Value;
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::BufWriter;
use xxhash_rust::xxh3::Xxh3Default;

/// The XXH3-64 of a value's CBOR, so every field that is serialised counts.
pub(super) fn digest(value: &impl Serialize) -> Result<u64> {
    let mut hasher = Xxh3Default::new();
    encode(value, BufWriter::new(&mut hasher))?;
    Ok(hasher.digest())
}

/// The options that differ from their defaults, by name. A digest of these stays the same when a job gains an option.
pub(super) fn given_options<J: Serialize + Default>(job: &J) -> Result<BTreeMap<String, Value>> {
    let defaults = options_by_name(&J::default())?;
    let mut options = options_by_name(job)?;
    options.retain(|name, value| defaults.get(name) != Some(value));
    Ok(options)
}

fn options_by_name(job: &impl Serialize) -> Result<BTreeMap<String, Value>> {
    Saved::new(job)?.decode()
}

/// The options that format 1 added to the identity of every job.
pub(crate) struct Format1Run<'a> {
    pub run: &'a RunOptions,
    pub schedule: Option<&'a Schedule>,
    pub target: Option<f64>,
}

/// The digest by which a checkpoint of format 1 knows its job. `identity` is the family's own list of that format.
pub(crate) fn format_1_digest(identity: &impl Serialize, options: Format1Run) -> Result<u64> {
    let Format1Run {
        run,
        schedule,
        target,
    } = options;
    digest(&(
        identity,
        run.seed,
        run.chains,
        run.first_chain,
        run.sweeps,
        schedule.map(Schedule::to_string),
        schedule.and_then(Schedule::listed),
        target,
    ))
}
