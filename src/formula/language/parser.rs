//! A recursive-descent parser, from a formula's text to its tree.

use super::error::FormulaError;
use super::lexer::{Lexer, is_name};
use super::tree::{COMPARISONS, Kind, Link, Tree};
use crate::text::excerpt;

/// How deep brackets, calls, signs and powers may nest. The limit keeps the stack from overflowing.
const MAX_DEPTH: usize = 100;

/// The operators that group from the left, by level of precedence, the loosest first.
const LEVELS: [&[&str]; 5] = [
    &["or"],
    &["and"],
    COMPARISONS,
    &["+", "-"],
    &["*", "/", "%", "@"],
];

type Result<T> = std::result::Result<T, FormulaError>;

pub(super) fn parse(text: &str) -> Result<Tree<'_>> {
    let mut parser = Parser {
        lexer: Lexer::new(text),
        depth: 0,
    };
    let tree = parser.expression()?;
    if !parser.lexer.peek().is_empty() {
        return Err(parser.expected("an operator"));
    }
    Ok(tree)
}

struct Parser<'t> {
    lexer: Lexer<'t>,
    depth: usize,
}

/// An element of a list, or an argument of a call.
struct Item<'t> {
    tree: Tree<'t>,
    /// Whether it is a comprehension without brackets of its own.
    is_bare_comprehension: bool,
}

impl<'t> Parser<'t> {
    fn expression(&mut self) -> Result<Tree<'t>> {
        self.chain(0)
    }

    /// Parses operands that are joined by the operators of `LEVELS[level]`.
    fn chain(&mut self, level: usize) -> Result<Tree<'t>> {
        let Some(&operators) = LEVELS.get(level) else {
            return self.signed();
        };
        let offset = self.lexer.offset();

        // `not` binds tighter than `and`, and looser than a comparison.
        if operators == COMPARISONS && self.lexer.eat("not") {
            self.descend()?;
            let operand = self.chain(level)?;
            self.depth -= 1;
            return Ok(Tree::call(offset, "not", vec![operand]));
        }

        let first = self.chain(level + 1)?;
        let mut links = Vec::new();
        while operators.contains(&self.lexer.peek()) {
            let offset = self.lexer.offset();
            let operator = self.lexer.advance();
            let operand = self.chain(level + 1)?;
            links.push(Link {
                offset,
                operator,
                operand,
            });
        }
        if links.is_empty() {
            return Ok(first);
        }
        let kind = Kind::Chain {
            first: Box::new(first),
            links,
        };
        Ok(Tree { offset, kind })
    }

    /// Parses a power with any signs before it. `-x^2` is `-(x^2)`.
    fn signed(&mut self) -> Result<Tree<'t>> {
        let offset = self.lexer.offset();
        let outer_depth = self.depth;
        self.descend()?;
        let tree = if self.lexer.eat("-") {
            Tree::call(offset, "negative", vec![self.signed()?])
        } else if self.lexer.eat("+") {
            self.signed()?
        } else {
            self.power()?
        };
        self.depth = outer_depth;
        Ok(tree)
    }

    /// Parses `base^exponent`, which groups from the right, or a base alone.
    fn power(&mut self) -> Result<Tree<'t>> {
        let base = self.subscripted()?;
        let offset = self.lexer.offset();
        if !self.lexer.eat("^") {
            return Ok(base);
        }
        let exponent = self.signed()?;
        Ok(Tree::call(offset, "pow", vec![base, exponent]))
    }

    /// Parses an atom with any indices and slices after it.
    fn subscripted(&mut self) -> Result<Tree<'t>> {
        let mut tree = self.atom()?;
        while self.lexer.eat("[") {
            // Each subscript deepens the tree. `signed` restores the depth after the last.
            self.descend()?;
            tree = self.subscript(Box::new(tree))?;
            self.expect("]")?;
        }
        Ok(tree)
    }

    /// Parses `index` or `start:end`. A slice may leave out either end.
    fn subscript(&mut self, list: Box<Tree<'t>>) -> Result<Tree<'t>> {
        let offset = self.lexer.offset();
        let implied = |value: f64| Tree {
            offset,
            kind: Kind::Number(value),
        };

        let start = match self.lexer.peek() {
            ":" => implied(0.0),
            _ => self.expression()?,
        };
        if !self.lexer.eat(":") {
            let kind = Kind::Index {
                list,
                index: Box::new(start),
            };
            return Ok(Tree { offset, kind });
        }
        let end = match self.lexer.peek() {
            "]" => implied(f64::INFINITY),
            _ => self.expression()?,
        };
        let kind = Kind::Slice {
            list,
            start: Box::new(start),
            end: Box::new(end),
        };
        Ok(Tree { offset, kind })
    }

    /// Parses an expression in brackets, a list, a name, a call or a number.
    fn atom(&mut self) -> Result<Tree<'t>> {
        if self.lexer.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(inner);
        }
        let offset = self.lexer.offset();
        let kind = if self.lexer.eat("[") {
            self.list()?
        } else if is_name(self.lexer.peek()) {
            self.name_or_call()?
        } else if let Ok(number) = self.lexer.peek().parse() {
            self.lexer.advance();
            Kind::Number(number)
        } else {
            return Err(self.expected("a number, a name or '('"));
        };
        Ok(Tree { offset, kind })
    }

    /// Parses a list after its opening bracket.
    fn list(&mut self) -> Result<Kind<'t>> {
        let mut items = self.items("]")?;
        // `[x for x in y]` is the comprehension itself, and not a list that holds it.
        if items.len() == 1 && items[0].is_bare_comprehension {
            return Ok(items.remove(0).tree.kind);
        }
        Ok(Kind::List(into_trees(items)))
    }

    fn name_or_call(&mut self) -> Result<Kind<'t>> {
        let name = self.lexer.advance();
        if !self.lexer.eat("(") {
            return Ok(Kind::Name(name));
        }
        let arguments = into_trees(self.items(")")?);
        Ok(Kind::Call { name, arguments })
    }

    /// Parses items between commas, and the bracket that closes them. A trailing comma is allowed.
    fn items(&mut self, close: &str) -> Result<Vec<Item<'t>>> {
        let mut items = Vec::new();
        while !self.lexer.eat(close) {
            let mut tree = self.expression()?;
            let is_bare_comprehension = self.lexer.peek() == "for";
            if is_bare_comprehension {
                tree = self.comprehension(tree)?;
            }
            items.push(Item {
                tree,
                is_bare_comprehension,
            });
            if !self.lexer.eat(",") && self.lexer.peek() != close {
                return Err(self.expected(&format!("',' or '{close}'")));
            }
        }
        Ok(items)
    }

    /// Parses the `for name in values` that follows a body.
    fn comprehension(&mut self, body: Tree<'t>) -> Result<Tree<'t>> {
        let offset = self.lexer.offset();
        self.expect("for")?;
        if !is_name(self.lexer.peek()) {
            return Err(self.expected("a name"));
        }
        let name = self.lexer.advance();
        self.expect("in")?;
        let values = self.expression()?;
        let kind = Kind::Comprehension {
            body: Box::new(body),
            name,
            values: Box::new(values),
        };
        Ok(Tree { offset, kind })
    }

    /// Counts one more level of nesting.
    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.error(format!("a formula nests at most {MAX_DEPTH} deep")));
        }
        Ok(())
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.lexer.eat(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("'{token}'")))
        }
    }

    fn expected(&self, what: &str) -> FormulaError {
        let found = match self.lexer.peek() {
            "" => "the end".into(),
            token => excerpt(token),
        };
        self.error(format!("expected {what}, and found {found}"))
    }

    /// An error at the current token.
    fn error(&self, cause: String) -> FormulaError {
        FormulaError {
            offset: self.lexer.offset(),
            cause,
        }
    }
}

fn into_trees(items: Vec<Item<'_>>) -> Vec<Tree<'_>> {
    items.into_iter().map(|item| item.tree).collect()
}
