//! How values are stored: as CBOR, and in a file with a mark, a format version and a checksum around it.

use crate::error::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

const MARK: &[u8] = b"heatbath checkpoint\n";
/// The format of checkpoints and of the parts that are merged. Whenever a saved structure changes, raise it, add a
/// migration, and keep a fixture in tests/checkpoints.
pub(crate) const FORMAT: u32 = 2;

/// A piece of a checkpoint, which only its owner can read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Saved {
    #[serde(with = "serde_bytes")]
    cbor: Vec<u8>,
    /// The file states this once for all its pieces.
    #[serde(skip, default = "current_format")]
    pub(super) format: u32,
}

fn current_format() -> u32 {
    FORMAT
}

/// Holds nothing.
impl Default for Saved {
    fn default() -> Self {
        Self {
            cbor: Vec::new(),
            format: FORMAT,
        }
    }
}

impl Saved {
    /// Encodes a value.
    pub fn new(value: &impl Serialize) -> Result<Self> {
        let mut saved = Self::default();
        encode(value, &mut saved.cbor)?;
        Ok(saved)
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.cbor.is_empty()
    }

    /// The format version of the checkpoint that it came from.
    pub fn format(&self) -> u32 {
        self.format
    }

    /// Decodes the value. Fields that `T` lacks are passed over.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        decode(&self.cbor)
    }
}

/// A value as it came out of its frame.
pub(crate) struct Framed<T> {
    pub format: u32,
    pub value: T,
}

/// The mark, the format version, the value's CBOR, and the XXH3-128 of all three. Numbers are little-endian.
pub(crate) fn frame(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = [MARK, &FORMAT.to_le_bytes()].concat();
    encode(value, &mut bytes)?;
    let checksum = xxh3_128(&bytes);
    bytes.extend(checksum.to_le_bytes());
    Ok(bytes)
}

/// Reads what [`frame`] wrote, in this format or an earlier one.
pub(crate) fn unframe<T: DeserializeOwned>(bytes: &[u8]) -> Result<Framed<T>> {
    if !bytes.starts_with(MARK) {
        return Err(Error::Checkpoint(
            "is not a heatbath checkpoint, or is damaged".into(),
        ));
    }
    let damaged = || Error::Checkpoint("is damaged: its checksum does not match".into());
    let (contents, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
    if xxh3_128(contents).to_le_bytes() != *checksum {
        return Err(damaged());
    }
    let after_mark = contents.strip_prefix(MARK).ok_or_else(damaged)?;
    let (format, cbor) = after_mark.split_first_chunk().ok_or_else(damaged)?;
    let format = u32::from_le_bytes(*format);
    if !(1..=FORMAT).contains(&format) {
        return Err(Error::Checkpoint(format!(
            "has format {format}, which needs a later heatbath"
        )));
    }
    Ok(Framed {
        format,
        value: decode(cbor)?,
    })
}

pub(super) fn encode(value: &impl Serialize, out: impl std::io::Write) -> Result<()> {
    // Memory takes any bytes, so only a value can fail, such as a path that is not Unicode.
    ciborium::into_writer(value, out)
        .map_err(|cause| Error::Checkpoint(format!("cannot hold this job: {cause}")))
}

fn decode<T: DeserializeOwned>(cbor: &[u8]) -> Result<T> {
    ciborium::from_reader(cbor).map_err(|cause| Error::Checkpoint(format!("is damaged: {cause}")))
}
