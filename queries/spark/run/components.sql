-- Gives each linked record the root of its component, and cuts a component that is too large. Links that are few enough
-- for one piece need no contraction.
{{ s.create() }}
{% call s.task() %}
  SELECT {{ s.piece("x") }}, 'link', a, b, 0, figure, '' FROM {{ s.edges() }}
{%- endcall %}
