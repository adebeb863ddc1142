//! How a caller's change to an argument takes the place of the job's own keys that exclude it.

use super::JobDraft;
use super::node::Node;

impl JobDraft {
    /// `changes` is a table like `[args]`.
    pub(super) fn change_args(&mut self, changes: Node) {
        for (name, change) in changes.table().into_iter().flatten() {
            let Ok(keys) = change.table() else { continue };
            self.spell_out(name);
            for (key, value) in keys {
                self.make_room(name, key, value);
                self.changed_keys.insert((name.clone(), key.clone()));
            }
        }
        self.root.put(&["args"], changes);
    }

    /// Turns `x = "random"` and `x = "in.npy"` into tables, so that a further key does not drop the data.
    fn spell_out(&mut self, buffer: &str) {
        let Some(setting) = self.argument(buffer).cloned() else { return };
        match setting.as_text() {
            Some("random") => self.root.put(&["args", buffer, "fill"], setting),
            Some(path) if self.folder.join(path).is_file() => {
                self.root.put(&["args", buffer, "file"], setting)
            }
            _ => {}
        }
    }

    fn make_room(&mut self, buffer: &str, key: &str, value: &Node) {
        let own_fill = self.argument(buffer).and_then(|it| it.get("fill"));
        let excluded: &[&str] = match key {
            "file" => &["fill", "range"],
            "fill" if value.mentions("random") => &["file"],
            "fill" => &["file", "range"],
            "range" if own_fill.is_some_and(|fill| fill.mentions("random")) => &["file"],
            "range" => &["file", "fill"],
            "len" => &["shape"],
            "shape" => &["len"],
            _ => &[],
        };
        for other in excluded {
            // Two changes that contradict each other are reported later, except that a file always wins.
            if key == "file" || !self.changed_keys.contains(&(buffer.into(), (*other).into())) {
                self.root.remove(&["args", buffer, other]);
            }
        }
    }

    fn argument(&self, name: &str) -> Option<&Node> {
        self.root.get("args")?.get(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_replaces_only_the_keys_that_exclude_it() {
        for (own, flags, expected) in [
            ("{ len = 4, range = [0, 9] }", &["x.fill=i"][..], r#"{"len":4,"fill":"i"}"#),
            ("{ range = [0, 9] }", &["x.fill=random"], r#"{"range":[0,9],"fill":"random"}"#),
            ("{ fill = 'i' }", &["x.range=[0,9]"], r#"{"range":[0,9]}"#),
            ("{ fill = [1, 'random'] }", &["x.range=[0,9]"], r#"{"fill":[1,"random"],"range":[0,9]}"#),
            ("{ file = 'a.npy' }", &["x={fill=1}"], r#"{"fill":1}"#),
            ("{ file = 'a.npy' }", &["x.range=[0,9]"], r#"{"range":[0,9]}"#),
            ("{ fill = 'random', range = [0, 9] }", &["x.file=a.npy"], r#"{"file":"a.npy"}"#),
            ("{ len = 4 }", &["x.shape=[3,3]"], r#"{"shape":[3,3]}"#),
            ("{ shape = [3, 3] }", &["x.len=4"], r#"{"len":4}"#),
            ("'random'", &["x.len=4"], r#"{"fill":"random","len":4}"#),
            ("{}", &["x.shape=[2,2]", "x.len=4"], r#"{"shape":[2,2],"len":4}"#),
        ] {
            let draft = JobDraft::from_toml(&format!("args.x = {own}")).unwrap();
            let draft = flags.iter().fold(draft, |draft, flag| draft.arg(flag).unwrap());
            assert_eq!(draft.argument("x").unwrap().to_json().to_string(), expected, "{own}");
        }
    }
}
