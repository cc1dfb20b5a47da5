//! About how many sweeps a lattice without competing bonds or fields takes to forget its state.
//!
//! By dynamic scaling, that is a power z of the size of the regions that must flip. The amplitudes
//! are fitted to the energy and |m| of square and cubic lattices with sides from 16 to 128.

use crate::Rule;
use crate::lattice::model::Model;

/// The regions that must flip have a side of this many times |T / Tc - 1|^-nu, at most.
const LENGTH_AMPLITUDE: f64 = 1.7;
/// A field is weak if its energy over the whole lattice is below this many times Tc.
const WEAK_FIELD: f64 = 5.0;

struct PowerLaw {
    amplitude: f64,
    exponent: f64,
}

/// What depends on the number of dimensions.
struct Class {
    /// The correlation length's exponent.
    nu: f64,
    /// At Tc, a field h limits the correlation length to h^(-1 / y_h).
    y_h: f64,
    local: PowerLaw,
    cluster: PowerLaw,
}

const PLANE: Class = Class {
    nu: 1.0,
    y_h: 1.875,
    local: PowerLaw {
        amplitude: 0.16,
        exponent: 2.17,
    },
    cluster: PowerLaw {
        amplitude: 3.7,
        exponent: 0.2,
    },
};
const SPACE: Class = Class {
    nu: 0.63,
    y_h: 2.48,
    local: PowerLaw {
        amplitude: 0.45,
        exponent: 2.03,
    },
    cluster: PowerLaw {
        amplitude: 4.0,
        exponent: 0.46,
    },
};

impl Model {
    /// Whether the model orders as a uniform lattice does. Otherwise clusters are valid but span
    /// the lattice, and nothing simple predicts its relaxation.
    pub(crate) fn orders_simply(&self) -> bool {
        !self.disorder.is_rugged() && self.ordering_coupling() != 0.0
    }

    /// Whether the field is too weak to pick the sign of an ordered ferromagnet, or to pin a cluster.
    pub(crate) fn has_weak_field(&self) -> bool {
        let field_energy = self.field.abs() * self.size.spins() as f64;
        field_energy < WEAK_FIELD * self.ordering_temperature()
    }

    /// The sweeps that are worth one independent sample, for a model that [`Self::orders_simply`].
    pub(crate) fn expected_inefficiency(&self, rule: Rule, temperature: f64) -> f64 {
        let class = if self.size.depth.is_some() {
            SPACE
        } else {
            PLANE
        };
        let critical = self.ordering_temperature();
        let mut length = libm::pow((temperature / critical - 1.0).abs(), -class.nu);
        if !self.is_staggered() {
            length = length.min(libm::pow(self.field.abs() / critical, -1.0 / class.y_h));
        }
        let longest_side = self.size.sides().max().unwrap_or(1) as f64;
        let length = (LENGTH_AMPLITUDE * length).min(longest_side);

        let law = if rule == Rule::Cluster {
            class.cluster
        } else {
            class.local
        };
        (law.amplitude * libm::pow(length, law.exponent)).max(1.0)
    }
}
