//! Numbers as spreadsheets write them: decimal commas, grouped thousands, a typographic minus.

/// Marks that only ever group digits.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}', '_'];

/// The mark between a number's whole and fractional parts. The other one groups thousands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub fn parse(self, cell: &str) -> Option<f64> {
        if (self == Self::Point || !cell.contains('.'))
            && let Ok(value) = cell.parse()
        {
            return Some(value);
        }
        let (mark, grouping) = if self == Self::Point {
            ('.', ',')
        } else {
            (',', '.')
        };
        let (sign, cell) = match cell.strip_prefix(['-', '\u{2212}']) {
            Some(rest) => ("-", rest),
            None => ("", cell.strip_prefix('+').unwrap_or(cell)),
        };
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
        let groups: Vec<_> = whole
            .split(|letter| letter == grouping || SPACERS.contains(&letter))
            .collect();
        let grouped_well = groups.len() == 1
            || ((1..=3).contains(&groups[0].len())
                && !groups[0].starts_with('0')
                && groups[1..].iter().all(|group| {
                    group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit())
                }));
        let has_digits = cell.starts_with(|letter: char| letter.is_ascii_digit() || letter == mark);
        let point = if fraction.is_empty() { "" } else { "." };
        (grouped_well && has_digits).then(|| {
            format!("{sign}{}{point}{fraction}", groups.concat())
                .parse()
                .ok()
        })?
    }

    /// The mark that this cell must be using, if only one reading is possible.
    pub fn proved_by(cell: &str) -> Option<Self> {
        if !cell.contains(['.', ',']) {
            return None;
        }
        match (Self::Point.parse(cell), Self::Comma.parse(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }
}

/// The number in a cell that stands alone, if only one decimal mark can read it.
pub(crate) fn unambiguous_number(cell: &str) -> Option<f64> {
    Decimal::proved_by(cell)
        .or((!cell.contains([',', '.'])).then_some(Decimal::Point))?
        .parse(cell)
}

pub(super) fn is_number(cell: &str) -> bool {
    Decimal::Point
        .parse(cell)
        .or_else(|| Decimal::Comma.parse(cell))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::Decimal::{Comma, Point};

    #[test]
    fn each_mark_reads_its_own_forms_only() {
        for (cell, point, comma) in [
            ("-1.5e3", Some(-1500.0), None),
            ("1,5E-1", None, Some(0.15)),
            ("1.234", Some(1.234), Some(1234.0)),
            ("0,123", None, Some(0.123)),
            ("5.400.000,25", None, Some(5_400_000.25)),
            ("\u{2212}5,400.5", Some(-5400.5), None),
            ("5 400", Some(5400.0), Some(5400.0)),
            ("12 34", None, None),
            ("1,2,3", None, None),
            ("--1", None, None),
            ("", None, None),
        ] {
            assert_eq!(
                (Point.parse(cell), Comma.parse(cell)),
                (point, comma),
                "{cell}"
            );
        }
    }
}
