//! Rewrites that make a kernel faster and keep the bits of what it writes.
//!
//! A [`Rewriter`] takes a kernel and the facts of one launch. It offers [`Knob`]s and first guesses, and turns
//! each setting into a [`Rewritten`] kernel with its launch and its [`Assumption`]s, or into a [`Refusal`].
//!
//! `prepare` brings the body into a plain form, and `analysis` answers questions about it. Each rewrite is a
//! module that states what it needs. `tiled` applies those that change the launch, in their order.

mod analysis;
mod build;
mod edges;
mod guesses;
mod kernel;
mod layouts;
mod merge;
mod obstacles;
mod overlap;
mod prepare;
mod registers;
mod restrict;
mod rows;
mod scope;
mod setting;
mod stage;
mod terms;
#[cfg(test)]
mod tests;
mod tiled;
mod tiles;
mod unroll;
mod vector;

use crate::syntax::{Function, Item, Printer, Stmt, Unit};
use analysis::Values;
use kernel::{Body, Kernel, Launched};
use setting::{Freedom, Level, Setting};
pub use terms::{Assumption, Knob, LaunchFacts, Refusal, RewriteKind, Rewritten, Target};

/// Expressions after unrolling. A larger kernel takes a GPU's compiler, or a CPU's, over a second.
const MOST_SIZE_ON_GPU: i128 = 60_000;
const MOST_SIZE_ON_CPU: i128 = 12_000;
/// Of a new launch, where the original leaves its local size to the driver.
const USUAL_LOCAL: [u64; 2] = [64, 1];
const REQUIRED_SIZE: &str = "reqd_work_group_size";

/// Rewrites one kernel for one launch on one device.
pub struct Rewriter {
    unit: Unit,
    function: Function,
    kernel: Kernel,
    launch: LaunchFacts,
    target: Target,
    freedom: Freedom,
}

impl Rewriter {
    /// Reads the kernel. [`Self::limits`] says what it may not get.
    pub fn new(unit: Unit, launch: &LaunchFacts, target: &Target) -> Result<Self, Refusal> {
        let function =
            unit.function(&launch.kernel).ok_or_else(|| Refusal::NoKernel(launch.kernel.clone()))?.clone();
        if let Some(obstacle) = obstacles::to_rewriting(&unit, &function) {
            return Err(obstacle);
        }
        let mut kernel = Kernel::new(&unit, &function, launch);
        kernel.may_change_local &= !function.attributes.iter().any(|it| it.contains(REQUIRED_SIZE));
        kernel.may_change_local &= launch.largest_global.is_empty();
        let freedom = freedom(&kernel, launch, target);
        if target.is_cpu && !kernel.layouts.is_empty() && !freedom.has_vector_form {
            kernel.limits.push(Refusal::NoVectorForm);
        }
        Ok(Self { unit, function, kernel, launch: launch.clone(), target: *target, freedom })
    }

    /// A setting has one value of each.
    pub fn knobs(&self) -> Vec<Knob> {
        Setting::knobs(&self.freedom, &self.target)
    }

    /// Settings that are worth trying first, the most promising first.
    pub fn guesses(&self) -> Vec<Vec<u64>> {
        let (knobs, mut all) = (self.knobs(), Vec::new());
        for guess in guesses::guesses(&self.kernel.layouts, &self.freedom, &self.target) {
            let numbers = guess.numbers();
            let is_offered = knobs.iter().zip(&numbers).all(|(knob, it)| knob.values.contains(it));
            if is_offered && !all.contains(&numbers) && self.rewrite(&numbers).is_ok() {
                all.push(numbers);
            }
        }
        all
    }

    /// The settings that lead to this one, each with the rewrite that it adds.
    pub fn ladder(&self, setting: &[u64]) -> Vec<(RewriteKind, Vec<u64>)> {
        let rungs = Setting::of_numbers(setting).map(|it| self.rungs(&it)).unwrap_or_default().into_iter();
        rungs
            .map(|(kind, rung)| (kind, rung.numbers()))
            .filter(|(_, rung)| self.rewrite(rung).is_ok())
            .collect()
    }

    fn rungs(&self, setting: &Setting) -> Vec<(RewriteKind, Setting)> {
        let mut rungs = setting.ladder();
        rungs.retain(|(kind, _)| match kind {
            RewriteKind::Constants => !self.kernel.fixed.is_empty(),
            RewriteKind::NoOverlap => !self.launch.aliased,
            _ => true,
        });
        rungs
    }

    /// Why some rewrites are not offered.
    pub fn limits(&self) -> Vec<Refusal> {
        self.kernel.limits.clone()
    }

    /// Whether other integers in the kernel's buffers could make it crash or hang.
    pub fn is_steered_by_data(&self) -> bool {
        self.kernel.is_steered_by_data()
    }

    /// The kernel with one value of each knob.
    pub fn rewrite(&self, setting: &[u64]) -> Result<Rewritten, Refusal> {
        let setting = Setting::of_numbers(setting).filter(Setting::is_coherent).ok_or(Refusal::Unfit)?;
        let (mut function, mut assumptions) = (self.function.clone(), Vec::new());
        let Launched { body: Body { mut scope, mut statements }, global, local } = match setting.level {
            Level::Tiled | Level::Interior => self.with_new_launch(&setting)?,
            _ => self.with_own_launch(&setting)?,
        };
        if setting.local[0] * setting.local[1] > self.target.max_group_size
            || self.is_too_large(&scope, &statements)
        {
            return Err(Refusal::Unfit);
        }
        if setting.level >= Level::NoOverlap && !self.launch.aliased {
            restrict::restrict(&mut scope, &statements, &self.kernel.original.statements);
            assumptions.push(Assumption::NoOverlap);
        }
        let fixed = if setting.level >= Level::Constants { &self.kernel.fixed[..] } else { &[] };
        let integer =
            |id| Assumption::Integer { name: scope.name(id).to_string(), value: scope.known[&id].least };
        assumptions.extend(fixed.iter().copied().map(integer));
        let macros = prepare::name_constants(&mut scope, &mut statements, fixed);
        if let Some(local) = local.clone().filter(|_| setting.level >= Level::Tiled) {
            let [x, y] = [0, 1].map(|dimension| local.get(dimension).unwrap_or(&1));
            function.attributes.retain(|it| !it.contains(REQUIRED_SIZE));
            // With this attribute, NVIDIA's compiler ignores a cap on registers.
            if setting.registers == 0 {
                function.attributes.push(format!("__attribute__(({REQUIRED_SIZE}({x}, {y}, 1)))").into());
            }
            assumptions.push(Assumption::Launch { global: global.clone(), local });
        }
        let added =
            scope.parameters[function.parameters.len()..].iter().map(|id| scope.name(*id).to_string());
        let size_parameters = added.zip(self.launch.largest_global.keys().copied()).collect();
        (function.parameters, function.body) = (scope.parameters, Some(statements));
        Ok(Rewritten {
            global,
            local,
            has_new_launch: setting.level >= Level::Tiled,
            size_parameters,
            options: if setting.registers > 0 {
                format!("-cl-nv-maxrregcount={}", setting.registers)
            } else {
                String::new()
            },
            kinds: self.rungs(&setting).into_iter().map(|(kind, _)| kind).collect(),
            assumptions,
            original_name: function.name.clone(),
            function,
            variables: scope.variables,
            macros,
        })
    }

    fn with_own_launch(&self, setting: &Setting) -> Result<Launched, Refusal> {
        let mut body = match setting.level {
            Level::Original => self.kernel.original.clone(),
            Level::NoOverlap => self.kernel.without_overlap.clone(),
            _ => self.kernel.with_constants.clone().ok_or(Refusal::Unfit)?,
        };
        if setting.unroll > 0 {
            unroll::unroll(&body.scope, &mut body.statements, setting.unroll.into());
        }
        let global = self.launch.global.clone();
        if setting.local[0] == 0 {
            return Ok(Launched { body, global, local: self.launch.local.clone() });
        }
        let local: Vec<u64> = setting.local.into_iter().chain([1]).collect();
        let divides = |(dimension, size): (usize, &u64)| global.get(dimension).unwrap_or(&1) % size == 0;
        if !self.kernel.may_change_local || !local.iter().enumerate().all(divides) {
            return Err(Refusal::Unfit);
        }
        let local = local[..global.len().min(3)].to_vec();
        Ok(Launched { body, global, local: Some(local) })
    }

    fn with_new_launch(&self, setting: &Setting) -> Result<Launched, Refusal> {
        let layout = self.kernel.layouts.get(setting.layout as usize).ok_or(Refusal::Unfit)?;
        let local = match (setting.local, self.launch.local.as_deref()) {
            ([0, _], Some([x, y, ..])) => [*x, *y],
            ([0, _], Some([x])) => [*x, 1],
            ([0, _], _) => USUAL_LOCAL,
            (own, _) => own,
        };
        let mut tiled = tiled::tiled(layout, setting, local, &self.target)?;
        tiled.body.statements.splice(..0, self.kernel.preamble.iter().cloned());
        Ok(tiled)
    }

    fn is_too_large(&self, scope: &scope::Scope, statements: &[Stmt]) -> bool {
        let size = |scope, statements| unroll::unrolled_size(&Values::of(scope, statements), statements);
        let Body { scope: own_scope, statements: own } = &self.kernel.without_overlap;
        let most = if self.target.is_cpu { MOST_SIZE_ON_CPU } else { MOST_SIZE_ON_GPU };
        size(scope, statements) > most + 2 * size(own_scope, own)
    }

    /// The whole source. Each of `kernels` takes the place of its original, or follows it if it was renamed.
    pub fn program(&self, kernels: &[&Rewritten]) -> String {
        let records = &self.unit.records;
        let mut text = String::new();
        for item in &self.unit.items {
            let Item::Function(function) = item else {
                text += &Printer { variables: &self.unit.variables, records }.item(item);
                continue;
            };
            let own: Vec<_> = kernels.iter().filter(|it| it.original_name == function.name).collect();
            // A prototype of the original would contradict the new signature.
            if own.iter().all(|it| it.function.name != function.name) {
                text += &Printer { variables: &self.unit.variables, records }.item(item);
            }
            for kernel in own.iter().filter(|_| function.body.is_some()) {
                text.extend(kernel.macros.iter().map(|(name, value)| format!("\n#define {name} {value}")));
                text += if kernel.macros.is_empty() { "" } else { "\n" };
                text += &Printer { variables: &kernel.variables, records }.function(&kernel.function);
                text.extend(kernel.macros.iter().map(|(name, _)| format!("#undef {name}\n")));
            }
        }
        text
    }
}

fn freedom(kernel: &Kernel, launch: &LaunchFacts, target: &Target) -> Freedom {
    let body = &kernel.without_overlap.statements;
    let allows = |change: Setting| {
        let tries = |layout: &layouts::Layout| {
            let level = if layout.domain.interior.is_some() { Level::Interior } else { Level::Tiled };
            tiled::tiled(layout, &Setting { level, ..change }, [1, 1], target).is_ok()
        };
        kernel.layouts.iter().any(tries)
    };
    let level = match kernel.layouts.iter().map(|it| it.domain.interior.is_some()).max() {
        Some(true) => Level::Interior,
        Some(false) => Level::Tiled,
        None if kernel.with_constants.is_some() => Level::Constants,
        None => Level::NoOverlap,
    };
    Freedom {
        level,
        layouts: kernel.layouts.len(),
        axes: kernel.layouts.iter().map(|it| it.order.len()).max().unwrap_or(launch.global.len()),
        may_change_local: kernel.may_change_local || !kernel.layouts.is_empty(),
        has_loops: kernel.with_constants.is_some()
            && Stmt::all(body).iter().any(|it| matches!(it, Stmt::Loop(_))),
        has_vector_form: target.is_cpu && allows(Setting { width: 4, ..Setting::UNCHANGED }),
        has_rows: allows(Setting { keeps_rows: true, ..Setting::UNCHANGED }),
        has_maths: vector::has_maths(body),
        may_stage: !target.is_cpu && allows(Setting { stage: 8, ..Setting::UNCHANGED }),
    }
}
