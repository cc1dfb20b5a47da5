//! Queues dispatches in submissions short enough for a GPU's watchdog.

use super::device::Gpu;
use super::pipeline::Pipeline;
use crate::Result;

struct Dispatch<'a> {
    pipeline: &'a Pipeline,
    buffers: &'a wgpu::BindGroup,
    offsets: Vec<u32>,
    /// The number of workgroups along x and y.
    workgroups: [u32; 2],
}

impl Dispatch<'_> {
    fn encode(&self, pass: &mut wgpu::ComputePass) {
        let [x, y] = self.workgroups;
        pass.set_pipeline(&self.pipeline.handle);
        pass.set_bind_group(0, self.buffers, &self.offsets);
        pass.dispatch_workgroups(x, y, 1);
    }
}

/// Gathers dispatches, and submits them whenever they amount to enough work.
///
/// Each dispatch sees the writes of those before it. Nothing here waits for the device.
pub(crate) struct Submissions<'a> {
    gpu: &'a Gpu,
    pending: Vec<Dispatch<'a>>,
    pending_work: usize,
    work_limit: usize,
}

impl<'a> Submissions<'a> {
    /// A submission ends once it holds `work_limit` of the caller's units of work.
    pub fn new(gpu: &'a Gpu, work_limit: usize) -> Self {
        Self {
            gpu,
            pending: Vec::new(),
            pending_work: 0,
            work_limit,
        }
    }

    /// Adds a dispatch that counts as `work` units. `offsets` holds a byte offset for each of the
    /// kernel's `Binding::Step`s.
    pub fn dispatch(
        &mut self,
        pipeline: &'a Pipeline,
        buffers: &'a wgpu::BindGroup,
        offsets: &[u32],
        workgroups: [u32; 2],
        work: usize,
    ) -> Result<()> {
        self.pending.push(Dispatch {
            pipeline,
            buffers,
            offsets: offsets.into(),
            workgroups,
        });
        self.pending_work += work;
        if self.pending_work >= self.work_limit {
            self.submit()?;
        }
        Ok(())
    }

    /// Submits what is pending.
    pub fn submit(&mut self) -> Result<()> {
        self.pending_work = 0;
        self.gpu.guard(|| {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for dispatch in self.pending.drain(..) {
                dispatch.encode(&mut pass);
            }
            drop(pass);
            self.gpu.queue.submit([encoder.finish()]);
        })
    }
}
