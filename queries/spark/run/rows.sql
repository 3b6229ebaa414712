-- The rows as the join takes them.
{{ s.create() }}
SELECT b AS source, a AS n, cells[0] AS c0, cells[1] AS normalised, cells[2] AS block
FROM (SELECT *, FROM_JSON(data, 'ARRAY<STRING>') AS cells FROM {{ s.lines("records", "text") }})
