//! The syntax tree of a formula. It borrows its names from the text.

pub(super) const COMPARISONS: &[&str] = &["<=", ">=", "==", "!=", "<", ">"];

pub(super) struct Tree<'t> {
    /// The byte of the text that an error in this tree points at.
    pub offset: usize,
    pub kind: Kind<'t>,
}

pub(super) enum Kind<'t> {
    Number(f64),
    Name(&'t str),
    /// `name(arguments)`. Signs, `not` and powers are calls too.
    Call {
        name: &'t str,
        arguments: Vec<Tree<'t>>,
    },
    /// A run of operators of one precedence. It is flat, so that a long sum is not a deep tree.
    Chain {
        first: Box<Tree<'t>>,
        links: Vec<Link<'t>>,
    },
    /// `[a, b, c]`
    List(Vec<Tree<'t>>),
    /// `body for name in values`
    Comprehension {
        body: Box<Tree<'t>>,
        name: &'t str,
        values: Box<Tree<'t>>,
    },
    /// `list[index]`
    Index {
        list: Box<Tree<'t>>,
        index: Box<Tree<'t>>,
    },
    /// `list[start:end]`
    Slice {
        list: Box<Tree<'t>>,
        start: Box<Tree<'t>>,
        end: Box<Tree<'t>>,
    },
}

/// An operator of a chain, with the operand on its right.
pub(super) struct Link<'t> {
    /// The byte of the text at which the operator starts.
    pub offset: usize,
    pub operator: &'t str,
    pub operand: Tree<'t>,
}

impl<'t> Tree<'t> {
    pub fn call(offset: usize, name: &'t str, arguments: Vec<Self>) -> Self {
        Self {
            offset,
            kind: Kind::Call { name, arguments },
        }
    }
}
