//! A quadratic function of two-valued variables, exactly as the user gave it.

use super::format::Format;
use super::restrictions::Restrictions;
use crate::error::require;
use crate::run::fingerprint;
use crate::{Result, RunOptions, Schedule};
use serde::Serialize;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

pub(super) const MAX_VARIABLES: usize = 16_000_000;
pub(super) const MAX_TERMS: usize = 1_000_000_000;
/// Squares and sums of weights stay finite.
pub(super) const MAX_WEIGHT: f64 = 1e100;

/// The two values that a variable takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Domain {
    /// -1 and +1.
    Spin,
    /// 0 and 1.
    Binary,
}

impl Domain {
    pub(crate) fn value(self, is_on: bool) -> i8 {
        if is_on {
            1
        } else {
            -i8::from(self == Self::Spin)
        }
    }
}

/// The objective offset + sum h s + sum J s s. Its energy is the objective if that is to be
/// minimised, and otherwise its negative.
#[derive(Clone, Debug)]
pub struct Model {
    /// Whether greater values are better.
    pub maximize: bool,
    /// Clamps, one-hot groups and permutations.
    pub restrictions: Restrictions,
    /// Rising.
    pub(super) ids: Vec<i64>,
    pub(super) domain: Domain,
    pub(super) offset: f64,
    pub(super) linear: Vec<f64>,
    /// Between different variables. A pair may come more than once.
    pub(super) couplings: Vec<(u32, u32, f64)>,
    /// The format that was read, and what the objective is called.
    pub(super) format: Option<Format>,
    pub(super) objective: &'static str,
    /// The files that were read.
    pub(super) paths: Vec<PathBuf>,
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
        require!(
            ids.len() <= MAX_VARIABLES,
            "a model has at most {MAX_VARIABLES} variables"
        );
        require!(
            ids.is_sorted_by(|a, b| a < b),
            "the variables' ids must rise"
        );
        require!(
            offset.abs() <= MAX_WEIGHT,
            "the offset must be a finite number within +-{MAX_WEIGHT:e}"
        );
        let (mut linear, mut couplings) = (vec![0.0; ids.len()], Vec::new());
        for (i, j, weight) in terms {
            require!(
                i.max(j) < ids.len(),
                "a term names variable {} of {}",
                i.max(j),
                ids.len()
            );
            require!(
                weight.abs() <= MAX_WEIGHT,
                "weights must be finite numbers within +-{MAX_WEIGHT:e}"
            );
            require!(
                couplings.len() < MAX_TERMS,
                "a model has at most {MAX_TERMS} terms"
            );
            if i == j {
                linear[i] += weight
            } else {
                couplings.push((i as u32, j as u32, weight))
            }
        }
        let objective = if domain == Domain::Spin {
            "Ising energy"
        } else {
            "QUBO value"
        };
        let restrictions = Restrictions::default();
        Ok(Self {
            maximize: false,
            restrictions,
            ids,
            domain,
            offset,
            linear,
            couplings,
            format: None,
            objective,
            paths: Vec::new(),
        })
    }

    /// The weight of the edges `(i, j, weight)` between unlike spins, to be maximised.
    pub fn max_cut(
        ids: Vec<i64>,
        edges: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        let terms = edges
            .into_iter()
            .filter(|edge| edge.0 != edge.1)
            .map(|(i, j, weight)| (i, j, -weight / 2.0));
        let model = Self::new(Domain::Spin, ids, 0.0, terms)?;
        let offset = model.couplings.iter().fold(0.0, |sum, term| sum - term.2);
        Ok(Self {
            maximize: true,
            offset,
            objective: "cut",
            ..model
        })
    }

    /// The variables' ids, in the order that every state has them.
    pub fn ids(&self) -> &[i64] {
        &self.ids
    }

    /// Spins or bits.
    pub fn domain(&self) -> Domain {
        self.domain
    }

    /// The objective at a state. The sum is compensated, so huge terms that cancel spare the small ones.
    pub fn value(&self, state: &[i8]) -> f64 {
        let linear = self
            .linear
            .iter()
            .zip(state)
            .map(|(weight, &value)| weight * f64::from(value));
        let pairs = self
            .couplings
            .iter()
            .map(|&(i, j, weight)| weight * f64::from(state[i as usize] * state[j as usize]));
        let (sum, lost) =
            linear
                .chain(pairs)
                .fold((self.offset, 0.0), |(sum, lost): (f64, f64), term| {
                    let next = sum + term;
                    let kept = next - sum;
                    (next, lost + ((sum - (next - kept)) + (term - kept)))
                });
        sum + lost
    }

    /// Turns a value of the objective into an energy, or back.
    pub(crate) fn signed(&self, number: f64) -> f64 {
        if self.maximize { 0.0 - number } else { number }
    }

    /// The files that a run on this model has read.
    pub(crate) fn inputs<'a>(&'a self, run: &'a RunOptions) -> Vec<Option<&'a Path>> {
        self.paths
            .iter()
            .map(|path| Some(path.as_path()))
            .chain([run.schedule.as_ref().and_then(Schedule::path)])
            .collect()
    }

    /// All that bears on a run.
    pub(super) fn identity(&self) -> impl Serialize {
        (
            self.maximize,
            &self.restrictions,
            &self.ids,
            self.domain,
            self.offset,
            &self.linear,
            &self.couplings,
        )
    }

    pub(crate) fn check_restrictions(&self) -> Result<()> {
        self.restrictions.resolve(&self.ids).map(drop)
    }

    /// Quicker than a fingerprint of the identity, and only for telling models apart.
    pub(crate) fn digest(&self) -> u64 {
        let terms = self
            .couplings
            .iter()
            .map(|&(i, j, weight)| weight.to_bits() ^ (u64::from(i) << 32 | u64::from(j)));
        let words = self
            .linear
            .iter()
            .map(|weight| weight.to_bits())
            .chain(terms);
        let mut hasher = rustc_hash::FxHasher::with_seed(fingerprint(&(
            self.domain,
            self.offset,
            &self.restrictions,
        )) as usize);
        words.for_each(|word| hasher.write_u64(word.rotate_left(12)));
        hasher.finish()
    }

    /// The format, the objective and its sense, in words.
    pub fn description(&self) -> String {
        let source = self
            .format
            .map_or(String::new(), |format| format!("{}: ", format.name()));
        format!(
            "{source}{} the {}",
            if self.maximize {
                "maximise"
            } else {
                "minimise"
            },
            self.objective
        )
    }
}
