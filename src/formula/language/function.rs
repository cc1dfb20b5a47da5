//! The operators and functions that act on numbers, and so on vectors element by element.

use crate::formula::expr::Expr;
use std::f64::consts::{FRAC_PI_2, LN_2, LN_10, SQRT_2};

#[derive(Clone, Copy)]
pub(super) enum Function<'g> {
    Unary(fn(Expr<'g>) -> Expr<'g>),
    Binary(fn(Expr<'g>, Expr<'g>) -> Expr<'g>),
    Ternary(fn(Expr<'g>, Expr<'g>, Expr<'g>) -> Expr<'g>),
}

impl<'g> Function<'g> {
    /// Looks a function up by its name, or an operator by its symbol.
    pub fn from_name(name: &str) -> Option<Self> {
        use Function::{Binary, Ternary, Unary};
        let function = match name {
            // Arithmetic
            "+" => Binary(|a, b| a + b),
            "-" => Binary(|a, b| a - b),
            "*" => Binary(|a, b| a * b),
            "/" => Binary(|a, b| a / b),
            "%" => Binary(|a, b| a - b * (a / b).floor()),
            "negative" => Unary(|x| -x),

            // Conditions
            "<" => Binary(|a, b| a.less(b)),
            ">" => Binary(|a, b| b.less(a)),
            "<=" => Binary(|a, b| 1.0 - b.less(a)),
            ">=" => Binary(|a, b| 1.0 - a.less(b)),
            "==" => Binary(|a, b| a.equals(b)),
            "!=" => Binary(|a, b| 1.0 - a.equals(b)),
            "and" => Binary(|a, b| a.select(b.select(1.0, 0.0), 0.0)),
            "or" => Binary(|a, b| a.select(1.0, b.select(1.0, 0.0))),
            "not" => Unary(|x| x.equals(0.0)),
            "if" => Ternary(|condition, yes, no| condition.select(yes, no)),

            // Order and rounding
            "min" => Binary(Expr::min),
            "max" => Binary(Expr::max),
            "abs" => Unary(Expr::abs),
            "sign" => Unary(Expr::sign),
            "floor" => Unary(Expr::floor),
            "ceil" => Unary(|x| -(-x).floor()),
            "round" => Unary(|x| (x.abs() + 0.5).floor() * x.sign()),

            // Powers and logarithms
            "pow" => Binary(Expr::pow),
            "sqrt" => Unary(Expr::sqrt),
            "hypot" => Binary(|a, b| (a.squared() + b.squared()).sqrt()),
            "exp" => Unary(Expr::exp),
            "expm1" => Unary(Expr::exp_m1),
            "log" | "ln" => Unary(Expr::ln),
            "log2" => Unary(|x| x.ln() / LN_2),
            "log10" => Unary(|x| x.ln() / LN_10),
            "log1p" => Unary(Expr::ln_1p),
            "logaddexp" => Binary(Expr::ln_add_exp),

            // Circular and hyperbolic functions
            "sin" => Unary(Expr::sin),
            "cos" => Unary(Expr::cos),
            "tan" => Unary(|x| x.sin() / x.cos()),
            "asin" => Unary(Expr::asin),
            "acos" => Unary(|x| FRAC_PI_2 - x.asin()),
            "atan" => Unary(Expr::atan),
            "atan2" => Binary(Expr::atan2),
            "sinh" => Unary(|x| (x.exp_m1() - (-x).exp_m1()) * 0.5),
            "cosh" => Unary(|x| (x.exp() + (-x).exp()) * 0.5),
            "tanh" => Unary(Expr::tanh),

            // Functions of statistics
            "sigmoid" => Unary(Expr::sigmoid),
            "logit" => Unary(|p| p.ln() - (-p).ln_1p()),
            "softplus" => Unary(Expr::softplus),
            "lgamma" => Unary(Expr::ln_gamma),
            "erf" => Unary(|x| (1.0 - x.abs().ln_erfc().exp()) * x.sign()),
            "erfc" => Unary(|x| x.ln_erfc().exp()),
            "normal_cdf" => Ternary(|x, mean, sd| ln_twice_normal_cdf(x, mean, sd).exp() * 0.5),
            "normal_lcdf" => Ternary(|x, mean, sd| ln_twice_normal_cdf(x, mean, sd) - LN_2),

            _ => return None,
        };
        Some(function)
    }

    /// How many arguments the function takes.
    pub fn arity(self) -> usize {
        match self {
            Self::Unary(_) => 1,
            Self::Binary(_) => 2,
            Self::Ternary(_) => 3,
        }
    }

    pub fn apply(self, arguments: &[Expr<'g>]) -> Expr<'g> {
        match (self, arguments) {
            (Self::Unary(function), &[a]) => function(a),
            (Self::Binary(function), &[a, b]) => function(a, b),
            (Self::Ternary(function), &[a, b, c]) => function(a, b, c),
            _ => unreachable!("the caller counts the arguments"),
        }
    }
}

fn ln_twice_normal_cdf<'g>(x: Expr<'g>, mean: Expr<'g>, sd: Expr<'g>) -> Expr<'g> {
    ((mean - x) / (sd * SQRT_2)).ln_erfc()
}
