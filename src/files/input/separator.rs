//! Finds what separates a table's cells, and splits lines by it.

use super::number::is_number;
use csv::StringRecord;

/// The separator is judged on at most this many lines, spread over the file.
const SAMPLE_LINES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    /// One character, with the quoting rules of CSV.
    Mark(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

/// How well a separator splits the sample. Scores compare by their fields in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    /// Whether it yields enough numbers to fill the needed columns in half of the lines.
    has_enough_numbers: bool,
    /// The cells that are numbers, less those that hold other text. Commas split "1,5;2,5" into two
    /// numbers and "5;2", which counts against them.
    net_numbers: isize,
}

impl Separator {
    /// Finds the separator that best splits the text into numbers, for a table of at least
    /// `least_columns` columns of them.
    pub fn find(text: &str, least_columns: usize) -> Self {
        let sample = sample_lines(text);

        // Semicolons and bars are rare, so they are candidates only where most lines have them.
        let mut candidates = Vec::new();
        for mark in [b';', b'|'] {
            let lines_with_mark = sample.iter().filter(|line| line.contains(char::from(mark)));
            if 2 * lines_with_mark.count() > sample.len() {
                candidates.push(Self::Mark(mark));
            }
        }
        candidates.extend([Self::Mark(b'\t'), Self::Mark(b','), Self::Blanks]);

        // `max_by_key` takes the last of equals, so in reverse the earliest candidate wins a tie.
        candidates
            .into_iter()
            .rev()
            .max_by_key(|separator| separator.score(&sample, least_columns))
            .unwrap_or(Self::Blanks)
    }

    fn score(self, sample: &[&str], least_columns: usize) -> Score {
        let mut numbers = 0;
        let mut others = 0;
        for line in sample {
            self.split(line, |_, cells| {
                let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
                let found = cells.iter().filter(|cell| is_number(cell)).count();
                // Where one column will do, cutting "1,5" into two numbers must gain nothing.
                numbers += if least_columns == 1 {
                    found.min(1)
                } else {
                    found
                };
                others += filled - found;
            });
        }
        Score {
            has_enough_numbers: numbers >= least_columns * sample.len().div_ceil(2),
            net_numbers: numbers as isize - others as isize,
        }
    }

    /// Calls `visit` with the line number, from 1, and the trimmed cells of every row that is not
    /// empty.
    pub fn split(self, text: &str, visit: impl FnMut(usize, &StringRecord)) {
        match self {
            Self::Mark(mark) => split_at_mark(text, mark, visit),
            Self::Blanks => split_at_blanks(text, visit),
        }
    }
}

/// Picks evenly among the lines that hold a digit, from the last back, since titles come first.
fn sample_lines(text: &str) -> Vec<&str> {
    let lines: Vec<&str> = text
        .lines()
        .filter(|line| line.contains(|letter: char| letter.is_ascii_digit()))
        .collect();
    let stride = lines.len() / SAMPLE_LINES + 1;
    lines.into_iter().rev().step_by(stride).collect()
}

fn split_at_blanks(text: &str, mut visit: impl FnMut(usize, &StringRecord)) {
    let mut cells = StringRecord::new();
    for (line_index, line) in text.lines().enumerate() {
        cells.clear();
        for (piece_index, piece) in line.split('"').enumerate() {
            let is_quoted = piece_index % 2 == 1;
            if is_quoted {
                cells.push_field(piece);
            } else {
                cells.extend(piece.split_whitespace());
            }
        }
        if !cells.is_empty() {
            visit(line_index + 1, &cells);
        }
    }
}

fn split_at_mark(text: &str, mark: u8, mut visit: impl FnMut(usize, &StringRecord)) {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(mark)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let mut cells = StringRecord::new();
    // Flexible reading of valid text from memory has no way to fail.
    while let Ok(true) = reader.read_record(&mut cells) {
        let has_text = !cells.as_slice().is_empty();
        if has_text && let Some(position) = cells.position() {
            // A record's position lies before the empty lines that the reader skipped to reach it.
            let rest = &text.as_bytes()[position.byte() as usize..];
            let empty_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
            visit(position.line() as usize + empty_lines, &cells);
        }
    }
}
