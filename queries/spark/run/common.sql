{#- The commonest keys, whose counts go into the brief. A record carries those of its other keys. -#}
SELECT DISTINCT kind, a, 0, c, 0, '' FROM {{ run }}totals ORDER BY c DESC, a LIMIT {{ limit }}
