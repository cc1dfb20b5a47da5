//! Lists of numbers as text, for temperatures and ladders.

use crate::error::{Error, Result};

/// The most numbers that one `from:to:count` may stand for.
const MAX_COUNT: f64 = 1e4;

/// The items of a list with commas. It may be in brackets and quotes, as in the JSON of reported settings.
pub fn list_items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',')
        .map(|item| item.trim_matches(['[', ']', '"', ' ']))
        .filter(|item| !item.is_empty())
}

/// Reads a list of numbers, in which `from:to:count` stands for evenly spaced ones. `none` is empty.
pub fn parse_numbers(text: &str) -> Result<Vec<f64>> {
    let malformed = || {
        Error::Invalid(format!(
            "write numbers with commas, or from:to:count with a count of at most {MAX_COUNT}"
        ))
    };
    let mut numbers = Vec::new();
    for item in list_items(text).filter(|&item| item != "none") {
        let fields: Option<Vec<f64>> = item.split(':').map(|field| field.parse().ok()).collect();
        match *fields.ok_or_else(malformed)? {
            [number] => numbers.push(number),
            [from, to, count] if count.fract() == 0.0 && (1.0..=MAX_COUNT).contains(&count) => {
                let intervals = (count - 1.0).max(1.0);
                for step in 0..count as u32 {
                    numbers.push(to_twelve_digits(
                        from + (to - from) * f64::from(step) / intervals,
                    ));
                }
            }
            _ => return Err(malformed()),
        }
    }
    Ok(numbers)
}

/// Rounds a number, so that 2.2 + 0.01 prints as 2.21.
fn to_twelve_digits(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}
