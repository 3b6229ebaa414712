-- The prefixes of a source of few texts, with their tokens spelled out for scan.sql.
{% call d.create(this, "id, token_id") %}
  id INTEGER NOT NULL, token_id INTEGER NOT NULL, block INTEGER NOT NULL, token {{ d.token_type }} NOT NULL
{% endcall %};

INSERT INTO {{ this }}
SELECT e.id, e.token, e.block, v.token FROM {{ entries }} e JOIN {{ t.vocabulary }} v ON v.id = e.token;

{{ d.index_vocabulary(this, "id, block") }};

{{ d.analyze(this) }};
