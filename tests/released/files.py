"""The files of each release, which every later one must open. See ``write.sh`` beside them."""

from pathlib import Path

V0_1_0 = Path(__file__).parent / "0.1.0"
