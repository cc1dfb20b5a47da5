//! Reads NumPy arrays of any real dtype and either memory order, from .npy and .npz files.

use crate::{Error, Result, memory};
use npyz::{DType, Order, TypeChar};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

const READ_BUFFER_BYTES: usize = 1 << 16;
/// An unpacked array and the numbers made of it take up to about this many times its size.
const MEMORY_PER_UNPACKED_BYTE: u128 = 16;

/// An array whose header has been read, and whose elements have not.
pub(crate) struct NpyFile<'a> {
    path: &'a Path,
    file: npyz::NpyFile<Box<dyn Read>>,
}

impl<'a> NpyFile<'a> {
    /// Opens an .npy file.
    pub fn open(path: &'a Path) -> Result<Self> {
        let unreadable = |cause| Error::unreadable(path, cause);
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        let reader = BufReader::with_capacity(READ_BUFFER_BYTES, file);
        Self::new(path, Box::new(reader), size)
    }

    /// Opens the array of this name, in upper or lower case, in an .npz file.
    pub fn in_archive(path: &'a Path, name: &str) -> Result<Self> {
        let unreadable = |cause: io::Error| {
            let cause = format!("cannot be read as .npz with an array '{name}': {cause}");
            Error::in_file(path, cause)
        };
        let file = File::open(path).map_err(unreadable)?;
        let mut archive = zip::ZipArchive::new(file).map_err(|cause| unreadable(cause.into()))?;
        let index = [name.to_uppercase(), name.to_lowercase()]
            .iter()
            .find_map(|name| archive.index_for_name(&format!("{name}.npy")))
            .ok_or_else(|| unreadable(io::ErrorKind::NotFound.into()))?;
        let entry = archive
            .by_index(index)
            .map_err(|cause| unreadable(cause.into()))?;

        let size = entry.size();
        memory::ensure_fits(MEMORY_PER_UNPACKED_BYTE * u128::from(size), "the arrays")?;
        let mut bytes = Vec::new();
        entry
            .take(size)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        Self::new(path, Box::new(io::Cursor::new(bytes)), size)
    }

    /// Reads the header, and checks that `size` bytes are enough for what it claims.
    fn new(path: &'a Path, reader: Box<dyn Read>, size: u64) -> Result<Self> {
        let file = npyz::NpyFile::new(reader)
            .map_err(|cause| Error::in_file(path, format!("cannot be read as .npy: {cause}")))?;
        let shape = file.shape();
        let element_bytes = file.dtype().num_bytes().unwrap_or(1) as u64;
        let claimed_bytes = shape
            .iter()
            .try_fold(element_bytes, |bytes, &side| bytes.checked_mul(side));
        if claimed_bytes.is_none_or(|bytes| bytes > size) {
            return Err(Error::in_file(
                path,
                format!("is too short for its shape, {shape:?}"),
            ));
        }
        Ok(Self { path, file })
    }

    pub fn shape(&self) -> Vec<usize> {
        self.file
            .shape()
            .iter()
            .map(|&side| side as usize)
            .collect()
    }

    /// Calls `visitor` with the indices and value of every element, in the order of the file.
    pub fn visit(self, visitor: impl FnMut(&[usize], f64) -> Result<()>) -> Result<()> {
        let dtype = self.file.dtype();
        let DType::Plain(plain) = &dtype else {
            return Err(unsupported(self.path, &dtype));
        };
        match (plain.type_char(), plain.size_field()) {
            (TypeChar::Bool, _) => self.visit_as::<bool>(f64::from, visitor),
            (TypeChar::Int, 1) => self.visit_as::<i8>(f64::from, visitor),
            (TypeChar::Int, 2) => self.visit_as::<i16>(f64::from, visitor),
            (TypeChar::Int, 4) => self.visit_as::<i32>(f64::from, visitor),
            (TypeChar::Int, _) => self.visit_as::<i64>(|value| value as f64, visitor),
            (TypeChar::Uint, 1) => self.visit_as::<u8>(f64::from, visitor),
            (TypeChar::Uint, 2) => self.visit_as::<u16>(f64::from, visitor),
            (TypeChar::Uint, 4) => self.visit_as::<u32>(f64::from, visitor),
            (TypeChar::Uint, _) => self.visit_as::<u64>(|value| value as f64, visitor),
            (TypeChar::Float, 4) => self.visit_as::<f32>(f64::from, visitor),
            (TypeChar::Float, 8) => self.visit_as::<f64>(|value| value, visitor),
            _ => Err(unsupported(self.path, &dtype)),
        }
    }

    /// Does the work of [`Self::visit`] for a file whose elements are of type `T`.
    fn visit_as<T: npyz::Deserialize>(
        self,
        to_f64: impl Fn(T) -> f64,
        mut visitor: impl FnMut(&[usize], f64) -> Result<()>,
    ) -> Result<()> {
        let path = self.path;
        let dtype = self.file.dtype();
        let mut position = Position::first(self.shape(), self.file.order());
        let elements = self
            .file
            .data::<T>()
            .map_err(|_| unsupported(path, &dtype))?;
        for element in elements {
            let element =
                element.map_err(|cause| Error::in_file(path, format!("is damaged: {cause}")))?;
            visitor(&position.indices, to_f64(element))?;
            position.advance();
        }
        Ok(())
    }
}

fn unsupported(path: &Path, dtype: &DType) -> Error {
    let cause = format!("holds {}; save it as float64 or integers", dtype.descr());
    Error::in_file(path, cause)
}

/// The indices of an element, which step through an array in the order of its file.
struct Position {
    indices: Vec<usize>,
    shape: Vec<usize>,
    /// The axes, from the one whose index changes fastest to the slowest.
    axes: Vec<usize>,
}

impl Position {
    fn first(shape: Vec<usize>, order: Order) -> Self {
        let axes = match order {
            Order::C => (0..shape.len()).rev().collect(),
            Order::Fortran => (0..shape.len()).collect(),
        };
        Self {
            indices: vec![0; shape.len()],
            shape,
            axes,
        }
    }

    #[inline]
    fn advance(&mut self) {
        for &axis in &self.axes {
            self.indices[axis] += 1;
            if self.indices[axis] < self.shape[axis] {
                return;
            }
            self.indices[axis] = 0;
        }
    }
}
