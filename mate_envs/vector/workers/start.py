"""Decides how many workers a vector environment gets, and builds a shard in each."""

import ctypes
import itertools
import multiprocessing
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import loky
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.drivers.group import Drivers
from mate_envs.drivers.names import is_built_in_driver
from mate_envs.envs.config import EnvConfig
from mate_envs.tasks.registry import TASKS_VARIABLE, Entry, find_task, register_copy
from mate_envs.vector.shard import Shard, ShardOptions
from mate_envs.vector.sharded import Sharded
from mate_envs.vector.workers.objects import InWorkers
from mate_envs.vector.workers.pool import WorkerPool

#: Fewer environments do not repay the workers' start and memory.
_FEWEST_ENVS = 16
_FEWEST_ENVS_PER_WORKER = 4
#: Without these, BLAS, PyTorch and software OpenGL would each start a thread per core per worker.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LP_NUM_THREADS")
#: Each scene reserves about 20 MB and uses little of it. Left alone, glibc takes new scenes from
#: its heap, where the pages that earlier ones have used stay in memory.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(8 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20)}


class Workers(NamedTuple):
    """Running workers, their shards, and the records that they share with the caller."""

    pool: WorkerPool
    shards: Sharded[Shard]
    records: Array


def default_workers(task: str, num_envs: int, partner: Drivers) -> int:
    """Choose a number of worker processes.

    Only MATE's own code goes to workers unasked. A user's task or partner may read what the caller
    changes, such as a curriculum or a policy, and a checkpoint would load in each worker.

    Args:
        task: The task's name.
        num_envs: The number of environments.
        partner: The option of that name.

    Returns:
        The number, or 0 for the calling process.
    """
    partners = partner.values() if isinstance(partner, Mapping) else [partner]
    is_built_in = find_task(task).task_sha256 is None and all(map(is_built_in_driver, partners))
    if num_envs < _FEWEST_ENVS or not is_built_in or _why_none_can_start():
        return 0
    cores = loky.cpu_count()  # unlike the affinity, it follows a container's quota
    workers = min(cores, num_envs // _FEWEST_ENVS_PER_WORKER)
    return workers if workers > 1 else 0


def _why_none_can_start() -> str:
    """Why this process cannot start workers, or an empty string."""
    process = multiprocessing.current_process()
    if process.daemon:
        return "This is a daemon process, such as another library's worker"
    if getattr(process, "_inheriting", False):
        return "This process is another library's worker, and is still importing your script"
    try:
        Path.cwd()
    except FileNotFoundError:
        return "The working folder has been deleted"
    return ""


def start_workers(
    config: EnvConfig, options: ShardOptions, record: np.dtype, num_envs: int, count: int
) -> Workers:
    """Start worker processes, and share the environments evenly among them.

    Args:
        config: The task and its options.
        options: The vector environment's own options.
        record: The layout of one environment's record.
        num_envs: The number of environments.
        count: The number of workers.

    Returns:
        The workers, once each has built its shard.
    """
    if reason := _why_none_can_start():
        raise InputError(f"{reason}, so no worker can start. Give make_vec num_workers=0.")
    bounds = [num_envs * worker // count for worker in range(count + 1)]
    ranges = [range(start, stop) for start, stop in itertools.pairwise(bounds)]
    defaults = dict.fromkeys(_THREAD_VARIABLES, str(options.threads)) | _ALLOCATOR
    variables = {name: os.environ.get(name, value) for name, value in defaults.items()}
    variables[TASKS_VARIABLE] = ""  # it may name the running script, and the task is sent anyway

    pool = WorkerPool(ranges, num_envs * record.itemsize, variables)
    build = partial(_build_shard, config.entry.portable(), config.options, options, record)
    try:
        shards = InWorkers[ctypes.Array](pool).derive(build, range(num_envs))
    except BaseException:  # a notebook keeps the traceback, and with it the pool
        pool.close()
        raise
    return Workers(pool, shards, np.frombuffer(pool.memory, record))


def _build_shard(
    entry: Entry,
    env_options: Mapping[str, object],
    options: ShardOptions,
    record: np.dtype,
    memory: ctypes.Array,
    envs: range,
) -> Shard:
    register_copy(entry)
    records = np.frombuffer(memory, record)[envs.start : envs.stop]
    return Shard(EnvConfig(entry.id, env_options), options, records)
