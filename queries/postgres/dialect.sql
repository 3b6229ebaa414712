{% set exact_type = 'TEXT COLLATE "C"' %}
{% set token_type = exact_type %}
{% set list_type = "INTEGER[]" %}
{% set needs_positions = false %}

{% macro settings() -%}
-- Compiling costs these statements more than it saves.
SET jit = off;
SET work_mem = '64MB';
SET maintenance_work_mem = '256MB';
-- The tables were written a moment ago, so their pages are in memory.
SET random_page_cost = 1.1
{%- if not script %};
SET synchronous_commit = off;
-- The plans are fixed, and need only the tables' sizes.
SET default_statistics_target = 10;
-- The load on the server is that of --jobs connections and no more.
SET max_parallel_workers_per_gather = 0;
SET max_parallel_maintenance_workers = {{ jobs - 1 }}
{%- endif %}
{%- endmacro %}

{#- Unlogged tables stay out of the WAL, and so off the replicas. A script has one connection and
    nobody to clean up after it, so its tables are temporary. `clean` knows the others by their comment. #}
{% macro create(table, key) -%}
CREATE {{ "TEMPORARY" if script else "UNLOGGED" }} TABLE {{ table }} ({{ caller() }}) WITH (autovacuum_enabled = off)
{%- if not script %}; COMMENT ON TABLE {{ table }} IS '{{ scratch_mark(table) }}'{% endif %}
{%- endmacro %}
{#- Rows are written range by range, which is all that a block range index needs. #}
{% macro index_ranges(table) -%}
{% if not script %}CREATE INDEX ON {{ table }} USING brin (id) WITH (pages_per_range = 8){% endif %}
{%- endmacro %}
{% macro index(table, columns, carried=none) -%}
CREATE INDEX ON {{ table }} ({{ columns }}){% if carried %} INCLUDE ({{ carried }}){% endif %} WITH (fillfactor = 100)
{%- endmacro %}
{% macro index_vocabulary(table, carried) %}{% endmacro %}
{#- VACUUM marks the pages visible, which an index-only scan needs. #}
{% macro analyze(table) %}{{ "ANALYZE" if script else "VACUUM (ANALYZE)" }} {{ table }}{% endmacro %}

{#- OFFSET 0 keeps the planner from turning the probe into a hash join on the token alone. #}
{% macro probe(table, alias, condition) -%}
CROSS JOIN LATERAL (SELECT * FROM {{ table }} {{ alias }} WHERE {{ condition }} OFFSET 0) {{ alias }}
{%- endmacro %}
{% macro rests_reach(least) %}b.rest >= ({{ least }} + a.rest - 1) / a.rest{% endmacro %}
{% macro each_position(last) %}CROSS JOIN LATERAL (SELECT generate_series(1, {{ last }}) AS n) p{% endmacro %}
{% macro list(id) %}ARRAY_AGG({{ id }}){% endmacro %}
{#- Building an array for each entry is quicker than passing every joined row through the plan. #}
{% macro partner_lists(table, condition) -%}
SELECT a.id, 0, ARRAY(SELECT b.id FROM {{ table }} b WHERE {{ condition }})
{{ caller("") }}
ORDER BY a.id
{%- endmacro %}
{% macro group_by_sorting() %}{% if not script %}SET LOCAL enable_hashagg = off; {% endif %}{% endmacro %}

{% macro find(text, part) %}STRPOS({{ text }}, {{ part }}){% endmacro %}
{% macro exact(text) %}({{ text }}) COLLATE "C"{% endmacro %}
{% macro code_point(character) %}ASCII({{ character }}){% endmacro %}
{% macro is_integer(text) %}{{ exact(text) }} ~ '^-?[0-9]+$'{% endmacro %}
{#- This uses the database's default collation, because regular expressions refuse some that a column may have. #}
{% macro normalise(text) -%}
TRIM(REGEXP_REPLACE(LOWER({{ text }} COLLATE "default"), '[^[:alnum:]]+', ' ', 'g'))
{%- endmacro %}
