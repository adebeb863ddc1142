//! Why a launch could not be proved safe, and the words for each reason.

use std::fmt;

pub(super) type Proof<T> = Result<T, Doubt>;

/// Why a launch is left alone. Its text is written to follow "it".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Doubt {
    /// A macro or an option names a header, so its text is not known.
    HiddenHeader,
    /// This word would differ between the examined text and the compiled one.
    MisreadWord(String),
    /// This option lets the compiler reorder floating-point arithmetic.
    FastMaths(String),
    /// The effect of this build option is not known.
    UnknownOption(String),
    /// The effect of this pragma is not known.
    UnknownPragma(String),
    /// The effect of this attribute is not known.
    UnknownAttribute(String),
    /// The code that the kernel reaches is past the limit.
    TooLong,
    /// A compiler may read the code otherwise than the parser does.
    UnknownSyntax,
    /// The parser stopped with this message.
    Unparsed(String),
    /// The thread of the proof did not start, or did not finish.
    NotExamined,
    /// No function has the kernel's name.
    KernelNotFound,
    /// The kernel could observe its work-group or the order of work-items.
    Uses {
        /// What it uses.
        feature: Feature,
        /// The word of the source that shows it.
        word: String,
    },
    /// An index of a store to this parameter is not known.
    Scatter(String),
    /// Two work-items may store to one element of this parameter.
    ConflictingStores(String),
    /// One work-item may read an element of this parameter that another stores to.
    ReadsOthersStores(String),
    /// An index depends on the work-group, and the program gives no local size.
    NoLocalSize,
    /// An index depends on the local size, which does not divide the global size.
    PartialGroup,
    /// The accesses to this parameter are too many to compare.
    TooManyAccesses(String),
    /// This variable is outside any function, or static, and may change.
    SharedVariable(String),
    /// A float may not fit the integer that it becomes.
    FloatOutOfRange,
    /// This variable has no value on some path to a read.
    ReadBeforeSet(String),
    /// C sets no order between a change of this variable and another use.
    UnorderedChange(String),
    /// `&&` or `||` has a scalar on its left and a vector on its right.
    MixedCondition,
    /// It is not known where a pointer points.
    LostPointer,
    /// This pointer could change unseen.
    AddressOfPointer(String),
    /// A member of a struct is a pointer.
    PointerInStruct,
    /// There is an array of pointers, or a pointer to a pointer.
    NestedPointer,
    /// A cast makes a number of a pointer, or the reverse.
    PointerCast,
    /// This function is neither in the source nor a known built-in.
    UnknownFunction(String),
    /// Two functions have this name.
    Overloaded(String),
    /// The calls are too many, or nest too deep.
    TooManyCalls,
    /// There is a `goto`, or a label that is not directly in a `switch`.
    Label,
    /// A declaration stands directly in a `switch`.
    DeclarationInSwitch,
    /// This enumerator is defined in a function.
    LocalEnumerator(String),
    /// This name means different types in different scopes.
    TypeDefinedTwice(String),
    /// One tag means different structs in different scopes.
    StructDefinedTwice,
    /// The struct has no member of this name.
    UnknownMember(String),
    /// An expression is of a kind that the proof does not model.
    UnknownExpression,
    /// A type is of a kind that the proof does not model.
    UnknownType,
}

/// A part of OpenCL C that rules out a proof wherever it occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// `local` memory, or a copy to it.
    LocalMemory,
    /// A barrier or a memory fence.
    Barrier,
    /// A function of a whole work-group or of a sub-group, such as `work_group_all`.
    GroupFunction,
    /// Atomic functions or types.
    Atomics,
    /// The qualifier `volatile`.
    Volatile,
    /// A call of `printf`.
    Printing,
    /// An `asm` statement.
    Assembly,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HiddenHeader => f.write_str("names a header through a macro or an option"),
            Self::MisreadWord(word) => write!(f, "has `{word}` in its source, which clpace does not follow"),
            Self::FastMaths(option) => {
                write!(f, "is built with `{option}`, which lets its bits vary with the local size")
            }
            Self::UnknownOption(option) => write!(f, "is built with `{option}`, which clpace does not know"),
            Self::UnknownPragma(name) => write!(f, "has the pragma `{name}`, which clpace does not follow"),
            Self::UnknownAttribute(name) => {
                write!(f, "has the attribute `{name}`, which clpace does not follow")
            }
            Self::TooLong => f.write_str("is too long to examine"),
            Self::UnknownSyntax => f.write_str("has syntax that clpace does not follow"),
            Self::Unparsed(text) => write!(f, "has syntax that clpace does not follow: {text}"),
            Self::NotExamined => f.write_str("could not be examined"),
            Self::KernelNotFound => f.write_str("was not found in the source"),
            Self::Uses { feature, word } => write!(f, "{feature} (`{word}`)"),
            Self::Scatter(name) => write!(
                f,
                "stores to `{name}` at an index that clpace cannot show \
                 to be each work-item's own, as in a scatter"
            ),
            Self::ConflictingStores(name) => {
                write!(f, "has work-items that may store to one element of `{name}`")
            }
            Self::ReadsOthersStores(name) => {
                write!(f, "has work-items that may read what others store in one element of `{name}`")
            }
            Self::NoLocalSize => {
                f.write_str("makes an index from its work-group, but leaves the local size to the driver")
            }
            Self::PartialGroup => {
                f.write_str("makes an index from its local size, which is smaller in its last work-group")
            }
            Self::TooManyAccesses(name) => write!(f, "uses `{name}` in too many places to examine"),
            Self::SharedVariable(name) => write!(f, "has the variable `{name}`, which all work-items share"),
            Self::FloatOutOfRange => f.write_str(
                "converts a float to an integer that may not hold it, with a result that can vary; \
                 `clamp` or a `convert_..._sat` function would make that safe",
            ),
            Self::ReadBeforeSet(name) => write!(f, "may read `{name}` before it has a value"),
            Self::UnorderedChange(name) => {
                write!(f, "changes `{name}` and uses it in one expression, in no set order")
            }
            Self::MixedCondition => f.write_str("joins a number's condition to a vector's"),
            Self::LostPointer => f.write_str("uses a pointer that clpace cannot follow"),
            Self::AddressOfPointer(name) => write!(f, "takes the address of the pointer `{name}`"),
            Self::PointerInStruct => f.write_str("keeps a pointer in a struct"),
            Self::NestedPointer => f.write_str("keeps a pointer in an array or behind another"),
            Self::PointerCast => f.write_str("converts between a pointer and a number"),
            Self::UnknownFunction(name) => write!(f, "calls `{name}`, which clpace does not know"),
            Self::Overloaded(name) => write!(f, "overloads `{name}`"),
            Self::TooManyCalls => f.write_str("makes too many calls to follow"),
            Self::Label => f.write_str("has a label that clpace does not follow"),
            Self::DeclarationInSwitch => f.write_str("declares a variable in a `switch`"),
            Self::LocalEnumerator(name) => write!(f, "defines the enumerator `{name}` in a function"),
            Self::TypeDefinedTwice(name) => write!(f, "defines the type `{name}` twice"),
            Self::StructDefinedTwice => f.write_str("defines two structs of one name"),
            Self::UnknownMember(name) => write!(f, "has the member `{name}`, which clpace cannot find"),
            Self::UnknownExpression => f.write_str("has an expression that clpace does not follow"),
            Self::UnknownType => f.write_str("has a type that clpace does not follow"),
        }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LocalMemory => "uses local memory",
            Self::Barrier => "has a barrier or a fence",
            Self::GroupFunction => "uses a work-group or sub-group function",
            Self::Atomics => "uses atomics",
            Self::Volatile => "uses `volatile`",
            Self::Printing => "prints",
            Self::Assembly => "has inline assembly",
        })
    }
}
