from .calibration_curve import calibration as calibration
from .confusion_grid import confusion_matrix as confusion_matrix
from .decision_curve import net_benefit as net_benefit
from .evidence import distributions as distributions
from .participant_dots import participants as participants
from .rating_curves import rating_roc as rating_roc
from .sensitivity_curves import isosensitivity as isosensitivity
from .z_space import zroc as zroc
