"""Straight lines and contour primitives: arrays in, arrays out."""

from linework import measure
from linework.forms.find import find_forms, find_rectangles
from linework.forms.form import RECTANGLE, Form
from linework.forms.result import Forms
from linework.harmony.mixture import Mixture, fit_mixture
from linework.lines.detect import choose_settings, detect_lines
from linework.lines.drawn import measure_profiles
from linework.lines.result import Lines
from linework.lines.settings import LineSettings
from linework.motion.filaments.kinematics import Motion, measure_motion
from linework.motion.filaments.track import link_lines, track_lines
from linework.motion.kymographs.make import make_kymograph
from linework.motion.kymographs.trace import KymographSettings, trace_kymograph
from linework.motion.runs import Runs, find_runs
from linework.paths import Paths
from linework.points.fit import fit_lines
from linework.primitives.classes import CLASS_NAMES
from linework.primitives.default import default_model, synthetic_model
from linework.primitives.find import choose_contours, find_primitives
from linework.primitives.program import PrimitiveModel
from linework.primitives.result import Primitives
from linework.primitives.settings import PrimitiveSettings
from linework.primitives.train import train_primitives
from linework.text.rows import TextRows, TextSettings, find_text_rows
from linework.tracing.trace import trace_line

__all__ = [
    "CLASS_NAMES",
    "RECTANGLE",
    "Form",
    "Forms",
    "KymographSettings",
    "LineSettings",
    "Lines",
    "Mixture",
    "Motion",
    "Paths",
    "PrimitiveModel",
    "PrimitiveSettings",
    "Primitives",
    "Runs",
    "TextRows",
    "TextSettings",
    "choose_contours",
    "choose_settings",
    "default_model",
    "detect_lines",
    "find_forms",
    "find_primitives",
    "find_rectangles",
    "find_runs",
    "find_text_rows",
    "fit_lines",
    "fit_mixture",
    "link_lines",
    "make_kymograph",
    "measure",
    "measure_motion",
    "measure_profiles",
    "synthetic_model",
    "trace_kymograph",
    "trace_line",
    "track_lines",
    "train_primitives",
]
