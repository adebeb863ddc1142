//! A group loads what some passes of a loop will read into local memory, with neighbours at neighbouring
//! addresses. It fetches the next passes' data while it computes.
//!
//! It needs a loop of a constant length that each work-item runs, and loads that each pass makes from
//! read-only buffers, at addresses that ids and counters decide.

use std::collections::HashMap;

use super::Refusal;
use super::analysis::{Buffers, Counted, Values, accesses, has_own, is_addressed};
use super::build::{comment, counting, unrolled, when};
use super::scope::Scope;
use super::tiles::{Grid, Tiling, linear_id};
use crate::syntax::{Binary, Expr, ExprKind, Loop, Number, Space, Stmt, Type, VariableId};

/// What one work-item may hold in registers for the next passes.
const MOST_FETCHED_BYTES: i128 = 512;
/// What the widest load of a GPU needs.
const ALIGNMENT_BYTES: u32 = 16;

/// Stages `passes` at a time, and gives the declarations that must open the kernel.
pub fn stage(
    scope: &mut Scope,
    body: &mut Vec<Stmt>,
    grid: &Grid,
    passes: i128,
    local_memory_bytes: u64,
) -> Result<Vec<Stmt>, Refusal> {
    let ids = grid.covered().into_iter().map(|axis| axis.id);
    let mut declarations = Vec::new();
    let item = scope.bind("item", linear_id("get_local_id", &grid.local()), &mut declarations);
    let mut stager = Stager {
        item,
        values: Values::of(scope, body),
        buffers: Buffers::of(scope, body),
        shared: ids.chain(scope.parameters.iter().copied()).collect(),
        group_size: grid.local().iter().product(),
        scope,
        grid,
        passes,
        memories: Vec::new(),
        bytes: 0,
    };
    stager.block(body)?;
    let fits = !stager.memories.is_empty() && stager.bytes <= local_memory_bytes.into();
    if fits { Ok([stager.memories, declarations].concat()) } else { Err(Refusal::Unfit) }
}

struct Stager<'a> {
    scope: &'a mut Scope,
    values: Values,
    buffers: Buffers,
    grid: &'a Grid,
    passes: i128,
    group_size: i128,
    /// The work-item's number within its group.
    item: Expr,
    /// The variables from which any work-item of the group can compute another's address.
    shared: Vec<VariableId>,
    memories: Vec<Stmt>,
    bytes: i128,
}

/// The statements that one load needs in each part of the staged loop.
#[derive(Default)]
struct Parts {
    before: Vec<Stmt>,
    publish: Vec<Stmt>,
    fetch: Vec<Stmt>,
}

impl Stager<'_> {
    fn block(&mut self, block: &mut Vec<Stmt>) -> Result<(), Refusal> {
        for mut stmt in std::mem::take(block) {
            if let Stmt::Loop(it) = &mut stmt
                && let Some(counted) = self.values.counted(it)
                && let Some(trips) = counted.trips.filter(|trips| i32::try_from(2 * trips).is_ok())
                && self.values.constant(&counted.start).is_some()
                && !has_own(&it.body, &Stmt::Break)
            {
                self.shared.push(counted.counter);
                let loads = if trips >= self.passes { self.loads(it, counted.counter) } else { Vec::new() };
                if loads.is_empty() {
                    self.block(&mut it.body)?;
                } else {
                    block.extend(self.staged(it, &counted, trips, &loads)?);
                    if trips % self.passes == 0 {
                        continue;
                    }
                    let rest = counted.after(Expr::int(trips - trips % self.passes));
                    it.init = vec![Stmt::Declare(counted.counter, Some(rest))];
                }
            }
            block.push(stmt);
        }
        Ok(())
    }

    /// Each load as the loop has it, and in terms of shared variables.
    fn loads(&self, it: &Loop, counter: VariableId) -> Vec<(Expr, Expr)> {
        let simple = it.body.iter().filter(|stmt| !matches!(stmt, Stmt::Loop(_)));
        let mut found: Vec<(Expr, Expr)> = Vec::new();
        for access in simple.flat_map(Stmt::expressions).flat_map(accesses) {
            let is_plain = !access.is_conditional && !access.is_call() && self.buffers.is_read_only(&access);
            let is_storable =
                access.expr.ty.numbers().is_some_and(|it| it.0 != Number::Half && it.0 != Number::Bool);
            if let Some(closed) = self.values.expanded(access.expr, &|_| true)
                && is_plain
                && is_storable
                && !is_addressed(&it.body, access.expr)
                && self.scope.helpers.is_pure(&closed)
                && accesses(&closed).len() == 1
                && closed.variables().all(|id| self.shared.contains(&id))
                && closed.variables().any(|id| id == counter)
                && !found.iter().any(|(known, _)| known == access.expr)
            {
                found.push((access.expr.clone(), closed));
            }
        }
        found
    }

    fn staged(
        &mut self,
        it: &Loop,
        counted: &Counted,
        trips: i128,
        loads: &[(Expr, Expr)],
    ) -> Result<Vec<Stmt>, Refusal> {
        let name = self.scope.name(counted.counter);
        let [chunk, pass] =
            ["chunk", "pass"].map(|role| self.scope.add(&format!("{name}_{role}"), Number::Int));
        let (mut parts, mut body, mut fetched_bytes) = (Parts::default(), it.body.clone(), 0);
        for (load, closed) in loads {
            let (element, bytes) = self.tile(closed, counted, [chunk, pass], &mut parts);
            fetched_bytes += bytes;
            Stmt::change_expressions(&mut body, &mut |expr| {
                if expr == load {
                    *expr = element.clone();
                }
            });
        }
        if fetched_bytes > MOST_FETCHED_BYTES {
            return Err(Refusal::Unfit);
        }
        let fetch_from = |first: Expr| {
            let mut fetch = parts.fetch.clone();
            Stmt::change_expressions(&mut fetch, &mut |expr| {
                if let ExprKind::Binary(Binary::Add, left, right) = &expr.kind
                    && left.as_variable() == Some(chunk)
                {
                    *expr = first.clone().plus((**right).clone());
                }
            });
            fetch
        };
        let (read, end) = (self.scope.read(chunk), trips - trips % self.passes);
        let fence = Expr::new(ExprKind::Constant("CLK_LOCAL_MEM_FENCE".into()), Number::Int);
        let barrier = vec![Stmt::Expr(Expr::builtin("barrier", vec![fence]))];
        let next = read.clone().offset(self.passes);
        if body.iter().any(|stmt| stmt.mentions(counted.counter)) {
            body.insert(
                0,
                Stmt::Declare(counted.counter, Some(counted.after(read.plus(self.scope.read(pass))))),
            );
        }
        let compute = vec![
            when(next.clone().below(end), fetch_from(next)),
            unrolled(self.scope, pass, self.passes, body),
        ];
        let each_chunk = [barrier.clone(), parts.publish.clone(), barrier, compute].concat();
        let chunks = Stmt::Loop(counting(self.scope, chunk, end, self.passes, each_chunk).into());
        let remark =
            comment(&format!("The group loads the data of {} values of {name} at a time.", self.passes));
        Ok([vec![remark], parts.before.clone(), fetch_from(Expr::int(0)), vec![chunks]].concat())
    }

    /// Gives a work-item's element of the new local array, and the bytes that it fetches for that array.
    fn tile(
        &mut self,
        load: &Expr,
        counted: &Counted,
        [chunk, pass]: [VariableId; 2],
        parts: &mut Parts,
    ) -> (Expr, i128) {
        let is_used = |it: &&Tiling| it.shape.size() > 1 && load.variables().any(|id| id == it.axis.id);
        let tilings: Vec<&Tiling> = self.grid.tilings.iter().rev().filter(is_used).collect();
        let variables: Vec<VariableId> =
            [counted.counter].into_iter().chain(tilings.iter().map(|it| it.axis.id)).collect();
        let sizes: Vec<i128> =
            [self.passes].into_iter().chain(tilings.iter().map(|it| it.shape.size())).collect();
        // Neighbours in the group fetch along the side whose addresses lie closest.
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        order.sort_by_key(|&side| {
            self.values.stride_along(load, variables[side]).map_or(i128::MAX, i128::abs)
        });

        let ty = load.ty.unqualified();
        let bytes = ty
            .numbers()
            .map_or(0, |(number, count)| i128::from(number.bytes() * u32::from(count.next_power_of_two())));
        // Padding spreads a column over the banks. Adjacent lanes need rows that stay aligned.
        let padding = match tilings.last() {
            Some(_) if order[0] == sizes.len() - 1 => 0,
            Some(last) if last.shape.run > 1 => (i128::from(ALIGNMENT_BYTES) / bytes).max(1),
            Some(_) => 1,
            None => 0,
        };
        let mut padded = sizes.clone();
        padded[sizes.len() - 1] += padding;
        let root = accesses(load).first().and_then(|it| self.buffers.root(it.pointer));
        let name = root.map_or("data".into(), |id| self.scope.name(id));
        let memory = self.local_array(&format!("{name}_tile"), &ty, &padded, bytes);

        let elements: i128 = sizes.iter().product();
        let rounds = (elements + self.group_size - 1) / self.group_size;
        let round = self.scope.add("part", Number::Int);
        let next = self.scope.add(&format!("{name}_next"), ty.array(rounds as u64));
        let (is_element, places) = self.fetched_places(self.scope.read(round), &sizes, &order);
        let mut moved = HashMap::from([(
            counted.counter,
            counted.after(self.scope.read(chunk).binary(Binary::Add, places[0].clone())),
        )]);
        moved.extend(
            tilings
                .iter()
                .zip(&places[1..])
                .map(|(it, place)| (it.axis.id, it.origin.clone().plus(place.clone()))),
        );
        let mut source = load.clone();
        source.replace(&moved);

        let held = self.scope.read(next).index(self.scope.read(round));
        let each_round = |stmt: Stmt| {
            let stmt =
                if elements % self.group_size == 0 { stmt } else { when(is_element.clone(), vec![stmt]) };
            unrolled(self.scope, round, rounds, vec![stmt])
        };
        parts.before.push(Stmt::Declare(next, None));
        parts.fetch.push(each_round(held.clone().set(source)));
        parts.publish.push(each_round(places.into_iter().fold(memory.clone(), Expr::index).set(held)));
        let own =
            tilings.iter().fold(memory.index(self.scope.read(pass)), |row, it| row.index(it.offset.clone()));
        (own, rounds * bytes)
    }

    fn local_array(&mut self, name: &str, element: &Type, sizes: &[i128], element_bytes: i128) -> Expr {
        let mut ty = element.clone();
        ty.qualifiers.space = Some(Space::Local);
        let id = self.scope.add(name, sizes.iter().rev().fold(ty, |ty, size| ty.array(*size as u64)));
        let alignment = element_bytes.max(ALIGNMENT_BYTES.into());
        self.scope.variables[id.0].attributes.push(format!("__attribute__((aligned({alignment})))").into());
        self.memories.push(Stmt::Declare(id, None));
        self.bytes += element_bytes * sizes.iter().product::<i128>();
        self.scope.read(id)
    }

    /// Whether a work-item has an element in this round, and that element's place along each side.
    fn fetched_places(&self, round: Expr, sizes: &[i128], order: &[usize]) -> (Expr, Vec<Expr>) {
        let (item, ordered) = (self.item.clone(), Vec::from_iter(order.iter().map(|&side| sizes[side])));
        let element = item.clone().plus(round.clone().times(self.group_size));
        // In this form a compiler sees that each round only adds a constant.
        let digits = if ordered.len() > 1 && self.group_size % ordered[0] == 0 {
            let row = item.clone().over(ordered[0]).plus(round.times(self.group_size / ordered[0]));
            [vec![item.modulo(ordered[0])], row.digits(&ordered[1..])].concat()
        } else {
            element.clone().digits(&ordered)
        };
        let mut places: Vec<(usize, Expr)> = order.iter().copied().zip(digits).collect();
        places.sort_by_key(|(side, _)| *side);
        (element.below(sizes.iter().product()), places.into_iter().map(|(_, place)| place).collect())
    }
}
