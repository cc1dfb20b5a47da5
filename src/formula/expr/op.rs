//! The primitive operations, of which every function and every move is made.

/// An operation on up to three operands `a`, `b` and `c`.
///
/// Outside its domain an operation gives NaN. That spreads through all operations but `IsFinite`
/// and the branch of `Select` that is not taken. True is 1 and false is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub(in crate::formula) enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    Less,
    Equal,
    /// Gives `c` if `a` is 0, and otherwise `b`.
    Select,
    /// Gives `a * b + c`, rounded twice.
    MulAdd,
    Neg,
    Abs,
    Sqrt,
    Floor,
    Exp,
    Log,
    Sin,
    Cos,
    IsFinite,
}

impl Op {
    /// Computes the operation on the host, for constant folding.
    pub(super) fn evaluate(self, [a, b, c]: [f64; 3]) -> f64 {
        // The two guards spread NaN through the arms below them.
        match self {
            Self::IsFinite => truth(a.is_finite()),
            _ if a.is_nan() => a,
            Self::Select if a == 0.0 => c,
            Self::Select => b,
            _ if b.is_nan() => b,
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Less => truth(a < b),
            Self::Equal => truth(a == b),
            Self::MulAdd => a * b + c,
            Self::Neg => -a,
            Self::Abs => a.abs(),
            Self::Sqrt => a.sqrt(),
            Self::Floor => a.floor(),
            Self::Exp => libm::exp(a),
            Self::Log => libm::log(a),
            Self::Sin => libm::sin(a),
            Self::Cos => libm::cos(a),
        }
    }
}

fn truth(holds: bool) -> f64 {
    if holds { 1.0 } else { 0.0 }
}
