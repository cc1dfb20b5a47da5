//! Temporary files, fixtures and public data.

use npyz::WriterBuilder;
use std::path::{Path, PathBuf};

/// Public data that is no part of the project, from HEATBATH_DATA or ../shared/data. Tests that
/// need it pass over it where it is absent, except in CI.
pub fn public_data() -> Option<PathBuf> {
    let folder = match std::env::var_os("HEATBATH_DATA") {
        Some(folder) => PathBuf::from(folder),
        None => Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data"),
    };
    let is_ci = std::env::var_os("CI").is_some();
    assert!(
        folder.is_dir() || !is_ci,
        "CI needs the public data in {}",
        folder.display()
    );
    folder.is_dir().then_some(folder)
}

/// The cells of a plain CSV file, below its header.
pub fn csv_rows(path: &Path) -> Vec<Vec<String>> {
    let rows = csv::Reader::from_path(path).unwrap().into_records();
    rows.map(|row| row.unwrap().iter().map(String::from).collect())
        .collect()
}

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Has copies of the files in a folder of the project, such as `tests/checkpoints/1`.
    pub fn copy_of(fixtures: &str) -> Self {
        let folder = Self::new();
        for entry in Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(fixtures)
            .read_dir()
            .unwrap()
        {
            let entry = entry.unwrap();
            if entry.path().is_file() {
                std::fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
            }
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn write_npy<T>(
        &self,
        name: &str,
        shape: &[u64],
        order: npyz::Order,
        values: &[T],
    ) -> PathBuf
    where
        T: npyz::AutoSerialize + Copy,
    {
        let mut bytes = Vec::new();
        let options = npyz::WriteOptions::new()
            .default_dtype()
            .shape(shape)
            .order(order);
        let mut writer = options.writer(&mut bytes).begin_nd().unwrap();
        writer.extend(values.iter().copied()).unwrap();
        writer.finish().unwrap();
        self.write(name, bytes)
    }

    /// The names of its files, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<String> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}
