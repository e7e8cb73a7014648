-- The bill by model, from the group lines in the file that $GROUP_LINES names. The columns are
-- spelled out because DuckDB infers types from a sample, in which a field may be null throughout.
SELECT
    "group".model AS model,
    sum(requests) AS requests,
    sum(calls_without_usage) AS calls_without_usage,
    sum(input_tokens) AS input_tokens,
    sum(cached_input_tokens) AS cached_input_tokens,
    sum(output_tokens) AS output_tokens,
    sum(unpriced_tokens) AS unpriced_tokens,
    round(sum(cost_usd), 2) AS cost_usd
FROM read_ndjson(getenv('GROUP_LINES'), columns = {
    "group": 'STRUCT(day DATE, project VARCHAR, model VARCHAR)',
    requests: 'UBIGINT',
    calls_without_usage: 'UBIGINT',
    input_tokens: 'UBIGINT',
    cached_input_tokens: 'UBIGINT',
    output_tokens: 'UBIGINT',
    unpriced_tokens: 'UBIGINT',
    cost_usd: 'DOUBLE'
})
GROUP BY model
ORDER BY cost_usd DESC NULLS LAST, model;
