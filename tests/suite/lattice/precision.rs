//! The errors that a run should have by theory, against which its own error bars are held.

use crate::support::*;
use heatbath::RunOptions;
use heatbath::lattice::Observables;

/// An error may be this many times what theory expects.
pub const MARGIN: f64 = 2.0;
/// The part of a run that follows the default burn-in.
const KEPT_SHARE: f64 = 0.8;
/// The cost of the commonest flip in a cold square lattice.
const FLIP_COST: f64 = 8.0;

/// The independent samples in a run whose chains take `inefficiency` sweeps to give one.
pub fn independent_samples(run: &RunOptions, inefficiency: f64) -> f64 {
    let sweeps = f64::from(run.chains.unwrap()) * run.sweeps.unwrap() as f64;
    KEPT_SHARE * sweeps / inefficiency
}

/// The exact energy and specific heat per spin of a lattice.
pub struct Thermodynamics {
    pub sites: f64,
    pub temperature: f64,
    pub energy: f64,
    pub specific_heat: f64,
}

impl Thermodynamics {
    /// Asserts that a run of so many independent samples has found both, with errors to match.
    #[track_caller]
    pub fn assert_found(&self, found: &Observables, samples: f64, what: &str) {
        let total_variance = self.specific_heat * self.temperature.powi(2) * self.sites;
        let energy_error = (total_variance / samples).sqrt() / self.sites;
        let name = format!("energy of {what}");
        assert_agrees(found.energy, self.energy, MARGIN * energy_error, &name);

        // Rare flips come as a Poisson process, whose excess kurtosis is one over their mean number.
        let excess_kurtosis = FLIP_COST.powi(2) / total_variance;
        let heat_error = self.specific_heat * ((2.0 + excess_kurtosis) / samples).sqrt();
        let name = format!("specific heat of {what}");
        assert_agrees(
            found.specific_heat,
            self.specific_heat,
            MARGIN * heat_error,
            &name,
        );
    }
}

/// A row of Kaufman's exact results for periodic square lattices.
pub struct Torus {
    pub size: String,
    pub exact: Thermodynamics,
}

impl Torus {
    /// All rows, or none where the public data is absent.
    pub fn all() -> Option<Vec<Self>> {
        let rows = csv_rows(&public_data()?.join("ising-torus.csv"));
        Some(rows.iter().map(|row| Self::from_row(row)).collect())
    }

    fn from_row(row: &[String]) -> Self {
        let [width, height, temperature, energy, specific_heat] =
            std::array::from_fn(|column| row[column].parse::<f64>().unwrap());
        Self {
            size: format!("{width}x{height}"),
            exact: Thermodynamics {
                sites: width * height,
                temperature,
                energy,
                specific_heat,
            },
        }
    }

    /// How far the temperature lies from the critical one.
    pub fn distance(&self) -> f64 {
        (self.exact.temperature - 2.269_185).abs()
    }

    pub fn is_critical(&self) -> bool {
        self.distance() < 0.01
    }
}
