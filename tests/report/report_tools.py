"""Runs `breakeven report`, and reads what it wrote."""

import html
import json
import re
import subprocess


def command(build, folder, *arguments):
    program = [build / "bin/breakeven", *arguments]
    return subprocess.run(program, capture_output=True, cwd=folder, errors="replace", timeout=300)


def save(folder, *documents):
    names = [f"result{index}.json" for index in range(len(documents))]
    for name, document in zip(names, documents, strict=True):
        (folder / name).write_text(json.dumps(document, indent=1))
    return names


def render(build, folder, *documents, kind="html"):
    """The path of the page, or of the image."""
    output = folder / f"page.{kind}"
    result = command(build, folder, "report", *save(folder, *documents), f"--{kind}", output)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    return output


def plain(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def figures(page):
    """Each figure's markup, by its heading."""
    found = re.findall(r"<figure>\n(<h3>.*?</h3>)(.*?)</figure>", page.read_text(), re.S)
    return {plain(heading): body for heading, body in found}


def conclusions(figure):
    return [plain(text) for text in re.findall("<p class='conclusion'>(.*?)</p>", figure, re.S)]


def polylines(markup):
    """Each line's box, and its corners in percent of that box."""
    pattern = r"viewBox='0 0 (\d+) (\d+)'[^>]*><polyline[^>]*points='([^']*)'"
    found = re.findall(pattern, markup)
    assert len(found) == markup.count("<polyline")
    for width, height, points in found:
        pairs = (point.split(",") for point in points.split())
        corners = [(100 * float(x) / int(width), 100 * float(y) / int(height)) for x, y in pairs]
        yield (width, height), corners


def assert_sound(page):
    """No number is NaN or infinite, and everything is placed inside its plot."""
    markup = page.read_text().split("</style>")[1]
    assert not re.search(r"\b(nan|inf)\b", markup, re.I)
    places = re.findall(r"[':](-?[\d.e+]+)%", markup)
    places += [place for _, corners in polylines(markup) for corner in corners for place in corner]
    assert all(0 <= float(place) <= 100 for place in places)
    for figure in figures(page).values():
        assert conclusions(figure)
        assert "<table>" in figure
        if "class='plot'" in figure:
            assert "class='tick middle" in figure
            assert "class='tick end" in figure
