//! Exact answers for small lattices, from the manual's rules and a sum over all states.

use super::models::{position, started};
use crate::support::*;
use heatbath::Rule;
use heatbath::lattice::{Boundary, Geometry, Model};

/// One sample's energy, which is -sum J s s - sum h s.
pub struct Hamiltonian {
    bonds: Vec<Bond>,
    fields: Vec<f64>,
}

struct Bond {
    from: usize,
    to: usize,
    coupling: f64,
}

impl Hamiltonian {
    pub fn of(model: &Model, sample: u32) -> Self {
        let sites = model.size.spins() as usize;
        let mut couplings = model.weights(sample).unwrap();
        let fields = couplings.split_off(couplings.len() - sites);
        let mut bonds = Vec::new();
        for (direction, couplings) in couplings.chunks(sites).enumerate() {
            for (from, &coupling) in couplings.iter().enumerate() {
                if let Some(to) = neighbour(model, from, direction) {
                    bonds.push(Bond { from, to, coupling });
                }
            }
        }
        Self { bonds, fields }
    }

    pub fn energy(&self, spins: &[i8]) -> f64 {
        let mut energy = 0.0;
        for bond in &self.bonds {
            energy -= bond.coupling * f64::from(spins[bond.from] * spins[bond.to]);
        }
        for (field, &spin) in self.fields.iter().zip(spins) {
            energy -= field * f64::from(spin);
        }
        energy
    }

    /// The field that each site feels, its neighbours included.
    pub fn local_fields(&self, spins: &[i8]) -> Vec<f64> {
        let mut fields = self.fields.clone();
        for bond in &self.bonds {
            fields[bond.from] += bond.coupling * f64::from(spins[bond.to]);
            fields[bond.to] += bond.coupling * f64::from(spins[bond.from]);
        }
        fields
    }
}

/// The other end of the bond that a site owns in one direction, if it has that bond.
fn neighbour(model: &Model, site: usize, direction: usize) -> Option<usize> {
    let size = model.size;
    let sides = [size.width, size.height, size.depth.unwrap_or(1)];
    let mut at = position(size, site);
    if model.geometry == Geometry::Honeycomb && direction == 1 && (at[0] + at[1]) % 2 == 1 {
        return None;
    }
    let stepped_axes = match direction {
        2 if model.geometry == Geometry::Triangular => 0..2,
        axis => axis..axis + 1,
    };
    for axis in stepped_axes {
        let wraps = at[axis] + 1 == sides[axis];
        if wraps && (model.boundary == Boundary::Open || sides[axis] == 1) {
            return None;
        }
        at[axis] = (at[axis] + 1) % sides[axis];
    }
    let [x, y, z] = at;
    Some((z * size.height + y) * size.width + x)
}

pub struct State {
    pub spins: Vec<i8>,
    pub probability: f64,
    /// The energy per spin.
    pub energy: f64,
    pub magnetization: f64,
}

/// The Boltzmann distribution of one sample.
pub struct Distribution {
    /// Bit k of a state's index is set if site k is up.
    pub states: Vec<State>,
    sites: usize,
    temperature: f64,
}

impl Distribution {
    pub fn of(model: &Model, sample: u32, temperature: f64) -> Self {
        let hamiltonian = Hamiltonian::of(model, sample);
        let sites = model.size.spins() as usize;
        let mut states = Vec::new();
        for index in 0..1u32 << sites {
            let spin = |site| if (index >> site) & 1 == 1 { 1 } else { -1 };
            let spins: Vec<i8> = (0..sites).map(spin).collect();
            let energy = hamiltonian.energy(&spins);
            states.push(State {
                spins,
                probability: (-energy / temperature).exp(),
                energy: energy / sites as f64,
                magnetization: 2.0 * f64::from(index.count_ones()) / sites as f64 - 1.0,
            });
        }
        let partition_sum: f64 = states.iter().map(|state| state.probability).sum();
        for state in &mut states {
            state.probability /= partition_sum;
        }
        Self {
            states,
            sites,
            temperature,
        }
    }

    pub fn mean(&self, quantity: impl Fn(&State) -> f64) -> f64 {
        let term = |state: &State| state.probability * quantity(state);
        self.states.iter().map(term).sum()
    }

    pub fn energy(&self) -> f64 {
        self.mean(|state| state.energy)
    }

    pub fn specific_heat(&self) -> f64 {
        let energy = self.energy();
        let variance = self.mean(|state| (state.energy - energy).powi(2));
        self.sites as f64 * variance / self.temperature.powi(2)
    }

    /// The mean squared overlap of two replicas, which is the mean of the squared correlations.
    pub fn square_overlap(&self) -> f64 {
        let mut sum = 0.0;
        for first in 0..self.sites {
            for second in 0..self.sites {
                let product = |state: &State| f64::from(state.spins[first] * state.spins[second]);
                sum += self.mean(product).powi(2);
            }
        }
        sum / self.sites.pow(2) as f64
    }

    /// The averages that every lattice has, in the order of `Observables::basic`.
    pub fn basic_averages(&self) -> [f64; 5] {
        let moment = |power| self.mean(|state| state.magnetization.abs().powi(power));
        let susceptibility = self.sites as f64 * (moment(2) - moment(1).powi(2)) / self.temperature;
        let binder = 1.0 - moment(4) / (3.0 * moment(2).powi(2));
        [
            self.energy(),
            moment(1),
            self.specific_heat(),
            susceptibility,
            binder,
        ]
    }
}

/// Independent chains, each of which is swept until it has forgotten its start.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub rule: Rule,
    pub temperature: f64,
    pub chains: u32,
    pub sweeps: usize,
}

/// Asserts that the chains' last states have the Boltzmann distribution.
#[track_caller]
pub fn assert_boltzmann(model: &Model, sampling: Sampling) {
    let mut lattice = started(model, sampling.rule, 0..sampling.chains, &CPU);
    let temperatures = vec![sampling.temperature; sampling.sweeps];
    lattice.sweep(temperatures).unwrap();

    let exact = Distribution::of(model, 0, sampling.temperature);
    let mut counts = vec![0.0; exact.states.len()];
    for spins in lattice.spins().unwrap().chunks(exact.sites) {
        let append_bit = |index, &spin: &i8| 2 * index + usize::from(spin > 0);
        counts[spins.iter().rev().fold(0, append_bit)] += 1.0;
    }
    let probabilities = exact.states.iter().map(|state| state.probability);
    let what = format!("{:?}, {model:?}", sampling.rule);
    assert_histogram(&counts, probabilities, &what);
}
