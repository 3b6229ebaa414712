-- Gives each record its counts, finds its partners by the blocking keys, and sends each member to the pieces of its heads.
{{ s.create() }}
{% call s.task() %}
  SELECT b, * FROM {{ s.lines("records", "record") }}
  UNION ALL SELECT b, * FROM {{ run }}totals
  {%- if has_lists %}
  UNION ALL SELECT b, * FROM {{ s.lines("lists", "lists") }}
  {%- endif %}
{%- endcall %}
