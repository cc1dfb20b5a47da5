//! Finds what separates a table's cells, and splits lines by it.

use super::number::is_number;
use csv::StringRecord;

/// Lines judged to find the separator, spread over the file.
const SAMPLE_LINES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    Mark(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

impl Separator {
    /// The separator that yields the most numbers a line. Of equals, that which leaves the fewest
    /// other cells, and then the earliest here. A table that may have one column can have none.
    pub fn find(text: &str, least_columns: usize) -> Self {
        let lines: Vec<_> = text
            .lines()
            .filter(|line| line.contains(|letter: char| letter.is_ascii_digit()))
            .collect();
        let sample: Vec<_> = lines
            .iter()
            .rev()
            .step_by(lines.len() / SAMPLE_LINES + 1)
            .collect();
        let in_most_lines = |mark: &u8| {
            2 * sample
                .iter()
                .filter(|line| line.contains(char::from(*mark)))
                .count()
                > sample.len()
        };
        // Numbers hold no semicolons or bars, so these separate wherever they are usual.
        let sure = [b';', b'|']
            .into_iter()
            .filter(in_most_lines)
            .map(Self::Mark);
        let score = |separator: &Self| {
            let (mut numbers, mut others) = (0, 0);
            for line in &sample {
                separator.split(line, |_, cells| {
                    let found = cells.iter().filter(|cell| is_number(cell)).count();
                    numbers += if least_columns == 1 {
                        found.min(1)
                    } else {
                        found
                    };
                    others += cells.iter().filter(|cell| !cell.is_empty()).count() - found;
                });
            }
            (
                numbers >= least_columns * sample.len().div_ceil(2),
                numbers as isize - others as isize,
            )
        };
        let candidates: Vec<_> = sure
            .chain([Self::Mark(b'\t'), Self::Mark(b','), Self::Blanks])
            .collect();
        // "1,5;2,5" splits by commas into two numbers and a rest, which the score counts against it.
        candidates
            .into_iter()
            .rev()
            .max_by_key(score)
            .unwrap_or(Self::Blanks)
    }

    /// Calls `row` with the line number and trimmed cells of every row that is not empty.
    pub fn split(self, text: &str, mut row: impl FnMut(usize, &StringRecord)) {
        let mut cells = StringRecord::new();
        let Self::Mark(mark) = self else {
            for (index, line) in text.lines().enumerate() {
                cells.clear();
                // Odd pieces lie between quotes.
                for (piece, text) in line.split('"').enumerate() {
                    if piece % 2 == 1 {
                        cells.push_field(text)
                    } else {
                        cells.extend(text.split_whitespace())
                    }
                }
                if !cells.is_empty() {
                    row(index + 1, &cells);
                }
            }
            return;
        };
        let mut builder = csv::ReaderBuilder::new();
        builder
            .delimiter(mark)
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All);
        let mut reader = builder.from_reader(text.as_bytes());
        // Flexible reading of valid text from memory has no way to fail.
        while let Ok(true) = reader.read_record(&mut cells) {
            if let Some(position) = cells.position().filter(|_| !cells.as_slice().is_empty()) {
                let skipped = text.as_bytes()[position.byte() as usize..]
                    .iter()
                    .take_while(|&&byte| byte == b'\n');
                row(position.line() as usize + skipped.count(), &cells);
            }
        }
    }
}
