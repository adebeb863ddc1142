//! The values of constants, and the sizes of types as a 64-bit device lays them out.

use std::collections::HashMap;

use crate::syntax::{Expr, ExprKind, Item, Stmt, Type, TypeKind, Unit, VariableId, integer_value};
use crate::text::captures;

pub struct Sizes<'a> {
    unit: &'a Unit,
    /// The first values of the variables that are `const`.
    constants: HashMap<VariableId, &'a Expr>,
}

/// Constants that refer to each other more deeply than this are taken as unknown.
const MOST_DEPTH: usize = 16;

impl<'a> Sizes<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let outer = unit
            .items
            .iter()
            .filter_map(|it| if let Item::Declaration(stmt) = it { Some(stmt) } else { None });
        let inner = unit.functions().flat_map(|it| it.body.as_deref().map(Stmt::all)).flatten();
        let mut constants = HashMap::new();
        for stmt in outer.chain(inner) {
            if let Stmt::Declare(id, Some(value)) = stmt {
                let qualifiers = &unit.variables[id.0].ty.qualifiers;
                if qualifiers.is_const || qualifiers.space == Some(crate::syntax::Space::Constant) {
                    constants.insert(*id, value);
                }
            }
        }
        Self { unit, constants }
    }

    pub fn constant(&self, expr: &Expr) -> Option<i128> {
        self.constant_within(expr, MOST_DEPTH)
    }

    fn constant_within(&self, expr: &Expr, depth: usize) -> Option<i128> {
        let (mut plain, depth) = (expr.clone(), depth.checked_sub(1)?);
        plain.change(&mut |part| {
            let value = match &part.kind {
                ExprKind::Variable(id) if part.ty.is_integer() => {
                    self.constants.get(id).and_then(|it| self.constant_within(it, depth))
                }
                ExprKind::Cast(operand) if part.ty.is_integer() => integer_value(operand),
                ExprKind::OfType(query, ty) if &**query == "sizeof" => {
                    self.layout(ty, depth).map(|it| it.0.into())
                }
                _ => None,
            };
            if let Some(value) = value {
                *part = Expr::int(value);
            }
        });
        integer_value(&plain)
    }

    pub fn bytes(&self, ty: &Type) -> Option<u64> {
        Some(self.layout(ty, MOST_DEPTH)?.0)
    }

    /// The size and the alignment.
    fn layout(&self, ty: &Type, depth: usize) -> Option<(u64, u64)> {
        let whole = |bytes: u64| Some((bytes, bytes));
        match &ty.kind {
            TypeKind::Number(number) => whole(number.bytes().into()),
            TypeKind::Vector(number, width) => {
                whole(u64::from(number.bytes()) * u64::from(width.next_power_of_two()))
            }
            TypeKind::Pointer(_) => whole(8),
            TypeKind::Opaque(name) if &**name == "atomic_flag" => whole(4),
            TypeKind::Opaque(name) => self.layout(&Type::builtin(name.strip_prefix("atomic_")?)?, depth),
            TypeKind::Array(element, length) => {
                let (bytes, alignment) = self.layout(element, depth)?;
                let length = u64::try_from(self.constant_within(length.as_ref()?, depth)?).ok()?;
                Some((bytes.checked_mul(length)?, alignment))
            }
            TypeKind::Record(index) => {
                let record = &self.unit.records[*index];
                let (mut end, mut alignment) = (0u64, asked_alignment(&record.attributes)?);
                for field in &record.fields {
                    let (bytes, natural) = self.layout(&field.ty, depth.checked_sub(1)?)?;
                    let is_packed =
                        record.attributes.iter().chain(&field.attributes).any(|it| it.contains("packed"));
                    let own = asked_alignment(&field.attributes)?.max(if is_packed { 1 } else { natural });
                    end = if record.is_union {
                        end.max(bytes)
                    } else {
                        end.checked_next_multiple_of(own)?.checked_add(bytes)?
                    };
                    alignment = alignment.max(own);
                }
                Some((end.checked_next_multiple_of(alignment)?, alignment))
            }
            TypeKind::Unknown | TypeKind::Void => None,
        }
    }

    /// The size of its smallest number.
    pub fn grain(&self, ty: &Type) -> u64 {
        match &ty.innermost().kind {
            TypeKind::Number(number) | TypeKind::Vector(number, _) => number.bytes().into(),
            TypeKind::Record(index) => {
                self.unit.records[*index].fields.iter().map(|it| self.grain(&it.ty)).min().unwrap_or(1)
            }
            _ => 4,
        }
    }
}

/// `None` where it is no plain number.
fn asked_alignment(attributes: &[std::sync::Arc<str>]) -> Option<u64> {
    let asked =
        |text: &std::sync::Arc<str>| captures(r"aligned_*\s*\(\s*(\d+)\s*\)", text).first()?.parse().ok();
    attributes
        .iter()
        .filter(|it| it.contains("aligned"))
        .try_fold(1, |most: u64, it| Some(most.max(asked(it)?)))
}
