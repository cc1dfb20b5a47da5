//! Quadratic models and their search.
