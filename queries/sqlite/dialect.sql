{#- CROSS JOIN is SQLite's way to fix the order of the loops. #}
{% set then_join = "CROSS JOIN" %}

{% macro settings() -%}
PRAGMA temp.cache_size = -32768
{%- if not script %};
-- The file is thrown away whatever happens, so it needs no journal.
PRAGMA journal_mode = OFF;
PRAGMA temp.journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -65536;
-- Connections share one lock on their page caches, and a mapped file is read without it.
PRAGMA main.mmap_size = 2147418112;
PRAGMA threads = {{ jobs - 1 }}
{%- endif %}
{%- endmacro %}

{% macro create(table, key) %}CREATE {{ "TEMPORARY " if script }}TABLE {{ table }} ({{ caller() }}  , PRIMARY KEY ({{ key }})
) WITHOUT ROWID{% endmacro %}

{% macro probe(table, alias, condition) -%}
CROSS JOIN {{ table }} {{ alias }} INDEXED BY {{ index_name(table) }} ON {{ condition }}
{%- endmacro %}

{% macro least(a, b) %}MIN({{ a }}, {{ b }}){% endmacro %}
{% macro greatest(a, b) %}MAX({{ a }}, {{ b }}){% endmacro %}
{% macro exact(text) %}({{ text }}) COLLATE BINARY{% endmacro %}
{% macro six_decimals(figure) %}PRINTF('%.6f', ({{ figure }}) + 5e-10){% endmacro %}
{% macro code_point(character) %}UNICODE({{ character }}){% endmacro %}
{% macro is_integer(text) %}({{ text }} GLOB '*[0-9]' AND LTRIM({{ text }}, '-') NOT GLOB '*[^0-9]*'){% endmacro %}
{#- Text functions stop at a NUL, so it is replaced in the JSON spelling of the text. #}
{% macro without_nul(text) -%}
IIF(INSTR({{ text }}, CHAR(0)), JSON_EXTRACT(REPLACE(REPLACE(JSON_QUOTE({{ text }}), '\\', '\u005c'), '\u0000', ' '), '$'), {{ text }})
{%- endmacro %}

{#- There are no regular expressions, so this replaces one separator after the other for as long as any is
    left, and then shortens each run of spaces. Every character beyond ASCII counts as a letter. #}
{% macro normalise(text) -%}
(WITH RECURSIVE walk(n, done) AS (
      SELECT 1, LOWER({{ text }})
      UNION ALL
      SELECT n + 1, REPLACE(done, SUBSTR('.,-&''/()"!#$%*+:<=>?@[\]^_`{|}~' || CHAR(59, {{ range(1, 32) | join(", ") }}, 127), n, 1), ' ')
      FROM walk WHERE n <= 64 AND done GLOB '*[^ 0-9a-z' || CHAR(128, 45, 1114111) || ']*')
    SELECT TRIM(REPLACE(REPLACE(REPLACE(done, ' ', '<>'), '><', ''), '<>', ' ')) FROM walk ORDER BY n DESC LIMIT 1)
{%- endmacro %}
