//! Queues dispatches in submissions short enough for a GPU's watchdog.

use super::{Gpu, Pipeline};
use crate::Result;

struct Dispatch<'a> {
    pipeline: &'a Pipeline,
    buffers: &'a wgpu::BindGroup,
    offsets: Vec<u32>,
    workgroups: [u32; 2],
}

/// Each dispatch sees the writes of those before it. Nothing here waits for the device.
pub(crate) struct Submissions<'a> {
    gpu: &'a Gpu,
    pending: Vec<Dispatch<'a>>,
    work: usize,
    work_limit: usize,
}

impl<'a> Submissions<'a> {
    /// A submission ends once it holds `work_limit` of the caller's units of work.
    pub fn new(gpu: &'a Gpu, work_limit: usize) -> Self {
        Self {
            gpu,
            pending: Vec::new(),
            work: 0,
            work_limit,
        }
    }

    /// `offsets` holds a byte offset for each `Binding::Step`.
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
        self.work += work;
        if self.work >= self.work_limit {
            self.finish()
        } else {
            Ok(())
        }
    }

    /// Submits what is pending.
    pub fn finish(&mut self) -> Result<()> {
        self.work = 0;
        self.gpu.guard(|| {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for Dispatch {
                pipeline,
                buffers,
                offsets,
                workgroups,
            } in self.pending.drain(..)
            {
                pass.set_pipeline(&pipeline.pipeline);
                pass.set_bind_group(0, buffers, &offsets);
                pass.dispatch_workgroups(workgroups[0], workgroups[1], 1);
            }
            drop(pass);
            self.gpu.queue.submit([encoder.finish()]);
        })
    }
}
