"""The advisory judge: the suite's `judge`, and its section of the report."""

from dockline.model.base import Authored, Record
from dockline.model.model_config import ModelConfig


class JudgeConfig(Authored):
    model: ModelConfig


class Opinions(Record):
    model: str
