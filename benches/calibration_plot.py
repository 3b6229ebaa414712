"""Draws the last table that the training prints, which it reads from standard input, as SVG on standard output."""

import re
import sys

SIDE, MARGIN = 300, 50


def point(score: float, share: float) -> tuple[float, float]:
    return round(MARGIN + SIDE * score, 1), round(20 + SIDE * (1 - share), 1)


def line(ends: list[tuple[float, float]], style: str) -> str:
    return f'<polyline fill="none" {style} points="{" ".join(f"{x},{y}" for x, y in ends)}"/>'


def main() -> None:
    bins = re.findall(r"^\| ([\d.]+) \| ([\d.]+) \|$", sys.stdin.read(), re.MULTILINE)
    points = [point(float(score), float(share)) for score, share in bins]
    print('<svg xmlns="http://www.w3.org/2000/svg" width="370" height="370" font-family="sans-serif" font-size="12">')
    print('<rect width="370" height="370" fill="white"/>')
    for tick in (step / 5 for step in range(6)):
        (x, bottom), (left, y) = point(tick, 0), point(0, tick)
        print(line([(x, bottom), point(tick, 1)], 'stroke="#ddd"'), line([(left, y), point(1, tick)], 'stroke="#ddd"'))
        print(f'<text x="{x - 8}" y="{bottom + 16}">{tick:.1f}</text><text x="26" y="{y + 4}">{tick:.1f}</text>')
    print(line([point(0, 0), point(1, 1)], 'stroke="#888" stroke-dasharray="4"'))
    print(line(points, 'stroke="#1f5fa8" stroke-width="2"'))
    print(*(f'<circle cx="{x}" cy="{y}" r="3" fill="#1f5fa8"/>' for x, y in points), sep="\n")
    print('<text x="165" y="358">Mean score</text>')
    print('<text transform="translate(14,225) rotate(-90)">Share of true pairs</text></svg>')


if __name__ == "__main__":
    main()
