//! A result goes to a temporary file, which takes the final name only when it is whole.

use crate::error::require;
use crate::{Error, Result};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A path that has been found writable.
#[derive(Clone)]
pub(crate) struct Destination {
    /// As the user gave it.
    path: PathBuf,
    /// With links followed, so that a link's target is replaced and the link stays.
    resolved: PathBuf,
    /// The extension, in lower case.
    pub format: &'static str,
}

/// A file being written.
pub(crate) struct Draft {
    destination: Destination,
    pub writer: BufWriter<NamedTempFile>,
}

impl Destination {
    /// Checks a path, if one is given, against the `formats` that `option` can write.
    pub fn check(
        path: &Option<PathBuf>,
        option: &str,
        formats: &[&'static str],
    ) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        let extension = path.extension().unwrap_or_default();
        let format = formats
            .iter()
            .copied()
            .find(|format| extension.eq_ignore_ascii_case(format));
        let format = format.ok_or_else(|| {
            Error::in_file(path, format!("{option} writes .{}", formats.join(" or .")))
        })?;
        Self::new(path, format).map(Some)
    }

    pub fn new(path: &Path, format: &'static str) -> Result<Self> {
        let unwritable =
            |cause: io::Error| Error::in_file(path, format!("cannot be written: {cause}"));
        let destination = Self {
            path: path.into(),
            resolved: resolve(path).map_err(unwritable)?,
            format,
        };
        if let Ok(existing) = destination.resolved.metadata() {
            if !existing.is_file() {
                return Err(Error::in_file(path, "exists and is not a regular file"));
            }
            std::fs::OpenOptions::new()
                .append(true)
                .open(&destination.resolved)
                .map_err(unwritable)?;
        }
        destination.temporary().map_err(unwritable)?;
        Ok(destination)
    }

    /// The same place, with `-suffix` before the extension.
    pub fn numbered(&self, suffix: &str) -> Self {
        let mut name = self.path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{suffix}.{}", self.format));
        let path = self.path.with_file_name(name);
        Self {
            resolved: resolve(&path).unwrap_or_else(|_| path.clone()),
            path,
            format: self.format,
        }
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".heatbath-").suffix(".part");
        // A file that is replaced keeps its permissions; a new one gets the usual ones.
        #[cfg(unix)]
        builder.permissions(
            self.resolved
                .metadata()
                .map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |old| {
                    old.permissions()
                }),
        );
        builder.tempfile_in(self.resolved.parent().unwrap_or(Path::new(".")))
    }

    pub fn draft(&self) -> Result<Draft> {
        let file = self.temporary().map_err(|cause| self.failed(cause))?;
        Ok(Draft {
            destination: self.clone(),
            writer: BufWriter::with_capacity(1 << 16, file),
        })
    }

    /// Writes the whole file. An [`Error`] that `contents` wraps in an I/O error comes out as itself.
    pub fn write(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut draft = self.draft()?;
        contents(&mut draft.writer).map_err(|cause| self.failed(cause))?;
        draft.finish()
    }

    /// The same, and the file and its name are on the disk when this returns.
    pub fn write_synced(
        &self,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let mut draft = self.draft()?;
        let sync = |writer: &mut BufWriter<NamedTempFile>| {
            writer
                .flush()
                .and_then(|()| writer.get_ref().as_file().sync_all())
        };
        contents(&mut draft.writer)
            .and_then(|()| sync(&mut draft.writer))
            .map_err(|cause| self.failed(cause))?;
        draft.finish()?;
        // Windows cannot open a folder.
        let folder = self.resolved.parent().filter(|_| cfg!(unix));
        folder
            .map_or(Ok(()), |folder| std::fs::File::open(folder)?.sync_all())
            .map_err(|cause| self.failed(cause))
    }

    /// Adds `.old` to the name of a file that is there.
    pub fn set_aside(&self) -> Result<()> {
        if !self.resolved.exists() {
            return Ok(());
        }
        std::fs::rename(&self.resolved, self.resolved.with_added_extension("old"))
            .map_err(|cause| self.failed(cause))
    }

    pub fn failed(&self, cause: io::Error) -> Error {
        cause.downcast().unwrap_or_else(|cause| Error::Write {
            path: self.path.clone(),
            cause,
        })
    }
}

impl Draft {
    pub fn failed(&self, cause: io::Error) -> Error {
        self.destination.failed(cause)
    }

    /// A reader of what has been written so far.
    pub fn reread(&mut self) -> io::Result<std::fs::File> {
        self.writer.flush()?;
        self.writer.get_ref().reopen()
    }

    /// What has been written so far, for a checkpoint.
    pub fn contents(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reread()
            .and_then(|mut file| file.read_to_end(&mut bytes))
            .map_err(|cause| self.failed(cause))?;
        Ok(bytes)
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer
            .write_all(bytes)
            .map_err(|cause| self.failed(cause))
    }

    pub fn finish(self) -> Result<()> {
        let Self {
            destination,
            writer,
        } = self;
        let persist = || {
            writer
                .into_inner()?
                .persist(&destination.resolved)
                .map(drop)
                .map_err(|error| error.error)
        };
        persist().map_err(|cause| destination.failed(cause))
    }
}

fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path
            .parent()
            .zip(path.file_name())
            .ok_or(io::ErrorKind::InvalidInput)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

/// Refuses outputs that would overwrite an input or each other.
pub(crate) fn keep_apart(inputs: &[Option<&Path>], outputs: &[&Option<Destination>]) -> Result<()> {
    let inputs: Vec<_> = inputs
        .iter()
        .flatten()
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let outputs: Vec<_> = outputs.iter().copied().flatten().collect();
    for (index, output) in outputs.iter().enumerate() {
        let name = output.path.display();
        require!(
            !inputs.contains(&output.resolved),
            "{name} is an input of this run; write to another file"
        );
        require!(
            outputs[..index]
                .iter()
                .all(|other| other.resolved != output.resolved),
            "{name} is named for two outputs"
        );
    }
    Ok(())
}
