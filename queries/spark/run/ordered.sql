-- The lines of the result in order, so that the driver can read a range of them without the files of the others.
{{ s.create() }}
SELECT * FROM ({{ lines }}) ORDER BY place, line
