//! A model in a checkpoint, for `#[serde(with = "...")]`.
//!
//! A model's own serialised form makes its digest, and so leaves its description out. This form has
//! both, and is checked when it is read.

use super::format::Format;
use super::model::{
    Coupling, Domain, MAX_TERMS, MAX_WEIGHT, Model, Quantity, check_ids, check_term,
};
use super::restrictions::Restrictions;
use crate::run::expect_fit;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::sync::Arc;

/// The offset and the linear terms may be sums of all the weights that were given.
const MAX_SUM: f64 = MAX_WEIGHT * MAX_TERMS as f64;

#[derive(Serialize, Deserialize)]
struct Described<M> {
    model: M,
    format: Option<Format>,
    quantity: Quantity,
}

/// The serialised fields of a [`Model`].
#[derive(Deserialize)]
struct Unchecked {
    maximize: bool,
    restrictions: Restrictions,
    domain: Domain,
    offset: f64,
    #[serde(with = "crate::bytes")]
    ids: Vec<i64>,
    #[serde(with = "crate::bytes")]
    linear: Vec<f64>,
    #[serde(with = "crate::bytes")]
    couplings: Vec<Coupling>,
}

impl Unchecked {
    fn check(&self) -> crate::Result<()> {
        check_ids(&self.ids)?;
        expect_fit(self.linear.len() == self.ids.len() && self.couplings.len() <= MAX_TERMS)?;
        let mut sums = self.linear.iter().chain([&self.offset]);
        expect_fit(sums.all(|sum| sum.abs() <= MAX_SUM))?;
        for &Coupling { i, j, weight } in &self.couplings {
            expect_fit(i != j)?;
            check_term(i.max(j) as usize, weight, self.ids.len())?;
        }
        Ok(())
    }
}

pub(crate) fn serialize<S: Serializer>(model: &Model, serializer: S) -> Result<S::Ok, S::Error> {
    let described = Described {
        model,
        format: model.format,
        quantity: model.quantity,
    };
    described.serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Model, D::Error> {
    let Described {
        model,
        format,
        quantity,
    } = Described::<Unchecked>::deserialize(deserializer)?;
    model.check().map_err(D::Error::custom)?;
    Ok(Model {
        maximize: model.maximize,
        restrictions: model.restrictions,
        domain: model.domain,
        offset: model.offset,
        ids: Arc::new(model.ids),
        linear: Arc::new(model.linear),
        couplings: Arc::new(model.couplings),
        format,
        quantity,
    })
}
