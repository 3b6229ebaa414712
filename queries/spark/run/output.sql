{#- Some `columns` of the lines of one kind. They are made of the `cells`, and of the ids of the clusters a and b. -#}
SELECT {{ columns | join(", ") }}
FROM (SELECT *, FROM_JSON(data, 'ARRAY<STRING>') AS cells FROM {{ s.lines("cluster", kind) }})
{%- for end in numbered %}
JOIN (SELECT head AS {{ end }}, id AS {{ end }}_id FROM {{ run }}ids) USING ({{ end }})
{%- endfor %}
