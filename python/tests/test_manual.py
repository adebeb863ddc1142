"""Runs the examples of docs/python.md as a reader would."""

import re
from pathlib import Path
from unittest import mock

from local_cluster import local_cluster

PAGE = (Path(__file__).parents[2] / "docs/python.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, flags=re.MULTILINE | re.DOTALL)


def wording(text):
    """Its words, without the numbers and the winner's local size."""
    return [word for word in re.findall(r"[A-Za-z]+", text) if word != "None"]


def test_the_first_example_prints_what_the_page_shows(capsys):
    exec(blocks("python")[0], {})
    assert wording(capsys.readouterr().out) == wording(blocks("text")[0])


def test_all_the_examples_run_in_order_beside_a_cluster():
    names = {}
    # `local_cluster` has already connected, on loopback.
    with local_cluster(1), mock.patch("ray.init") as connect:
        exec("\n".join(blocks("python")), names)
    connect.assert_called_once()
    assert names["result"].best.params["RUN"] in (1, 2, 4)
