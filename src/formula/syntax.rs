//! The text of a formula as a tree.

/// Brackets, calls, signs and powers within one another.
const MAX_DEPTH: usize = 100;

/// The operators that group from the left, the loosest first.
const LEVELS: [&[&str]; 5] = [
    &["or"],
    &["and"],
    COMPARISONS,
    &["+", "-"],
    &["*", "/", "%", "@"],
];
pub(super) const COMPARISONS: &[&str] = &["<=", ">=", "==", "!=", "<", ">"];
const SPELLINGS: [(&str, &str); 5] = [
    ("**", "^"),
    ("&&", "and"),
    ("||", "or"),
    ("!", "not"),
    ("−", "-"),
];
const PAIRS: [&str; 7] = ["<=", ">=", "==", "!=", "**", "&&", "||"];
const KEYWORDS: [&str; 5] = ["and", "or", "not", "for", "in"];

/// What is wrong, at a byte of the text.
pub(crate) struct Mistake {
    pub at: usize,
    pub cause: String,
}

impl Mistake {
    /// The cause, and under it the text around its place.
    pub fn show(&self, text: &str) -> String {
        const CONTEXT: usize = 36;
        let column = text[..self.at].chars().count();
        let around = text
            .chars()
            .skip(column.saturating_sub(CONTEXT))
            .take(2 * CONTEXT);
        let around: String = around
            .map(|letter| if letter.is_control() { ' ' } else { letter })
            .collect();
        format!(
            "at character {}: {}\n    {around}\n    {}^",
            column + 1,
            self.cause,
            " ".repeat(column.min(CONTEXT))
        )
    }
}

pub(super) type Parsed<T> = Result<T, Mistake>;

pub(super) struct Tree<'t> {
    pub at: usize,
    pub kind: Kind<'t>,
}

pub(super) enum Kind<'t> {
    Number(f64),
    Name(&'t str),
    Call(&'t str, Vec<Tree<'t>>),
    /// Operators of one level, each with its place and its right side. A long sum is thus no deep tree.
    Chain(Box<Tree<'t>>, Vec<(usize, &'t str, Tree<'t>)>),
    List(Vec<Tree<'t>>),
    /// The first tree, for each value of the name in the second.
    For(&'t str, Box<[Tree<'t>; 2]>),
    Index(Box<[Tree<'t>; 2]>),
    /// A list, and where the slice starts and ends.
    Slice(Box<[Tree<'t>; 3]>),
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && text.chars().all(is_in_name)
        && !KEYWORDS.contains(&text)
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphabetic() || letter.is_ascii_digit() || letter == '_'
}

pub(super) fn parse(text: &str) -> Parsed<Tree<'_>> {
    let mut parser = Parser {
        text,
        at: 0,
        end: 0,
        token: "",
        depth: 0,
    };
    parser.advance();
    let tree = parser.chain(0)?;
    if parser.token.is_empty() {
        Ok(tree)
    } else {
        parser.expected("an operator")
    }
}

struct Parser<'t> {
    text: &'t str,
    /// The next token and its bytes. It is empty at the end.
    token: &'t str,
    at: usize,
    end: usize,
    depth: usize,
}

impl<'t> Parser<'t> {
    fn advance(&mut self) -> &'t str {
        let rest = self.text[self.end..].trim_start();
        let run = |from: usize, is_part: fn(char) -> bool| {
            rest[from..]
                .find(|letter| !is_part(letter))
                .map_or(rest.len(), |end| from + end)
        };
        let length = match rest.chars().next() {
            None => 0,
            Some('0'..='9' | '.') => {
                let digits = run(0, |letter| letter.is_ascii_digit() || letter == '.');
                let mark = ["e-", "e+", "E-", "E+", "e", "E"]
                    .into_iter()
                    .find(|mark| rest[digits..].starts_with(mark));
                mark.map_or(digits, |mark| {
                    run(digits + mark.len(), |letter| letter.is_ascii_digit())
                })
            }
            Some(first) if is_in_name(first) => run(0, is_in_name),
            Some(first) => PAIRS
                .into_iter()
                .find(|pair| rest.starts_with(pair))
                .map_or(first.len_utf8(), str::len),
        };
        self.at = self.text.len() - rest.len();
        self.end = self.at + length;
        let usual = SPELLINGS
            .into_iter()
            .find(|spelling| spelling.0 == &rest[..length]);
        std::mem::replace(
            &mut self.token,
            usual.map_or(&rest[..length], |spelling| spelling.1),
        )
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = if self.token.is_empty() {
            "the end".into()
        } else {
            crate::files::input::excerpt(self.token)
        };
        Err(Mistake {
            at: self.at,
            cause: format!("expected {what}, and found {found}"),
        })
    }

    fn takes(&mut self, token: &str) -> bool {
        self.token == token && !self.advance().is_empty()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.takes(token) {
            Ok(())
        } else {
            self.expected(&format!("'{token}'"))
        }
    }

    fn deeper(&mut self) -> Parsed<()> {
        self.depth += 1;
        match self.depth {
            ..=MAX_DEPTH => Ok(()),
            _ => Err(Mistake {
                at: self.at,
                cause: format!("a formula nests at most {MAX_DEPTH} deep"),
            }),
        }
    }

    fn chain(&mut self, level: usize) -> Parsed<Tree<'t>> {
        let (Some(operators), at) = (LEVELS.get(level), self.at) else {
            return self.signed();
        };
        if *operators == COMPARISONS && self.takes("not") {
            self.deeper()?;
            let negated = self.chain(level)?;
            self.depth -= 1;
            return Ok(Tree {
                at,
                kind: Kind::Call("not", vec![negated]),
            });
        }
        let (first, mut rest) = (self.chain(level + 1)?, Vec::new());
        while operators.contains(&self.token) {
            rest.push((self.at, self.advance(), self.chain(level + 1)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            Tree {
                at,
                kind: Kind::Chain(first.into(), rest),
            }
        })
    }

    /// A power binds tighter than a sign on its left, and groups from the right.
    fn signed(&mut self) -> Parsed<Tree<'t>> {
        let (at, depth) = (self.at, self.depth);
        self.deeper()?;
        let tree = if self.takes("-") {
            Tree {
                at,
                kind: Kind::Call("negative", vec![self.signed()?]),
            }
        } else if self.takes("+") {
            self.signed()?
        } else {
            let (base, at) = (self.indexed()?, self.at);
            if self.takes("^") {
                Tree {
                    at,
                    kind: Kind::Call("pow", vec![base, self.signed()?]),
                }
            } else {
                base
            }
        };
        self.depth = depth;
        Ok(tree)
    }

    fn indexed(&mut self) -> Parsed<Tree<'t>> {
        let mut tree = self.atom()?;
        while self.takes("[") {
            self.deeper()?;
            let at = self.at;
            let end = |parser: &mut Self, absent: &str, value: f64| match parser.token == absent {
                true => Ok(Tree {
                    at,
                    kind: Kind::Number(value),
                }),
                false => parser.chain(0),
            };
            let first = end(self, ":", 0.0)?;
            let kind = match self.takes(":") {
                true => Kind::Slice([tree, first, end(self, "]", f64::INFINITY)?].into()),
                false => Kind::Index([tree, first].into()),
            };
            self.expect("]")?;
            tree = Tree { at, kind };
        }
        Ok(tree)
    }

    fn atom(&mut self) -> Parsed<Tree<'t>> {
        let at = self.at;
        let kind = if self.takes("(") {
            let inner = self.chain(0)?;
            return self.expect(")").map(|()| inner);
        } else if self.takes("[") {
            let mut items = self.items("]")?;
            if matches!(items[..], [(_, true)]) {
                items.remove(0).0.kind
            } else {
                Kind::List(trees(items))
            }
        } else if is_name(self.token) {
            let name = self.advance();
            if self.takes("(") {
                Kind::Call(name, trees(self.items(")")?))
            } else {
                Kind::Name(name)
            }
        } else if let Ok(number) = self.token.parse() {
            self.advance();
            Kind::Number(number)
        } else {
            return self.expected("a number, a name or '('");
        };
        Ok(Tree { at, kind })
    }

    /// Each with whether it is a bare `for`.
    fn items(&mut self, close: &str) -> Parsed<Vec<(Tree<'t>, bool)>> {
        let mut items = Vec::new();
        while !self.takes(close) {
            let (item, at) = (self.chain(0)?, self.at);
            if self.takes("for") {
                let name = if is_name(self.token) {
                    self.advance()
                } else {
                    return self.expected("a name");
                };
                self.expect("in")?;
                items.push((
                    Tree {
                        at,
                        kind: Kind::For(name, [item, self.chain(0)?].into()),
                    },
                    true,
                ));
            } else {
                items.push((item, false));
            }
            if !self.takes(",") && self.token != close {
                return self.expected(&format!("',' or '{close}'"));
            }
        }
        Ok(items)
    }
}

fn trees(items: Vec<(Tree<'_>, bool)>) -> Vec<Tree<'_>> {
    items.into_iter().map(|item| item.0).collect()
}
