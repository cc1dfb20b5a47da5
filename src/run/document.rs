//! A report as one object of keys and values: the JSON that the command prints and that `combine` reads.

use super::engine::Device;
use super::job::{Job, Report};
use super::task::Stop;
use crate::remedy::Spelling;
use crate::warning::{Warning, WarningKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The options of the model and of the job, side by side.
#[derive(Serialize, Deserialize)]
pub(super) struct Settings<M, J> {
    #[serde(flatten)]
    pub model: M,
    #[serde(flatten)]
    pub job: J,
}

/// It borrows the settings and results when it is written, and owns them when it is read.
#[derive(Serialize, Deserialize)]
struct Document<S, R> {
    version: String,
    #[serde(default = "first_format")]
    format: u32,
    /// Merged parts have `combine` here, and their own command in `of`.
    command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    of: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parts: Option<usize>,
    #[serde(default)]
    input_hash: String,
    seed: Option<u64>,
    seconds: f64,
    #[serde(flatten)]
    device: Device,
    warnings: Vec<String>,
    settings: S,
    stop: Stop,
    #[serde(flatten)]
    results: R,
}

/// The first release's JSON does not state its format.
fn first_format() -> u32 {
    1
}

impl<J: Job> Report<J> {
    /// The report as it is serialised, with the options in its warnings named as a front end names them.
    pub fn document(&self, spelling: Spelling) -> impl Serialize {
        let is_merged = self.parts.is_some();
        Document {
            version: self.version.clone(),
            format: self.format,
            command: if is_merged { "combine" } else { J::COMMAND }.into(),
            of: is_merged.then(|| J::COMMAND.into()),
            parts: self.parts,
            input_hash: self.input_hash.clone(),
            seed: self.seed(),
            seconds: self.seconds,
            device: self.device.clone(),
            warnings: self
                .warnings
                .iter()
                .map(|warning| warning.spell(spelling))
                .collect(),
            settings: Settings {
                model: &self.model_settings,
                job: &self.settings,
            },
            stop: self.stop,
            results: &self.results,
        }
    }
}

impl<J: Job> Serialize for Report<J> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.document(Spelling::FIELDS).serialize(serializer)
    }
}

impl<'de, J: Job<Results: DeserializeOwned>> Deserialize<'de> for Report<J> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let document: Document<Settings<J::ModelSettings, J>, J::Results> =
            Document::deserialize(deserializer)?;
        let quote = |text| Warning::new(WarningKind::Quoted, text);
        Ok(Self {
            device: document.device,
            stop: document.stop,
            warnings: document.warnings.into_iter().map(quote).collect(),
            settings: document.settings.job,
            model_settings: document.settings.model,
            results: document.results,
            seconds: document.seconds,
            input_hash: document.input_hash,
            parts: document.parts,
            version: document.version,
            format: document.format,
        })
    }
}
