{#- The sampled search for the nearest texts, where there is no phi to reach: each head gets the list of its token
    from drawn_lists.sql. A list may have the member itself, which the driver passes over. -#}
{% set condition -%}
b.token = a.token
  {%- if sides %} AND b.lane = sides.partner{% endif %}
  {%- if placed %} AND b.block = a.block{% endif %}{{ d.may_pair() }}
{%- endset -%}
SELECT a.id, b.size, b.ids
FROM {{ entries }} a
{% if sides %}{{ d.meet("a.lane") }}
{% endif %}{{ d.probe(lists, "b", condition) }}
WHERE {{ d.in_range("a.id") }}{% if only %} AND a.{{ only }}{% endif %}
ORDER BY a.id
