//! Compiles kernels and binds their buffers.

use super::Gpu;
use crate::Result;
use std::num::NonZeroU64;
use std::sync::PoisonError;

/// How a kernel sees one buffer of bind group 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binding {
    Uniform,
    /// One record of this many bytes in a uniform buffer, chosen anew for each dispatch.
    Step(u64),
    Read,
    Write,
}

/// One variant of a compute shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// The entry point.
    pub name: &'static str,
    /// The values of its `override` constants.
    pub constants: Vec<(&'static str, u32)>,
    pub(crate) sources: &'static [&'static str],
    /// Follows the sources.
    pub(crate) generated: String,
    pub(crate) bindings: &'static [Binding],
}

impl Kernel {
    /// The whole WGSL module.
    pub fn source(&self) -> String {
        self.sources.concat() + &self.generated
    }
}

#[derive(Clone)]
pub(crate) struct Pipeline {
    pub(super) pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    bindings: &'static [Binding],
}

impl Gpu {
    /// Workgroups in one dimension of a dispatch, on every API.
    pub const MAX_GROUPS: usize = 65_535;

    /// Compiles the kernel, or finds it compiled.
    pub fn pipeline(&self, kernel: &Kernel) -> Result<Pipeline> {
        let mut pipelines = self
            .pipelines
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if !pipelines.contains_key(kernel) {
            pipelines.insert(kernel.clone(), self.guard(|| self.compile(kernel))?);
        }
        Ok(pipelines[kernel].clone())
    }

    fn compile(&self, kernel: &Kernel) -> Pipeline {
        let label = Some(kernel.name);
        let module = wgpu::ShaderModuleDescriptor {
            label,
            source: wgpu::ShaderSource::Wgsl(kernel.source().into()),
        };
        let checks = match self.shader_checks {
            true => wgpu::ShaderRuntimeChecks::checked(),
            false => wgpu::ShaderRuntimeChecks::unchecked(),
        };
        // SAFETY: only this crate can make a `Kernel`. Its shaders index by sizes that the host
        // derives from the same validated model as the buffers, and all their loops are bounded.
        let module = unsafe { self.device.create_shader_module_trusted(module, checks) };
        let entries: Vec<_> = (0..)
            .zip(kernel.bindings)
            .map(|(index, &binding)| layout_entry(index, binding))
            .collect();
        // wgpu treats equal layouts as one, so kernels with the same bindings can share bind groups.
        let layout = self
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label,
                entries: &entries,
            });
        let constants: Vec<_> = kernel
            .constants
            .iter()
            .map(|&(name, value)| (name, f64::from(value)))
            .collect();
        let pipeline = self
            .device
            .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&self.device.create_pipeline_layout(
                    &wgpu::PipelineLayoutDescriptor {
                        label,
                        bind_group_layouts: &[Some(&layout)],
                        immediate_size: 0,
                    },
                )),
                module: &module,
                entry_point: Some(kernel.name),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    zero_initialize_workgroup_memory: self.shader_checks,
                },
                cache: None,
            });
        Pipeline {
            pipeline,
            layout,
            bindings: kernel.bindings,
        }
    }

    /// Binds one buffer for each of the pipeline's bindings, in order.
    pub fn bind(&self, pipeline: &Pipeline, buffers: &[&wgpu::Buffer]) -> Result<wgpu::BindGroup> {
        let entries: Vec<_> = (0..)
            .zip(buffers.iter().zip(pipeline.bindings))
            .map(|(index, (buffer, binding))| {
                let size = if let Binding::Step(bytes) = *binding {
                    NonZeroU64::new(bytes)
                } else {
                    None
                };
                let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer,
                    offset: 0,
                    size,
                });
                wgpu::BindGroupEntry {
                    binding: index,
                    resource,
                }
            })
            .collect();
        let descriptor = wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.layout,
            entries: &entries,
        };
        self.guard(|| self.device.create_bind_group(&descriptor))
    }
}

fn layout_entry(index: u32, binding: Binding) -> wgpu::BindGroupLayoutEntry {
    let ty = match binding {
        Binding::Uniform | Binding::Step(_) => wgpu::BufferBindingType::Uniform,
        Binding::Read => wgpu::BufferBindingType::Storage { read_only: true },
        Binding::Write => wgpu::BufferBindingType::Storage { read_only: false },
    };
    let has_dynamic_offset = matches!(binding, Binding::Step(_));
    wgpu::BindGroupLayoutEntry {
        binding: index,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset,
            min_binding_size: None,
        },
        count: None,
    }
}
