//! A job before validation: a file's settings with the caller's changes on top.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::Job;
use super::node::{Kind, Node};
use crate::data::HeldArray;
use clpace_base::error::{InputError, Place, Result, suggest};
use clpace_base::files;
use clpace_base::limits;
use clpace_source::text::SourceFile;
use clpace_space::expr::Value;

/// Keys of an argument that hold a path.
const PATH_KEYS: &[&str] = &["file", "expect", "save"];

/// A job that can still be changed. Each method takes the text of the flag with its name.
#[derive(Clone, Debug)]
pub struct JobDraft {
    pub(super) root: Node,
    /// The job file, where there is one.
    pub(super) path: Option<PathBuf>,
    /// Each argument and key that the caller has set.
    pub(super) changed_keys: HashSet<(String, String)>,
    /// What paths in the job are relative to.
    pub(super) folder: PathBuf,
    /// Source that was given as text, not as a path.
    pub(super) inline_source: Option<SourceFile>,
    /// There is no job file, so no buffer was declared to be an output.
    pub(super) short_form: bool,
    pub(super) filters: Vec<Node>,
    pub(super) fixed_local: Option<Node>,
    /// The values that each parameter had before `set` narrowed it to one.
    pub(super) before_set: IndexMap<String, Node>,
    /// The arguments go by their order, not by their names.
    pub(super) positional: bool,
    /// Arrays in memory, by the names that stand for their paths.
    pub(super) held: IndexMap<String, HeldArray>,
    /// Why the job can only be counted.
    pub(super) unrunnable: Option<InputError>,
}

impl JobDraft {
    /// Reads a `.toml` job or a `.json` T1 problem, or starts the short form from any other file of OpenCL C.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self { path: Some(path.to_owned()), ..Self::read(path)? })
    }

    fn read(path: &Path) -> Result<Self> {
        let place = Place::new(path.display());
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            let text = files::read_text(path, limits::JOB_FILE_BYTES)?;
            let mut root = Node::from_toml(&text, &place)?;
            if text.starts_with(super::CAPTURE_HEADING) {
                super::capture_format::restore_names(&mut root);
            }
            return Ok(Self::new(root, path.parent().unwrap_or(Path::new(""))));
        }
        if path
            .extension()
            .is_some_and(|extension| ["json", "gz"].iter().any(|it| extension.eq_ignore_ascii_case(it)))
        {
            return super::t1::read(path);
        }
        let mut root = Node::empty_table(&place);
        root.put(&["source"], Node::scalar(&*path.to_string_lossy(), &place));
        Ok(Self { short_form: true, ..Self::new(root, Path::new("")) })
    }

    /// A job in TOML, whose paths are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self> {
        Ok(Self::new(Node::from_toml(text, &Place::new("<job>"))?, Path::new("")))
    }

    /// The short form, from OpenCL C in memory.
    pub fn from_source(text: &str) -> Self {
        let draft = Self::new(Node::empty_table(&Place::new("<job>")), Path::new(""));
        Self { short_form: true, ..draft }.with_source(text)
    }

    pub(crate) fn from_t1(root: Node, folder: &Path) -> Self {
        Self { positional: true, ..Self::new(root, folder) }
    }

    pub(crate) fn only_countable(self, why: InputError) -> Self {
        Self { unrunnable: Some(why), ..self.with_source("") }
    }

    fn new(root: Node, folder: &Path) -> Self {
        let folder = folder.to_owned();
        Self {
            root,
            path: None,
            changed_keys: HashSet::new(),
            folder,
            inline_source: None,
            short_form: false,
            filters: Vec::new(),
            fixed_local: None,
            before_set: IndexMap::new(),
            positional: false,
            held: IndexMap::new(),
            unrunnable: None,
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

    #[must_use]
    pub fn kernel(mut self, name: &str) -> Self {
        self.root.put(&["kernel"], Node::scalar(name, &Place::new("--kernel")));
        self
    }

    #[must_use]
    pub fn options(mut self, options: &str) -> Self {
        self.root.put(&["options"], Node::scalar(options, &Place::new("--options")));
        self
    }

    /// Work-items, as in `4096x4096` or `width,height`.
    #[must_use]
    pub fn global(mut self, extent: &str) -> Self {
        self.root.put(&["global"], extent_node(extent, &Place::new("--global")));
        self
    }

    /// The default local size. A search over local sizes starts from it and takes its output as right.
    /// `NULL` leaves it to the driver.
    #[must_use]
    pub fn local(mut self, extent: &str) -> Self {
        if extent.trim().eq_ignore_ascii_case("null") {
            ["local", "default_local"].iter().for_each(|key| self.root.remove(&[key]));
            return Self { fixed_local: None, ..self };
        }
        Self { fixed_local: Some(extent_node(extent, &Place::new("--local"))), ..self }
    }

    #[must_use]
    pub fn pad(mut self) -> Self {
        self.root.put(&["pad"], Node::scalar(Value::Bool(true), &Place::new("--pad")));
        self
    }

    /// Narrows the search. The default configuration still gives the right answer.
    #[must_use]
    pub fn filter(mut self, condition: &str) -> Self {
        self.filters.push(Node::scalar(condition, &Place::new("--where")));
        self
    }

    /// `NAME=VALUE` or `NAME.KEY=VALUE`, as under `[args]`.
    pub fn arg(mut self, assignment: &str) -> Result<Self> {
        let (name, text, place) = split("--arg", assignment)?;
        let mut change = Node::empty_table(&place);
        change.put(&name.split('.').collect::<Vec<_>>(), Node::from_flag(text, &place)?);
        if !self.folder.as_os_str().is_empty() {
            anchor_paths(&mut change);
        }
        self.change_args(change);
        Ok(self)
    }

    /// Gives a buffer its starting contents from memory.
    #[must_use]
    pub fn input(mut self, buffer: &str, array: impl Into<HeldArray>) -> Self {
        ["fill", "range"].iter().for_each(|key| self.root.remove(&["args", buffer, key]));
        self.hold(buffer, "file", format!("the data of `{buffer}`"), array.into())
    }

    /// Gives a buffer's right answer from memory.
    #[must_use]
    pub fn expect(self, buffer: &str, array: impl Into<HeldArray>) -> Self {
        self.hold(buffer, "expect", format!("the expected `{buffer}`"), array.into())
    }

    fn hold(mut self, buffer: &str, key: &str, name: String, array: HeldArray) -> Self {
        self.root.put(&["args", buffer, key], Node::scalar(&*name, &self.root.place.clone()));
        self.held.insert(name, array);
        self
    }

    /// `NAME=V1,V2,...`, or `NAME=` and an expression that gives a list.
    pub fn param(mut self, assignment: &str) -> Result<Self> {
        let (name, text, place) = split("--param", assignment)?;
        let values = if text.contains(['[', '(']) {
            Node::scalar(text, &place)
        } else {
            let items = text.split(',').map(|item| Node::from_flag(item, &place));
            Node::list_of(items.collect::<Result<Vec<_>>>()?, &place)
        };
        if !self.put_port_param(name, &values) || self.root.section("params")?.contains_key(name) {
            self.before_set.shift_remove(name);
            self.root.put(&["params", name], values);
        }
        Ok(self)
    }

    /// `NAME=VALUE` gives a size, a parameter or a scalar argument that one value. For a parameter that
    /// only narrows the job, whose own default still gives the right answer.
    pub fn set(self, assignment: &str) -> Result<Self> {
        let (name, text, place) = split("--set", assignment)?;
        self.assign(name, text, place)
    }

    fn assign(mut self, name: &str, text: &str, place: Place) -> Result<Self> {
        const SECTIONS: [&str; 3] = ["params", "sizes", "args"];
        let value = Node::from_flag(text, &place)?;
        let is_ported = self.put_port_param(name, &Node::list_of([value.clone()], &place));
        let holds_name = |section: &&str| self.root.get(section).is_some_and(|node| node.get(name).is_some());
        match SECTIONS.into_iter().find(holds_name) {
            Some("params") => {
                let before = self.root.section("params")?[name].clone();
                self.before_set.entry(name.into()).or_insert(before);
                self.root.put(&["params", name], Node::list_of([value], &place));
            }
            Some(section) => self.root.put(&[section, name], value),
            None if is_ported => {}
            None if self.short_form => self.root.put(&["sizes", name], value),
            None => {
                let tables = SECTIONS.iter().filter_map(|section| self.root.get(section)?.table().ok());
                let advice =
                    suggest(name, tables.flatten().filter(|it| it.1.table().is_err()).map(|it| it.0));
                return Err(place.error(format!("the job has no size or parameter `{name}`")).fix(advice));
            }
        }
        Ok(self)
    }

    /// One point of a sweep: `name` is anything that `set` takes, `options`, or `global` or `local` with or
    /// without an axis, as in `local_x`.
    pub fn vary(mut self, name: &str, value: &str) -> Result<Self> {
        let own = ["params", "sizes", "args"]
            .iter()
            .any(|section| self.root.get(section).is_some_and(|it| it.get(name).is_some()));
        let (key, axis) = name
            .split_once('_')
            .map_or((name, None), |(key, axis)| (key, super::AXES.iter().position(|it| *it == axis)));
        let place = Place::new(format!("{name}={value}"));
        let global = self.root.get("global").map_or(Vec::new(), |it| it.items().to_vec());
        let with_axis = |mut sizes: Vec<Node>, axis: usize| {
            *sizes.get_mut(axis).ok_or_else(|| place.error("the launch has no such dimension"))? =
                Node::scalar(value, &place);
            Ok(Node::list_of(sizes, &place))
        };
        match (name, key, axis) {
            ("global", ..) if !own => return Ok(self.global(value)),
            ("local", ..) if !own => return Ok(self.local(value)),
            ("options", ..) if !own => return Ok(self.options(value)),
            (_, "global", Some(axis)) if !own => self.root.put(&["global"], with_axis(global, axis)?),
            (_, "local", Some(axis)) if !own => {
                let known = self.fixed_local.as_ref().or(self.root.get("default_local"));
                let ones = vec![Node::scalar(1, &place); global.len()];
                self.fixed_local = Some(with_axis(known.map_or(ones, |it| it.items().to_vec()), axis)?);
            }
            _ => return self.assign(name.trim(), value, place),
        }
        Ok(self)
    }

    /// Takes this function of the job's C source as its OpenMP version.
    #[must_use]
    pub fn c_function(mut self, name: &str) -> Self {
        self.root.put(&["openmp", "kernel"], Node::scalar(name, &self.root.place.clone()));
        self
    }

    /// Reads the sources and checks all that can be checked without a device.
    pub fn validate(&self) -> Result<Job> {
        super::validate::validate(self)
    }
}

fn split<'a>(flag: &str, assignment: &'a str) -> Result<(&'a str, &'a str, Place)> {
    let place = Place::new(format!("{flag} {}", clpace_base::error::excerpt(assignment)));
    match assignment.split_once('=') {
        Some((name, text)) if name.split('.').count() <= limits::EXPRESSION_DEPTH => {
            Ok((name.trim(), text, place))
        }
        _ => Err(place.error("expected NAME=VALUE")),
    }
}

/// Names may hold an `x`, so only plain numbers are split at one.
fn extent_node(extent: &str, place: &Place) -> Node {
    const TIMES: [char; 3] = ['x', 'X', '×'];
    let plain = extent.split(TIMES).all(|part| part.trim().parse::<u64>().is_ok());
    let parts: Vec<&str> = if plain { extent.split(TIMES).collect() } else { extent.split(',').collect() };
    Node::list_of(parts.into_iter().map(|part| Node::scalar(part.trim(), place)), place)
}

/// A path on the command line is relative to the working directory, not to the job file.
fn anchor_paths(node: &mut Node) {
    let Kind::Table(table) = &mut node.kind else { return };
    for (key, entry) in table {
        let path = entry.as_text().filter(|_| PATH_KEYS.contains(&key.as_str()));
        match path.and_then(|path| std::path::absolute(path).ok()) {
            Some(path) => *entry = Node::scalar(&*path.to_string_lossy(), &entry.place),
            None => anchor_paths(entry),
        }
    }
}
