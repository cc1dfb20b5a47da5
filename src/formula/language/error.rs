//! Errors that point at a place in a formula's text.

/// How many characters a message shows on each side of the place.
const CONTEXT: usize = 36;

pub(super) struct FormulaError {
    /// The place in the text, in bytes.
    pub offset: usize,
    pub cause: String,
}

impl FormulaError {
    /// Returns a function that gives a cause this place, for use with `map_err`.
    pub fn at(offset: usize) -> impl Fn(String) -> Self {
        move |cause| Self { offset, cause }
    }

    /// The message: the cause, then the text around the place, then a caret under the place.
    pub fn render(&self, text: &str) -> String {
        let column = text[..self.offset].chars().count();
        let excerpt: String = text
            .chars()
            .skip(column.saturating_sub(CONTEXT))
            .take(2 * CONTEXT)
            .map(|letter| if letter.is_control() { ' ' } else { letter })
            .collect();
        let indent = " ".repeat(column.min(CONTEXT));
        format!(
            "at character {}: {}\n    {excerpt}\n    {indent}^",
            column + 1,
            self.cause
        )
    }
}
