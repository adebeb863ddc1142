import os
import signal
import threading

import clpace
import numpy as np
import pandas
import pytest

TWICE = """kernel void twice(global const float *x, global float *y, float gain) {
    if (V == 1) *(volatile global int *)8 = 0;
    while (V == 9 && ((volatile global const float *)x)[0] >= 0) {}
    y[get_global_id(0)] = (V == 2 ? 3 : gain) * x[get_global_id(0)];
}"""
X = np.arange(512, dtype=np.float32)[::2]


def job(x=X, values=(0,)):
    args = {"x": x, "gain": np.float32(2)}
    return clpace.Job(TWICE, 256, args, expect={"y": 2.0 * X}, local_size=16, params={"V": values})


def test_tuning_survives_a_crash_and_gives_a_table_and_a_page():
    result = clpace.tune(job(values=range(3)))
    assert result.best.params == {"V": 0}
    assert dict(result.to_dataframe()[["params.V", "status"]].values) == {0: "ok", 1: "crashed", 2: "wrong"}
    assert "twice" in repr(result) and "&lt;svg" in result._repr_html_()


def test_tuning_takes_one_objective_or_two():
    assert clpace.tune(job(values=[0]), objective="error").objectives.contenders[0].error == 0
    assert clpace.tune(job(values=[0]), objective=["time", "error"]).objectives.names == ["time", "error"]


def test_arguments_may_come_in_order_and_a_wrong_output_raises():
    def ordered(gain):
        return clpace.Job(
            TWICE, 256, [X, {"file": np.zeros_like(X), "atol": 1e-3}, gain], [None, 2 * X, None], params={"V": [0]}
        )

    assert clpace.bench(ordered(2), time=0.1).kernel.median_ns > 0
    with pytest.raises(clpace.CheckError, match="wrong") as caught:
        clpace.bench(ordered(5), time=0.1)
    assert caught.value.result.wrong


def test_faults_have_types_and_name_their_cause():
    with pytest.raises(clpace.InputError, match="`x`: the array holds float64, but the kernel takes `float`"):
        clpace.bench(job(X.astype(float)))
    with pytest.raises(clpace.NoDeviceError):
        clpace.bench(job(), device="no such thing")
    with pytest.raises(clpace.InputError, match="unknown field `tiem`"):
        clpace.bench(job(), tiem=1)


def test_ctrl_c_from_another_thread_stops_an_endless_kernel(request):
    # A script starts a background job with SIGINT ignored, and Python then installs no handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    threading.Timer(2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        clpace.bench(job(values=[9]), timeout=600)


def test_pick_and_scale():
    source = "kernel void one(global float *y) { y[get_global_id(0)] = 1; }"
    sized = clpace.Job(source, "n", {"y": {"len": "n"}}, sizes={"n": 64})
    assert len(clpace.scale(sized, {"n": [64, 128]}, time=0.5).to_dataframe()) == 2
    assert clpace.pick(sized, time=1).ranking[0].name in {it.name for it in clpace.devices().devices}


def test_minimize_reads_an_array_by_its_rows():
    source = """float objective(const float *x, global const float *p) {
        float sum = 0;
        for (int i = 0; i < p_rows; i++) sum += pow(x[0] * p[2 * i] + x[1] - p[2 * i + 1], 2.0f);
        return sum; }"""
    points = np.array([np.arange(9), 3 * np.arange(9) - 2]).T
    result = clpace.minimize(source, [(-5, 5)], dim=2, data={"p": points}, evaluations=2e4)
    assert result.best_point == pytest.approx([3, -2], abs=1e-3)


def test_a_pick_is_remembered_by_its_arrays_contents():
    source = "kernel void add(global float *y) { y[get_global_id(0)] += 1; }"

    def is_reused(array):
        return clpace.pick(clpace.Job(source, 256, [array], local_size=16), time=1).reused

    assert [is_reused(it) for it in (X, X.copy(), X + 1)] == [False, True, False]


def test_records_and_read_only_arrays_are_taken_and_objects_are_named():
    source = """typedef struct { char tag; float value; } Item;
    kernel void get(global const Item *items, global float *y) {
        y[get_global_id(0)] = items[get_global_id(0)].value; }"""
    items = np.zeros(256, np.dtype([("tag", "i1"), ("value", "f4")], align=True))
    items["value"], items.flags.writeable = X, False
    assert not clpace.bench(clpace.Job(source, 256, {"items": items}, {"y": X}), time=0.1).wrong
    with pytest.raises(clpace.InputError, match="`items` is no array of numbers"):
        clpace.bench(clpace.Job(source, 256, {"items": X.astype(object)}))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: clpace.bench(job(np.ma.masked_equal(X, 2))), "`x` has masked items"),
        (lambda: clpace.bench(job(values=[None])), r"`params.V\[0\]`: invalid type: None"),
        (lambda: clpace.bench(TWICE), "path of a job file"),
        (lambda: clpace.tune(job(), budget=0), "`budget`: invalid value"),
        (lambda: clpace.minimize("ackley", [(0, np.inf)]), r"`bounds\[0\]\[1\]`"),
        (lambda: clpace.bench(clpace.Job(TWICE, 256, [X, X, X], params={"V": [0]})), "^`gain` is a `float`, not"),
    ],
)
def test_a_mistake_names_its_argument(mistake, words):
    with pytest.raises(clpace.InputError, match=words):
        mistake()


def test_paths_and_numbers_that_json_lacks_reach_the_kernel(tmp_path):
    source = "kernel void k(global ulong *y, ulong big, float limit) { *y = isinf(limit) ? big : 0; }"
    (tmp_path / "k.cl").write_text(source)
    big = np.uint64(2**64 - 3)
    arguments = {"big": big, "limit": np.float32("-inf")}
    assert clpace.bench(clpace.Job(tmp_path / "k.cl", 1, arguments, {"y": np.array([big])}), time=0.1).kernel


def test_a_column_major_kernel_gets_a_hint():
    source = "kernel void k(global const float *x, global float *y) { y[get_global_id(0)] = x[get_global_id(0)]; }"
    matrix = np.asfortranarray(X.reshape(16, 16))
    with pytest.raises(clpace.CheckError, match="C order"):
        clpace.bench(clpace.Job(source, 16, {"x": matrix}, {"y": matrix[:, 0]}), time=0.1)
    assert not clpace.bench(clpace.Job(source, 16, {"x": matrix.T}, {"y": matrix[:, 0]}), time=0.1).wrong


def test_minimize_takes_a_data_frame_one_pair_of_bounds_and_one_constraint():
    source = "float objective(const float *p, global const float *y) { return fabs(p[0] - y[1]); }"
    data = pandas.DataFrame({"y": [0, 3]})
    result = clpace.minimize(source, (-5, 5), data=data, constraints="p[0] <= 2", evaluations=2e4)
    assert result.best_point == pytest.approx([2], abs=1e-3)


def test_a_result_replaces_none_of_its_files_and_outlives_a_failed_save(tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k(global float *y) { y[get_global_id(0)] = 1; }")
    path = tmp_path / "job.toml"
    path.write_text("source = 'k.cl'\nglobal = 4\nargs.y.save = '/dev/full'")
    with pytest.raises(clpace.InputError, match="cannot write") as caught:
        clpace.bench(path, time=0.01)
    for name in ("job.toml", "k.cl"):
        with pytest.raises(clpace.InputError, match="overwrite"):
            caught.value.result.save(tmp_path / name)
    caught.value.result.save(tmp_path / "result.json")
    assert "median_ns" in (tmp_path / "result.json").read_text()


def test_optimize_writes_a_job_that_has_the_arrays(tmp_path):
    source = "kernel void k(global const float *x, global float *y) { y[get_global_id(0)] = 2 * x[get_global_id(0)]; }"
    result = clpace.optimize(clpace.Job(source, 256, {"x": X}, {"y": 2.0 * X}), into=tmp_path, time=1)
    assert result.gain >= 1
    assert np.array_equal(np.fromfile(tmp_path / "x.input.bin", np.float32), X)
    assert not clpace.bench(result.job_file, time=0.1).wrong


def test_explain_counts_a_kernel_and_raises_for_a_fault():
    assert clpace.explain(job(), rewrites=False).flops == 256
    overrun = clpace.Job(TWICE, 512, {"x": X, "gain": np.float32(2)}, local_size=16, params={"V": [0]})
    with pytest.raises(clpace.CheckError) as raised:
        clpace.explain(overrun)
    assert raised.value.result.findings[0].kind == "out-of-bounds"


def test_functions_make_the_source_and_judge_the_output():
    def source(params):
        return f"kernel void k(global float2 *y) {{ y[get_global_id(0)] = {params['LEVEL']}; }}"

    def is_high(found, expected):
        assert found.shape == expected.shape == (64, 2)
        return found.min() > 1

    made = clpace.Job(source, 64, local_size=8, params={"LEVEL": [2, 1, 3]}, check={"y": is_high})
    trials = clpace.tune(made).trials
    assert [it.params["LEVEL"] for it in trials if it.status == "wrong"] == [1]
