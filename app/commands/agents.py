"""`mcp`."""

import argparse

from app.commands import answers, output


def register(commands: output.Commands) -> None:
    parser = output.command(
        commands, "mcp", _serve, "serve the unlocked documents to an agent, over standard input and output"
    )
    answers.add_model_option(parser)


def _serve(arguments: argparse.Namespace) -> int:
    from app.agents.server import serve

    with output.opened(arguments) as engine:
        serve(engine)
    return 0
