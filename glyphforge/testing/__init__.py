"""For plugin authors' tests: contract checks, and passes on which to try a loss."""

from glyphforge.testing.contracts import check_component
from glyphforge.testing.workbench import Workbench

__all__ = ["Workbench", "check_component"]
