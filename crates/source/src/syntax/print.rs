//! A tree as OpenCL C again.

use super::{
    Binary, Expr, ExprKind, Function, Item, Loop, Qualifiers, Record, Space, Stmt, Type, TypeKind, Unary,
    Unit, Variable,
};

const ASSIGNMENT: u8 = 2;
const CONDITIONAL: u8 = 3;
const PREFIX: u8 = 14;
const POSTFIX: u8 = 15;
/// A longer signature gets a line for each parameter.
const LINE: usize = 110;

/// The whole program, with its macros expanded and without its comments.
pub fn print(unit: &Unit) -> String {
    let printer = Printer { variables: &unit.variables, records: &unit.records };
    unit.items.iter().map(|item| printer.item(item)).collect()
}

/// Prints parts of a tree.
pub struct Printer<'a> {
    /// What the tree's variables refer to.
    pub variables: &'a [Variable],
    /// What its structs and unions refer to.
    pub records: &'a [Record],
}

fn joined(words: impl IntoIterator<Item = impl AsRef<str>>, separator: &str) -> String {
    let words: Vec<_> = words.into_iter().collect();
    words.iter().map(AsRef::as_ref).filter(|it| !it.is_empty()).collect::<Vec<&str>>().join(separator)
}

/// Those that `implied` does not bring.
fn qualifier_words(all: &Qualifiers, implied: &Qualifiers) -> String {
    let space = match all.space {
        _ if all.space == implied.space => "",
        Some(Space::Global) => "__global",
        Some(Space::Local) => "__local",
        Some(Space::Constant) => "__constant",
        Some(Space::Private) => "__private",
        Some(Space::Generic) => "__generic",
        None => "",
    };
    let mut words = vec![space];
    words.extend(all.access.iter().filter(|it| !implied.access.contains(it)).map(|it| &**it));
    for (word, is_set, is_implied) in [
        ("const", all.is_const, implied.is_const),
        ("volatile", all.is_volatile, implied.is_volatile),
        ("restrict", all.is_restrict, implied.is_restrict),
    ] {
        if is_set && !is_implied {
            words.push(word);
        }
    }
    joined(words, " ")
}

impl Printer<'_> {
    /// With its closing line break.
    pub fn item(&self, item: &Item) -> String {
        match item {
            Item::Declaration(stmt) => self.block(std::slice::from_ref(stmt), 0),
            Item::Function(function) => self.function(function),
        }
    }

    /// After an empty line.
    pub fn function(&self, function: &Function) -> String {
        let kernel = if function.is_kernel { "__kernel" } else { "" };
        let words = function.storage.iter().chain(&function.attributes).map(|it| &**it);
        let head = joined(
            [kernel].into_iter().chain(words).chain([&*self.typed(&function.result, &function.name)]),
            " ",
        );
        let parameters: Vec<String> =
            function.parameters.iter().map(|id| self.variable(&self.variables[id.0])).collect();
        let parameters = match parameters.join(", ") {
            line if line.is_empty() => "void".into(),
            line if head.len() + line.len() > LINE => format!("\n    {}", parameters.join(",\n    ")),
            line => line,
        };
        match &function.body {
            Some(body) => format!("\n{head}({parameters})\n{{\n{}}}\n", self.block(body, 1)),
            None => format!("\n{head}({parameters});\n"),
        }
    }

    /// The base type, and the declarator around `name`.
    fn split_type(&self, ty: &Type, name: &str) -> (String, String) {
        let own = qualifier_words(&ty.qualifiers, &Qualifiers::default());
        let base = match (&ty.alias, &ty.kind) {
            (Some(alias), _) => {
                return (joined([&*qualifier_words(&ty.qualifiers, &alias.1), &alias.0], " "), name.into());
            }
            (_, TypeKind::Pointer(element)) => {
                let inner = format!("*{}", joined([&own, name], " "));
                let is_array = element.alias.is_none() && matches!(element.kind, TypeKind::Array(..));
                return self.split_type(element, &if is_array { format!("({inner})") } else { inner });
            }
            (_, TypeKind::Array(element, length)) => {
                let length = length.as_ref().map(|it| self.expr(it)).unwrap_or_default();
                return self.split_type(element, &format!("{name}[{length}]"));
            }
            (_, TypeKind::Unknown | TypeKind::Void) => "void".into(),
            (_, TypeKind::Number(number)) => number.name().into(),
            (_, TypeKind::Vector(number, width)) => format!("{}{width}", number.name()),
            (_, TypeKind::Opaque(name)) => name.to_string(),
            (_, TypeKind::Record(index)) => {
                self.record(&self.records[*index], self.records[*index].tag.is_empty())
            }
        };
        (joined([own, base], " "), name.into())
    }

    pub(crate) fn typed(&self, ty: &Type, name: &str) -> String {
        let (base, declarator) = self.split_type(ty, name);
        joined([base, declarator], " ")
    }

    fn record(&self, record: &Record, with_fields: bool) -> String {
        let head = joined([if record.is_union { "union" } else { "struct" }, &record.tag], " ");
        if !with_fields {
            return head;
        }
        let fields: String =
            record.fields.iter().map(|field| format!("    {};\n", self.variable(field))).collect();
        joined([format!("{head} {{\n{fields}}}"), joined(&record.attributes, " ")], " ")
    }

    pub(crate) fn variable(&self, variable: &Variable) -> String {
        joined(
            [
                joined(&variable.storage, " "),
                self.typed(&variable.ty, &variable.name),
                joined(&variable.attributes, " "),
            ],
            " ",
        )
    }

    pub(crate) fn block(&self, block: &[Stmt], depth: usize) -> String {
        let line = |(nth, stmt): (usize, &Stmt)| {
            // C allows a label only before a statement, which a declaration is not.
            let is_label = matches!(stmt, Stmt::Case(_) | Stmt::Label(_));
            let has_no_statement = matches!(
                block.get(nth + 1),
                None | Some(Stmt::Declare(..) | Stmt::Record(_) | Stmt::Enum(..) | Stmt::Remark(_))
            );
            let end = if is_label && has_no_statement { ";" } else { "" };
            format!("{}{}{end}\n", "    ".repeat(depth), self.stmt(stmt, depth))
        };
        block.iter().enumerate().map(line).collect()
    }

    fn braced(&self, block: &[Stmt], depth: usize) -> String {
        format!("{{\n{}{}}}", self.block(block, depth + 1), "    ".repeat(depth))
    }

    fn initial(&self, value: Option<&Expr>) -> String {
        value.map(|it| format!(" = {}", self.operand(it, ASSIGNMENT))).unwrap_or_default()
    }

    fn stmt(&self, stmt: &Stmt, depth: usize) -> String {
        match stmt {
            Stmt::Declare(id, value) => {
                format!("{}{};", self.variable(&self.variables[id.0]), self.initial(value.as_ref()))
            }
            Stmt::Record(index) => self.record(&self.records[*index], true) + ";",
            Stmt::Enum(tag, names) => {
                let names =
                    names.iter().map(|(name, value)| format!("{name}{}", self.initial(value.as_ref())));
                format!("enum {tag} {{ {} }};", joined(names, ", "))
            }
            Stmt::Expr(expr) => self.expr(expr) + ";",
            Stmt::Block(block) => self.braced(block, depth),
            Stmt::If(test, then, otherwise) => {
                let otherwise = match &otherwise[..] {
                    [] => String::new(),
                    [chained @ Stmt::If(..)] => format!(" else {}", self.stmt(chained, depth)),
                    _ => format!(" else {}", self.braced(otherwise, depth)),
                };
                format!("if ({}) {}{otherwise}", self.expr(test), self.braced(then, depth))
            }
            Stmt::Loop(it) => self.any_loop(it, depth),
            Stmt::Switch(value, body) => {
                format!("switch ({}) {}", self.expr(value), self.braced(body, depth))
            }
            Stmt::Case(Some(value)) => format!("case {}:", self.expr(value)),
            Stmt::Case(None) => "default:".into(),
            Stmt::Break => "break;".into(),
            Stmt::Continue => "continue;".into(),
            Stmt::Return(None) => "return;".into(),
            Stmt::Return(Some(value)) => format!("return {};", self.expr(value)),
            Stmt::Goto(label) => format!("goto {label};"),
            Stmt::Label(label) => format!("{label}:"),
            Stmt::Remark(line) => line.to_string(),
            Stmt::Assembly(text, _) => format!("{text};"),
        }
    }

    fn any_loop(&self, it: &Loop, depth: usize) -> String {
        let hints: String = it.hints.iter().map(|hint| format!("{hint}\n{}", "    ".repeat(depth))).collect();
        let [test, step] =
            [&it.test, &it.step].map(|part| part.as_ref().map(|it| self.expr(it)).unwrap_or_default());
        let body = self.braced(&it.body, depth);
        if it.tests_last {
            return format!("{hints}do {body} while ({test});");
        }
        if it.init.is_empty() && it.step.is_none() && it.test.is_some() {
            return format!("{hints}while ({test}) {body}");
        }
        let init = it.init.iter().enumerate().map(|(nth, stmt)| match stmt {
            Stmt::Declare(id, value) if nth > 0 => {
                let variable = &self.variables[id.0];
                self.split_type(&variable.ty, &variable.name).1 + &self.initial(value.as_ref())
            }
            _ => self.stmt(stmt, depth).trim_end_matches(';').to_owned(),
        });
        format!("{hints}for ({}; {test}; {step}) {body}", joined(init, ", "))
    }

    /// With only the brackets that it needs.
    pub fn expr(&self, expr: &Expr) -> String {
        self.operand(expr, 0)
    }

    fn list<'e>(&self, items: impl IntoIterator<Item = &'e Expr>) -> String {
        joined(items.into_iter().map(|it| self.operand(it, ASSIGNMENT)), ", ")
    }

    /// In brackets if it binds more loosely than `loosest`.
    fn operand(&self, expr: &Expr, loosest: u8) -> String {
        let (precedence, text) = match &expr.kind {
            ExprKind::Integer(_, text) | ExprKind::Constant(text) => (POSTFIX, text.to_string()),
            ExprKind::Variable(id) => (POSTFIX, self.variables[id.0].name.to_string()),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand),
            ExprKind::Binary(operator, left, right) => {
                let own = operator.precedence();
                // Compilers warn of mixed logic or shifts without brackets, and readers stumble.
                let side = |side: &Expr, loosest| match side.kind {
                    ExprKind::Binary(inner, ..) if inner != *operator && is_mixed(*operator, inner) => {
                        self.operand(side, PREFIX)
                    }
                    _ => self.operand(side, loosest),
                };
                let space = if *operator == Binary::Comma { "" } else { " " };
                (own, format!("{}{space}{} {}", side(left, own), operator.symbol(), side(right, own + 1)))
            }
            ExprKind::Assign(operator, place, value) => {
                let symbol = operator.map_or("", Binary::symbol);
                (
                    ASSIGNMENT,
                    format!("{} {symbol}= {}", self.operand(place, PREFIX), self.operand(value, ASSIGNMENT)),
                )
            }
            ExprKind::Conditional(test, then, otherwise) => {
                let [test, then] = [test, then].map(|it| self.operand(it, CONDITIONAL + 1));
                (CONDITIONAL, format!("{test} ? {then} : {}", self.operand(otherwise, CONDITIONAL)))
            }
            ExprKind::Cast(operand) => (PREFIX, self.cast(&expr.ty, operand)),
            ExprKind::Vector(items) => {
                (PREFIX, format!("({})({})", self.typed(&expr.ty, ""), self.list(items)))
            }
            ExprKind::List(items) => {
                let items =
                    items.iter().map(|(designator, it)| joined([&**designator, &self.list([it])], " "));
                (POSTFIX, format!("{{{}}}", joined(items, ", ")))
            }
            ExprKind::Call(name, arguments) => (POSTFIX, format!("{name}({})", self.list(arguments))),
            ExprKind::Index(array, index) => {
                (POSTFIX, format!("{}[{}]", self.operand(array, POSTFIX), self.expr(index)))
            }
            ExprKind::Member(whole, name) => match &whole.kind {
                ExprKind::Unary(Unary::Dereference, pointer)
                    if matches!(whole.ty.kind, TypeKind::Record(_)) =>
                {
                    (POSTFIX, format!("{}->{name}", self.operand(pointer, POSTFIX)))
                }
                _ => (POSTFIX, format!("{}.{name}", self.operand(whole, POSTFIX))),
            },
            ExprKind::OfType(query, ty) => (PREFIX, format!("{query}({})", self.typed(ty, ""))),
        };
        if precedence < loosest { format!("({text})") } else { text }
    }

    fn cast(&self, ty: &Type, operand: &Expr) -> String {
        let (name, text) = (self.typed(ty, ""), self.operand(operand, PREFIX));
        // `(float4)(a + b).x` would take `x` from the new vector.
        let is_bracketed =
            matches!(operand.kind, ExprKind::Binary(..) | ExprKind::Assign(..) | ExprKind::Conditional(..));
        if matches!(ty.kind, TypeKind::Vector(..)) && !is_bracketed && text.starts_with('(') {
            return format!("({name})({text})");
        }
        format!("({name}){text}")
    }

    fn unary(&self, operator: Unary, operand: &Expr) -> (u8, String) {
        let symbol = match operator {
            Unary::PostIncrement => return (POSTFIX, self.operand(operand, POSTFIX) + "++"),
            Unary::PostDecrement => return (POSTFIX, self.operand(operand, POSTFIX) + "--"),
            Unary::Plus => "+",
            Unary::Negate => "-",
            Unary::Not => "!",
            Unary::Invert => "~",
            Unary::Dereference => "*",
            Unary::Address => "&",
            Unary::PreIncrement => "++",
            Unary::PreDecrement => "--",
        };
        let operand = self.operand(operand, PREFIX);
        let would_join = operand.starts_with(['+', '-', '&']);
        (PREFIX, if would_join { format!("{symbol}({operand})") } else { format!("{symbol}{operand}") })
    }
}

fn is_mixed(outer: Binary, inner: Binary) -> bool {
    match outer {
        Binary::Or => inner == Binary::And,
        Binary::ShiftLeft | Binary::ShiftRight | Binary::BitAnd | Binary::BitXor | Binary::BitOr => true,
        _ => false,
    }
}
