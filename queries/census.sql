{#- Counts the rows of each source for the summary, since the driver never sees them. The counts also
    show whether an id is missing or repeated. -#}
SELECT source, COUNT(*), COUNT(DISTINCT CASE source{% for source in sources %} WHEN {{ loop.index0 }} THEN c{{ source.id }}{% endfor %} END),
  COUNT(*) - COUNT(normalised), COUNT(CASE WHEN block IS NULL THEN normalised END)
FROM {{ t.rows }}
GROUP BY source
