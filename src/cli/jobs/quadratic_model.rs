//! The flags that name a quadratic model, for `solve`, `sample` and `exact`.

use crate::Scan;
use crate::cli::options::{one_of, scan_order};
use crate::files::quadratic::{Clamps, Constraints, Objective, ReadOptions, Source};
use crate::quadratic::{Format, Meaning};
use std::path::PathBuf;

const FORMATS: &[&str] = &[
    "gset", "biqmac", "orlib", "qbsolv", "coo", "mtx", "bqpjson", "rbm",
];
const MEANINGS: &[&str] = &["maxcut", "qubo", "ising"];

#[derive(clap::Args)]
pub struct ModelFile {
    /// Gset, Biq Mac, OR-Library, qbsolv, dimod COO, Matrix Market, bqpjson, or an RBM's W, a and b as .npz
    file: PathBuf,
    /// The file's layout, where that is unclear
    #[arg(long, value_parser = one_of::<Format>(FORMATS))]
    format: Option<Format>,
    /// What the numbers of a COO, Matrix Market or .npz file stand for, where it does not say
    #[arg(long = "as", value_parser = one_of::<Meaning>(MEANINGS))]
    meaning: Option<Meaning>,
    /// Which problem of a file of several, from 1
    #[arg(long, value_name = "N")]
    problem: Option<usize>,
    /// Greater values are better, whatever the format's convention
    #[arg(long, conflicts_with = "minimize")]
    maximize: bool,
    /// Smaller values are better
    #[arg(long)]
    minimize: bool,
    /// Hold variables fixed: a table of variable and value
    #[arg(long, value_name = "FILE")]
    clamp: Option<PathBuf>,
    /// Groups that every state obeys: lines such as `one-hot 0 1 2` and `permutation 3..102`
    #[arg(long, value_name = "FILE")]
    constraints: Option<PathBuf>,
    /// The order of updates
    #[arg(long, default_value = "systematic", value_parser = scan_order())]
    pub scan: Scan,
}

impl ModelFile {
    pub fn source(self) -> Source {
        let options = ReadOptions {
            format: self.format,
            meaning: self.meaning,
            problem: self.problem,
        };
        Source {
            objective: Objective::File {
                path: self.file,
                options,
            },
            maximize: (self.maximize || self.minimize).then_some(self.maximize),
            clamp: self.clamp.map(Clamps::File),
            constraints: self.constraints.map(Constraints::File),
        }
    }
}
