"""Tables, a plot and regression checks, from runs saved with --benchmark-json.

usage: python -m bench.results RUN.json [--plot FILE.svg] [--against EARLIER.json [--tolerance 0.25]]
"""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path

NOISE_BYTES = 8 << 20  # what the allocator's own moods can add


def load(path):
    return [benchmark["extra_info"] for benchmark in json.loads(Path(path).read_text())["benchmarks"]]


def rate(result):
    return result["items"] / result["seconds"]


def by_group(results):
    groups = defaultdict(list)
    for result in results:
        groups[result["group"]].append(result)
    return groups


def is_peer(result):
    """Neither qagn nor a bound on its speed."""
    return not (result["system"].startswith("qagn") or result.get("bound"))


def fastest_peer(members):
    return max((rate(result) for result in members if is_peer(result)), default=None)


def table(results):
    lines = ["| Work | System | Items/s | Seconds | Peak MB | Beside the fastest peer |", "|---|---|--:|--:|--:|--:|"]
    for group, members in by_group(results).items():
        peer = fastest_peer(members)
        for result in members:
            ratio = f"{rate(result) / peer:.2f}x" if peer and not is_peer(result) else ""
            system = result["system"] + (f" ({result['bytes'] / 1e6:.1f} MB on disk)" if "bytes" in result else "")
            system += f" (recall at 5: {result['recall']:.1%})" if "recall" in result else ""
            peak = "" if result["peak"] is None else f"{result['peak'] / 1e6:,.0f}"
            speed = f"{rate(result):,.{0 if rate(result) >= 100 else 2}f}"
            work = group if result is members[0] else ""
            lines.append(f"| {work} | {system} | {speed} | {result['seconds']:.3g} | {peak} | {ratio} |")
    return "\n".join(lines)


def regressions(results, earlier, tolerance):
    before = {(result["group"], result["system"]): result for result in earlier}
    for result in results:
        if result["system"].startswith("qagn") and (old := before.get((result["group"], result["system"]))):
            name = f"{result['group']}, {result['system']}"
            if rate(old) > rate(result) * (1 + tolerance):
                yield f"{name}: {rate(old):,.1f} items/s fell to {rate(result):,.1f}"
            if (
                None not in (result["peak"], old["peak"])
                and result["peak"] > old["peak"] * (1 + tolerance) + NOISE_BYTES
            ):
                yield f"{name}: peak memory of {old['peak'] / 1e6:,.0f} MB rose to {result['peak'] / 1e6:,.0f} MB"


def plot(results, path):
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot

    growth = [result for result in results if "mentions" in result]
    figure, panels = pyplot.subplots(1, 2, figsize=(8, 3), layout="constrained")
    for system in dict.fromkeys(result["system"] for result in growth):
        points = [result for result in growth if result["system"] == system]
        mentions = [point["mentions"] for point in points]
        panels[0].loglog(mentions, [point["seconds"] * 1e3 for point in points], "o-", label=system)
        panels[1].loglog(mentions, [max(point["peak"] / 1e6, 0.1) for point in points], "o-")
    for panel, label in zip(panels, ["milliseconds", "peak memory, MB"], strict=True):
        panel.set(xlabel="mentions in one record", ylabel=label)
    panels[0].legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--plot")
    parser.add_argument("--against")
    parser.add_argument("--tolerance", type=float, default=0.25)
    options = parser.parse_args()
    print(table(results := load(options.run)))
    if options.plot:
        plot(results, options.plot)
    if options.against and (found := list(regressions(results, load(options.against), options.tolerance))):
        sys.exit("\n".join(found))
