//! A job's other implementations. Each becomes a job of its own, with the same data and arguments.

use super::node::{Kind, Node};
use super::{Job, JobDraft};
use clpace_base::error::Result;
use clpace_results::device::Backend;
use clpace_space::expr::Scope;

impl JobDraft {
    /// The other back ends' own parameters, each with its back end's key.
    pub(super) fn port_params(&self) -> Vec<(&'static str, String)> {
        let of = |backend: Backend| {
            let params = self.root.get(backend.name()).and_then(|own| own.section("params").ok());
            params.into_iter().flatten().map(move |(name, _)| (backend.name(), name))
        };
        Backend::ALL.into_iter().flat_map(of).collect()
    }

    /// Gives a parameter these values in each other back end that has it, and says whether one does.
    pub(super) fn put_port_param(&mut self, name: &str, values: &Node) -> bool {
        let holders: Vec<_> = self.port_params().into_iter().filter(|it| it.1 == name).collect();
        holders.iter().for_each(|(port, _)| self.root.put(&[port, "params", name], values.clone()));
        !holders.is_empty()
    }

    /// Whether a condition names a parameter that only another back end has.
    pub(super) fn is_for_a_port(&self, condition: &Node, scope: &Scope) -> bool {
        self.port_params().iter().any(|(_, name)| !scope.has(name) && condition.mentions(name))
    }
}

impl Job {
    /// Without a `[cuda]` table, CUDA builds the OpenCL source.
    pub fn for_backend(&self, backend: Backend) -> Result<Self> {
        let key = backend.name();
        let mut draft = JobDraft::clone(&self.draft);
        let Some(own) = draft.root.get(key).cloned() else {
            let absent = || {
                self.place
                    .error("the job has no C version")
                    .fix("add `[openmp]` with `source = \"kernel.c\"`")
            };
            return if backend == Backend::OpenMp { Err(absent()) } else { Ok(self.clone()) };
        };
        own.allow_keys(&["source", "kernel", "options", "params", "constraints"])?;
        if own.get("source").is_some() {
            draft.inline_source = None;
        } else if backend == Backend::OpenMp {
            return Err(own.place.error("the C version names no source").fix("add `source = \"kernel.c\"`"));
        }
        if backend == Backend::OpenMp {
            self.drop_launch_choices(&mut draft)?;
        }
        for (key, node) in own.table()? {
            // The job's own options stay, so that both sides treat floats alike.
            let earlier = draft
                .root
                .get(key)
                .filter(|_| ["options", "constraints"].contains(&key.as_str()))
                .map(Node::items);
            let joined = earlier.map(|earlier| Node::list_of([earlier, node.items()].concat(), &node.place));
            draft.root.put(&[key], joined.unwrap_or_else(|| node.clone()));
        }
        draft.validate()
    }

    /// A C function has no work-groups, and the kernel's parameters are constants to it.
    fn drop_launch_choices(&self, draft: &mut JobDraft) -> Result<()> {
        let own_params =
            draft.root.get("openmp").map(|own| own.section("params")).transpose()?.unwrap_or_default();
        for (param, value) in self
            .params
            .iter()
            .zip(self.default_values()?)
            .filter(|(it, _)| !own_params.contains_key(&it.name) && it.values[0].as_f64().is_some())
        {
            draft.root.put(&["sizes", &param.name], Node::scalar(value, &self.place));
        }
        draft.fixed_local = None;
        let one = Node::scalar(1, &self.place);
        let Kind::Table(root) = &mut draft.root.kind else { return Ok(()) };
        root.retain(|key, _| !["params", "constraints", "local", "default_local"].contains(&key.as_str()));
        match root.get_mut("steps").map(|steps| &mut steps.kind) {
            Some(Kind::List(steps)) => steps
                .iter_mut()
                .for_each(|step| ["global", "local"].iter().for_each(|key| step.put(&[key], one.clone()))),
            _ => root.extend(["global", "local"].map(|key| (key.to_owned(), one.clone()))),
        }
        Ok(())
    }
}
