//! A buffer or an image: its size, its starting contents and its check.

use super::division::{Slicing, Stride};
use super::{image, values};
use crate::check::{Method, Rule};
use crate::data::{DataFile, FieldFill, Fill};
use crate::description::{Argument, ArgumentTable, Edit, Setting};
use crate::draft::CheckFunction;
use crate::job::Job;
use clpace_base::error::{Place, Result, suggest};
use clpace_results::device::DeviceInfo;
use clpace_results::units::{self, product};
use clpace_source::kernel::{ImageFormat, ParameterKind};
use clpace_source::types::{Layout, Scalar};
use clpace_space::expr::{Expr, Scope, Value};

const KEYS: [&str; 15] = [
    "split", "halo", "len", "shape", "fill", "range", "file", "expect", "save", "check", "rtol", "atol",
    "count", "channels", "format",
];

/// A buffer or an image.
#[derive(Clone, Debug)]
pub struct Memory {
    /// The job's name for it.
    pub name: String,
    /// Its setting or, without one, its parameter in the source.
    pub place: Place,
    /// The type of an element.
    pub layout: Layout,
    /// Elements.
    pub len: u64,
    /// The fastest-changing dimension first.
    pub shape: Option<Vec<u64>>,
    /// `None` for a buffer.
    pub image: Option<ImageFormat>,
    /// Nothing gave a length, so it has one element for each work-item.
    pub len_is_guessed: bool,
    /// Some kernel may write it.
    pub writable: bool,
    /// `None` for an output.
    pub fill: Option<Fill>,
    /// Nothing gave a fill, so the random one may turn out to be needless.
    pub fill_is_guessed: bool,
    /// How it is checked.
    pub rule: Rule,
    /// How much of it is checked, unless all is.
    pub count: Option<Count>,
    /// The caller's function that judges it.
    pub check_function: Option<CheckFunction>,
    /// How `split` divides it.
    pub slicing: Slicing,
    /// The right answer, where the job gives it.
    pub expect: Option<Fill>,
    /// Where its output goes.
    pub save: Option<DataFile>,
}

/// The elements at the start of a buffer that hold its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// So many.
    Given(u64),
    /// As many as the first element of this memory says.
    InMemory(usize),
}

impl Memory {
    /// Its size in memory.
    pub fn bytes(&self) -> u64 {
        self.len.saturating_mul(self.layout.size as u64)
    }
}

/// What is known of a memory before its settings are read.
pub struct Request<'a> {
    pub name: &'a str,
    /// The first kernel that takes it.
    pub kernel: &'a str,
    /// `None` where the job leaves the argument out.
    pub argument: Option<&'a Argument>,
    pub kind: ParameterKind,
    /// `None` for an image.
    pub layout: Option<Layout>,
    /// Some kernel may write it.
    pub writable: bool,
    pub global: &'a [u64],
    pub job: &'a Job,
    pub device: &'a DeviceInfo,
    /// Settings of the parameters, for a length that depends on them.
    pub settings: &'a [Vec<Value>],
}

pub fn read(request: Request) -> Result<Memory> {
    let Request { name, job, writable, .. } = request;
    let keys = table(&request)?;
    let mut image = match request.kind {
        ParameterKind::Image { dimensions, .. } => Some(image::format(&request, &keys, dimensions)?),
        _ => None,
    };
    let layout = (request.layout.clone().or(image.as_ref().map(|it| Layout::vector(it.scalar, it.channels))))
        .ok_or_else(|| keys.place.error(format!("the type of `{name}` is not known")))?;
    let channels = keys.channels.as_ref().map(|it| it.expr(&job.scope)?.count(&[])).transpose()?;
    let file = |path: &Option<Setting>, any_float| -> Result<Option<DataFile>> {
        let Some(path) = path else { return Ok(None) };
        let channels = channels.map(|it| it as usize);
        Ok(Some(DataFile { channels, any_float, ..job.data_file(path)? }))
    };
    let (input, save) = (file(&keys.file, false)?, file(&keys.save, false)?);
    let with_padding = layout.members.is_some() && job.source.mentions("union");
    let mut rule = Rule { with_padding, ..rule(&keys, &job.scope, image.as_ref())? };
    let by_sum = rule.method == Some(Method::Sum);
    let expect = match keys.expect.as_ref() {
        Some(total) if by_sum && total.table().is_err() && total.as_text().is_none() => {
            rule.expects_total = true;
            let computed = ArgumentTable { fill: Some(total.clone()), ..ArgumentTable::at(&total.place) };
            given_fill(&computed, &layout, &job.scope)?
        }
        Some(computed) if computed.table().is_ok() => {
            computed.allow_keys(&["fill"])?;
            given_fill(Argument::from(computed.clone()).table()?, &layout, &job.scope)?
        }
        _ => file(&keys.expect, true)?.map(Fill::File),
    };
    let mut expected_file = expect.as_ref().and_then(Fill::file);
    if let Some(file) = expected_file
        && by_sum
        && file.extent(&layout)?.elements == 1
    {
        rule.expects_total = true;
        // A total says nothing about the number of partial sums, unless nothing else does.
        if input.is_some() || keys.len.as_ref().or(keys.shape.as_ref()).is_some() {
            expected_file = None;
        }
    }
    // A file may have only the elements that count.
    expected_file = expected_file.filter(|_| {
        keys.count.is_none() || input.is_none() && keys.len.as_ref().or(keys.shape.as_ref()).is_none()
    });
    let (len, mut shape, len_is_guessed) = size(&request, &keys, &layout, input.iter().chain(expected_file))?;
    if let (Some(image), ParameterKind::Image { dimensions, .. }) = (&mut image, request.kind) {
        // An array's own axis for a single channel.
        shape.iter_mut().filter(|it| it.len() > dimensions && it[0] == 1).for_each(|it| _ = it.remove(0));
        image.shape = shape.clone().filter(|shape| shape.len() == dimensions).ok_or_else(|| {
            keys.place.error(format!("the {dimensions}-D image `{name}` needs a shape")).fix(format!(
                "give its {dimensions} sizes, width first, as in {}",
                job.example(Edit::Key(name, "shape", "[64, 64]"))
            ))
        })?;
    }
    if let Some(unused) = &keys.expect
        && !writable
    {
        return Err(unused.place.error(format!("`{name}` is read-only, so it has no result to expect")));
    }
    if let Some(save) = &save {
        save.check_writable(&layout, len, shape.as_deref())?;
    }
    let given = match input {
        Some(file) if keys.fill.as_ref().or(keys.range.as_ref()).is_some() => {
            return Err(file.place.error(format!("`{name}` has both a file and a fill")).fix("keep one"));
        }
        Some(file) => Some(Fill::File(file)),
        None => given_fill(&keys, &layout, &job.scope)?,
    };
    let fill_is_guessed = given.is_none();
    let fill = if fill_is_guessed { default_fill(&request, &keys.place, &layout)? } else { given };
    let (name, place) = (name.to_owned(), keys.place.clone());
    Ok(Memory {
        name,
        place,
        layout,
        len,
        shape,
        image,
        len_is_guessed,
        writable,
        fill,
        fill_is_guessed,
        rule,
        count: None,
        check_function: None,
        slicing: slicing(&keys, &job.scope)?,
        expect,
        save,
    })
}

/// Gives the memories their `count` and their functions, which may name any of them.
pub fn bind_checks(job: &Job, memories: &mut [Memory]) -> Result<()> {
    let names = Vec::from_iter(memories.iter().map(|it| it.name.clone()));
    let find = |name: &str| names.iter().position(|it| it == name);
    for (name, function) in job.check_functions() {
        let Some(index) = find(name).filter(|&index| memories[index].writable) else {
            return Err(job
                .place
                .error(format!("a function checks `{name}`, which is no buffer that a kernel writes"))
                .fix(suggest(name, &names)));
        };
        memories[index].check_function = Some(function.clone());
        memories[index].rule.method.get_or_insert(Method::Elements);
    }
    for (index, name) in names.iter().enumerate() {
        let Some(given) = job.args.get(name).and_then(Argument::as_table).and_then(|it| it.count.as_ref())
        else {
            continue;
        };
        let count = match given.as_text().and_then(find) {
            Some(counter) if memories[counter].layout.single_integer().is_none() || counter == index => {
                return Err(given.place.error(format!(
                    "`{}` is no other buffer of integers, so it cannot count `{name}`",
                    names[counter]
                )));
            }
            // The counts are compared there, so that the elements can be compared alone.
            Some(counter)
                if *memories[counter].rule.method.get_or_insert(Method::Elements) != Method::Elements =>
            {
                return Err(given
                    .place
                    .error(format!("`{}` counts `{name}`, so it has to be checked", names[counter]))
                    .fix("remove its `check`"));
            }
            Some(counter) => Count::InMemory(counter),
            None => Count::Given(
                given
                    .expr(&job.scope)
                    .map_err(|error| error.fix("give a number, or the name of a buffer"))?
                    .count(&[])?,
            ),
        };
        memories[index].count = Some(count);
        memories[index].rule.method.get_or_insert(Method::Elements);
    }
    Ok(())
}

fn table(&Request { name, kernel, argument, job, ref layout, .. }: &Request) -> Result<ArgumentTable> {
    let table = match argument {
        None => ArgumentTable::at(&job.source.place_in(kernel, name).unwrap_or(job.place.clone())),
        Some(Argument::Table(table)) => ArgumentTable::clone(table),
        Some(Argument::Value(short)) => {
            ArgumentTable::from_short_form(short, &job.folder).ok_or_else(|| {
                let error = short.mismatch(&format!("a table or an existing file for the buffer `{name}`"));
                error.fix(format!("give its keys, as in {}", job.example(Edit::Key(name, "fill", "0"))))
            })?
        }
    };
    table.allow_keys(&KEYS[..KEYS.len() - usize::from(layout.is_some())])?;
    Ok(table)
}

/// The length, the shape, and whether they were guessed.
fn size<'a>(
    request: &Request,
    keys: &ArgumentTable,
    layout: &Layout,
    files: impl Iterator<Item = &'a DataFile>,
) -> Result<(u64, Option<Vec<u64>>, bool)> {
    let largest = |expr: &Expr| {
        let settings = if expr.slots().is_empty() { &[Vec::new()] } else { request.settings };
        settings.iter().try_fold(0, |largest: u64, values| Ok(largest.max(expr.count(values)?)))
    };
    let sizes = |given: &Setting| {
        given.listed_exprs(&request.job.scope)?.iter().map(largest).collect::<Result<Vec<u64>>>()
    };
    let mut shape = keys.shape.as_ref().map(sizes).transpose()?;
    let mut len = keys.len.as_ref().map(|len| largest(&len.expr(&request.job.scope)?)).transpose()?;
    if let Some(elements) = shape.as_deref().map(product)
        && *len.get_or_insert(elements) != elements
    {
        return Err(keys
            .place
            .error(format!("the shape has {elements} elements, which is not `len`"))
            .fix("keep one"));
    }
    for file in files {
        let extent = file.extent(layout)?;
        let wanted = *len.get_or_insert(extent.elements);
        if wanted != extent.elements {
            let (path, name) = (file.path.display(), request.name);
            let message = format!("{path} holds {} elements, but `{name}` has {wanted}", extent.elements);
            return Err(file.place.error(message).fix("make them agree, or leave `len` out"));
        }
        shape = shape.or(extent.shape);
    }
    let guessed = len.is_none();
    let len = len.unwrap_or(match request.kind {
        ParameterKind::Constant => {
            product(request.global).min(request.device.max_constant_bytes / layout.size as u64)
        }
        _ => product(request.global),
    });
    let bytes = len.saturating_mul(layout.size as u64);
    if bytes > request.device.max_buffer_bytes {
        let (name, most) = (request.name, units::bytes(request.device.max_buffer_bytes));
        let message =
            format!("`{name}` needs {}, but the device's largest buffer is {most}", units::bytes(bytes));
        return Err(keys.place.error(message).fix("make the problem smaller, or choose another `--device`"));
    }
    if shape.is_none() && len == product(request.global) {
        shape = Some(request.global.to_vec());
    }
    Ok((len.max(1), shape, guessed))
}

fn given_fill(keys: &ArgumentTable, layout: &Layout, scope: &Scope) -> Result<Option<Fill>> {
    let (range, random) = (keys.range.as_ref(), Setting::scalar("random", &keys.place));
    let Some(fill) = keys.fill.as_ref().or(range.map(|_| &random)) else { return Ok(None) };
    let mut scope = scope.clone();
    // Slots 0 and 1 are the indices here, so a parameter would read one of them.
    scope.forget_slots();
    scope.slot("i", 0);
    scope.slot("j", 1);
    let mixed = layout.fields.iter().any(|it| it.scalar.is_float()) && layout.has_wide_integers();
    let field_fill = |(given, field): (&Setting, &clpace_source::types::Field)| {
        if given.as_text() == Some("random") {
            return match range {
                Some(range) if !(mixed && field.scalar.is_float()) => {
                    ranged(range, layout, field.scalar, &scope)
                }
                _ => Ok(FieldFill::Random),
            };
        }
        let expr = given.expr(&scope)?;
        if !expr.slots().is_empty() {
            return Ok(FieldFill::Expr(expr));
        }
        layout
            .encode(field.scalar, &expr.eval(&[])?)
            .map(FieldFill::Bits)
            .map_err(|why| given.place.error(why))
    };
    let fills = values::per_field(fill, layout)?.into_iter().zip(&layout.fields).map(field_fill);
    let fill = Fill::Fields(fills.collect::<Result<_>>()?);
    match range {
        Some(range) if !fill.is_random() => {
            Err(range.place.error("a range is for a random fill").fix("remove one"))
        }
        _ => Ok(Some(fill)),
    }
}

fn ranged(range: &Setting, layout: &Layout, scalar: Scalar, scope: &Scope) -> Result<FieldFill> {
    let unfit = || {
        range.place.error(format!("a range is `[low, high]`: two `{}` with low below high", scalar.name()))
    };
    let bounds = range.listed_exprs(scope)?.iter().map(|it| it.eval(&[])).collect::<Result<Vec<_>>>()?;
    let [low, high] = &bounds[..] else { return Err(unfit()) };
    let fits = |value: Value| layout.encode(scalar, &value).is_ok();
    match (low.as_f64().zip(high.as_f64()), low.as_whole().zip(high.as_whole())) {
        (Some((low, high)), _) if scalar.is_float() && low < high && (high - low).is_finite() => {
            Ok(FieldFill::Floats(low, high))
        }
        (_, Some((low, high))) if low < high && fits(Value::Int(low)) && fits(Value::Int(high - 1)) => {
            Ok(FieldFill::Integers(low, high))
        }
        _ => Err(unfit()),
    }
}

fn default_fill(request: &Request, place: &Place, layout: &Layout) -> Result<Option<Fill>> {
    let name = request.name;
    let example = |key, value| request.job.example(Edit::Key(name, key, value));
    let declared_output = request.writable && request.argument.is_some() && !request.job.short_form;
    if declared_output || matches!(request.kind, ParameterKind::Image { readable: false, .. }) {
        Ok(None)
    } else if !layout.has_wide_integers() {
        Ok(Some(Fill::Fields(vec![FieldFill::Random; layout.fields.len()])))
    } else if request.writable {
        Ok(None)
    } else {
        Err(place
            .error(format!("`{name}` is an input of integers, and random ones would be unsafe as indices"))
            .fix(format!(
                "give it a fill, a range or a file, as in {} or {}",
                example("range", "[0, 100]"),
                example("fill", "\"i\"")
            )))
    }
}

fn rule(keys: &ArgumentTable, scope: &Scope, image: Option<&ImageFormat>) -> Result<Rule> {
    let method = |given: &Setting| match given.flag() {
        Ok(checked) => Ok(if checked { Method::Elements } else { Method::Skip }),
        Err(_) => given.choice(&[
            ("elements", Method::Elements),
            ("sum", Method::Sum),
            ("unordered", Method::Unordered),
            ("norm", Method::Norm),
            ("none", Method::Skip),
        ]),
    };
    let tolerance = |given: &Setting| match given.expr(scope)?.number(&[])? {
        tolerance if tolerance >= 0.0 => Ok(tolerance),
        _ => Err(given.mismatch("a tolerance of 0 or more")),
    };
    // A float that is off in its last bit may round to the next level.
    let one_level = image.filter(|it| it.normalized).map(|_| 1.0);
    Ok(Rule {
        method: keys.check.as_ref().map(method).transpose()?,
        rtol: keys.rtol.as_ref().map(tolerance).transpose()?,
        atol: keys.atol.as_ref().map(tolerance).transpose()?.or(one_level),
        ..Rule::default()
    })
}

fn slicing(keys: &ArgumentTable, scope: &Scope) -> Result<Slicing> {
    let stride = match keys.split.as_ref().map(|split| (split, split.flag())) {
        None => Stride::Unsaid,
        Some((_, Ok(divided))) => {
            if divided {
                Stride::Even
            } else {
                Stride::Whole
            }
        }
        Some((split, Err(_))) => Stride::Given(split.expr(scope)?.count(&[])?),
    };
    let elements = |it: &Expr| if it.is_true(&[])? { it.count(&[]) } else { Ok(0) };
    let halo = keys
        .halo
        .as_ref()
        .map_or(Ok(vec![0]), |halo| halo.listed_exprs(scope)?.iter().map(elements).collect())?;
    match halo[..] {
        [both] => Ok(Slicing { stride, halo: [both; 2] }),
        [before, after] => Ok(Slicing { stride, halo: [before, after] }),
        _ => Err(keys.place.error("a halo is a number of elements, or `[before, after]`")),
    }
}
