//! From a configuration's values to launches.

use super::{Binding, BoundStep, Problem};
use crate::job::Local;
use clpace_base::error::Result;
use clpace_results::device::DeviceInfo;
use clpace_results::units;
use clpace_results::{Configuration, LaunchSize};
use clpace_source::kernel::{Argument, KernelInfo, Launch};
use clpace_source::types::{Field, Layout};
use clpace_space::expr::{Expr, Value};

impl Problem {
    /// The launch of each step. `built` is the configuration's own program, once there is one.
    pub fn launches(&self, values: &[Value], built: &[KernelInfo]) -> Result<Vec<Launch>> {
        self.steps.iter().map(|step| step.launch(values, built, &self.device)).collect()
    }

    /// How a result names the configuration. Without `launches`, its sizes are the job's own.
    pub fn configuration(&self, values: &[Value], launches: Option<&[Launch]>) -> Configuration {
        let size = |(index, step): (usize, &BoundStep)| match launches {
            _ if self.device.backend == clpace_results::device::Backend::OpenMp => LaunchSize::default(),
            Some(launches) => {
                LaunchSize { global: launches[index].global.clone(), local: launches[index].local.clone() }
            }
            None => {
                step.sizes(values).map(|(global, local)| LaunchSize { global, local }).unwrap_or_default()
            }
        };
        self.job.configuration(values, self.steps.iter().enumerate().map(size).collect())
    }

    /// The job's operations and bytes for a configuration, where it gives them.
    pub fn counts(&self, values: &[Value]) -> Result<(Option<f64>, Option<f64>)> {
        let count = |expr: &Option<Expr>| expr.as_ref().map(|expr| expr.number(values)).transpose();
        Ok((count(&self.job.flops)?, count(&self.job.bytes)?))
    }
}

impl BoundStep {
    /// The sizes as the job gives them: not rounded, and not checked against a device.
    pub fn sizes(&self, values: &[Value]) -> Result<(Vec<u64>, Option<Vec<u64>>)> {
        let counts = |sizes: &[Expr]| sizes.iter().map(|size| size.count(values)).collect::<Result<Vec<_>>>();
        let global = counts(&self.step.global)?;
        let local = match &self.step.local {
            Local::Given(sizes) => Some(counts(sizes)?),
            Local::Open { first_slot, .. } => {
                let size = |value: &Value| value.as_int().filter(|&size| size > 0).map(|size| size as u64);
                values
                    .get(*first_slot..first_slot + global.len())
                    .and_then(|sizes| sizes.iter().map(size).collect())
            }
        };
        Ok((global, local))
    }

    /// The launch of the configuration whose slots hold `values`.
    pub fn launch(&self, values: &[Value], built: &[KernelInfo], device: &DeviceInfo) -> Result<Launch> {
        let (mut global, mut local) = self.sizes(values)?;
        let mut values = values.to_vec();
        let required =
            built.iter().find(|kernel| kernel.name == self.kernel.name).and_then(|it| it.required_local);
        if let (Local::Open { first_slot, .. }, Some(required)) = (&self.step.local, required) {
            let sizes = local.get_or_insert_with(|| required[..global.len()].to_vec());
            values.resize(values.len().max(first_slot + sizes.len()), Value::Int(0));
            values.splice(*first_slot..first_slot + sizes.len(), sizes.iter().map(|&size| size.into()));
        }
        if let Some(local) = &local {
            if let Some(required) = required.filter(|required| !required.starts_with(local)) {
                let why = format!("is not the kernel's required size {}", units::extent(&required));
                return Err(self.step.refuse_local(local, &why));
            }
            self.fit(&mut global, local, device)?;
        }
        let argument =
            |(name, binding): &(String, Binding)| Ok((name.clone(), argument(name, binding, &values)?));
        let args = self.bindings.iter().map(argument).collect::<Result<_>>()?;
        let first = Launch { kernel: self.kernel.name.clone(), global, local, args, ..Launch::default() };
        Ok(Launch { repetition: self.repetition(&first, &values, device)?, ..first })
    }

    /// Rounds `global` up where that is allowed, and says why a launch with `local` would be refused.
    pub fn fit(&self, global: &mut [u64], local: &[u64], device: &DeviceInfo) -> Result<()> {
        let items = units::product(local);
        let is_beyond = items > device.max_group_size
            || local.iter().zip(&device.max_local_sizes).any(|(size, most)| size > most);
        // AMD reports 256 work-items, and runs 1,024 where the kernel requires them.
        if is_beyond && (self.kernel.required_local.is_none() || device.is_cpu()) {
            let (most, each) = (device.max_group_size, units::extent(&device.max_local_sizes));
            let why = format!("is beyond the device's limit of {most} work-items, and of {each}");
            return Err(self.step.refuse_local(local, &why));
        }
        self.step.round_up(global, local)
    }
}

pub(super) fn bits_of(
    name: &str,
    layout: &Layout,
    field: &Field,
    expr: &Expr,
    values: &[Value],
) -> Result<u64> {
    let unfit =
        |why| expr.place().error(format!("for `{name}`, {why}")).fix("give a value of the argument's type");
    layout.encode(field.scalar, &expr.eval(values)?).map_err(unfit)
}

fn argument(name: &str, binding: &Binding, values: &[Value]) -> Result<Argument> {
    Ok(match binding {
        Binding::Memory(index) => Argument::Memory(*index),
        Binding::Sampler(sampler) => Argument::Sampler(*sampler),
        Binding::Local { len, element_bytes, .. } => {
            Argument::Local { bytes: len.count(values)?.saturating_mul(*element_bytes) }
        }
        Binding::Value { layout, fields } => {
            let mut bytes = vec![0; layout.size];
            for (field, expr) in layout.fields.iter().zip(fields) {
                let bits = bits_of(name, layout, field, expr, values)?;
                field.scalar.write_bits(bits, &mut bytes[field.offset..]);
            }
            Argument::Bytes(bytes)
        }
    })
}
