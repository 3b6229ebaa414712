-- The paper's RiSum: each token's total weight, in each source and block.
{% call d.create(this, d.place() ~ d.source() ~ "token") %}
  {{ d.place_columns() }}token INTEGER NOT NULL, total DOUBLE PRECISION NOT NULL
{% endcall %};

INSERT INTO {{ this }}
SELECT {{ d.place() }}{{ d.source() }}token, SUM(weight) FROM {{ entries }}{% if only %} WHERE {{ only }}{% endif %}
GROUP BY {{ d.place() }}{{ d.source() }}token;

{{ d.analyze(this) }};
