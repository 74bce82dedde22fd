"""Named recipes, and the records that they write."""

from dualkit.experiments.catalogue import EXPERIMENTS, reproduce
from dualkit.experiments.records import Record, Run, load_record

__all__ = ["EXPERIMENTS", "Record", "Run", "load_record", "reproduce"]
