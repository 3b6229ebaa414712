-- Clusters the rows of whole components, and writes the lines of the result. A cluster is known by its first row.
-- A result that shows weaker pairs too needs all candidates of those rows, and a halo of the rows at their other ends.
{{ s.create() }}
WITH own AS (
  SELECT {{ s.piece("COALESCE(root.b, r.b)") }} AS piece, r.*
  FROM {{ s.lines("records", "row") }} r LEFT JOIN {{ s.lines("components", "root") }} root ON root.a = r.b
),
pairs AS (
{%- if halo %}
  SELECT piece, p.* FROM own JOIN {{ s.lines(candidates, "pair") }} p ON p.a = own.b AND own.c = 0
  UNION ALL SELECT piece, p.* FROM own JOIN {{ s.lines(candidates, "pair") }} p ON p.b = own.b AND own.c = 0
{%- else %}
  SELECT {{ s.piece("c") }} AS piece, * FROM {{ s.lines("components", "pair") }}
{%- endif %}
), {{ s.ends() }}
{% call s.task() %}
  SELECT * FROM own
  UNION ALL SELECT * FROM pairs
  UNION ALL {{ s.records_of_ends() }}
  {{ s.rivals_of_ends() }}
  {%- if halo %}
  UNION ALL SELECT piece, 'halo', a, b, c, figure, data FROM ends JOIN {{ s.lines("records", "row") }} ON b = record AND c <= {{ halo }}
  {%- endif %}
  {%- if stored %}
  UNION ALL SELECT piece, 'stored', a, old_id, is_canonical, 0, '' FROM own JOIN {{ run }}before ON n = a
  {%- endif %}
{%- endcall %}
