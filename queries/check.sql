{#- Computes the exact cosine of each candidate pair, when there is no driver to do it. -#}
SELECT c.left_id, c.right_id, SUM(a.weight * b.weight) AS cosine
FROM (
  {% filter indent(2) %}{% include candidates %}{% endfilter %}
) c
{{ d.then_join }} {{ t.weights }} a ON a.id = c.left_id
{{ d.then_join }} {{ t.weights }} b ON b.id = c.right_id AND b.token = a.token
GROUP BY c.left_id, c.right_id
HAVING SUM(a.weight * b.weight) >= {{ least_cosine }}
