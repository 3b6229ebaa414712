{#- What the statements of a run on Spark have in common. docs/spark.md lists them in order.

    Rows pass to and from textjoin on the executors as lines of (kind, a, b, c, figure, data). A row is known by
    its number n, and a record by 16 times that of its first row, plus its traits. See src/distributed/piece.rs. -#}

{% macro create() %}CREATE TABLE {{ this }} COMMENT 'textjoin scratch table' AS{% endmacro %}

{#- The lines of one kind that a task has written. #}
{% macro lines(task, kind) %}(SELECT * FROM {{ run }}{{ task }} WHERE kind = '{{ kind }}'){% endmacro %}

{% macro piece(id) %}PMOD(XXHASH64({{ id }}), {{ pieces }}){% endmacro %}

{#- Runs a task on the lines of the body, a piece at a time. Each piece also gets the brief. #}
{% macro task() -%}
SELECT TRANSFORM(piece, kind, a, b, c, figure, data) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'
  USING '{{ command }}'
  AS (kind STRING, a BIGINT, b BIGINT, c BIGINT, figure DOUBLE, data STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'
FROM (
  SELECT id AS piece, 'brief' AS kind, 0L AS a, 0L AS b, 0L AS c, 0D AS figure, (SELECT data FROM {{ run }}{{ brief }}) AS data
  FROM RANGE({{ pieces }})
  UNION ALL{{ caller() }}
  DISTRIBUTE BY piece SORT BY piece
)
{%- endmacro %}

{#- The records that the `pairs` of each piece name, and those records in full. #}
{% macro ends() %}ends AS (SELECT DISTINCT piece, EXPLODE(ARRAY(a, b)) AS record FROM pairs){% endmacro %}
{% macro records_of_ends() %}SELECT piece, r.* FROM ends JOIN {{ lines("weigh", "record") }} r ON r.a = record{% endmacro %}

{#- The rivals of those records. Where both sides of a pair are unique, the rivals' own rivals count too. #}
{% macro rivals_of_ends() -%}
{% if has_rivals %}UNION ALL SELECT piece, r.* FROM {% if has_claims %}(
    SELECT * FROM ends UNION SELECT piece, b FROM ends JOIN {{ run }}rivals ON a = record
  ){% else %}ends{% endif %} JOIN {{ run }}rivals r ON r.a = record{% endif %}
{%- endmacro %}

{#- The links, and the pairs that an override names, which outrank them. x and y label the two ends. #}
{% macro edges() -%}
{% if contracted %}{{ run }}{{ contracted }}{% else %}(
  SELECT a, b, figure, a AS x, b AS y FROM {{ lines("score", "link") }}
  UNION ALL
  SELECT MIN(a), MAX(a), 2D, MIN(a), MAX(a) FROM {{ lines("records", "named") }} GROUP BY b HAVING COUNT(*) = 2
){% endif %}
{%- endmacro %}
