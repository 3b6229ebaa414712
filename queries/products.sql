{#- The paper's Figure 1 when `entries` is the weights, and its Figure 4 when it is the sample:
    join on the token, add up the products, keep the sums that reach phi. An estimate differs by
    direction, and so do the nearest texts, so for them both are taken. -#}
SELECT a.id AS left_id, b.id AS right_id, SUM(a.weight * b.weight) AS cosine
FROM {{ d.probing_side(t.weights, entries) }} a
{% if sides %}{{ d.meet("a.lane") }}
{% endif -%}
{{ d.then_join }} {{ d.probed_side(t.weights, entries) }} b ON {{ d.same_cell() }}b.token = a.token AND b.id {{ ">" if entries == t.weights and not top else "<>" }} a.id
  {%- if placed %} AND b.lane = sides.partner AND b.block = a.block{% endif %}{{ d.may_pair() }}
WHERE {{ d.in_range("a.id") }}
GROUP BY a.id, b.id
HAVING SUM(a.weight * b.weight) >= {{ least_cosine }}
{%- if top and not script %}
ORDER BY a.id
{%- endif %}
