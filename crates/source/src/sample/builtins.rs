//! The built-in functions that indices and branches commonly depend on.

use super::value::{Address, Origins, Value};
use super::{Given, Machine};
use crate::syntax::{Expr, Type};

impl Machine<'_> {
    pub(super) fn builtin(&mut self, name: &str, arguments: &[Expr], values: &[Value], ty: &Type) -> Value {
        if let Some(number) =
            self.of_work_item(name, values.first().map_or(0.0, |axis| axis.lane(0)) as usize)
        {
            self.outcome.asks_about_group |= name.contains("local") || name.contains("group");
            return Value::exact(number as f64);
        }
        match values {
            [Value::Pointer(image), ..] if name.contains("_image") => {
                return self.image(name, *image, values, ty);
            }
            [Value::Pointer(at), ..] if name.starts_with("atom") => {
                return self.atomic(name, *at, values, ty);
            }
            [index, Value::Pointer(at)] if name.starts_with("vload") => {
                let element = arguments[1].ty.element().cloned().unwrap_or_default();
                let places =
                    self.lanes_at(*at, &arguments[1].ty, index, ty.numbers().map_or(1, |it| it.1.into()));
                let lanes: Vec<Value> = places.into_iter().map(|at| self.load(at, &element)).collect();
                return Value::of_type(ty, lanes[0].origins(), |nth| lanes[nth].lane(0));
            }
            [data, index, Value::Pointer(at)] if name.starts_with("vstore") => {
                let element = arguments[2].ty.element().cloned().unwrap_or_default();
                for (nth, at) in
                    self.lanes_at(*at, &arguments[2].ty, index, data.width()).into_iter().enumerate()
                {
                    self.store(at, &element, Value::Number(data.lane(nth), data.origins()));
                }
                return Value::Unknown;
            }
            _ => {}
        }
        let name = name.trim_start_matches("native_").trim_start_matches("half_");
        let lane =
            |nth: usize| arithmetic(name, [0, 1, 2].map(|it| values.get(it).map_or(0.0, |it| it.lane(nth))));
        if lane(0).is_none() {
            return self.made_up(ty);
        }
        let origins = values.iter().fold(Origins::default(), |all, value| all.with(value.origins()));
        Value::of_type(ty, origins, |nth| lane(nth).unwrap_or_default())
    }

    fn of_work_item(&self, name: &str, axis: usize) -> Option<u64> {
        let along = |sizes: &[u64]| sizes.get(axis).map_or(1, |&size| size.max(1));
        let (global, local) = (along(&self.trial.global), along(&self.trial.local));
        let id = self.id.get(axis).copied().unwrap_or(0);
        Some(match name.strip_prefix("get_")? {
            "global_id" => id,
            "local_id" => id % local,
            "group_id" => id / local,
            "global_size" => global,
            "local_size" | "enqueued_local_size" => local,
            "num_groups" => global.div_ceil(local),
            "global_offset" => 0,
            "work_dim" => self.trial.global.len() as u64,
            _ => return None,
        })
    }

    fn lanes_at(&mut self, at: Address, pointer: &Type, index: &Value, width: usize) -> Vec<Address> {
        let (first, origins) = (index.lane(0) * width as f64, at.origins.with(index.origins()));
        (0..width).map(|nth| self.moved(at, pointer, first + nth as f64, origins)).collect()
    }

    fn atomic(&mut self, name: &str, at: Address, values: &[Value], ty: &Type) -> Value {
        self.load(at, ty);
        self.store(at, ty, Value::exact(1.0));
        if let Some(usage) = self.usage(at.base) {
            usage.is_atomic = true;
        }
        // An exchange succeeds at once, so that its loop ends. A counter is taken to have reached the work-item's id.
        match values.get(1) {
            Some(expected) if name.contains("cmpxchg") => expected.clone(),
            _ => Value::Number(self.id[0] as f64, Origins::MADE_UP),
        }
    }

    fn image(&mut self, name: &str, image: Address, values: &[Value], ty: &Type) -> Value {
        let given = self.parameter(image.base).and_then(|nth| self.trial.arguments.get(nth));
        let (Some(Given::Image(shape)), weight) = (given, self.weight) else { return self.made_up(ty) };
        let size = |axis: usize| shape.get(axis).map_or(1.0, |&size| size as f64);
        if let Some(axis) = ["width", "height", "depth"].iter().position(|it| name.ends_with(it)) {
            return Value::exact(size(axis));
        }
        if name == "get_image_dim" {
            return Value::of_type(ty, Origins::default(), size);
        }
        let Some(usage) = self.usage(image.base) else { return Value::Unknown };
        usage.accessor = name.split_once("_image").map(|(_, suffix)| suffix.to_owned());
        let ([_, at, pixel], true) = (values, name.starts_with("write")) else {
            return self.made_up(ty);
        };
        let is_inside = (0..shape.len()).all(|axis| (0.0..size(axis)).contains(&at.lane(axis)));
        usage.is_underrun |= !is_inside;
        usage.stored_elements += weight;
        usage.has_content |= (0..pixel.width()).any(|nth| pixel.lane(nth).is_normal());
        self.is_busy = true;
        Value::Unknown
    }
}

fn arithmetic(name: &str, [x, y, z]: [f64; 3]) -> Option<f64> {
    Some(match name {
        "min" | "fmin" => x.min(y),
        "max" | "fmax" => x.max(y),
        "clamp" => x.max(y).min(z),
        "mul24" => x * y,
        "mad24" | "mad" | "fma" => x * y + z,
        "abs" | "fabs" => x.abs(),
        "floor" => x.floor(),
        "ceil" => x.ceil(),
        "round" | "rint" => x.round(),
        "trunc" => x.trunc(),
        "fmod" => x % y,
        "divide" => x / y,
        "recip" => 1.0 / x,
        "sqrt" => x.sqrt(),
        "rsqrt" => 1.0 / x.sqrt(),
        "exp" => x.exp(),
        "exp2" => x.exp2(),
        "log" => x.ln(),
        "log2" => x.log2(),
        "pow" | "powr" | "pown" => x.powf(y),
        "sin" => x.sin(),
        "cos" => x.cos(),
        "mix" => x + (y - x) * z,
        "select" if z == 0.0 => x,
        "select" => y,
        "isnan" => f64::from(x.is_nan()),
        "isinf" => f64::from(x.is_infinite()),
        "isfinite" => f64::from(x.is_finite()),
        _ if name.starts_with("convert_") => x,
        _ => return None,
    })
}
