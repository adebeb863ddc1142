//! Generated kernels, whose verdicts are checked by listing every address of every small launch.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::safety::{Launches, Safe, examine};

const KERNELS: usize = 400;
const LOCAL: i64 = 2;

/// What a work-item has at one place in the kernel.
#[derive(Clone, Copy, Default)]
struct Item {
    x: i64,
    y: i64,
    size: i64,
    n: i64,
    t: i64,
    j: i64,
    r: i64,
}

/// An expression as source, and its meaning.
type Term = (&'static str, fn(&Item) -> i64);

const OWN: &[Term] = &[
    ("x", |it| it.x),
    ("x * n", |it| it.x * it.n),
    ("4 * x", |it| 4 * it.x),
    ("y * n + x", |it| it.y * it.n + it.x),
    ("y * size + x", |it| it.y * it.size + it.x),
    ("n * (y + 1 + t) + x", |it| it.n * (it.y + 1 + it.t) + it.x),
    ("x / n * 4 + x % n", |it| it.x / it.n * 4 + it.x % it.n),
    ("(int)(get_local_id(0) * 3 + get_group_id(0))", |it| it.x % LOCAL * 3 + it.x / LOCAL),
    ("(int)(get_group_id(0) * get_local_size(0) + get_local_id(0))", |it| {
        it.x / LOCAL * LOCAL.min(it.size - it.x / LOCAL * LOCAL) + it.x % LOCAL
    }),
];
const SHARED: &[Term] = &[
    ("0", |_| 0),
    ("1", |_| 1),
    ("2", |_| 2),
    ("4", |_| 4),
    ("n", |it| it.n),
    ("t", |it| it.t),
    ("n - 1 - t", |it| it.n - 1 - it.t),
    ("n * t", |it| it.n * it.t),
    ("size", |it| it.size),
    ("(int)get_num_groups(0)", |it| (it.size + LOCAL - 1) / LOCAL),
    ("min(n, x + 2)", |it| it.n.min(it.x + 2)),
    ("max(t, y)", |it| it.t.max(it.y)),
];
const INDICES: &[Term] = &[
    ("r", |it| it.r),
    ("r + t", |it| it.r + it.t),
    ("r + j", |it| it.r + it.j),
    ("r + j * n", |it| it.r + it.j * it.n),
    ("2 * r + 1", |it| 2 * it.r + 1),
    ("j", |it| it.j),
    ("n * t + x", |it| it.n * it.t + it.x),
];
const GUARDS: &[Term] = &[
    ("1", |_| 1),
    ("x < n", |it| (it.x < it.n).into()),
    ("x <= n", |it| (it.x <= it.n).into()),
    ("x < n - t && y < 2", |it| (it.x < it.n - it.t && it.y < 2).into()),
    ("!(x >= n || y)", |it| (it.x < it.n && it.y == 0).into()),
    ("x == t", |it| (it.x == it.t).into()),
    ("j != 0", |it| (it.j != 0).into()),
    ("(uint)x < t - 1", |it| ((it.x as u32) < (it.t - 1) as u32).into()),
];
const STRIDES: &[Term] = &[("1", |_| 1), ("2", |_| 2), ("n", |it| it.n), ("size", |it| it.size)];
/// The ways to touch so many bytes.
const WIDTHS: &[(&str, i64)] = &[("uchar", 1), ("ushort", 2), ("uchar3", 4)];

#[derive(Clone, Debug)]
struct Kernel {
    start: Term,
    /// The counter's first value, limit and stride.
    counter: [Term; 3],
    is_downwards: bool,
    guard: Term,
    step: Term,
    is_step_guarded: bool,
    scale: i64,
    /// The store and the load, each with its index and its width.
    accesses: [(Term, (&'static str, i64)); 2],
    stores_at_the_end: bool,
}

fn kernels() -> impl Strategy<Value = Kernel> {
    let first = prop_oneof![2 => select(&SHARED[..2]), 1 => select(SHARED), 1 => select(OWN)];
    let counter = (first, select(SHARED), select(STRIDES), prop::bool::weighted(0.2));
    let step = (prop_oneof![Just(SHARED[0]), select(SHARED)], any::<bool>());
    let access = || (prop_oneof![Just(INDICES[0]), select(INDICES)], select(WIDTHS));
    (select(OWN), counter, select(GUARDS), step, 2..=5i64, [access(), access()], prop::bool::weighted(0.3))
        .prop_map(
            |(
                start,
                (first, limit, stride, is_downwards),
                guard,
                (step, is_step_guarded),
                scale,
                accesses,
                stores_at_the_end,
            )| {
                let counter = if is_downwards { [limit, first, stride] } else { [first, limit, stride] };
                Kernel {
                    start,
                    counter,
                    is_downwards,
                    guard,
                    step,
                    is_step_guarded,
                    scale,
                    accesses,
                    stores_at_the_end,
                }
            },
        )
}

impl Kernel {
    fn text(&self) -> String {
        let [store, load] = self
            .accesses
            .map(|(index, (ty, _))| format!("*(global {ty} *)(a + {} * ({}))", self.scale, index.0));
        let [first, limit, stride] = self.counter.map(|it| it.0);
        let (test, change) = if self.is_downwards { (">=", "-=") } else { ("<", "+=") };
        let step = format!("r += {};", self.step.0);
        let (guarded, always) = if self.is_step_guarded { (&*step, "") } else { ("", &*step) };
        let (start, guard) = (self.start.0, self.guard.0);
        let last = if self.stores_at_the_end { format!("if ({guard}) {store} = 0;") } else { String::new() };
        format!(
            "kernel void k(global uchar *a, int n, int t) {{
                int x = get_global_id(0), y = get_global_id(1), size = get_global_size(0), r = {start}, j;
                for (j = {first}; j {test} {limit}; j {change} {stride}) {{
                    if ({guard}) {{ {load}; {store} = 1; {guarded} }} {always}
                }}
                {last} }}"
        )
    }

    /// Each byte that a work-item touches, and whether it stores there.
    fn bytes(&self, mut item: Item) -> Vec<(i64, bool)> {
        let mut bytes = Vec::new();
        let mut touch = |item: &Item, stores: bool| {
            let (index, (_, width)) = self.accesses[usize::from(!stores)];
            bytes.extend((0..width).map(|nth| (self.scale * index.1(item) + nth, stores)));
        };
        let [first, limit, stride] = self.counter.map(|it| it.1(&item));
        (item.r, item.j) = (self.start.1(&item), first);
        while (item.j < limit) != self.is_downwards {
            let passes = self.guard.1(&item) != 0;
            if passes {
                touch(&item, false);
                touch(&item, true);
            }
            if passes || !self.is_step_guarded {
                item.r += self.step.1(&item);
            }
            item.j += if self.is_downwards { -stride } else { stride };
        }
        if self.stores_at_the_end && self.guard.1(&item) != 0 {
            touch(&item, true);
        }
        bytes
    }

    fn races(&self, launch: Item, rows: i64) -> bool {
        let mut users: HashMap<i64, Vec<(i64, bool)>> = HashMap::new();
        for id in 0..launch.size * rows {
            for (byte, stores) in self.bytes(Item { x: id % launch.size, y: id / launch.size, ..launch }) {
                users.entry(byte).or_default().push((id, stores));
            }
        }
        users.values().any(|all| all.iter().any(|it| it.1) && all.iter().any(|it| it.0 != all[0].0))
    }

    fn races_despite(&self, safe: &Safe, [sizes, n, t]: [(i64, i64); 3], rows: i64) -> bool {
        let values =
            |argument, (low, high), any| if safe.pinned.contains(&argument) { low..=high } else { any };
        let mut sizes = (sizes.0..=sizes.1).filter(|size| !safe.needs_whole_groups || size % LOCAL == 0);
        sizes.any(|size| {
            values(1, n, 1..=7).any(|n| {
                values(2, t, -2..=5).any(|t| self.races(Item { size, n, t, ..Item::default() }, rows))
            })
        })
    }
}

#[test]
fn no_proved_launch_has_a_race() {
    let range = |lows: std::ops::Range<i64>| (lows, 0..4i64).prop_map(|(low, more)| (low, low + more));
    let cases = (kernels(), [range(2..5), range(1..5), range(-1..3)], select(&[1, 1, 3][..]));
    let mut runner = TestRunner::new(clpace_testing::seeded());
    let mut proved = 0;
    for _ in 0..KERNELS {
        let (kernel, ranges, rows) = cases.new_tree(&mut runner).unwrap().current();
        let [sizes, n, t] = ranges;
        let launches = Launches {
            global: vec![sizes.0 as u64..=sizes.1 as u64, 1..=rows as u64],
            local: Some(vec![LOCAL as u64, 1]),
            integers: vec![None, Some(n.0.into()..=n.1.into()), Some(t.0.into()..=t.1.into())],
        };
        if let Ok(safe) = examine(&kernel.text(), "k", &launches) {
            assert!(!kernel.races_despite(&safe, ranges, rows), "{}\n{launches:?}\n{safe:?}", kernel.text());
            proved += 1;
        }
    }
    assert!(proved > KERNELS / 10, "only {proved} were proved");
}

proptest! {
    #![proptest_config(clpace_testing::seeded())]

    /// The rows are made to hold at one point, most of them tightly and some as equations.
    #[test]
    fn inequalities_with_a_solution_never_contradict(
        point in prop::array::uniform4(-9..9i128),
        rows in prop::collection::vec((prop::array::uniform4(-7..8i128), 0..3i128, prop::bool::weighted(0.2)), 1..9),
    ) {
        let mut all = Vec::new();
        for (factors, slack, is_equation) in rows {
            let total: i128 = factors.iter().zip(point).map(|(factor, value)| factor * value).sum();
            if is_equation {
                all.push((factors.map(|it| -it).to_vec(), total));
            }
            all.push((factors.to_vec(), -total - if is_equation { 0 } else { slack }));
        }
        prop_assert!(!crate::safety::inequalities::contradict(all));
    }
}
