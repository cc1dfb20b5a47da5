//! Every kernel translates for every graphics API, and the backends at hand pass the device check.

use heatbath::diagnostics;
use heatbath::gpu::Kernel;
use naga::back::{hlsl, msl, pipeline_constants, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

/// A valid module whose `override` constants have their values.
struct Shader {
    module: naga::Module,
    info: ModuleInfo,
}

impl Shader {
    fn new(kernel: &Kernel) -> Self {
        let source = kernel.source();
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        // Kernels may use no optional capability, such as 64-bit integers or subgroups.
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
        let info = validator.validate(&module).unwrap();

        let constants = kernel
            .constants
            .iter()
            .map(|&(name, value)| (name.into(), value.into()))
            .collect();
        let entry_point = Some((naga::ShaderStage::Compute, kernel.name));
        let (module, info) =
            pipeline_constants::process_overrides(&module, &info, entry_point, &constants).unwrap();
        Self {
            module: module.into_owned(),
            info: info.into_owned(),
        }
    }

    fn translates_to_spirv(&self) -> bool {
        let words = spv::write_vec(&self.module, &self.info, &Default::default(), None).unwrap();
        !words.is_empty()
    }

    fn translates_to_msl(&self) -> bool {
        let options = msl::Options {
            lang_version: (2, 0),
            ..Default::default()
        };
        let (_, translation) =
            msl::write_string(&self.module, &self.info, &options, &Default::default()).unwrap();
        matches!(translation.entry_point_names[..], [Ok(_)])
    }

    fn translates_to_hlsl(&self) -> bool {
        let mut text = String::new();
        let options = hlsl::Options::default();
        let pipeline_options = hlsl::PipelineOptions::default();
        let mut writer = hlsl::Writer::new(&mut text, &options, &pipeline_options);
        let reflection = writer.write(&self.module, &self.info, None).unwrap();
        matches!(reflection.entry_point_names[..], [Ok(_)])
    }
}

#[test]
fn every_kernel_translates_to_spirv_msl_and_hlsl() {
    for kernel in diagnostics::kernels() {
        let shader = Shader::new(&kernel);
        assert!(shader.translates_to_spirv(), "{kernel:?}");
        assert!(shader.translates_to_msl(), "{kernel:?}");
        assert!(shader.translates_to_hlsl(), "{kernel:?}");
    }
}

#[test]
fn the_adapter_and_every_simd_level_pass_the_device_check() {
    let checks = diagnostics::check(&Default::default())
        .unwrap()
        .results
        .checks;
    assert!(checks.len() > diagnostics::kernels().len() / 2);
    assert!(checks.iter().all(|check| check.passed), "{checks:#?}");
}
