-- Counts the words, values and tokens of each piece, and posts its blocking keys.
{{ s.create() }}
{% call s.task() %}
  SELECT b, * FROM {{ s.lines("records", "record") }}
{%- endcall %}
