//! A buffer or an image: its size, its starting contents and its check.

use super::division::{Slicing, Stride};
use super::{image, values};
use crate::check::{Method, Rule};
use crate::data::{DataFile, FieldFill, Fill};
use crate::job::Job;
use crate::job::node::{Kind, Node};
use clpace_base::error::{Place, Result};
use clpace_results::device::DeviceInfo;
use clpace_results::units::{self, product};
use clpace_source::kernel::{ImageFormat, ParameterKind};
use clpace_source::types::{Layout, Scalar};
use clpace_space::expr::{Expr, Scope, Value};

const KEYS: [&str; 14] = [
    "split", "halo", "len", "shape", "fill", "range", "file", "expect", "save", "check", "rtol", "atol",
    "channels", "format",
];

#[derive(Clone, Debug)]
pub struct Memory {
    pub name: String,
    pub place: Place,
    pub layout: Layout,
    pub len: u64,
    /// The fastest-changing dimension first.
    pub shape: Option<Vec<u64>>,
    pub image: Option<ImageFormat>,
    /// Nothing gave a length, so it has one element for each work-item.
    pub len_is_guessed: bool,
    pub writable: bool,
    /// `None` for an output.
    pub fill: Option<Fill>,
    /// Nothing gave a fill, so the random one may turn out to be needless.
    pub fill_is_guessed: bool,
    pub rule: Rule,
    pub slicing: Slicing,
    pub expect: Option<Fill>,
    pub save: Option<DataFile>,
}

impl Memory {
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
    pub node: Option<&'a Node>,
    pub kind: ParameterKind,
    /// `None` for an image.
    pub layout: Option<Layout>,
    pub writable: bool,
    pub global: &'a [u64],
    pub job: &'a Job,
    pub device: &'a DeviceInfo,
    /// Settings of the parameters, for a length that depends on them.
    pub settings: &'a [Vec<Value>],
}

pub fn read(request: Request) -> Result<Memory> {
    let Request { name, job, writable, .. } = request;
    let node = table(&request)?;
    let mut image = match request.kind {
        ParameterKind::Image { dimensions, .. } => Some(image::format(&request, &node, dimensions)?),
        _ => None,
    };
    let layout = (request.layout.clone().or(image.as_ref().map(|it| Layout::vector(it.scalar, it.channels))))
        .ok_or_else(|| node.place.error(format!("the type of `{name}` is not known")))?;
    let channels = node.get("channels").map(|it| it.expr(&job.scope)?.count(&[])).transpose()?;
    let file = |key| -> Result<Option<DataFile>> {
        let Some(path) = node.get(key) else { return Ok(None) };
        let (channels, any_float) = (channels.map(|it| it as usize), key == "expect");
        Ok(Some(DataFile { channels, any_float, ..job.data_file(path)? }))
    };
    let (input, save) = (file("file")?, file("save")?);
    let with_padding = layout.members.is_some() && job.source.mentions("union");
    let mut rule = Rule { with_padding, ..rule(&node, &job.scope, image.as_ref())? };
    let by_sum = rule.method == Some(Method::Sum);
    let expect = match node.get("expect") {
        Some(total) if by_sum && total.table().is_err() && total.as_text().is_none() => {
            rule.expects_total = true;
            let mut computed = Node::empty_table(&total.place);
            computed.put(&["fill"], total.clone());
            given_fill(&computed, &layout, &job.scope)?
        }
        Some(computed) if computed.table().is_ok() => {
            computed.allow_keys(&["fill"])?;
            given_fill(computed, &layout, &job.scope)?
        }
        _ => file("expect")?.map(Fill::File),
    };
    let mut expected_file = expect.as_ref().and_then(Fill::file);
    if let Some(file) = expected_file
        && by_sum
        && file.extent(&layout)?.elements == 1
    {
        rule.expects_total = true;
        // A total says nothing about the number of partial sums, unless nothing else does.
        if input.is_some() || node.get("len").or(node.get("shape")).is_some() {
            expected_file = None;
        }
    }
    let (len, mut shape, len_is_guessed) = size(&request, &node, &layout, input.iter().chain(expected_file))?;
    if let (Some(image), ParameterKind::Image { dimensions, .. }) = (&mut image, request.kind) {
        // An array's own axis for a single channel.
        shape.iter_mut().filter(|it| it.len() > dimensions && it[0] == 1).for_each(|it| _ = it.remove(0));
        image.shape = shape.clone().filter(|shape| shape.len() == dimensions).ok_or_else(|| {
            node.place.error(format!("the {dimensions}-D image `{name}` needs a shape")).fix(format!(
                "give its {dimensions} sizes, width first, as in `--arg '{name}.shape=[64, 64]'`"
            ))
        })?;
    }
    if let Some(unused) = node.get("expect").filter(|_| !writable) {
        return Err(unused.place.error(format!("`{name}` is read-only, so it has no result to expect")));
    }
    if let Some(save) = &save {
        save.check_writable(&layout, len, shape.as_deref())?;
    }
    let given = match input {
        Some(file) if node.get("fill").or(node.get("range")).is_some() => {
            return Err(file.place.error(format!("`{name}` has both a file and a fill")).fix("keep one"));
        }
        Some(file) => Some(Fill::File(file)),
        None => given_fill(&node, &layout, &job.scope)?,
    };
    let fill_is_guessed = given.is_none();
    let fill = if fill_is_guessed { default_fill(&request, &node.place, &layout)? } else { given };
    let (name, place) = (name.to_owned(), node.place.clone());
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
        slicing: slicing(&node, &job.scope)?,
        expect,
        save,
    })
}

fn table(request: &Request) -> Result<Node> {
    let name = request.name;
    let Some(node) = request.node else {
        return Ok(Node::empty_table(
            &request.job.source.place_in(request.kernel, name).unwrap_or(request.job.place.clone()),
        ));
    };
    let mut table = Node::empty_table(&node.place);
    match (&node.kind, node.as_text()) {
        (Kind::Table(_), _) => table = node.clone(),
        (_, Some("random")) => table.put(&["fill"], node.clone()),
        (_, Some(path)) if request.job.folder.join(path).is_file() => table.put(&["file"], node.clone()),
        _ => {
            return Err(node.mismatch(&format!("a table or an existing file for the buffer `{name}`")).fix(format!(
                "write `{name} = {{ len = 1024, fill = 0 }}`, or `--arg {name}.len=1024 --arg {name}.fill=0`"
            )));
        }
    }
    table.allow_keys(&KEYS[..KEYS.len() - usize::from(request.layout.is_some())])?;
    Ok(table)
}

/// The length, the shape, and whether they were guessed.
fn size<'a>(
    request: &Request,
    node: &Node,
    layout: &Layout,
    files: impl Iterator<Item = &'a DataFile>,
) -> Result<(u64, Option<Vec<u64>>, bool)> {
    let largest = |expr: &Expr| {
        let settings = if expr.slots().is_empty() { &[Vec::new()] } else { request.settings };
        settings.iter().try_fold(0, |largest: u64, values| Ok(largest.max(expr.count(values)?)))
    };
    let sizes = |node: &Node| {
        node.listed_exprs(&request.job.scope)?.iter().map(largest).collect::<Result<Vec<u64>>>()
    };
    let mut shape = node.get("shape").map(sizes).transpose()?;
    let mut len = node.get("len").map(|len| largest(&len.expr(&request.job.scope)?)).transpose()?;
    if let Some(elements) = shape.as_deref().map(product).filter(|&it| *len.get_or_insert(it) != it) {
        return Err(node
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
        return Err(node.place.error(message).fix("make the problem smaller, or choose another `--device`"));
    }
    Ok((
        len.max(1),
        shape.or_else(|| (len == product(request.global)).then(|| request.global.to_vec())),
        guessed,
    ))
}

fn given_fill(node: &Node, layout: &Layout, scope: &Scope) -> Result<Option<Fill>> {
    let (range, random) = (node.get("range"), Node::scalar("random", &node.place));
    let Some(fill) = node.get("fill").or(range.map(|_| &random)) else { return Ok(None) };
    let mut scope = scope.clone();
    // Slots 0 and 1 are the indices here, so a parameter would read one of them.
    scope.forget_slots();
    scope.slot("i", 0);
    scope.slot("j", 1);
    let mixed = layout.fields.iter().any(|it| it.scalar.is_float()) && layout.has_wide_integers();
    let field_fill = |(node, field): (&Node, &clpace_source::types::Field)| {
        if node.as_text() == Some("random") {
            let range = range.filter(|_| !(mixed && field.scalar.is_float()));
            return range.map_or(Ok(FieldFill::Random), |range| ranged(range, layout, field.scalar, &scope));
        }
        let expr = node.expr(&scope)?;
        if !expr.slots().is_empty() {
            return Ok(FieldFill::Expr(expr));
        }
        layout
            .encode(field.scalar, &expr.eval(&[])?)
            .map(FieldFill::Bits)
            .map_err(|why| node.place.error(why))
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

fn ranged(range: &Node, layout: &Layout, scalar: Scalar, scope: &Scope) -> Result<FieldFill> {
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
    let declared_output = request.writable && request.node.is_some() && !request.job.short_form;
    if declared_output || matches!(request.kind, ParameterKind::Image { readable: false, .. }) {
        Ok(None)
    } else if !layout.has_wide_integers() {
        Ok(Some(Fill::Fields(vec![FieldFill::Random; layout.fields.len()])))
    } else if request.writable {
        Ok(None)
    } else {
        Err(place
            .error(format!("`{name}` is an input of integers, and random ones would be unsafe as indices"))
            .fix(format!("give it a fill, a range or a file, as in `--arg '{name}.range=[0, 100]'` or `--arg {name}.fill=i`")))
    }
}

fn rule(node: &Node, scope: &Scope, image: Option<&ImageFormat>) -> Result<Rule> {
    let method = |node: &Node| match node.flag() {
        Ok(checked) => Ok(if checked { Method::Elements } else { Method::Skip }),
        Err(_) => {
            node.choice(&[("elements", Method::Elements), ("sum", Method::Sum), ("none", Method::Skip)])
        }
    };
    let tolerance = |node: &Node| match node.expr(scope)?.number(&[])? {
        tolerance if tolerance >= 0.0 => Ok(tolerance),
        _ => Err(node.mismatch("a tolerance of 0 or more")),
    };
    // A float that is off in its last bit may round to the next level.
    let one_level = image.filter(|it| it.normalized).map(|_| 1.0);
    Ok(Rule {
        method: node.get("check").map(method).transpose()?,
        rtol: node.get("rtol").map(tolerance).transpose()?,
        atol: node.get("atol").map(tolerance).transpose()?.or(one_level),
        ..Rule::default()
    })
}

fn slicing(node: &Node, scope: &Scope) -> Result<Slicing> {
    let stride = match node.get("split").map(|split| (split, split.flag())) {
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
    let halo = node
        .get("halo")
        .map_or(Ok(vec![0]), |halo| halo.listed_exprs(scope)?.iter().map(elements).collect())?;
    match halo[..] {
        [both] => Ok(Slicing { stride, halo: [both; 2] }),
        [before, after] => Ok(Slicing { stride, halo: [before, after] }),
        _ => Err(node.place.error("a halo is a number of elements, or `[before, after]`")),
    }
}
