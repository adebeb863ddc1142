use clpace_results::clock::Stamps;
use std::convert::Infallible;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

const OVERHEAD_NS: u64 = 15_000;

/// A device whose nth launch takes `time(n)`.
struct Script<F> {
    time: F,
    launches: usize,
    now: u64,
}

impl<F: FnMut(usize) -> f64> Script<F> {
    fn new(time: F) -> Self {
        Self { time, launches: 0, now: 1_000_000 }
    }

    fn launch(&mut self, count: usize) -> Result<Vec<Sample>, Infallible> {
        let mut sample = || {
            let (ns, queued) = ((self.time)(self.launches) as u64, self.now);
            self.launches += 1;
            self.now += ns + OVERHEAD_NS;
            let stamps = Stamps {
                queued,
                submitted: queued + 10,
                started: queued + 90,
                ended: queued + 90 + ns,
                is_left_out: false,
            };
            Sample { events: vec![stamps], wall_ns: ns + OVERHEAD_NS, cost_ns: ns + OVERHEAD_NS }
        };
        Ok((0..count).map(|_| sample()).collect())
    }
}

#[test]
fn a_slow_start_is_left_out() {
    let mut device = Script::new(|launch| 1e6 + 4e6 * (-(launch as f64) / 30.0).exp());
    let measured = measure(|count| device.launch(count), Clock::Events, 3e9).unwrap();
    assert!(measured.settled && measured.warm_up_launches > 100);
    assert!(median(&Clock::Events.times(&measured.samples)) < 1.005e6);
}

#[test]
fn sampling_stops_when_tight_or_out_of_time() {
    let spent = |noise: f64| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut device = Script::new(|_| 1e6 * (1.0 + noise * rng.random::<f64>()));
        measure(|count| device.launch(count), Clock::Events, 2e9).unwrap();
        device.now as f64
    };
    assert!(spent(0.001) < 0.6e9);
    assert!((2e9..2.1e9).contains(&spent(1.0)));
}

#[test]
fn broken_timestamps_give_way_to_the_wall_clock() {
    let choose = |ns: f64, spoil: fn(&mut Stamps)| {
        let mut samples = Script::new(|_| ns).launch(7).unwrap();
        samples.iter_mut().for_each(|sample| spoil(&mut sample.events[0]));
        Clock::choose(&samples).0
    };
    for ns in [2e3, 1e5, 1e8] {
        assert_eq!(choose(ns, |_| {}), Clock::Events);
        assert_eq!(choose(ns, |it| *it = Stamps::default()), Clock::Wall);
        assert_eq!(choose(ns, |it| it.ended = it.started - 1), Clock::Wall);
        assert_eq!(choose(ns, |it| (it.started, it.ended) = (it.started * 42, it.ended * 42)), Clock::Wall);
        assert_eq!(choose(ns, |it| (it.started, it.ended) = (it.started / 42, it.ended / 42)), Clock::Wall);
    }
    assert_eq!(choose(2e6, |it| it.ended = it.started + (it.ended - it.started) / 42), Clock::Wall);
}

#[test]
fn hopeless_trials_cost_a_launch_or_two() {
    let look = |time: fn(usize) -> f64| {
        let mut device = Script::new(time);
        let slow = screen(|count| device.launch(count), Clock::Events, Some(1e6)).unwrap().slow;
        (slow, device.launches)
    };
    assert_eq!(look(|_| 1e10), (true, 1));
    assert_eq!(look(|_| 3e6), (true, 2));
    assert_eq!(look(|launch| if launch == 0 { 9e6 } else { 1e6 }), (false, 5), "one unlucky launch");
}

#[test]
fn a_race_under_drift_finds_the_winner_and_the_tie() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let (times, mut turn) = ([1.04e5, 1.002e5, 1e5, 9e5], 0.0);
    let records = race::race(5, Clock::Events, 1e9, |contestant, count| {
        turn += 1.0;
        let drifted = times.get(contestant)? * (1.0 + turn / 2000.0);
        Script::new(|_| drifted * (1.0 + 0.02 * rng.random::<f64>())).launch(count).ok()
    });
    let best = race::leader(&records, 0..5).unwrap();
    assert!([1, 2].contains(&best) && records[1].ties_with(&records[2]));
    assert!(!records[0].ties_with(&records[best]) && records[4].failed);
    assert_eq!(records[3].rounds_ns.len(), 3, "the outclassed one ran on");
}

#[test]
fn a_pair_under_heavy_noise_rarely_errs() {
    use clpace_results::verdict::Verdict;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut count = |slowdown: f64, wanted: &[Verdict]| {
        let pair = |_| {
            let mut load = 1.0;
            let records = race::interleave(
                Clock::Events,
                2e9,
                |ratio| Verdict::of(ratio, 0.03) != Verdict::Unclear,
                |side, count| {
                    load = if rng.random_bool(0.1) { rng.random_range(1.0..2.0) } else { load };
                    Script::new(|_| 2e6 * load * [1.0, slowdown][side] * rng.random_range(1.0..1.3))
                        .launch(count)
                },
            );
            records.map(|[old, new]| Verdict::of(new.ratio_to(&old), 0.03)).unwrap()
        };
        (0..100).map(pair).filter(|verdict| wanted.contains(verdict)).count()
    };
    assert!(count(1.0, &[Verdict::Faster, Verdict::Slower]) <= 3);
    assert_eq!(count(1.2, &[Verdict::Slower]), 100);
}

#[test]
fn ranked_times_agree_with_the_order_and_the_ratios_under_drift() {
    let record = |rounds: &[u64]| race::Record {
        rounds_ns: rounds.iter().map(|&ns| ns as f64).collect(),
        samples: rounds.iter().map(|&wall_ns| Sample { wall_ns, ..Sample::default() }).collect(),
        failed: false,
    };
    // The machine slows down after the competitor has left, so the competitor's own median is the lesser.
    let records = [record(&[150; 3]), record(&[100, 100, 100, 200, 200, 200, 200]), record(&[])];
    let ranking = race::Ranking::new(&records, &[0, 1, 2]).unwrap();
    let time = |index| ranking.timing(index, Clock::Wall, Clock::Wall).map(|it| it.median_ns);
    assert_eq!((ranking.winner, [0, 1, 2].map(time)), (1, [Some(300.0), Some(200.0), None]));
    assert_eq!(ranking.ratio(0).map(|it| (it.median, it.bounds())), Some((1.5, None)));
}

#[test]
fn no_contestant_is_ranked_ahead_of_the_winner() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    for _ in 0..200 {
        let mut record = || {
            let rounds_ns = (0..rng.random_range(3..9)).map(|_| rng.random_range(90.0..110.0)).collect();
            race::Record { rounds_ns, ..race::Record::default() }
        };
        let records = [record(), record(), record(), record()];
        let ranking = race::Ranking::new(&records, &[0, 1, 2, 3]).unwrap();
        assert!((0..4).all(|index| ranking.ratio(index).unwrap().median >= 1.0));
    }
}
