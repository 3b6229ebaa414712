{#- The exact join of a few texts with many. Two texts that reach phi share a token of the prefix of
    either, so the many need no weights: their tokens are cut once more, and looked up among the
    prefixes of the few. The driver checks the partners that each of those gets. -#}
SELECT b.id, COUNT(*), {{ d.list("m.id") }}
FROM (
  {% filter indent(2) %}{% include "tokens" %}{% endfilter %}
) tokens
{{ d.then_join }} {{ probes }} b ON b.token = {{ d.exact("tokens.token") }}
{{ d.then_join }} {{ t.members }} m ON m.text_id = tokens.text_id AND {{ d.in_range("m.text_id") }}
  AND m.source = {{ many }} AND m.block = b.block
GROUP BY b.id
