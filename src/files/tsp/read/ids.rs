//! The cities' ids in a table, and the check that none is repeated.

use super::sheet::Sheet;
use crate::Result;
use crate::tsp::Id;
use std::collections::HashMap;

/// Two cities with one id.
pub(super) struct Repeat {
    pub first: usize,
    pub second: usize,
}

impl Repeat {
    /// The earliest city whose id an earlier one has, if there is any.
    pub fn find(ids: &[Id]) -> Option<Self> {
        // Most large instances have rising numbers, which need no hashing.
        let rises = |a: &Id, b: &Id| matches!((a, b), (Id::Number(a), Id::Number(b)) if a < b);
        if ids.is_sorted_by(rises) {
            return None;
        }
        let mut seen = HashMap::new();
        for (second, id) in ids.iter().enumerate() {
            if let Some(first) = seen.insert(id, second) {
                return Some(Self { first, second });
            }
        }
        None
    }

    /// What is wrong with the second city, given where the first is.
    pub fn cause(&self, ids: &[Id], first_place: &str) -> String {
        let id = ids[self.second].quoted();
        format!("the id {id} is repeated from {first_place}")
    }
}

/// Refuses a repeated id. The cities have the sheet's rows from `first_row` on.
pub(super) fn check_unique(sheet: &dyn Sheet, ids: &[Id], first_row: usize) -> Result<()> {
    let Some(repeat) = Repeat::find(ids) else {
        return Ok(());
    };
    let cause = repeat.cause(ids, &sheet.place(first_row + repeat.first));
    Err(sheet.row_error(first_row + repeat.second, &cause))
}

/// The ids in a column, one for each row.
pub(super) fn in_column(sheet: &dyn Sheet, column: usize) -> Result<Vec<Id>> {
    // Programs that hold a table in floats write its ids as 1.0 or 1.000e+00.
    let whole_float = |row: usize| {
        let has_decimals = sheet.text(row, column).contains(['.', ',']);
        sheet.whole(row, column).filter(|_| has_decimals)
    };
    let floats: Option<Vec<Id>> = (0..sheet.height())
        .map(|row| whole_float(row).map(Id::Number))
        .collect();
    let ids = match floats {
        Some(ids) => ids,
        None => as_written(sheet, column)?,
    };
    check_unique(sheet, &ids, 0)?;
    Ok(ids)
}

fn as_written(sheet: &dyn Sheet, column: usize) -> Result<Vec<Id>> {
    let mut ids = Vec::with_capacity(sheet.height());
    for row in 0..sheet.height() {
        let text = sheet.text(row, column);
        if text.is_empty() {
            let column = sheet.numbering().number(column);
            return Err(sheet.row_error(row, &format!("column {column} has no id")));
        }
        ids.push(Id::from(&*text));
    }
    Ok(ids)
}
