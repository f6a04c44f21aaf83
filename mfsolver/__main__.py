import sys

from mfsolver.cli import launch

if __name__ == "__main__":
    sys.exit(launch())
