"""Contours -> windows -> the Bayesian program -> votes -> forms."""

from linework.primitives.classes import CLASS_NAMES
from linework.primitives.default import default_model, synthetic_model
from linework.primitives.find import choose_contours, find_primitives
from linework.primitives.form import RECTANGLE, Form
from linework.primitives.hierarchy import Forms, find_forms
from linework.primitives.program import PrimitiveModel
from linework.primitives.result import Primitives
from linework.primitives.settings import PrimitiveSettings
from linework.primitives.train import train_primitives

__all__ = [
    "CLASS_NAMES",
    "RECTANGLE",
    "Form",
    "Forms",
    "PrimitiveModel",
    "PrimitiveSettings",
    "Primitives",
    "choose_contours",
    "default_model",
    "find_forms",
    "find_primitives",
    "synthetic_model",
    "train_primitives",
]
