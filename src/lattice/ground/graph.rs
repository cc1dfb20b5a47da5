//! A lattice as a quadratic model.

use crate::Result;
use crate::lattice::model::Model;
use crate::quadratic::{self, Domain};

impl Model {
    /// One sample of the lattice as a model on a graph, with a variable for each site.
    pub fn graph(&self, sample: u32) -> Result<quadratic::Model> {
        let weights = self.weights(sample)?;
        let size = self.size;
        let sites = size.spins() as usize;
        let directions = self.directions().len();
        let (couplings, fields) = weights.split_at(directions * sites);

        // The lattice's energy has minus signs, which a quadratic model's terms do not.
        let bond_term = |direction: usize, position: [usize; 3]| {
            let site = size.index(position);
            let neighbour = size.index(self.neighbour(position, direction)?);
            Some((site, neighbour, -couplings[direction * sites + site]))
        };
        let bond_terms = (0..directions).flat_map(|direction| {
            size.positions()
                .filter_map(move |position| bond_term(direction, position))
        });
        let field_terms = (0..sites).map(|site| (site, site, -fields[site]));

        let labels = (0..sites as i64).collect();
        let offset = 0.0;
        quadratic::Model::new(Domain::Spin, labels, offset, bond_terms.chain(field_terms))
    }
}
