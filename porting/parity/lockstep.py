"""Advance several forward passes together, so that no activation outlives its comparison.

The leader publishes values by key. Each follower runs in a thread of its own, only as a way to
pause in the middle of a forward pass: one thread runs at a time.
"""

from collections.abc import Callable, Hashable, Sequence
from queue import SimpleQueue
from threading import Thread
from typing import Any

Ask = Callable[[Hashable], Any]
Publish = Callable[[Hashable, Any], None]
_DONE = object()


class _Follower:
    def __init__(self, work: Callable[[Ask], None]) -> None:
        self.held: dict[Hashable, Any] = {}  # published, and not yet asked for
        self.error: BaseException | None = None
        self._answers: SimpleQueue[Any] = SimpleQueue()
        self._questions: SimpleQueue[Any] = SimpleQueue()
        Thread(target=self._run, args=[work], daemon=True).start()
        self.wants = self._questions.get()

    def _run(self, work: Callable[[Ask], None]) -> None:
        try:
            work(self._ask)
        except BaseException as error:
            self.error = error
        self._questions.put(_DONE)

    def _ask(self, key: Hashable) -> Any:
        self._questions.put(key)
        return self._answers.get()

    def answer(self) -> None:
        self._answers.put(self.held.pop(self.wants, None))
        self.wants = self._questions.get()


def lockstep(lead: Callable[[Publish], None], followers: Sequence[Callable[[Ask], None]]) -> None:
    """Followers resume in order. One that asks for a key that never comes gets None at the end."""
    running = [_Follower(work) for work in followers]

    def publish(key: Hashable, value: Any) -> None:
        for follower in running:
            if follower.wants is not _DONE:
                follower.held[key] = value
            while follower.wants in follower.held:
                follower.answer()

    try:
        lead(publish)
    except Exception:
        _drain(running)
        raise
    _drain(running)
    for follower in running:
        if follower.error:
            raise follower.error


def _drain(running: list[_Follower]) -> None:
    for follower in running:
        while follower.wants is not _DONE:
            follower.answer()
