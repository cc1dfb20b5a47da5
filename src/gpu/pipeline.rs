//! Compiles a kernel for a device, and binds buffers to it.
//!
//! These are bare wgpu calls. The caller catches their faults.

use super::kernel::{Binding, Kernel};
use std::num::NonZeroU64;

/// Whether wgpu adds bounds checks, loop counters and zeroed workgroup memory to shaders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ShaderChecks {
    On,
    Off,
}

/// A compiled kernel.
#[derive(Clone)]
pub(crate) struct Pipeline {
    pub(super) handle: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    bindings: &'static [Binding],
}

impl Pipeline {
    pub(super) fn compile(device: &wgpu::Device, kernel: &Kernel, checks: ShaderChecks) -> Self {
        let label = Some(kernel.name);
        let module = shader_module(device, kernel, checks);
        let layout = bind_group_layout(device, kernel);
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let constants: Vec<_> = kernel
            .constants
            .iter()
            .map(|&(name, value)| (name, f64::from(value)))
            .collect();
        let handle = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &module,
            entry_point: Some(kernel.name),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &constants,
                zero_initialize_workgroup_memory: checks == ShaderChecks::On,
            },
            cache: None,
        });
        Self {
            handle,
            layout,
            bindings: kernel.bindings,
        }
    }

    pub(super) fn bind(&self, device: &wgpu::Device, buffers: &[&wgpu::Buffer]) -> wgpu::BindGroup {
        let entries: Vec<_> = std::iter::zip(buffers, self.bindings)
            .enumerate()
            .map(|(index, (buffer, &binding))| bind_group_entry(index, binding, buffer))
            .collect();
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout,
            entries: &entries,
        })
    }
}

fn shader_module(
    device: &wgpu::Device,
    kernel: &Kernel,
    checks: ShaderChecks,
) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor {
        label: Some(kernel.name),
        source: wgpu::ShaderSource::Wgsl(kernel.source().into()),
    };
    let checks = match checks {
        ShaderChecks::On => wgpu::ShaderRuntimeChecks::checked(),
        ShaderChecks::Off => wgpu::ShaderRuntimeChecks::unchecked(),
    };
    // SAFETY: only this crate can make a `Kernel`. Its shaders index by sizes that the host
    // derives from the same validated model as the buffers, and all their loops are bounded.
    unsafe { device.create_shader_module_trusted(descriptor, checks) }
}

/// wgpu treats equal layouts as one, so kernels with the same bindings can share bind groups.
fn bind_group_layout(device: &wgpu::Device, kernel: &Kernel) -> wgpu::BindGroupLayout {
    let entries: Vec<_> = kernel
        .bindings
        .iter()
        .enumerate()
        .map(|(index, &binding)| layout_entry(index, binding))
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some(kernel.name),
        entries: &entries,
    })
}

fn layout_entry(index: usize, binding: Binding) -> wgpu::BindGroupLayoutEntry {
    let ty = match binding {
        Binding::Uniform | Binding::Step(_) => wgpu::BufferBindingType::Uniform,
        Binding::Read => wgpu::BufferBindingType::Storage { read_only: true },
        Binding::Write => wgpu::BufferBindingType::Storage { read_only: false },
    };
    wgpu::BindGroupLayoutEntry {
        binding: index as u32,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: matches!(binding, Binding::Step(_)),
            min_binding_size: None,
        },
        count: None,
    }
}

fn bind_group_entry(
    index: usize,
    binding: Binding,
    buffer: &wgpu::Buffer,
) -> wgpu::BindGroupEntry<'_> {
    // Without a size, the binding is the whole buffer.
    let size = match binding {
        Binding::Step(bytes) => NonZeroU64::new(bytes),
        Binding::Uniform | Binding::Read | Binding::Write => None,
    };
    wgpu::BindGroupEntry {
        binding: index as u32,
        resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer,
            offset: 0,
            size,
        }),
    }
}
