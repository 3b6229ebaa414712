{#- The join of --top. Every entry probes, since nearness is not mutual, and the driver keeps each
    member's best partners. With floors, a pair must reach the member's own bound in place of phi,
    which loses none of its best by the reasoning of prefix.sql. -#}
{% set least = "f.least_rests" if floors else least_rests -%}
{% set condition -%}
b.token = a.token
  {%- if sides %} AND b.lane = sides.partner{% endif %}
  {%- if placed %} AND b.block = a.block{% endif %}{{ d.may_pair() }}
  AND b.id <> a.id
  {%- if floors %} AND b.rest >= {{ d.quotient(least, "a.rest") }}{% elif least %} AND a.rest * b.rest >= {{ least }}{% endif %}
  {{- d.may_reach(least) if least }}
{%- endset %}
{%- macro probing(partners) -%}
FROM {{ d.probing_side(entries, entries) }} a
{% if sides %}{{ d.meet("a.lane") }}
{% endif %}{% if floors %}{{ d.then_join }} {{ floors }} f ON f.id = a.id AND a.rest * {{ rest_scale + 1 }} >= {{ least }}
{% endif %}{% if partners %}{{ partners }}
{% endif %}WHERE {{ d.in_range("a.id") }}
{%- endmacro %}
{%- if script -%}
SELECT DISTINCT a.id AS left_id, b.id AS right_id
{{ probing(d.probe(entries, "b", condition)) }}
{%- else -%}
{% call(partners) d.partner_lists(entries, condition) %}{{ probing(partners) }}{% endcall %}
{%- endif %}
