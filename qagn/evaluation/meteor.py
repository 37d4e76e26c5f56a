"""METEOR, which pycocoevalcap computes in a Java program."""

import contextlib
import subprocess

from qagn.errors import MissingExtraError, import_extra

_START_SECONDS = 10


def meteor_score(gold: dict[int, list[str]], given: dict[int, list[str]]) -> float:
    """Raises MissingExtraError where Java is absent or fails, as the stub that macOS ships does."""
    _require_java()

    class Scorer(import_extra("pycocoevalcap.meteor.meteor", "metrics").Meteor):  # type: ignore[misc]
        def __del__(self) -> None:
            """pycocoevalcap's waits for a lock that is never released once Java has failed."""

    scorer = Scorer()
    try:
        return float(scorer.compute_score(gold, given)[0])
    except (OSError, ValueError):
        raise MissingExtraError("METEOR needs a working Java, and `java` stopped before it gave a score") from None
    finally:
        scorer.meteor_p.kill()
        with contextlib.suppress(OSError), scorer.meteor_p:  # closes its pipes, and waits for it
            pass


def _require_java() -> None:
    quiet = subprocess.DEVNULL
    try:
        subprocess.run(
            ["java", "-version"], stdin=quiet, stdout=quiet, stderr=quiet, timeout=_START_SECONDS, check=True
        )
    except FileNotFoundError:
        raise MissingExtraError("METEOR needs Java") from None
    except (OSError, subprocess.SubprocessError):
        raise MissingExtraError("METEOR needs a working Java, and `java -version` fails") from None
