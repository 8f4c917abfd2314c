from .folder import Batch as Batch
from .folder import OtherResultsError as OtherResultsError
from .folder import Report as Report
from .folder import Tick as Tick
from .output import Output as Output
from .recipe import Filter as Filter
from .recipe import Recipe as Recipe
