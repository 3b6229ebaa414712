{#- What each piece of a task tells the driver. -#}
SELECT data FROM {{ s.lines(task, "note") }}
