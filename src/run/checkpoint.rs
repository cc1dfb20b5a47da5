//! The file from which a run goes on: a mark, a format version, CBOR, and the XXH3-128 of all three.
//!
//! A family's state holds spins, tours and sums in their logical order, so any backend can take it up.

use crate::files::output::Destination;
use crate::gpu::AdapterKind;
use crate::{Error, Result, memory};
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

const MARK: &[u8] = b"heatbath checkpoint\n";
/// Raise it, add a migration and keep a fixture, whenever a saved structure changes.
const VERSION: u32 = 1;

/// A saved run. [`Control::resuming`](crate::Control::resuming) makes the same job go on from it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// What the caller needs to make the job again.
    pub note: String,
    pub(super) origin: Origin,
    /// A digest of the model and the settings.
    pub(super) fingerprint: u64,
    /// Wall time that the run has had.
    pub(super) seconds: f64,
    /// Empty until the run has made progress worth keeping.
    #[serde(with = "serde_bytes")]
    pub(super) state: Vec<u8>,
    #[serde(skip)]
    pub(super) path: PathBuf,
}

/// What a run's defaults followed from when it began, and must go on following.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub seed: u64,
    /// None for the CPU.
    pub adapter: Option<AdapterKind>,
}

impl Origin {
    pub fn is_hardware(&self) -> bool {
        self.adapter
            .is_some_and(|kind| kind != AdapterKind::Software)
    }

    /// A default for the CPU, a hardware GPU, or a software adapter, which is given little to do.
    pub fn pick<T>(&self, cpu: T, hardware: T, software: T) -> T {
        match self.adapter {
            None => cpu,
            Some(AdapterKind::Software) => software,
            Some(_) => hardware,
        }
    }
}

impl Checkpoint {
    /// Reads a checkpoint, and refuses one that is damaged.
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = |cause| Error::unreadable(path, cause);
        memory::reserve(
            3 * u128::from(path.metadata().map_err(unreadable)?.len()),
            "the checkpoint",
        )?;
        Ok(Self {
            path: path.into(),
            ..unseal(path, &std::fs::read(path).map_err(unreadable)?)?
        })
    }

    pub(super) fn write(&self, destination: &Destination) -> Result<()> {
        destination.write_synced(|out| out.write_all(&seal(self)))
    }
}

pub(crate) fn seal(value: &impl Serialize) -> Vec<u8> {
    let mut contents = [MARK, &VERSION.to_le_bytes()].concat();
    encode(value, &mut contents);
    contents.extend(xxh3_128(&contents).to_le_bytes());
    contents
}

pub(crate) fn unseal<T: serde::de::DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    if !bytes.starts_with(MARK) {
        return Err(Error::in_file(
            path,
            "is not a heatbath checkpoint, or is damaged",
        ));
    }
    let (version, body) = bytes
        .split_last_chunk()
        .filter(|(contents, sum)| xxh3_128(contents).to_le_bytes() == **sum)
        .and_then(|(contents, _)| contents.strip_prefix(MARK)?.split_first_chunk())
        .ok_or_else(|| Error::in_file(path, "is damaged: its checksum does not match"))?;
    match u32::from_le_bytes(*version) {
        VERSION => decode(path, body),
        other => Err(Error::in_file(
            path,
            format!("has format {other}, which needs a later heatbath"),
        )),
    }
}

pub(super) fn encode(value: &impl Serialize, out: impl Write) {
    ciborium::into_writer(value, out).expect("memory takes any CBOR");
}

pub(super) fn decode<T: serde::de::DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    ciborium::from_reader(bytes)
        .map_err(|cause| Error::in_file(path, format!("is damaged: {cause}")))
}

pub(crate) fn fingerprint(value: &impl Serialize) -> u64 {
    let mut hash = Xxh3Default::new();
    encode(value, io::BufWriter::new(&mut hash));
    hash.digest()
}

/// For a state that passes its checksum and still does not fit the job.
pub(crate) fn expect_fit(fits: bool) -> Result<()> {
    if fits {
        Ok(())
    } else {
        Err(Error::Invalid(
            "the checkpoint does not fit this job".into(),
        ))
    }
}
