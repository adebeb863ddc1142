//! The kernel's parameters, and the data that they are given.

use std::collections::BTreeMap;

use clpace_source::kernel::Argument;

use super::Generator;
use super::int::{Int, IntType};
use crate::dice::Dice;

/// Integer inputs hold values from 0 to this.
pub const LARGEST_DATUM: i128 = 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Float,
    Double,
    Integer { bytes: usize },
}

impl Element {
    pub fn bytes(self) -> usize {
        match self {
            Self::Float => 4,
            Self::Double => 8,
            Self::Integer { bytes } => bytes,
        }
    }

    fn random(self, dice: &Dice) -> Vec<u8> {
        match self {
            Self::Float => (dice.real() as f32).to_le_bytes().into(),
            Self::Double => dice.real().to_le_bytes().into(),
            Self::Integer { bytes } => dice.between(0, LARGEST_DATUM).to_le_bytes()[..bytes].into(),
        }
    }
}

pub struct Buffer {
    pub name: String,
    pub element: Element,
    pub is_written: bool,
    pub contents: Vec<u8>,
}

/// A buffer that grows with the indices that are used on it.
struct Growing {
    name: String,
    type_name: String,
    element: Element,
    /// Numbers in one item: more than one for a vector or a struct.
    numbers: usize,
    length: usize,
    is_written: bool,
}

#[derive(Default)]
pub struct Arguments {
    pub declarations: Vec<String>,
    pub values: BTreeMap<String, Argument>,
    pub known_integers: BTreeMap<String, i128>,
    pub aliased: bool,
    buffers: Vec<Growing>,
}

impl Arguments {
    pub fn new(aliased: bool) -> Self {
        Self { aliased, ..Self::default() }
    }

    pub fn add(&mut self, type_name: &str, name: &str, value: Argument) {
        self.declarations.push(format!("{type_name} {name}"));
        self.values.insert(name.into(), value);
    }

    pub fn name(&self, buffer: usize) -> String {
        self.buffers[buffer].name.clone()
    }

    /// Keeps later loads from using a buffer whose pointer has moved.
    pub fn withdraw(&mut self, buffer: usize) {
        self.buffers[buffer].type_name.clear();
    }

    /// Makes the buffer long enough for this index.
    pub fn reach(&mut self, buffer: usize, index: &Int) {
        assert!(index.low >= 0 && index.high < 1 << 22, "the generator made the index {index:?}");
        let length = &mut self.buffers[buffer].length;
        *length = (*length).max(index.high as usize + 1);
    }

    pub fn filled_buffers(&self, dice: &Dice) -> Vec<Buffer> {
        let fill = |it: &Growing| Buffer {
            name: it.name.clone(),
            element: it.element,
            is_written: it.is_written,
            contents: (0..it.length * it.numbers).flat_map(|_| it.element.random(dice)).collect(),
        };
        self.buffers.iter().map(fill).collect()
    }
}

impl Generator {
    pub fn real_element(&self) -> Element {
        if self.real == "float" { Element::Float } else { Element::Double }
    }

    pub fn new_buffer(
        &mut self,
        type_name: &str,
        element: Element,
        numbers: usize,
        is_written: bool,
    ) -> usize {
        let name = self.fresh(if is_written { "out" } else { "in" });
        let constant = if !is_written && self.dice.percent(70) { "const " } else { "" };
        let buffer = self.arguments.buffers.len();
        self.arguments.add(&format!("__global {constant}{type_name} *"), &name, Argument::Memory(buffer));
        let type_name = type_name.into();
        self.arguments.buffers.push(Growing { name, type_name, element, numbers, length: 1, is_written });
        buffer
    }

    /// Often a new one, since a buffer with one use ends where that use does, and so shows a read past it.
    pub fn input(&mut self, type_name: &str, element: Element, numbers: usize) -> usize {
        let buffers = &self.arguments.buffers;
        let fitting: Vec<usize> = (0..buffers.len())
            .filter(|&at| !buffers[at].is_written && buffers[at].type_name == type_name)
            .collect();
        match self.dice.pick_recent(&fitting) {
            Some(buffer) if fitting.len() >= 5 || self.dice.percent(35) => buffer,
            _ => self.new_buffer(type_name, element, numbers, false),
        }
    }

    pub fn real_input(&mut self) -> usize {
        match self.scope.helper_input {
            Some(buffer) => buffer,
            None => self.input(self.real, self.real_element(), 1),
        }
    }

    /// The text of one item of a buffer.
    pub fn item(&mut self, buffer: usize, index: &Int) -> String {
        self.arguments.reach(buffer, index);
        let name =
            if self.scope.helper_input.is_some() { "data".into() } else { self.arguments.name(buffer) };
        if self.dice.percent(8) { format!("(*({name} + {index}))") } else { format!("{name}[{index}]") }
    }

    pub fn int_argument(&mut self, kind: IntType, value: i128) -> Int {
        let name = self.fresh("n");
        let bytes = value.to_le_bytes()[..kind.bytes()].into();
        self.arguments.add(&kind.to_string(), &name, Argument::Bytes(bytes));
        if self.dice.percent(92) {
            self.arguments.known_integers.insert(name.clone(), value);
        }
        Int::new(name, kind, value, value)
    }

    pub fn real_argument(&mut self) -> String {
        let name = self.fresh("alpha");
        let bytes = self.real_element().random(&self.dice);
        self.arguments.add(self.real, &name, Argument::Bytes(bytes));
        name
    }

    /// A number that is the same for all work-items: a literal, a macro or an argument.
    pub fn size(&mut self, value: i128) -> Int {
        use IntType::{Int as Signed, Long, Short, Uint, Ulong};
        if self.scope.helper_input.is_some() || self.dice.percent(20) {
            return Int::literal(value);
        }
        if self.dice.percent(10) {
            let name = self.fresh("SIZE");
            self.preamble += &format!("#define {name} {}\n", Int::literal(value));
            return Int::literal(value).stored(&name, Signed);
        }
        let kind = self.dice.pick(&[Signed, Signed, Signed, Signed, Signed, Uint, Uint, Long, Ulong, Short]);
        self.int_argument(if kind.holds(value, value) { kind } else { Signed }, value)
    }
}
