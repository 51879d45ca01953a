"""The real and synthetic tables of the two papers and of our benchmarks."""

from interpretabnet.datasets.credit import load_credit
from interpretabnet.datasets.policies import make_policies
from interpretabnet.datasets.public import load_table
from interpretabnet.datasets.synthetic import make_synthetic

__all__ = ["load_credit", "load_table", "make_policies", "make_synthetic"]
