//! Writes every kernel variant as SPIR-V, without wgpu's run-time checks, as the library compiles it.
//! A GPU compiler can then show registers and machine code.
//!
//! `cargo run --example spirv -- FOLDER`

use anyhow::Context;
use naga::back::{pipeline_constants, spv};
use naga::valid::Validator;
use std::path::PathBuf;

fn main() -> anyhow::Result<()> {
    let folder = PathBuf::from(
        std::env::args_os()
            .nth(1)
            .context("give a folder to write to")?,
    );
    std::fs::create_dir_all(&folder)?;
    let options = spv::Options {
        force_loop_bounding: false,
        emit_int_div_checks: false,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    for kernel in heatbath::diagnostics::kernels() {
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
        let variant: String = kernel
            .constants
            .iter()
            .map(|(name, value)| format!("-{name}={value}"))
            .collect();
        let words = spv::write_vec(&module, &info, &options, None)?;
        std::fs::write(
            folder.join(format!("{}{variant}.spv", kernel.name)),
            bytemuck::cast_slice(&words),
        )?;
    }
    Ok(())
}
