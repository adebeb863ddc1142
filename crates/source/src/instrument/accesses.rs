//! Marking expressions: their arithmetic is counted, and each access to memory becomes a call that checks it.

use super::marker::{Marker, with_state};
use super::operations;
use super::sites::{Access, Action, Operations};
use crate::syntax::{Expr, ExprKind, Location, Number, Space, Type, TypeKind, Unary};

/// The function that takes the place of one access. Its parameters are `clpace_0` and so on.
pub struct Wrapper {
    pub parameters: Vec<Type>,
    pub result: Type,
    /// The access itself.
    pub operation: Expr,
    /// Its first byte, as a `size_t`.
    pub address: String,
    /// The parameter whose bytes are stored, where that is known.
    pub stored: Option<usize>,
    /// It may be meant for a variable that is no region, so being outside them all is no fault.
    pub may_be_elsewhere: bool,
}

/// What is known of an access before it gets its number.
struct Touch {
    action: Action,
    element: Type,
    regions: u64,
    bytes: u64,
    address: String,
    stored: Option<usize>,
}

fn parameter(nth: usize, ty: &Type) -> Expr {
    Expr::new(ExprKind::Constant(format!("clpace_{nth}").into()), ty.clone())
}

/// The type in which a function can take this value.
fn passed(value: &Expr) -> Type {
    value.ty.element().map_or_else(|| value.ty.unqualified(), |element| element.clone().pointer())
}

/// The elements of a vector that a swizzle names.
fn lanes(name: &str, width: u8) -> Vec<u64> {
    let width = u64::from(width.next_power_of_two());
    let letter = |it: char| "xyzw".find(it).or("rgba".find(it)).map(|lane| lane as u64);
    match (name, name.strip_prefix(['s', 'S'])) {
        ("lo", _) => (0..width / 2).collect(),
        ("hi", _) => (width / 2..width).collect(),
        ("even", _) => (0..width).step_by(2).collect(),
        ("odd", _) => (1..width).step_by(2).collect(),
        (_, Some(digits)) => digits.chars().filter_map(|it| it.to_digit(16)).map(u64::from).collect(),
        _ => name.chars().filter_map(letter).collect(),
    }
}

/// What has an address around a place, which a vector's elements have not, and the elements that are meant.
fn addressable(place: &mut Expr) -> Option<(&mut Expr, Option<Vec<u64>>)> {
    let width =
        |whole: &Expr| if let TypeKind::Vector(_, width) = whole.ty.kind { Some(width) } else { None };
    match &place.kind {
        ExprKind::Index(whole, _) if width(whole).is_some() => return None,
        ExprKind::Member(whole, _) if width(whole).is_some() => {}
        _ => return Some((place, None)),
    }
    let ExprKind::Member(whole, name) = &mut place.kind else { return None };
    let own = lanes(name, width(whole)?);
    let (root, outer) = addressable(whole)?;
    let within = |outer: Vec<u64>| own.iter().filter_map(|&lane| outer.get(lane as usize).copied()).collect();
    Some((root, Some(outer.map_or(own.clone(), within))))
}

impl Marker<'_> {
    /// For an expression whose value is used.
    pub fn value(&mut self, expr: &mut Expr) {
        self.count_arithmetic(expr);
        let at = expr.at;
        match &mut expr.kind {
            ExprKind::Assign(operator, place, value) => {
                let action = if operator.is_some() { Action::Update } else { Action::Store };
                self.place(place);
                self.value(value);
                self.plain_access(expr, action);
            }
            ExprKind::Unary(operator, place) if operator.is_step() => {
                self.place(place);
                self.plain_access(expr, Action::Update);
            }
            ExprKind::Unary(Unary::Address, place) => self.place(place),
            ExprKind::Variable(_)
            | ExprKind::Index(..)
            | ExprKind::Member(..)
            | ExprKind::Unary(Unary::Dereference, _) => {
                self.place(expr);
                self.plain_access(expr, Action::Load);
            }
            ExprKind::Conditional(test, then, otherwise) if test.ty.numbers().is_none_or(|it| it.1 == 1) => {
                self.value(test);
                self.conditional_value(then, at);
                self.conditional_value(otherwise, at);
            }
            ExprKind::Binary(operator, left, right)
                if operator.short_circuits() && expr.ty.number().is_some() =>
            {
                self.value(left);
                self.conditional_value(right, at);
            }
            ExprKind::Call(_, arguments) => {
                let pointers: Vec<u64> = arguments.iter().map(|it| self.regions.of_pointer(it)).collect();
                arguments.iter_mut().for_each(|it| self.value(it));
                if !self.helper_or_barrier(expr) {
                    self.builtin_access(expr, &pointers);
                }
            }
            _ => expr.operands_mut().into_iter().for_each(|it| self.value(it)),
        }
    }

    /// For an expression of which only the address is used.
    fn place(&mut self, place: &mut Expr) {
        match &mut place.kind {
            ExprKind::Variable(_) => {}
            ExprKind::Member(whole, _) => self.place(whole),
            ExprKind::Index(whole, index) if matches!(whole.ty.kind, TypeKind::Vector(..)) => {
                self.place(whole);
                self.value(index);
            }
            ExprKind::Index(..) | ExprKind::Unary(Unary::Dereference, _) => {
                place.operands_mut().into_iter().for_each(|it| self.value(it));
            }
            _ => self.value(place),
        }
    }

    fn count_arithmetic(&mut self, expr: &Expr) {
        if matches!(&expr.kind, ExprKind::Call(name, _) if self.unit.function(name).is_some()) {
            return;
        }
        let (block, at, all) = (self.block, expr.at, &mut self.sites.operations);
        let is_here = |it: &Operations| (it.block, it.at.file, it.at.line) == (block, at.file, at.line);
        if !all.last().is_some_and(is_here) {
            all.push(Operations { block, at, ..Operations::default() });
        }
        if let Some(total) = all.last_mut() {
            operations::add(total, expr, self.sizes, self.loops.last().is_some_and(|it| it.is_fixed));
        }
    }

    /// `expr` is a place that is loaded, or an assignment or a step of one.
    fn plain_access(&mut self, expr: &mut Expr, action: Action) -> Option<()> {
        let own = if action == Action::Load { &*expr } else { expr.operands()[0] };
        own.ty.qualifiers.space.filter(|_| own.ty.element().is_none())?;
        let (mut operation, result) = (expr.clone(), own.ty.unqualified());
        let mut operands =
            if action == Action::Load { vec![&mut operation] } else { operation.operands_mut() }.into_iter();
        let (root, lanes) = addressable(operands.next()?)?;
        let (element, regions) = (root.ty.clone(), self.regions.of_place(root));
        let pointer = element.clone().pointer();
        let place = std::mem::replace(root, Expr::unary(Unary::Dereference, parameter(0, &pointer)));
        let mut arguments = vec![(Expr::unary(Unary::Address, place), pointer)];
        if let Some(value) = operands.next() {
            let ty = if action == Action::Store { result.clone() } else { passed(value) };
            arguments.push((std::mem::replace(value, parameter(1, &ty)), ty));
        }
        // The fourth element of a vector of three holds nothing.
        let lanes = lanes.or_else(|| Some((0..element.numbers()?.1.into()).collect()));
        let (offset, bytes, is_in_order) = match &lanes {
            Some(lanes) => {
                let (first, last, each) =
                    (*lanes.iter().min()?, *lanes.iter().max()?, self.sizes.grain(&element));
                (first * each, (last + 1 - first) * each, lanes.iter().copied().eq(first..=last))
            }
            None => (0, self.sizes.bytes(&element)?, true),
        };
        let stored = if action == Action::Store && is_in_order { Some(1) } else { None };
        let touch = Touch {
            action,
            element,
            regions,
            bytes,
            address: format!("(size_t)clpace_0 + {offset}"),
            stored,
        };
        self.wrap(expr, touch, operation, arguments, result)
    }

    /// `pointers` has the regions of each argument.
    fn builtin_access(&mut self, call: &mut Expr, pointers: &[u64]) -> Option<()> {
        let ExprKind::Call(name, given) = &call.kind else { return None };
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
        let last = given.len().checked_sub(1)?;
        let (action, nth) = match &**name {
            "fract" | "frexp" | "lgamma_r" | "modf" | "remquo" | "sincos" => (Action::Store, last),
            _ if starts(&["vload"]) => (Action::Load, last),
            _ if starts(&["vstore"]) => (Action::Store, last),
            _ if starts(&["atomic_load"]) => (Action::AtomicLoad, 0),
            _ if starts(&["atomic_", "atom_"]) => (Action::Atomic, 0),
            _ => return None,
        };
        let element = given[nth].ty.element()?.clone();
        let mut types: Vec<Type> = given.iter().map(passed).collect();
        let (mut address, mut bytes, mut stored) =
            (format!("(size_t)clpace_{nth}"), self.sizes.bytes(&element)?, None);
        if starts(&["vload", "vstore"]) {
            let count: u8 = name.replace(|it: char| !it.is_ascii_digit(), "").parse().unwrap_or(1);
            let step = if starts(&["vloada", "vstorea"]) { count.next_power_of_two() } else { count };
            types[last.checked_sub(1)?] = Type::size();
            (address, bytes) =
                (format!("(size_t)(clpace_{nth} + clpace_{} * {step})", last - 1), bytes * u64::from(count));
            if let Some(number) = element.number().filter(|it| action == Action::Store && *it != Number::Half)
            {
                (types[0], stored) = (Type::of_numbers(number, count), Some(0));
            }
        }
        let parameters = types.iter().enumerate().map(|(nth, ty)| parameter(nth, ty)).collect();
        let operation = Expr::new(ExprKind::Call(name.clone(), parameters), call.ty.clone());
        let (arguments, result) = (given.iter().cloned().zip(types).collect(), call.ty.unqualified());
        self.wrap(
            call,
            Touch { action, element, regions: pointers[nth], bytes, address, stored },
            operation,
            arguments,
            result,
        )
    }

    fn wrap(
        &mut self,
        expr: &mut Expr,
        touch: Touch,
        operation: Expr,
        arguments: Vec<(Expr, Type)>,
        result: Type,
    ) -> Option<()> {
        let space =
            touch.element.qualifiers.space.filter(|it| ![Space::Private, Space::Generic].contains(it))?;
        let (regions, may_be_elsewhere) = self.regions.within(touch.regions, space);
        let (arguments, parameters): (Vec<Expr>, Vec<Type>) = arguments.into_iter().unzip();
        if regions.is_empty() || parameters.iter().chain([&result]).any(|it| it.kind == TypeKind::Unknown) {
            return None;
        }
        let at: Location = expr.at;
        let access = Access {
            position: self.sites.next_position(),
            block: self.block,
            at,
            action: touch.action,
            space,
            bytes: touch.bytes,
            grain: self.sizes.grain(&touch.element),
            regions,
            in_loop: self.loops.last().map(|it| it.first_block),
        };
        self.sites.accesses.push(access);
        if self.goal.checks_bounds() {
            let name = format!("clpace_access_{}", self.sites.accesses.len());
            *expr = Expr { at, ..with_state(&name, arguments, result.clone()) };
            let Touch { address, stored, .. } = touch;
            self.wrappers.push(Wrapper { parameters, result, operation, address, stored, may_be_elsewhere });
        }
        Some(())
    }
}
