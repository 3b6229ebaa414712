-- The texts in pieces of at most {{ length }} places, each with what its last token needs of the next.
-- A database finds a character by counting from the start, so cutting a long text into tokens at
-- once would take the square of its length.
{% call d.create(this, "id, skipped") %}
  id INTEGER NOT NULL, skipped INTEGER NOT NULL, is_whole INTEGER NOT NULL,
  places INTEGER NOT NULL, padded {{ d.text_type }} NOT NULL
{% endcall %};

{% set skipped %}(p.n - 1) * {{ length }}{% endset -%}
{% set places = d.least(length, "x.places - " ~ skipped) -%}
{% set overlap = q - 1 if q else d.find("SUBSTR(x.padded, p.n * " ~ length ~ " + 1)", "' '") -%}
INSERT INTO {{ this }}
SELECT x.id, {{ "x.skipped + " if longer }}{{ skipped }},
  CASE WHEN x.places <= {{ length }} THEN {{ "x.is_whole" if longer else 1 }} ELSE 0 END,
  {{ places }}, SUBSTR(x.padded, {{ skipped }} + 1, {{ length }} + {{ overlap }})
FROM {{ longer or t.texts }} x {{ d.each_position(d.quotient("(x.places + " ~ (length - 1) ~ ")", length)) }}
WHERE {{ d.in_range("x.id") }}
{%- if not q %} AND {{ d.find("SUBSTR(x.padded, " ~ skipped ~ " + 1, " ~ places ~ ")", "' '") }} > 0{% endif %};

{{ d.index_ranges(this) }};

{{ d.analyze(this) }};
