-- The paper's weighted sample, drawn from the prefix entries: each with probability
-- S * weight / total, by a hash of the seed, its text and its token. The entries that were not
-- drawn stay, in a lane of their own, because they may still meet those that were.
{% call d.create(this, "id, token") %}
  id INTEGER NOT NULL, lane INTEGER NOT NULL, {% if placed %}block INTEGER NOT NULL, {% endif %}{% if crowded %}source INTEGER NOT NULL, {% endif %}token INTEGER NOT NULL,
  size INTEGER NOT NULL, reach INTEGER NOT NULL, rest INTEGER NOT NULL{{ d.sketch_columns() }}
{% endcall %};

INSERT INTO {{ this }}
SELECT e.id,
  {% if placed %}2 * e.lane + {% endif %}CASE WHEN {{ d.is_drawn() }} THEN 1 ELSE 0 END,
  {% if placed %}e.block, {% endif %}{{ d.source("e.") }}e.token, e.size, e.reach, e.rest{{ d.sketch_of("e") }}
FROM {{ entries }} e
{{ d.then_join }} {{ sums }} s ON s.token = e.token{{ d.same_place("s", "e") }}
WHERE {{ d.in_range("e.id") }}{% if only %} AND e.{{ only }}{% endif %};

{{ d.index_ranges(this) }};

{{ d.index(this, ("block, " if placed else "") ~ "token, lane, size, rest", d.source() ~ "id") }};

{{ d.analyze(this) }};
