"""Random histories of a crawl, and a model that replays one record at a time."""

import random
from dataclasses import dataclass

from tests.support import crawls

ADDRESSES = [f"https://{host}.example/{page}" for host in "ab" for page in ("p", "q", "d/p")]
NIGHTS = 4


@dataclass(frozen=True)
class Content:
    number: int
    noindex: bool

    @property
    def text(self):
        return f"Text number {self.number}."

    @property
    def html(self):
        head = '<meta name="robots" content="noindex">' if self.noindex else ""
        return crawls.html(self.text, "q", ADDRESSES[self.number % len(ADDRESSES)], head=head)

    def targets(self, address):
        return [address.rpartition("/")[0] + "/q", ADDRESSES[self.number % len(ADDRESSES)]]


@dataclass(frozen=True)
class Event:
    night: int
    address: str
    record: bytes
    status: int = 200
    content: Content | None = None
    """For a revisit, what the crawler knew to be there. None if its original is in no file."""
    truncated: bool = False
    location: str | None = None
    date: str = ""


def history(seed):
    """Events in the order of their dates, and the lines of a block list."""
    rng, events = random.Random(seed), []
    for night in range(NIGHTS):
        for hour, address in enumerate(rng.choices(ADDRESSES, k=8)):
            date = f"2024-03-0{night + 1}T{hour:02d}:00:00Z"
            events.append(_event(rng, night, address, date, events))
    lines = [rng.choice(ADDRESSES), "host:b.example", "prefix:a.example/d/", None, None, None]
    return events, list(filter(None, [rng.choice(lines)]))


def _event(rng, night, address, date, earlier):
    def event(record, **metadata):
        return Event(night, address, record, date=date, **metadata)

    captures = [each for each in earlier if each.content]
    own = [each for each in captures if each.address == address]
    kind = rng.choices(["page", "part", "revisit", "error", "redirect"], [4, 2, 7, 3, 1])[0]
    if kind == "error":
        status = rng.choice([404, 410, 451, 503, 206, 204])
        return event(crawls.response(address, "<p>Sorry.", status=status, date=date), status=status)
    if kind == "redirect":
        status, location = (
            rng.choice([301, 302]),
            rng.choice([a for a in ADDRESSES if a > address] or ["https://c.example/"]),
        )
        record = crawls.redirect(address, location, status, date=date)
        return event(record, status=status, location=location)
    if kind == "revisit" and captures:
        original = rng.choice(own if own and rng.random() < 0.6 else captures)
        way = rng.choice(["body", "record_of", "fetch", "nothing", "lost"])
        if way == "lost":
            return event(crawls.revisit(address, date, body="what no file holds"), status=0)
        if way == "nothing" and own and not _has_lost_revisit(earlier, own[-1]):
            original, names = own[-1], {}
        elif way in ("record_of", "fetch") and _may_be_named(original, address):
            names = {way: (original.address, original.date)}
        else:
            names = {"body": original.content.html}
        record = crawls.revisit(address, date, **names)
        return event(record, content=original.content, truncated=original.truncated)

    whole = [each.content for each in captures if not each.truncated]
    content = Content(len(earlier), rng.random() < 0.1)
    if kind == "page" and whole and rng.random() < 0.3:
        content = rng.choice(whole)
    truncated = kind == "part" and not content.noindex
    warc = {"WARC-Truncated": "length"} if truncated else {}
    record = crawls.response(address, content.html, date=date, warc=warc)
    return event(record, content=content, truncated=truncated)


def _has_lost_revisit(events, since):
    later = events[events.index(since) :]
    return any(each.address == since.address and each.status == 0 for each in later)


def _may_be_named(original, address):
    """Crawlers refer to an earlier revisit only at the same address."""
    return original.address == address or b"WARC-Type: response" in original.record


def archive(events, night):
    return b"".join(event.record for event in events if event.night == night)


def _is_blocked(address, lines):
    starts = {"host:b.example": "https://b.example/", "prefix:a.example/d/": "https://a.example/d/"}
    return any(address == line or address.startswith(starts.get(line, " ")) for line in lines)


def outcome(events, lines, pruned_night=None):
    """The text of each document, and the links between addresses."""
    pages, moved, detours = {}, {}, {}
    for event in events:
        address = event.address
        if event.night == pruned_night:
            continue
        if event.status == 302:
            detours[address] = event.location
        elif event.status in (301, 404, 410, 451) or event.content:
            if event.truncated and address in pages and not pages[address].truncated:
                continue
            pages.pop(address, None)
            moved.pop(address, None)
            if event.status == 301:
                moved[address] = event.location
            elif event.content and not event.content.noindex:
                pages[address] = event

    def end_of(address):
        while not _is_blocked(address, lines):
            if address in pages or not (onward := moved.get(address) or detours.get(address)):
                return address
            address = onward
        return None

    hidden = {e.content for e in events if e.content and _is_blocked(e.address, lines)}
    shown = {address: e.content for address, e in pages.items() if e.content not in hidden}
    ends = {(a, end_of(target)) for a, content in shown.items() for target in content.targets(a)}
    links = {(source, target) for source, target in ends if target not in (None, source)}
    return {address: content.text for address, content in shown.items()}, links
