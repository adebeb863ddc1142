use super::*;
use crate::text::{Source, SourceFile};

fn sampled(body: &str, n: f64) -> Outcome {
    let text = format!(
        "kernel void k(global float *a, global float *b, int n) {{ int i = get_global_id(0); {body} }}"
    );
    let source = Source::new(vec![SourceFile { path: "k.cl".into(), text }], "", ".".as_ref()).unwrap();
    let unit = crate::syntax::parse(&source, &[]).unwrap();
    let buffer = || Given::Buffer(Box::new(|_, _| Some(0.5)));
    let arguments = vec![buffer(), buffer(), Given::Numbers(vec![n])];
    run(
        &unit,
        unit.function("k").unwrap(),
        &Trial { global: vec![256], local: vec![64], arguments, fuel: 10_000 },
    )
}

#[test]
fn the_reach_follows_loops_casts_and_vectors() {
    for (body, reach) in [
        ("for (int j = 0; j < n; j++) b[i] += a[i * n + j];", 2560),
        ("b[i] = ((global float4 *)a)[i].y;", 1024),
        ("b[i] = vload2(i, a + 3).x;", 515),
        ("if (i < n) b[i] = a[i];", 2),
    ] {
        let n = if reach == 2 { 2.0 } else { 10.0 };
        assert_eq!(sampled(body, n).parameters[0].sure_reach, reach, "{body}");
    }
}

#[test]
fn an_endless_loop_and_a_division_by_zero_are_reported() {
    assert!(sampled("for (;;) {}", 0.0).is_cut_short);
    assert!(sampled("b[i / n] = 1;", 0.0).divides_by_zero);
}
