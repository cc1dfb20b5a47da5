//! Describes a compute shader as plain data, which needs no device.

/// How a kernel sees one buffer of bind group 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binding {
    /// A whole uniform buffer.
    Uniform,
    /// One record of this many bytes in a uniform buffer, picked for each dispatch by a dynamic
    /// offset.
    Step(u64),
    /// A storage buffer that the kernel only reads.
    Read,
    /// A storage buffer that the kernel reads and writes.
    Write,
}

/// One variant of a compute shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// The entry point.
    pub name: &'static str,
    /// The names and values of its `override` constants.
    pub constants: Vec<(&'static str, u32)>,
    /// The WGSL files that make up the module, in order.
    pub(crate) sources: &'static [&'static str],
    /// WGSL that was written at run time. It is appended to the sources.
    pub(crate) generated: String,
    /// The buffers, in the order of their `@binding` numbers.
    pub(crate) bindings: &'static [Binding],
}

impl Kernel {
    /// The whole WGSL module.
    pub fn source(&self) -> String {
        self.sources.concat() + &self.generated
    }
}
