"""``mfsolver train``."""

import argparse

from mfsolver.cli.options import add_options, given_options
from mfsolver.cli.output import Exit, say, warn
from mfsolver.cli.progress import progress_bar
from mfsolver.learning.checkpoint import Checkpoint
from mfsolver.pipeline.recipes import METHODS
from mfsolver.pipeline.training import train
from mfsolver.pipeline.training_options import TrainingOptions
from mfsolver.plot import check_picture, plot_training


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Trains a policy. Run the same command again to resume."
    add = parser.add_argument
    add("method", choices=METHODS)
    add("--output", required=True, metavar="FILE", help="the checkpoint, for --checkpoint")
    add("--plot", metavar="FILE", help="draw the training curves as .png or .svg")
    add("--quiet", action="store_true", help="print no progress")
    add_options(parser, TrainingOptions, "the training")


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.plot:
        check_picture(arguments.plot)
    if not arguments.quiet:
        warn("Compiling takes up to a minute. Ctrl-C takes effect after that.")
    with progress_bar(arguments.quiet) as show:

        def report(checkpoint: Checkpoint, step: int) -> None:
            latest = checkpoint.history[-1]
            show(f"step {step}", step / checkpoint.settings["steps"], {"cost": latest["cost"]})
            is_news = step == checkpoint.step + 1
            if is_news and not arguments.quiet:
                figures = ", ".join(f"{name} {value:.5g}" for name, value in latest.items())
                warn(f"{checkpoint.seconds:5.0f} s on {checkpoint.device}: {figures}")

        options = given_options(arguments, TrainingOptions)
        checkpoint = train(arguments.method, arguments.output, progress=report, **options)
    if arguments.plot:
        plot_training(checkpoint.history, checkpoint.title, arguments.plot)
    costs = [entry["cost"] for entry in checkpoint.history]
    say(
        f"Trained {checkpoint.kind} for {checkpoint.step:,} steps in {checkpoint.seconds:.0f} s "
        f"on {checkpoint.device}.\nValidation cost: {costs[0]:.5g} at first, {min(costs):.5g} at "
        f"best.\nUse it with --checkpoint {arguments.output}"
    )
    return Exit.OK
