use super::*;
use clpace_results::device::DeviceType::{self, Cpu, Gpu};

fn device(name: &str, kind: DeviceType, compute_units: u64, clock_mhz: u64) -> DeviceInfo {
    DeviceInfo {
        name: name.into(),
        kind,
        compute_units,
        clock_mhz,
        platform: "own".into(),
        ..DeviceInfo::default()
    }
}

fn ranked(devices: &[DeviceInfo], requirements: &Requirements, work: &str) -> PickResult {
    let indexed = devices.iter().enumerate().map(|(index, it)| (DeviceInfo { index, ..it.clone() }, None));
    rank(&indexed.collect::<Vec<_>>(), requirements, Weights::parse(work).unwrap())
}

fn order(devices: &[DeviceInfo], work: &str) -> Vec<usize> {
    ranked(devices, &Requirements::default(), work).ranking.iter().map(|it| it.device.index).collect()
}

#[test]
fn peaks_are_the_vendors_published_ones() {
    for (name, units, clock, tflops) in [
        ("NVIDIA H100 80GB HBM3", 132, 1980, 66.9),
        ("NVIDIA A100-PCIE-40GB", 108, 1410, 19.5),
        ("NVIDIA GeForce RTX 4090", 128, 2520, 82.6),
        ("NVIDIA RTX A1000", 18, 1462, 6.7),
        ("gfx1100", 48, 2500, 61.4),
        ("AMD Radeon RX 6900 XT", 80, 2250, 23.0),
        ("gfx942:sramecc+:xnack-", 304, 2100, 163.4),
        ("Intel(R) Arc(TM) A770 Graphics", 512, 2400, 19.7),
        ("Intel(R) Arc(TM) B580 Graphics", 160, 2670, 13.7),
        ("AMD Radeon RX 9070 XT (radeonsi, gfx1201, LLVM 20.1.2)", 64, 2970, 48.7),
        ("Intel(R) Arc(TM) Graphics", 64, 2050, 4.2),
        ("Intel(R) Arc(TM) Graphics", 128, 2250, 4.6),
    ] {
        let peak = estimate::estimate(&device(name, Gpu, units, clock)).1.peak_gflops / 1000.0;
        assert!((peak - tflops).abs() < 0.1, "{name}: {peak}");
    }
}

#[test]
fn a_small_discrete_gpu_beats_an_integrated_one_with_more_units() {
    let laptop = [
        device("Intel(R) HD Graphics 4400", Gpu, 20, 400),
        device("Core i7-4500U", Cpu, 4, 1800),
        device("GeForce GT 750M", Gpu, 2, 1085),
    ];
    assert_eq!(order(&laptop, "compute"), [2, 0, 1]);
    assert_eq!(order(&laptop, "transfer")[2], 2);
}

#[test]
fn an_unknown_vendor_and_a_missing_clock_widen_the_range() {
    let width = |device| {
        let estimate = estimate::estimate(&device).1;
        assert!(estimate.low_gflops > 0.0);
        estimate.high_gflops / estimate.low_gflops
    };
    assert!(width(device("Tesla T4", Gpu, 40, 0)) > width(device("Tesla T4", Gpu, 40, 1590)));
    assert!(width(device("", Gpu, 0, 0)) > width(device("Apple M1", Gpu, 8, 1000)));
    assert_eq!(
        order(&[device("Xeon", Cpu, 16, 3000), device("NVIDIA GeForce RTX 3090", Gpu, 82, 210)], "compute"),
        [1, 0]
    );
}

#[test]
fn one_gpu_behind_two_platforms_is_one_and_two_like_cards_are_two() {
    let card = device("TITAN V", Gpu, 80, 1455);
    let other = DeviceInfo { platform: "other".into(), ..card.clone() };
    let result = ranked(
        &[card.clone(), card.clone(), other.clone(), other.clone()],
        &Requirements::default(),
        "compute",
    );
    assert_eq!(result.ranking.iter().map(|it| it.also_as.clone()).collect::<Vec<_>>(), [[2], [3]]);

    let at = |device: &DeviceInfo, name: &str, bus: &str| DeviceInfo {
        name: name.into(),
        pci_address: Some(bus.into()),
        ..device.clone()
    };
    assert_eq!(
        order(&[at(&card, "gfx1030", "03:00"), at(&other, "Radeon RX 6800", "03:00")], "compute").len(),
        1
    );
    assert_eq!(order(&[at(&card, "same", "03:00"), at(&other, "same", "04:00")], "compute").len(), 2);
}

#[test]
fn requirements_filter_first() {
    let big = DeviceInfo {
        opencl_version: "1.2".into(),
        global_memory_bytes: 8 << 30,
        ..device("TITAN V", Gpu, 80, 1455)
    };
    for (requirement, met) in [
        ("opencl=1.2", true),
        ("opencl>=2", false),
        ("memory=8GiB", true),
        ("memory=8.5G", false),
        ("fp64", false),
        ("cl_khr_fp16", false),
    ] {
        let result = ranked(
            std::slice::from_ref(&big),
            &Requirements::default().with(requirement).unwrap(),
            "memory=2,fp64",
        );
        assert_eq!((result.ranking.len() == 1, result.excluded.is_empty()), (met, met), "{requirement}");
    }
    assert!(Requirements::default().with("memory=é").is_err() && Weights::parse("memroy").is_err());
}

#[test]
fn stacked_memory_beats_a_faster_graphics_card_for_bandwidth() {
    let cards =
        [device("NVIDIA GeForce RTX 4090", Gpu, 128, 2520), device("NVIDIA H100 80GB HBM3", Gpu, 132, 1980)];
    assert_eq!((order(&cards, "compute"), order(&cards, "memory")), (vec![0, 1], vec![1, 0]));
}
