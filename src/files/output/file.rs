//! A result goes to a temporary file, which takes the final name only when it is whole.

use crate::{Error, Result};
use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const BUFFER_BYTES: usize = 1 << 16;

/// A path that has been found writable.
#[derive(Clone)]
pub(crate) struct Destination {
    /// The path as the user gave it.
    path: PathBuf,
    /// The path with links followed, so that a link's target is replaced and the link stays.
    resolved: PathBuf,
    /// The extension, in lower case.
    pub format: &'static str,
}

/// A file that is being written. It is deleted if it is dropped unfinished.
pub(crate) struct Draft {
    destination: Destination,
    pub writer: BufWriter<NamedTempFile>,
}

impl Destination {
    /// Checks that the file can be made or replaced, and changes nothing.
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
            OpenOptions::new()
                .append(true)
                .open(&destination.resolved)
                .map_err(unwritable)?;
        }
        destination.temporary().map_err(unwritable)?;
        Ok(destination)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn resolved(&self) -> &Path {
        &self.resolved
    }

    /// Whether another path leads to the same file.
    pub fn is_at(&self, path: &Path) -> bool {
        resolve(path).is_ok_and(|resolved| resolved == self.resolved)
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
        // A file that is replaced keeps its permissions, and a new one gets what the umask leaves.
        #[cfg(unix)]
        builder.permissions(match self.resolved.metadata() {
            Ok(existing) => existing.permissions(),
            Err(_) => std::os::unix::fs::PermissionsExt::from_mode(0o666),
        });
        builder.tempfile_in(self.resolved.parent().unwrap_or(Path::new(".")))
    }

    pub fn draft(&self) -> Result<Draft> {
        let file = self.temporary().map_err(|cause| self.failed(cause))?;
        Ok(Draft {
            destination: self.clone(),
            writer: BufWriter::with_capacity(BUFFER_BYTES, file),
        })
    }

    /// Writes the whole file. An [`Error`] that `contents` wraps in an I/O error comes out as itself.
    pub fn write(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut draft = self.draft()?;
        contents(&mut draft.writer).map_err(|cause| self.failed(cause))?;
        draft.finish()
    }

    /// Writes the whole file, which is on the disk under its name when this returns.
    pub fn write_synced(
        &self,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let failed = |cause| self.failed(cause);
        let mut draft = self.draft()?;
        contents(&mut draft.writer).map_err(failed)?;
        draft.sync().map_err(failed)?;
        draft.finish()?;
        // Windows cannot open a folder.
        if cfg!(unix)
            && let Some(folder) = self.resolved.parent()
        {
            File::open(folder)
                .and_then(|folder| folder.sync_all())
                .map_err(failed)?;
        }
        Ok(())
    }

    /// Adds `.old` to the name of a file that is there.
    pub fn set_aside(&self) -> Result<()> {
        if !self.resolved.exists() {
            return Ok(());
        }
        std::fs::rename(&self.resolved, self.resolved.with_added_extension("old"))
            .map_err(|cause| self.failed(cause))
    }

    /// The error for a failed write of this file.
    pub fn failed(&self, cause: io::Error) -> Error {
        cause.downcast().unwrap_or_else(|cause| Error::Write {
            path: self.path.clone(),
            cause,
        })
    }
}

impl Draft {
    /// The error for a failed write of this file.
    pub fn failed(&self, cause: io::Error) -> Error {
        self.destination.failed(cause)
    }

    /// A reader of what has been written so far.
    pub fn reread(&mut self) -> io::Result<File> {
        self.writer.flush()?;
        self.writer.get_ref().reopen()
    }

    /// What has been written so far, for a checkpoint.
    pub fn contents(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut file = self.reread().map_err(|cause| self.failed(cause))?;
        file.read_to_end(&mut bytes)
            .map_err(|cause| self.failed(cause))?;
        Ok(bytes)
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer
            .write_all(bytes)
            .map_err(|cause| self.failed(cause))
    }

    fn sync(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        self.writer.get_ref().as_file().sync_all()
    }

    /// Gives the file its final name.
    pub fn finish(self) -> Result<()> {
        let Self {
            destination,
            writer,
        } = self;
        let file = writer
            .into_inner()
            .map_err(|error| destination.failed(error.into_error()))?;
        file.persist(&destination.resolved)
            .map_err(|error| destination.failed(error.error))?;
        Ok(())
    }
}

/// The absolute path with links followed. The file itself need not exist, but its folder must.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    if let Ok(resolved) = path.canonicalize() {
        return Ok(resolved);
    }
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let name = path.file_name().ok_or(io::ErrorKind::InvalidInput)?;
    Ok(folder.canonicalize()?.join(name))
}
