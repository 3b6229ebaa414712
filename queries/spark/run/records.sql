-- Groups the rows into records, and the records into members.
{{ s.create() }}
{% call s.task() %}
  SELECT b, * FROM {{ s.lines("read", "row") }}
{%- endcall %}
