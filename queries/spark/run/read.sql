-- Gives each row its piece. Rows that have the same normalised text get the same.
{{ s.create() }}
{% call s.task() %}
  SELECT {{ s.piece("n") }}, 'row', n, 0, 0, 0, data FROM {{ run }}input
{%- endcall %}
