//! The options that describe a lattice, for `lattice` and `scan`.

use super::options::one_of;
use crate::error::require;
use crate::lattice::{Boundary, Disorder, Geometry, Model, Size, Start, Update, Values};
use crate::{Error, Result};

/// Each with whether it has three dimensions.
const GEOMETRIES: &[(&str, (Geometry, bool))] = &[
    ("square", (Geometry::Square, false)),
    ("cubic", (Geometry::Square, true)),
    ("triangular", (Geometry::Triangular, false)),
    ("honeycomb", (Geometry::Honeycomb, false)),
];
const RULES: &[(&str, Update)] = &[
    ("gibbs", Update::Gibbs),
    ("metropolis", Update::Metropolis),
    ("cluster", Update::Cluster),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct LatticeModel {
    /// With `cubic`, a size of one number is a cube. Three sides make `square` cubic too
    #[arg(long, alias = "lattice", default_value = "square", value_parser = one_of(GEOMETRIES))]
    geometry: (Geometry, bool),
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
        value_parser = one_of(&[("periodic", Boundary::Periodic), ("open", Boundary::Open)]))]
    boundary: Boundary,
    /// How spins change; `cluster` is Swendsen-Wang [default: gibbs, or in a scan whichever is faster]
    #[arg(long, value_parser = one_of(RULES))]
    pub rule: Option<Update>,
    /// auto (ordered below the critical temperature, otherwise random), random, up, or a .npy file
    #[arg(long, default_value = "auto")]
    pub start: Start,
    /// A factor of J for each bond: pm:p=0.5 | gaussian:mean=0,sd=1 | diluted:p=0.8 | FILE.npy | FILE.png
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
    pub fn size(&self, text: &str) -> Result<Size> {
        let (size, is_cubic): (Size, _) = (text.parse()?, self.geometry.1);
        match size.depth {
            None if is_cubic && text.trim().parse::<usize>().is_ok() => Ok(Size {
                depth: Some(size.width),
                ..size
            }),
            None if is_cubic => Err(Error::Invalid(
                "a cubic lattice has one side or three".into(),
            )),
            _ => Ok(size),
        }
    }

    /// With no size, that of an array or picture, or else this side.
    pub fn model(&self, size: Option<Size>, side: usize) -> Result<Model> {
        let Self {
            geometry: (geometry, _),
            coupling,
            field,
            boundary,
            field_scale,
            disorder_seed: seed,
            ..
        } = *self;
        let (bonds, fields) = (self.bonds.clone(), self.fields.clone());
        let given = fields
            .as_ref()
            .and_then(|fields| fields.size(false))
            .or_else(|| bonds.as_ref()?.size(true));
        let size = size
            .or(given)
            .map_or_else(|| self.size(&side.to_string()), Ok)?;
        let disorder = Disorder {
            bonds,
            fields,
            field_scale,
            seed,
            replicas: self.replicas(),
        };
        Ok(Model {
            size,
            geometry,
            coupling,
            field,
            boundary,
            rule: self.rule.unwrap_or_default(),
            disorder,
        })
    }

    fn replicas(&self) -> Option<u32> {
        self.replicas.or(self
            .disorder_samples
            .map(|samples| if samples == 1 { 8 } else { 2 }))
    }

    /// Those that are given, or that --disorder-samples asks for.
    pub fn chains(&self, given: Option<u32>) -> Result<Option<u32>> {
        require!(
            given.is_none() || self.disorder_samples.is_none(),
            "give --chains or --disorder-samples, not both"
        );
        Ok(given.or(self
            .disorder_samples
            .zip(self.replicas())
            .map(|(samples, replicas)| samples.saturating_mul(replicas))))
    }
}

/// As in "64x64 triangular lattice, J = 1 x pm:p=0.5, h = 0".
pub fn described(
    sizes: &str,
    (geometry, coupling, field): (Geometry, f64, f64),
    disorder: &Disorder,
) -> String {
    let geometry = if geometry == Geometry::Square {
        String::new()
    } else {
        format!(" {geometry:?}").to_lowercase()
    };
    let bonds = disorder
        .bonds
        .as_ref()
        .map_or(String::new(), |bonds| format!(" x {bonds}"));
    let fields = disorder.fields.as_ref().map_or(String::new(), |fields| {
        format!(" + {} x {fields}", disorder.field_scale)
    });
    let seed = disorder
        .seed
        .map_or(String::new(), |seed| format!(", disorder seed {seed}"));
    format!("{sizes}{geometry} lattice, J = {coupling}{bonds}, h = {field}{fields}{seed}")
}
