//! The averages that a lattice run reports.

use crate::Estimate;
use crate::stats::{Derived, Slope};
use serde::{Deserialize, Serialize};

/// Averages per spin over the measurements after burn-in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observables {
    /// ⟨e⟩.
    pub energy: Estimate,
    /// ⟨|m|⟩.
    pub abs_magnetization: Estimate,
    /// N (⟨e²⟩ - ⟨e⟩²) / T².
    pub specific_heat: Estimate,
    /// N (⟨m²⟩ - ⟨|m|⟩²) / T.
    pub susceptibility: Estimate,
    /// 1 - ⟨m⁴⟩ / (3 ⟨m²⟩²).
    pub binder: Estimate,
    /// ⟨m⟩, in a field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub magnetization: Option<Estimate>,
    /// The mean magnitude of the staggered magnetisation, for J < 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abs_staggered_magnetization: Option<Estimate>,
    /// The Binder cumulant of the staggered magnetisation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub staggered_binder: Option<Estimate>,
    /// With disorder, the overlap of chains 2k and 2k + 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overlap: Option<Overlap>,
}

/// The overlap q of two replicas: the mean over the sites of the product of their spins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Overlap {
    /// ⟨|q|⟩.
    pub abs: Estimate,
    /// ⟨q²⟩.
    pub square: Estimate,
    /// (3 - ⟨q⁴⟩ / ⟨q²⟩²) / 2.
    pub binder: Estimate,
    /// The histogram of q.
    pub distribution: Vec<OverlapBin>,
}

/// A bin of the overlap's histogram. JSON has it as a pair of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct OverlapBin {
    /// The overlap at its centre.
    pub overlap: f64,
    /// The probability density there.
    pub density: f64,
}

impl From<[f64; 2]> for OverlapBin {
    fn from([overlap, density]: [f64; 2]) -> Self {
        Self { overlap, density }
    }
}

impl From<OverlapBin> for [f64; 2] {
    fn from(bin: OverlapBin) -> Self {
        [bin.overlap, bin.density]
    }
}

impl Observables {
    /// The five averages that every lattice has, by their names in JSON.
    pub fn basic(&self) -> [(&'static str, Estimate); 5] {
        [
            ("energy", self.energy),
            ("abs_magnetization", self.abs_magnetization),
            ("specific_heat", self.specific_heat),
            ("susceptibility", self.susceptibility),
            ("binder", self.binder),
        ]
    }

    /// All averages that this lattice has, by name. The five that every lattice has come first.
    pub fn named(&self) -> Vec<(&'static str, Estimate)> {
        let mut named = self.basic().to_vec();
        if let Some(estimate) = self.magnetization {
            named.push(("magnetization", estimate));
        }
        if let Some(estimate) = self.abs_staggered_magnetization {
            named.push(("abs_staggered_magnetization", estimate));
        }
        if let Some(estimate) = self.staggered_binder {
            named.push(("staggered_binder", estimate));
        }
        if let Some(overlap) = &self.overlap {
            named.push(("abs_overlap", overlap.abs));
            named.push(("square_overlap", overlap.square));
            named.push(("overlap_binder", overlap.binder));
        }
        named
    }

    /// The average that has this name in [`Self::named`], if the lattice has it.
    pub(crate) fn get(&self, wanted: &str) -> Option<Estimate> {
        self.named()
            .into_iter()
            .find_map(|(name, estimate)| (name == wanted).then_some(estimate))
    }
}

/// Binder's cumulant 1 - ⟨m⁴⟩ / (3 ⟨m²⟩²). `second` and `fourth` are the places of those moments.
pub(super) fn binder_cumulant<const K: usize>(
    means: &[f64; K],
    second: usize,
    fourth: usize,
) -> Derived<K> {
    let form = Cumulant {
        base: 1.0,
        factor: 1.0 / 3.0,
    };
    form.at(means, second, fourth)
}

/// The Binder ratio (3 - ⟨q⁴⟩ / ⟨q²⟩²) / 2, which is the customary form for spin glasses.
pub(super) fn binder_ratio<const K: usize>(
    means: &[f64; K],
    second: usize,
    fourth: usize,
) -> Derived<K> {
    let form = Cumulant {
        base: 1.5,
        factor: 0.5,
    };
    form.at(means, second, fourth)
}

/// The function `base - factor * ⟨x⁴⟩ / ⟨x²⟩²`.
struct Cumulant {
    base: f64,
    factor: f64,
}

impl Cumulant {
    fn at<const K: usize>(&self, means: &[f64; K], second: usize, fourth: usize) -> Derived<K> {
        let ratio = self.factor * means[fourth] / (means[second] * means[second]);
        let slopes = [
            Slope {
                index: fourth,
                derivative: -ratio / means[fourth],
            },
            Slope {
                index: second,
                derivative: 2.0 * ratio / means[second],
            },
        ];
        Derived::new(self.base - ratio, slopes)
    }
}
