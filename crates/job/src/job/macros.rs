//! The macros that a configuration defines for the source.

use std::fmt::Write;

use clpace_base::error::Result;
use clpace_source::text::Source;
use clpace_space::expr::{Expr, Value};

#[derive(Clone, Debug)]
struct Definition {
    name: String,
    value: Expr,
    /// The source has a `#define` of this name and no `#undef`, so it may override us unasked.
    guarded: bool,
}

/// The macros of a job that its sources may use.
#[derive(Clone, Debug, Default)]
pub struct Definitions(Vec<Definition>);

impl Definitions {
    pub fn new(macros: impl IntoIterator<Item = (String, Expr)>, sources: &[&Source]) -> Self {
        let named = |directive: &str| -> Vec<String> {
            sources.iter().flat_map(|source| source.find(&format!(r"#\s*{directive}\s+(\w+)"))).collect()
        };
        let (defined, undefined) = (named("define"), named("undef"));
        let used = macros.into_iter().filter(|(name, _)| sources.iter().any(|source| source.may_use(name)));
        let define = |(name, value)| {
            let guarded = defined.contains(&name) && !undefined.contains(&name);
            Definition { name, value, guarded }
        };
        Self(used.map(define).collect())
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.0.iter().map(|it| &it.value)
    }

    /// Each name with the text that computes it.
    pub fn formulas(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|it| (it.name.as_str(), it.value.text()))
    }

    pub fn slots(&self) -> Vec<usize> {
        let mut slots: Vec<usize> = self.0.iter().flat_map(|it| it.value.slots()).copied().collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    pub fn evaluate(&self, values: &[Value]) -> Result<Macros> {
        let mut macros = Macros::default();
        for Definition { name, value, guarded } in &self.0 {
            let value = value.eval(values)?;
            if *guarded && let Some(int) = value.as_int() {
                let _ = write!(
                    macros.guards,
                    "#if ({name}) != {int}\n#error the source defines {name} itself, so it cannot be tuned: \
                     put that line between #ifndef {name} and #endif\n#endif\n"
                );
            }
            macros.values.push((name.clone(), value.to_c()));
        }
        Ok(macros)
    }
}

/// One configuration's macros. Equal macros give equal programs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Macros {
    /// Each name with its C text.
    pub values: Vec<(String, String)>,
    guards: String,
}

impl Macros {
    /// A `#define` line for each.
    pub fn definitions(&self) -> String {
        self.values.iter().map(|(name, text)| format!("#define {name} {text}\n")).collect()
    }

    /// For the user's own `clBuildProgram`.
    pub fn build_options(&self, source: &Source) -> String {
        let define = |(name, text): &(String, String)| match text.contains(char::is_whitespace) {
            true => format!("-D{name}=\"{text}\""),
            false => format!("-D{name}={text}"),
        };
        let own = Some(source.options.clone()).filter(|options| !options.is_empty());
        own.into_iter().chain(self.values.iter().map(define)).collect::<Vec<_>>().join(" ")
    }

    /// What the driver builds, with more text of ours before and after the source.
    pub fn program(&self, source: &Source, before: &str, after: &str) -> String {
        source.between(&(self.definitions() + before), &format!("{}{after}", self.guards))
    }
}
