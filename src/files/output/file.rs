//! A result goes to a temporary file, which takes the final name only when it is whole.

use super::temporary::{Temporary, rename, sync};
use crate::run::Failures;
use crate::{Error, Result, WarningKind};
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

const DRAFT_SUFFIX: &str = ".part";

/// A path that has been found writable.
#[derive(Clone)]
pub(crate) struct Destination {
    /// The path as the user gave it.
    path: PathBuf,
    /// The path with links followed, so that a link's target is replaced and the link stays.
    resolved: PathBuf,
    /// The extension, in lower case.
    pub format: &'static str,
    /// How the names of its drafts begin, by which those of a killed run are found again.
    draft_prefix: String,
    /// Where a failed write is noted.
    failures: Failures,
}

/// A file that is being written. It is deleted if it is dropped unfinished.
pub(crate) struct Draft {
    destination: Destination,
    file: Temporary,
}

impl Destination {
    /// Checks that the file can be made or replaced, and changes nothing.
    pub fn new(path: &Path, format: &'static str, failures: &Failures) -> Result<Self> {
        let unwritable =
            |cause: io::Error| Error::in_file(path, format!("cannot be written: {cause}"));
        let resolved = resolve(path).map_err(unwritable)?;
        if let Ok(existing) = resolved.metadata() {
            if !existing.is_file() {
                return Err(Error::in_file(path, "exists and is not a regular file"));
            }
            OpenOptions::new()
                .append(true)
                .open(&resolved)
                .map_err(unwritable)?;
        }
        // A digest stands for the name, which may be too long to add to.
        let name_digest = xxh3_64(resolved.file_name().unwrap_or_default().as_encoded_bytes());
        let destination = Self {
            path: path.into(),
            resolved,
            format,
            draft_prefix: format!(".heatbath-{name_digest:016x}-"),
            failures: failures.clone(),
        };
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
            ..self.clone()
        }
    }

    /// Whether the file at this resolved path is one of those that [`numbered`](Self::numbered) gives for digits.
    pub fn is_numbered_as(&self, resolved: &Path) -> bool {
        let stem = resolved.file_stem().unwrap_or_default().to_string_lossy();
        let Some((_, suffix)) = stem.rsplit_once('-') else {
            return false;
        };
        suffix.parse::<u64>().is_ok() && self.numbered(suffix).resolved == resolved
    }

    /// Where [`set_aside`](Self::set_aside) puts the file that is there, if there is one.
    pub fn place_aside(&self) -> Option<PathBuf> {
        self.resolved
            .exists()
            .then(|| self.resolved.with_added_extension("old"))
    }

    fn folder(&self) -> &Path {
        self.resolved.parent().unwrap_or(Path::new("."))
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(&self.draft_prefix).suffix(DRAFT_SUFFIX);
        // A file that is replaced keeps its permissions, and a new one gets what the umask leaves.
        #[cfg(unix)]
        builder.permissions(match self.resolved.metadata() {
            Ok(existing) => existing.permissions(),
            Err(_) => std::os::unix::fs::PermissionsExt::from_mode(0o666),
        });
        builder.tempfile_in(self.folder())
    }

    /// Deletes the drafts that a killed run left of this file. One that cannot be deleted does no harm.
    pub fn clear_drafts(&self) {
        for entry in self.folder().read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if name.starts_with(&self.draft_prefix) && name.ends_with(DRAFT_SUFFIX) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }

    pub fn draft(&self) -> Draft {
        Draft {
            destination: self.clone(),
            file: Temporary::new(self.temporary()),
        }
    }

    /// Writes the whole file, or notes why that failed. Only an [`Error`] of the job's own, which `contents` wraps in an
    /// I/O error, is returned.
    pub fn write(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut draft = self.draft();
        match contents(&mut draft).map_err(|cause| self.failed(cause)) {
            Ok(()) => draft.finish(),
            Err(error @ Error::Write { .. }) => {
                self.failures.record(WarningKind::NotWritten, &error)
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Writes the whole file, which is on the disk under its name when this succeeds.
    pub fn write_synced(&self, contents: &[u8]) -> Result<()> {
        let failed = |cause| self.failed(cause);
        let mut file = Temporary::new(self.temporary());
        file.append(contents);
        file.sync();
        file.persist(&self.resolved).map_err(failed)?;
        // A folder cannot be opened on Windows, or without the right to read it.
        match File::open(self.folder()) {
            Ok(folder) => sync(&folder).map_err(failed),
            Err(_) => Ok(()),
        }
    }

    /// Adds `.old` to the name of a file that is there.
    pub fn set_aside(&self) -> Result<()> {
        match self.place_aside() {
            Some(aside) => rename(&self.resolved, &aside).map_err(|cause| self.failed(cause)),
            None => Ok(()),
        }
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
        self.file.reread()
    }

    /// What has been written so far, for a checkpoint.
    pub fn contents(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut file = self.reread().map_err(|cause| self.failed(cause))?;
        file.read_to_end(&mut bytes)
            .map_err(|cause| self.failed(cause))?;
        Ok(bytes)
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.file.append(bytes);
    }

    /// Gives the file its final name, or notes why it has none.
    pub fn finish(self) {
        let Self { destination, file } = self;
        if let Err(cause) = file.persist(&destination.resolved) {
            destination
                .failures
                .record(WarningKind::NotWritten, &destination.failed(cause));
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes);
        Ok(bytes.len())
    }

    /// The bytes are flushed when the draft is read or finished.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An archive seeks back to fill in each member's length.
impl Seek for Draft {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        Ok(self.file.seek(to))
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
