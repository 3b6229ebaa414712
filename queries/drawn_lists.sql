-- The sample of the heads, drawn as in drawn.sql, with one row for each token that lists its members.
-- A search then joins one row for each head, and not S.
{% call d.create(this, d.place() ~ d.source() ~ "token") %}
  {{ d.place_columns() }}token INTEGER NOT NULL, size INTEGER NOT NULL, ids {{ d.list_type }} NOT NULL
{% endcall %};

INSERT INTO {{ this }}
SELECT {{ d.place("e.") }}{{ d.source("e.") }}e.token, COUNT(*), {{ d.list("e.id") }}
FROM {{ entries }} e
{{ d.then_join }} {{ sums }} s ON s.token = e.token{{ d.same_place("s", "e") }}
WHERE {% if only %}e.{{ only }} AND {% endif %}{{ d.is_drawn() }}
GROUP BY {{ d.place("e.") }}{{ d.source("e.") }}e.token;

{{ d.index(this, d.place() ~ "token") }};

{{ d.analyze(this) }};
