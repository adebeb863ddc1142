//! A captured launch as an ordinary job.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use clpace_base::error::{Place, suggest};
use clpace_base::files::folder_of;
use clpace_device::Device;
use clpace_hook::format::contents_name;
use clpace_job::Macros;
use clpace_job::data::{DUMP_EXTENSION, DataFile};
use clpace_job::description::{
    self, ArgumentTable, JobDescription, LaunchDescription, List, Setting, StepDescription, Text,
};
use clpace_source::kernel::{KernelInfo, POCL_PREFIX, Parameter, ParameterKind};
use clpace_source::text::{INCLUDE_OPTION, Source, SourceFile, option_for_folder};
use clpace_source::type_probe::TypeProbe;
use clpace_source::types::Layout;
use clpace_space::expr::Value;
use regex_lite::{Captures, Regex};

use super::recording::{Argument, Capture, Launched, RecordedProgram, Recording};
use super::{CaptureOptions, summary};
use crate::prepared::inspect;
use crate::worker::{ManagedWorker, ProgramSource};
use crate::{CheckError, Error, Options, Result, devices, scratch};

const JOB: &str = "job.toml";
const SOURCE: &str = "kernel.cl";
const NO_SOURCE: &str = "has no source: it was linked, or comes from a binary that clpace does not know. If the program \
    caches binaries, usually under ~/.cache, move that cache away once";

/// `why` follows "it".
pub fn cannot<T>(why: impl std::fmt::Display) -> Result<T> {
    Err(CheckError::LeftAlone { reason: why.to_string() }.into())
}

/// Why a captured launch did not become a job.
pub enum NotKept {
    /// The disk is at fault, and neither the program nor its launch.
    Unwritten(String),
    Failed(Error),
}

impl<Cause: Into<Error>> From<Cause> for NotKept {
    fn from(cause: Cause) -> Self {
        Self::Failed(cause.into())
    }
}

type Kept<T> = std::result::Result<T, NotKept>;

fn unwritten(path: &Path, cause: io::Error) -> NotKept {
    NotKept::Unwritten(format!("{} could not be written: {cause}", path.display()))
}

fn save(path: &Path, contents: &mut dyn Read) -> Kept<()> {
    let copied = scratch::private_file(path).and_then(|mut file| io::copy(contents, &mut file));
    copied.map(drop).map_err(|cause| unwritten(path, cause))
}

/// A job refuses a `.bin` file that looks like text.
fn renamed_if_like_text(folder: &Path, file: String, layout: Option<&Layout>) -> Kept<String> {
    let path = folder.join(&file);
    if layout.is_none_or(|layout| DataFile::new(&path, Place::default()).extent(layout).is_ok()) {
        return Ok(file);
    }
    let renamed = Path::new(&file).with_extension(DUMP_EXTENSION);
    std::fs::rename(&path, folder.join(&renamed)).map_err(|cause| unwritten(&path, cause))?;
    Ok(renamed.display().to_string())
}

/// Before the program runs, since it may not be safe to run twice.
pub fn check_folder(folder: &Path) -> Result<()> {
    if folder.exists() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Place::new(folder.display())
            .error("it is already there")
            .fix("name a new folder with `--into`")
            .into());
    }
    scratch::folder_in(folder_of(folder)).map(drop)
}

/// The folder appears whole or not at all. Gives its job.
pub fn keep(recording: &Recording, wanted: &CaptureOptions, options: &Options) -> Kept<PathBuf> {
    let capture = first_capture(recording, wanted)?;
    check_written(recording, capture)?;
    let device = device_of(&capture.launched.program.device, &devices::all(options)?.0)?;
    let mut worker = ManagedWorker::new(&device, ".".as_ref(), options.limits());
    let rebuilt = RebuiltKernel::of(&capture.launched, &mut worker)?;
    rebuilt.check_headers_as_built(capture)?;
    let draft =
        scratch::folder_in(folder_of(&wanted.folder)).map_err(|it| NotKept::Unwritten(it.to_string()))?;
    let job = rebuilt.save_inputs(recording, capture, &mut worker, draft.path())?;
    let text = format!("{}\n{}", clpace_job::CAPTURE_HEADING, job.to_toml());
    save(&draft.path().join(JOB), &mut text.as_bytes())?;
    std::fs::rename(draft.path(), &wanted.folder).map_err(|cause| unwritten(&wanted.folder, cause))?;
    Ok(wanted.folder.join(JOB))
}

fn first_capture<'a>(recording: &'a Recording, wanted: &CaptureOptions) -> Result<&'a Capture> {
    let names: Vec<&str> = summary::launched(recording).iter().map(|it| it.name.as_str()).collect();
    match recording.captures.first() {
        Some(capture) => Ok(capture),
        None if names.contains(&wanted.kernel.as_str()) || names.is_empty() => {
            cannot(format!("had no launch number {}", wanted.launch))
        }
        None => cannot(format!("was never launched; {}", suggest(&wanted.kernel, names))),
    }
}

pub fn check_written(recording: &Recording, capture: &Capture) -> Kept<()> {
    if recording.unwritten.contains(&capture.number) {
        let folder = folder_of(&recording.folder).display();
        return Err(NotKept::Unwritten(format!(
            "{folder} has too little room for its data; set TMPDIR to another folder"
        )));
    }
    Ok(())
}

fn check_obstacles(capture: &Capture) -> Result<()> {
    match capture.obstacle.as_str() {
        "shared" => cannot("uses shared virtual memory"),
        "large" => cannot("has more data than `--capture-limit` leaves room for"),
        "overlap" => cannot("has arguments that overlap in memory"),
        _ if capture.has_offset => cannot("has a global offset, which a job cannot state"),
        _ => Ok(()),
    }
}

pub fn device_of(identity: &str, all: &[Device]) -> Result<Device> {
    match all.iter().find(|it| it.info.identity() == identity) {
        Some(device) => Ok(device.clone()),
        None => cannot(format!("ran on {identity}, which is a sub-device or is not installed")),
    }
}

/// With the headers that the program would find now.
pub fn source_of(program: &RecordedProgram) -> Result<Source> {
    let [text, options, folder] = [&program.source, &program.options, &program.folder]
        .map(|it| String::from_utf8_lossy(it).into_owned());
    if text.trim().is_empty() {
        return cannot(NO_SOURCE);
    }
    // The program's relative paths start where it ran.
    let include = Regex::new(INCLUDE_OPTION).map_err(|cause| Place::default().error(cause))?;
    let option = |path: &str| option_for_folder(&Path::new(&folder).join(path)).map(|it| format!(" {it}"));
    let anchored = |found: &Captures| {
        let path = match (found.get(1), found.get(2)) {
            (Some(path), _) | (None, Some(path)) => path.as_str(),
            (None, None) => "",
        };
        option(path).unwrap_or(found[0].into())
    };
    // A driver looks in the working directory first.
    let own = match option("") {
        _ if !text.contains("include") => String::new(),
        None => return cannot("ran in a folder whose path has a quotation mark, which `-I` cannot take"),
        Some(own) => own,
    };
    let options = format!("{own} {}", include.replace_all(&options, anchored).trim());
    Ok(Source::new(
        vec![SourceFile { path: Path::new(&folder).join(SOURCE), text }],
        options.trim(),
        folder.as_ref(),
    )?)
}

/// A launched kernel, built again.
pub struct RebuiltKernel {
    pub source: Source,
    pub kernel: KernelInfo,
}

impl RebuiltKernel {
    pub fn of(launched: &Launched, worker: &mut ManagedWorker) -> Result<Self> {
        let source = source_of(&launched.program)?;
        let built = inspect::build(worker, &ProgramSource::new(&source, Macros::default()))?;
        // On PoCL, a program has to ask for a kernel `dot` by the driver's name for it.
        let own = launched.name.strip_prefix(POCL_PREFIX).unwrap_or(&launched.name);
        match built.kernels.iter().find(|it| it.name == launched.name || it.name == own) {
            Some(kernel) => Ok(Self { source, kernel: kernel.clone() }),
            None => cannot("is not in its program's source"),
        }
    }

    /// A job with a header that the program has since rewritten would be another kernel.
    fn check_headers_as_built(&self, capture: &Capture) -> Result<()> {
        let since_build = UNIX_EPOCH + Duration::from_nanos(capture.built_ns)..=SystemTime::now();
        for header in self.source.all_files().skip(1) {
            if header
                .path
                .metadata()
                .and_then(|it| it.modified())
                .is_ok_and(|time| since_build.contains(&time))
            {
                return cannot(format!(
                    "has the header {}, which was written after its build",
                    header.path.display()
                ));
            }
        }
        Ok(())
    }

    /// Of each parameter that has one.
    pub fn layouts(&self, worker: &mut ManagedWorker) -> Result<Vec<Option<Layout>>> {
        let parameters = &self.kernel.parameters;
        let unknown = parameters
            .iter()
            .filter(|it| it.kind.has_layout() && Layout::builtin(&it.type_name).is_none())
            .map(|it| (it.type_name.clone(), Default::default()));
        let program = ProgramSource::new(&self.source, Macros::default());
        let found: BTreeMap<_, _> = inspect::layouts(
            worker,
            &program,
            &TypeProbe(unknown.collect()),
            &Place::new(&self.kernel.name),
        )?;
        let layouts = parameters.iter().map(|it| match Layout::builtin(&it.type_name) {
            _ if !it.kind.has_layout() => None,
            Some(layout) => Some(layout),
            None => found.get(&it.type_name).cloned(),
        });
        Ok(layouts.collect())
    }

    /// Writes the source and the buffers into `folder`, and gives the job that reads them there.
    pub fn save_inputs(
        &self,
        recording: &Recording,
        capture: &Capture,
        worker: &mut ManagedWorker,
        folder: &Path,
    ) -> Kept<JobDescription> {
        check_obstacles(capture)?;
        let (place, parameters) = (Place::new(&self.kernel.name), &self.kernel.parameters);
        let mut job = JobDescription {
            place: place.clone(),
            source: Some(List::of([SOURCE], &place)),
            options: Some(List::of([&*self.source.options], &place)),
            ..Default::default()
        };
        let mut step = StepDescription { place: place.clone(), ..Default::default() };
        for (index, (parameter, layout)) in parameters.iter().zip(self.layouts(worker)?).enumerate() {
            let (name, argument) =
                (&parameter.name, capture.arguments.get(index).unwrap_or(&Argument::Unset));
            if let Argument::Same(earlier) = argument {
                if let Some(buffer) = parameters.get(*earlier) {
                    step.args.insert(name.clone(), Setting::scalar(&*buffer.name, &place).into());
                }
                continue;
            }
            let mut setting = self.setting(parameter, layout.as_ref(), argument, &place)?;
            if let description::Argument::Table(table) = &mut setting
                && parameter.kind.is_memory()
            {
                if !recording.saved.contains(&(capture.number, index)) {
                    return Ok(cannot(format!("never ran, or the contents of `{name}` could not be read"))?);
                }
                // A buffer may have a few bytes beyond its last element.
                let whole = if let (Argument::Buffer(bytes), Some(layout)) = (argument, &layout) {
                    bytes - bytes % layout.size as u64
                } else {
                    u64::MAX
                };
                let (path, file) =
                    (recording.folder.join(contents_name(capture.number, index)), format!("{name}.bin"));
                save(
                    &folder.join(&file),
                    &mut File::open(&path).map_err(clpace_base::files::unreadable(&path))?.take(whole),
                )?;
                let file = renamed_if_like_text(folder, file, layout.as_ref())?;
                table.file = Some(Setting::scalar(&*file, &place));
            }
            job.args.insert(name.clone(), setting);
        }
        step.launch = LaunchDescription {
            kernel: Some(Text::new(&self.kernel.name, &place)),
            global: Some(List::of(capture.launched.global(), &place)),
            default_local: capture.launched.local().map(|local| List::of(local, &place)),
            ..Default::default()
        };
        if step.args.is_empty() {
            job.launch = step.launch;
        } else {
            job.steps.push(step);
        }
        save(&folder.join(SOURCE), &mut &capture.launched.program.source[..])?;
        Ok(job)
    }

    fn setting(
        &self,
        Parameter { name, kind, type_name }: &Parameter,
        layout: Option<&Layout>,
        argument: &Argument,
        place: &Place,
    ) -> Result<description::Argument> {
        let (given, empty) = (|value: Value| Some(Setting::scalar(value, place)), ArgumentTable::at(place));
        let table = match (kind, argument, layout) {
            (ParameterKind::Global { .. } | ParameterKind::Constant, Argument::Buffer(_), _) => empty,
            (ParameterKind::Local, Argument::Absent(bytes), Some(layout)) => {
                ArgumentTable { len: given(bytes.div_ceil(layout.size as u64).into()), ..empty }
            }
            (ParameterKind::Image { dimensions, .. }, Argument::Image(codes, sides), _) => {
                match image(codes, &sides[..*dimensions], place) {
                    Some(table) => table,
                    None => {
                        return cannot(format!("has an image format that a job cannot state, in `{name}`"));
                    }
                }
            }
            (
                ParameterKind::Sampler,
                &Argument::Sampler([normalized, address @ 0x1130..=0x1134, filter]),
                _,
            ) => {
                let address =
                    ["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"][address - 0x1130];
                ArgumentTable {
                    normalized: given(Value::Bool(normalized != 0)),
                    address: given(address.into()),
                    filter: given(if filter == 0x1141 { "linear" } else { "nearest" }.into()),
                    ..empty
                }
            }
            (ParameterKind::Value, Argument::Value(bytes), Some(layout)) if bytes.len() == layout.size => {
                if layout.members.is_some() && self.source.mentions("union") {
                    return cannot(format!(
                        "may take a union in `{name}`, of which a job states only the first member"
                    ));
                }
                let number = |field: &clpace_source::types::Field| match field
                    .scalar
                    .read_bits(&bytes[field.offset..])
                {
                    bits if field.scalar.is_float() => Value::Float(field.scalar.number_of(bits)),
                    bits => Value::Int(field.scalar.int_of(bits)),
                };
                let mut numbers: Vec<Value> = layout.fields.iter().map(number).collect();
                let value = if numbers.len() == 1 { numbers.remove(0) } else { Value::List(numbers.into()) };
                return Ok(Setting::scalar(value, place).into());
            }
            (_, Argument::Absent(_), _) => return cannot(format!("has a null buffer in `{name}`")),
            _ => return cannot(format!("has an argument that a job cannot state: `{type_name} {name}`")),
        };
        Ok(table.into())
    }
}

fn image(&[_, order, channel]: &[usize; 3], sides: &[usize], place: &Place) -> Option<ArgumentTable> {
    /// From `CL_SNORM_INT8` on. The packed ones have no name in a job.
    const FORMATS: [&str; 15] = [
        "snorm8", "snorm16", "unorm8", "unorm16", "", "", "", "int8", "int16", "int32", "uint8", "uint16",
        "uint32", "half", "float",
    ];
    let channels = [(0x10B0, 1), (0x10B2, 2), (0x10B5, 4)].into_iter().find(|it| it.0 == order)?.1;
    let format = *FORMATS.get(channel.checked_sub(0x10D0)?)?;
    if format.is_empty() {
        return None;
    }
    Some(ArgumentTable {
        shape: Some(Setting::list_of(sides.iter().map(|&side| Setting::scalar(side as u64, place)), place)),
        channels: Some(Setting::scalar(channels, place)),
        format: Some(Setting::scalar(format, place)),
        ..ArgumentTable::at(place)
    })
}
