-- The pairs of members: those of the join, and the nearest texts. A member is known by its first record.
{{ s.create() }}
WITH members AS (SELECT a AS member, c AS size FROM {{ s.lines("records", "member") }} WHERE a = b),
joined AS (SELECT member_id, member FROM {{ t.row_map }} JOIN members ON n = member DIV 16),
found AS (
  SELECT l.member AS a, r.member AS b
  FROM {{ run }}partners JOIN joined l ON l.member_id = left_id JOIN joined r ON r.member_id = right_id
  {%- if top %}
  UNION ALL SELECT a, b FROM (
    SELECT a, b, DENSE_RANK() OVER (PARTITION BY a ORDER BY figure DESC, data) AS place FROM {{ s.lines("nearest", "near") }}
  ) WHERE place <= {{ top }}
  UNION ALL SELECT a, b FROM {{ s.lines("nearest", "pair") }}
  {%- endif %}
),
pairs AS (SELECT DISTINCT LEAST(a, b) AS a, GREATEST(a, b) AS b FROM found)
{#- The pairs of a common text's many records are chosen by the task `expand`, in the piece of the larger member. #}
{% if common_text -%}
SELECT a, b, CASE WHEN r.size > COALESCE(l.size, 0) THEN b WHEN l.size IS NOT NULL THEN a END AS large
FROM pairs
LEFT JOIN (SELECT * FROM members WHERE size > {{ common_text }}) l ON l.member = a
LEFT JOIN (SELECT * FROM members WHERE size > {{ common_text }}) r ON r.member = b
{%- else -%}
SELECT a, b, CAST(NULL AS BIGINT) AS large FROM pairs
{%- endif %}
