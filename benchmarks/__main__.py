"""Prints speed ratios, measured side by side: make bench [ONLY="commands detectors"]"""

import sys

from . import commands, detectors, growing, review, scaling

SUITES = {
    "commands": commands.against_yardsticks,
    "detectors": detectors.against_peers,
    "groups": detectors.many_groups,
    "rules": growing.ten_rules,
    "incremental": growing.one_new_day,
    "scaling": scaling.ten_times_the_rows,
    "shapes": commands.other_shapes,
    "review": review.views,
    "large": commands.hundred_million_rows,
}

for name in sys.argv[1:] or SUITES:
    if name not in SUITES:
        sys.exit(f"There is no benchmark '{name}'. Choose from: {', '.join(SUITES)}.")
    print(f"\n{name}")
    for label, result in SUITES[name]():
        print(f"  {label:<44}{result}", flush=True)
