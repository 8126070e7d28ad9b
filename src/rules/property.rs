//! What a rule declares about its findings, so that no other code needs to know it by its ID.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// The line to edit is in the server's source rather than in the suite.
    FixedInSource,
    /// The same, but only for a finding that names a field.
    FixedInSourceIfAtField,
    /// A finding moves from its test to the source, if a changed line explains it.
    MayBlameChangedLine,
    /// The tool gave an error where a result was due, so the source is searched for that error.
    AboutFailedCall,
    /// The line to edit is where the tool's annotations are declared.
    AboutAnnotations,
    /// It judges the values in a result, which may come from a reply that mcpvouch made up.
    AboutResultValues,
    /// It does not apply where the stand-in was told to fail.
    ExcusedByApiFailure,
    /// It only interprets the tool's error, which a trial of a changed reply reports by itself.
    RestatesToolError,
    /// It is dropped if an error about a failed call of its tool is reported.
    YieldsToFailedCall,
    /// It shows how a call's requests differ from those of the baseline.
    AboutChangedRequest,
    /// It is dropped if an error about a changed request of its test is reported.
    YieldsToChangedRequest,
    /// It is dropped if a reader gives the same reply as without the change, which it has thus not needed.
    NeedsChangedReply,
    /// A test with `retries` is tried again.
    MayPassOnRetry,
    /// The call gave nothing to check, so the run is partial even if the finding is ignored.
    LeavesCallUnchecked,
    /// No reply came. No suite can ignore that or give it a level.
    LeavesRunIncomplete,
    /// It can fire only where the baseline has observed results.
    NeedsObservation,
    /// Where a run has a baseline, the command that writes that anew ends the fix.
    AcceptedBySnapshot,
    /// A command that gives no verdict tells of it too.
    ToldByEveryCommand,
    /// It holds a run to the floors of coverage, which a run that only observes need not meet.
    EnforcesFloor,
    /// Each shard that starts the server sees it, and `merge` keeps one.
    OncePerServer,
    /// The same, for each `kind`.
    OncePerServerAndKind,
    /// Findings with one message, or one `problem`, are one fault in however many tools and places.
    SpansTools,
    /// Findings with one `problem` are one fault, whichever tools it breaks.
    SpansToolsByProblem,
    /// Findings with one place and one message are one habit of the whole server.
    ServerHabit,
    /// It comes after the server's other findings.
    ListedLast,
    /// A report with a table of tools says the same there.
    ShownInToolTable,
    /// What reports call the `declared` part of its evidence, where that comes from no schema.
    DeclaredLabel(&'static str),
    /// The `detail` of its evidence is in mcpvouch's words, and not the server's.
    HasOwnDetail,
}
