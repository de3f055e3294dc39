"""python -m benchmarks NAME ..., from the top of the checkout. Run one at a time, on a quiet machine."""

import argparse
from importlib import import_module

NAMES = (
    "everything",
    "sweep",
    "survey",
    "race",
    "keras_model",
    "techniques",
    "promise",
    "quickloc",
    "cdeeparch",
    "latencies",
    "commands",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
commands = parser.add_subparsers(required=True)
for name in NAMES:
    module = import_module(f"benchmarks.{name}")
    command = commands.add_parser(name, help=module.__doc__.splitlines()[0])
    command.set_defaults(main=module.main)
    module.arguments(command)
given = vars(parser.parse_args())
given.pop("main")(**given)
