{#- Spark SQL. It has no indexes, and a statement runs on all workers at once, so ids need not count
    without gaps, and no token may be left to one task. -#}

{% set text_type = "STRING" %}
{% set exact_type = "STRING" %}
{% set token_type = "STRING" %}
{% set needs_positions = false %}
{% set is_distributed = true %}

{% macro settings() -%}
SET spark.sql.variable.substitute = false;
-- Tables of ids pack so well that a million rows pass for small, and a few of those fill Spark's driver.
SET spark.sql.autoBroadcastJoinThreshold = 1MB
{%- endmacro %}
{#- There are few distinct short q-grams, so broadcasting them to every worker avoids a shuffle by token. #}
{% macro vocabulary_hint() %}{% if q and q <= 3 %}/*+ BROADCAST(v) */ {% endif %}{% endmacro %}

{% macro create(table, key) -%}
CREATE TABLE {{ table }} ({{ caller() | replace("INTEGER", "BIGINT") | replace("DOUBLE PRECISION", "DOUBLE") | replace(" NOT NULL", "") }})
COMMENT 'textjoin scratch table'
{%- endmacro %}
{% macro index(table, columns, carried=none) %}{% endmacro %}

{#- ROW_NUMBER would send all rows to one task. These ids ascend within and across the sorted partitions. #}
{% macro number(order) %}MONOTONICALLY_INCREASING_ID(){% endmacro %}
{% macro sorted_by(order) %}{% if order %} ORDER BY {{ order }}{% endif %}{% endmacro %}
{% macro each_position(last) %}LATERAL VIEW EXPLODE(SEQUENCE(1, {{ last }})) p AS n{% endmacro %}

{#- A token's pairs are a rectangle, which is cut into cells of about 1,000 by 1,000 entries. An entry
    goes to each cell of its row or column, and so every pair meets in exactly one. #}
{% macro token_key(alias) %}{{ alias }}.token{% if placed %}, {{ alias }}.block{% endif %}{% endmacro %}
{% macro strips(table) -%}
(SELECT {{ token_key("e") }}{% if sides %}, lane{% endif %}, CEIL(COUNT(*) / 1000) AS strips FROM {{ table }} e GROUP BY ALL)
{%- endmacro %}
{% macro in_cells(table, side, probing, probed) -%}
(SELECT e.*, {% if sides %}grid.probe, grid.partner, {% endif %}
    {{- "PMOD(HASH(e.id), height) * width + strip" if side == "probe" else "strip * width + PMOD(HASH(e.id), width)" }} AS cell
  FROM {{ table }} e JOIN (
    SELECT {{ token_key("a") }}, {% if sides %}sides.probe, sides.partner, {% endif %}a.strips AS height, b.strips AS width
    FROM {{ strips(probing) }} a {{ meet("a.lane") if sides }}
    JOIN {{ strips(probed) }} b ON b.token = a.token{% if placed %} AND b.block = a.block{% endif %}{% if sides %} AND b.lane = sides.partner{% endif %}
  ) grid ON grid.token = e.token{% if placed %} AND grid.block = e.block{% endif %}{% if sides %} AND grid.{{ side }} = e.lane{% endif %}
  LATERAL VIEW EXPLODE(SEQUENCE(0, {{ "width" if side == "probe" else "height" }} - 1)) strips AS strip)
{%- endmacro %}
{% macro probing_side(probing, probed) %}{{ in_cells(probing, "probe", probing, probed) }}{% endmacro %}
{% macro probed_side(probing, probed) %}{{ in_cells(probed, "partner", probing, probed) }}{% endmacro %}
{% macro same_cell() %}b.cell = a.cell AND {% if sides %}a.partner = sides.partner AND b.probe = a.lane AND {% endif %}{% endmacro %}
{% macro probe(table, alias, condition) -%}
JOIN {{ probed_side(table, table) }} {{ alias }} ON {{ same_cell() }}{{ condition }}
{%- endmacro %}
{% macro partner_lists(table, condition) -%}
SELECT id, SIZE(partners), ARRAY_JOIN(partners, ',') FROM (
SELECT a.id, COLLECT_SET(b.id) AS partners
{{ caller(probe(table, "b", condition)) }}
GROUP BY a.id)
{%- endmacro %}

{#- A text's shared tokens fall into 64 slots. `slots` has a bit for each that is filled, and the five
    planes hold, for each slot, at most the mass in it, in units of 8. Where b has no token in a slot, it
    lacks all of a's there. So `open` less those slots is at least a's share of mass on the tokens of b,
    and by Cauchy-Schwarz the product of both shares is at least cosine^2. #}
{% set planes = range(5) %}
{% macro in_slot(bit) %}BIT_OR(SHIFTLEFT(CAST(IF(df > 1, {{ bit }}, 0) AS BIGINT), token % 64)) OVER (PARTITION BY text_id){% endmacro %}
{% macro sketch_windows() %},
  SUM(IF(df > 1, mass, 0)) OVER (PARTITION BY text_id) AS open, {{ in_slot("1") }} AS slots
  {%- for plane in planes %},
  {{ in_slot("GETBIT(LEAST(FLOOR(mass / 8), 31), " ~ plane ~ ")") }} AS plane{{ plane }}
  {%- endfor %}
{%- endmacro %}
{% macro sketch_columns() %},
  open DOUBLE, unit DOUBLE, slots BIGINT{% for plane in planes %}, plane{{ plane }} BIGINT{% endfor %}
{%- endmacro %}
{% macro sketch_values() %},
  open / norm, 8 / norm, slots{% for plane in planes %}, plane{{ plane }}{% endfor %}
{%- endmacro %}
{% macro sketch_of(e) %}, {{ e }}.open, {{ e }}.unit, {{ e }}.slots{% for plane in planes %}, {{ e }}.plane{{ plane }}{% endfor %}{% endmacro %}
{% macro share(own, other) -%}
({{ own }}.open - {{ own }}.unit * ({% for plane in planes %}{{ 2 ** plane }} * BIT_COUNT({{ own }}.plane{{ plane }} & ~{{ other }}.slots){{ " + " if not loop.last }}{% endfor %}))
{%- endmacro %}
{% macro may_reach(least_rests) %}
  AND {{ share("a", "b") }}
    * {{ share("b", "a") }} * {{ rest_scale * rest_scale }} >= {{ least_rests }}
{%- endmacro %}

{% macro quotient(a, b) %}{{ a }} DIV {{ b }}{% endmacro %}
{% macro real(number) %}CAST({{ number }} AS DOUBLE){% endmacro %}
{% macro wide_integer(text) %}TRY_CAST({{ text }} AS DECIMAL(38, 0)){% endmacro %}
{% macro code_point(character) %}ASCII({{ character }}){% endmacro %}
{% macro is_integer(text) %}{{ text }} RLIKE '^-?[0-9]+$'{% endmacro %}
{% macro normalise(text) %}TRIM(REGEXP_REPLACE(LOWER({{ text }}), r'[^\p{L}\p{M}\p{N}]+', ' ')){% endmacro %}
