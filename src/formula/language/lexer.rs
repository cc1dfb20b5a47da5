//! Splits a formula's text into tokens: numbers, words and symbols.

const KEYWORDS: [&str; 5] = ["and", "or", "not", "for", "in"];

/// The symbols that have two characters. Any other symbol has one.
const LONG_SYMBOLS: [&str; 7] = ["<=", ">=", "==", "!=", "**", "&&", "||"];

/// What may begin a number's exponent, the longest first.
const EXPONENT_MARKS: [&str; 6] = ["e-", "e+", "E-", "E+", "e", "E"];

/// Whether a formula can use this text as the name of a variable, definition or column.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && text.chars().all(is_word_character)
        && !KEYWORDS.contains(&text)
}

fn is_word_character(letter: char) -> bool {
    letter.is_alphabetic() || letter.is_ascii_digit() || letter == '_'
}

/// A cursor over the tokens of a text.
pub(super) struct Lexer<'t> {
    text: &'t str,
    token: &'t str,
    /// The bytes at which the current token starts and ends.
    start: usize,
    end: usize,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut lexer = Self {
            text,
            token: "",
            start: 0,
            end: 0,
        };
        lexer.advance();
        lexer
    }

    /// The current token in its canonical spelling. It is empty at the end of the text.
    pub fn peek(&self) -> &'t str {
        self.token
    }

    /// The byte at which the current token starts.
    pub fn offset(&self) -> usize {
        self.start
    }

    /// Returns the current token, and moves on to the next.
    pub fn advance(&mut self) -> &'t str {
        let current = self.token;
        let rest = self.text[self.end..].trim_start();
        let length = token_length(rest);
        self.start = self.text.len() - rest.len();
        self.end = self.start + length;
        self.token = canonical_spelling(&rest[..length]);
        current
    }

    /// Moves past the current token if it is this one, and returns whether it was.
    pub fn eat(&mut self, token: &str) -> bool {
        let matches = self.token == token;
        if matches {
            self.advance();
        }
        matches
    }
}

fn canonical_spelling(token: &str) -> &str {
    match token {
        "**" => "^",
        "&&" => "and",
        "||" => "or",
        "!" => "not",
        // This is the typographic minus sign, U+2212.
        "−" => "-",
        _ => token,
    }
}

/// The length in bytes of the token that the text starts with.
fn token_length(text: &str) -> usize {
    match text.chars().next() {
        None => 0,
        Some('0'..='9' | '.') => number_length(text),
        Some(first) if is_word_character(first) => prefix_length(text, is_word_character),
        Some(first) => LONG_SYMBOLS
            .into_iter()
            .find(|symbol| text.starts_with(symbol))
            .map_or(first.len_utf8(), str::len),
    }
}

/// A malformed number such as `1.2.3` or `1e` is one token too, which the parser then refuses.
fn number_length(text: &str) -> usize {
    let mantissa = prefix_length(text, |letter| letter.is_ascii_digit() || letter == '.');
    let rest = &text[mantissa..];
    let Some(mark) = EXPONENT_MARKS
        .into_iter()
        .find(|mark| rest.starts_with(mark))
    else {
        return mantissa;
    };
    let exponent = prefix_length(&rest[mark.len()..], |letter| letter.is_ascii_digit());
    mantissa + mark.len() + exponent
}

/// The length in bytes of the longest prefix whose characters all belong.
fn prefix_length(text: &str, belongs: fn(char) -> bool) -> usize {
    text.find(|letter| !belongs(letter)).unwrap_or(text.len())
}
