//! Numbers as spreadsheets write them: decimal commas, grouped thousands, a typographic minus.

/// Marks that only ever group digits: three kinds of space, two apostrophes and the underscore.
const GROUPING_MARKS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}', '_'];
/// The hyphen and the typographic minus.
const MINUS_SIGNS: [char; 2] = ['-', '\u{2212}'];

/// The mark between a number's whole and fractional parts. The other one groups thousands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    fn mark(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    fn thousands_mark(self) -> char {
        match self {
            Self::Point => ',',
            Self::Comma => '.',
        }
    }

    /// Reads a cell as a number that is written with this decimal mark.
    pub fn parse(self, cell: &str) -> Option<f64> {
        // Rust's parser reads most cells as they are, but takes every dot for a decimal point.
        let dot_groups_digits = self == Self::Comma && cell.contains('.');
        if !dot_groups_digits && let Ok(value) = cell.parse() {
            return Some(value);
        }
        self.respell(cell)?.parse().ok()
    }

    /// Spells a number as Rust's parser needs it: with a hyphen, a point and no grouping.
    fn respell(self, cell: &str) -> Option<String> {
        let sign = if cell.starts_with(MINUS_SIGNS) {
            "-"
        } else {
            ""
        };
        let unsigned = cell
            .strip_prefix(MINUS_SIGNS)
            .or_else(|| cell.strip_prefix('+'))
            .unwrap_or(cell);
        if !unsigned.starts_with(|letter: char| letter.is_ascii_digit() || letter == self.mark()) {
            return None;
        }

        let (whole, fraction) = unsigned.split_once(self.mark()).unwrap_or((unsigned, ""));
        let groups: Vec<&str> = whole
            .split(|letter| letter == self.thousands_mark() || GROUPING_MARKS.contains(&letter))
            .collect();
        if groups.len() > 1 && !are_thousands(&groups) {
            return None;
        }
        let point = if fraction.is_empty() { "" } else { "." };
        Some(format!("{sign}{}{point}{fraction}", groups.concat()))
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

/// Whether the pieces of a whole part are grouped as in 12,345,678.
fn are_thousands(groups: &[&str]) -> bool {
    let leading = groups[0];
    let is_three_digits =
        |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    (1..=3).contains(&leading.len())
        && !leading.starts_with('0')
        && groups[1..].iter().all(is_three_digits)
}

/// Reads a cell that has no table to tell its decimal mark, unless the mark is in doubt.
pub(crate) fn unambiguous_number(cell: &str) -> Option<f64> {
    let decimal = if cell.contains(['.', ',']) {
        Decimal::proved_by(cell)?
    } else {
        Decimal::Point
    };
    decimal.parse(cell)
}

/// Whether the cell is a number under either decimal mark.
pub(super) fn is_number(cell: &str) -> bool {
    Decimal::Point.parse(cell).is_some() || Decimal::Comma.parse(cell).is_some()
}

#[cfg(test)]
mod tests {
    use super::Decimal;

    #[track_caller]
    fn assert_reads(cell: &str, with_point: Option<f64>, with_comma: Option<f64>) {
        assert_eq!(Decimal::Point.parse(cell), with_point, "{cell}");
        assert_eq!(Decimal::Comma.parse(cell), with_comma, "{cell}");
    }

    #[test]
    fn each_mark_reads_its_own_forms_only() {
        assert_reads("-1.5e3", Some(-1500.0), None);
        assert_reads("1,5E-1", None, Some(0.15));
        assert_reads("1.234", Some(1.234), Some(1234.0));
        assert_reads("0,123", None, Some(0.123));
        assert_reads("5.400.000,25", None, Some(5_400_000.25));
        assert_reads("\u{2212}5,400.5", Some(-5400.5), None);
        assert_reads("5 400", Some(5400.0), Some(5400.0));
        assert_reads("12 34", None, None);
        assert_reads("1,2,3", None, None);
        assert_reads("--1", None, None);
        assert_reads("", None, None);
    }
}
