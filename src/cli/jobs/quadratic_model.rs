//! The options that name and read a quadratic model, for `solve` and `sample`.

use super::options::{SCANS, one_of};
use super::session::Session;
use crate::Scan;
use crate::quadratic::{Format, Meaning, Model, ReadOptions};
use std::path::PathBuf;

const FORMATS: &[(&str, Format)] = &[
    ("gset", Format::Gset),
    ("biqmac", Format::BiqMac),
    ("orlib", Format::OrLibrary),
    ("qbsolv", Format::Qbsolv),
    ("coo", Format::Coo),
    ("mtx", Format::MatrixMarket),
    ("bqpjson", Format::BqpJson),
    ("rbm", Format::Rbm),
];

#[derive(clap::Args)]
pub struct ModelFile {
    /// Gset, Biq Mac, OR-Library, qbsolv, dimod COO, Matrix Market, bqpjson, or an RBM's W, a and b as .npz
    pub file: PathBuf,
    /// The file's layout, where that is unclear
    #[arg(long, value_parser = one_of(FORMATS))]
    format: Option<Format>,
    /// What the numbers of a COO, Matrix Market or .npz file stand for, where it does not say
    #[arg(long = "as", value_parser = one_of(&[("maxcut", Meaning::MaxCut), ("qubo", Meaning::Qubo), ("ising", Meaning::Ising)]))]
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
    #[arg(long, default_value = "systematic", value_parser = one_of(SCANS))]
    pub scan: Scan,
}

impl ModelFile {
    /// Whether no option says that the file is a model.
    pub fn is_open(&self) -> bool {
        self.format.is_none() && self.meaning.is_none()
    }

    pub fn read(&self, session: &Session) -> crate::Result<Model> {
        let options = ReadOptions {
            format: self.format,
            meaning: self.meaning,
            problem: self.problem,
        };
        let mut model = session
            .given_model()
            .map_or_else(|| Model::read(&self.file, &options), Ok)?;
        model.maximize = self.maximize || (model.maximize && !self.minimize);
        self.clamp
            .iter()
            .try_for_each(|path| model.read_clamps(path))?;
        self.constraints
            .iter()
            .try_for_each(|path| model.read_constraints(path))?;
        Ok(session.noting(model, Model::digest))
    }
}
