//! Writes every kernel variant as SPIR-V, so that a GPU compiler can show its registers and machine
//! code. As in the library, wgpu's run-time checks are left out.
//!
//! `cargo run --example spirv -- FOLDER`

use anyhow::Context;
use heatbath::gpu::Kernel;
use naga::back::{pipeline_constants, spv};
use naga::valid::Validator;
use std::path::PathBuf;

fn main() -> anyhow::Result<()> {
    let argument = std::env::args_os().nth(1);
    let folder = PathBuf::from(argument.context("give a folder to write to")?);
    std::fs::create_dir_all(&folder)?;
    for kernel in heatbath::diagnostics::kernels() {
        let words = to_spirv(&kernel)?;
        let path = folder.join(file_name(&kernel));
        std::fs::write(path, bytemuck::cast_slice(&words))?;
    }
    Ok(())
}

fn to_spirv(kernel: &Kernel) -> anyhow::Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(&kernel.source())?;
    let info = Validator::new(Default::default(), Default::default()).validate(&module)?;

    let constants = kernel
        .constants
        .iter()
        .map(|&(name, value)| (name.into(), value.into()))
        .collect();
    let entry_point = (naga::ShaderStage::Compute, kernel.name);
    let (module, info) =
        pipeline_constants::process_overrides(&module, &info, Some(entry_point), &constants)?;

    let options = spv::Options {
        force_loop_bounding: false,
        emit_int_div_checks: false,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    Ok(spv::write_vec(&module, &info, &options, None)?)
}

/// Names a variant by its entry point and constants: `entry-NAME=value.spv`.
fn file_name(kernel: &Kernel) -> String {
    let variant: String = kernel
        .constants
        .iter()
        .map(|(name, value)| format!("-{name}={value}"))
        .collect();
    format!("{}{variant}.spv", kernel.name)
}
