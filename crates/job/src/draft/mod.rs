//! A job before validation: a description with the caller's changes on top.

mod arguments;
mod functions;
mod paths;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clpace_base::error::{InputError, Place, Result, suggest};
use clpace_base::{files, limits};
use clpace_source::text::SourceFile;
use indexmap::IndexMap;

use crate::data::HeldArray;
use crate::description::capture_format::{self, CAPTURE_HEADING};
use crate::description::{
    BackendVersion, Caller, Edit, JobDescription, List, Setting, Term, Text, Values, t1,
};
pub use functions::CheckFunction;
use functions::SourceFunction;
pub use paths::header_paths;

/// The names of a launch's dimensions.
pub const AXES: [&str; 3] = ["x", "y", "z"];

/// A job that can still be changed. Each method takes the text of the flag with its name.
#[derive(Clone, Debug, Default)]
pub struct JobDraft {
    pub(crate) description: JobDescription,
    /// Who makes the changes.
    pub(crate) caller: Caller,
    /// The description was read from a job file or its text.
    is_from_file: bool,
    /// The job file, where there is one.
    path: Option<PathBuf>,
    /// Each argument and key that the caller has set.
    changed_keys: HashSet<(String, String)>,
    /// What paths in the job are relative to.
    pub(crate) folder: PathBuf,
    /// Source that was given as text, not as a path.
    pub(crate) inline_source: Option<SourceFile>,
    /// There is no job file, so no buffer was declared to be an output.
    pub(crate) short_form: bool,
    pub(crate) filters: Vec<Term>,
    pub(crate) fixed_local: Option<List<Term>>,
    /// The values that each parameter had before `set` narrowed it to one.
    pub(crate) before_set: IndexMap<String, Values>,
    /// The arguments go by their order, not by their names.
    pub(crate) positional: bool,
    /// Arrays in memory, by the names that stand for their paths.
    pub(crate) held: IndexMap<String, HeldArray>,
    pub(crate) check_functions: IndexMap<String, CheckFunction>,
    pub(crate) source_function: Option<SourceFunction>,
    /// Whose properties the expressions get, once it is known.
    pub(crate) device: Option<std::sync::Arc<clpace_results::device::DeviceInfo>>,
    /// Why the job can only be counted.
    pub(crate) unrunnable: Option<InputError>,
}

impl JobDraft {
    /// A job whose paths are relative to `folder`.
    pub fn new(description: JobDescription, folder: impl Into<PathBuf>) -> Self {
        Self { description, folder: folder.into(), ..Self::default() }
    }

    /// Reads a `.toml` job or a `.json` T1 problem, or starts the short form from any other file of OpenCL C.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self { path: Some(path.to_owned()), ..Self::read(path)? })
    }

    fn read(path: &Path) -> Result<Self> {
        let (place, folder) = (Place::new(path.display()), path.parent().unwrap_or(Path::new("")));
        match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
            "toml" => {
                let text = files::read_text(path, limits::JOB_FILE_BYTES)?;
                let mut description = JobDescription::from_toml(&text, &place)?;
                if text.starts_with(CAPTURE_HEADING) {
                    capture_format::restore_names(&mut description);
                }
                Ok(Self { is_from_file: true, ..Self::new(description, folder) })
            }
            "json" | "gz" => {
                let (description, unrunnable) = t1::read(path)?;
                let draft = Self { positional: true, unrunnable, ..Self::new(description, folder) };
                Ok(if draft.unrunnable.is_some() { draft.with_source("") } else { draft })
            }
            _ => {
                let source = Some(List::of([path.to_string_lossy()], &place));
                let description = JobDescription { place, source, ..Default::default() };
                Ok(Self { short_form: true, ..Self::new(description, "") })
            }
        }
    }

    /// A job in TOML, whose paths are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self> {
        Ok(Self {
            is_from_file: true,
            ..Self::new(JobDescription::from_toml(text, &Place::new("<job>"))?, "")
        })
    }

    /// The short form, from OpenCL C in memory.
    pub fn from_source(text: &str) -> Self {
        let description = JobDescription { place: Place::new("<job>"), ..Default::default() };
        Self { short_form: true, ..Self::new(description, "") }.with_source(text)
    }

    /// The settings, with the changes so far.
    pub fn description(&self) -> &JobDescription {
        &self.description
    }

    /// The settings, for a change that no other method makes.
    pub fn description_mut(&mut self) -> &mut JobDescription {
        &mut self.description
    }

    /// Whose names the messages use for the changes that follow. By default they name these methods.
    #[must_use]
    pub fn called_from(self, caller: Caller) -> Self {
        Self { caller, ..self }
    }

    /// Whose words a fix uses: a job that has a file is mended there.
    pub(crate) fn author(&self) -> Caller {
        if self.is_from_file { Caller::File } else { self.caller }
    }

    /// How to make a change. One that is meant for a single run leaves a job's file alone, where the caller can.
    pub(crate) fn example(&self, edit: Edit) -> String {
        match (edit, self.caller) {
            (Edit::LongerSearch, _) | (Edit::Set(..), Caller::Rust | Caller::CommandLine) => {
                self.caller.example(edit)
            }
            _ => self.author().example(edit),
        }
    }

    /// Takes the OpenCL C from `text` instead of from files.
    #[must_use]
    pub fn with_source(self, text: &str) -> Self {
        Self { inline_source: Some(SourceFile { path: "<source>".into(), text: text.into() }), ..self }
    }

    /// Whether the arguments go by their order, not by their names.
    #[must_use]
    pub fn positional(self, positional: bool) -> Self {
        Self { positional, ..self }
    }

    /// Names the kernel, where the source has several.
    #[must_use]
    pub fn kernel(mut self, name: &str) -> Self {
        self.description.launch.kernel = Some(Text::new(name, &self.caller.place_of("kernel")));
        self
    }

    /// Replaces the build options.
    #[must_use]
    pub fn options(mut self, options: &str) -> Self {
        self.description.options = Some(List::of([options], &self.caller.place_of("options")));
        self
    }

    /// Work-items, as in `4096x4096` or `width,height`.
    #[must_use]
    pub fn global(mut self, extent: &str) -> Self {
        self.description.launch.global = Some(parse_extent(extent, &self.caller.place_of("global")));
        self
    }

    /// The default local size. A search over local sizes starts from it and takes its output as right.
    /// `NULL` leaves it to the driver.
    #[must_use]
    pub fn local(mut self, extent: &str) -> Self {
        if extent.trim().eq_ignore_ascii_case("null") {
            self.description.launch.local = None;
            self.description.launch.default_local = None;
            return Self { fixed_local: None, ..self };
        }
        Self { fixed_local: Some(parse_extent(extent, &self.caller.place_of("local"))), ..self }
    }

    /// Says that the kernel checks its bounds, so the global size may be rounded up.
    #[must_use]
    pub fn pad(mut self) -> Self {
        self.description.launch.pad = Some(true);
        self
    }

    /// Lets a kernel win although it has a race, an access out of bounds, or a barrier that not all reach.
    #[must_use]
    pub fn allow_faults(mut self) -> Self {
        self.description.allow_faults = Some(true);
        self
    }

    /// Narrows the search. The default configuration still gives the right answer.
    #[must_use]
    pub fn filter(mut self, condition: &str) -> Self {
        self.filters.push(Term::new(condition, &self.caller.place_of("filter")));
        self
    }

    /// `NAME=V1,V2,...`, or `NAME=` and an expression that gives a list.
    pub fn param(mut self, assignment: &str) -> Result<Self> {
        let (name, text, place) = self.split_assignment("param", assignment)?;
        let values = if text.contains(['[', '(']) {
            Values::Computed(Term::new(text, &place))
        } else {
            let items = text.split(',').map(|item| Term::from_setting(&Setting::from_flag(item, &place)?));
            Values::Listed(List { items: items.collect::<Result<_>>()?, place })
        };
        if !self.put_backend_param(name, &values) || self.description.params.contains_key(name) {
            self.before_set.shift_remove(name);
            self.description.params.insert(name.into(), values);
        }
        Ok(self)
    }

    /// `NAME=VALUE` gives a size, a parameter or a scalar argument that one value. For a parameter that
    /// only narrows the job, whose own default still gives the right answer.
    pub fn set(self, assignment: &str) -> Result<Self> {
        let (name, text, place) = self.split_assignment("set", assignment)?;
        self.assign(name, text, place)
    }

    fn assign(mut self, name: &str, text: &str, place: Place) -> Result<Self> {
        let value = Setting::from_flag(text, &place)?;
        let is_backend_param = self.has_backend_param(name);
        if is_backend_param || self.description.params.contains_key(name) {
            let only =
                Values::Listed(List { items: vec![Term::from_setting(&value)?], place: place.clone() });
            self.put_backend_param(name, &only);
            if let Some(values) = self.description.params.get_mut(name) {
                let before = std::mem::replace(values, only);
                self.before_set.entry(name.into()).or_insert(before);
                return Ok(self);
            }
        }
        let job = &mut self.description;
        if let Some(size) = job.sizes.get_mut(name) {
            *size = Term::from_setting(&value)?;
        } else if let Some(argument) = job.args.get_mut(name) {
            argument.merge(value);
        } else if is_backend_param {
            return Ok(self);
        } else if self.short_form {
            job.sizes.insert(name.into(), Term::from_setting(&value)?);
        } else {
            let scalars = job.args.iter().filter(|(_, it)| it.as_table().is_none()).map(|(name, _)| name);
            let advice = suggest(name, job.params.keys().chain(job.sizes.keys()).chain(scalars));
            return Err(place.error(format!("the job has no size or parameter `{name}`")).fix(advice));
        }
        Ok(self)
    }

    /// One point of a sweep: `name` is anything that `set` takes, `options`, or `global` or `local` with or
    /// without an axis, as in `local_x`.
    pub fn vary(mut self, name: &str, value: &str) -> Result<Self> {
        let place = Place::new(format!("{name}={value}"));
        if self.description.has_name(name) {
            return self.assign(name, value, place);
        }
        let (key, axis) = match name.split_once('_') {
            Some((key, axis)) => (key, AXES.iter().position(|it| *it == axis)),
            None => (name, None),
        };
        let launch = &mut self.description.launch;
        let global = launch.global.as_ref().map_or(Vec::new(), |it| it.items.clone());
        let with_axis = |mut items: Vec<Term>, axis: usize| -> Result<List<Term>> {
            let size = items.get_mut(axis).ok_or_else(|| place.error("the launch has no such dimension"))?;
            *size = Term::new(value, &place);
            Ok(List { items, place: place.clone() })
        };
        match (name, key, axis) {
            ("global", ..) => return Ok(self.global(value)),
            ("local", ..) => return Ok(self.local(value)),
            ("options", ..) => return Ok(self.options(value)),
            (_, "global", Some(axis)) => launch.global = Some(with_axis(global, axis)?),
            (_, "local", Some(axis)) => {
                let sizes = match self.fixed_local.as_ref().or(launch.default_local.as_ref()) {
                    Some(known) => known.items.clone(),
                    None => vec![Term::new(1u64, &place); global.len()],
                };
                self.fixed_local = Some(with_axis(sizes, axis)?);
            }
            _ => return self.assign(name.trim(), value, place),
        }
        Ok(self)
    }

    /// Takes this function of the job's C source as its OpenMP version.
    #[must_use]
    pub fn c_function(mut self, name: &str) -> Self {
        let place = self.description.place.clone();
        let kernel = Text::new(name, &place);
        self.description.openmp.get_or_insert(BackendVersion { place, ..Default::default() }).kernel =
            Some(kernel);
        self
    }

    /// Whether another back end's version has a parameter of this name.
    pub(crate) fn has_backend_param(&self, name: &str) -> bool {
        self.description.versions().any(|version| version.params.contains_key(name))
    }

    /// Gives a parameter these values in each other back end that has it, and says whether one does.
    fn put_backend_param(&mut self, name: &str, values: &Values) -> bool {
        for version in self.description.openmp.iter_mut().chain(&mut self.description.cuda) {
            if let Some(own) = version.params.get_mut(name) {
                *own = values.clone();
            }
        }
        self.has_backend_param(name)
    }

    fn split_assignment<'a>(&self, method: &str, assignment: &'a str) -> Result<(&'a str, &'a str, Place)> {
        let place = self.caller.place_with(method, assignment);
        match assignment.split_once('=') {
            Some((name, text)) if name.split('.').count() <= limits::EXPRESSION_DEPTH => {
                Ok((name.trim(), text, place))
            }
            _ => Err(place.error("expected NAME=VALUE")),
        }
    }
}

/// Names may hold an `x`, so only plain numbers are split at one.
fn parse_extent(extent: &str, place: &Place) -> List<Term> {
    const TIMES: [char; 3] = ['x', 'X', '×'];
    let plain = extent.split(TIMES).all(|part| part.trim().parse::<u64>().is_ok());
    let parts: Vec<&str> = if plain { extent.split(TIMES).collect() } else { extent.split(',').collect() };
    List::of(parts.into_iter().map(str::trim), place)
}
