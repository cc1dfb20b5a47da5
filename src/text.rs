//! Small pieces of text for summaries and messages.

/// A number with three digits and an SI prefix, as in "1.25 G".
pub(crate) fn with_prefix(value: f64) -> String {
    const PREFIXES: [&str; 5] = ["", " k", " M", " G", " T"];
    let thousands = (value.log10() / 3.0).floor().clamp(0.0, 4.0);
    let scaled = value / 1000f64.powf(thousands);
    let decimals = match scaled {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{scaled:.decimals$}{}", PREFIXES[thousands as usize])
}

/// A count with its noun, as in "1 chain" and "2 chains".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The lines of a table, with its columns aligned. All rows have as many cells as the first.
pub(crate) fn table(rows: &[Vec<String>]) -> Vec<String> {
    let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let mut lines = Vec::new();
    for row in rows {
        let cells: Vec<String> = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{cell:width$}"))
            .collect();
        lines.push(cells.join("  ").trim_end().to_owned());
    }
    lines
}

/// Users' text without control characters, which a terminal would obey and XML cannot hold.
pub(crate) fn printable(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_control()).collect()
}

/// A piece of the user's text in quotes, cut short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 40;
    let shown: String = text
        .chars()
        .take(LONGEST)
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .collect();
    let ellipsis = if text.chars().nth(LONGEST).is_some() {
        "..."
    } else {
        ""
    };
    format!("'{shown}{ellipsis}'")
}
