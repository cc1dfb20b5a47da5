//! Arrays of words that start on a cache line, and that threads can write in interleaved parts.

use std::marker::PhantomData;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u32; 16]);

pub(crate) struct Words(Vec<CacheLine>);

impl Words {
    pub fn zeroed(words: usize) -> Self {
        Self(vec![CacheLine([0; 16]); words.div_ceil(16)])
    }

    pub fn as_slice(&self) -> &[u32] {
        bytemuck::cast_slice(&self.0)
    }

    pub fn as_mut_slice(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    pub fn share(&mut self) -> SharedWords<'_> {
        let words = self.as_mut_slice();
        SharedWords {
            start: words.as_mut_ptr(),
            len: words.len(),
            borrow: PhantomData,
        }
    }
}

/// A thread's part of a tile is a piece of each of its rows, which `split_at_mut` cannot express.
#[derive(Clone, Copy)]
pub(crate) struct SharedWords<'a> {
    start: *mut u32,
    len: usize,
    borrow: PhantomData<&'a mut [u32]>,
}

// SAFETY: the words are reached only through `read` and `slice`, whose callers keep threads apart.
unsafe impl Sync for SharedWords<'_> {}

impl SharedWords<'_> {
    /// # Safety
    ///
    /// Nothing may write the words while the slice is alive.
    pub unsafe fn read(&self) -> &[u32] {
        // SAFETY: the array is exclusively borrowed, and the caller rules out writes.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    /// # Safety
    ///
    /// No other slice that overlaps this one may be alive.
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "the caller guarantees exclusive use")]
    pub unsafe fn slice(&self, at: usize, len: usize) -> &mut [u32] {
        assert!(len <= self.len && at <= self.len - len);
        // SAFETY: the range is inside the exclusively borrowed array, and the caller's alone.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(at), len) }
    }
}
