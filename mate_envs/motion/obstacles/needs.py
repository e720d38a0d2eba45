"""What the robots need of the floor in one episode: places that stay free, and ways between."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import unknown
from mate_envs.base.pose import Pose
from mate_envs.motion.obstacles.routes import guessed_routes, handles_of, is_on_floor
from mate_envs.motion.planning.floor_map import CARRIER_RADIUS_M, FloorMap, disc, strip
from mate_envs.motion.planning.footprint import ROBOT_RADIUS_M, Footprint
from mate_envs.motion.planning.mapper import FloorMapper
from mate_envs.motion.planning.path import FloorPath
from mate_envs.motion.planning.planner import plan_path
from mate_envs.motion.steering import pose_of
from mate_envs.scene.props import Spot
from mate_envs.sim.route import Route, Stop
from mate_envs.sim.simulation import Simulation

#: The room that a robot gets where it stands, and around a load, a loose thing and a door.
_STANDING_M = 0.34
_AROUND_LOAD_M = 0.25
_AROUND_LOOSE_M = 0.6
_AROUND_DOOR_M = 0.2
_AROUND_FIXED_M = 0.05
#: A load is steered less exactly than a robot, so it needs more room to pass an obstacle.
_ROBOT_PASSING_M = 0.07
_LOAD_PASSING_M = 0.2
#: A robot comes this near to what it works at, and then steps up to it, with either hand.
_APPROACH_M = 0.66
_BEFORE_EDGE_M = 0.45
_STANCES = ((-0.38, -0.12), (-0.38, 0.12), (-0.7, 0.06))
_BEHIND_HANDLE_M = 0.35
#: A load without handles has this much room for robots all round.
_TEAM_M = 0.65
#: Doors and drawers are looked at in these shares of their ranges. Ways are planned at the last.
_OPENINGS = (0.15, 0.3, 0.45, 0.6, 0.72, 0.95, 0.85)
#: Another robot that stands nearer than this to an end of a leg has come to work together.
_MEETING_M = 0.9


@dataclass(frozen=True)
class Leg:
    """The part of a route between two stops.

    Attributes:
        floor: What the mover must keep clear of, besides obstacles.
        footprint: The mover's shape.
        start: The first stop.
        goal: The second.
        path: Its way if there are no obstacles.
        passing_m: The distance at which it must be able to pass an obstacle.
    """

    floor: FloorMap
    footprint: Footprint
    start: Pose
    goal: Pose
    path: FloorPath
    passing_m: float


class Needs:
    """Measures the start of one episode.

    Args:
        simulation: The task's scene without obstacles, after a reset. Its doors are left open.
        mapper: The mapper of that scene.

    Attributes:
        reserved: No obstacle may touch a shape of this map.
        legs: The legs of all routes. One that has no way even without obstacles is left out.
    """

    def __init__(self, simulation: Simulation, mapper: FloorMapper) -> None:
        task = simulation.task
        self._task = task
        self._world = simulation.world.with_state(simulation.world.arrays.take([0]))
        self._floor = mapper.read(self._world).without(*task.agents)
        self._doors = self._floor.jointed
        self._reserved: list[Array] = []
        self._reserve_starts()
        self._reserve_doors(simulation, mapper)
        open_floor = mapper.read(simulation.world).without(*task.agents)
        holders = [
            pose_of(simulation.world, handle).moved(*_STANCES[1])
            for door in self._doors
            for handle in handles_of(self._world, door)
        ]

        routes = task.routes or guessed_routes(task, self._world)
        stops = [self._stops_of(route) for route in routes]
        self.legs: list[Leg] = []
        for route, poses in zip(routes, stops, strict=True):
            standing = list(holders)
            for other, its_poses in zip(routes, stops, strict=True):
                if {route.mover, other.mover} <= set(task.agents) and other.mover != route.mover:
                    standing += its_poses
            self.legs += self._legs_of(route, poses, open_floor, standing)
        self.reserved = self._floor.only().with_shapes(np.vstack(self._reserved))

    def _reserve_stand(self, pose: Pose) -> None:
        self._reserved.append(disc(pose, _STANDING_M))

    def _reserve_starts(self) -> None:
        world = self._world
        self._reserved.append(self._floor.grown(_AROUND_FIXED_M).shapes)
        for agent in self._task.agents:
            self._reserve_stand(pose_of(world, agent))
        for prop in self._task.props:
            pose = pose_of(world, prop.name)
            handles = handles_of(world, prop.name)
            for handle in handles:
                self._reserve_work(pose_of(world, handle))
            if not is_on_floor(world, prop.name):
                continue
            if prop.name in self._floor.loose:
                around_m = _AROUND_LOAD_M if handles else _AROUND_LOOSE_M
                self._reserved.append(self._floor.only(prop.name).grown(around_m).shapes)
            elif isinstance(prop, Spot):
                ends = (pose.moved(-prop.length_m / 2), pose.moved(prop.length_m / 2))
                self._reserved.append(strip(*ends, prop.width_m))

    def _reserve_work(self, place: Pose) -> None:
        for stance in _STANCES:
            self._reserve_stand(place.moved(*stance))

    def _reserve_doors(self, simulation: Simulation, mapper: FloorMapper) -> None:
        """Open all that is fixed but has joints, and reserve what it and its holder sweep."""
        model = simulation.model
        roots = [model.body(door).id for door in self._doors]
        joints = np.isin(model.body_rootid[model.jnt_bodyid], roots) & (model.jnt_limited != 0)
        low, high = model.jnt_range[joints].T
        for share in _OPENINGS if joints.any() else ():
            simulation.data.qpos[model.jnt_qposadr[joints]] = low + share * (high - low)
            simulation.sense()
            doors = mapper.read(simulation.world).only(*self._doors)
            self._reserved.append(doors.grown(_AROUND_DOOR_M).shapes)
            for door in self._doors:
                for handle in handles_of(self._world, door):
                    self._reserve_stand(pose_of(simulation.world, handle).moved(*_STANCES[1]))

    def _pose_of(self, stop: Stop) -> Pose:
        if isinstance(stop, Pose):
            return stop
        if isinstance(stop, str):
            return pose_of(self._world, stop)
        frame, offset = stop
        return pose_of(self._world, frame).moved(*offset)

    def _stops_of(self, route: Route) -> list[Pose]:
        """Where the mover stands, from its start on."""
        movers = [*self._task.agents, *self._floor.loose]
        if route.mover not in movers:
            raise unknown("robot or loose prop in routes", route.mover, movers)
        poses = [self._pose_of(stop) for stop in route.stops]
        if route.mover in self._task.agents:
            poses = [self._stand_for(pose) for pose in poses]
        return [pose_of(self._world, route.mover), *poses]

    def _stand_for(self, stop: Pose) -> Pose:
        """The stop itself if a robot can stand there, or else the place in front of it."""
        distances = self._floor.distances(np.array(stop[:2]))
        if distances.min(initial=np.inf) < ROBOT_RADIUS_M:
            furniture = self._floor.only(self._floor.owners[distances.argmin()])
            self._reserve_work(stop)
            for name in self._task.starts:
                x, y, _ = self._world.position(name)[0]
                if furniture.distances(np.array([x, y])).min() < 0:
                    self._reserve_work(Pose(x, y, stop.yaw))
            edge_m, _ = furniture.bounds(stop)[0]
            stop = stop.moved(min(-_APPROACH_M, edge_m - _BEFORE_EDGE_M))
        self._reserve_stand(stop)
        return stop

    def _team_footprint(self, load: str, frame: Pose, rolls: bool) -> Footprint:
        discs = self._floor.footprint(frame, load).discs
        handles = [pose_of(self._world, handle) for handle in handles_of(self._world, load)]
        if not handles:
            return Footprint(np.add(discs, (0, 0, _TEAM_M)), rolls)
        stands = [frame.error_to(handle.moved(-_BEHIND_HANDLE_M))[:2] for handle in handles]
        carriers = [(*stand, CARRIER_RADIUS_M) for stand in stands]
        return Footprint(np.vstack([discs, carriers]), rolls)

    def _legs_of(
        self, route: Route, poses: list[Pose], open_floor: FloorMap, standing: list[Pose]
    ) -> Iterator[Leg]:
        if route.lane_m:
            self._reserved += [strip(start, goal, route.lane_m) for start, goal in pairwise(poses)]
        footprint = Footprint.disc()
        passing_m = _ROBOT_PASSING_M
        doorless = self._floor.without(*self._doors)
        if route.mover in self._floor.loose:
            axle = f"{route.mover}/axle"
            rolls = axle in self._world.index.frames
            frame = pose_of(self._world, axle if rolls else route.mover)
            footprint = self._team_footprint(route.mover, frame, rolls)
            passing_m = _LOAD_PASSING_M
            poses = [pose.moved(*poses[0].error_to(frame)) for pose in poses]
            for centres in footprint.centres(np.array(poses)):
                for (x, y), radius_m in zip(centres, footprint.discs[:, 2], strict=True):
                    self._reserved.append(disc(Pose(x, y, 0), radius_m + _AROUND_LOAD_M))
            open_floor = open_floor.without(route.mover)
            doorless = doorless.without(route.mover)

        for start, goal in pairwise(poses):
            robots = [
                disc(pose, ROBOT_RADIUS_M)
                for pose in standing
                if min(math.dist(pose[:2], end[:2]) for end in (start, goal)) > _MEETING_M
            ]
            # The order of events is not known, so plan for the worst case that has a way.
            for floor in (open_floor.with_shapes(*robots), doorless):
                if path := plan_path(floor, footprint, start, goal):
                    yield Leg(floor, footprint, start, goal, path, passing_m)
                    break
