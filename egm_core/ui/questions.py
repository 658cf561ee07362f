"""Questions about a user's files, shown with their choices."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st

from egm_core.errors import Question
from egm_core.jobs.job import Job
from egm_core.ui import held, state
from egm_core.ui.text import plain


@dataclass
class _Asked:
    since: float = field(default_factory=time.time)
    questions: dict[str, Question] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)


@contextmanager
def asking(topic: str, about: object, job: Job | None = None) -> Iterator[dict[str, str]]:
    """Show the questions asked so far, and yield their answers.

        with questions.asking("screens", paths, jobs.latest(workspace, "screens")) as answers:
            preview = read_screens(paths, answers=answers)

    A `Question` raised in the block ends it and is shown, as is the one that stopped `job`. Answers hold only for
    what they are `about`, such as the paths of the uploads, and are forgotten when that changes.
    """
    asked = state.keep(f"asked-{topic}", _Asked, repr(about))
    if job and job.question and job.started >= asked.since:
        asked.questions[job.question.key] = job.question
    place = st.container()
    with place:
        for question in asked.questions.values():
            _show(topic, asked, question)
    try:
        yield dict(asked.answers)
    except Question as question:
        if not question.choices or question.key in asked.answers:
            raise
        if question.key not in asked.questions:
            with place:
                _show(topic, asked, question)
        asked.questions[question.key] = question


def is_shown(job: Job) -> bool:
    """Whether `asking` has taken up the question that stopped this job."""
    _, asked = state.here().kept.get(f"asked-{job.topic}", (None, None))
    return bool(asked and job.question and job.question.key in asked.questions)


def choose(question: Question, name: str) -> str | None:
    """Show one question. Returns the choice."""
    choices = {choice: plain(label) for choice, label in question.choices.items()}
    return held.maybe(
        f":material/help: {plain(question.text)}", f"answer-{name}-{question.key}", choices, kind="radio",
        on=st.container(border=True), link=False,
    )  # fmt: skip


def _show(topic: str, asked: _Asked, question: Question) -> None:
    if (chosen := choose(question, f"{topic}-{asked.since}")) is not None:
        asked.answers[question.key] = chosen
