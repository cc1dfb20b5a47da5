//! The file formats that a model can come from.

use serde::{Deserialize, Serialize};

/// A file's layout. The conventions of each are in docs/quadratic.md.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the format of that name")]
pub enum Format {
    Gset,
    BiqMac,
    #[serde(rename = "orlib")]
    OrLibrary,
    Qbsolv,
    Coo,
    #[serde(rename = "mtx")]
    MatrixMarket,
    BqpJson,
    Rbm,
}

impl Format {
    /// The name by which messages and reports call the format.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Gset => "Gset",
            Self::BiqMac => "Biq Mac",
            Self::OrLibrary => "OR-Library",
            Self::Qbsolv => "qbsolv",
            Self::Coo => "COO",
            Self::MatrixMarket => "Matrix Market",
            Self::BqpJson => "bqpjson",
            Self::Rbm => "restricted Boltzmann machine",
        }
    }
}
