{#- Pieces of the algebra that several relations use, the same in every dialect. -#}

{#- The driver runs a statement that says in_range once for each range of ids, on several
    connections. With a stride of n it takes only every n-th id, as a sample of the whole. #}
{% macro in_range(id) -%}
{% if ids %}{{ id }} BETWEEN {{ ids.first }} AND {{ ids.last }}{% if ids.stride > 1 %} AND {{ id }} % {{ ids.stride }} = 0{% endif %}{% else %}1 = 1{% endif %}
{%- endmacro %}

{#- Lists the lanes that may be paired, as (probe, partner). A lane is one of two sources, and in a sample also
    whether the entry was drawn. More sources are `crowded` into one lane, and `may_pair` tells them apart. #}
{% macro may_pair() -%}
{% if crowded and not within %} AND b.source <> a.source{% endif %}{% if crowded and first_probes %} AND a.source = 0{% endif %}
{%- endmacro %}
{% macro meet(lane) -%}
{{ then_join }} ({% for side in sides %}SELECT {{ side[0] }} AS probe, {{ side[1] }} AS partner{{ " UNION ALL " if not loop.last }}{% endfor %}) sides ON sides.probe = {{ lane }}
{%- endmacro %}

{#- A hash in 63-bit integer arithmetic, which all databases compute alike. Squaring modulo a
    prime breaks up the straight lines that a multiplication alone would leave. #}
{% set prime = 2147483647 %}
{% macro scramble(x) %}(({{ x }}) * ({{ x }}) + 1013904223) % {{ prime }}{% endmacro %}
{#- Turns a hash into a number in [0, 1). #}
{% macro uniform(hash) %}{{ real("(" ~ scramble(scramble("(" ~ hash ~ ") % " ~ prime)) ~ ")") }} / {{ prime }}{% endmacro %}

{#- Figures are rounded to 9 decimals before they decide anything, so that the result does not
    depend on the order in which a database adds them. #}
{% macro billionths(figure) %}FLOOR(({{ figure }}) * 1e9 + 0.5e0){% endmacro %}

{#- Whether the entry `e` is drawn into a sample, given the totals `s`. #}
{% macro is_drawn() -%}
{{ uniform(integer("e.hash") ~ " + " ~ seed) }} * 1e9
    < {{ billionths(S ~ " * e.weight / s.total") }}
{%- endmacro %}

{#- Columns that exist only with several sources, or with blocks. #}
{% macro place(alias="") %}{% if placed %}{{ alias }}lane, {{ alias }}block, {% endif %}{% endmacro %}
{% macro source(alias="") %}{% if crowded %}{{ alias }}source, {% endif %}{% endmacro %}
{% macro place_of_member() %}{% if crowded %}0, m.block, m.source, {% elif placed %}m.source, m.block, {% endif %}{% endmacro %}
{% macro same_place(a, b) -%}
{% if placed %} AND {{ a }}.lane = {{ b }}.lane AND {{ a }}.block = {{ b }}.block{% endif %}{% if crowded %} AND {{ a }}.source = {{ b }}.source{% endif %}
{%- endmacro %}
{% macro place_columns() %}{% if placed %}lane INTEGER NOT NULL, block INTEGER NOT NULL, {% endif %}{% if crowded %}source INTEGER NOT NULL, {% endif %}{% endmacro %}

{#- Concatenates the lines of its body. #}
{% macro concat_each() %}{{ concat(caller() | trim | lines) }}{% endmacro %}
