//! The parts of a job as the JSON that their runs printed.

use super::input::read_text;
use super::paths::Paths;
use crate::error::{Error, Result, require};
use crate::{Report, Split};
use serde_json::Value;
use std::path::Path;

/// How a job's reports are read back from JSON.
pub trait ReadPart: Split {
    /// Refuses the JSON of another job that shares this one's command.
    fn check_job(_document: &Value) -> Result<()> {
        Ok(())
    }

    /// Rewrites JSON of format 1 so that it deserialises as a report.
    fn upgrade(_document: &mut Value) -> Result<()> {
        Ok(())
    }

    /// Loads the inputs that the settings only name, where merging needs them.
    fn read_inputs(_parts: &mut [Report<Self>], _paths: &mut Paths) -> Result<()> {
        Ok(())
    }

    /// Reads JSON of this release or any earlier one.
    fn from_document(mut document: Value) -> Result<Report<Self>> {
        let format = document["format"].as_u64().unwrap_or(1);
        require!(
            format <= crate::run::FORMAT.into(),
            "a part has format {format}, which needs a later heatbath"
        );
        require!(
            document["command"] == Self::COMMAND,
            "the parts are of different commands"
        );
        Self::check_job(&document)?;
        if format == 1 {
            Self::upgrade(&mut document)?;
        }
        serde_json::from_value(document)
            .map_err(|cause| Error::Invalid(format!("a part is damaged: {cause}")))
    }
}

/// Reads what a command printed as JSON.
pub fn read_document(path: &Path) -> Result<Value> {
    let document: Value = serde_json::from_str(&read_text(path)?)
        .map_err(|cause| Error::in_file(path, format!("is not JSON: {cause}")))?;
    if !document["command"].is_string() || !document["settings"].is_object() {
        return Err(Error::in_file(
            path,
            "is not the JSON of a heatbath command",
        ));
    }
    Ok(document)
}

/// The command that printed a document.
pub fn command_of(document: &Value) -> &str {
    document["command"].as_str().unwrap_or_default()
}

/// One report from the JSON of a job's parts.
pub fn merge_documents<J: ReadPart>(documents: Vec<Value>) -> Result<Report<J>> {
    let mut parts: Vec<Report<J>> = documents
        .into_iter()
        .map(J::from_document)
        .collect::<Result<_>>()?;
    J::read_inputs(&mut parts, &mut Paths::default())?;
    J::merge(parts)
}
