-- The id of each cluster. New ones are counted in the order of their first rows, a bucket of those at a time, since one
-- window over all would be the work of one task.
{{ s.create() }}
WITH fresh AS (
  SELECT a AS head, a DIV 65536 AS bucket FROM {{ s.lines("cluster", "head") }}
  {%- if stored %} LEFT ANTI JOIN {{ run }}shares ON head = a AND keeps_id{% endif %}
),
buckets AS (SELECT bucket, SUM(COUNT(*)) OVER (ORDER BY bucket) - COUNT(*) AS skipped FROM fresh GROUP BY bucket)
SELECT head, {{ last_id }} + skipped + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY head) AS id
FROM fresh JOIN buckets USING (bucket)
{%- if stored %}
UNION ALL SELECT head, old_id FROM {{ run }}shares WHERE keeps_id
{%- endif %}
