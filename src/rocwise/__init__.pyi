from . import distributed as distributed
from . import plot as plot
from . import sdt as sdt
from .core.errors import InputError as InputError
from .core.errors import RocwiseWarning as RocwiseWarning
from .core.results import Comparison as Comparison
from .core.results import Estimate as Estimate
from .tables.examples import example as example
