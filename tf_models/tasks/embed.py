"""A bare encoder's features."""

from tf_models.tasks.task import Task


class Embed(Task, name="embed"):
    gives_frames = True

    @property
    def has_answer(self) -> bool:
        return False
