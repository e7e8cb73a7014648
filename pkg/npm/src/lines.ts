// Generated from docs/lines.schema.json by `make types`. Do not edit.

/** Null if Codex never started */
export type Source =
  | "sdk"
  | "exec"
  | "rollout";

export type Role =
  | "main"
  | "subagent"
  | "review"
  | "approval_review";

export type Status =
  | "completed"
  | "failed"
  | "aborted"
  | "incomplete"
  | "open";

/** A file, by its path within the folder */
export interface FolderEntry {
  path: string;
  bytes: number;
}

/** Null if it is missing */
export interface Folder {
  files: number;
  bytes: number;
  /** Largest first */
  largest: Array<FolderEntry>;
}

/** The input/ and prompt/ folders */
export interface Workspace {
  /** Null if it is missing */
  input: Folder | null;
  /** Null if it is missing */
  prompt: Folder | null;
}

/** Tokens spent. A counter that the release does not report is null */
export interface Usage {
  input_tokens: number | null;
  cached_input_tokens: number | null;
  uncached_input_tokens: number | null;
  cache_write_input_tokens: number | null;
  output_tokens: number | null;
  reasoning_output_tokens: number | null;
}

export type CallUsageBasis =
  | "requests"
  | "delta"
  | "delta_after_gap"
  | "reported";

/** The SDK's own counters, unchanged */
export interface SdkUsage {
  input_tokens: number | null;
  cached_input_tokens: number | null;
  cache_write_input_tokens: number | null;
  output_tokens: number | null;
  reasoning_output_tokens: number | null;
}

/** What one of those threads spent on one model */
export interface Delegate {
  thread_id: string | null;
  role: Role | null;
  model: string | null;
  /** Tokens spent. A counter that the release does not report is null */
  usage: Usage | null;
  requests: number | null;
  /** Dollars at list prices. Null if any part is unpriced */
  cost_usd: number | null;
}

/** The subagents and reviewers that the call caused, at any depth. No part of the call's
 * usage */
export interface Delegated {
  threads: number;
  /** Tokens spent. A counter that the release does not report is null */
  usage: Usage | null;
  /** Dollars at list prices. Null if any part is unpriced */
  cost_usd: number | null;
  parts: Array<Delegate>;
}

/** An item and its size */
export interface TopItem {
  /** In the SDK's words, such as command_execution */
  type: string;
  id?: string;
  /** The tool's name */
  name?: string;
  /** Where to look in the input */
  line: number;
  /** As compact JSON */
  bytes: number;
  output_bytes?: number;
  exit_code?: number;
  /** Redacted, cut, and on one line */
  preview?: string;
}

export type PendingToolCallState =
  | "running_or_awaiting_approval"
  | "unanswered";

/** A tool call with no result when the call ended */
export interface PendingToolCall {
  /** In the SDK's words, such as command_execution */
  type: string;
  id?: string;
  line: number;
  /** Redacted, cut, and on one line */
  preview?: string;
  since: string | null;
  state: PendingToolCallState;
}

export type Category =
  | "baseline"
  | "instructions"
  | "agents_md"
  | "skills"
  | "user"
  | "assistant"
  | "reasoning"
  | "command_output"
  | "tool_output"
  | "web_search"
  | "compaction"
  | "unexplained";

/** An item and its cost */
export interface CarriedItem {
  /** In the SDK's words, such as command_execution */
  type: string;
  category: Category | null;
  id?: string;
  name?: string;
  /** Where a thread has several rollouts, the one that line refers to */
  file?: string;
  line: number;
  tokens: number;
  times_sent: number;
  carried_tokens: number;
  /** Redacted, cut, and on one line */
  preview?: string;
  /** The program, tool or kind of context */
  origin?: string | null;
  /** The one file, relative to the project if inside it */
  path?: string | null;
}

/** Where the input tokens went. The sums are exact; the split is an estimate */
export interface Context {
  /** The rollout that the lines in top refer to */
  file: string | null;
  window_tokens: number | null;
  first_tokens: number;
  last_tokens: number;
  peak_tokens: number;
  compactions: number;
  /** Sums to last_tokens */
  held_tokens: Partial<Record<string, number>>;
  /** Sums to usage.input_tokens */
  carried_tokens: Partial<Record<string, number>>;
  /** Costliest first */
  top: Array<CarriedItem>;
}

/** The cache misses */
export interface Cache {
  misses: number;
  missed_tokens: number;
}

/** How full one quota window was */
export interface Reading {
  limit: string;
  window_minutes: number;
  used_percent: number;
  resets_at: string;
  /** Only on a now line: an estimate of what the rest is worth */
  left_usd?: number | null;
}

/** One prompt and all that it causes. A line that an earlier release stored lacks the
 * fields that are not required */
export interface CallLine {
  v: 1;
  kind: "call";
  /** From 1: within the thread for a rollout, else within the input */
  call: number;
  /** Null if Codex never started */
  source: Source | null;
  /** The path as given; null for stdin */
  file: string | null;
  labels: Partial<Record<string, string>>;
  thread_id: string | null;
  turn_id: string | null;
  /** The call's working folder, with a home folder as ~ */
  project: string | null;
  role: Role | null;
  /** The thread at the top of the chain of parents */
  task_id: string | null;
  model: string | null;
  /** Of its last request */
  effort: string | null;
  /** Of its last request */
  service_tier: string | null;
  started_at: string | null;
  ended_at: string | null;
  /** When the snapshot was taken */
  recorded_at: string | null;
  status: Status | null;
  /** The kind of error that ended the call, never its message */
  error?: string | null;
  input_text_bytes: number | null;
  output_schema_bytes: number | null;
  /** The input/ and prompt/ folders */
  workspace: Workspace | null;
  /** Tokens spent. A counter that the release does not report is null */
  usage: Usage | null;
  usage_basis: CallUsageBasis | null;
  /** The SDK's own counters, unchanged */
  sdk_usage: SdkUsage | null;
  requests: number | null;
  /** Dollars at list prices. Null if any part is unpriced */
  cost_usd: number | null;
  /** The subagents and reviewers that the call caused, at any depth. No part of the call's
   * usage */
  delegated: Delegated | null;
  /** With the delegated work. Null if any part is unknown */
  total_cost_usd?: number | null;
  /** Items by type. Those at 0 are left out */
  item_counts: Partial<Record<string, number>>;
  command_output_bytes: number;
  agent_message_bytes: number;
  web_search_query_bytes: number;
  serialized_item_bytes: number;
  /** Largest first, by bytes */
  top_items: Array<TopItem>;
  pending_tool_calls: Array<PendingToolCall>;
  /** Where the input tokens went. The sums are exact; the split is an estimate */
  context: Context | null;
  /** The cache misses */
  cache: Cache | null;
  /** The git remote as host/owner/name, or else the project */
  repository?: string | null;
  /** The git branch when the thread began */
  branch?: string | null;
  /** The ChatGPT plan, such as plus */
  plan?: string | null;
  /** The last reading of each window */
  quota?: Array<Reading> | null;
  /** Damaged or foreign lines since the previous output line */
  skipped_lines: number;
}

export type MissCause =
  | "compaction"
  | "model_changed"
  | "effort_changed"
  | "service_tier_changed"
  | "idle"
  | "reasoning_dropped"
  | "unknown";

/** One model response in a rollout */
export interface RequestLine {
  v: 1;
  kind: "request";
  /** Null if Codex never started */
  source: Source | null;
  /** The path as given; null for stdin */
  file: string | null;
  labels: Partial<Record<string, string>>;
  thread_id: string | null;
  call: number;
  /** From 1, within the thread */
  request: number;
  line: number;
  at: string | null;
  /** The call's working folder, with a home folder as ~ */
  project: string | null;
  role: Role | null;
  /** The thread at the top of the chain of parents */
  task_id: string | null;
  model: string | null;
  effort: string | null;
  service_tier: string | null;
  /** Tokens spent. A counter that the release does not report is null */
  usage: Usage | null;
  /** Dollars at list prices. Null if any part is unpriced */
  cost_usd: number | null;
  /** The change of input since the request before */
  added_tokens: number | null;
  /** Sent before, yet billed as new */
  missed_tokens: number | null;
  miss_cause: MissCause | null;
  /** Tokens by category. Those at 0 are left out, and unexplained can be negative */
  held_tokens: Partial<Record<string, number>>;
}

/** One item. Only those of a rollout have category, tokens, times_sent and carried_tokens */
export interface ItemLine {
  v: 1;
  kind: "item";
  /** Null if Codex never started */
  source: Source | null;
  /** The path as given; null for stdin */
  file: string | null;
  labels: Partial<Record<string, string>>;
  thread_id: string | null;
  call: number | null;
  /** In the SDK's words, such as command_execution */
  type: string;
  id?: string;
  /** The tool's name */
  name?: string;
  /** Where to look in the input */
  line: number;
  /** As compact JSON */
  bytes: number;
  output_bytes?: number;
  exit_code?: number;
  /** Redacted, cut, and on one line */
  preview?: string;
  /** The program, tool or kind of context */
  origin: string | null;
  /** The one file, relative to the project if inside it */
  path: string | null;
  category?: Category | null;
  tokens?: number | null;
  times_sent?: number | null;
  carried_tokens?: number | null;
  /** Dollars at list prices. Null if any part is unpriced */
  cost_usd: number | null;
}

/** Why the file is as large as it is */
export interface FileStats {
  bytes: number;
  lines: number;
  longest_line_bytes: number;
  image_bytes: number;
  /** Bytes by record type. They sum to the file's bytes */
  by_record: Partial<Record<string, number>>;
}

/** One conversation within one input: the sum of its calls */
export interface ThreadLine {
  v: 1;
  kind: "thread";
  /** Null if Codex never started */
  source: Source | null;
  /** The path as given; null for stdin */
  file: string | null;
  labels: Partial<Record<string, string>>;
  thread_id: string | null;
  /** The call's working folder, with a home folder as ~ */
  project: string | null;
  role: Role | null;
  /** The thread at the top of the chain of parents */
  task_id: string | null;
  cli_version: string | null;
  originator: string | null;
  parent_thread_id: string | null;
  calls: number;
  inherited_calls: number | null;
  /** Of its last call */
  status: Status | null;
  started_at: string | null;
  ended_at: string | null;
  input_text_bytes: number | null;
  output_schema_bytes: number | null;
  /** Tokens spent. A counter that the release does not report is null */
  usage: Usage | null;
  requests: number | null;
  /** Dollars at list prices. Null if any part is unpriced */
  cost_usd: number | null;
  /** Items by type. Those at 0 are left out */
  item_counts: Partial<Record<string, number>>;
  command_output_bytes: number;
  agent_message_bytes: number;
  web_search_query_bytes: number;
  serialized_item_bytes: number;
  /** Largest first, by bytes */
  top_items: Array<TopItem>;
  pending_tool_calls: Array<PendingToolCall>;
  /** Where the input tokens went. The sums are exact; the split is an estimate */
  context: Context | null;
  /** The cache misses */
  cache: Cache | null;
  /** The git remote as host/owner/name, or else the project */
  repository: string | null;
  /** The git branch when the thread began */
  branch: string | null;
  /** The ChatGPT plan, such as plus */
  plan: string | null;
  /** The last reading of each window */
  quota: Array<Reading> | null;
  /** Why the file is as large as it is */
  file_stats: FileStats;
}

/** What is known of a call before it is made */
export interface SnapshotLine {
  v: 1;
  kind: "snapshot";
  labels: Partial<Record<string, string>>;
  recorded_at: string | null;
  input_text_bytes: number | null;
  output_schema_bytes: number | null;
  /** The input/ and prompt/ folders */
  workspace: Workspace | null;
}

/** The sum of what has one value for each key. A figure is null only if none of it is known */
export interface GroupLine {
  v: 1;
  kind: "group";
  /** The value for each key of --group */
  group: Partial<Record<string, string | null>>;
  /** Of the tokens that have a price */
  cost_usd: number | null;
  /** With an item key, carried tokens. Unexplained ones can be negative */
  input_tokens: number | null;
  /** Null with an item key */
  cached_input_tokens: number | null;
  /** Null with an item key */
  uncached_input_tokens: number | null;
  output_tokens: number | null;
  /** Null with an item key */
  requests: number | null;
  /** Null without an item key */
  items: number | null;
  /** The main threads' calls with usage that began in the group. Null with an item key */
  calls: number | null;
  /** The main threads' calls that failed, with or without usage. Null with an item key */
  failed_calls: number | null;
  /** The input and output that cost_usd leaves out */
  unpriced_tokens: number;
  /** The calls that all figures leave out */
  calls_without_usage: number;
}

/** A key of config.toml, or a habit */
export type SavingChange =
  | "tool_output_token_limit"
  | "model_auto_compact_token_limit"
  | "project_doc_max_bytes"
  | "service_tier"
  | "model"
  | "polling"
  | "rereading"
  | "cache_misses";

/** The most that one change would have saved. Negative if it would have cost more. Savings
 * do not add up */
export interface SavingLine {
  v: 1;
  kind: "saving";
  /** A key of config.toml, or a habit */
  change: SavingChange;
  /** The setting's limit, or the name of a tier or a model. Null for a habit */
  value: number | string | null;
  /** For cache_misses, the tokens that would have been cached */
  input_tokens: number;
  cost_usd: number | null;
  /** Of the cost, or of the input where nothing is priced */
  share: number | null;
  /** The origin, file or cause with the largest part in it */
  largest: string | null;
}

/** What one run spent on the group */
export interface Side {
  input_tokens: number | null;
  uncached_input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  /** The main threads' calls with usage that began in the group. Null with an item key */
  calls: number | null;
  /** The main threads' calls that failed, with or without usage. Null with an item key */
  failed_calls: number | null;
}

/** In percent. Null where a side is unknown or incomplete, or OLD lacks the group */
export interface Change {
  input_tokens: number | null;
  uncached_input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
}

/** One group in two runs, or their totals */
export interface DiffLine {
  v: 1;
  kind: "diff";
  /** The value for each key of --group */
  group: Partial<Record<string, string | null>>;
  /** What one run spent on the group */
  old: Side;
  /** What one run spent on the group */
  new: Side;
  /** In percent. Null where a side is unknown or incomplete, or OLD lacks the group */
  change: Change;
  /** With each side divided by its calls */
  change_per_call: Change;
}

/** What one task used of a quota window */
export interface TaskShare {
  /** The thread at the top of the chain of parents */
  task_id: string | null;
  /** Dollars at list prices. Null if any part is unpriced */
  cost_usd: number | null;
  /** An estimate */
  percent: number | null;
}

/** One window of a plan's quota */
export interface WindowLine {
  v: 1;
  kind: "window";
  limit: string;
  window_minutes: number;
  /** The ChatGPT plan, such as plus */
  plan: string | null;
  /** The value that --where window= takes */
  resets_at: string;
  first_percent: number;
  /** The highest reading */
  used_percent: number;
  /** When a reading first reached 100 */
  full_at: string | null;
  requests: number;
  /** Dollars at list prices. Null if any part is unpriced */
  cost_usd: number | null;
  /** An estimate of what one percent was worth */
  usd_per_percent: number | null;
  /** An estimate of the use outside the inputs */
  unseen_percent: number | null;
  /** Costliest first */
  tasks: Array<TaskShare>;
}

/** Where a thread stands at its last request */
export interface NowLine {
  v: 1;
  kind: "now";
  /** Null if Codex never started */
  source: Source | null;
  /** The path as given; null for stdin */
  file: string | null;
  labels: Partial<Record<string, string>>;
  thread_id: string | null;
  /** The call's working folder, with a home folder as ~ */
  project: string | null;
  role: Role | null;
  /** The thread at the top of the chain of parents */
  task_id: string | null;
  model: string | null;
  effort: string | null;
  service_tier: string | null;
  call: number | null;
  status: Status | null;
  request: number | null;
  /** The time of the last request */
  at: string | null;
  /** Dollars at list prices. Null if any part is unpriced */
  cost_usd: number | null;
  /** With the delegated work. Null if any part is unknown */
  total_cost_usd: number | null;
  /** The input of the last request */
  context_tokens: number | null;
  window_tokens: number | null;
  /** An estimate of the size that Codex compares with compaction_tokens */
  counted_tokens: number | null;
  /** Where Codex compacts by default */
  compaction_tokens: number | null;
  /** An estimate */
  next_input_tokens: number | null;
  /** That input's cost if the cache holds the last request */
  next_cached_cost_usd: number | null;
  /** That input's cost if the cache holds nothing */
  next_uncached_cost_usd: number | null;
  /** By category */
  held_tokens: Partial<Record<string, number>> | null;
  /** The largest items that are still held */
  top: Array<CarriedItem>;
  pending_tool_calls: Array<PendingToolCall>;
  /** The ChatGPT plan, such as plus */
  plan: string | null;
  /** The last reading of each window */
  quota: Array<Reading> | null;
}

/** Format version 1. Fields may be added within a version, so every object is open. Unknown
 * is null, never 0. */
export type Line =
  | CallLine
  | RequestLine
  | ItemLine
  | ThreadLine
  | SnapshotLine
  | GroupLine
  | SavingLine
  | DiffLine
  | WindowLine
  | NowLine;
