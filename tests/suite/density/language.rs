//! What formulas mean, and how their mistakes are told.

use super::*;
use heatbath::Error;

/// The value of `x` in the formulas. It comes from a variable, so that nothing is folded away.
const X: f64 = 0.375;

#[track_caller]
fn assert_value(formula: &str, exact: f64) {
    let text = format!(
        "cost = '{formula}'
        variables.k = {{ integer = true, min = 3, max = 3 }}
        define.x = 'k/8'"
    );
    let value = least(&text, &CPU).value;
    assert!((value - exact).abs() < 1e-10, "{value} against {exact}");
}

#[test]
fn operators_bind_as_in_mathematics() {
    assert_value("-x^2 + 2^3^2 + 1e-3 - 2**-1", -X * X + 512.0 + 0.001 - 0.5);
    assert_value("8/4/2 - 1 - 1 + 7 % 4 + -7 % 4", 3.0);
    assert_value(
        "(0 < x < 1) + 2*(1 < x < 2) + 4*(not x > 1 and x != 0) + 8*(x == 1 || x >= 0.375)",
        13.0,
    );
    assert_value(
        "(-x)^(8*x) + x^x + 3^x + x^-3 + x^1.5",
        -X.powi(3) + X.powf(X) + 3f64.powf(X) + X.powi(-3) + X.powf(1.5),
    );
}

#[test]
fn vectors_are_built_indexed_and_reduced() {
    assert_value(
        "sum(k*x for k in range(1, 4)) + prod([2, x]) + max(1, 5, 2) + len([1, 2, 3][1:]) + [4, 6][-1]",
        8.0 * X + 13.0,
    );
    assert_value(
        "([[1, 2], [3, 4]] @ [x, 1])[1] + mean([x, 1]) + logsumexp([x, x])",
        3.0 * X + 4.0 + (X + 1.0) / 2.0 + X + 2f64.ln(),
    );
}

#[test]
fn functions_have_their_values() {
    assert_value(
        "tan(x) + asin(x) + 2*acos(x) + atan(9*x) + atan2(-x, -1)",
        X.tan() + X.asin() + 2.0 * X.acos() + (9.0 * X).atan() + (-X).atan2(-1.0),
    );
    assert_value(
        "sinh(x) + cosh(x) + tanh(-x) + 1e3*log1p(x/1e3) + 1e2*expm1(x/1e2)",
        X.exp() - X.tanh() + 1e3 * (X / 1e3).ln_1p() + 1e2 * (X / 1e2).exp_m1(),
    );
    assert_value(
        "lgamma(x) + lgamma(50*x) + erf(-x) + log(erfc(20*x))",
        libm::lgamma(X) + libm::lgamma(50.0 * X) - libm::erf(X) + libm::erfc(20.0 * X).ln(),
    );
    assert_value(
        "round(-4*x) + ceil(x) + floor(-x) + log2(8*x/3) + logit(sigmoid(x)) + normal_cdf(x, 0.375, 2)",
        -1.5 + X,
    );
}

#[track_caller]
fn assert_mistake(formula: &str, message: &str) {
    let error = refusal(&format!("\ncost = '{formula}'\nvariables.x = {{}}"));
    assert!(
        matches!(error, Error::File { line: Some(2), .. }),
        "{error}"
    );
    assert!(error.to_string().contains(message), "{error}");
}

#[test]
fn a_mistake_is_shown_at_its_place() {
    assert_mistake("x + * 2", "character 5: expected a number");
    assert_mistake("2 x", "character 3: expected an operator");
    assert_mistake("exp(x", "expected ',' or ')'");
    assert_mistake("x + é", "character 5: 'é' is no variable");
    assert_mistake("normal(x, 0, 1)", "normal_lpdf");
    assert_mistake("normal_lpdf(x, 1)", "write normal_lpdf(x, mean, sd)");
    assert_mistake("[x, 1]", "put sum() around it");
    assert_mistake("[x, 1][2]", "no element 2");
    assert_mistake("sum([x, 1] + [1, 2, 3])", "do not match");
    assert_mistake("x; } fn main() {", "expected an operator");
}

#[test]
fn depth_and_size_are_limited_but_a_long_sum_is_not_deep() {
    assert_mistake(&"(".repeat(100_000), "nests at most 100");
    assert_mistake(&"-".repeat(100_000), "nests at most 100");
    assert_mistake("sum(range(1e12))", "at most 1000000 operations");
    model(&format!(
        "cost = '{}x'\nvariables.x = {{}}",
        "x + ".repeat(100_000)
    ));
}

#[test]
fn an_index_that_counts_from_one_is_refused() {
    for formula in [
        "log_density = '[1, 2, 3][k]'",
        "log_density = 'categorical_lpmf(k, [1, 2, 3])'",
        "conditionals.k = 'categorical(1, 2, 3)'",
    ] {
        let error = refusal(&format!(
            "{formula}\nvariables.k = {{ min = 1, max = 3, integer = true }}"
        ));
        assert!(error.to_string().contains("from 0 to 2"), "{error}");
    }
}
