//! A file that is being written under a temporary name.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;
use tempfile::NamedTempFile;

const BUFFER_BYTES: usize = 1 << 16;
/// On Windows a virus scanner or an indexer may hold a file for a moment, and a rename then fails. These are the
/// pauses between attempts, in milliseconds.
const RENAME_PAUSES: [u64; 7] = [10, 30, 60, 100, 300, 500, 1000];

/// A temporary file whose writes never fail. After a fault it is deleted, takes further bytes without keeping them, and
/// reports the fault when it is finished. So one lost file stops neither the job nor the other files.
pub(crate) struct Temporary {
    file: io::Result<BufWriter<NamedTempFile>>,
    /// The offset of the next byte. An archive's writer asks for it, also after a fault.
    position: u64,
    length: u64,
}

impl Temporary {
    pub fn new(file: io::Result<NamedTempFile>) -> Self {
        Self {
            file: file.map(|file| BufWriter::with_capacity(BUFFER_BYTES, file)),
            position: 0,
            length: 0,
        }
    }

    fn attempt(&mut self, operation: impl FnOnce(&mut BufWriter<NamedTempFile>) -> io::Result<()>) {
        if let Ok(file) = &mut self.file
            && let Err(fault) = operation(file)
        {
            self.file = Err(fault);
        }
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.attempt(|file| file.write_all(bytes));
        self.position += bytes.len() as u64;
        self.length = self.length.max(self.position);
    }

    /// A reader of what has been written so far.
    pub fn reread(&mut self) -> io::Result<File> {
        self.attempt(Write::flush);
        match &self.file {
            Ok(file) => file.get_ref().reopen(),
            Err(fault) => Err(io::Error::new(fault.kind(), fault.to_string())),
        }
    }

    /// Puts what has been written on the disk, as far as the file system can.
    pub fn sync(&mut self) {
        self.attempt(|file| {
            file.flush()?;
            sync(file.get_ref().as_file())
        });
    }

    /// Gives the file its final name, or else returns the first fault.
    pub fn persist(self, path: &Path) -> io::Result<()> {
        let file = self
            .file?
            .into_inner()
            .map_err(io::IntoInnerError::into_error)?;
        let mut temporary = file.into_temp_path();
        rename(&temporary, path)?;
        temporary.disable_cleanup(true);
        Ok(())
    }

    /// Moves to another offset, and returns that.
    pub fn seek(&mut self, to: SeekFrom) -> u64 {
        let position = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
            SeekFrom::End(offset) => self.length.saturating_add_signed(offset),
        };
        self.attempt(|file| file.seek(SeekFrom::Start(position)).map(drop));
        self.position = position;
        position
    }
}

/// Syncs a file or a folder. Some network and FUSE file systems cannot, which is no reason not to save.
pub(super) fn sync(file: &File) -> io::Result<()> {
    unless_unsupported(file.sync_all())
}

fn unless_unsupported(outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(fault)
            if matches!(
                fault.kind(),
                io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput
            ) =>
        {
            Ok(())
        }
        other => other,
    }
}

/// Renames a file, in place of any that has the new name.
pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let pauses: &[u64] = if cfg!(windows) { &RENAME_PAUSES } else { &[] };
    retry_while_held(pauses, || std::fs::rename(from, to))
}

fn retry_while_held(
    pauses: &[u64],
    mut operation: impl FnMut() -> io::Result<()>,
) -> io::Result<()> {
    /// Windows' ERROR_SHARING_VIOLATION, for which Rust has no kind of error.
    const SHARING_VIOLATION: i32 = 32;
    let is_held = |fault: &io::Error| {
        fault.kind() == io::ErrorKind::PermissionDenied
            || fault.raw_os_error() == Some(SHARING_VIOLATION)
    };
    for &pause in pauses {
        match operation() {
            Err(fault) if is_held(&fault) => std::thread::sleep(Duration::from_millis(pause)),
            outcome => return outcome,
        }
    }
    operation()
}

#[cfg(test)]
mod tests {
    use super::*;
    use io::ErrorKind::{NotFound, PermissionDenied, StorageFull};

    /// The attempts that are made of an operation with these faults, and its outcome.
    fn attempts(faults: &[io::ErrorKind]) -> (usize, bool) {
        let mut count = 0;
        let outcome = retry_while_held(&[0, 0, 0], || {
            count += 1;
            faults
                .get(count - 1)
                .map_or(Ok(()), |&kind| Err(kind.into()))
        });
        (count, outcome.is_ok())
    }

    #[test]
    fn only_a_file_that_is_held_is_tried_again_and_not_for_ever() {
        assert_eq!(attempts(&[PermissionDenied; 2]), (3, true));
        assert_eq!(attempts(&[PermissionDenied; 9]), (4, false));
        assert_eq!(attempts(&[NotFound]), (1, false));
    }

    #[test]
    fn a_sync_that_fails_is_a_fault() {
        assert!(unless_unsupported(Err(StorageFull.into())).is_err());
    }

    /// Linux refuses to sync a device with EINVAL, as file systems that cannot sync do.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_file_that_cannot_be_synced_is_accepted() {
        let file = File::open("/dev/null").unwrap();
        assert!(file.sync_all().is_err());
        assert!(sync(&file).is_ok());
    }
}
