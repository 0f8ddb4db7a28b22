"""The papers' measures of a front end. docs/evidence.md puts their results beside the papers'."""

from .compare import compare_rules
from .corpus import Corpus
from .dictionaries import Dictionaries, Estimate
from .fit import fit_curve
from .information import bottleneck, capacity, information_rate
from .masking import study_masking
from .phones import study_phones
from .simulations import modulated_noise, radiating_tube, simulate
from .structure import structure_distance, structure_of, study_structure

__all__ = [
    "Corpus",
    "Dictionaries",
    "Estimate",
    "bottleneck",
    "capacity",
    "compare_rules",
    "fit_curve",
    "information_rate",
    "modulated_noise",
    "radiating_tube",
    "simulate",
    "structure_distance",
    "structure_of",
    "study_masking",
    "study_phones",
    "study_structure",
]
