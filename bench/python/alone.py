"""Usage: alone.py FILE HANDLER ROUNDS COLUMN... Prints the sum of a handler's results, and the nanoseconds of each round."""

import json
import sys
import time

import pandas as pd

import handlers

file, name, rounds, *columns = sys.argv[1:]
frame = pd.read_csv(file, usecols=columns, dtype={"NOTE": "string"})[columns].set_axis(range(len(columns)), axis=1)
times = []
for _ in range(int(rounds)):
    start = time.perf_counter_ns()
    total = getattr(handlers, name)(frame).sum()
    times.append(time.perf_counter_ns() - start)
print(json.dumps({"total": total, "times": times}))
