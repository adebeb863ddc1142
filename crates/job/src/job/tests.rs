use super::*;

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
