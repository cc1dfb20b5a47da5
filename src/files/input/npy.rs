//! NumPy arrays of any real dtype and either memory order.

use crate::{Error, Result};
use npyz::{DType, NpyFile, Order, TypeChar};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

pub(crate) struct Array<'a> {
    path: &'a Path,
    file: NpyFile<Box<dyn Read>>,
}

impl<'a> Array<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let unreadable = |cause| Error::unreadable(path, cause);
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        Self::new(
            path,
            Box::new(BufReader::with_capacity(1 << 16, file)),
            size,
        )
    }

    /// The array of this name, in either case, in an .npz file.
    pub fn in_archive(path: &'a Path, name: &str) -> Result<Self> {
        let unreadable = |cause: io::Error| {
            Error::in_file(
                path,
                format!("cannot be read as .npz with an array '{name}': {cause}"),
            )
        };
        let mut archive = File::open(path)
            .and_then(|file| Ok(zip::ZipArchive::new(file)?))
            .map_err(unreadable)?;
        let names = [name.to_uppercase(), name.to_lowercase()].map(|name| name + ".npy");
        let index = names
            .iter()
            .find_map(|name| archive.index_for_name(name))
            .ok_or_else(|| unreadable(io::ErrorKind::NotFound.into()))?;
        let entry = archive
            .by_index(index)
            .map_err(|cause| unreadable(cause.into()))?;
        let (size, mut bytes) = (entry.size(), Vec::new());
        crate::memory::reserve(16 * u128::from(size), "the arrays")?;
        entry
            .take(size)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        Self::new(path, Box::new(io::Cursor::new(bytes)), size)
    }

    /// Reads the header, and checks that `size` bytes are enough for what it claims.
    fn new(path: &'a Path, bytes: Box<dyn Read>, size: u64) -> Result<Self> {
        let file = NpyFile::new(bytes)
            .map_err(|cause| Error::in_file(path, format!("cannot be read as .npy: {cause}")))?;
        let item = file.dtype().num_bytes().unwrap_or(1) as u64;
        if file
            .shape()
            .iter()
            .try_fold(item, |bytes, &side| bytes.checked_mul(side))
            .is_none_or(|bytes| bytes > size)
        {
            return Err(Error::in_file(
                path,
                format!("is too short for its shape, {:?}", file.shape()),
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

    /// Visits every element with its indices, in the order of the file.
    pub fn for_each(self, mut visit: impl FnMut(&[usize], f64) -> Result<()>) -> Result<()> {
        let (path, shape, dtype) = (self.path, self.shape(), self.file.dtype());
        let mut axes: Vec<_> = (0..shape.len()).collect();
        if self.file.order() == Order::C {
            axes.reverse();
        }
        let mut index = vec![0; shape.len()];
        let mut step = |value: io::Result<f64>| {
            visit(
                &index,
                value.map_err(|cause| Error::in_file(path, format!("is damaged: {cause}")))?,
            )?;
            for &axis in &axes {
                index[axis] += 1;
                if index[axis] < shape[axis] {
                    break;
                }
                index[axis] = 0;
            }
            Ok(())
        };
        let unreal = || {
            Error::in_file(
                path,
                format!("holds {}; save it as float64 or integers", dtype.descr()),
            )
        };
        macro_rules! read {
            ($item:ty $(as $via:ty)?) => {
                self.file.data::<$item>().map_err(|_| unreal())?.try_for_each(|item| step(item.map(|x| x $(as $via)? as f64)))
            };
        }
        let DType::Plain(plain) = &dtype else {
            return Err(unreal());
        };
        match (plain.type_char(), plain.size_field()) {
            (TypeChar::Bool, _) => read!(bool as u8),
            (TypeChar::Int, 1) => read!(i8),
            (TypeChar::Int, 2) => read!(i16),
            (TypeChar::Int, 4) => read!(i32),
            (TypeChar::Int, _) => read!(i64),
            (TypeChar::Uint, 1) => read!(u8),
            (TypeChar::Uint, 2) => read!(u16),
            (TypeChar::Uint, 4) => read!(u32),
            (TypeChar::Uint, _) => read!(u64),
            (_, 4) => read!(f32),
            _ => read!(f64),
        }
    }
}
