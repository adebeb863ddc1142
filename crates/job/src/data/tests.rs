use super::*;

fn layout(name: &str) -> Layout {
    Layout::builtin(name).unwrap()
}

fn file(folder: &tempfile::TempDir, name: &str) -> DataFile {
    DataFile::new(folder.path().join(name), Place::new("job"))
}

fn npy(file: &DataFile, descr: &str, fortran: bool, shape: &str, data: &[u8]) {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let length = (header.len() as u16).to_le_bytes();
    std::fs::write(&file.path, [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat())
        .unwrap();
}

fn load(file: &DataFile, layout: &Layout) -> Result<Vec<f64>> {
    let mut bytes = vec![0; file.extent(layout)?.elements as usize * layout.size];
    file.read(layout, &mut bytes)?;
    Ok(numbers(layout, &bytes).map(|bits| layout.fields[0].scalar.number_of(bits)).collect())
}

#[test]
fn fortran_order_and_big_endian_arrays_come_out_in_row_order() {
    let folder = tempfile::tempdir().unwrap();
    let file = file(&folder, "a.npy");
    npy(&file, "'>f4'", true, "(2, 3)", &[1f32, 4.0, 2.0, 5.0, 3.0, 6.0].map(f32::to_be_bytes).concat());
    assert_eq!(load(&file, &layout("float")).unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(file.extent(&layout("float")).unwrap().shape, Some(vec![3, 2]));
    assert_eq!(file.extent(&layout("float3")).unwrap().elements, 2);
    assert_eq!(load(&file, &layout("float3")).unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
}

#[test]
fn unfit_arrays_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let file = file(&folder, "a.npy");
    npy(&file, "'<f8'", false, "(2,)", &[1.5f64, 2.5].map(f64::to_le_bytes).concat());
    let error = load(&file, &layout("float")).unwrap_err().to_string();
    assert!(error.contains("float64") && error.contains("np.float32"), "{error}");
    assert_eq!(load(&DataFile { any_float: true, ..file.clone() }, &layout("float")).unwrap(), [1.5, 2.5]);

    npy(&file, "'<f4'", false, "(9,)", &[0; 8]);
    assert!(load(&file, &layout("float")).unwrap_err().message.contains("cut short"));
    npy(&file, "[('a', '<i4'), ('b', '<f4')]", false, "(1,)", &[0; 8]);
    assert!(load(&file, &layout("float2")).unwrap_err().message.contains("records"));
}

#[test]
fn each_format_reads_back_what_it_wrote() {
    let folder = tempfile::tempdir().unwrap();
    for (name, type_name) in [
        ("a.npy", "short3"),
        ("a.npy", "half"),
        ("a.bin", "double2"),
        ("a.png", "uchar4"),
        ("a.png", "uchar"),
    ] {
        let (file, layout) = (file(&folder, name), layout(type_name));
        let mut bytes = vec![0; 6 * layout.size];
        Fill::Fields(vec![FieldFill::Random; 4]).generate(&layout, 1, &mut bytes).unwrap();
        file.write(&layout, Some(&[3, 2]), &bytes).unwrap();
        let mut read = vec![0; file.extent(&layout).unwrap().elements as usize * layout.size];
        file.read(&layout, &mut read).unwrap();
        assert_eq!(read, bytes, "{type_name} as {name}");
    }
}

#[test]
fn random_floats_lie_in_the_unit_interval_and_follow_the_seed() {
    for layout in ["half", "float", "double"].map(layout) {
        let generate = |seed| {
            let mut bytes = vec![0; 50_000 * layout.size];
            Fill::Fields(vec![FieldFill::Random]).generate(&layout, seed, &mut bytes).unwrap();
            numbers(&layout, &bytes).map(|bits| layout.fields[0].scalar.number_of(bits)).collect::<Vec<_>>()
        };
        let values = generate(1);
        assert!(values.iter().all(|value| (0.0..1.0).contains(value)));
        assert!((values.iter().sum::<f64>() / 50_000.0 - 0.5).abs() < 0.01);
        assert!(values == generate(1) && values != generate(2));
    }
}

#[test]
fn long_arrays_come_whole_from_memory_and_from_files() {
    let numbers: Vec<u32> = (0..(PIECE_BYTES / 2 + 3) as u32).collect();
    let wanted: Vec<f64> = numbers.iter().map(|&it| it.into()).collect();
    let folder = tempfile::tempdir().unwrap();
    let stored = file(&folder, "a.npy");
    npy(&stored, "'<u4'", false, &format!("({},)", numbers.len()), bytemuck::cast_slice(&numbers));
    let held = DataFile { held: Some(numbers.into()), ..file(&folder, "absent") };
    assert!(
        load(&stored, &layout("uint")).unwrap() == wanted && load(&held, &layout("uint")).unwrap() == wanted
    );
    assert!(load(&held, &layout("float")).unwrap_err().message.contains("the array holds uint32"));
}

#[test]
fn complex_numbers_are_pairs_and_a_record_may_fill_its_padding() {
    let folder = tempfile::tempdir().unwrap();
    let file = file(&folder, "a.npy");
    npy(&file, "'<c8'", true, "(2, 2)", bytemuck::cast_slice(&[1f32, 2.0, 5.0, 6.0, 3.0, 4.0, 7.0, 8.0]));
    assert_eq!(load(&file, &layout("float2")).unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
    assert!(load(&file, &layout("double2")).unwrap_err().to_string().contains("np.complex128"));
    npy(&file, "[('at', '<f4', (4,))]", false, "(1,)", bytemuck::cast_slice(&[1f32, 2.0, 3.0, 9.0]));
    assert_eq!(load(&file, &layout("float3")).unwrap(), [1.0, 2.0, 3.0]);
}
