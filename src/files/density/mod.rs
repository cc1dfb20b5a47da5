//! Models of densities and costs from TOML and tables, and the files that `mcmc` and `minimize` write.

mod mcmc;
mod mcmc_plot;
mod minimize;
mod read;

pub use mcmc::McmcWriter;
pub use minimize::MinimizeWriter;
pub use read::{DataSource, ModelSource, Source};
