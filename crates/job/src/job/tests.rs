use super::*;
use crate::description::{Caller, Edit, JobDescription, ReferenceDescription};

const SOURCE: &str = "kernel void k(global float *x) { x[get_global_id(0)] = TILE; }";

fn draft(toml: &str) -> Result<JobDraft> {
    Ok(JobDraft::from_toml(toml)?.with_source(SOURCE))
}

#[test]
fn mistakes_name_their_line_and_fix() {
    for (toml, expected) in [
        (
            "global = 8\nconstrains = []",
            "<job>:2: unknown key `constrains`\n  fix: did you mean `constraints`?",
        ),
        ("global = 8\n\npad = \"yes\"", "<job>:3: expected `true` or `false`"),
        (
            "global = [\"widht\"]\n[sizes]\nwidth = 4",
            "<job>:1: in `widht`: unknown name `widht`\n  fix: did you mean `width`?",
        ),
        ("global = 8\n[sizes]\nn = \"1 // 0\"", "<job>:3: in `1 // 0`: division by zero"),
        ("global = [8, 8]\nlocal = [4]", "<job>:2: the local size has 1 dimension(s)"),
        ("global = 8\n[params]\nTILE = []", "<job>:3: the parameter has no values"),
        ("global = 8\n[params]\nTILE = [\"1\\n#include <x>\"]", "cannot be a macro's value"),
        ("global = 8\n[params]\n\"A-B\" = [1]", "cannot name a macro"),
        ("global = 8\nglobal = 9", "<job>:2: duplicate key"),
        ("pad = true", "the global size is missing"),
    ] {
        let error = draft(toml).and_then(|draft| draft.validate()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn flags_change_sizes_and_parameters() {
    let toml = "global = \"n\"\nlocal = \"WG\"\n[sizes]\nn = 8\ntwice = \"2 * n\"\n[params]\nWG = [1, 2]\nTILE = \"[2**i for i in range(3)]\"";
    let job = draft(toml).unwrap().set("n=32").unwrap().local("16").validate().unwrap();
    assert_eq!(job.sizes["twice"], 64.into());
    assert_eq!(job.params[0].values, [16.into()]);
    assert_eq!(job.params[1].values, [1.into(), 2.into(), 4.into()]);
    assert_eq!(job.build_slots(), [1], "the source never mentions WG");
    assert!(draft(toml).unwrap().set("TIEL=2").unwrap_err().to_string().contains("did you mean `TILE`?"));
}

#[test]
fn files_as_windows_saves_them_give_the_same_job() {
    let folder = tempfile::tempdir().unwrap();
    let toml = "source = \"k.cl\"\nglobal = 8\n[params]\nTILE = [2, 4]\n".replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{toml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(folder.path().join("k.cl"), format!("\u{feff}{SOURCE}")).unwrap();
    for bytes in [format!("\u{feff}{toml}").into_bytes(), utf16] {
        std::fs::write(folder.path().join("job.toml"), bytes).unwrap();
        let job = JobDraft::open(folder.path().join("job.toml")).unwrap().validate().unwrap();
        assert_eq!((job.params[0].values.len(), job.source.files[0].text.as_str()), (2, SOURCE));
    }
}

#[test]
fn the_digest_covers_headers() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), "#include \"a.h\"").unwrap();
    std::fs::write(folder.path().join("a.h"), "#include \"a.h\"\n# include <b.h>").unwrap();
    let source = |header: &str| {
        std::fs::write(folder.path().join("b.h"), header).unwrap();
        JobDraft::open(folder.path().join("k.cl")).unwrap().global("8").validate().unwrap().source
    };
    let (old, new) = (source("OLD"), source("NEW"));
    assert!(old.digest != new.digest && new.mentions("NEW"));
    assert!(old.check_headers_unchanged().is_err() && new.check_headers_unchanged().is_ok());
}

#[test]
fn a_log_that_ignores_line_directives_gets_the_users_lines() {
    let text = draft("global = 8").unwrap().validate().unwrap().source.between("#define A 1\n", "");
    let line = text.lines().position(|line| line == SOURCE).unwrap() + 1;
    let log = format!("<kernel>:{line}:55: error: TILE\n<kernel>:2:9: note: A");
    assert_eq!(
        clpace_source::text::relocate_log(&text, &log),
        "<source>:1:55: error: TILE\n<kernel>:2:9: note: A"
    );
}

#[test]
fn a_description_written_as_a_job_file_gives_the_same_job() {
    let toml = r#"
        global = ["n", 2]
        pad = true
        constraints = "TILE < 3"
        sizes = { n = 8, huge = 18446744073709551615 }
        params = { T = ["float"], TILE = "range(1, 3)" }
        args = { x = { len = "n", fill = "i", rtol = 0.5 }, gain = -inf, pair = { len = 1, b = [2, 3] } }
        reference = { kernel = "plain", local = [1, 1] }
        cuda = { options = "-O3", params.W = [1, 2] }"#;
    let job = draft(toml).unwrap().local("4x1").validate().unwrap();
    let written = job.to_draft().description().to_toml();
    let again = draft(&written).unwrap().validate().unwrap();
    assert_eq!(again.to_draft().description().to_toml(), written);
    assert_eq!(again.fingerprint().unwrap().data, job.fingerprint().unwrap().data);
    assert_eq!(again.fingerprint().unwrap().launch, job.fingerprint().unwrap().launch);
    assert_eq!((&again.sizes, &again.params[0].values), (&job.sizes, &job.params[0].values));
    assert!(
        again.steps[0].pad
            && again.for_backend(clpace_results::device::Backend::Cuda).unwrap().params.len() == 3
    );
}

#[test]
fn a_copy_of_a_job_takes_another_source_with_the_original_as_its_reference() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), SOURCE).unwrap();
    std::fs::write(folder.path().join("job.toml"), "source = 'k.cl'\nglobal = 8").unwrap();
    let original = JobDraft::open(folder.path().join("job.toml")).unwrap().validate().unwrap();
    let mut copy = original.to_draft();
    let description = copy.description_mut();
    let mut reference = ReferenceDescription { source: description.source.take(), ..Default::default() };
    reference.step.launch = description.launch.clone();
    description.reference = Some(reference);
    let copy = copy.with_source("kernel void k() {}").global("2").validate().unwrap();
    let reference = copy.reference.unwrap();
    assert_eq!(reference.source.unwrap().digest, original.source.digest);
    assert_eq!((reference.step.global[0].text(), copy.steps[0].global[0].text()), ("8", "2"));
}

#[test]
fn messages_use_the_callers_names() {
    for (caller, place, fix) in [
        (Caller::Rust, "JobDraft::global: ", "`.global("),
        (Caller::CommandLine, "--global: ", "`--global "),
        (Caller::Python, "global_size: ", "`global_size="),
    ] {
        let draft = JobDraft::from_source(SOURCE).called_from(caller);
        assert!(draft.validate().unwrap_err().fix.unwrap().contains(fix));
        assert!(draft.global("n").validate().unwrap_err().to_string().starts_with(place));
    }
    let from_file = draft("").unwrap().called_from(Caller::CommandLine);
    assert!(from_file.validate().unwrap_err().fix.unwrap().contains("`global = ["));
}

#[test]
fn a_change_for_one_run_uses_the_callers_form_even_for_a_job_file() {
    for (caller, set, longer) in [
        (Caller::Rust, "`.set(\"T=int\")`", "`TuneOptions::budget` or `Options::time`"),
        (Caller::CommandLine, "`--set T=int`", "`--budget` or `--time`"),
        (Caller::Python, "`T = [\"int\"]` under `[params]`", "`budget=` or `time=`"),
    ] {
        let from_file = draft("").unwrap().called_from(caller);
        assert_eq!(from_file.example(Edit::Set("T", "\"int\"")), set);
        assert_eq!(from_file.example(Edit::LongerSearch), longer);
        assert_eq!(from_file.example(Edit::Pad), "`pad = true`");
    }
}

#[test]
fn every_key_of_the_schema_is_read() {
    let schema = JobDescription::schema();
    assert_eq!(schema["additionalProperties"], false);
    let keys = schema["properties"].as_object().unwrap();
    assert!(keys.contains_key("default_local"));
    for (key, property) in keys {
        assert!(property["description"].is_string(), "{key}");
        let read = JobDraft::from_toml(&format!("{key} = {{}}"));
        assert!(read.err().is_none_or(|error| !error.message.contains("unknown key")), "{key}");
    }
}
