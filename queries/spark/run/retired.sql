{#- The ids that are no longer in use, each with the live cluster that took most of its rows. -#}
{% if stored -%}
WITH gone AS (
  SELECT old_id AS retired_id, id AS successor_id
  FROM (SELECT DISTINCT old_id FROM {{ run }}before)
  LEFT JOIN (SELECT * FROM {{ run }}shares WHERE is_heir) USING (old_id) LEFT JOIN {{ run }}ids USING (head)
  WHERE keeps_id IS NOT TRUE
)
{%- else -%}
WITH gone AS (SELECT 0L AS retired_id, 0L AS successor_id WHERE FALSE)
{%- endif %}
SELECT * FROM gone
{%- if retired %}
UNION SELECT k.retired_id, IF(gone.retired_id IS NULL, k.successor_id, gone.successor_id)
FROM {{ retired }} k LEFT JOIN gone ON gone.retired_id = k.successor_id
{%- endif %}
