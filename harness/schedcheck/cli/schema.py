"""`schedcheck schema`."""

import argparse
import json

from schedcheck.scenario.schema import schema


def main(arguments: argparse.Namespace) -> int:
    print(json.dumps(schema(), indent=2))
    return 0
