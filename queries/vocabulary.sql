-- Each token with its idf, ln(1 + N / df), squared. Its id is its rank, commonest first.
{% call d.create(t.vocabulary, "id") %}
  id INTEGER NOT NULL, token {{ d.token_type }} NOT NULL, df INTEGER NOT NULL,
  idf2 DOUBLE PRECISION NOT NULL{% if hashes %}, hash INTEGER NOT NULL{% endif %}
{% endcall %};

INSERT INTO {{ t.vocabulary }}
SELECT ROW_NUMBER() OVER (ORDER BY df DESC, token), token, df,
  LN(1 + texts.n / df) * LN(1 + texts.n / df){% if hashes %}, hash{% endif %}
FROM (
{%- if hashes %}
  {%- set spelling = d.from_exact("token") %}
  SELECT token, df, SUM({{ d.scramble("(" ~ d.integer(d.code_point("SUBSTR(" ~ spelling ~ ", p.n, 1)")) ~ " * 48271 + " ~ d.integer("p.n") ~ " * 950706376) % " ~ d.prime) }}) % {{ d.prime }} AS hash
  FROM (SELECT token, SUM(df) AS df FROM {{ t.counts }} GROUP BY token) summed
  {{ d.each_position(d.least(d.length(spelling), hashed_characters)) }}
  GROUP BY token, df
{%- else %}
  SELECT token, SUM(df) AS df FROM {{ t.counts }} GROUP BY token
{%- endif %}
) tokens CROSS JOIN (SELECT {{ d.real("COUNT(*)") }} AS n FROM {{ t.texts }}) texts;

{{ d.index_vocabulary(t.vocabulary, "id, df, idf2, hash" if hashes else "id, df, idf2") }};

{{ d.analyze(t.vocabulary) }};
