"""Writes the two example files: made-up shopping trips, as baskets and as order lines."""

import csv
import datetime
import random
from pathlib import Path

HOT_DRINK = "tea or coffee, as the shopper prefers"
TRIPS = {
    "breakfast": (30, {"bread": 0.8, "butter": 0.55, "milk": 0.6, "eggs": 0.5, "jam": 0.3}),
    "afternoon break": (20, {HOT_DRINK: 0.85, "scones": 0.5, "cake": 0.4, "milk": 0.5, "jam": 0.3}),
    "morning break": (20, {HOT_DRINK: 0.9, "cake": 0.4, "croissant": 0.45, "milk": 0.4}),
    "pasta night": (
        18,
        {"pasta": 0.9, "tomatoes": 0.7, "basil": 0.4, "parmesan": 0.5, "red wine": 0.35},
    ),
    "film night": (12, {"crisps": 0.8, "beer": 0.5, "lemonade": 0.35, "chocolate": 0.45}),
}
IMPULSES = {
    "apples": 0.12,
    "bananas": 0.14,
    "newspaper": 0.1,
    "chocolate": 0.06,
    "bread": 0.1,
    "coffee": 0.04,
}
N_BASKETS = 600


def shop(rng: random.Random) -> list[str]:
    weights, lists = zip(*TRIPS.values(), strict=True)
    wanted = [*rng.choices(lists, weights, k=rng.choice([1, 1, 2])), IMPULSES]
    items = [item for odds in wanted for item, chance in odds.items() if rng.random() < chance]
    drink = rng.choice(["tea", "coffee"])
    return list(dict.fromkeys(drink if item == HOT_DRINK else item for item in items)) or shop(rng)


def main() -> None:
    rng, folder = random.Random(7), Path(__file__).parent
    baskets = [shop(rng) for _ in range(N_BASKETS)]
    lines = [["order_id", "date", "product", "quantity"]]
    for number, basket in enumerate(baskets):
        day = datetime.date(2026, 3, 2) + datetime.timedelta(number // 20)
        lines += [[str(1001 + number), str(day), item, rng.choice("11123")] for item in basket]
    for name, rows in [("corner_shop.csv", baskets), ("orders.csv", lines)]:
        with open(folder / name, "w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
