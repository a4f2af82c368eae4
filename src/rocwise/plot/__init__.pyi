from .calibration_curve import calibration as calibration
from .confusion_grid import confusion_matrix as confusion_matrix
from .decision_curve import net_benefit as net_benefit
