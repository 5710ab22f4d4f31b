//! The things that a library call or type can do. `rules/calls.toml` says which does what.

use schemars::JsonSchema;
use serde::Deserialize;

/// What a call does with its subject: a method's receiver, or else its first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Reads the current time.
    Clock,
    /// Reads the current date.
    ClockDay,
    /// Reads the current time when it has no argument.
    ClockIfBare,
    /// Formats the current time, unless it is given another.
    ClockFormat,
    /// Gives a new value on every call.
    Random,
    /// Gives the same value for a whole deployment.
    Fixed,

    TimeFormat,
    /// Shows a time to the second or finer.
    TimeFull,
    TimeHour,
    TimeDay,
    TimeMonth,
    TimeYear,
    TimeZone,
    /// Formats a time with `Intl` options.
    TimeLocale,
    /// The same, showing only the date when it has no options.
    TimeLocaleDay,
    /// Makes a formatter from `Intl` options.
    TimeFormatter,
    /// Rounds a time down to the unit that it is given.
    TimeTruncate,
    /// Splits a time, and is not followed on other text.
    TimeSplit,
    /// Clears a time's hours.
    TimeClear,
    /// Gives the time between its subject and now.
    TimeSince,

    Set,
    HashMap,
    /// Makes a container that keeps itself sorted.
    Sorted,
    Listing,
    RemoteListing,
    /// Runs the query that its receiver has built.
    Query,
    /// Gives results as their tasks finish.
    Completion,
    /// Gives the set of the tasks that have finished, and then the rest.
    Finished,
    /// Gives a mapping whose key order another system decides.
    OutsideMapping,
    /// Fills its last argument with such a mapping.
    Decode,
    Shuffle,
    ShuffleInPlace,
    Sort,
    SortInPlace,

    /// Gives its subject, as far as tiers and order go.
    Keep,
    /// The same, as a new object that can be changed apart.
    Copy,
    LastArgument,
    /// Gives its subject, or else its argument.
    Or,
    /// Gives its `default`, or calls its `default_factory`.
    FieldDefault,
    /// Gives the numbers that a loop counts through.
    Range,
    /// Calls its subject.
    Invoke,
    /// Calls its first argument with the others, as on another thread.
    Forward,
    /// The same with its second argument.
    ForwardSecond,
    /// Makes a list of its arguments.
    List,
    Empty,
    /// Gives a number or a truth that does not depend on order.
    Count,
    Length,
    /// Tests what kind of thing its subject is.
    KindTest,
    /// Gives the least of its subject and its arguments.
    Least,
    Most,
    Add,
    Subtract,
    Get,
    /// The same, and takes the key out.
    Take,
    /// Gives one of the items.
    Pick,
    First,
    Last,
    /// Takes out the first item.
    Shift,
    Slice,
    /// Gives as many items from the start as it is told.
    Head,
    /// Gives the items that its argument accepts.
    Filter,
    /// Gives its argument if its subject is true.
    Then,
    Reverse,
    Split,
    Keys,
    Values,
    Items,
    Enumerate,
    Map,
    FlatMap,
    /// Folds the items of its subject onto its last argument.
    Reduce,

    /// Joins the items of its subject.
    Join,
    /// Joins the items of its argument.
    JoinOnto,
    Concat,
    /// Gives its subject with the other arguments as new items.
    ConcatItems,
    /// Makes a record of its arguments and keywords.
    Merge,
    MergeInPlace,
    Json,
    JsonSorted,

    /// Adds items.
    Append,
    /// Adds text.
    Write,
    Prepend,
    Extend,
    /// Puts its last argument at a position or key.
    Insert,
    Put,

    /// Reads the file that it names.
    Load,
    /// Fills `{name}` placeholders, or formats a time.
    Format,
    Printf,
    /// Makes a template of a string or of messages, with `{name}` placeholders.
    Template,
    /// Fills such a template, if its receiver is one.
    Fill,
    /// Fills a template of any syntax.
    Render,
    /// Renders its subject into its first argument.
    Execute,
    Replace,
    /// Makes a table of the patterns and replacements that it is given in turn.
    Replacer,
    /// Replaces in its argument what its subject's table names.
    ReplaceByTable,
    /// Replaces in its first argument what its subject matches.
    ReplaceFirst,
    /// Replaces in its last argument.
    ReplaceLast,

    /// Makes a message of a role and its content.
    Message,
    SystemMessage,
    UserMessage,
    AssistantMessage,
}

impl Effect {
    pub fn mutates(self) -> bool {
        use Effect::*;
        matches!(
            self,
            Take | Shift
                | Decode
                | TimeClear
                | Append
                | Write
                | Prepend
                | Extend
                | MergeInPlace
                | Insert
                | Put
                | SortInPlace
                | ShuffleInPlace
                | Execute
        )
    }

    /// These are told by their name even where the project defines them itself.
    pub fn makes_a_message(self) -> bool {
        matches!(
            self,
            Self::Message | Self::SystemMessage | Self::UserMessage | Self::AssistantMessage
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TypeEffect {
    Set,
    HashMap,
    Sorted,
    /// Gives results as their tasks finish.
    Completion,
    /// Stands for its first argument.
    Wrapper,
}
