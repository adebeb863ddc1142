//! Whether a size or a parameter reaches anything that runs.

use regex_lite::Regex;

use crate::description::Edit;
use crate::job::{Job, Local};
use clpace_base::error::{InputError, Place, Result, suggest};
use clpace_results::device::Backend;
use clpace_source::text::{Source, captures, has_word};

impl Job {
    /// Fails where no value of `name` can change what runs, so that a sweep over it would show only noise.
    /// `flag` is the option that named it.
    pub fn check_name_is_used(&self, name: &str, flag: &str) -> Result<()> {
        let is_own = self.sizes.contains_key(name) || self.params.iter().any(|it| it.name == name);
        if is_own && !self.uses(name, &mut Vec::new()) {
            Err(self.unused(name, Place::new(flag)))
        } else {
            Ok(())
        }
    }

    /// In the short form, `--set` makes a size of any name, so a mistyped one shows only by being unused.
    /// `beside` is a job that was given the same flags.
    pub fn check_set_sizes_are_used(&self, beside: Option<&Self>) -> Result<()> {
        let is_used =
            |name: &&String| beside.into_iter().chain([self]).any(|job| job.uses(name, &mut Vec::new()));
        match self.sizes.keys().find(|name| self.short_form && !is_used(name)) {
            Some(name) => Err(self.unused(name, self.draft.caller.place_of("set"))),
            None => Ok(()),
        }
    }

    fn unused(&self, name: &str, place: Place) -> InputError {
        let error = place.error(format!("nothing in the job uses `{name}`, so it changes nothing"));
        if self.sizes.contains_key(name) && code_of(&self.source).iter().any(|code| has_word(code, name)) {
            return error.fix(format!(
                "a size is not a macro; to define one, make it a parameter, as in {}",
                self.example(Edit::Param(name))
            ));
        }
        let own = self.sizes.keys().chain(self.params.iter().map(|it| &it.name)).map(String::as_str);
        error.fix(suggest(name, own.filter(|it| self.uses(it, &mut Vec::new()))))
    }

    /// `seen` has the sizes that were followed already.
    fn uses(&self, name: &str, seen: &mut Vec<String>) -> bool {
        let is_direct = match self.params.iter().position(|it| it.name == name) {
            Some(slot) => self.is_macro(name) || self.is_local_size(slot),
            None => !self.args.contains_key(name) && self.may_be_argument(name),
        };
        let draft = &self.draft;
        if is_direct
            || draft
                .filters
                .iter()
                .chain(draft.fixed_local.iter().flat_map(|it| &it.items))
                .any(|it| it.mentions(name))
        {
            return true;
        }
        seen.push(name.into());
        let job = &draft.description;
        if job.launches_mention(name)
            || job.defines.iter().any(|(define, it)| it.mentions(name) && self.is_macro(define))
        {
            return true;
        }
        let sizes = job.sizes.iter().filter(|(_, it)| it.mentions(name)).map(|(size, _)| size);
        let params = job.params.iter().filter(|(_, it)| it.mentions(name)).map(|(param, _)| param);
        sizes.chain(params).any(|follower| !seen.contains(follower) && self.uses(follower, seen))
    }

    fn is_local_size(&self, slot: usize) -> bool {
        self.steps.iter().any(|step| match &step.local {
            Local::Given(sizes) => sizes.iter().any(|size| size.slots().contains(&slot)),
            Local::Open { .. } => false,
        })
    }

    /// Whether any version of the job may read a macro of this name.
    fn is_macro(&self, name: &str) -> bool {
        let reads = |source: &Source| {
            let is_in = |code: &String| has_word(code, name) || code.contains("##");
            source.has_unknown_headers || source.options.contains(name) || code_of(source).iter().any(is_in)
        };
        let mut ports = Backend::ALL.into_iter().flat_map(|backend| self.for_backend(backend));
        self.reference.iter().flat_map(|it| &it.source).chain([&self.source]).any(reads)
            || ports.any(|port| reads(&port.source))
    }

    /// A size gives its value to the scalar argument of its name. Only a compiler knows the arguments for
    /// certain, so this errs towards yes.
    fn may_be_argument(&self, name: &str) -> bool {
        let own = self.steps.iter().map(|step| (step, &self.source));
        let reference =
            self.reference.iter().map(|it| (&it.step, it.source.as_ref().unwrap_or(&self.source)));
        own.chain(reference).any(|(step, source)| {
            let code = code_of(source).join("\n");
            let start = step.kernel.as_deref().map_or("(?:__)?kernel".into(), regex_lite::escape);
            let heads = captures(&format!(r"\b{start}\b([^{{;]*)\{{"), &code).join(" ");
            // A macro may hold some of the arguments, or the whole head.
            let macros = captures(r"#\s*define\s+(\w+)", &code);
            let is_hidden = heads.is_empty() || macros.iter().any(|it| has_word(&heads, it));
            let is_macro_name = macros.iter().any(|it| it == name);
            source.has_unknown_headers
                || has_word(&heads, name) && !is_macro_name
                || is_hidden && !is_macro_name && (has_word(&code, name) || code.contains("##"))
        })
    }
}

/// Each file without its comments and string literals.
fn code_of(source: &Source) -> Vec<String> {
    let not_code = Regex::new(r#"(?s)/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*""#);
    let not_code = not_code.expect("the pattern is valid");
    source.all_files().map(|file| not_code.replace_all(&file.text, " ").into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use crate::{JobDraft, Over};

    const SOURCE: &str =
        "// width\nkernel void k(global float *y, int count) { int i = 0; y[i] = TILE + SIDE; }";

    fn sweeps(draft: &JobDraft, name: &str) -> bool {
        Over::jobs(&[Over::parse(&format!("{name}=1,2")).unwrap()], draft).is_ok()
    }

    #[test]
    fn a_new_size_must_reach_the_launch_or_an_argument() {
        let draft = JobDraft::from_source(SOURCE).global("64");
        assert!(
            sweeps(&draft, "count") && sweeps(&draft, "global") && sweeps(&draft.clone().global("n"), "n")
        );
        assert!(sweeps(&draft.clone().arg("y.len=64*n").unwrap(), "n"));
        for name in ["widht", "width", "i", "TILE", "units", "count,widht"] {
            assert!(!sweeps(&draft, name), "{name}");
        }
        let hidden = JobDraft::from_source("#define ARGS int n\nkernel void k(ARGS) {}").global("64");
        assert!(sweeps(&hidden, "n") && !sweeps(&hidden, "m"));
    }

    #[test]
    fn use_is_followed_through_sizes_and_defines() {
        let job = r#"
            global = "items"
            flops = "work"
            sizes = { rows = 1, items = "64 * rows", spare = 1, twice = "2 * spare", work = 1, side = 1, lost = 1 }
            params = { TILE = [1], TIEL = [1], width = [1], block_size_x = [1] }
            defines = { SIDE = "side", LOST = "lost" }"#;
        let draft = JobDraft::from_toml(job).unwrap().with_source(SOURCE);
        for name in ["rows", "side", "TILE", "block_size_x"] {
            assert!(sweeps(&draft, name), "{name}");
        }
        for name in ["spare", "work", "lost", "TIEL", "width"] {
            assert!(!sweeps(&draft, name), "{name}");
        }
    }
}
