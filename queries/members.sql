-- What the join pairs: a text in one source and one block. With one source and no
-- blocks, the members are the texts themselves and this table is not made.
{% call d.create(t.members, "id") %}
  id INTEGER NOT NULL, text_id INTEGER NOT NULL, source INTEGER NOT NULL, block INTEGER NOT NULL
{% endcall %};

{% if in_database -%}
INSERT INTO {{ t.members }}
SELECT DISTINCT member_id, text_id, source, block FROM {{ t.row_map }}
{%- endif %};

{{ load }};

{{ d.index(t.members, "text_id", "id, source, block") }};

{{ d.analyze(t.members) }};
