-- The tables stay as they are. From this format on, each result names the format of its model and keys, and those of an
-- earlier one are derived anew from its rows. The mark keeps earlier releases from misreading a new model.
INSERT IGNORE INTO {schema}.textjoin_migrations VALUES (2);
