//! What a part of a formula stands for: a number, or a vector of values.

use crate::formula::bounds::Bounds;
use crate::formula::expr::Expr;
use std::rc::Rc;
use std::sync::Arc;

/// How deep vectors may nest.
const MAX_RANK: usize = 4;

#[derive(Clone)]
pub(crate) enum Value<'g> {
    Number {
        number: Expr<'g>,
        /// Whether it stands for one number in each row of the data. The graph cannot tell that, since
        /// it folds a column of equal values into a constant.
        is_per_row: bool,
    },
    /// A vector. It has at least one element, and all its elements have the same rank.
    List(Rc<[Value<'g>]>),
}

impl<'g> Value<'g> {
    /// One number, which is the same for all rows of the data.
    pub fn scalar(number: Expr<'g>) -> Self {
        Self::Number {
            number,
            is_per_row: false,
        }
    }

    /// One number for each row of the data.
    pub(super) fn per_row(number: Expr<'g>) -> Self {
        Self::Number {
            number,
            is_per_row: true,
        }
    }

    pub fn list(items: Vec<Self>) -> Result<Self, String> {
        let Some(rank) = items.iter().map(Self::rank).max() else {
            return Err("a vector needs at least one element".into());
        };
        if rank >= MAX_RANK {
            return Err(format!("vectors nest at most {MAX_RANK} deep"));
        }
        if items.iter().any(|item| item.rank() != rank) {
            return Err("a vector mixes numbers and vectors".into());
        }
        Ok(Self::List(items.into()))
    }

    /// Makes a vector of the items, or returns the first error among them.
    pub(super) fn try_list(
        items: impl Iterator<Item = Result<Self, String>>,
    ) -> Result<Self, String> {
        Self::list(items.collect::<Result<_, _>>()?)
    }

    /// The rank is 0 for a number, 1 for a vector, 2 for a matrix and so on.
    pub(super) fn rank(&self) -> usize {
        match self {
            Self::Number { .. } => 0,
            Self::List(items) => 1 + items[0].rank(),
        }
    }

    /// The expression, if this is one number for each row of the data.
    pub(super) fn as_per_row(&self) -> Option<Expr<'g>> {
        match *self {
            Self::Number { number, is_per_row } if is_per_row => Some(number),
            _ => None,
        }
    }

    pub(super) fn as_constant(&self) -> Option<f64> {
        match self {
            Self::Number { number, .. } => number.as_constant(),
            Self::List(_) => None,
        }
    }

    pub(super) fn require_list(&self) -> Result<&[Self], String> {
        match self {
            Self::List(items) => Ok(items),
            Self::Number { .. } => Err("this needs a vector".into()),
        }
    }

    /// Infinity counts as whole, since it marks the open end of a slice.
    pub(super) fn require_whole(&self) -> Result<f64, String> {
        match self.as_constant() {
            Some(value) if value.floor() == value => Ok(value),
            _ => Err("this needs a constant whole number".into()),
        }
    }

    pub(super) fn require_scalar(&self) -> Result<Expr<'g>, String> {
        match *self {
            Self::Number { is_per_row, .. } if is_per_row => {
                Err("this has a value for each row of the data; put sum() around it".into())
            }
            Self::Number { number, .. } => Ok(number),
            Self::List(_) => Err("this is a vector; put sum() around it".into()),
        }
    }
}

/// Values that a number is sure to take or to be offered, which can be checked before any run.
///
/// They are a column's values, a finite constant, or a variable's finite bounds.
pub(super) fn known_values(number: Expr, slot_bounds: &[Bounds]) -> Arc<[f64]> {
    if let Some(column) = number.as_column() {
        return column;
    }
    let mut values = Vec::new();
    if let Some(constant) = number.as_constant() {
        values.push(constant);
    } else if let Some(slot) = number.as_slot()
        && let Some(&Bounds { low, high }) = slot_bounds.get(slot)
    {
        values.extend([low, high]);
    }
    values.retain(|value| value.is_finite());
    values.into()
}
