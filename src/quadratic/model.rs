//! A quadratic function of two-valued variables, exactly as the user gave it.

use super::format::Format;
use super::restrictions::{Resolved, Restrictions};
use crate::Result;
use crate::error::require;
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Kernels number variables and edges in 32 bits.
pub(crate) const MAX_VARIABLES: usize = 16_000_000;
pub(crate) const MAX_TERMS: usize = 1_000_000_000;
/// Squares and sums of weights up to this stay finite.
pub(crate) const MAX_WEIGHT: f64 = 1e100;

/// The two values that a variable takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Domain {
    /// -1 and +1.
    Spin,
    /// 0 and 1.
    Binary,
}

impl Domain {
    pub(crate) fn value(self, is_on: bool) -> i8 {
        match self {
            _ if is_on => 1,
            Self::Spin => -1,
            Self::Binary => 0,
        }
    }
}

/// What a model's objective is called.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Quantity {
    IsingEnergy,
    QuboValue,
    Cut,
    /// The energy of a Boltzmann machine.
    Energy,
}

impl Quantity {
    fn name(self) -> &'static str {
        match self {
            Self::IsingEnergy => "Ising energy",
            Self::QuboValue => "QUBO value",
            Self::Cut => "cut",
            Self::Energy => "energy",
        }
    }
}

/// The term `weight * x[i] * x[j]` of two different variables.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Coupling {
    pub i: u32,
    pub j: u32,
    pub weight: f64,
}

/// The objective offset + sum h s + sum J s s. Its energy is the objective if that is to be
/// minimised, and otherwise its negative.
///
/// Clones share the terms, so it is cheap to give a copy another sense or other restrictions.
#[derive(Clone, Debug, Serialize)]
pub struct Model {
    /// Whether greater values are better.
    pub maximize: bool,
    /// Clamps, one-hot groups and permutations.
    pub restrictions: Restrictions,
    pub(super) domain: Domain,
    pub(super) offset: f64,
    /// The variables' ids, which rise.
    #[serde(with = "crate::bytes")]
    pub(super) ids: Arc<Vec<i64>>,
    #[serde(with = "crate::bytes")]
    pub(super) linear: Arc<Vec<f64>>,
    /// A pair of variables may come more than once.
    #[serde(with = "crate::bytes")]
    pub(super) couplings: Arc<Vec<Coupling>>,
    /// The format of the file that it was read from.
    #[serde(skip)]
    pub(crate) format: Option<Format>,
    #[serde(skip)]
    pub(crate) quantity: Quantity,
}

/// The difference between the objective at two states.
pub(super) struct Change {
    pub value: f64,
    /// About what the last bits of the weights that are not whole numbers amount to.
    pub uncertainty: f64,
}

/// The options of a model that a report shows among its settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelSettings {
    /// Whether greater values are better.
    pub maximize: bool,
}

impl Model {
    /// Variables with these rising ids, and terms `(i, j, weight)` by their indices. A term with
    /// `i == j` is linear. Repeated terms add up. The objective is to be minimised.
    pub fn new(
        domain: Domain,
        ids: Vec<i64>,
        offset: f64,
        terms: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        check_ids(&ids)?;
        require!(
            offset.abs() <= MAX_WEIGHT,
            "the offset must be a finite number within +-{MAX_WEIGHT:e}"
        );
        let mut linear = vec![0.0; ids.len()];
        let mut couplings = Vec::new();
        for (i, j, weight) in terms {
            check_term(i.max(j), weight, ids.len())?;
            require!(
                couplings.len() < MAX_TERMS,
                "a model has at most {MAX_TERMS} terms"
            );
            if i == j {
                linear[i] += weight;
            } else {
                couplings.push(Coupling {
                    i: i as u32,
                    j: j as u32,
                    weight,
                });
            }
        }
        Ok(Self {
            maximize: false,
            restrictions: Restrictions::default(),
            domain,
            offset,
            ids: Arc::new(ids),
            linear: Arc::new(linear),
            couplings: Arc::new(couplings),
            format: None,
            quantity: match domain {
                Domain::Spin => Quantity::IsingEnergy,
                Domain::Binary => Quantity::QuboValue,
            },
        })
    }

    /// The weight of the edges `(i, j, weight)` between unlike spins, to be maximised.
    pub fn max_cut(
        ids: Vec<i64>,
        edges: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        // An edge adds weight * (1 - s s') / 2 to the cut, and a loop is never cut.
        let terms = edges
            .into_iter()
            .filter(|(i, j, _)| i != j)
            .map(|(i, j, weight)| (i, j, -weight / 2.0));
        let mut model = Self::new(Domain::Spin, ids, 0.0, terms)?;
        for coupling in model.couplings.iter() {
            model.offset -= coupling.weight;
        }
        model.maximize = true;
        model.quantity = Quantity::Cut;
        Ok(model)
    }

    /// The variables' ids, in the order that every state has them.
    pub fn ids(&self) -> &[i64] {
        &self.ids
    }

    /// The place in a state of the variable with this id, if there is one.
    pub fn index_of(&self, id: i64) -> Option<usize> {
        self.ids.binary_search(&id).ok()
    }

    /// Spins or bits.
    pub fn domain(&self) -> Domain {
        self.domain
    }

    /// What a report's settings show of it.
    pub fn settings(&self) -> ModelSettings {
        ModelSettings {
            maximize: self.maximize,
        }
    }

    /// The objective at a state. The sum is compensated, so huge terms that cancel spare the small ones.
    pub fn value(&self, state: &[i8]) -> f64 {
        let mut sum = CompensatedSum::starting_at(self.offset);
        for (weight, &value) in self.linear.iter().zip(state) {
            sum.add(weight * f64::from(value));
        }
        for &Coupling { i, j, weight } in self.couplings.iter() {
            sum.add(weight * f64::from(state[i as usize] * state[j as usize]));
        }
        sum.total()
    }

    /// How the objective changes from one state to another, however large the terms that they share.
    pub(super) fn change(&self, from: &[i8], to: &[i8]) -> Change {
        let mut sum = CompensatedSum::starting_at(0.0);
        let mut squared_fractional = 0.0;
        let mut add = |weight: f64, step: i8| {
            let term = weight * f64::from(step);
            sum.add(term);
            if weight.fract() != 0.0 {
                squared_fractional += term * term;
            }
        };
        for (variable, &weight) in self.linear.iter().enumerate() {
            add(weight, to[variable] - from[variable]);
        }
        for &Coupling { i, j, weight } in self.couplings.iter() {
            let product = |state: &[i8]| state[i as usize] * state[j as usize];
            add(weight, product(to) - product(from));
        }
        Change {
            value: sum.total(),
            uncertainty: f64::EPSILON * squared_fractional.sqrt(),
        }
    }

    /// The format, the objective and its sense, in words.
    pub fn description(&self) -> String {
        let sense = if self.maximize {
            "maximise"
        } else {
            "minimise"
        };
        let aim = format!("{sense} the {}", self.quantity.name());
        match self.format {
            Some(format) => format!("{}: {aim}", format.name()),
            None => aim,
        }
    }

    /// The number of terms that [`value`](Self::value) adds up, which measures its cost.
    pub(crate) fn term_count(&self) -> usize {
        self.linear.len() + self.couplings.len()
    }

    /// Turns a value of the objective into an energy, or back.
    pub(crate) fn signed(&self, number: f64) -> f64 {
        // Negation would turn 0 into -0.
        if self.maximize { 0.0 - number } else { number }
    }

    /// Refuses restrictions that name no variable or that no state can meet.
    pub fn check_restrictions(&self) -> Result<()> {
        self.resolve_restrictions().map(drop)
    }

    pub(super) fn resolve_restrictions(&self) -> Result<Resolved> {
        self.restrictions.resolve(&self.ids)
    }
}

pub(super) fn check_variable_count(variables: usize) -> Result<()> {
    require!(
        variables <= MAX_VARIABLES,
        "a model has at most {MAX_VARIABLES} variables"
    );
    Ok(())
}

pub(super) fn check_ids(ids: &[i64]) -> Result<()> {
    check_variable_count(ids.len())?;
    require!(
        ids.is_sorted_by(|a, b| a < b),
        "the variables' ids must rise"
    );
    Ok(())
}

#[inline]
pub(super) fn check_term(last_index: usize, weight: f64, variables: usize) -> Result<()> {
    require!(
        last_index < variables,
        "a term names variable {last_index} of {variables}"
    );
    require!(
        weight.abs() <= MAX_WEIGHT,
        "weights must be finite numbers within +-{MAX_WEIGHT:e}"
    );
    Ok(())
}

/// A sum that keeps the rounding error of each addition, which Knuth's TwoSum finds exactly.
struct CompensatedSum {
    rounded: f64,
    lost: f64,
}

impl CompensatedSum {
    fn starting_at(rounded: f64) -> Self {
        Self { rounded, lost: 0.0 }
    }

    #[inline]
    fn add(&mut self, term: f64) {
        let next = self.rounded + term;
        let kept_of_term = next - self.rounded;
        let kept_of_sum = next - kept_of_term;
        self.lost += (self.rounded - kept_of_sum) + (term - kept_of_term);
        self.rounded = next;
    }

    fn total(&self) -> f64 {
        self.rounded + self.lost
    }
}
