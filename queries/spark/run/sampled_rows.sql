{#- The rows from which the driver tells how each column is read. -#}
{% for source in sources -%}
(SELECT 'row', n, 0, 0, 0, data FROM {{ run }}input WHERE source = {{ loop.index0 }} ORDER BY XXHASH64(data) LIMIT {{ limit }})
{{ "UNION ALL" if not loop.last }}
{% endfor %}
