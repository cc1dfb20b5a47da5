//! The options that `mcmc` and `minimize` share.

use crate::cli::options::{local_rule, scan_order};
use crate::files::density::{DataSource, ModelSource, Source};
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
    #[arg(long, value_parser = local_rule())]
    pub rule: Option<Rule>,
    /// The order of the moves
    #[arg(long, default_value = "systematic", value_parser = scan_order())]
    pub scan: Scan,
}

impl FormulaFile {
    pub fn source(self) -> Source {
        Source::new(
            ModelSource::File(self.model),
            self.data.map(DataSource::File),
        )
    }
}
