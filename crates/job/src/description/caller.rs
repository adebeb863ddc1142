//! How each kind of caller spells a job's settings, so that messages use the words that their reader wrote.

use clpace_base::error::{Place, excerpt};

/// Who states or changes a job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Caller {
    /// The methods of `JobDraft`.
    #[default]
    Rust,
    /// Flags.
    CommandLine,
    /// The keys of a job file.
    File,
    /// The fields of `clpace.Job`.
    Python,
}

/// A change that a fix may advise.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Edit<'a> {
    /// Giving a global size.
    Global,
    /// Giving the local size whose output is right.
    Local,
    /// Allowing the global size to be rounded up.
    Pad,
    /// Letting a kernel with a fault win.
    AllowFaults,
    /// Naming the kernel.
    Kernel,
    /// Making a parameter of this name.
    Param(&'a str),
    /// Giving an argument a value: its name, and the value.
    Value(&'a str, &'a str),
    /// Giving an argument a key: its name, the key, and the value as a job file has it.
    Key(&'a str, &'a str, &'a str),
    /// Holding a parameter at one value: its name, and the value.
    Set(&'a str, &'a str),
    /// Allowing a search more trials or more time.
    LongerSearch,
}

impl Caller {
    /// How this caller makes the change, ready to go into a sentence.
    pub fn example(self, edit: Edit) -> String {
        let assignment = |flag: &str, text: String| match self {
            Self::Rust => format!("`.{flag}({text:?})`"),
            _ if text.contains(['[', '"', '*']) => format!("`--{flag} '{text}'`"),
            _ => format!("`--{flag} {text}`"),
        };
        match (edit, self) {
            (Edit::Global, Self::Rust) => "`.global(\"1024x768\")`".into(),
            (Edit::Global, Self::CommandLine) => "`--global 1024x768`".into(),
            (Edit::Global, Self::File) => "`global = [1024, 768]`".into(),
            (Edit::Global, Self::Python) => "`global_size=(1024, 768)`".into(),
            (Edit::Local, Self::Rust) => "`.local()`".into(),
            (Edit::Local, Self::CommandLine) => "`--local`".into(),
            (Edit::Local, Self::File) => "`default_local`".into(),
            (Edit::Local, Self::Python) => "`local_size`".into(),
            (Edit::Pad, Self::Rust) => "`.pad()`".into(),
            (Edit::Pad, Self::CommandLine) => "`--pad`".into(),
            (Edit::Pad, Self::File) => "`pad = true`".into(),
            (Edit::Pad, Self::Python) => "`pad=True`".into(),
            (Edit::AllowFaults, Self::Rust) => "`.allow_faults()`".into(),
            (Edit::AllowFaults, Self::CommandLine) => "`--allow-faults`".into(),
            (Edit::AllowFaults, Self::File) => "`allow_faults = true`".into(),
            (Edit::AllowFaults, Self::Python) => "`more={\"allow_faults\": True}`".into(),
            (Edit::Kernel, Self::File) => "`kernel = \"NAME\"`".into(),
            (Edit::Kernel, Self::Python) => "`kernel=\"NAME\"`".into(),
            (Edit::Kernel, _) => assignment("kernel", "NAME".into()),
            (Edit::Param(name), Self::File) => format!("`{name} = [1]` under `[params]`"),
            (Edit::Param(name), Self::Python) => format!("`\"{name}\": [1]` in `params`"),
            (Edit::Param(name), _) => assignment("param", format!("{name}=1")),
            (Edit::Value(name, value), Self::File) => format!("`{name} = {value}` under `[args]`"),
            (Edit::Value(name, value), Self::Python) => format!("`\"{name}\": {value}` in `args`"),
            (Edit::Value(name, value), _) => assignment("arg", format!("{name}={value}")),
            (Edit::Key(name, key, value), Self::File) => format!("`{name} = {{ {key} = {value} }}`"),
            (Edit::Key(name, key, value), Self::Python) => format!("`\"{name}\": {{\"{key}\": {value}}}`"),
            (Edit::Key(name, key, value), _) => {
                assignment("arg", format!("{name}.{key}={}", value.trim_matches('"')))
            }
            (Edit::Set(name, value), Self::File) => format!("`{name} = [{value}]` under `[params]`"),
            (Edit::Set(name, value), Self::Python) => format!("`\"{name}\": [{value}]` in `params`"),
            (Edit::Set(name, value), _) => assignment("set", format!("{name}={}", value.trim_matches('"'))),
            (Edit::LongerSearch, Self::Rust) => "`TuneOptions::budget` or `Options::time`".into(),
            (Edit::LongerSearch, Self::CommandLine) => "`--budget` or `--time`".into(),
            (Edit::LongerSearch, Self::File) => "`budget`".into(),
            (Edit::LongerSearch, Self::Python) => "`budget=` or `time=`".into(),
        }
    }

    /// The place of a call of `JobDraft`'s `method`, or of the flag that makes that call.
    pub(crate) fn place_of(self, method: &str) -> Place {
        match (self, method) {
            (Self::CommandLine, "filter") => Place::new("--where"),
            (Self::CommandLine, _) => Place::new(format!("--{method}")),
            (Self::Python, "global" | "local") => Place::new(format!("{method}_size")),
            (Self::Python | Self::File, _) => Place::new(method),
            (Self::Rust, _) => Place::new(format!("JobDraft::{method}")),
        }
    }

    /// Of objectives that the caller gives in place of the job's.
    pub(crate) fn place_of_objective(self) -> Place {
        match self {
            Self::Rust => Place::new("TuneOptions::objectives"),
            Self::Python => Place::new("objective"),
            Self::CommandLine | Self::File => Place::new("--objective"),
        }
    }

    /// Like `place_of`, for a method that may be called many times.
    pub(crate) fn place_with(self, method: &str, text: &str) -> Place {
        match self {
            Self::Rust => Place::new(format!("{}({:?})", self.place_of(method), excerpt(text))),
            _ => Place::new(format!("{} {}", self.place_of(method), excerpt(text))),
        }
    }
}
