"""Bottle Relay with one change each, as a user's own task would make it in the plain room."""

from dataclasses import dataclass, replace

import mujoco

import mate_envs
from mate_envs.authoring import Bottle, Table
from mate_envs.scene.shapes import LOOKS_ONLY, STEEL, WHITE, box, capsule, cylinder
from mate_envs.suite.bottle_relay import bottle_relay
from mate_envs.suite.experts.bottle_relay import SCRIPTS

RED = (0.8, 0.1, 0.1)
STRIPES = 18


@dataclass(frozen=True)
class ClutteredTable(Table):
    """It has a mug, a book and a can, just beside where the marks may lie."""

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        super().build(body, spec)
        cylinder(body, 0.08, (0.05, 0.29, 0), (0.05, 0.29, 0.095), WHITE, **LOOKS_ONLY)
        capsule(body, 0.015, (0.05, 0.345, 0.025), (0.05, 0.345, 0.07), WHITE, **LOOKS_ONLY)
        box(body, (0.21, 0.14, 0.03), (0.03, -0.32, 0.015), (0.12, 0.2, 0.5), **LOOKS_ONLY)
        cylinder(body, 0.066, (-0.09, 0.27, 0), (-0.09, 0.27, 0.12), RED, **LOOKS_ONLY)
        cylinder(body, 0.056, (-0.09, 0.27, 0.12), (-0.09, 0.27, 0.123), STEEL, **LOOKS_ONLY)


@dataclass(frozen=True)
class StripedTable(Table):
    """It has a red and white cloth, which is thinner than the marks' tape."""

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        super().build(body, spec)
        width_m = self.width_m / STRIPES
        for stripe in range(STRIPES):
            y = (stripe + 0.5) * width_m - self.width_m / 2
            size = (self.depth_m + 0.004, width_m, 0.1)
            box(body, size, (0, y, 0.0005 - 0.05), RED if stripe % 2 else WHITE, **LOOKS_ONLY)


def changed(kind, change):
    """Returns Bottle Relay, with `change` applied to each prop of that `kind`."""
    task = bottle_relay()
    props = [change(prop) if isinstance(prop, kind) else prop for prop in task.props]
    return replace(task, props=props)


def clear_bottle():
    return changed(Bottle, lambda bottle: replace(bottle, colour=(0.8, 0.9, 0.95, 0.3)))


def clutter():
    return changed(Table, lambda table: ClutteredTable(table.name, table.pose))


def tablecloth():
    return changed(Table, lambda table: StripedTable(table.name, table.pose))


def dark_tables():
    return changed(Table, lambda table: replace(table, colour=(0.1, 0.08, 0.07)))


mate_envs.register_task("changed/ClearBottle-v0", clear_bottle, SCRIPTS)
mate_envs.register_task("changed/Clutter-v0", clutter, SCRIPTS)
mate_envs.register_task("changed/Tablecloth-v0", tablecloth, SCRIPTS)
mate_envs.register_task("changed/DarkTables-v0", dark_tables, SCRIPTS)
