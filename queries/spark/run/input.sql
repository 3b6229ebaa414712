-- The rows of all sources, read once, each as a JSON array of its source and its cells. They are numbered in the order
-- of their ids.
{{ s.create() }}
SELECT MONOTONICALLY_INCREASING_ID() AS n, source, data
FROM (
{%- for source in sources %}
  SELECT {{ loop.index0 }} AS source,
    TO_JSON(ARRAY('{{ loop.index0 }}'{% for column in range(source.width) %}, c{{ column }}{% endfor %})) AS data,
    ARRAY({% for key in source.key %}NAMED_STRUCT(
      'is_text', NOT {{ d.is_integer("c" ~ key) }},
      'number', IF({{ d.is_integer("c" ~ key) }}, {{ d.wide_integer("c" ~ key) }}, NULL), 'text', c{{ key }}
    ){{ ", " if not loop.last }}{% endfor %}) AS id
  FROM ({{ source.select }})
  {{ "ORDER BY source, id" if loop.last else "UNION ALL" }}
{%- endfor %}
)
