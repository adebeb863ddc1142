//! Loads and stores, and the record of them.

use super::value::{Address, Origins, Value, swizzle};
use super::{Given, Machine, Usage};
use crate::syntax::{Expr, ExprKind, Type, TypeKind, Unary, VariableId};

/// What can be read or assigned to.
pub enum Place {
    Variable(VariableId),
    Memory(Address),
    /// Some lanes of a vector of this type.
    Lanes(Box<Place>, Type, Vec<usize>),
    /// A value that has no place, or a member of a struct that is not followed.
    Temporary(Value),
}

impl Place {
    pub fn address(self) -> Value {
        match self {
            Self::Variable(variable) => Value::Reference(variable),
            Self::Memory(address) => Value::Pointer(address),
            _ => Value::Unknown,
        }
    }
}

impl Machine<'_> {
    /// Structs are counted without their padding. That does no harm, as long as every count is made here.
    pub(super) fn size_of(&mut self, ty: &Type) -> i64 {
        let size = match &ty.kind {
            TypeKind::Number(number) => number.bytes().into(),
            TypeKind::Vector(number, width) => {
                i64::from(number.bytes()) * i64::from(width.next_power_of_two())
            }
            TypeKind::Array(element, Some(len)) => {
                (self.value(len).lane(0) as i64).saturating_mul(self.size_of(element))
            }
            TypeKind::Record(record) => self.offset_of(*record, None),
            _ => 4,
        };
        size.max(1)
    }

    /// Without a member, where the struct ends.
    fn offset_of(&mut self, record: usize, member: Option<&str>) -> i64 {
        let before = self.unit.records[record].fields.iter().take_while(|it| Some(&*it.name) != member);
        before.fold(0, |offset, field| offset.saturating_add(self.size_of(&field.ty)))
    }

    pub(super) fn place(&mut self, expr: &Expr) -> Place {
        match &expr.kind {
            ExprKind::Variable(id) if !matches!(expr.ty.kind, TypeKind::Array(..)) => Place::Variable(*id),
            ExprKind::Unary(Unary::Dereference, pointer) => match self.value(pointer) {
                Value::Pointer(address) => Place::Memory(address),
                Value::Reference(variable) => Place::Variable(variable),
                _ => Place::Temporary(Value::Unknown),
            },
            ExprKind::Index(array, index) => match (self.value(array), self.value(index)) {
                (Value::Pointer(at), index) => {
                    Place::Memory(self.moved(at, &array.ty, index.lane(0), at.origins.with(index.origins())))
                }
                _ => Place::Temporary(Value::Unknown),
            },
            ExprKind::Member(whole, name) => match (self.place(whole), &whole.ty.kind) {
                (place, TypeKind::Vector(_, width)) => {
                    Place::Lanes(place.into(), whole.ty.clone(), swizzle(name, (*width).into()))
                }
                (Place::Memory(at), TypeKind::Record(record)) => {
                    let offset = at.offset.saturating_add(self.offset_of(*record, Some(name)));
                    Place::Memory(Address { offset, ..at })
                }
                _ => Place::Temporary(Value::Unknown),
            },
            _ => Place::Temporary(self.value(expr)),
        }
    }

    pub(super) fn read(&mut self, place: &Place, ty: &Type) -> Value {
        match place {
            Place::Variable(variable) => self.variables[variable.0].clone(),
            Place::Memory(at) if matches!(ty.kind, TypeKind::Array(..)) => Value::Pointer(*at),
            Place::Memory(at) => self.load(*at, ty),
            Place::Lanes(whole, whole_type, lanes) => {
                let whole = self.read(whole, whole_type);
                Value::of_lanes(lanes.iter().map(|&nth| whole.lane(nth)).collect(), whole.origins())
            }
            Place::Temporary(value) => value.clone().to(ty),
        }
    }

    pub(super) fn write(&mut self, place: &Place, ty: &Type, value: Value) {
        match place {
            Place::Variable(variable) => self.variables[variable.0] = value,
            Place::Memory(at) => self.store(*at, ty, value),
            Place::Lanes(whole, whole_type, lanes) => {
                let old = self.read(whole, whole_type);
                let lane =
                    |nth| lanes.iter().position(|&it| it == nth).map_or(old.lane(nth), |it| value.lane(it));
                self.write(
                    whole,
                    whole_type,
                    Value::of_type(whole_type, old.origins().with(value.origins()), lane),
                );
            }
            Place::Temporary(_) => {}
        }
    }

    pub(super) fn parameter(&self, base: VariableId) -> Option<usize> {
        self.kernel.parameters.iter().position(|it| *it == base)
    }

    pub(super) fn usage(&mut self, base: VariableId) -> Option<&mut Usage> {
        match self.parameter(base) {
            Some(nth) => self.outcome.parameters.get_mut(nth),
            None => self.outcome.arrays.get_mut(&base).map(|it| &mut it.1),
        }
    }

    /// Records an access. Gives how many elements it covers, and how many there are up to its end.
    fn touch(&mut self, at: Address, ty: &Type) -> (f64, u64) {
        let Some(element) = self.unit.variables[at.base.0].ty.element() else { return (0.0, 0) };
        let (bytes, element) = (self.size_of(ty), self.size_of(element.innermost()));
        let reach = (at.offset.saturating_add(bytes).max(0) as u64).div_ceil(element as u64);
        if let Some(usage) = self.usage(at.base) {
            usage.reach = usage.reach.max(reach);
            usage.indexed_by = usage.indexed_by.with(at.origins);
            if !at.origins.has(Origins::MADE_UP) {
                usage.sure_reach = usage.sure_reach.max(reach);
                usage.is_underrun |= at.offset < 0;
            }
        }
        (bytes as f64 / element as f64, reach)
    }

    pub(super) fn load(&mut self, at: Address, ty: &Type) -> Value {
        self.touch(at, ty);
        if let Some(stored) = self.cells.get(&(at.base, at.offset)) {
            return stored.clone().to(ty);
        }
        if let Some(usage) = self.usage(at.base) {
            usage.is_loaded = true;
        }
        if let (Some(nth), Some((number, width))) = (self.parameter(at.base), ty.numbers())
            && let Some(Given::Buffer(read)) = self.trial.arguments.get(nth)
        {
            let lane =
                |lane| read(at.offset.saturating_add(i64::from(lane) * i64::from(number.bytes())), number);
            if let Some(lanes) = (0..width).map(lane).collect() {
                return Value::of_lanes(
                    lanes,
                    Origins::parameter(nth).with(at.origins.shared_with(Origins::MADE_UP)),
                );
            }
        }
        self.made_up(ty)
    }

    pub(super) fn store(&mut self, at: Address, ty: &Type, value: Value) {
        let (elements, reach) = self.touch(at, ty);
        let given = self.parameter(at.base).and_then(|nth| self.trial.arguments.get(nth));
        let writer = match given {
            Some(Given::Buffer(_)) => self.writers.insert((at.base, at.offset), self.nth),
            _ => Some(self.nth),
        };
        self.is_busy |= matches!(given, Some(Given::Buffer(_)));
        let (own, weight) = (self.nth, self.weight);
        if let Some(usage) = self.usage(at.base) {
            usage.stored_reach = usage.stored_reach.max(reach);
            usage.stores_indexed_by = usage.stores_indexed_by.with(at.origins);
            usage.has_content |= (0..value.width()).any(|nth| value.lane(nth).is_normal());
            if writer != Some(own) {
                usage.stored_elements += weight * elements;
                usage.is_contested |= writer.is_some();
            }
        }
        self.cells.insert((at.base, at.offset), value);
    }

    /// A float between 0 and 1, or the integer 1.
    pub(super) fn made_up(&self, ty: &Type) -> Value {
        let tenths = |lane: usize| (self.fuel as usize % 11 + 3 * self.nth + 7 * lane) % 11;
        let float = |lane: usize| (tenths(lane) as f64 / 10.0).clamp(1e-3, 1.0 - 1e-6);
        Value::of_type(ty, Origins::MADE_UP, |lane| if ty.has_floats() { float(lane) } else { 1.0 })
    }
}
