# What the recipes that sum call lines share.

def calls:
  inputs | if .kind == "call" then . else error("expected the call lines that ctxtrace prints") end;

def tokens: ["uncached_input_tokens", "cached_input_tokens", "output_tokens"];

def has_usage: [.usage[tokens[]]] | all(. != null);

def count(condition): if condition then 1 else 0 end;

# Adds a call to a sum. The tokens stay null until some call has usage.
def add_call($call):
  .calls += 1
  | .calls_without_usage += count($call | has_usage | not)
  # The SDK's own figure, which includes the earlier calls if the thread was resumed.
  | .running_totals += count($call.usage_basis == "reported")
  | reduce tokens[] as $name (.; .[$name] += ($call | if has_usage then .usage[$name] else null end));

# A row of a table, in which unknown is not blank.
def row: map(. // "unknown") | @tsv;
