use clpace_base::error::{Place, Result};
use proptest::prelude::*;

use super::csr::Csr;

fn parse(rest: &str) -> Result<Csr> {
    super::market::parse(&format!("%%MatrixMarket matrix {rest}"), &Place::new("a.mtx"))
}

#[test]
fn each_kind_of_file_gives_its_whole_matrix() {
    for (text, indptr, indices, data) in [
        (
            "coordinate real general\n% c\n2 2 3\n2 1 5\n1 2 1D1\n2 1 1\n",
            [0, 1, 2],
            &[1, 0][..],
            &[10.0, 6.0][..],
        ),
        ("coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", [0, 2, 3], &[0, 1, 0], &[1.0; 3]),
        ("coordinate integer skew-symmetric\n2 2 1\n2 1 3\n", [0, 1, 2], &[1, 0], &[-3.0, 3.0]),
        ("array real general\n2 2\n1\n2\n0\n4\n", [0, 1, 3], &[0, 0, 1], &[1.0, 2.0, 4.0]),
        ("array real symmetric\n2 2\n1\n2\n3\n", [0, 2, 4], &[0, 1, 0, 1], &[1.0, 2.0, 2.0, 3.0]),
        ("array real skew-symmetric\n2 2\n7\n", [0, 1, 2], &[1, 0], &[-7.0, 7.0]),
    ] {
        let matrix = parse(text).unwrap();
        assert_eq!(
            (&matrix.indptr[..], &matrix.indices[..], &matrix.data[..]),
            (&indptr[..], indices, data),
            "{text}"
        );
    }
}

proptest! {
    #![proptest_config(clpace_testing::seeded())]
    #[test]
    fn a_file_gives_a_sound_matrix_or_an_error_with_a_fix(
        text in "(coordinate|array) (real|pattern) (general|symmetric|skew-symmetric)\n[12] [12]( [0-2])?\n(([0-3] ){0,2}[0-3x]\n){0,4}"
    ) {
        match parse(&text) {
            Ok(matrix) => {
                prop_assert_eq!(matrix.indptr.last(), Some(&(matrix.data.len() as u32)));
                prop_assert!(matrix.indices.iter().all(|&column| u64::from(column) < matrix.columns));
            }
            Err(error) => prop_assert!(error.fix.is_some()),
        }
    }
}
