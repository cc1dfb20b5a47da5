use heatbath::gpu::GpuOptions;
use heatbath::{Backend, Engine, EngineOptions, Estimate, RunOptions, SimdLevel};
use rand::SeedableRng;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Standard errors that an estimate may lie from the truth. Chance exceeds this once in 150,000.
pub const SIGMAS: f64 = 4.5;

pub static CPU: LazyLock<Engine> = LazyLock::new(|| cpu(EngineOptions::default()));
/// Tests fail where there is no adapter; scripts/test sets one up.
pub static GPU: LazyLock<Engine> = LazyLock::new(|| gpu(GpuOptions::default(), None));

pub fn cpu(options: EngineOptions) -> Engine {
    Engine::new(EngineOptions {
        backend: Backend::Cpu,
        ..options
    })
    .unwrap()
}

pub fn gpu(gpu: GpuOptions, batch_sweeps: Option<u64>) -> Engine {
    Engine::new(EngineOptions {
        backend: Backend::Gpu,
        gpu,
        batch_sweeps,
        ..Default::default()
    })
    .unwrap()
}

/// Every instruction set, each with another thread count and batch size.
pub fn cpu_engines() -> Vec<(String, Engine)> {
    let settings = [(1, 1), (3, 7), (2, 1000), (5, 2)].into_iter().cycle();
    let engine = |(simd, (threads, batch)): (SimdLevel, (usize, u64))| {
        let options = EngineOptions {
            simd: Some(simd),
            threads: Some(threads),
            batch_sweeps: Some(batch),
            ..Default::default()
        };
        (
            format!("{simd}, {threads} threads, batches of {batch}"),
            cpu(options),
        )
    };
    SimdLevel::available()
        .into_iter()
        .cycle()
        .zip(settings)
        .take(4)
        .map(engine)
        .collect()
}

pub fn run_options(seed: u64, chains: u32, sweeps: u64) -> RunOptions {
    RunOptions {
        seed: Some(seed),
        chains: Some(chains),
        sweeps: Some(sweeps),
        ..Default::default()
    }
}

pub fn rng(seed: u64) -> rand_xoshiro::Xoshiro256PlusPlus {
    SeedableRng::seed_from_u64(seed)
}

#[track_caller]
pub fn assert_agrees(estimate: Estimate, exact: f64, what: &str) {
    let error = estimate
        .error
        .unwrap_or_else(|| panic!("{what} has no error bar"));
    assert!(
        (estimate.mean - exact).abs() <= SIGMAS * error,
        "{what}: {estimate:?} against {exact}"
    );
}

/// Of independent numbers.
pub fn mean_of(numbers: &[f64]) -> Estimate {
    let (count, mean) = (
        numbers.len() as f64,
        numbers.iter().sum::<f64>() / numbers.len() as f64,
    );
    let squares: f64 = numbers.iter().map(|number| (number - mean).powi(2)).sum();
    Estimate {
        mean,
        error: Some((squares / (count * (count - 1.0))).sqrt()),
    }
}

/// Pearson's test of counts against probabilities, over the cells that are expected at least five times.
#[track_caller]
pub fn assert_histogram(counts: &[f64], probabilities: impl Iterator<Item = f64>, what: &str) {
    let total: f64 = counts.iter().sum();
    let cells: Vec<_> = counts
        .iter()
        .zip(probabilities)
        .map(|(&seen, chance)| (seen, chance * total))
        .collect();
    assert!(
        cells
            .iter()
            .all(|&(seen, expected)| expected > 0.0 || seen == 0.0),
        "{what}: an impossible state was drawn"
    );
    let terms: Vec<f64> = cells
        .iter()
        .filter(|cell| cell.1 >= 5.0)
        .map(|(seen, expected)| (seen - expected).powi(2) / expected)
        .collect();
    // Wilson and Hilferty: the cube root of the mean term is close to normal.
    let (root, variance) = (
        (terms.iter().sum::<f64>() / terms.len() as f64).cbrt(),
        2.0 / (9.0 * terms.len() as f64),
    );
    assert!(
        (root - 1.0 + variance).abs() < SIGMAS * variance.sqrt(),
        "{what}: mean term {} in {} cells",
        root.powi(3),
        terms.len()
    );
}

/// Public data that is no part of the project, from HEATBATH_DATA or ../shared/data. Tests that
/// need it pass over it where it is absent, except in CI.
pub fn public_data() -> Option<PathBuf> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let folder = std::env::var_os("HEATBATH_DATA").map_or_else(beside, PathBuf::from);
    assert!(
        folder.is_dir() || std::env::var_os("CI").is_none(),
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

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn write_npy<T: npyz::AutoSerialize + Copy>(
        &self,
        name: &str,
        shape: &[u64],
        order: npyz::Order,
        values: &[T],
    ) -> PathBuf {
        use npyz::WriterBuilder;
        let mut bytes = Vec::new();
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .shape(shape)
            .order(order)
            .writer(&mut bytes)
            .begin_nd()
            .unwrap();
        writer.extend(values.iter().copied()).unwrap();
        writer.finish().unwrap();
        self.write(name, bytes)
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .0
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}
