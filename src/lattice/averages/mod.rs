//! The averages that suit a model, and whether they can be trusted.

pub(crate) mod correlation;
pub(crate) mod observables;
pub(crate) mod pairs;
pub(crate) mod thermal;

use crate::Result;
use crate::error::require;
use crate::lattice::averages::pairs::Pairs;
use crate::lattice::averages::thermal::Thermal;
use crate::lattice::{Measurement, Model, Observables};
use crate::stats::{Diagnosis, MIN_TERMS};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// Why averages have no errors.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Caveat {
    Diagnosis(Diagnosis),
    Changing,
    Zero,
    OneSign,
    OneChain,
    FewSamples,
}

impl Caveat {
    pub fn warning(self) -> String {
        format!("these are not equilibrium values: {self}")
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Diagnosis(doubt) => doubt.fmt(out),
            Self::Changing => out.write_str("the temperature changes"),
            Self::Zero => {
                out.write_str("at T = 0 a chain stays in the first minimum that it finds")
            }
            Self::OneSign => out.write_str(
                "in this weak field both signs matter, and the chains do not pass between them",
            ),
            Self::OneChain => out
                .write_str("one chain cannot show whether it is stuck in a valley; raise --chains"),
            Self::FewSamples => write!(
                out,
                "errors need at least {MIN_TERMS} samples of the disorder"
            ),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Averages {
    /// With pairs if there is disorder and the chains pair up.
    OneSample {
        thermal: Thermal,
        pairs: Option<Pairs>,
        is_alone: bool,
    },
    ManySamples(Pairs),
}

impl Averages {
    pub fn new(model: &Model, chains: &Range<u32>) -> Result<Self> {
        let fills =
            |group: u32| chains.start.is_multiple_of(group) && chains.end.is_multiple_of(group);
        let samples = model.disorder.samples_of(chains).len();
        if let Some(replicas) = model.disorder.replicas.filter(|_| samples > 1) {
            require!(
                replicas % 2 == 0 && fills(replicas),
                "averages over disorder need an even number of --replicas, which divides --chains and --first-chain"
            );
            return Ok(Self::ManySamples(Pairs::new(model, chains.len(), samples)));
        }
        let pairs =
            (model.disorder.is_present() && fills(2)).then(|| Pairs::new(model, chains.len(), 1));
        Ok(Self::OneSample {
            thermal: Thermal::new(chains.len()),
            pairs,
            is_alone: chains.len() == 1,
        })
    }

    fn parts(&self) -> (Option<&Thermal>, Option<&Pairs>) {
        match self {
            Self::OneSample { thermal, pairs, .. } => (Some(thermal), pairs.as_ref()),
            Self::ManySamples(pairs) => (None, Some(pairs)),
        }
    }

    /// Those of these chains and then those.
    pub fn joined(&self, later: &Self) -> Option<Self> {
        match (self, later) {
            (
                Self::OneSample { thermal, pairs, .. },
                Self::OneSample {
                    thermal: more,
                    pairs: others,
                    ..
                },
            ) => {
                let pairs = pairs
                    .as_ref()
                    .zip(others.as_ref())
                    .and_then(|(pairs, others)| pairs.joined(others));
                Some(Self::OneSample {
                    thermal: thermal.joined(more)?,
                    pairs,
                    is_alone: false,
                })
            }
            (Self::ManySamples(pairs), Self::ManySamples(others)) => {
                pairs.joined(others).map(Self::ManySamples)
            }
            _ => None,
        }
    }

    pub fn needs_overlaps(&self) -> bool {
        self.parts().1.is_some()
    }

    /// Whether saved averages are for the same chains as these.
    pub fn is_like(&self, other: &Self) -> bool {
        let ((thermal, pairs), (other_thermal, other_pairs)) = (self.parts(), other.parts());
        (thermal.is_some(), pairs.is_some()) == (other_thermal.is_some(), other_pairs.is_some())
            && thermal
                .zip(other_thermal)
                .is_none_or(|(a, b)| a.series.is_like(&b.series))
            && pairs
                .zip(other_pairs)
                .is_none_or(|(pairs, others)| pairs.is_like(others))
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::OneSample { thermal, .. } => thermal.series.samples() == 0,
            Self::ManySamples(pairs) => pairs.series.samples() == 0 && pairs.banked.is_empty(),
        }
    }

    pub fn push(&mut self, model: &Model, chains: &[Measurement], unlike: &[u64]) {
        match self {
            Self::OneSample { thermal, pairs, .. } => {
                thermal.push(model, chains);
                pairs
                    .iter_mut()
                    .for_each(|pairs| pairs.push(model, chains, unlike));
            }
            Self::ManySamples(pairs) => pairs.push(model, chains, unlike),
        }
    }

    pub fn finish(
        &self,
        model: &Model,
        temperature: f64,
        is_constant: bool,
    ) -> (Observables, Option<Caveat>) {
        let caveat = match self {
            _ if !is_constant => Some(Caveat::Changing),
            _ if temperature == 0.0 => Some(Caveat::Zero),
            Self::OneSample { is_alone: true, .. } if model.disorder.is_rugged() => {
                Some(Caveat::OneChain)
            }
            Self::OneSample { thermal, pairs, .. } => thermal
                .caveat(model, temperature)
                .or_else(|| pairs.as_ref()?.overlap_doubt().map(Caveat::Diagnosis)),
            Self::ManySamples(pairs) => pairs.caveat(),
        };
        let observables = match self {
            Self::OneSample { thermal, pairs, .. } => Observables {
                overlap: pairs
                    .as_ref()
                    .map(|pairs| pairs.overlap(model, caveat.is_none())),
                ..thermal.observables(model, temperature, caveat.is_none())
            },
            Self::ManySamples(pairs) => pairs.observables(model, temperature, caveat.is_none()),
        };
        (observables, caveat)
    }
}
