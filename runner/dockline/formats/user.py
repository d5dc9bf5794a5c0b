"""A simulated user: a case's `user`, who answers the agent, and the suite's, which names a model to play one."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from dockline.formats.base import ConfigModel, Name, OneOrMore, Positive, Regex, Text
from dockline.formats.model_config import ModelConfig
from dockline.text.patterns import BLIND_BOUNDARY, as_typed, has_blind_boundary, matches

# A model may never stop, while replies run out.
DEFAULT_MODEL_TURNS = 12


def _can_match(regex: str) -> str:
    if has_blind_boundary(regex):
        raise ValueError(BLIND_BOUNDARY)
    return regex


class UserReply(ConfigModel):
    when: Annotated[Regex, AfterValidator(_can_match)] = Field(description="Must match the agent's last reply.")
    say: Text
    required: bool = Field(False, description="The case fails if the user never gets to say it.")

    def answers(self, text: str) -> bool:
        """Whether `when` matches, also without Markdown's emphasis and with plain apostrophes."""
        return matches(self.when, text) or matches(self.when, as_typed(text))


class CaseUser(ConfigModel):
    replies: OneOrMore[UserReply] = Field(default_factory=list, description="The first unused one that fits is said.")
    goal: Name | None = Field(None, description="What the user wants. A model then answers where no reply fits.")
    facts: dict[str, Any] | list[Any] | Name | None = Field(None, description="What the user knows, to tell if asked.")
    max_turns: Positive | None = Field(None, description="The most turns of the case, with its prompt.")

    @model_validator(mode="after")
    def _has_something_to_say(self) -> Self:
        if self.facts is not None and self.goal is None:
            raise ValueError('"facts" are for a model that plays the user, which needs a "goal"')
        if not self.replies and self.goal is None:
            raise ValueError('needs "replies" or a "goal"')
        return self

    def has_turns_left(self, taken: int) -> bool:
        most = self.max_turns or (DEFAULT_MODEL_TURNS if self.goal else None)
        return most is None or taken < most


class UserConfig(ConfigModel):
    model: ModelConfig = Field(description="Plays the user of each case that has a `user.goal`.")
    timeout: Annotated[float, Field(gt=0, le=86_400)] = Field(120, description="Seconds for one request.")
