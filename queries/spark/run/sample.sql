{#- The records that the model is fitted to, by their hashes c. Once there are candidates, those of the seeds come too,
    with their other ends. A record has its source as its figure. -#}
{% set records = s.lines("weigh" if seeds else "records", "record") -%}
{% set is_drawn %}{% for kind, source, bound in drawn %}a & {{ kind }} > 0 AND figure = {{ source }} AND c <= {{ bound }} OR {% endfor %}FALSE{% endset -%}
{% if seeds -%}
WITH seeds AS (
  SELECT a AS record FROM {{ records }}
  WHERE a & {{ may_be_seed }} > 0 AND ({% for kind, bound in seeds %}a & {{ kind }} > 0 AND c <= {{ bound }} OR {% endfor %}FALSE)
),
pairs AS (
  SELECT * FROM {{ s.lines(candidates, "pair") }} p LEFT SEMI JOIN seeds ON record = p.a
  UNION SELECT * FROM {{ s.lines(candidates, "pair") }} p LEFT SEMI JOIN seeds ON record = p.b
)
SELECT * FROM pairs UNION ALL
SELECT * FROM {{ records }} WHERE {{ is_drawn }} OR a IN (SELECT EXPLODE(ARRAY(a, b)) FROM pairs)
{%- else -%}
SELECT * FROM {{ records }} WHERE {{ is_drawn }}
{%- endif %}
