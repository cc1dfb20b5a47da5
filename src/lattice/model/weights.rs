//! The coupling of each bond and the field at each site, for one sample of the disorder.
//!
//! Each row along x has a random stream of its own, so rows can be made in any order.

use crate::lattice::model::Model;
use crate::lattice::model::size::Row;
use crate::lattice::model::values::RowAddress;
use crate::random::{self, HostRng, Purpose};
use crate::{Result, memory};

/// The number of the fields' random stream. The streams of bonds are numbered by direction.
const FIELD_STREAM: u32 = u32::MAX;

impl Model {
    /// One sample's couplings, by direction and site, and then its fields. An absent bond has 0.
    pub fn weights(&self, sample: u32) -> Result<Vec<f64>> {
        self.validate()?;
        let sites = self.size.spins() as usize;
        let directions = self.directions().len();
        let bytes = size_of::<f64>() as u128 * sites as u128 * (directions as u128 + 1);
        memory::ensure_fits(bytes, "the couplings")?;

        let mut weights = vec![0.0; (directions + 1) * sites];
        let (couplings, fields) = weights.split_at_mut(directions * sites);
        for (direction, couplings) in couplings.chunks_mut(sites).enumerate() {
            self.fill_couplings(sample, direction, couplings);
        }
        self.fill_fields(sample, fields);
        Ok(weights)
    }

    /// Writes the factors of J for the bonds in one direction from the sites of a row.
    pub(crate) fn fill_bond_factors(
        &self,
        sample: u32,
        direction: usize,
        Row { y, z }: Row,
        factors: &mut [f64],
    ) {
        let Some(bonds) = &self.disorder.bonds else {
            factors.fill(1.0);
            return;
        };
        let address = RowAddress {
            size: self.size,
            direction,
            directions: self.directions().len(),
            first_site: self.size.index([0, y, z]),
        };
        let mut rng = self.row_rng(sample, direction as u32, address.first_site);
        bonds.fill(&address, &mut rng, factors);
    }

    /// Writes the coupling of every site's bond in one direction.
    fn fill_couplings(&self, sample: u32, direction: usize, couplings: &mut [f64]) {
        for (Row { y, z }, row) in self.size.rows().zip(couplings.chunks_mut(self.size.width)) {
            self.fill_bond_factors(sample, direction, Row { y, z }, row);
            for (x, weight) in row.iter_mut().enumerate() {
                let has_bond = self.neighbour([x, y, z], direction).is_some();
                *weight *= if has_bond { self.coupling } else { 0.0 };
            }
        }
    }

    /// Writes the whole field at every site: the uniform part and the part that varies.
    fn fill_fields(&self, sample: u32, fields: &mut [f64]) {
        let Some(values) = &self.disorder.fields else {
            fields.fill(self.field);
            return;
        };
        for (Row { y, z }, row) in self.size.rows().zip(fields.chunks_mut(self.size.width)) {
            let address = RowAddress {
                size: self.size,
                direction: 0,
                directions: 1,
                first_site: self.size.index([0, y, z]),
            };
            let mut rng = self.row_rng(sample, FIELD_STREAM, address.first_site);
            values.fill(&address, &mut rng, row);
            for field in row {
                *field = self.field + self.disorder.field_scale * *field;
            }
        }
    }

    fn row_rng(&self, sample: u32, stream: u32, first_site: usize) -> HostRng {
        let key = random::key(self.disorder.seed.unwrap_or(0), first_site as u64);
        let counter = [sample, stream, self.size.width as u32];
        random::host_rng(key, counter, Purpose::Disorder)
    }
}
