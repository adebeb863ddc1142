"""Runs the examples of docs/python.md as a reader would."""

import re
from pathlib import Path
from unittest import mock

from local_cluster import local_cluster

PAGE = (Path(__file__).parents[2] / "docs/python.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, flags=re.MULTILINE | re.DOTALL)


def test_the_first_example_prints_a_winner(capsys):
    exec(blocks("python")[0], {})
    assert re.fullmatch(r"12 trials; the best has RUN = [124]\nlocal size .+ takes \d+ ns\n", capsys.readouterr().out)


def test_all_the_examples_run_in_order_beside_a_cluster():
    names = {}
    # `local_cluster` has already connected, on loopback.
    with local_cluster(1), mock.patch("ray.init") as connect:
        exec("\n".join(blocks("python")), names)
    connect.assert_called_once()
    assert names["result"].best.params["RUN"] in (1, 2, 4)
