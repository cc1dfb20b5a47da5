//! A data set, streamed to its file as it is drawn.
//!
//! An .npz holds `temperatures` and `configurations`. An .npy holds the configurations, and the
//! temperatures have a file of their own beside it. A data set that is not finished leaves no file.

use crate::Result;
use crate::files::output::{Destination, Draft, write_npy_header};
use crate::files::paths::Paths;
use crate::lattice::scan::{Event, Layout};
use std::io::{self, Write};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

pub(super) const FORMATS: &[&str] = &["npz", "npy"];

pub(super) struct DatasetFile {
    destination: Destination,
    /// It is open from the beginning of the drawing to its end.
    stream: Option<Stream>,
}

enum Stream {
    Archive(Box<ZipWriter<Draft>>),
    /// The layout is kept for the file of temperatures.
    Array {
        draft: Box<Draft>,
        layout: Layout,
    },
}

impl DatasetFile {
    pub fn new(destination: Destination, paths: &mut Paths) -> Self {
        let file = Self {
            destination,
            stream: None,
        };
        if !file.is_archive() {
            paths.claim(&file.labels_destination());
        }
        file
    }

    fn is_archive(&self) -> bool {
        self.destination.format == "npz"
    }

    fn labels_destination(&self) -> Destination {
        self.destination.numbered("temperatures")
    }

    pub fn observe(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Begin(layout) => self.begin(layout),
            Event::Row(spins) => self.append(spins),
            Event::End => self.finish(),
        }
    }

    fn begin(&mut self, layout: &Layout) -> Result<()> {
        let draft = self.destination.draft();
        let stream = if self.is_archive() {
            begin_archive(draft, layout)
        } else {
            begin_array(draft, layout)
        };
        self.stream = Some(stream.map_err(|cause| self.destination.failed(cause))?);
        Ok(())
    }

    fn append(&mut self, spins: &[i8]) -> Result<()> {
        let bytes = bytemuck::cast_slice(spins);
        match &mut self.stream {
            Some(Stream::Archive(archive)) => archive
                .write_all(bytes)
                .map_err(|cause| self.destination.failed(cause)),
            Some(Stream::Array { draft, .. }) => {
                draft.append(bytes);
                Ok(())
            }
            None => Ok(()),
        }
    }

    fn finish(&mut self) -> Result<()> {
        match self.stream.take() {
            Some(Stream::Archive(archive)) => {
                let draft = archive
                    .finish()
                    .map_err(|cause| self.destination.failed(cause.into()))?;
                draft.finish();
            }
            Some(Stream::Array { draft, layout }) => {
                self.labels_destination()
                    .write(|out| write_labels(out, &layout))?;
                draft.finish();
            }
            None => {}
        }
        Ok(())
    }
}

fn begin_archive(draft: Draft, layout: &Layout) -> io::Result<Stream> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .large_file(true);
    let mut archive = Box::new(ZipWriter::new(draft));
    archive.start_file("temperatures.npy", options)?;
    write_labels(&mut archive, layout)?;
    archive.start_file("configurations.npy", options)?;
    write_configurations_header(&mut archive, layout)?;
    Ok(Stream::Archive(archive))
}

fn begin_array(mut draft: Draft, layout: &Layout) -> io::Result<Stream> {
    write_configurations_header(&mut draft, layout)?;
    Ok(Stream::Array {
        draft: Box::new(draft),
        layout: layout.clone(),
    })
}

/// Writes an .npy array of the temperature of each configuration.
fn write_labels(out: &mut dyn Write, layout: &Layout) -> io::Result<()> {
    write_npy_header::<f64>(out, &[layout.shape[0] as u64])?;
    for temperature in layout.labels() {
        out.write_all(&temperature.to_ne_bytes())?;
    }
    Ok(())
}

fn write_configurations_header(out: &mut dyn Write, layout: &Layout) -> io::Result<()> {
    let shape: Vec<u64> = layout.shape.iter().map(|&side| side as u64).collect();
    write_npy_header::<i8>(out, &shape)
}
