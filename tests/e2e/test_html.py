"""The HTML report in real browsers, driven by pointer and keyboard."""

import os
import re
from pathlib import Path

import pytest
import synthetic
from browsing import Keys, Tab, shared_browser
from harness import WORKLOADS, Recording, new_folder, record, run, tool, workload
from test_export import SHOWN_FUNCTION, record_odd_names

pytestmark = pytest.mark.once

ROW_HEIGHT = 19  # As in paint.js.
HAS_COLOUR = """
    const canvas = document.getElementById("frames");
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const hex = getComputedStyle(canvas).getPropertyValue(arguments[0]).slice(1) + "ff";
    const pixels = new DataView(data.buffer);
    let run = 0;
    for (let at = 0; at < data.length && run < 4; at += 4) {
        const below = at + 4 * canvas.width;
        const has = (place) => place < data.length && pixels.getUint32(place) === parseInt(hex, 16);
        run = has(at) && has(below) ? run + 1 : 0;
    }
    return run === 4;
"""


def samples_in(text):
    return int(re.search(r"([\d,]+) sample", text)[1].replace(",", ""))


def milliseconds_in(text):
    number, unit = re.search(r"([\d.]+) (m?s)\b", text).groups()
    return float(number) * (1000 if unit == "s" else 1)


class Page(Tab):
    def __init__(self, recording, *flags, browser=None, **options):
        path = new_folder() / "profile.html"
        recording.read("export", "-o", path, *flags)
        super().__init__(browser or shared_browser(), path, **options)

    def text(self, selector):
        return self.find(selector).text

    def choose(self, selector, label):
        path = f".//*[starts-with(., '{label}')]"
        self.find(selector).find_element("xpath", path).click()

    def total(self):
        return samples_in(self.text("#total"))

    def box_at(self, row, across):
        """A point of the flame graph in the window. `across` runs from 0 to 1."""
        frames = self.find("#frames").rect
        return int(frames["x"] + across * frames["width"]), int(
            frames["y"] + (row + 0.5) * ROW_HEIGHT
        )

    def hover(self, row, across=0.01):
        """The lines of the tip. The heaviest stack is at the left."""
        actions = self.actions()
        actions.w3c_actions.pointer_action.move_to_location(*self.box_at(row, across))
        actions.perform()
        return self.text("#tip").split("\n")

    def click(self, row, across=0.01):
        self.hover(row, across)
        self.actions().click().perform()

    def has_colour(self, name):
        """Whether the graph shows a patch in a colour of the theme, thicker than any letter's."""
        return self.browser.execute_script(HAS_COLOUR, f"--{name}")

    def drag(self, start, end):
        """Both ends are parts of the timeline's width."""
        lanes = self.find("#lanes").rect
        actions = self.actions()
        pointer = actions.w3c_actions.pointer_action
        for part, button in ((start, pointer.pointer_down), (end, pointer.pointer_up)):
            x = lanes["x"] + part * lanes["width"]
            pointer.move_to_location(int(x), int(lanes["y"] + 10))
            button()
        actions.perform()

    def functions(self):
        """The table: (name, self samples, total samples)."""
        rows = self.each(
            "#rows tr", "[it.cells[4].textContent, it.cells[0].title, it.cells[2].title]"
        )
        return [(name, samples_in(own), samples_in(total)) for name, own, total in rows]

    def calls(self, which):
        titles = self.each(f"#{which} [title]", "it.title.split('\\n')")
        return {name: samples_in(cost) for name, cost in titles}

    def picture(self):
        return self.each("#frames", "it.toDataURL()")


@pytest.fixture(scope="module")
def deep():
    return record("--", workload("deep"), 5, 64, 40, output=new_folder() / "perf.data")


def row_of(stacks, function):
    return 1 + stacks.under(function).most_common(1)[0][0].index(function)


def test_the_table_agrees_with_folded_stacks_and_sorts(browser, deep):
    page, stacks = Page(deep, browser=browser), deep.stacks()
    assert page.total() == stacks.total()
    assert not page.find("#troubles").is_displayed()
    page.choose("#stacks", "Functions")
    while page.find("#more").is_displayed():
        page.find("#more").click()
    rows = page.functions()
    assert {name for name, _, _ in rows} == stacks.functions() - {"[cut]"}
    assert sum(own for _, own, _ in rows) == stacks.total()
    for name in ("main", "descend", "heavy", "light"):
        own = stacks.where(lambda stack, name=name: stack[-1] == name)
        assert (name, own.total(), stacks.under(name).total()) in rows

    page.find("#by-name button").click()
    names = [name for name, _, _ in page.functions()]
    assert (
        names.index("descend") < names.index("heavy") < names.index("light") < names.index("main")
    )
    page.find("#by-name button").click()
    names = [name for name, _, _ in page.functions()]
    assert (
        names.index("main") < names.index("light") < names.index("heavy") < names.index("descend")
    )


def test_search_callers_and_callees_count_recursion_once(browser, deep):
    page, stacks = Page(deep, browser=browser), deep.stacks()
    before = page.picture()
    page.type("/", "^(HEAVY|light")
    assert "broken expression" in page.text("#matched")
    page.type(")$")
    assert (
        samples_in(page.text("#matched"))
        == stacks.under("heavy").total() + stacks.under("light").total()
    )
    assert page.picture() != before

    page.type(Keys.ESCAPE, "3", "/", "^descend$", Keys.ENTER)
    assert samples_in(page.text("#matched")) == stacks.under("descend").total()
    assert page.calls("callers") == {
        name: stacks.under(name, "descend").total() for name in ("main", "descend")
    }
    assert page.calls("callees")["heavy"] == stacks.under("descend", "heavy").total()
    page.find("#callees [title^=heavy]").click()
    assert page.text("#details h2") == "heavy"


def test_the_flame_graph_zooms_and_inverts(browser, deep):
    page, stacks = Page(deep, browser=browser), deep.stacks()
    row = row_of(stacks, "heavy")
    name, origin, cost = page.hover(row)[:3]
    assert (name, origin, samples_in(cost)) == (
        "heavy",
        "deep · user",
        stacks.under("heavy").total(),
    )
    assert page.hover(row, 0.99)[0] != "heavy"
    page.click(row)
    assert page.hover(row, 0.99)[0] == page.text("#details h2") == "heavy"
    page.find("#unzoom").click()
    assert page.hover(row, 0.99)[0] != "heavy"

    page.choose("#stacks", "Inverted")
    name, _, cost = page.hover(1)[:3]
    assert samples_in(cost) == stacks.where(lambda stack: stack[-1] == name).total()
    assert page.hover(2)[0] == "descend"


def test_the_keyboard_is_enough(browser, deep):
    page = Page(deep, browser=browser)
    page.type(*[Keys.DOWN] * row_of(deep.stacks(), "heavy"))
    assert page.text("#details h2") == "heavy"
    page.type(Keys.RIGHT, Keys.ENTER)
    assert page.text("#details h2") == "light"
    assert page.find("#unzoom").is_displayed()
    page.type(Keys.ESCAPE)
    assert not page.find("#unzoom").is_displayed()

    whole = page.total()
    page.find("#timeline").send_keys(Keys.UP, Keys.LEFT)
    assert 0 < page.total() < whole
    page.type(Keys.ESCAPE)
    assert page.total() == whole

    background = page.find("body").value_of_css_property("background-color")
    page.type("t")
    assert page.find("body").value_of_css_property("background-color") != background


def test_a_drag_selects_a_range_of_each_event_and_losses_are_at_the_top(browser):
    fields = synthetic.USUAL | synthetic.IDENTIFIER
    writer = synthetic.Writer(
        [synthetic.Event("ticks", fields), synthetic.Event("tocks", fields, ids=(2,))]
    )
    seconds = [(1, 0)] * 3 + [(6, 0)] * 5 + [(6, 1)] * 2 + [(11, 0)] * 7
    records = [
        writer.sample(synthetic.USER, 0x1000, time=time * 10**9, event=event)
        for time, event in seconds
    ]
    records.append(writer.sideband(synthetic.LOST, writer.words(1, 3), time=11 * 10**9))
    Path("made.data").write_bytes(writer.file(b"".join(records)))
    page = Page(Recording(Path("made.data")), browser=browser)
    assert re.match(r"Lost: (at least )?3 samples \(15.0%\)", page.text("#troubles"))
    assert page.total() == 15
    page.drag(0.75, 0.25)
    assert page.total() == 5
    page.choose("#views", "tocks")
    assert page.total() == 2
    page.type("e")
    page.drag(0.75, 1.005)
    assert page.total() == 12
    page.find("#range").click()
    assert page.total() == 15


def test_waiting_time_is_filtered_and_clipped(browser):
    recording = record("--off-cpu", "--", "sh", "-c", '"$0" 3; sleep 0.6; :', workload("waits"))
    page, running = Page(recording, browser=browser), recording.stacks("--view", "cpu")
    assert page.text("#views [aria-pressed=true]") == "Wall clock"
    assert milliseconds_in(page.text("#total")) == pytest.approx(
        recording.stacks().total() / 1000, abs=6
    )
    page.choose("#views", "CPU")
    assert page.total() == running.total()
    page.choose("#process", "waits")
    assert {label.split()[0] for label in page.each("#thread option")} == {"All", "waits", "holder"}
    assert running.of_thread("waits").total() <= page.total() <= running.total()

    page.choose("#views", "Waiting")
    page.choose("#thread", "holder")
    assert page.hover(1, 0.5)[0] == "holder"

    # The shell waits for its children from start to end, in waits that outlast any short range.
    page.choose("#process", "sh ")
    page.drag(0.8, 0.82)
    assert 0 < milliseconds_in(page.text("#total")) <= milliseconds_in(page.text("#range"))


@pytest.mark.parametrize(("state", "flags"), [("joined", []), ("cut", ["--no-join"])])
def test_joined_and_cut_stacks_can_be_told_apart(browser, state, flags):
    recording = record("-m", "16M", *flags, "--", workload("deep"), 200, 1024, 15)
    page = Page(recording, browser=browser)
    assert f"{state} stack" in page.text("#legend")
    page.choose("#stack", f"Stacks: {state}")
    assert page.total() == recording.info()["stacks"][state]
    tip = page.hover(2)
    assert tip[0] == "[cut]" if state == "cut" else tip[-1] == "100.00% of it in joined stacks"


def test_source_lines_come_only_on_request_and_from_small_regular_files(browser):
    source, marked = Path("deep.c").absolute(), 'burn(1800000); /* </div><img src="x">&lt; */'
    source.write_text((WORKLOADS / "deep.c").read_text().replace("burn(1800000);", marked))
    run(tool("gcc"), "-O2", "-g", source, "-o", "deep")
    recording = record("--", "./deep", 2, 64, 15)

    def has_text(*flags):
        return "burn(1800000)" in recording.read("export", "-f", "html", *flags).stdout

    page = Page(recording, "--sources", browser=browser)
    page.type("3", "/", "^heavy$", Keys.ENTER)
    lines = page.each(".source tr", "[it.cells[2].textContent, it.title]")
    assert max(lines, key=lambda line: samples_in(line[1]))[0] == "    " + marked
    assert sum(samples_in(cost) for _, cost in lines) == recording.stacks().under("heavy").total()
    assert has_text("--sources")
    assert not has_text()
    assert "--sources" in recording.read("export", "--sources", "-f", "svg", status=2).stderr

    with source.open("a") as file:
        file.write("\n" * (16 << 20))
    recording = record("--", "./deep", 2, 64, 15)
    assert not has_text("--sources")
    source.unlink()
    os.mkfifo(source)
    assert not has_text("--sources")


def test_odd_names_stay_text_and_nothing_is_fetched(browser):
    recording, title = record_odd_names(), "</title></div><img src=x>&amp;"
    page = Page(recording, "--title", title, browser=browser)
    assert page.text("#title") == title
    assert page.total() == recording.stacks().total()
    assert page.hover(1)[0] == "a b;\\x0a<i>\\x1b\\xff"
    page.type("3", "/", "</script><script>", Keys.ENTER)
    assert page.text("#details h2") == SHOWN_FUNCTION
    assert len(page.each("script")) == 2
    assert not page.each("img, i")
    assert page.each("meta[http-equiv]", "it.content")[0].startswith("default-src 'none';")
    assert page.browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_a_recording_without_samples_gives_an_empty_page(browser):
    Path("empty.data").write_bytes(synthetic.Writer().file(synthetic.Writer().comm("idle")))
    page = Page(Recording(Path("empty.data")), browser=browser)
    page.type(Keys.DOWN, Keys.ENTER, "e", "2", "3")
    page.drag(0.2, 0.4)
    assert (page.total(), page.functions()) == (0, [])
