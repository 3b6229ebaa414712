{#- The questions that a dialect answers, with the common answers. A dialect's own dialect.sql is
    read after this file and overrides a macro only where the common SQL fails or is slower. -#}

{% set text_type = "TEXT" %}
{% set exact_type = "TEXT" %} {#- compares and sorts by its bytes #}
{% set token_type = "TEXT" %}
{% set list_type = "TEXT" %} {#- holds what the macro `list` gives #}
{% set needs_positions = true %}
{% set is_distributed = false %}

{#- Changes the settings of our own connection. #}
{% macro settings() %}{% endmacro %}

{#- Creates a scratch table whose rows are looked up by `key`. #}
{% macro create(table, key) %}CREATE TABLE {{ table }} ({{ caller() }}  , PRIMARY KEY ({{ key }})
){% endmacro %}
{#- Makes a filled table quick to read by ranges of `id`, where its key does not. #}
{% macro index_ranges(table) %}{% endmacro %}
{#- Creates a covering index, which holds every column that a probe reads. #}
{% macro index(table, columns, carried=none) -%}
CREATE INDEX {{ index_name(table) }} ON {{ table }} ({{ columns }}{% if carried %}, {{ carried }}{% endif %})
{%- endmacro %}
{#- Creates an index for looking tokens up, for a database that will not use a hash join. #}
{% macro index_vocabulary(table, carried) %}{{ index(table, "token", carried) }}{% endmacro %}
{% macro vocabulary_hint() %}{% endmacro %}
{% macro scan_vocabulary() %}{% endmacro %}
{#- The sum over all tokens of a text, in vectors.sql, and the windows that it needs. #}
{% macro sum_of_text(figure) %}SUM({{ figure }}) OVER (PARTITION BY text_id){% endmacro %}
{% macro more_windows() %}{% endmacro %}
{#- How many of the text's rarer tokens other texts share. #}
{% macro rarer_tokens() %}COUNT(NULLIF(df, 1)) OVER (PARTITION BY text_id) - COUNT(*) OVER commoner{% endmacro %}
{% macro analyze(table) %}{% endmacro %}
{#- Precedes a statement that has nearly as many groups as rows, and needs them in order. #}
{% macro group_by_sorting() %}{% endmacro %}

{#- For each row so far, look up the rows of `table` through its index. #}
{% macro probe(table, alias, condition) %}JOIN {{ table }} {{ alias }} ON {{ condition }}{% endmacro %}
{#- Two conditions of candidates.sql, each spelled so that the index can test it. #}
{% macro same_token() %}b.token = a.token{% endmacro %}
{% macro rests_reach(least) %}a.rest * b.rest >= {{ least }}{% endmacro %}
{#- Joins in the order written. #}
{% set then_join = "JOIN" %}
{#- Gives one row p.n for each number from 1 to `last`. #}
{% macro each_position(last) %}{{ then_join }} {{ t.positions }} p ON p.n <= {{ last }}{% endmacro %}
{#- Aggregates ids into the kind of list that the driver reads. #}
{% macro list(id) %}GROUP_CONCAT({{ id }}){% endmacro %}
{#- Gives rows of (a.id, count, list of b.id) for the entries `a` of the body, in the order of a.id.
    An id may have several rows. #}
{% macro partner_lists(table, condition) -%}
SELECT a.id, COUNT(*), {{ list("b.id") }}
{{ caller(probe(table, "b", condition)) }}
GROUP BY a.id
ORDER BY a.id
{%- endmacro %}

{#- Numbers the rows of a subquery that ends with `sorted_by`, in that order. #}
{% macro number(order) %}ROW_NUMBER() OVER ({% if order %}ORDER BY {{ order }}{% endif %}){% endmacro %}
{% macro sorted_by(order) %}{% endmacro %}

{#- A distributed database sends all rows of a token to one task, and overrides these macros to spread
    them. They give the two sides of the join, `a` from `probing` and `b` from `probed`, and the start
    of the join condition. #}
{% macro probing_side(probing, probed) %}{{ probing }}{% endmacro %}
{% macro probed_side(probing, probed) %}{{ probed }}{% endmacro %}
{% macro same_cell() %}{% endmacro %}

{#- A database that has no index to narrow a probe can add columns to each entry, by which most pairs
    are dropped at once. `may_reach` is appended to the join condition. #}
{% macro sketch_windows() %}{% endmacro %}
{% macro sketch_columns() %}{% endmacro %}
{% macro sketch_values() %}{% endmacro %}
{% macro sketch_of(alias) %}{% endmacro %}
{% macro may_reach(least_rests) %}{% endmacro %}

{% macro length(text) %}LENGTH({{ text }}){% endmacro %}
{% macro find(text, part) %}INSTR({{ text }}, {{ part }}){% endmacro %}
{% macro concat(parts) %}{{ parts | join(" || ") }}{% endmacro %}
{% macro without_nul(text) %}{{ text }}{% endmacro %}
{% macro exact(text) %}{{ text }}{% endmacro %}
{% macro from_exact(bytes) %}{{ bytes }}{% endmacro %}
{% macro least(a, b) %}LEAST({{ a }}, {{ b }}){% endmacro %}
{% macro greatest(a, b) %}GREATEST({{ a }}, {{ b }}){% endmacro %}
{% macro quotient(a, b) %}{{ a }} / {{ b }}{% endmacro %} {#- of integers, rounded down #}
{% macro integer(number) %}CAST({{ number }} AS BIGINT){% endmacro %}
{% macro real(number) %}CAST({{ number }} AS DOUBLE PRECISION){% endmacro %}
{% macro wide_integer(text) %}CAST({{ text }} AS DECIMAL(65, 0)){% endmacro %}
{% macro six_decimals(figure) %}CAST(({{ figure }}) + 5e-10 AS DECIMAL(20, 6)){% endmacro %}

{#- These have no common answer: code_point(character), is_integer(text) and
    normalise(text), which is the driver's normalisation as far as ASCII goes. #}
