"""A measured figure, and how it is shown."""

from dataclasses import dataclass
from statistics import median


@dataclass
class Figure:
    measure: str
    unit: str
    ours: list[float]
    #: What it is compared with, and that one's values.
    against: str = ""
    theirs: list[float] | None = None
    #: The most that the ratio may be, or that our value may be where there is no ratio to take.
    target: float | None = None

    @property
    def ratio(self):
        comparable = self.theirs and median(self.theirs) and self.unit != "requests"
        return median(self.ours) / median(self.theirs) if comparable else None

    @property
    def verdict(self):
        if self.target is None:
            return ""
        value = max(self.ours) if self.ratio is None else self.ratio
        return f"{self.target:g}, {'met' if value <= self.target else '**missed**'}"


def spread(values, unit):
    least, middle, most = (f"{n:,.0f}" if n >= 100 else f"{n:.3g}" for n in (min(values), median(values), max(values)))
    return f"{middle} {unit}" + (f" ({least} to {most})" if least != most else "")


def table(figures):
    rows = [["Measure", "This package", "Against", "Ratio", "Target"], ["---"] * 5]
    for each in figures:
        other = f"{each.against}: {spread(each.theirs, each.unit)}" if each.theirs else ""
        ratio = "" if each.ratio is None else f"{each.ratio:.2g}"
        rows.append([each.measure, spread(each.ours, each.unit), other, ratio, each.verdict])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def chart(figures):
    figures = [each for each in figures if each.against == "KubeRay"]
    scale = 480 / max(median(values) for each in figures for values in (each.ours, each.theirs))
    shapes = []
    for index, each in enumerate(figures):
        top = 24 + index * 76
        shapes.append(f'<text x="12" y="{top}" font-weight="bold">{each.measure}</text>')
        bars = (("This package", each.ours, "#2563eb"), (each.against, each.theirs, "#9ca3af"))
        for y, (name, values, colour) in zip((top + 8, top + 30), bars, strict=True):
            width = median(values) * scale
            shapes.append(f'<text x="12" y="{y + 14}">{name}</text>')
            shapes.append(f'<rect x="112" y="{y}" width="{width:.0f}" height="18" fill="{colour}"/>')
            shapes.append(f'<text x="{118 + width:.0f}" y="{y + 14}">{median(values):.1f} s</text>')
    size = f'width="660" height="{8 + 76 * len(figures)}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
