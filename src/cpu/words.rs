//! Arrays of words that start on a cache line, and that threads can write in interleaved parts.

use bytemuck::{Pod, Zeroable};
use std::marker::PhantomData;

/// A cache line has 64 bytes.
const WORDS_PER_LINE: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u32; WORDS_PER_LINE]);

/// An array of words that fills whole cache lines.
#[derive(Default)]
pub(crate) struct Words {
    lines: Vec<CacheLine>,
}

impl Words {
    /// Allocates at least this many words. The length is rounded up to whole cache lines.
    pub fn zeroed(words: usize) -> Self {
        let mut array = Self::default();
        array.resize(words);
        array
    }

    /// Changes the length to this many words, rounded up to whole cache lines. New words are 0.
    pub fn resize(&mut self, words: usize) {
        let line_count = words.div_ceil(WORDS_PER_LINE);
        self.lines
            .resize(line_count, CacheLine([0; WORDS_PER_LINE]));
    }

    pub fn as_slice(&self) -> &[u32] {
        bytemuck::cast_slice(&self.lines)
    }

    pub fn as_mut_slice(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    /// Lends the words to several threads at once.
    pub fn share(&mut self) -> SharedWords<'_> {
        let words = self.as_mut_slice();
        SharedWords {
            start: words.as_mut_ptr(),
            len: words.len(),
            borrow: PhantomData,
        }
    }
}

/// Words that several threads write, each in parts of its own.
///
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
    /// Borrows all the words for reading.
    ///
    /// # Safety
    ///
    /// Nothing may write the words while the slice is alive.
    pub unsafe fn read(&self) -> &[u32] {
        // SAFETY: the array is exclusively borrowed, and the caller rules out writes.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    /// Borrows `len` words from index `at` for writing.
    ///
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
