"""A model of what Pyroscope does with a pprof profile at /ingest, under its default limits."""

import gzip
import re
import time
from collections import defaultdict

from harness import Stacks

MIB = 1 << 20


class RefusalError(Exception):
    """Its arguments are a status and a message."""


def require(condition, message, status=422):
    if not condition:
        raise RefusalError(status, message)


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def unpack(data):
    at = 0
    while at < len(data):
        value, at = varint(data, at)
        yield value


def fields(data):
    """A protocol buffer's values, by the number of their field."""
    found, at = defaultdict(list), 0
    while at < len(data):
        tag, at = varint(data, at)
        value, at = varint(data, at)
        if tag & 7:
            value, at = data[at : at + value], at + value
        found[tag >> 3].append(value)
    return found


def by_id(messages):
    return {message[1][0]: message for message in map(fields, messages)}


def check_labels(labels):
    require(len(labels) <= 30, f"{len(labels)} label names; limit 30")
    require(len({key.replace(".", "_") for key, _ in labels}) == len(labels), "a label is repeated")
    require(all(len(k) <= 1024 and len(v.encode()) <= 2048 for k, v in labels), "a label is long")


class Pyroscope:
    def __init__(self, burst=2 * MIB):
        self.burst = self.budget = burst
        self.refilled = time.monotonic()
        self.kept = {}  # by thread and millisecond; a second profile with both the same is lost
        self.dropped_labels = set()

    def spend(self, size):
        now = time.monotonic()
        self.budget = min(self.burst, self.budget + (now - self.refilled) * 4 * MIB)
        self.refilled = now
        require(size <= self.budget, f"no room in the rate limit for {size} bytes", 429)
        self.budget -= size

    def ingest(self, name, body):
        service, pairs = re.fullmatch(r"(.*?)\{(.*)}", name).groups()
        labels = [pair.split("=") for pair in pairs.split(",") if pair]
        labels += [
            (key, service) for key in ("__name__", "__delta__", "service_name", "pyroscope_spy")
        ]
        plain = gzip.decompress(body)
        self.spend(len(plain) + sum(len(key + value) for key, value in labels))
        profile = fields(plain)
        millisecond = profile[9][0] // 10**6
        require(-3600 < millisecond / 1000 - time.time() < 600, "outside of the ingestion window")
        require(len(plain) <= 4 * MIB, "over the size limit")
        require(len(profile[2]) <= 16000, "over the limit on samples")
        try:
            texts = [text[-65535:].decode() for text in profile[6]]
        except UnicodeDecodeError:
            raise RefusalError(422, "a string is not UTF-8") from None
        for kind in map(fields, profile[1]):
            require(re.fullmatch(r"[A-Za-z_]\w*", texts[kind[1][0]]), "not a metric's name")
        for thread, stacks in self.series_of(profile, texts).items():
            check_labels([*labels, ("thread", thread)])
            self.kept.setdefault((thread, millisecond), stacks)

    def series_of(self, profile, texts):
        functions = {key: texts[value[2][0]] for key, value in by_id(profile[5]).items()}
        names = {
            key: functions[fields(location[4][0])[1][0]]
            for key, location in by_id(profile[4]).items()
        }
        series = defaultdict(Stacks)
        for sample in map(fields, profile[2]):
            labels = {texts[label[1][0]]: label[2] for label in map(fields, sample[3])}
            self.dropped_labels |= {key for key, text in labels.items() if not text}
            thread = texts[labels["thread"][0]]
            outermost = list(unpack(sample[1][0]))[::-1][:1000]
            series[thread][(thread, *map(names.get, outermost))] += next(unpack(sample[2][0]))
        return series

    def stacks(self):
        """What a query over all time gives."""
        total = Stacks()
        for stacks in list(self.kept.values()):
            total.update(stacks)
        return total
