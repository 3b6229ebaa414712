{#- For each kind of thing, the ends of its candidates that may be seeds. -#}
SELECT{% for kind in [1, 2] %}{{ "," if not loop.first }}
  COALESCE(SUM(IF(a <> b AND a & b & {{ kind }} > 0, BIT_COUNT(a & {{ may_be_seed }}) + BIT_COUNT(b & {{ may_be_seed }}), 0)), 0)
{%- endfor %}
FROM {{ s.lines(candidates, "pair") }}
