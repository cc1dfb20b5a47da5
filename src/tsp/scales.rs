//! Numbers that lie on scales far apart, as distances do beside a few huge ones.

/// The middle one of some numbers, or the greater of the two in the middle. It reorders them.
pub(super) fn median(numbers: &mut [f64]) -> Option<f64> {
    if numbers.is_empty() {
        return None;
    }
    let (_, &mut middle, _) = numbers.select_nth_unstable_by(numbers.len() / 2, f64::total_cmp);
    Some(middle)
}

/// A rising map that narrows the wide gaps between some numbers, and keeps all other differences.
pub(super) struct NarrowedGaps {
    /// The runs of numbers between the wide gaps, in rising order.
    runs: Vec<Run>,
}

struct Run {
    least: f64,
    /// What `least` is mapped to.
    image: f64,
}

impl NarrowedGaps {
    /// Maps the least of the numbers to zero, and leaves no gap wider than `max_gap`.
    pub fn new(mut numbers: Vec<f64>, max_gap: f64) -> Self {
        numbers.sort_unstable_by(f64::total_cmp);
        let mut runs = vec![Run {
            least: numbers.first().copied().unwrap_or(0.0),
            image: 0.0,
        }];
        for pair in numbers.windows(2) {
            if pair[1] - pair[0] > max_gap {
                let run = &runs[runs.len() - 1];
                runs.push(Run {
                    least: pair[1],
                    image: run.image + (pair[0] - run.least) + max_gap,
                });
            }
        }
        Self { runs }
    }

    /// The image of one of the numbers.
    pub fn map(&self, number: f64) -> f64 {
        let later = self.runs.partition_point(|run| run.least <= number);
        let run = &self.runs[later.saturating_sub(1)];
        run.image + (number - run.least)
    }
}

/// Scales down the numbers beyond each gap whose ends differ by a factor above `max_ratio`, until they
/// differ by `new_ratio`. Numbers up to `floor`, which is positive, stay as they are.
pub(super) fn narrow_ratios(numbers: &mut [f64], floor: f64, max_ratio: f64, new_ratio: f64) {
    let mut rising: Vec<usize> = (0..numbers.len())
        .filter(|&index| numbers[index] > floor)
        .collect();
    rising.sort_unstable_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
    let mut previous = floor;
    let mut factor = 1.0;
    for index in rising {
        let number = numbers[index];
        if number > max_ratio * previous {
            factor *= new_ratio * previous / number;
        }
        previous = number;
        numbers[index] = factor * number;
    }
}
