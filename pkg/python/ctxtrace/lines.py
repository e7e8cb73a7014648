# Generated from docs/lines.schema.json by `make types`. Do not edit.
# fmt: off
"""The types of the lines that ctxtrace prints."""

from typing import Literal, TypeAlias, TypedDict

Source: TypeAlias = Literal[
    "sdk",
    "exec",
    "rollout",
]
"""Null if Codex never started"""

Role: TypeAlias = Literal[
    "main",
    "subagent",
    "review",
    "approval_review",
]

Status: TypeAlias = Literal[
    "completed",
    "failed",
    "aborted",
    "incomplete",
    "open",
]

class FolderEntry(TypedDict):
    """A file, by its path within the folder"""
    path: str
    bytes: int

class Folder(TypedDict):
    """Null if it is missing"""
    files: int
    bytes: int
    largest: list[FolderEntry]
    """Largest first"""

class Workspace(TypedDict):
    """The input/ and prompt/ folders"""
    input: Folder | None
    """Null if it is missing"""
    prompt: Folder | None
    """Null if it is missing"""

class Usage(TypedDict):
    """Tokens spent. A counter that the release does not report is null"""
    input_tokens: int | None
    cached_input_tokens: int | None
    uncached_input_tokens: int | None
    cache_write_input_tokens: int | None
    output_tokens: int | None
    reasoning_output_tokens: int | None

CallUsageBasis: TypeAlias = Literal[
    "requests",
    "delta",
    "delta_after_gap",
    "reported",
]

class SdkUsage(TypedDict):
    """The SDK's own counters, unchanged"""
    input_tokens: int | None
    cached_input_tokens: int | None
    cache_write_input_tokens: int | None
    output_tokens: int | None
    reasoning_output_tokens: int | None

class Delegate(TypedDict):
    """What one of those threads spent on one model"""
    thread_id: str | None
    role: Role | None
    model: str | None
    usage: Usage | None
    """Tokens spent. A counter that the release does not report is null"""
    requests: int | None
    cost_usd: float | None
    """Dollars at list prices. Null if any part is unpriced"""

class Delegated(TypedDict):
    """The subagents and reviewers that the call caused, at any depth. No part of the call's
    usage"""
    threads: int
    usage: Usage | None
    """Tokens spent. A counter that the release does not report is null"""
    cost_usd: float | None
    """Dollars at list prices. Null if any part is unpriced"""
    parts: list[Delegate]

class _TopItem(TypedDict):
    """The required fields of TopItem"""
    type: str
    """In the SDK's words, such as command_execution"""
    line: int
    """Where to look in the input"""
    bytes: int
    """As compact JSON"""

class TopItem(_TopItem, total=False):
    """An item and its size"""
    id: str
    name: str
    """The tool's name"""
    output_bytes: int
    exit_code: int
    preview: str
    """Redacted, cut, and on one line"""

PendingToolCallState: TypeAlias = Literal[
    "running_or_awaiting_approval",
    "unanswered",
]

class _PendingToolCall(TypedDict):
    """The required fields of PendingToolCall"""
    type: str
    """In the SDK's words, such as command_execution"""
    line: int
    since: str | None
    state: PendingToolCallState

class PendingToolCall(_PendingToolCall, total=False):
    """A tool call with no result when the call ended"""
    id: str
    preview: str
    """Redacted, cut, and on one line"""

Category: TypeAlias = Literal[
    "baseline",
    "instructions",
    "agents_md",
    "skills",
    "user",
    "assistant",
    "reasoning",
    "command_output",
    "tool_output",
    "web_search",
    "compaction",
    "unexplained",
]

class _CarriedItem(TypedDict):
    """The required fields of CarriedItem"""
    type: str
    """In the SDK's words, such as command_execution"""
    category: Category | None
    line: int
    tokens: int
    times_sent: int
    carried_tokens: int

class CarriedItem(_CarriedItem, total=False):
    """An item and its cost"""
    id: str
    name: str
    file: str
    """Where a thread has several rollouts, the one that line refers to"""
    preview: str
    """Redacted, cut, and on one line"""
    origin: str | None
    """The program, tool or kind of context"""
    path: str | None
    """The one file, relative to the project if inside it"""

class Context(TypedDict):
    """Where the input tokens went. The sums are exact; the split is an estimate"""
    file: str | None
    """The rollout that the lines in top refer to"""
    window_tokens: int | None
    first_tokens: int
    last_tokens: int
    peak_tokens: int
    compactions: int
    held_tokens: dict[str, int]
    """Sums to last_tokens"""
    carried_tokens: dict[str, int]
    """Sums to usage.input_tokens"""
    top: list[CarriedItem]
    """Costliest first"""

class Cache(TypedDict):
    """The cache misses"""
    misses: int
    missed_tokens: int

class _Reading(TypedDict):
    """The required fields of Reading"""
    limit: str
    window_minutes: int
    used_percent: float
    resets_at: str

class Reading(_Reading, total=False):
    """How full one quota window was"""
    left_usd: float | None
    """Only on a now line: an estimate of what the rest is worth"""

class _CallLine(TypedDict):
    """The required fields of CallLine"""
    v: Literal[1]
    kind: Literal["call"]
    call: int
    """From 1: within the thread for a rollout, else within the input"""
    source: Source | None
    """Null if Codex never started"""
    file: str | None
    """The path as given; null for stdin"""
    labels: dict[str, str]
    thread_id: str | None
    turn_id: str | None
    project: str | None
    """The call's working folder, with a home folder as ~"""
    role: Role | None
    task_id: str | None
    """The thread at the top of the chain of parents"""
    model: str | None
    effort: str | None
    """Of its last request"""
    service_tier: str | None
    """Of its last request"""
    started_at: str | None
    ended_at: str | None
    recorded_at: str | None
    """When the snapshot was taken"""
    status: Status | None
    input_text_bytes: int | None
    output_schema_bytes: int | None
    workspace: Workspace | None
    """The input/ and prompt/ folders"""
    usage: Usage | None
    """Tokens spent. A counter that the release does not report is null"""
    usage_basis: CallUsageBasis | None
    sdk_usage: SdkUsage | None
    """The SDK's own counters, unchanged"""
    requests: int | None
    cost_usd: float | None
    """Dollars at list prices. Null if any part is unpriced"""
    delegated: Delegated | None
    """The subagents and reviewers that the call caused, at any depth. No part of the call's
    usage"""
    item_counts: dict[str, int]
    """Items by type. Those at 0 are left out"""
    command_output_bytes: int
    agent_message_bytes: int
    web_search_query_bytes: int
    serialized_item_bytes: int
    top_items: list[TopItem]
    """Largest first, by bytes"""
    pending_tool_calls: list[PendingToolCall]
    context: Context | None
    """Where the input tokens went. The sums are exact; the split is an estimate"""
    cache: Cache | None
    """The cache misses"""
    skipped_lines: int
    """Damaged or foreign lines since the previous output line"""

class CallLine(_CallLine, total=False):
    """One prompt and all that it causes. A line that an earlier release stored lacks the
    fields that are not required"""
    error: str | None
    """The kind of error that ended the call, never its message"""
    total_cost_usd: float | None
    """With the delegated work. Null if any part is unknown"""
    repository: str | None
    """The git remote as host/owner/name, or else the project"""
    branch: str | None
    """The git branch when the thread began"""
    plan: str | None
    """The ChatGPT plan, such as plus"""
    quota: list[Reading] | None
    """The last reading of each window"""

MissCause: TypeAlias = Literal[
    "compaction",
    "model_changed",
    "effort_changed",
    "service_tier_changed",
    "idle",
    "reasoning_dropped",
    "unknown",
]

class RequestLine(TypedDict):
    """One model response in a rollout"""
    v: Literal[1]
    kind: Literal["request"]
    source: Source | None
    """Null if Codex never started"""
    file: str | None
    """The path as given; null for stdin"""
    labels: dict[str, str]
    thread_id: str | None
    call: int
    request: int
    """From 1, within the thread"""
    line: int
    at: str | None
    project: str | None
    """The call's working folder, with a home folder as ~"""
    role: Role | None
    task_id: str | None
    """The thread at the top of the chain of parents"""
    model: str | None
    effort: str | None
    service_tier: str | None
    usage: Usage | None
    """Tokens spent. A counter that the release does not report is null"""
    cost_usd: float | None
    """Dollars at list prices. Null if any part is unpriced"""
    added_tokens: int | None
    """The change of input since the request before"""
    missed_tokens: int | None
    """Sent before, yet billed as new"""
    miss_cause: MissCause | None
    held_tokens: dict[str, int]
    """Tokens by category. Those at 0 are left out, and unexplained can be negative"""

class _ItemLine(TypedDict):
    """The required fields of ItemLine"""
    v: Literal[1]
    kind: Literal["item"]
    source: Source | None
    """Null if Codex never started"""
    file: str | None
    """The path as given; null for stdin"""
    labels: dict[str, str]
    thread_id: str | None
    call: int | None
    type: str
    """In the SDK's words, such as command_execution"""
    line: int
    """Where to look in the input"""
    bytes: int
    """As compact JSON"""
    origin: str | None
    """The program, tool or kind of context"""
    path: str | None
    """The one file, relative to the project if inside it"""
    cost_usd: float | None
    """Dollars at list prices. Null if any part is unpriced"""

class ItemLine(_ItemLine, total=False):
    """One item. Only those of a rollout have category, tokens, times_sent and carried_tokens"""
    id: str
    name: str
    """The tool's name"""
    output_bytes: int
    exit_code: int
    preview: str
    """Redacted, cut, and on one line"""
    category: Category | None
    tokens: int | None
    times_sent: int | None
    carried_tokens: int | None

class FileStats(TypedDict):
    """Why the file is as large as it is"""
    bytes: int
    lines: int
    longest_line_bytes: int
    image_bytes: int
    by_record: dict[str, int]
    """Bytes by record type. They sum to the file's bytes"""

class ThreadLine(TypedDict):
    """One conversation within one input: the sum of its calls"""
    v: Literal[1]
    kind: Literal["thread"]
    source: Source | None
    """Null if Codex never started"""
    file: str | None
    """The path as given; null for stdin"""
    labels: dict[str, str]
    thread_id: str | None
    project: str | None
    """The call's working folder, with a home folder as ~"""
    role: Role | None
    task_id: str | None
    """The thread at the top of the chain of parents"""
    cli_version: str | None
    originator: str | None
    parent_thread_id: str | None
    calls: int
    inherited_calls: int | None
    status: Status | None
    """Of its last call"""
    started_at: str | None
    ended_at: str | None
    input_text_bytes: int | None
    output_schema_bytes: int | None
    usage: Usage | None
    """Tokens spent. A counter that the release does not report is null"""
    requests: int | None
    cost_usd: float | None
    """Dollars at list prices. Null if any part is unpriced"""
    item_counts: dict[str, int]
    """Items by type. Those at 0 are left out"""
    command_output_bytes: int
    agent_message_bytes: int
    web_search_query_bytes: int
    serialized_item_bytes: int
    top_items: list[TopItem]
    """Largest first, by bytes"""
    pending_tool_calls: list[PendingToolCall]
    context: Context | None
    """Where the input tokens went. The sums are exact; the split is an estimate"""
    cache: Cache | None
    """The cache misses"""
    repository: str | None
    """The git remote as host/owner/name, or else the project"""
    branch: str | None
    """The git branch when the thread began"""
    plan: str | None
    """The ChatGPT plan, such as plus"""
    quota: list[Reading] | None
    """The last reading of each window"""
    file_stats: FileStats
    """Why the file is as large as it is"""

class SnapshotLine(TypedDict):
    """What is known of a call before it is made"""
    v: Literal[1]
    kind: Literal["snapshot"]
    labels: dict[str, str]
    recorded_at: str | None
    input_text_bytes: int | None
    output_schema_bytes: int | None
    workspace: Workspace | None
    """The input/ and prompt/ folders"""

class GroupLine(TypedDict):
    """The sum of what has one value for each key. A figure is null only if none of it is known"""
    v: Literal[1]
    kind: Literal["group"]
    group: dict[str, str | None]
    """The value for each key of --group"""
    cost_usd: float | None
    """Of the tokens that have a price"""
    input_tokens: int | None
    """With an item key, carried tokens. Unexplained ones can be negative"""
    cached_input_tokens: int | None
    """Null with an item key"""
    uncached_input_tokens: int | None
    """Null with an item key"""
    output_tokens: int | None
    requests: int | None
    """Null with an item key"""
    items: int | None
    """Null without an item key"""
    calls: int | None
    """The main threads' calls with usage that began in the group. Null with an item key"""
    failed_calls: int | None
    """The main threads' calls that failed, with or without usage. Null with an item key"""
    unpriced_tokens: int
    """The input and output that cost_usd leaves out"""
    calls_without_usage: int
    """The calls that all figures leave out"""

SavingChange: TypeAlias = Literal[
    "tool_output_token_limit",
    "model_auto_compact_token_limit",
    "project_doc_max_bytes",
    "service_tier",
    "model",
    "polling",
    "rereading",
    "cache_misses",
]
"""A key of config.toml, or a habit"""

class SavingLine(TypedDict):
    """The most that one change would have saved. Negative if it would have cost more. Savings
    do not add up"""
    v: Literal[1]
    kind: Literal["saving"]
    change: SavingChange
    """A key of config.toml, or a habit"""
    value: int | str | None
    """The setting's limit, or the name of a tier or a model. Null for a habit"""
    input_tokens: int
    """For cache_misses, the tokens that would have been cached"""
    cost_usd: float | None
    share: float | None
    """Of the cost, or of the input where nothing is priced"""
    largest: str | None
    """The origin, file or cause with the largest part in it"""

class Side(TypedDict):
    """What one run spent on the group"""
    input_tokens: int | None
    uncached_input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    calls: int | None
    """The main threads' calls with usage that began in the group. Null with an item key"""
    failed_calls: int | None
    """The main threads' calls that failed, with or without usage. Null with an item key"""

class Change(TypedDict):
    """In percent. Null where a side is unknown or incomplete, or OLD lacks the group"""
    input_tokens: float | None
    uncached_input_tokens: float | None
    output_tokens: float | None
    cost_usd: float | None

class DiffLine(TypedDict):
    """One group in two runs, or their totals"""
    v: Literal[1]
    kind: Literal["diff"]
    group: dict[str, str | None]
    """The value for each key of --group"""
    old: Side
    """What one run spent on the group"""
    new: Side
    """What one run spent on the group"""
    change: Change
    """In percent. Null where a side is unknown or incomplete, or OLD lacks the group"""
    change_per_call: Change
    """With each side divided by its calls"""

class TaskShare(TypedDict):
    """What one task used of a quota window"""
    task_id: str | None
    """The thread at the top of the chain of parents"""
    cost_usd: float | None
    """Dollars at list prices. Null if any part is unpriced"""
    percent: float | None
    """An estimate"""

class WindowLine(TypedDict):
    """One window of a plan's quota"""
    v: Literal[1]
    kind: Literal["window"]
    limit: str
    window_minutes: int
    plan: str | None
    """The ChatGPT plan, such as plus"""
    resets_at: str
    """The value that --where window= takes"""
    first_percent: float
    used_percent: float
    """The highest reading"""
    full_at: str | None
    """When a reading first reached 100"""
    requests: int
    cost_usd: float | None
    """Dollars at list prices. Null if any part is unpriced"""
    usd_per_percent: float | None
    """An estimate of what one percent was worth"""
    unseen_percent: float | None
    """An estimate of the use outside the inputs"""
    tasks: list[TaskShare]
    """Costliest first"""

class NowLine(TypedDict):
    """Where a thread stands at its last request"""
    v: Literal[1]
    kind: Literal["now"]
    source: Source | None
    """Null if Codex never started"""
    file: str | None
    """The path as given; null for stdin"""
    labels: dict[str, str]
    thread_id: str | None
    project: str | None
    """The call's working folder, with a home folder as ~"""
    role: Role | None
    task_id: str | None
    """The thread at the top of the chain of parents"""
    model: str | None
    effort: str | None
    service_tier: str | None
    call: int | None
    status: Status | None
    request: int | None
    at: str | None
    """The time of the last request"""
    cost_usd: float | None
    """Dollars at list prices. Null if any part is unpriced"""
    total_cost_usd: float | None
    """With the delegated work. Null if any part is unknown"""
    context_tokens: int | None
    """The input of the last request"""
    window_tokens: int | None
    counted_tokens: int | None
    """An estimate of the size that Codex compares with compaction_tokens"""
    compaction_tokens: int | None
    """Where Codex compacts by default"""
    next_input_tokens: int | None
    """An estimate"""
    next_cached_cost_usd: float | None
    """That input's cost if the cache holds the last request"""
    next_uncached_cost_usd: float | None
    """That input's cost if the cache holds nothing"""
    held_tokens: dict[str, int] | None
    """By category"""
    top: list[CarriedItem]
    """The largest items that are still held"""
    pending_tool_calls: list[PendingToolCall]
    plan: str | None
    """The ChatGPT plan, such as plus"""
    quota: list[Reading] | None
    """The last reading of each window"""

Line: TypeAlias = (
    CallLine
    | RequestLine
    | ItemLine
    | ThreadLine
    | SnapshotLine
    | GroupLine
    | SavingLine
    | DiffLine
    | WindowLine
    | NowLine
)
"""Format version 1. Fields may be added within a version, so every object is open. Unknown
is null, never 0."""
