//! Couplings and fields that vary from place to place, and which chains share a sample of them.

use crate::Result;
use crate::error::require;
use crate::lattice::model::MAX_STRENGTH;
use crate::lattice::{Model, Values};
use crate::random::{self, Purpose};
use serde::Serialize;
use std::ops::Range;
use std::path::Path;

/// Bond b has the coupling J * `bonds`\[b\], and site i the field h + `field_scale` * `fields`\[i\].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Disorder {
    /// All 1 if left out.
    pub bonds: Option<Values>,
    /// All 0 if left out.
    pub fields: Option<Values>,
    /// 1 by default.
    pub field_scale: f64,
    /// Of the values that are drawn; the run's own by default.
    #[serde(rename = "disorder_seed")]
    pub seed: Option<u64>,
    /// Each so many chains share a sample of the disorder, counted from chain 0. By default all do.
    pub replicas: Option<u32>,
}

impl Default for Disorder {
    fn default() -> Self {
        Self {
            bonds: None,
            fields: None,
            field_scale: 1.0,
            seed: None,
            replicas: None,
        }
    }
}

impl Disorder {
    fn parts(&self) -> impl Iterator<Item = &Values> {
        self.bonds.iter().chain(&self.fields)
    }

    pub(crate) fn is_present(&self) -> bool {
        self.parts().next().is_some()
    }

    pub(crate) fn is_drawn(&self) -> bool {
        self.parts().any(|values| values.numbers().is_none())
    }

    /// Whether bonds or fields compete, so that chains can stick in valleys that no symmetry relates.
    pub(crate) fn is_rugged(&self) -> bool {
        self.fields.is_some()
            || self
                .bonds
                .as_ref()
                .map(Values::range)
                .is_some_and(|(least, most)| least * most < 0.0)
    }

    pub(crate) fn paths(&self) -> [Option<&Path>; 2] {
        [&self.bonds, &self.fields].map(|values| values.as_ref()?.path())
    }

    pub(crate) fn sample_of(&self, chain: u32) -> u32 {
        self.replicas.map_or(0, |replicas| chain / replicas)
    }

    pub(crate) fn samples_of(&self, chains: &Range<u32>) -> Range<u32> {
        self.sample_of(chains.start)..self.sample_of(chains.end - 1) + 1
    }

    pub(crate) fn validate(&self, model: &Model) -> Result<()> {
        self.bonds.iter().try_for_each(|bonds| {
            bonds.validate(model.size, model.directions().len(), "--bonds")
        })?;
        self.fields
            .iter()
            .try_for_each(|fields| fields.validate(model.size, 1, "--fields"))?;
        require!(
            self.field_scale.abs() <= MAX_STRENGTH,
            "--field-scale must be a finite number"
        );
        require!(self.replicas != Some(0), "--replicas must be at least 1");
        require!(
            self.replicas.is_none() || self.is_drawn(),
            "samples of disorder need --bonds or --fields that are drawn at random"
        );
        Ok(())
    }
}

impl Model {
    /// The same, with the seed of any drawn disorder settled.
    pub(crate) fn seeded(&self, run_seed: u64) -> Self {
        let seed = self
            .disorder
            .is_drawn()
            .then(|| self.disorder.seed.unwrap_or(run_seed));
        Self {
            disorder: Disorder {
                seed,
                ..self.disorder.clone()
            },
            ..self.clone()
        }
    }

    /// Of its arrays, which its settings name only by their paths.
    pub(crate) fn digest(&self) -> u64 {
        crate::run::fingerprint(&Vec::from_iter(self.disorder.parts().map(Values::numbers)))
    }

    /// All that bears on a run.
    pub(crate) fn identity(&self) -> impl Serialize {
        (
            self,
            Vec::from_iter(self.disorder.parts().map(Values::numbers)),
        )
    }

    /// The factors of J, for the bonds in one direction from the sites of a row.
    pub(crate) fn bond_row(
        &self,
        sample: u32,
        direction: usize,
        row: (usize, usize),
        out: &mut [f64],
    ) {
        match &self.disorder.bonds {
            Some(bonds) => self.draw(
                bonds,
                [sample, direction as u32],
                [direction, self.directions().len()],
                row,
                out,
            ),
            None => out.fill(1.0),
        }
    }

    /// The whole fields of the sites of a row.
    pub(crate) fn field_row(&self, sample: u32, row: (usize, usize), out: &mut [f64]) {
        let Some(fields) = &self.disorder.fields else {
            return out.fill(self.field);
        };
        self.draw(fields, [sample, u32::MAX], [0, 1], row, out);
        out.iter_mut()
            .for_each(|field| *field = self.field + self.disorder.field_scale * *field);
    }

    /// Each row has a stream of its own, so rows can be made in any order.
    fn draw(
        &self,
        values: &Values,
        place: [u32; 2],
        direction: [usize; 2],
        (y, z): (usize, usize),
        out: &mut [f64],
    ) {
        let first = self.size.index([0, y, z]);
        let key = random::key(self.disorder.seed.unwrap_or(0), first as u64);
        let mut rng = random::host_rng(
            key,
            [place[0], place[1], self.size.width as u32],
            Purpose::Disorder,
        );
        values.fill(self.size, direction, first, &mut rng, out);
    }

    /// One sample's couplings, by direction and site, and then its fields. A bond that is absent has 0.
    pub fn weights(&self, sample: u32) -> Result<Vec<f64>> {
        self.validate()?;
        let (sites, directions) = (self.size.spins() as usize, self.directions().len());
        crate::memory::reserve(
            8 * sites as u128 * (directions as u128 + 1),
            "the couplings",
        )?;
        let mut weights = vec![0.0; (directions + 1) * sites];
        for (direction, weights) in weights.chunks_mut(sites).enumerate() {
            for ((y, z), row) in self.size.rows().zip(weights.chunks_mut(self.size.width)) {
                if direction == directions {
                    self.field_row(sample, (y, z), row);
                    continue;
                }
                self.bond_row(sample, direction, (y, z), row);
                for (x, weight) in row.iter_mut().enumerate() {
                    *weight *= self
                        .neighbour([x, y, z], direction)
                        .map_or(0.0, |_| self.coupling);
                }
            }
        }
        Ok(weights)
    }
}
