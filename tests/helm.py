"""The chart, under conda-forge's Helm."""

import json
from pathlib import Path

import yaml

from tests.daemon import Json
from tests.lab import paths
from tests.lab.conda import conda
from tests.lab.tools import run_tool

CHART = paths.CHECKOUT / "etc/kubernetes/chart"


def helm(*arguments: str | Path, **values: object) -> str:
    return run_tool(conda("helm", "kubernetes-helm") / "bin/helm", *arguments, CHART, "--values=-",
                    stdin=json.dumps(values))


def rendered(*flags: str, **values: object) -> dict[str, Json]:
    """Its objects, by kind and name, as in "Service roceguard"."""
    text = helm("template", "--namespace=roce", *flags, "roceguard", **values)
    return {f"{each['kind']} {each['metadata']['name']}": each
            for each in yaml.safe_load_all(text) if each}
