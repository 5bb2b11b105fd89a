"""Writes visits.csv: invented visitors walking through an invented web shop."""

import csv
import datetime as dt
import random
from pathlib import Path

NEXT = {
    "home": {"search": 5, "login": 3, "product": 2, None: 1},
    "login": {"search": 3, "orders": 4, None: 1},
    "search": {"product": 7, "search": 2, None: 1},
    "product": {"cart": 4, "search": 3, "reviews": 2, None: 2},
    "reviews": {"cart": 3, "product": 2, None: 2},
    "cart": {"checkout": 7, "search": 1, None: 2},
    "checkout": {None: 1},
    "orders": {"help": 3, "refund": 2, "product": 2, None: 2},
    "help": {"refund": 2, "complaint": 2, None: 1},
    "refund": {"complaint": 1, None: 3},
    "complaint": {None: 1},
}

chance, rows = random.Random(1), []
for visitor in range(1, 301):
    time = dt.datetime(2026, 3, 2) + dt.timedelta(seconds=chance.randrange(28 * 86_400))
    for _ in range(chance.choice([1, 1, 2])):
        page = "home"
        while page:
            rows.append((time, f"v{visitor:03}", page))
            time += dt.timedelta(seconds=chance.randint(10, 600))
            (page,) = chance.choices(list(NEXT[page]), NEXT[page].values())
        time += dt.timedelta(days=chance.randint(1, 14))

with open(Path(__file__).with_name("visits.csv"), "w", newline="") as file:
    csv.writer(file, lineterminator="\n").writerows([("time", "visitor", "page"), *sorted(rows)])
