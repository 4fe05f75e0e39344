"""The page as Chromium shows it. Set REPORT_SCREENSHOTS to a folder to keep pictures of it."""

import os
import random
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import report_samples as samples
from report_browser import Browser
from report_tools import render

# Whatever sticks out of its card or the window, and labels of one plot that cover each other.
MISPLACED = """(() => {
  document.querySelectorAll('details').forEach(table => table.open = true);
  const root = document.documentElement, box = node => node.getBoundingClientRect(), found = [];
  if (root.scrollWidth > innerWidth) found.push('the page scrolls sideways');
  for (const node of document.querySelectorAll(':is(figure, article) *, svg text')) {
    const own = box(node), card = box(node.closest('figure, article') ?? root);
    if (own.width && !node.parentNode.closest?.('.scroll') && (own.left < card.left
        || own.right > card.right || own.top < card.top || own.bottom > card.bottom))
      found.push(node.outerHTML.slice(0, 200));
  }
  for (const plot of document.querySelectorAll('.plot, :root > svg')) {
    const labels = [...plot.querySelectorAll(':scope > text, :scope > svg > text')];
    labels.forEach((one, i) => labels.slice(0, i).forEach(other => {
      const a = box(one), b = box(other);
      if (a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom)
        found.push(`${one.textContent} covers ${other.textContent}`);
    }));
  }
  return found;
})()"""

VOCABULARY = """[...new Set([...document.querySelectorAll('*')].flatMap(node =>
  [node.localName, ...node.getAttributeNames().map(name => `${node.localName} ${name}`)]))]"""

MARKUP = "'\"><em title=x>&amp;</em></title></style></text>]]><!-- %s%n"

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium")
    if not program:
        pytest.skip("no chromium")
    browser = Browser(program, tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


def all_kinds():
    return [samples.bench(), samples.run(), samples.trace(), samples.dqmc()]


def assert_clean(browser, page):
    assert browser.evaluate(MISPLACED) == []
    assert browser.seen("Log.entryAdded") == []
    fetched = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert fetched == [page.as_uri()]


@pytest.mark.parametrize("overlay", [False, True], ids=["single", "overlay"])
@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (620, "light"), (1200, "light")])
def test_everything_fits_and_nothing_is_fetched(build, tmp_path, browser, overlay, width, scheme):
    more = [samples.bench(cpu_rate=1e12), *all_kinds()[1:3], samples.dqmc(4)] if overlay else []
    page = render(build, tmp_path, *all_kinds(), *more)
    browser.open(page, width, scheme)
    if folder := os.environ.get("REPORT_SCREENSHOTS"):
        name = f"{'overlay' if overlay else 'single'}-{width}-{scheme}.png"
        (Path(folder) / name).write_bytes(browser.screenshot())
    assert_clean(browser, page)
    assert browser.evaluate("document.scripts.length") == 0
    plots = "[...document.querySelectorAll('.plot > svg')].map(plot => plot.clientWidth > 190)"
    assert browser.evaluate(plots) == [True] * (14 if overlay else 13)
    links = "[...document.links].map(link => document.querySelector(link.hash + ' h2').innerText)"
    assert browser.evaluate(links) == browser.evaluate("[...document.links].map(a => a.innerText)")


def test_the_checks_notice_a_broken_page(build, tmp_path, browser):
    page = render(build, tmp_path, samples.bench())
    page.write_text(page.read_text().replace("</style>", ".tick{font-size:60px}</style>"))
    browser.open(page, 320)
    found = browser.evaluate(MISPLACED)
    assert any("covers" in fault for fault in found)
    assert any(fault.startswith("<text") for fault in found)


def test_odd_numbers_fit_too(build, tmp_path, browser):
    generator = random.Random(1)
    odd = [samples.with_odd_numbers(document, generator) for document in all_kinds() * 3]
    page = render(build, tmp_path, *odd)
    browser.open(page, 360)
    assert_clean(browser, page)


@pytest.mark.parametrize("kind", ["html", "svg"])
def test_names_stay_text(build, tmp_path, browser, kind):
    long_name = MARKUP + "\x1b\uffff\u202e" + "é" * 1000
    chooses_a_figure = ("suite", "table", "type", "status")

    def rename(spared, name):
        def change(key, leaf):
            return name if isinstance(leaf, str) and key not in spared else leaf

        return [samples.changed(document, change) for document in all_kinds()]

    def documents(name):
        renamed = rename(chooses_a_figure, name) + rename((), name)[:1]
        renamed[-1]["machine"][name] = renamed[-1]["results"][0][name] = name
        return [samples.bench(), *renamed]

    browser.open(render(build, tmp_path, *documents("harmless"), kind=kind))
    expected = browser.evaluate(VOCABULARY)
    page = render(build, tmp_path, *documents(long_name), kind=kind)
    browser.open(page, 800 if kind == "svg" else 360)
    assert set(browser.evaluate(VOCABULARY)) <= set(expected)
    assert MARKUP.split()[0] in browser.evaluate("document.documentElement.textContent")
    assert not {"\x1b", "\u202e"} & set(page.read_text())
    assert_clean(browser, page)
    if kind == "svg":
        ElementTree.parse(page)


def luminance(colour):
    channels = [int(part) / 255 for part in colour.removeprefix("rgb(").rstrip(")").split(",")]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_image_brings_its_own_ground(build, tmp_path, browser, scheme):
    image = render(build, tmp_path, samples.bench(), kind="svg")
    browser.open(image, 800, scheme)
    assert_clean(browser, image)
    fills = (
        "[...document.querySelectorAll(':root > rect, text')].map(n => getComputedStyle(n).fill)"
    )
    ground, *inks = (luminance(colour) + 0.05 for colour in browser.evaluate(fills))
    assert (ground < 0.5) == (scheme == "dark")
    assert min(max(ink / ground, ground / ink) for ink in inks) >= 4.5


def test_colour_is_not_all_that_tells_curves_apart(build, tmp_path, browser):
    browser.open(render(build, tmp_path, samples.bench()))
    legends = browser.evaluate("""[...document.querySelectorAll('.legend:has(.point)')].map(
        legend => [...legend.querySelectorAll('.point')].map(point => point.getAttribute('d')))""")
    assert len(legends) == 7
    assert all(len(set(shapes)) == len(shapes) for shapes in legends)
