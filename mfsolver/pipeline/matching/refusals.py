"""When a plan with names that the instance lacks is refused."""

from mfsolver.io.plans.stated import Fault
from mfsolver.model.arrays import Ints

BELONG_TOGETHER = "Check that the two files belong together"


def require_found(found: Ints, fault: Fault, complaint: str, lenient: bool) -> None:
    """Refuses the first name that is not found, which -1 stands for.

    If ``lenient``, one name that is found will do. With none, it is another instance's plan.
    """
    is_found = found >= 0
    if is_found.all() or (lenient and is_found.any()):
        return
    raise fault(int(is_found.argmin()), f"{complaint}. {BELONG_TOGETHER}")
