-- For a driver that has not seen the texts: the pairs of members, with those whose texts are equal. Each has
-- the number of pairs of rows that it stands for.
{% call d.create(this, "left_id, right_id") %}
  left_id INTEGER NOT NULL, right_id INTEGER NOT NULL, cosine DOUBLE PRECISION NOT NULL, row_pairs INTEGER NOT NULL
{% endcall %};

WITH sizes AS (SELECT member_id, text_id, block, COUNT(*) AS n FROM {{ t.row_map }} GROUP BY member_id, text_id, block)
INSERT INTO {{ this }}
SELECT left_id, right_id, cosine, a.n * b.n
FROM {{ t.pairs }}
JOIN sizes a ON a.member_id = left_id
JOIN sizes b ON b.member_id = right_id AND b.text_id <> a.text_id
UNION ALL
SELECT a.member_id, b.member_id, 1, CASE WHEN a.member_id = b.member_id THEN a.n * (a.n - 1) / 2 ELSE a.n * b.n END
FROM sizes a
JOIN sizes b ON b.text_id = a.text_id AND b.block = a.block
WHERE a.member_id < b.member_id{% if within %} OR a.member_id = b.member_id AND a.n > 1{% endif %};
