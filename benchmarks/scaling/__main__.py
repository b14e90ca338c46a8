"""Times all but text search at a usual size and at ten times that, as users call it.

    python -m benchmarks.scaling [--cluster] [--only PART ...]

A ratio over 10 means that something grows faster than its input. No library writes .doc or .ppt,
so those two formats are left out.
"""

import argparse
import sys
import time

from benchmarks.installation import installation
from benchmarks.scaling import inputs
from benchmarks.scaling.parts import NEED_VISION, PARTS
from benchmarks.scaling.trial import Trial

FACTORS = (1, 10)


def warm_up(stack, parts):
    """Models and libraries load on first use, which the usual size must not pay for."""
    trial, kb = Trial(stack, 1), stack.create_kb()
    stack.upload("first.txt", "The first upload.", kb=kb)
    if NEED_VISION.intersection(parts):
        stack.upload("first.pdf", inputs.scan(["The first scan."]), kb=kb)
    trial.settle()
    stack.search("first", kb_name=kb)
    trial.clear()


def measure(stack, parts, factor):
    trial = Trial(stack, factor)
    for part in parts:
        started = time.monotonic()
        part(trial)
        print(f"{part.__name__} x{factor}: {time.monotonic() - started:.0f} s", file=sys.stderr)
    trial.clear()
    return trial.seconds


def print_table(usual, tenfold):
    print("| What | Usual size | Seconds | At ten times that | Ratio |\n|---|---|--:|--:|--:|")
    for label, seconds in usual.items():
        large = tenfold.get(label)
        growth = f"{large:.3f} | {large / seconds:.1f}" if large else " | "
        print(f"| {' | '.join(label)} | {seconds:.3f} | {growth} |")


def main():
    names = [part.__name__ for part in PARTS]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cluster", action="store_true", help="on PostgreSQL and Redis")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    parts = [part for part in PARTS if part.__name__ in options.only]
    our_own_site = {"ingest__url_prefetch__allowed_networks": '["127.0.0.1/32"]'}
    with installation(cluster=options.cluster, **our_own_site) as stack:
        warm_up(stack, parts)
        print_table(*(measure(stack, parts, factor) for factor in FACTORS))


if __name__ == "__main__":
    main()
