"""The credit table and the synthetic tables of the two papers."""

from interpretabnet.datasets.credit import load_credit
from interpretabnet.datasets.synthetic import make_synthetic

__all__ = ["load_credit", "make_synthetic"]
