use proptest::prelude::*;

use super::*;
use clpace_base::limits;
use clpace_testing::seeded;

fn eval(text: &str) -> Result<Value> {
    let mut scope = Scope::default();
    scope.constant("width", 100.into());
    scope.slot("TILE", 0);
    Expr::parse(text, &scope, &Place::new("job.toml").at_line(3))?.eval(&[8.into()])
}

#[test]
fn values_are_those_of_python() {
    for (text, python) in [
        ("width // TILE", "12"),
        ("width / TILE", "12.5"),
        ("-7 // 2", "-4"),
        ("log(8, 2)", "3.0"),
        ("[k * k for k in range(9)][TILE] + sum(k + TILE for k in [1, 2])", "83"),
        ("7 // -2", "-4"),
        ("-7 % 3", "2"),
        ("7 % -3", "-2"),
        ("-7.5 % 2", "0.5"),
        ("1 // 0.1", "9.0"),
        ("-2 ** 2", "-4"),
        ("2 ** -1", "0.5"),
        ("2 ** 3 ** 2", "512"),
        ("2 * 3 ** 2 * 2", "36"),
        ("10 - 3 - 2", "5"),
        ("1 << 2 + 1 | 1", "9"),
        ("6 & 3 == 2", "True"),
        ("1 < TILE <= 8 != 9", "True"),
        ("3 > 2 > 2", "False"),
        ("0 or 5", "5"),
        ("0 and 1 // 0", "0"),
        ("not 1 == 2", "True"),
        ("1 if 0 else 2 if 0 else 3", "3"),
        ("True + True", "2"),
        ("TILE in (4, 8) and 3 not in [3.0]", "False"),
        ("'a' == \"a\" != 1", "True"),
        ("[2**i for i in range(4)]", "[1, 2, 4, 8]"),
        ("[a * b for a in (1, 3) for b in range(a) if b != 1]", "[0, 0, 6]"),
        ("[[i for i in range(2)]]", "[[0, 1]]"),
        ("[1, 2] + list(range(9, 0, -4))", "[1, 2, 9, 5, 1]"),
        ("(1,) * 2", "[1, 1]"),
        ("[4, 5, 6][-1]", "6"),
        ("sum(i for i in range(5))", "10"),
        ("max(1, 2.5) + min([3, 4])", "5.5"),
        ("round(2.5) + math.ceil(1.2) + int(-1.7)", "3"),
        ("0xFF + 0b11 + 1_000 + 1e1 + .5", "1268.5"),
        ("0x9E3779B97F4A7C15 * 3 % 1000", "455"),
        ("gcd(12, 18) + log2(8)", "9.0"),
    ] {
        assert_eq!(eval(text).unwrap().to_string(), python, "{text}");
    }
}

#[test]
fn errors_name_the_place_and_the_cause() {
    for (text, cause) in [
        ("width // (TILE - 8)", "division by zero"),
        ("widht", "did you mean `width`?"),
        ("__import__('os')", "unknown function"),
        ("width.real", "expected an operator"),
        ("TILE > 1 && TILE < 9", "Python's"),
        ("(1 + 2", "expected `)`"),
        ("9 ** 9 ** 9", "too large"),
        ("'a' < 1", "cannot compare"),
        ("range(10**12)", "limit"),
        ("[0] * 10**12", "limit"),
        ("[[[0] * 99999] * 99999] * 99999", "limit"),
        ("[0 for a in range(99999) for b in range(99999) if 0]", "limit"),
        (&"(".repeat(5000), "nested deeper"),
        (&"-".repeat(5000), "nested deeper"),
        (&"not ".repeat(5000), "nested deeper"),
    ] {
        let message = eval(text).unwrap_err().to_string();
        assert!(message.starts_with("job.toml:3: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn long_sums_and_the_deepest_nesting_fit_the_stack() {
    assert_eq!(eval(&["1"; 50_000].join("+")).unwrap(), 50_000.into());
    let depth = limits::EXPRESSION_DEPTH - 1;
    assert_eq!(eval(&format!("{}1{}", "(1+".repeat(depth), ")".repeat(depth))).unwrap(), 100.into());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_gives_a_value_or_an_error(text in r"([-+*/%<>=()\[\],.'0-9 é]|TILE|for|in|if|else|not|range){0,24}") {
        if let Err(error) = eval(&text) {
            prop_assert_eq!(error.place.line(), Some(3));
        }
    }

    #[test]
    fn floor_division_and_modulo_agree(a: i64, b in any::<i32>().prop_filter("divisor", |b| *b != 0)) {
        let law = format!("({a}) // ({b}) * ({b}) + ({a}) % ({b}) == ({a}) and 0 <= ({a}) % ({b}) / ({b}) < 1");
        prop_assert!(eval(&law).unwrap().is_true());
    }
}
