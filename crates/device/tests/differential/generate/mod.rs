//! Random kernels that are free of races and undefined behaviour, each with a launch and its data.
//!
//! Every integer expression knows its range, and an input is as long as its largest index needs. A work-item
//! writes only to its own slots of an output, or through atomics whose order does not matter.

mod arguments;
mod frame;
mod helpers;
mod idioms;
mod int;
mod integers;
mod loops;
mod outputs;
mod reals;
mod snippets;
mod statements;

use std::collections::BTreeMap;

use clpace_source::kernel::Launch;

use crate::dice::Dice;
use arguments::Arguments;
pub use arguments::{Buffer, Element};
use int::Int;
use outputs::Output;

pub const KERNEL_NAME: &str = "generated";

/// About this many loop iterations in a launch keep an interpreting driver quick.
const ITERATIONS: i128 = 4000;

pub struct Generated {
    pub source: String,
    pub launch: Launch,
    pub buffers: Vec<Buffer>,
    /// The integer arguments that the rewriter is told of.
    pub integers: BTreeMap<String, i128>,
    pub aliased: bool,
}

/// A variable of the kernel's floating-point type, or a vector of it.
#[derive(Clone)]
struct Real {
    name: String,
    width: usize,
}

/// What the next statement may use and do.
#[derive(Clone, Default)]
struct Scope {
    /// These are never assigned again, so a condition may narrow their ranges.
    ints: Vec<Int>,
    /// Their ranges hold after every assignment.
    changing_ints: Vec<Int>,
    reals: Vec<Real>,
    /// The work-item's place along each axis of the problem, with that axis's extent.
    axes: Vec<(Int, Int)>,
    /// Of the loops around this place.
    counters: Vec<Int>,
    outputs: Vec<Output>,
    /// Inside a helper: the one input that it was given.
    helper_input: Option<usize>,
    /// How often a loop here may repeat.
    trips: i128,
    depth: usize,
    can_break: bool,
    can_continue: bool,
    can_return: bool,
}

struct Generator {
    dice: Dice,
    /// `float` or `double`.
    real: &'static str,
    uses_vectors: bool,
    arguments: Arguments,
    scope: Scope,
    /// Macros, types, tables and helpers.
    preamble: String,
    /// Declarations at the top of the current function.
    hoisted: String,
    body: String,
    names: usize,
}

pub fn generate(seed: u64) -> Generated {
    let dice = Dice::new(seed);
    let mut generator = Generator {
        real: if dice.percent(20) { "double" } else { "float" },
        uses_vectors: dice.percent(20),
        arguments: Arguments::new(dice.percent(10)),
        dice,
        scope: Scope::default(),
        preamble: String::new(),
        hoisted: String::new(),
        body: String::new(),
        names: 0,
    };
    let (global, local) = generator.kernel_body();
    let Generator { dice, arguments, preamble, hoisted, body, .. } = generator;
    let parameters = arguments.declarations.join(", ");
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n{preamble}\
         __kernel void {KERNEL_NAME}({parameters}) {{\n{hoisted}{body}}}\n"
    );
    Generated {
        source,
        buffers: arguments.filled_buffers(&dice),
        launch: Launch {
            repetition: Default::default(),
            kernel: KERNEL_NAME.into(),
            global,
            local,
            offset: Vec::new(),
            args: arguments.values,
        },
        integers: arguments.known_integers,
        aliased: arguments.aliased,
    }
}

impl Generator {
    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.body += &format!("{}{}\n", "    ".repeat(self.scope.depth + 1), text.as_ref());
    }

    /// Starts a block, and gives the scope that `close` goes back to.
    fn open(&mut self, head: impl AsRef<str>) -> Scope {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        let outer = self.scope.clone();
        self.scope.depth += 1;
        outer
    }

    fn close(&mut self, outer: Scope) {
        self.scope = outer;
        self.line("}");
    }

    fn real_type(&self, width: usize) -> String {
        if width == 1 { self.real.into() } else { format!("{}{width}", self.real) }
    }
}
