-- The rows that have a partner.
{% call d.create(this, "source, n") %}
  source INTEGER NOT NULL, n INTEGER NOT NULL, member_id INTEGER NOT NULL
  {%- for column in range(width) %}, c{{ column }} {{ d.text_type }}{% endfor %}
{% endcall %};

INSERT INTO {{ this }}
SELECT r.source, r.n, m.member_id{% for column in range(width) %}, r.c{{ column }}{% endfor %}
FROM {{ t.row_map }} m
JOIN {{ t.rows }} r ON r.source = m.source AND r.n = m.n
WHERE m.member_id IN (SELECT left_id FROM {{ run }}partners UNION ALL SELECT right_id FROM {{ run }}partners);
