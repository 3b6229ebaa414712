-- The paper's RiWeights: each member's tf-idf vector at unit length. A token that only one text
-- has counts in the length, but can meet no other text and so needs no row.
{% call d.create(t.weights, "id, token") %}
  id INTEGER NOT NULL, {{ d.place_columns() }}token INTEGER NOT NULL,
  weight DOUBLE PRECISION NOT NULL{% if hashed %}, hash INTEGER NOT NULL{% endif %}
{% endcall %};

{{ d.group_by_sorting() }}INSERT INTO {{ t.weights }}
SELECT {{ "m.id" if placed else "v.text_id" }}, {{ d.place_of_member() }}token, SQRT(mass / norm){% if hashed %}, hash % {{ d.prime }}{% endif %}
FROM (
  {% filter indent(2) %}{% include "vectors" %}{% endfilter %}
) v
{% if placed %}{{ d.then_join }} {{ t.members }} m ON m.text_id = v.text_id AND {{ d.in_range("m.text_id") }}
{% endif -%}
WHERE df > 1;

{{ d.index_ranges(t.weights) }};

{% if probed %}{{ d.index(t.weights, d.place() ~ "token", d.source() ~ "id, weight") }}{% endif %};

{{ d.analyze(t.weights) }};
