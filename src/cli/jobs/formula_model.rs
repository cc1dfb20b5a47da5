//! The options that `mcmc` and `minimize` share.

use super::options::{RULES, SCANS, one_of};
use super::session::Session;
use crate::density::Model;
use crate::{Rule, Scan};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct FormulaFile {
    /// The variables and the formula, in TOML
    model: PathBuf,
    /// The table of data, in place of the one that the model names
    #[arg(long, value_name = "FILE.csv")]
    data: Option<PathBuf>,
    /// `metropolis` moves all variables together; `gibbs` moves each, or each block, given the others
    /// [default: gibbs if the model has conditionals or blocks]
    #[arg(long, value_parser = one_of(RULES))]
    pub rule: Option<Rule>,
    /// The order of the moves
    #[arg(long, default_value = "systematic", value_parser = one_of(SCANS))]
    pub scan: Scan,
}

impl FormulaFile {
    pub fn read(&self, session: &Session) -> crate::Result<Model> {
        Ok(
            session.noting(Model::read(&self.model, self.data.as_deref())?, |model| {
                model.digest
            }),
        )
    }
}
