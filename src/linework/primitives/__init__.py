"""Contours -> windows -> the Bayesian program -> votes -> forms."""

from linework.primitives.classes import CLASS_NAMES
from linework.primitives.default import default_model, synthetic_model
from linework.primitives.find import choose_contours, find_primitives
from linework.primitives.program import PrimitiveModel
from linework.primitives.result import Primitives
from linework.primitives.settings import PrimitiveSettings

__all__ = [
    "CLASS_NAMES",
    "PrimitiveModel",
    "PrimitiveSettings",
    "Primitives",
    "choose_contours",
    "default_model",
    "find_primitives",
    "synthetic_model",
]
