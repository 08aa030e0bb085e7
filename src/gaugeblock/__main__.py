import sys

from gaugeblock.cli import program

sys.exit(program())
