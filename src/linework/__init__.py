"""Straight lines and contour primitives: arrays in, arrays out."""
from linework.harmony.mixture import *
from linework.lines.detect import *
from linework import measure
from linework.lines.drawn import measure_profiles
from linework.lines.points import *
from linework.lines.result import *
from linework.lines.settings import LineSettings
from linework.lines.text import *
from linework.primitives import *
