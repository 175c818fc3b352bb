"""How large an RDDL problem may be."""

from pacmdp.reference.errors import LimitError

MAX_CHARACTERS = 2_000_000
MAX_NESTING = 100
MAX_STATE_FLUENTS = 20_000
MAX_ACTION_FLUENTS = 50_000
MAX_JOINT_ACTIONS = 50_000
MAX_TERMINAL_CASES = 10_000
MAX_DRAWN_NUMBERS = 10_000
MAX_WALKED_PAIRS = 20_000
MAX_WALKED_TRANSITIONS = 1_000_000
MAX_GROUND_SIZE = 10_000_000
MAX_FOLDING_STEPS = 10_000_000
MAX_NUMBER_BITS = 100_000


class Work:
    """A count of folding steps, so that a job which is too large is refused and does not hang."""

    def __init__(self, job: str, fix: str) -> None:
        self._job, self._fix = job, fix
        self._left = MAX_FOLDING_STEPS

    def spend(self, steps: int) -> None:
        """Count `steps` that are about to be taken."""
        self._left -= steps
        if self._left < 0:
            raise LimitError("", f"{self._job} takes more than {MAX_FOLDING_STEPS:,} steps", self._fix)
