{#- MySQL and MariaDB. Every collation merges some distinct texts, even utf8mb4_bin, which ignores
    trailing spaces. So texts are cut as characters and compared as bytes. -#}

{#- A GROUP BY that holds a TEXT or BLOB spills to disk, so short texts get VARCHAR. #}
{% set short = longest and longest <= 500 %}
{% set text_type = ("VARCHAR(" ~ longest ~ ")" if short else "MEDIUMTEXT") ~ " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin" %}
{% set exact_type = "MEDIUMBLOB" %}
{% set token_type = "VARBINARY(" ~ 4 * q ~ ")" if q else "VARBINARY(" ~ 4 * longest ~ ")" if short else "MEDIUMBLOB" %}
{% set list_type = "LONGTEXT" %}
{% set then_join = "STRAIGHT_JOIN" %}

{% macro settings() -%}
{% if script -%}
SET NAMES utf8mb4;
-- Under REPEATABLE READ, copying a table makes its writers wait.
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
{% endif -%}
SET SESSION sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES'), sql_big_selects = 1,
  group_concat_max_len = 1073741824, max_sort_length = 65536, sort_buffer_size = 33554432, join_buffer_size = 33554432,
  tmp_table_size = 268435456, max_heap_table_size = 268435456
{%- endmacro %}

{% macro create(table, key) %}CREATE TABLE {{ table }} ({{ caller() }}  , PRIMARY KEY ({{ key }})
) ENGINE = InnoDB{% if not script %} COMMENT = '{{ scratch_mark(table) }}'{% endif %}{% endmacro %}
{% macro index_vocabulary(table, carried) %}{{ index(table, "token", carried) if q else index(table, "token(" ~ (([4 * longest, 255] | min) if short else 255) ~ ")") }}{% endmacro %}
{#- For a small vocabulary a hash join is twice as quick as the index. MariaDB has none by default, and skips the comment. #}
{% macro scan_vocabulary() %}{% if q and has_small_vocabulary %} /*!80020 IGNORE INDEX ({{ index_name(t.vocabulary) }}) */{% endif %}{% endmacro %}
{#- MySQL buffers a window over a whole partition, which is slower than a running sum from either end. In MariaDB it is
    quicker. Each server runs its own comment. #}
{% macro sum_of_text(figure) -%}
(SUM({{ figure }}) OVER /*!80000 commoner + SUM({{ figure }}) OVER backwards - ({{ figure }}) */ /*M! (PARTITION BY text_id) */)
{%- endmacro %}
{% macro rarer_tokens() -%}
COUNT(NULLIF(df, 1)) OVER /*!80000 backwards - 1 */ /*M! (PARTITION BY text_id) - COUNT(*) OVER commoner */
{%- endmacro %}
{% macro more_windows() %},
  backwards AS (PARTITION BY text_id ORDER BY token DESC ROWS UNBOUNDED PRECEDING)
{%- endmacro %}
{% macro analyze(table) %}{% if not script %}ANALYZE TABLE {{ table }}{% endif %}{% endmacro %}

{% macro probe(table, alias, condition) -%}
STRAIGHT_JOIN {{ table }} {{ alias }} FORCE INDEX ({{ index_name(table) }}) ON {{ condition }}
{%- endmacro %}
{#- After an equality, MySQL would read all entries of the token. Given two bounds, it reads only the range of sizes.
    MariaDB needs the equality. #}
{% macro same_token() %}b.token >= a.token AND b.token <= a.token /*M! AND b.token = a.token */{% endmacro %}
{% macro each_position(last) -%}
STRAIGHT_JOIN JSON_TABLE(CONCAT('[0', REPEAT(',0', {{ last }} - 1), ']'), '$[*]' COLUMNS (n FOR ORDINALITY)) p
{%- endmacro %}
{% set needs_positions = false %}

{% macro length(text) %}CHAR_LENGTH({{ text }}){% endmacro %}
{% macro concat(parts) %}CONCAT({{ parts | join(", ") }}){% endmacro %}
{% macro exact(text) %}CAST({{ text }} AS BINARY){% endmacro %}
{% macro from_exact(bytes) %}CONVERT({{ bytes }} USING utf8mb4){% endmacro %}
{% macro quotient(a, b) %}{{ a }} DIV {{ b }}{% endmacro %}
{% macro integer(number) %}CAST({{ number }} AS SIGNED){% endmacro %}
{% macro real(number) %}(1e0 * {{ number }}){% endmacro %}
{% macro code_point(character) %}ORD(CONVERT({{ character }} USING utf32)){% endmacro %}
{% macro is_integer(text) %}{{ text }} REGEXP '^-?[0-9]+$'{% endmacro %}
{% macro normalise(text) %}TRIM(REGEXP_REPLACE(LOWER({{ text }}), '[^[:alnum:]]+', ' ')){% endmacro %}
