"""A topic of JSON messages to partitioned Parquet: forage beside a consumer that discards them."""

import json
import random
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import Measurement, medians, print_ratios, run

from harness import ROOT
from harness.kafka import KafkaBroker, Topic

MESSAGES = 5_000_000
PARTITIONS = 4
DAYS = 30
PAGES = ["/", "/search", "/cart", "/checkout", "/item", "/account", "/help"]
CITIES = ["武汉", "孝感", "Beijing", "Shanghai", "Guangzhou", "Xi'an"]


def clicks(count: int, seed: int = 1) -> Iterator[str]:
    """Made-up events in the order of their times, with one in fifty up to a week late."""
    chance = random.Random(seed)
    for number in range(count):
        second = number * DAYS * 86400 // count
        if number % 50 == 0:
            second = max(0, second - chance.randrange(7 * 86400))
        yield (
            f'{{"id":{number},"ts":"2024-03-{1 + second // 86400:02} {second // 3600 % 24:02}:'
            f'{second // 60 % 60:02}:{second % 60:02}","user_id":{chance.getrandbits(20)},'
            f'"session":"{chance.getrandbits(64):016x}","page":"{chance.choice(PAGES)}",'
            f'"city":"{chance.choice(CITIES)}","seconds":{chance.getrandbits(14) / 100},'
            f'"mobile":{"true" if number % 3 else "false"}}}'
        )


def bare_consumer(url: str, count: int) -> Measurement:
    result = run(ROOT / "build/bare_consumer", url, str(PARTITIONS))
    assert int(result.output) == count
    return result


def forage_import(url: str, count: int, scratch: Path) -> Measurement:
    command = ["import", url, "clicks", "--partition-by", "dt=date_format(ts,'yyyy-MM-dd')"]
    result = run(
        "env", f"FORAGE_HOME={scratch}/home", ROOT / "build/forage", *command, "-q", "--json"
    )
    shutil.rmtree(scratch / "home")
    assert json.loads(result.output)["rows"] == count
    return result


def compare(url: str, count: int, scratch: Path, rounds: int) -> None:
    works = {
        "bare consumer": partial(bare_consumer, url, count),
        "forage": partial(forage_import, url, count, scratch),
    }
    forage_import(url, count, scratch)  # Warms the broker, and has it make its topic of offsets.
    title = f"{count:,} JSON messages to Parquet in {DAYS} partitions"
    print_ratios(title, medians(works, rounds))


def json_messages(count: int, scratch: Path, rounds: int) -> None:
    with KafkaBroker(scratch / "kafka") as broker:
        topic = Topic(broker.address, "clicks", PARTITIONS)
        topic.send(clicks(count))
        compare(topic.url, count, scratch, rounds)
    shutil.rmtree(scratch / "kafka")
