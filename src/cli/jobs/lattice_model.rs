//! The options that describe a lattice, for `lattice` and `scan`.

use crate::Rule;
use crate::cli::options::one_of;
use crate::files::lattice::{Shape, Source};
use crate::lattice::{Boundary, Start, Values};

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct LatticeModel {
    /// With `cubic`, a size of one number is a cube. Three sides make `square` cubic too
    #[arg(long, alias = "lattice", default_value = "square",
        value_parser = one_of::<Shape>(&["square", "cubic", "triangular", "honeycomb"]))]
    geometry: Shape,
    /// J in E = -sum J s s - sum h s
    #[arg(
        long,
        value_name = "J",
        default_value_t = 1.0,
        allow_hyphen_values = true
    )]
    coupling: f64,
    /// h
    #[arg(
        long,
        value_name = "H",
        default_value_t = 0.0,
        allow_hyphen_values = true
    )]
    field: f64,
    /// What lies beyond the faces
    #[arg(long, default_value = "periodic",
        value_parser = one_of::<Boundary>(&["periodic", "open"]))]
    boundary: Boundary,
    /// How spins change; `cluster` is Swendsen-Wang [default: gibbs, or in a scan whichever is faster]
    #[arg(long, value_parser = one_of::<Rule>(&["gibbs", "metropolis", "cluster"]))]
    pub rule: Option<Rule>,
    /// auto (ordered below the critical temperature, otherwise random), random, up, or a .npy file
    #[arg(long, default_value = "auto")]
    pub start: Start,
    /// A factor of J for each bond: pm:p=0.5 | gaussian:mean=0,sd=1 | diluted:p=0.8 | FILE.npy|png|jpg
    #[arg(long, value_name = "SPEC")]
    bonds: Option<Values>,
    /// A field for each site, added to h, in the same forms. In a picture, black is -1 and white is +1
    #[arg(long, value_name = "SPEC")]
    fields: Option<Values>,
    /// A factor for --fields
    #[arg(
        long,
        value_name = "X",
        default_value_t = 1.0,
        allow_hyphen_values = true
    )]
    field_scale: f64,
    /// Of the bonds and fields that are drawn [default: --seed]
    #[arg(long, value_name = "N")]
    disorder_seed: Option<u64>,
    /// Average over this many samples of the disorder [default: 1, or in a scan as many as the precision needs]
    #[arg(long, value_name = "N")]
    disorder_samples: Option<u32>,
    /// Chains that share a sample of the disorder [default: 2 with many samples, and otherwise all]
    #[arg(long, value_name = "N")]
    replicas: Option<u32>,
}

impl LatticeModel {
    /// The lattice that the flags describe. Each command has its own flag for the size.
    pub fn source(&self) -> Source {
        Source {
            size: None,
            geometry: self.geometry,
            coupling: self.coupling,
            field: self.field,
            boundary: self.boundary,
            bonds: self.bonds.clone(),
            fields: self.fields.clone(),
            field_scale: self.field_scale,
            disorder_seed: self.disorder_seed,
            disorder_samples: self.disorder_samples,
            replicas: self.replicas,
        }
    }
}
