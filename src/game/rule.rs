//! The two parameters of the learning rule, which simulation and exact analysis share: the noise epsilon, and the
//! exponent `c` in a content agent's chance to experiment.

use super::model::{Game, PayoffMap};
use crate::Result;
use crate::error::require_option;
use crate::text::counted;

/// The noise where none is given.
pub const DEFAULT_EPSILON: f64 = 0.01;
/// The greatest exponent `c` of the chance to experiment.
const MAX_EXPONENT: f64 = 1e6;
/// The profiles that a summary lists for each epsilon.
pub(crate) const LISTED_PROFILES: usize = 8;

pub(crate) fn is_epsilon(number: f64) -> bool {
    number > 0.0 && number < 1.0
}

pub(crate) fn check_epsilon(epsilon: f64) -> Result<()> {
    require_option!(
        is_epsilon(epsilon),
        "epsilon",
        "between 0 and 1, and {epsilon} is not"
    );
    Ok(())
}

/// The exponent that was given, or else the number of agents plus 1.
pub(crate) fn exponent(game: &Game, given: Option<f64>) -> Result<f64> {
    let agents = game.agents().len() as f64;
    let c = given.unwrap_or(agents + 1.0);
    require_option!(
        (agents..=MAX_EXPONENT).contains(&c),
        "c",
        "at least the number of agents, {agents}, and at most {MAX_EXPONENT:e}"
    );
    Ok(c)
}

/// The first line of a summary, which tells how the rule was applied.
pub(crate) fn heading(agent_count: usize, c: f64, map: PayoffMap) -> String {
    let heading = format!("{}, c = {c}", counted(agent_count as u64, "agent"));
    if map == PayoffMap::IDENTITY {
        return heading;
    }
    let scale = map.scale as f32;
    let shift = map.shift as f32;
    format!("{heading}, payoffs seen as {scale} u + {shift}")
}
