-- The entries through which a pair can be found, with two bounds that lose no pair.
--
-- Take the first token, rarest first, that texts a and b share, and let rest = tail / norm there.
-- All that they share lies in their tails, so by Cauchy-Schwarz cosine^2 <= rest_a * rest_b. An
-- entry with rest < phi^2 is therefore never the first shared token of a pair, and is left out.
--
-- Also, b's mass on the shared tokens is at most tail_a + repeats_b: those tokens all stand in a's
-- tail, where each weighs at least idf^2. So cosine^2 <= rest_a * (tail_a + repeats_b) / norm_b,
-- and a pair has
--   size_b = phi^2 * norm_b - repeats_b  <=  rest_a * tail_a = reach_a
-- Both sides are scaled, floored and clamped alike, which keeps their order, and rest is rounded up.
{%- if rare %}
--
-- {{ "The table also has" if has_prefix else "These are" }} the heads, from which a sampled search for the nearest texts draws: only the tokens that
-- few texts have, and a text's rarest few in any case. The others say little and cost the most.
{%- if has_prefix %}
-- A head outside the prefix has a size that nothing reaches.
{%- endif %}
{%- endif %}
{% call d.create(this, "id, token") %}
  id INTEGER NOT NULL, {{ d.place_columns() }}token INTEGER NOT NULL,
  size INTEGER NOT NULL, reach INTEGER NOT NULL, rest INTEGER NOT NULL{{ d.sketch_columns() }}
  {%- if hashed %}, hash INTEGER NOT NULL, weight DOUBLE PRECISION NOT NULL{% endif %}
  {%- if rare and has_prefix %}, is_head INTEGER NOT NULL{% endif %}
{% endcall %};

{% set in_prefix %}tail >= {{ bound2 }} * norm{% endset -%}
{% set is_head %}{% if rare %}tail >= {{ rare.bound2 }} * norm AND (df <= {{ rare.df }} OR rarer < {{ rare.tokens }}){% endif %}{% endset -%}
{% set size %}FLOOR({{ d.greatest("0", d.least("2e9", "16 * (" ~ bound2 ~ " * norm - repeats)")) }}){% endset -%}
{{ d.group_by_sorting() }}INSERT INTO {{ this }}
SELECT {{ "m.id" if placed else "v.text_id" }}, {{ d.place_of_member() }}token,
  {% if rare and has_prefix %}CASE WHEN {{ in_prefix }} THEN {{ size }} ELSE 2000000001 END{% else %}{{ size }}{% endif %},
  FLOOR({{ d.least("2e9", "16 * tail * tail / norm") }}),
  FLOOR({{ rest_scale }} * tail / norm + 1.0137e0){{ d.sketch_values() }}
  {%- if hashed %}, hash % {{ d.prime }}, SQRT(mass / norm){% endif %}
  {%- if rare and has_prefix %}, CASE WHEN {{ is_head }} THEN 1 ELSE 0 END{% endif %}
FROM (
  {% filter indent(2) %}{% include "vectors" %}{% endfilter %}
) v
{% if placed %}{{ d.then_join }} {{ t.members }} m ON m.text_id = v.text_id AND {{ d.in_range("m.text_id") }}{% if few is defined %} AND m.source = {{ few }}{% endif %}
{% endif -%}
WHERE df > 1 AND ({{ in_prefix if has_prefix }}{{ " OR " if has_prefix and rare }}{{ is_head }});

{{ d.index_ranges(this) }};

{% if probed %}{{ d.index(this, d.place() ~ ("token, rest" if ranked else "token, size, rest"), d.source() ~ "id") }}{% endif %};

{{ d.analyze(this) }};
