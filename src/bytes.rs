//! Serialises an array of plain numbers as its little-endian bytes.
//!
//! A field opts in with `#[serde(with = "crate::bytes")]`.

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serializer, de::Error};

pub(crate) fn serialize<T: Pod, S: Serializer>(
    numbers: &[T],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(numbers))
}

pub(crate) fn deserialize<'de, T: Pod, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?;
    if !bytes.len().is_multiple_of(size_of::<T>()) {
        return Err(D::Error::custom("an array ends within a number"));
    }
    Ok(bytemuck::pod_collect_to_vec(&bytes))
}
