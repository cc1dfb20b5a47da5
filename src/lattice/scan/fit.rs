//! A weighted least-squares fit of a parabola to measurements near a temperature.
//!
//! The fit is expanded in polynomials that are orthonormal under the data's weights. Any value or
//! slope of it is then a weighted sum of the data, whose error follows directly.

/// A parabola has three coefficients, and takes at least as many points.
const TERMS: usize = 3;

/// Coefficients by rising power of the temperature's distance from the centre of the fit.
type Polynomial = [f64; TERMS];

/// A measurement at one temperature, with its standard error.
#[derive(Clone, Copy)]
pub(super) struct Datum {
    pub temperature: f64,
    pub value: f64,
    pub error: f64,
}

/// How the errors at different temperatures are related.
#[derive(Clone, Copy)]
pub(super) enum Errors {
    Independent,
    /// They may all lean one way, as when all temperatures share their samples of disorder.
    Correlated,
}

/// A value or slope of a fit, with its standard error.
pub(super) struct Fitted {
    pub value: f64,
    pub error: f64,
}

/// A parabola or, through two points, a line.
pub(super) struct Fit {
    centre: f64,
    /// The data that were fitted, nearest to the centre first.
    data: Vec<Datum>,
    /// The orthonormal polynomials, by rising degree.
    basis: Vec<Polynomial>,
    errors: Errors,
}

impl Fit {
    /// Fits the data within `radius` of `centre`, and at least the three nearest. It takes two.
    pub fn new(data: &[Datum], centre: f64, radius: f64, errors: Errors) -> Option<Self> {
        if data.len() < 2 {
            return None;
        }
        let distance = |datum: &Datum| (datum.temperature - centre).abs();
        let mut data = data.to_vec();
        data.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let within = data
            .iter()
            .filter(|datum| distance(datum) <= radius)
            .count();
        data.truncate(within.max(TERMS));

        let mut fit = Self {
            centre,
            data,
            basis: Vec::new(),
            errors,
        };
        for degree in 0..fit.data.len().min(TERMS) {
            let polynomial = fit.orthonormal_polynomial(degree);
            fit.basis.push(polynomial);
        }
        Some(fit)
    }

    /// The next polynomial of the basis, by modified Gram-Schmidt.
    fn orthonormal_polynomial(&self, degree: usize) -> Polynomial {
        let mut polynomial = [0.0; TERMS];
        polynomial[degree] = 1.0;
        for earlier in &self.basis {
            let projection = self.inner_product(&polynomial, earlier);
            for (coefficient, earlier_coefficient) in polynomial.iter_mut().zip(earlier) {
                *coefficient -= projection * earlier_coefficient;
            }
        }
        let norm = self.inner_product(&polynomial, &polynomial).sqrt();
        polynomial.map(|coefficient| coefficient / norm)
    }

    /// The sum over the data of the product of two polynomials, weighted by inverse variance.
    fn inner_product(&self, first: &Polynomial, second: &Polynomial) -> f64 {
        let term = |datum: &Datum| {
            let first = self.evaluate(first, datum.temperature);
            let second = self.evaluate(second, datum.temperature);
            first * second / datum.error.powi(2)
        };
        self.data.iter().map(term).sum()
    }

    fn evaluate(&self, [constant, linear, quadratic]: &Polynomial, temperature: f64) -> f64 {
        let x = temperature - self.centre;
        constant + (linear + quadratic * x) * x
    }

    /// How far from the centre the farthest datum lies.
    pub fn span(&self) -> f64 {
        self.data
            .iter()
            .map(|datum| (datum.temperature - self.centre).abs())
            .fold(0.0, f64::max)
    }

    pub fn value(&self, temperature: f64) -> Fitted {
        self.apply(|polynomial| self.evaluate(polynomial, temperature))
    }

    pub fn slope(&self, temperature: f64) -> Fitted {
        let x = temperature - self.centre;
        self.apply(|[_, linear, quadratic]| linear + 2.0 * quadratic * x)
    }

    /// Applies a linear functional to the fitted polynomial.
    fn apply(&self, functional: impl Fn(&Polynomial) -> f64) -> Fitted {
        let weight = |datum: &Datum| {
            let terms = self.basis.iter().map(|polynomial| {
                functional(polynomial) * self.evaluate(polynomial, datum.temperature)
            });
            terms.sum::<f64>() / datum.error.powi(2)
        };
        let values = self.data.iter().map(|datum| weight(datum) * datum.value);
        let errors = self
            .data
            .iter()
            .map(|datum| (weight(datum) * datum.error).abs());
        Fitted {
            value: values.sum(),
            error: match self.errors {
                Errors::Independent => errors.fold(0.0, libm::hypot),
                Errors::Correlated => errors.sum(),
            },
        }
    }
}
