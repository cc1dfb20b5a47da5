//! The migration of checkpoints of format 1, whose note holds the command's arguments in place of a request.

use super::jobs::JobCommand;
use crate::{Checkpoint, Error, Result};
use clap::Parser;
use std::path::PathBuf;

#[derive(serde::Deserialize)]
struct Note {
    folder: PathBuf,
    arguments: Vec<String>,
}

/// Gives a checkpoint of format 1 the request that its arguments stand for. Later ones have theirs.
pub fn upgrade_checkpoint(checkpoint: &mut Checkpoint) -> Result<()> {
    if checkpoint.format() > 1 {
        return Ok(());
    }
    let note: Note = serde_json::from_str(&checkpoint.note)
        .map_err(|_| Error::Checkpoint("was not saved by the heatbath command".into()))?;
    let command =
        JobCommand::try_parse_from(std::iter::once("heatbath".into()).chain(note.arguments))
            .map_err(|cause| {
                Error::Checkpoint(format!(
                    "holds a command that cannot be read: {}",
                    cause.kind()
                ))
            })?;
    command.invocation()?.store_in(checkpoint, note.folder)
}
