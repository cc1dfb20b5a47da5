use heatbath::diagnostics;
use naga::back::{hlsl, msl, pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

#[test]
fn every_kernel_translates_to_spirv_msl_and_hlsl() {
    for kernel in diagnostics::kernels() {
        let source = kernel.source();
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        // No optional capability: no 64-bit integers, no subgroups.
        let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
            .validate(&module)
            .unwrap();
        let constants = kernel
            .constants
            .iter()
            .map(|&(name, value)| (name.into(), value.into()))
            .collect();
        let (module, info) = pipeline_constants::process_overrides(
            &module,
            &info,
            Some((naga::ShaderStage::Compute, kernel.name)),
            &constants,
        )
        .unwrap();

        assert!(
            !spv::write_vec(&module, &info, &Default::default(), None)
                .unwrap()
                .is_empty()
        );
        let options = msl::Options {
            lang_version: (2, 0),
            ..Default::default()
        };
        let (_, metal) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        let (mut text, options, stage) = (String::new(), Default::default(), Default::default());
        let direct = hlsl::Writer::new(&mut text, &options, &stage)
            .write(&module, &info, None)
            .unwrap();
        assert!(matches!(metal.entry_point_names[..], [Ok(_)]), "{kernel:?}");
        assert!(
            matches!(direct.entry_point_names[..], [Ok(_)]),
            "{kernel:?}"
        );
    }
}

#[test]
fn the_adapter_and_every_simd_level_pass_the_device_check() {
    let (_, checks) = diagnostics::check(&Default::default()).unwrap();
    assert!(checks.len() > diagnostics::kernels().len() / 2);
    assert!(checks.iter().all(|check| check.passed), "{checks:#?}");
}
