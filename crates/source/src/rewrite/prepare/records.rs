//! A private struct becomes a variable for each member, so that each can be a constant, a stride or a vector.

use std::collections::HashMap;

use crate::rewrite::analysis::{accesses, declared_in, escaped_in};
use crate::rewrite::build::change_blocks;
use crate::rewrite::scope::Scope;
use crate::syntax::{Expr, ExprKind, Record, Stmt, TypeKind, VariableId};

/// A struct that is used whole in another way than by copying it stays a struct.
pub fn split_records(scope: &mut Scope, records: &[Record], body: &mut Vec<Stmt>) {
    let escaped = escaped_in(body);
    let mut candidates: Vec<VariableId> = declared_in(body)
        .into_iter()
        .filter(|id| !escaped.contains(id) && is_flat(scope, records, *id))
        .collect();
    while !candidates.is_empty() {
        let (splitter, mut split) = (Splitter::new(scope.clone(), records, &candidates), body.clone());
        splitter.split(&mut split);
        let (declared, before) = (declared_in(&split), candidates.len());
        candidates.retain(|id| !declared.contains(id) && !split.iter().any(|stmt| stmt.mentions(*id)));
        if candidates.len() == before {
            (*scope, *body) = (splitter.scope, split);
            return;
        }
    }
}

fn record_of<'r>(records: &'r [Record], kind: &TypeKind) -> Option<&'r Record> {
    if let TypeKind::Record(index) = kind { records.get(*index) } else { None }
}

fn is_flat(scope: &Scope, records: &[Record], id: VariableId) -> bool {
    let variable = &scope.variables[id.0];
    let is_plain = variable.storage.is_empty()
        && variable.ty.qualifiers.space.is_none()
        && !variable.ty.qualifiers.is_volatile;
    let has_numbers =
        |it: &Record| it.fields.iter().all(|field| field.ty.numbers().is_some() && !field.name.is_empty());
    is_plain && record_of(records, &variable.ty.kind).is_some_and(|it| !it.is_union && has_numbers(it))
}

struct Splitter<'a> {
    scope: Scope,
    records: &'a [Record],
    /// For each struct, its members' variables in their order.
    members: HashMap<VariableId, Vec<VariableId>>,
}

impl<'a> Splitter<'a> {
    fn new(mut scope: Scope, records: &'a [Record], structs: &[VariableId]) -> Self {
        let mut members = HashMap::new();
        for &id in structs {
            let fields = record_of(records, &scope.ty(id).kind).into_iter().flat_map(|it| &it.fields);
            let own = fields.map(|field| {
                scope.add(&format!("{}_{}", scope.name(id), field.name), field.ty.unqualified())
            });
            members.insert(id, own.collect());
        }
        Self { scope, records, members }
    }

    fn split(&self, body: &mut Vec<Stmt>) {
        change_blocks(body, &mut |block| {
            for stmt in std::mem::take(block) {
                block.extend(self.memberwise(&stmt).unwrap_or(vec![stmt]));
            }
        });
        Stmt::change_expressions(body, &mut |expr| {
            if let ExprKind::Member(whole, name) = &expr.kind
                && let Some(members) = whole.as_variable().and_then(|id| self.members.get(&id))
                && let Some(record) = record_of(self.records, &whole.ty.kind)
                && let Some(index) = record.fields.iter().position(|field| field.name == *name)
            {
                *expr = self.scope.read(members[index]);
            }
        });
    }

    /// A declaration or a copy of one of the structs, as a statement for each member.
    fn memberwise(&self, stmt: &Stmt) -> Option<Vec<Stmt>> {
        match stmt {
            Stmt::Declare(id, value) => {
                let members = self.members.get(id)?;
                let values = match value {
                    Some(value) => self
                        .parts(value)
                        .filter(|it| it.len() == members.len())?
                        .into_iter()
                        .map(Some)
                        .collect(),
                    None => vec![None; members.len()],
                };
                Some(members.iter().zip(values).map(|(id, value)| Stmt::Declare(*id, value)).collect())
            }
            Stmt::Expr(Expr { kind: ExprKind::Assign(None, place, value), .. }) => {
                let is_split = |it: &Expr| it.as_variable().is_some_and(|id| self.members.contains_key(&id));
                // The address of `next = all[next.index]` would change half-way.
                let is_tied = place.as_variable().is_some_and(|id| value.variables().any(|it| it == id));
                if !is_split(place) && !is_split(value) || is_tied || accesses(place).len() > 1 {
                    return None;
                }
                Some(
                    self.parts(place)?
                        .into_iter()
                        .zip(self.parts(value)?)
                        .map(|(to, from)| to.set(from))
                        .collect(),
                )
            }
            _ => None,
        }
    }

    /// The members of a struct that is a place, or the values of a plain list.
    fn parts(&self, whole: &Expr) -> Option<Vec<Expr>> {
        match &whole.kind {
            ExprKind::List(items) => {
                let is_plain =
                    items.iter().all(|(designator, it)| designator.is_empty() && it.ty.numbers().is_some());
                is_plain.then(|| items.iter().map(|(_, it)| it.clone()).collect())
            }
            ExprKind::Variable(_) | ExprKind::Index(..) | ExprKind::Unary(..) | ExprKind::Member(..)
                if self.scope.helpers.is_pure(whole) =>
            {
                let fields = &record_of(self.records, &whole.ty.kind)?.fields;
                Some(fields.iter().map(|field| whole.clone().member(&field.name, self.records)).collect())
            }
            _ => None,
        }
    }
}
