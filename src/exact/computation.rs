//! Long computations that proceed in bounded steps, so that a caller can stop between two of them
//! or show how far they have come.

use crate::Result;

/// Where a computation stands after a step.
pub(crate) enum Status<T> {
    Unfinished {
        /// A rough measure of the work done, which rises from 0 to 1.
        #[expect(dead_code, reason = "no caller shows progress")]
        fraction: f64,
    },
    Done(T),
}

pub(crate) trait Computation {
    type Output;

    /// Does one piece of work on the current pool of threads: some tens of milliseconds, where the
    /// algorithm allows. The result does not depend on the number of threads.
    fn step(&mut self) -> Result<Status<Self::Output>>;

    /// Takes all the remaining steps.
    fn complete(&mut self) -> Result<Self::Output> {
        loop {
            if let Status::Done(output) = self.step()? {
                return Ok(output);
            }
        }
    }
}
