use clpace_space::expr::Value;

use super::*;
use crate::{JobDraft, Options, devices};

/// Each variant gives the first one's bits on the job's own data, which is all ones.
const SOURCE: &str = "kernel void k(global const float *in, global const int *count, global float *out, float gain) {
    const int i = get_global_id(0);
    const float x = in[i];
    const float variants[] = {
        x, in[i], x + 64 - 64, clamp(x, -1e6f, 1e6f), isinf(x) ? 0 : x, isnan(x) ? 0 : x, x * gain, x * count[i],
    };
    out[i] = variants[V];
}";
const JOB: &str = "global = 4096\nlocal = 64\n[params]\nV = \"range(8)\"\n[args]\ngain = 1.0
in = { len = 4096, fill = 1 }\ncount = { len = 4096, fill = 1 }\nout = { len = 4096 }";

#[test]
fn each_set_shows_a_difference_that_tame_data_hides() -> Result<()> {
    let device = std::env::var("CLPACE_TEST_DEVICE").unwrap_or("Portable Computing Language".into());
    let options = Options { device: Some(device), ..Options::default() };
    let job = JobDraft::from_toml(JOB)?.with_source(SOURCE).validate()?;
    let mut worker = ManagedWorker::new(&devices::choose(&options)?.0, &job.folder, options.limits());
    let prepared = PreparedJob::new(&job, options.seed, &mut worker)?;
    for (variant, varied, expected) in [
        (1, Varied::AllData, None),
        (2, Varied::FloatsInMemory, Some(DataSet::FullMantissas)),
        (3, Varied::FloatsInMemory, Some(DataSet::Large)),
        (4, Varied::FloatsInMemory, Some(DataSet::Infinities)),
        (5, Varied::FloatsInMemory, Some(DataSet::Nan)),
        (6, Varied::AllData, Some(DataSet::FullMantissas)),
        (7, Varied::AllData, Some(DataSet::FullMantissas)),
    ] {
        let sides = [
            prepared.load(&mut worker, &prepared.default)?,
            prepared.load(&mut worker, &[Value::Int(variant)])?,
        ];
        assert_eq!(prepared.check(&mut worker, &sides[1])?, None, "{variant}");
        assert_eq!(first_difference(&prepared, &mut worker, &sides, varied)?, expected, "{variant}");
    }
    Ok(())
}
