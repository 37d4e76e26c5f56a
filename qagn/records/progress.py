"""How a long job tells its caller what is going on. The library itself prints nothing."""

from qagn.records.record import Refusal


class Progress:
    """Ignores everything. The commands pass one that writes to the terminal."""

    def advance(self, done: int, total: int | None = None) -> None:
        """`done` counts from the start of the job, resumed work included."""

    def note(self, message: str) -> None:
        """Something that the user should know, such as that a job starts afresh."""

    def refused(self, refusal: Refusal) -> None:
        """A record that the job goes on without."""
