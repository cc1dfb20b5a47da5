//! Runs a program on a GPU in f32, with a thread for each chain.

mod shader;
mod wgsl;

pub(crate) use shader::Shader;
