-- Brings together the records that share a blocking key, or a value of --same-if or --also-on.
{{ s.create() }}
{% call s.task() %}
  SELECT b, * FROM {{ s.lines("count", "postings") }}
  UNION ALL SELECT b, * FROM {{ run }}records WHERE kind IN ('same_if', 'also_on')
{%- endcall %}
