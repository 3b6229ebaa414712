"""string_grouper on the `name` column of one or two CSV files, on all cores: OUT PHI IN [IN]."""

import os
import sys

import pandas
from string_grouper import match_strings

target, phi, *sources = sys.argv[1:]
names = [pandas.read_csv(source, keep_default_na=False, dtype=str)["name"] for source in sources]
# string_grouper's default leaves one core idle.
pairs = match_strings(*names, min_similarity=float(phi), number_of_processes=os.cpu_count())
if len(sources) == 1:
    pairs = pairs[pairs["left_index"] < pairs["right_index"]]
pairs.to_csv(target, index=False)
