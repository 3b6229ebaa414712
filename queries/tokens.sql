{#- The paper's RiTokens: a row for each place where a token stands. It is read twice and never
    stored, because cutting it again is cheaper than writing it. A word keeps the space on either
    side, so that it too can be found in the padded text. -#}
SELECT x.id AS text_id, x.padded, {% if pieces %}x.is_whole, {% endif %}p.n AS place,
{%- if q %} SUBSTR(x.padded, p.n, {{ q }}) AS token
{%- else %}
  SUBSTR(x.padded, p.n, {{ d.find("SUBSTR(x.padded, p.n + 1)", "' '") }} + 1) AS token
{%- endif %}
FROM {{ pieces or t.texts }} x {{ d.each_position("x.places") }}
WHERE {{ d.in_range("x.id") }}{% if not q %} AND SUBSTR(x.padded, p.n, 1) = ' '{% endif %}
{%- if few is defined %} AND x.id IN (SELECT text_id FROM {{ t.members }} WHERE source = {{ few }} AND {{ d.in_range("text_id") }}){% endif %}
