"""Results as Markdown tables, ready for docs/performance.md."""


def table(title: str, peer: str) -> None:
    print(f"\n| {title} | Jounce, µs | {peer}, µs | Ratio | Target |\n|---|---|---|---|---|")


def row(name: str, ours: float, theirs: float, target: float | None = None) -> None:
    ratio = ours / theirs
    verdict = "" if target is None else f"{target:g}, {'met' if ratio <= target else 'MISSED'}"
    print(
        f"| {name} | {ours * 1e6:.2f} | {theirs * 1e6:.2f} | {ratio:.2g} | {verdict} |", flush=True
    )
