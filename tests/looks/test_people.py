"""The people of looks."""

import numpy as np
import pytest

import mate_envs
from mate_envs.base.errors import InputError
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.option import LookConfig
from mate_envs.rendering.looks.people.appearance import sample_appearance
from mate_envs.rendering.looks.people.body import model_person
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.rendering.visual_model import VisualModel
from tests.looks.helpers import posed


def test_sampled_people_vary_and_every_face_points_outwards():
    people = [sample_appearance(Sampler(np.random.default_rng(seed))) for seed in range(24)]
    skin_reds = [person.skin.colour[0] for person in people]
    assert min(skin_reds) < 0.4
    assert max(skin_reds) > 0.9
    for field in ("haircut", "has_beard", "has_long_sleeves", "wears_shorts", "girth"):
        assert len({getattr(person, field) for person in people}) > 1
    for person in people[:8]:
        for link, thing in model_person(person).items():
            for mesh in (mesh for meshes in thing.parts.values() for mesh in meshes):
                first, second, third = mesh.vertices[mesh.faces].swapaxes(0, 1)
                areas = np.cross(second - first, third - first)
                assert np.vecdot(areas, mesh.normals[mesh.faces].mean(axis=1)).sum() > 0, link
                assert np.allclose(np.linalg.norm(mesh.normals, axis=1), 1), link


def test_a_modelled_person_stands_where_the_plain_one_does(env):
    masks = []
    for look in ("plain", "random"):
        renderer = posed(env, look)
        renderer.set_partner_look("robot_0", "person")
        labels = renderer.segmentation("scene", (360, 480))
        masks.append(labels == renderer.segmentation_names.index("robot_1"))
        renderer.close()
    plain, modelled = masks
    assert 0.7 < (plain & modelled).sum() / (plain | modelled).sum() < 1


def test_people_are_modelled_only_for_those_who_show_them(env):
    assert not env.render_options.people
    assert mate_envs.parallel_env("BottleRelay-v0", partner_look="person").render_options.people
    look = Look(LookConfig("lab"), env.task, 0)
    model = VisualModel(env.simulation.source, look=look, people=False)
    assert model.model.ngeom < VisualModel(env.simulation.source, look=look).model.ngeom
    with pytest.raises(InputError, match="no people"):
        model.set_partner_look("robot_0", "person")
