from .finder import Finder as Finder
from .finder import Found as Found
from .lines import line_run as line_run
from .primitives import primitive_run as primitive_run
from .run import Progress as Progress
from .run import Run as Run
