"""The options that `mate train` has beyond `lerobot-train`.

A recipe gives them and the plug-in carries them out. They lie outside the plug-in, so that a
recipe can be read without LeRobot.
"""

from dataclasses import dataclass, field

from mate_envs.base.errors import InputError
from mate_envs.base.options import flag, number


@dataclass(frozen=True)
class Extras:
    """The table `[mate]` of a recipe.

    Attributes:
        eais: Whether training windows are sampled by their EAIS weights.
        eais_interaction: Whether those weights include the interaction factor, or only progress.
        relative_actions: Words. An action entry with one of them in its name is predicted
            relative to the state at the start of the chunk.
        least_spread: The smallest standard deviation that an entry is normalised by.
        in_memory: Whether the dataset is decoded once and held in memory.
        backbone: A model on the Hub, or a safetensors file, with weights for the policy's ResNet.
        float16: With `--task`: whether the finished policy stores its weights in 16 bits. That
            halves its file. It still computes in 32 bits.
    """

    eais: bool = False
    eais_interaction: bool = True
    relative_actions: list[str] = field(default_factory=list)
    least_spread: float = 0.02
    in_memory: bool = False
    backbone: str = ""
    float16: bool = False

    def __post_init__(self) -> None:
        flag("mate.eais", self.eais)
        flag("mate.eais_interaction", self.eais_interaction)
        flag("mate.in_memory", self.in_memory)
        flag("mate.float16", self.float16)
        number("mate.least_spread", self.least_spread, 0, 1e6)
        words = self.relative_actions
        if not isinstance(words, list) or not all(isinstance(word, str) and word for word in words):
            raise InputError(
                f'mate.relative_actions must be a list of words, such as ["elbow"], not {words!r}.'
            )
        if not isinstance(self.backbone, str):
            raise InputError(f"mate.backbone must be text, not {self.backbone!r}.")
