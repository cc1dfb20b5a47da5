//! bqpjson files: minimise scale * (offset + linear terms + quadratic terms).

use crate::quadratic::{Domain, Format, Model};
use crate::{Error, Result};
use serde::Deserialize;
use std::path::Path;

// Serde's errors show the names of these types to the user.
#[derive(Deserialize)]
struct File {
    variable_ids: Vec<i64>,
    variable_domain: Kind,
    scale: f64,
    offset: f64,
    linear_terms: Vec<Linear>,
    quadratic_terms: Vec<Quadratic>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Spin,
    Boolean,
}

#[derive(Deserialize)]
struct Linear {
    id: i64,
    coeff: f64,
}

#[derive(Deserialize)]
struct Quadratic {
    id_tail: i64,
    id_head: i64,
    coeff: f64,
}

impl File {
    /// Refuses an id that is listed twice, and a quadratic term of one variable. The ids must be sorted.
    fn check(&self, path: &Path) -> Result<()> {
        for pair in self.variable_ids.windows(2) {
            if pair[0] == pair[1] {
                let cause = format!("variable_ids repeats {}", pair[0]);
                return Err(Error::in_file(path, cause));
            }
        }
        for term in &self.quadratic_terms {
            if term.id_tail == term.id_head {
                let cause = format!("a quadratic term joins {} to itself", term.id_tail);
                return Err(Error::in_file(path, cause));
            }
        }
        Ok(())
    }

    /// The index of a variable among the sorted ids.
    fn index_of(&self, id: i64, path: &Path) -> Result<usize> {
        self.variable_ids.binary_search(&id).map_err(|_| {
            Error::in_file(path, format!("a term names {id}, which variable_ids lacks"))
        })
    }
}

pub(super) fn read(path: &Path, text: &str) -> Result<Model> {
    let mut file: File = serde_json::from_str(text)
        .map_err(|error| Error::at_line(path, error.line(), format!("is not bqpjson: {error}")))?;
    file.variable_ids.sort_unstable();
    file.check(path)?;

    let mut terms = Vec::new();
    for term in &file.linear_terms {
        let variable = file.index_of(term.id, path)?;
        terms.push((variable, variable, file.scale * term.coeff));
    }
    for term in &file.quadratic_terms {
        let tail = file.index_of(term.id_tail, path)?;
        let head = file.index_of(term.id_head, path)?;
        terms.push((tail, head, file.scale * term.coeff));
    }

    let domain = match file.variable_domain {
        Kind::Spin => Domain::Spin,
        Kind::Boolean => Domain::Binary,
    };
    let mut model = Model::new(domain, file.variable_ids, file.scale * file.offset, terms)?;
    model.format = Some(Format::BqpJson);
    Ok(model)
}
