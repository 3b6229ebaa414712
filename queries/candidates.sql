{#- The join of `exact` and `sampled`, under the bounds of prefix.sql. The smaller member of a pair
    probes for the larger, which makes the partners of an entry one short range of the index. The
    driver takes a member's partners as lists, and checks them as they arrive. -#}
{% set condition -%}
{{ "b.token = a.token" if sides else d.same_token() }}
  {%- if sides %} AND b.lane = sides.partner{% endif %}
  {%- if placed %} AND b.block = a.block{% endif %}{{ d.may_pair() }}
  AND b.size >= a.size AND b.size <= a.reach
  AND {{ d.rests_reach(least_rests) }}
  AND (b.size > a.size OR b.id > a.id){{ d.may_reach(least_rests) }}
{%- endset %}
{%- macro probing(partners) -%}
FROM {{ d.probing_side(entries, entries) }} a
{% if sides %}{{ d.meet("a.lane") }}
{% endif %}{% if partners %}{{ partners }}
{% endif %}WHERE {{ d.in_range("a.id") }} AND a.size <= a.reach
{%- endmacro %}
{%- if script -%}
SELECT DISTINCT a.id AS left_id, b.id AS right_id
{{ probing(d.probe(entries, "b", condition)) }}
{%- else -%}
{% call(partners) d.partner_lists(entries, condition) %}{{ probing(partners) }}{% endcall %}
{%- endif %}
