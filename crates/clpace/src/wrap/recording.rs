//! What the hook left behind. The program may have died at any moment, so a record may lack what it names.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use clpace_base::error::Result;
use clpace_base::files::unreadable;
use clpace_hook::cache::Origin;
use clpace_hook::format::{self, Fields, ROW_WORDS, SPAN_WORDS, Sizes, header};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Default)]
pub struct Recording {
    pub command: Vec<String>,
    pub exit_code: i32,
    pub seconds: f64,
    /// Since 1970, as the spans are.
    pub started_ns: u64,
    pub folder: PathBuf,
    pub hooked: bool,
    /// The drivers that the hook could not enter.
    pub unhooked: Vec<String>,
    /// The header first.
    pub rows: Vec<[u64; ROW_WORDS]>,
    pub activities: IndexMap<usize, Activity>,
    pub spans: Vec<[u64; SPAN_WORDS]>,
    pub captures: Vec<Capture>,
    /// The captures and arguments whose contents are whole.
    pub saved: HashSet<(u64, usize)>,
    /// The captures for whose contents there was no room.
    pub unwritten: HashSet<u64>,
    /// For each row of a shape, the row with its arguments' extremes.
    pub extremes: HashMap<usize, usize>,
    /// Some launches of each shape, by its row and in their order.
    pub samples: HashMap<usize, Vec<Sample>>,
    /// Each build from source that succeeded, in `boost`.
    pub built: Vec<RecordedProgram>,
    /// The sources whose binaries the program asked for, as it does to cache them itself.
    pub exported: HashSet<Vec<u8>>,
    pub(super) programs: HashMap<u64, Arc<RecordedProgram>>,
}

/// Bytes, since the hook compares them exactly.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RecordedProgram {
    pub device: String,
    pub source: Vec<u8>,
    pub options: Vec<u8>,
    /// The working directory.
    pub folder: Vec<u8>,
}

impl RecordedProgram {
    pub fn origin(&self) -> Origin {
        Origin { source: self.source.clone(), options: self.options.clone() }
    }
}

/// What a row counts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Activity {
    Kernel(Launched),
    Other(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Launched {
    pub program: Arc<RecordedProgram>,
    pub name: String,
    pub sizes: Sizes,
}

impl Launched {
    pub fn global(&self) -> Vec<u64> {
        self.sizes.global[..self.sizes.axes].iter().map(|&size| size as u64).collect()
    }

    pub fn has_whole_groups(&self) -> bool {
        let Sizes { global, local, .. } = self.sizes;
        (0..3).all(|axis| local[axis] == 0 || global[axis].is_multiple_of(local[axis]))
    }

    pub fn local(&self) -> Option<Vec<u64>> {
        if self.sizes.local[0] == 0 {
            return None;
        }
        Some(self.sizes.local[..self.sizes.axes].iter().map(|&size| size as u64).collect())
    }
}

pub struct Sample {
    /// The launches of its row before it.
    pub before: u64,
    /// It had no offset, and no arguments that share memory.
    pub is_plain: bool,
    pub arguments: Vec<Argument>,
}

#[derive(Clone)]
pub struct Capture {
    pub number: u64,
    pub launched: Launched,
    pub has_offset: bool,
    /// When its program's build started, since 1970.
    pub built_ns: u64,
    /// Two arguments share memory.
    pub aliased: bool,
    /// `none`, `shared`, `large` or `overlap`.
    pub obstacle: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, PartialEq)]
pub enum Argument {
    Value(Vec<u8>),
    /// Local memory of this size, or a null buffer.
    Absent(u64),
    Buffer(u64),
    /// OpenCL's codes for its type, its channels' order and their type; and its sides.
    Image([usize; 3], [usize; 3]),
    /// Whether it is normalized, and the codes of its addressing and its filter.
    Sampler([usize; 3]),
    /// The memory of this earlier argument.
    Same(usize),
    Unset,
}

impl Recording {
    pub fn read(mut self) -> Result<Self> {
        let [log, counters] = [format::LOG, format::COUNTERS].map(|name| self.folder.join(name));
        let text = std::fs::read_to_string(&log).map_err(unreadable(&log))?;
        format::records(&text).for_each(|(kind, fields)| _ = self.take(kind, fields));
        self.read_counters(File::open(&counters)).map_err(unreadable(&counters))?;
        self.activities.retain(|row, _| *row < self.rows.len());
        Ok(self)
    }

    fn read_counters(&mut self, file: io::Result<File>) -> io::Result<()> {
        let mut file = file?;
        let mut words = |first: usize, count: usize| {
            let mut words = vec![0u64; count];
            file.seek(SeekFrom::Start((first * size_of::<u64>()) as u64))?;
            file.read_exact(bytemuck::cast_slice_mut(&mut words)).map(|()| words)
        };
        let head = words(0, ROW_WORDS)?;
        let (rows, spans) = (
            (head[header::ROWS] as usize).min(format::ROWS - 1) + 1,
            (head[header::SPANS] as usize).min(format::SPANS),
        );
        self.rows = words(0, rows * ROW_WORDS)?.as_chunks().0.into();
        self.spans = words(format::ROWS * ROW_WORDS, spans * SPAN_WORDS)?.as_chunks().0.into();
        Ok(())
    }

    fn take(&mut self, kind: &str, mut fields: Fields) -> Option<()> {
        match kind {
            "hooked" => {
                self.hooked = true;
                // A layer stands in front of every driver.
                if fields.field::<String>()? == "layer" {
                    self.unhooked.clear();
                }
            }
            "unhooked" => self.unhooked.push(fields.text()?),
            "program" => {
                self.programs.insert(fields.field()?, program(&mut fields)?.into());
            }
            "built" => self.built.push(program(&mut fields)?),
            "exported" => _ = self.exported.insert(fields.bytes()?),
            "extremes" => {
                let row = fields.field()?;
                self.extremes.insert(fields.field()?, row);
            }
            "sample" => {
                let (row, before, is_plain) = (fields.field()?, fields.field()?, fields.field()?);
                let arguments = std::iter::from_fn(|| argument(&mut fields)).collect();
                self.samples.entry(row).or_default().push(Sample { before, is_plain, arguments });
            }
            "kernel" => {
                let (row, program) = (fields.field()?, self.programs.get(&fields.field()?)?.clone());
                self.activities.insert(
                    row,
                    Activity::Kernel(Launched { program, name: fields.text()?, sizes: fields.sizes()? }),
                );
            }
            "other" => _ = self.activities.insert(fields.field()?, Activity::Other(fields.field()?)),
            "saved" => _ = self.saved.insert((fields.field()?, fields.field()?)),
            "unwritten" => _ = self.unwritten.insert(fields.field()?),
            "capture" => {
                let number = fields.field()?;
                let Activity::Kernel(launched) = self.activities.get(&fields.field::<usize>()?)?.clone()
                else {
                    return None;
                };
                let (has_offset, built_ns, aliased, obstacle) =
                    (fields.triple()? != [0; 3], fields.field()?, fields.field()?, fields.field()?);
                let arguments = std::iter::from_fn(|| argument(&mut fields)).collect();
                self.captures.push(Capture {
                    number,
                    launched,
                    has_offset,
                    built_ns,
                    aliased,
                    obstacle,
                    arguments,
                });
            }
            _ => {}
        }
        Some(())
    }
}

fn program(fields: &mut Fields) -> Option<RecordedProgram> {
    Some(RecordedProgram {
        device: fields.text()?,
        source: fields.bytes()?,
        options: fields.bytes()?,
        folder: fields.bytes()?,
    })
}

fn argument(fields: &mut Fields) -> Option<Argument> {
    Some(match fields.field::<String>()?.as_str() {
        "value" => Argument::Value(fields.bytes()?),
        "absent" => Argument::Absent(fields.field()?),
        "buffer" => Argument::Buffer(fields.field()?),
        "image" => Argument::Image(fields.triple()?, fields.triple()?),
        "sampler" => Argument::Sampler(fields.triple()?),
        "same" => Argument::Same(fields.field()?),
        _ => Argument::Unset,
    })
}
