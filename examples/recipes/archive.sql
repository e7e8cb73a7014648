-- Usage by model, from the call lines in the file that $CALLS names. The columns are spelled out
-- because DuckDB infers types from a sample, in which a field may be null throughout.
SELECT
    model,
    count(DISTINCT thread_id) AS threads,
    count(*) AS calls,
    count(*) - count(usage.input_tokens) AS calls_without_usage,
    sum(usage.input_tokens) AS input_tokens,
    sum(usage.cached_input_tokens) AS cached_input_tokens,
    sum(usage.output_tokens) AS output_tokens
FROM read_ndjson(getenv('CALLS'), columns = {
    model: 'VARCHAR',
    thread_id: 'VARCHAR',
    usage: 'STRUCT(input_tokens UBIGINT, cached_input_tokens UBIGINT, output_tokens UBIGINT)'
})
GROUP BY model
ORDER BY input_tokens DESC NULLS LAST, model;
