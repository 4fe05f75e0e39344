"""Draws each whole program's wall time: plain, under breakeven, and ported by hand."""

from __future__ import annotations

import math
from typing import Any

from page.programs import ranked
from page.units import times

WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 760, 150, 600, 74, 27, 7
GAIN_COLUMNS = 680, 745
GREY, BLUE, ORANGE, INK = "#a6a6a6", "#0072b2", "#d55e00", "#222222"


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def plot(result: Any) -> str:
    programs = ranked(result)
    has_ports = any(program.port for program in programs)
    longest = max(max(p.plain, p.breakeven, p.port or 0) for p in programs)
    step = math.ceil(longest / 8)
    ticks = range(0, math.ceil(longest) + step, step)
    scale = (RIGHT - LEFT) / ticks[-1]
    bottom = TOP + ROW * len(programs)
    height = bottom + 48
    title = "Wall time of whole programs, from start to exit"
    parts = [box(0, 0, WIDTH, height, "#ffffff")]
    parts.append(f'<g font-size="16" font-weight="bold">{text(16, 26, title)}</g>')
    legend = [(0, GREY, "plain"), (80, BLUE, "breakeven, unmodified")]
    for x, colour, label in legend + [(270, ORANGE, "ported to CuPy by hand")] * has_ports:
        parts += [box(LEFT + x, 46, 12, 12, colour), text(LEFT + x + 17, 57, label)]
    parts.append(text(GAIN_COLUMNS[has_ports], 57, "speed-up", "end"))
    for tick in ticks:
        parts.append(box(LEFT + tick * scale, TOP - 4, 1, bottom - TOP + 4, "#e4e4e4"))
        parts.append(text(LEFT + tick * scale, bottom + 16, str(tick), "middle"))
    parts.append(text((LEFT + RIGHT) / 2, bottom + 36, "seconds (shorter is better)", "middle"))
    for i, program in enumerate(programs):
        y = TOP + i * ROW
        parts.append(text(LEFT - 8, y + 15, program.name.replace("_", " "), "end"))
        bars = (program.plain, GREY), (program.breakeven, BLUE), (program.port, ORANGE)
        for j, (seconds, colour) in enumerate(bars):
            if seconds:
                parts.append(box(LEFT, y + j * BAR, seconds * scale, BAR, colour))
        parts.append(text(GAIN_COLUMNS[0], y + 15, times(program.gain), "end", BLUE))
        if program.port:
            gain = times(program.plain / program.port)
            parts.append(text(GAIN_COLUMNS[1], y + 15, gain, "end", ORANGE))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" role="img">\n'
        f"<title>{title}</title>\n" + "\n".join(parts) + "\n</svg>\n"
    )
