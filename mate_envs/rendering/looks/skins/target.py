"""What a skin is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import mujoco

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.material import Material, Texture
from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.skins.finishes import Finishes
from mate_envs.rendering.looks.surfaces.colours import in_one_hue
from mate_envs.scene.props import Prop
from mate_envs.scene.shapes import INVISIBLE_GROUP
from mate_envs.sim.colour_words import props_that_keep_colour


@dataclass(frozen=True)
class SkinTarget:
    """One prop that gets a skin.

    A skin measures the body's geoms, models a thing of the same size, and calls `show`.

    Attributes:
        editor: The scene.
        look: The episode's look.
        prop: The prop as the task declares it, before randomisation scales it.
        body: The prop's body in the scene.
        sampler: Random numbers for this prop alone.
        finishes: The materials that it shares with the other props.
    """

    editor: SceneEditor
    look: Look
    prop: Prop
    body: mujoco.MjsBody
    sampler: Sampler
    finishes: Finishes

    @property
    def keeps_colour(self) -> bool:
        """Whether the prop must keep the main colour that it has in the scene."""
        return self.prop.name in props_that_keep_colour(self.look.task)

    def colour(self, own: Rgb, sampled: Rgb) -> Rgb:
        """Returns the prop's `own` colour if it must keep that, and otherwise the `sampled` one."""
        return own if self.keeps_colour else sampled

    def material(self, own: Rgb, sampled: Material) -> Material:
        """Returns paint of the prop's `own` colour if it must keep that, or the `sampled` one."""
        return Material(own, roughness=0.5) if self.keeps_colour else sampled

    def label(self, colour: Rgb) -> Material:
        """Returns a label in that `colour`. It has no second hue if the prop must keep that."""
        label = surfaces.label(self.sampler, colour)
        if not self.keeps_colour or label.texture is None:
            return label
        return replace(label, texture=Texture(in_one_hue(label.texture.pixels, colour)))

    def show(self, thing: Builder, body: mujoco.MjsBody | None = None) -> None:
        """Show a thing in place of a body's own geoms. The bodies below it are left as they are.

        Args:
            thing: The thing, in the body's frame.
            body: The prop's body, by default, or one below it.
        """
        body = self.body if body is None else body
        for geom in body.geoms:
            geom.group = INVISIBLE_GROUP
        self.editor.add(body, thing)


#: Shows one prop in a real shape and material.
Skin = Callable[[SkinTarget], None]
