-- The paper's RiSample (Figures 2 and 3). Of S trials with probability weight / total, c succeed,
-- and total * c / S stands in for the weight.
{% call d.create(this, "id, token") %}
  id INTEGER NOT NULL, {{ d.place_columns() }}token INTEGER NOT NULL, weight DOUBLE PRECISION NOT NULL
{% endcall %};

INSERT INTO {{ this }}
SELECT id, {{ d.place() }}{{ d.source() }}token, total * c / {{ S }}
FROM (
  SELECT w.id, {{ d.place("w.") }}{{ d.source("w.") }}w.token, s.total,
{%- if seed is none %}
    FLOOR(({{ d.billionths(S ~ " * w.weight / s.total") }} + 5e8) / 1e9) AS c
{%- else %} COUNT(*) AS c
{%- endif %}
  FROM {{ t.weights }} w
  {{ d.then_join }} {{ t.sums }} s ON s.token = w.token{{ d.same_place("s", "w") }}
{%- if seed is none %}
  WHERE {{ d.in_range("w.id") }}
{%- else %}
  {{ d.each_position(S) }}
  WHERE {{ d.in_range("w.id") }}
    AND {{ d.uniform(d.integer("p.n") ~ " * 950706376 + w.hash + " ~ seed) }} * 1e9
      < {{ d.billionths("w.weight / s.total") }}
  GROUP BY w.id, {{ d.place("w.") }}{{ d.source("w.") }}w.token, s.total
{%- endif %}
) trials
WHERE c > 0;

{{ d.index(this, d.place() ~ "token", d.source() ~ "id, weight") }};

{{ d.analyze(this) }};
