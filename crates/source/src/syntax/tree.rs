//! The typed tree.

use std::path::PathBuf;
use std::sync::Arc;

use clpace_base::error::Place;

use super::{Number, Type};

/// A line of the user's. Code from a macro has the line where the macro was used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Location {
    /// Its place in [`Unit::files`].
    pub file: u32,
    /// From 1; 0 for code that clpace made.
    pub line: u32,
}

/// Two pieces of code that differ only in where they stand are equal.
impl PartialEq for Location {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Location {
    pub(super) fn place(self, files: &[PathBuf]) -> Place {
        match files.get(self.file as usize) {
            Some(path) => Place::new(path.display()).at_line(self.line as usize),
            None => Place::default(),
        }
    }
}

/// A variable's place in [`Unit::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub usize);

/// A variable, a parameter, a struct's member or a typedef.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// Empty for an unnamed parameter or member.
    pub name: Arc<str>,
    /// As it was declared.
    pub ty: Type,
    /// Words such as `static` and `typedef`.
    pub storage: Vec<Arc<str>>,
    /// Each as its text.
    pub attributes: Vec<Arc<str>>,
    /// It hides another variable of its name.
    pub shadows: bool,
}

/// A struct or a union.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Its members overlap.
    pub is_union: bool,
    /// One that the source left unnamed gets a tag of ours, unless it is an unnamed member.
    pub tag: Arc<str>,
    /// Its members.
    pub fields: Vec<Variable>,
    /// Each as its text.
    pub attributes: Vec<Arc<str>>,
}

/// A whole program.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// Its sources and headers.
    pub files: Vec<PathBuf>,
    /// In the source's order.
    pub items: Vec<Item>,
    /// Those of every scope.
    pub variables: Vec<Variable>,
    /// Those of every scope.
    pub records: Vec<Record>,
}

impl Unit {
    /// The functions that have a body.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.items.iter().filter_map(|item| match item {
            Item::Function(function) if function.body.is_some() => Some(function),
            _ => None,
        })
    }

    /// The first definition of this name.
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions().find(|function| &*function.name == name)
    }

    /// For a message.
    pub fn place(&self, at: Location) -> Place {
        at.place(&self.files)
    }
}

/// What stands outside any function.
#[derive(Clone, Debug)]
pub enum Item {
    /// A variable, a type or a pragma.
    Declaration(Stmt),
    /// A definition or a prototype.
    Function(Function),
}

/// A kernel or a helper function.
#[derive(Clone, Debug)]
pub struct Function {
    /// As it is called.
    pub name: Arc<str>,
    /// The host can launch it.
    pub is_kernel: bool,
    /// Words such as `static` and `inline`.
    pub storage: Vec<Arc<str>>,
    /// Each as its text.
    pub attributes: Vec<Arc<str>>,
    /// What it returns.
    pub result: Type,
    /// In order.
    pub parameters: Vec<VariableId>,
    /// `None` for a prototype.
    pub body: Option<Vec<Stmt>>,
    /// Of its name.
    pub at: Location,
}

/// A `for`, `while` or `do` loop.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loop {
    /// Pragmas and attributes that stand before it, each as its line.
    pub hints: Vec<Arc<str>>,
    /// Declarations of one base type, or an expression.
    pub init: Vec<Stmt>,
    /// `None` is always true.
    pub test: Option<Expr>,
    /// After each pass.
    pub step: Option<Expr>,
    /// One pass.
    pub body: Vec<Stmt>,
    /// It is a `do` loop.
    pub tests_last: bool,
}

/// A statement or a declaration.
#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    /// One variable or typedef, with its first value.
    Declare(VariableId, Option<Expr>),
    /// The definition of this record.
    Record(usize),
    /// An enum's tag, and its names with their values.
    Enum(Arc<str>, Vec<(Arc<str>, Option<Expr>)>),
    /// For its effects.
    Expr(Expr),
    /// A scope.
    Block(Vec<Stmt>),
    /// The test, and what runs where it holds and where it does not.
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Any loop.
    Loop(Box<Loop>),
    /// Its cases stand among the statements.
    Switch(Expr, Vec<Stmt>),
    /// `None` is `default`.
    Case(Option<Expr>),
    /// `break`.
    Break,
    /// `continue`.
    Continue,
    /// With its value.
    Return(Option<Expr>),
    /// To this label.
    Goto(Arc<str>),
    /// For a `goto`.
    Label(Arc<str>),
    /// A pragma or a comment, as its line.
    Remark(Arc<str>),
    /// Inline assembly: its text, and the expressions that it names.
    Assembly(Arc<str>, Vec<Expr>),
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is C's operator of its name")]
pub enum Unary {
    Plus,
    Negate,
    Not,
    Invert,
    Dereference,
    Address,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

impl Unary {
    /// Whether it changes its operand.
    pub fn is_step(self) -> bool {
        matches!(self, Self::PreIncrement | Self::PreDecrement | Self::PostIncrement | Self::PostDecrement)
    }
}

/// An operator with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is C's operator of its name")]
pub enum Binary {
    Multiply,
    Divide,
    Modulo,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
    Comma,
}

impl Binary {
    /// Each with its symbol, and how tightly it binds.
    pub(super) const ALL: [(Self, &str, u8); 19] = [
        (Self::Multiply, "*", 13),
        (Self::Divide, "/", 13),
        (Self::Modulo, "%", 13),
        (Self::Add, "+", 12),
        (Self::Subtract, "-", 12),
        (Self::ShiftLeft, "<<", 11),
        (Self::ShiftRight, ">>", 11),
        (Self::Less, "<", 10),
        (Self::Greater, ">", 10),
        (Self::LessOrEqual, "<=", 10),
        (Self::GreaterOrEqual, ">=", 10),
        (Self::Equal, "==", 9),
        (Self::NotEqual, "!=", 9),
        (Self::BitAnd, "&", 8),
        (Self::BitXor, "^", 7),
        (Self::BitOr, "|", 6),
        (Self::And, "&&", 5),
        (Self::Or, "||", 4),
        (Self::Comma, ",", 1),
    ];

    pub(super) fn of_symbol(symbol: &str) -> Option<Self> {
        Self::ALL.iter().find(|(_, known, _)| *known == symbol).map(|it| it.0)
    }

    pub(super) fn symbol(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(super) fn precedence(self) -> u8 {
        Self::ALL[self as usize].2
    }

    /// Whether it is one of the six comparisons.
    pub fn compares(self) -> bool {
        matches!(self.precedence(), 9 | 10)
    }

    /// Whether its right operand may not be evaluated.
    pub fn short_circuits(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }
}

/// An expression. C's implicit conversions are not in the tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// What it does.
    pub kind: ExprKind,
    /// Of its value.
    pub ty: Type,
    /// Where it starts.
    pub at: Location,
}

/// What an expression does.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// An integer, with the text that stands for it: a literal, an enumerator or a macro.
    Integer(i128, Arc<str>),
    /// Any other constant, as its text: a float, a string, or a name of the driver's.
    Constant(Arc<str>),
    /// A variable or a parameter.
    Variable(VariableId),
    /// An operator and its operand.
    Unary(Unary, Box<Expr>),
    /// An operator and its operands.
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// The operator of a compound assignment, the place, and the value.
    Assign(Option<Binary>, Box<Expr>, Box<Expr>),
    /// `test ? then : otherwise`.
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    /// To the expression's type.
    Cast(Box<Expr>),
    /// `(float4)(a, b, c, d)`.
    Vector(Vec<Expr>),
    /// Initial values in braces, each after its designator, such as `.x = `. After a cast, a compound literal.
    List(Vec<(Arc<str>, Expr)>),
    /// A function's name and its arguments.
    Call(Arc<str>, Vec<Expr>),
    /// `array[index]`.
    Index(Box<Expr>, Box<Expr>),
    /// A member or a swizzle. `p->x` is a member of `*p`.
    Member(Box<Expr>, Arc<str>),
    /// `sizeof` or `vec_step`, and the type that it asks about.
    OfType(Arc<str>, Type),
}

impl Expr {
    /// One that clpace makes.
    pub fn new(kind: ExprKind, ty: impl Into<Type>) -> Self {
        Self { kind, ty: ty.into(), at: Location::default() }
    }

    /// An `int`, or a `long` if it needs to be.
    pub fn int(value: i128) -> Self {
        if value < 0 {
            return Self::unary(Unary::Negate, Self::int(-value));
        }
        let number = if i32::try_from(value).is_ok() { Number::Int } else { Number::Long };
        Self::new(ExprKind::Integer(value, value.to_string().into()), number)
    }

    /// The variable that it is.
    pub fn as_variable(&self) -> Option<VariableId> {
        if let ExprKind::Variable(id) = self.kind { Some(id) } else { None }
    }

    /// The integer that it spells.
    pub fn as_integer(&self) -> Option<i128> {
        if let ExprKind::Integer(value, _) = self.kind { Some(value) } else { None }
    }
}
