"""``mfsolver train``."""

import argparse

from mfsolver.cli.common import Commands
from mfsolver.cli.output import Exit, say, warn
from mfsolver.cli.progress import progress_bar
from mfsolver.learning.checkpoint import Checkpoint
from mfsolver.learning.devices import DEVICES
from mfsolver.pipeline.training import RECIPES, train
from mfsolver.plot import check_picture, plot_training


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "train",
        help="train a policy",
        description="Trains a policy. Run the same command again to resume.",
    )
    add = parser.add_argument
    add("method", choices=[kind for kind in RECIPES if "-" not in kind])
    add("--output", required=True, metavar="FILE", help="the checkpoint, for --checkpoint")
    add("--recipe", choices=["improved", "paper"], default="improved")
    add("--steps", type=int, metavar="N", help="updates in all; 0 writes untrained weights")
    add("--seed", type=int, metavar="N", help="(default: 0)")
    add("--batch", type=int, metavar="N", help="scenarios per update, or PPO's first minibatch")
    add("--final-batch", type=int, metavar="N", help="PPO's last minibatch")
    add("--learning-rate", type=float, metavar="X")
    add("--clusters", type=int, metavar="K", help="for the paper's MFVRP recipe (default: 5)")
    add("--rank-one", action="store_true", default=None, help="the paper's rank-1 action")
    add("--roads", metavar="GRAPHML", help="the map to train on (default: generated ones)")
    add("--weight", metavar="ATTRIBUTE", help="its edges' length (default: length)")
    add("--vehicles", type=int, metavar="N", help="for the paper's road recipes (default: 3)")
    add("--capacity", type=int, metavar="N", help="for the paper's road recipes (default: 2)")
    add("--step-length", type=float, metavar="X", help="for the paper's road recipes (default: 1)")
    add("--patience", type=int, metavar="N", help="stop after N validations without a gain")
    add("--device", choices=DEVICES, help="(default: a GPU if there is one)")
    add("--plot", metavar="FILE", help="draw the training curves as .png or .svg")
    add("--quiet", action="store_true", help="print no progress")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> Exit:
    options = {key: value for key, value in vars(arguments).items() if key not in _OWN}
    if arguments.plot:
        check_picture(arguments.plot)
    if not arguments.quiet:
        warn("Compiling takes up to a minute. Ctrl-C takes effect after that.")
    with progress_bar(arguments.quiet) as show:

        def report(checkpoint: Checkpoint, step: int) -> None:
            latest = checkpoint.history[-1]
            show(f"step {step}", step / checkpoint.settings["steps"], {"cost": latest["cost"]})
            if step == checkpoint.step + 1 and not arguments.quiet:
                figures = ", ".join(f"{name} {value:.5g}" for name, value in latest.items())
                warn(f"{checkpoint.seconds:5.0f} s on {checkpoint.device}: {figures}")

        checkpoint = train(**options, progress=report)
    if arguments.plot:
        plot_training(checkpoint.history, checkpoint.title, arguments.plot)
    costs = [entry["cost"] for entry in checkpoint.history]
    say(
        f"Trained {checkpoint.kind} for {checkpoint.step:,} steps in {checkpoint.seconds:.0f} s "
        f"on {checkpoint.device}.\nValidation cost: {costs[0]:.5g} at first, {min(costs):.5g} at "
        f"best.\nUse it with --checkpoint {arguments.output}"
    )
    return Exit.OK


_OWN = ("run", "plot", "quiet")
