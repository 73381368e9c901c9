"""Reads each of ringtap's outputs for a recording into one form, so that they can be compared."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from xml.etree import ElementTree

import test_firefox
import test_flame_graph
import test_html
import test_pprof
from browsing import Keys, shared_browser
from harness import Stacks

TIME, EVENTS = "nanoseconds", "events"
TIME_UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
DURATION = r"([\d.]+) (ns|us|ms|s)\b"
HEADING_FACTS = {"Command", "Recorded", "Stacks", "No symbols", "Folded", "Filter", "Event", ""}


@dataclass
class Output:
    """What an output says. None stands for what its format has no place for."""

    warnings: list  # Each as "Label: text".
    dates: list | None  # In whole seconds since 1970; empty if it gives none.
    unit: str | None
    shares: dict = field(default_factory=dict)  # Each function's total, in per cent.
    weights: dict = field(default_factory=dict)  # The same in the unit, where it is given.


def dates_in(text):
    found = re.findall(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?= UTC)", text)
    return [datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp() for date in found]


def cost_in(text):
    """The unit and the weight of a cost such as "3 samples, 1.25 ms"."""
    if time := re.search(DURATION, text):
        return TIME, float(time[1]) * TIME_UNITS[time[2]]
    count = re.search(r"([\d,]+) event", text) or re.search(r"([\d,]+) sample", text)
    return EVENTS, int(count[1].replace(",", ""))


def with_stacks(output, stacks, functions):
    for name in functions:
        output.shares[name] = 100 * stacks.share(name)
        if output.unit:
            output.weights[name] = stacks.under(name).total()
    return output


def warnings_on_stderr(result):
    return re.findall(r"(?m)^ringtap: ([A-Z][a-z ]+: .*)", result.stderr)


def warnings_in_json(facts):
    return [f"{warning['label']}: {warning['text']}" for warning in facts["warnings"]]


def dates_in_json(facts):
    return [datetime.fromisoformat(facts["date"]).timestamp()] if facts["date"] else []


def report_json(recording, functions, *flags):
    report = json.loads(recording.read("report", "--json", "--percent-limit", 0, *flags).stdout)
    (event,) = report["events"]
    output = Output(warnings_in_json(report), dates_in_json(report), event["unit"])
    key = "weight" if event["weight"] else "samples"
    for row in event["rows"]:
        if row["symbol"] in functions:
            output.shares[row["symbol"]] = 100 * row["total"][key] / event[key]
            output.weights[row["symbol"]] = row["total"][key]
    return output


def report_text(recording, functions, *flags):
    text = recording.read("report", "--percent-limit", 0, "-g", "none", *flags).stdout
    heading, table = text.split("\n\n", 1)
    lines = [(line[:12].strip(), line[12:]) for line in heading.split("\n")]
    warnings = [f"{label}: {rest}" for label, rest in lines if label not in HEADING_FACTS]
    output = Output(warnings, dates_in(heading), cost_in(dict(lines)["Event"])[0])
    for name in functions:
        total = re.search(rf"(?m)^.*% .*?([\d.]+)%(.*) {name}( |$)", table)
        output.shares[name] = float(total[1])
        if output.unit == TIME:
            output.weights[name] = cost_in(total[2])[1]
    return output


def folded(recording, functions, *flags):
    result = recording.read("export", *flags)
    output = Output(warnings_on_stderr(result), None, None)
    return with_stacks(output, Stacks.parse(result.stdout), functions)


def svg(recording, functions, *flags):
    page = test_flame_graph.Page(shared_browser(), recording, *flags)
    warnings = page.browser.find_elements("css selector", ".warning")
    output = Output([it.text for it in warnings], dates_in(page.text("#subtitle")), None)
    top = page.frame("all").rect["y"]
    assert all(it.rect["y"] + it.rect["height"] <= top for it in warnings)
    for name in functions:
        page.type("/", f"^{name}$")
        status = page.text("#status")
        page.type(Keys.ESCAPE)
        output.unit, output.weights[name] = cost_in(status)
        output.shares[name] = float(re.search(r"([\d.]+)%", status)[1])

    # The still picture words a cost as the script does.
    still = ElementTree.parse(page.path).find(".//*[@id='frames']")[0][0].text
    whole = re.search(r"Total: (.*) \(100.0%\)", page.hover("all"))[1]
    assert still == f"all ({whole}, 100.0%)"
    return output


def html(recording, functions, *flags):
    page = test_html.Page(recording, *flags)
    output = Output(page.each("#troubles li"), dates_in(page.text("#facts")), None)
    page.type("3")
    cells = "[...it.cells].map((cell) => cell.textContent).concat(it.cells[2].title)"
    for _, _, amount, share, name, _, cost in page.each("#rows tr", cells):
        if name in functions:
            output.unit, output.weights[name] = cost_in(cost)
            output.shares[name] = float(share.rstrip("%"))
            assert amount in cost
    return output


def pprof(recording, functions, *flags):
    profile = test_pprof.export(recording, *flags)
    comments = re.findall(r"(?m)^Comment: (.*)", profile.text)
    date = re.findall(r"(?m)^Time: (\S+ [\d:]+)\S* (\S+)", profile.text)
    output = Output(
        comments[2:],  # The title and the subtitle come first.
        [datetime.strptime("".join(it), "%Y-%m-%d %H:%M:%S%z").timestamp() for it in date],
        {"nanoseconds": TIME, "count": EVENTS}[profile.types[1].split("/")[1]],
    )
    return with_stacks(output, profile.weights, functions)


def firefox(recording, functions, *flags):
    profile = test_firefox.export(recording, *flags)
    meta = profile["meta"]
    sections = {section["label"]: section["entries"] for section in meta["extra"]}
    (kind,) = {thread["samples"]["weightType"] for thread in profile["threads"]}
    unit, scale = {"tracing-ms": (TIME, 10**6), "samples": (EVENTS, 1)}[kind]
    output = Output(
        [f"{entry['label']}: {entry['value']}" for entry in sections.get("Warnings", [])],
        [meta["startTime"] // 1000] if meta["startTime"] else [],
        unit,
    )
    stacks = Stacks()
    for stack, _, weight in test_firefox.samples_of(profile):
        stacks[("thread", *stack)] += weight * scale
    return with_stacks(output, stacks, functions)


READERS = (report_json, report_text, folded, svg, html, pprof, firefox)
