"""What a skin is given."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import mujoco

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.scene.props import Prop

#: A colour word, unless it describes a mark.
_COLOUR_OF_A_PROP = re.compile(
    r"\b(red|orange|yellow|green|blue|purple|violet|pink|brown|black|white|gr[ae]y|silver|golden"
    r"|gold|cyan|teal|turquoise|magenta|beige)\b(?! (spot|mat|lane|mark|tape)s?\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SkinTarget:
    """One prop that gets a skin.

    A skin measures the body's geoms, calls `editor.hide`, and adds its own with `editor.add`.

    Attributes:
        editor: The scene.
        look: The episode's look.
        prop: The prop as the task declares it, before randomisation scales it.
        body: The prop's body in the scene.
        sampler: Random numbers for this prop alone.
    """

    editor: SceneEditor
    look: Look
    prop: Prop
    body: mujoco.MjsBody
    sampler: Sampler

    @property
    def keeps_colour(self) -> bool:
        """Whether the prop must keep the main colour that it has in the scene.

        If an instruction names one prop by its colour, all props keep theirs. Otherwise, another
        prop could be given the named colour.
        """
        return any(_COLOUR_OF_A_PROP.search(role.instruction) for role in self.look.task.roles)

    def colour(self, own: Rgb, sampled: Rgb) -> Rgb:
        """Returns the prop's `own` colour if it must keep that, and otherwise the `sampled` one."""
        return own if self.keeps_colour else sampled


#: Shows one prop in a real shape and material.
Skin = Callable[[SkinTarget], None]
