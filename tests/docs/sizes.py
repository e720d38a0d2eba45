"""How each documented command is cut to a small size, or why it is not run.

The first pattern that matches counts.
"""

import os
from dataclasses import dataclass

NOT_RUN = {
    r"python3 -m venv |(\w+=\S+ )?pip |git clone |make install$": "installs from the internet",
    r"sudo |(mkdir|ln -s) .*~/cyclonedds": "needs root, or links what root has installed",
    r"bash ~/teleimager/|teleimager-server ": "runs on the robot's computer, with its camera",
    r"hf |minari upload": "needs a login at the Hub",
    r"ssh ": "needs another computer",
    r"adb |mate teleop join (?!.*--scripted)": "needs a headset",
    r"pytest|make (install|test|test-fast|wheel-test|lint)$": "is the test command itself",
    r"make format$": "edits the source",
    r"make docs$": "is run by tests/docs/test_site.py",
    r"mate demo$": "has one size only, which tests/cli/test_commands.py runs",
    r"python examples/ppo_(one_robot|all_robots).py$": "is run by tests/test_examples.py",
    r"python examples/ray_torchrl.py ": "is run by tests/test_examples.py, with a cluster",
    r"(python|torchrun .*) examples/(openpi|groot|openvla_oft)/|python -m gr00t\.": (
        "needs that project's environment, and a GPU"
    ),
    r"mate (train|eval) .*smolvla-cpu": "downloads a pretrained backbone",
    r"mate eval .*://": "needs that project's server",
    r"python benchmarks/vla/check.py ": "needs the environments of other projects",
    r"python -m benchmarks\.speed dataset": "needs the repository's history, which CI may lack",
}
if not os.environ.get("MATE_FALCON"):
    NOT_RUN[r".* walker=falcon"] = "downloads FALCON, unless MATE_FALCON names its file"


@dataclass(frozen=True)
class Small:
    #: These are appended, so they override the page's own.
    options: str = ""
    #: A pattern that the output must contain.
    prints: str = ""
    exit_codes: tuple[int, ...] = (0,)


_SHORT = "--episodes 1 -o max_cycles=10"
_LEAST_DATASET = "--scale 0.001 --workers 1"
_LEAST_WALKER = "--steps 96 --robots=4 --threads=1"
_LEAST_PIPELINE = (
    "--demonstrations.episodes=2 --detector.rooms=1 --detector.steps=1 --detector.batch_size=2 "
    "--detector.backbone= --workers 1"
)
_MEASURE = r"python -m benchmarks\."

SMALL = {
    r"mate list": Small(prints="BottleRelay"),
    r"mate doctor": Small(prints="simulation +ok"),
    r"mate (view|replay) .*--web": Small(),
    r"mate view .*--out": Small(f"{_SHORT} --fps 5 --width 64", "seed 0: time_limit"),
    r"mate view": Small(_SHORT, "seed 0: time_limit"),
    r"mate replay .*--out": Small("--fps 5 --width 64"),
    r"mate replay": Small(),
    r"python examples/(serve_a_guest|pick_from_floor).py": Small(prints="'is_success': True"),
    # A variant needs a whole, successful episode as its source.
    r"mate collect (BottleHandoff|.* my-store)": Small("--episodes 1", "1 succeeded"),
    r"mate collect .*--ray": Small(_SHORT, "1 new"),
    r"mate collect": Small("--episodes 1 -o max_cycles=100 --workers 1", "1 new"),
    r"mate augment": Small("--variants 1 --workers 1", "1 variant of"),
    r"mate build-dataset --out (dataset|small)": Small(
        f"{_LEAST_DATASET} --task BottleRelay --task BottleHandoff", "4 episodes"
    ),
    r"mate build-dataset": Small(f"{_LEAST_DATASET} --task BottleIntoCart", "2 episodes"),
    r"mate info": Small(prints="BottleRelay"),
    r"mate lineage": Small(prints="-000000"),
    r"mate verify": Small("--workers 1", r"([1-9]) of \1 episodes? verified"),
    r"mate report": Small("--workers 1"),
    r"mate export minari": Small(prints="Wrote 1 episode"),
    r"mate export lerobot .*--obs-mode state": Small(
        "--outcome all --workers 1", "Wrote 1 episode"
    ),
    r"mate export (lerobot|rlds)": Small(
        "--outcome all --workers 1 --image-size 64", "Wrote [12] episode"
    ),
    r"mate export usd": Small("--fps 5", "episode.usdc"),
    r"mate eais": Small(prints="Effective sample size"),
    r"mate train walker .*--from zero": Small(f"{_LEAST_WALKER} --imitation-steps=96", "imitation"),
    r"mate train walker": Small(_LEAST_WALKER, "The walker is in"),
    r"mate train robust-pixels .*--from": Small(_LEAST_PIPELINE, "The trained policy is in"),
    r"mate train robust-pixels": Small(
        f"{_LEAST_PIPELINE} --steps 2 --batch_size=4", "The trained policy is in"
    ),
    r"mate train team-pixels": Small(
        f"{_LEAST_PIPELINE} --demonstrations.episodes=1 --steps 2 --batch_size=4",
        "The trained policy is in",
    ),
    r"mate train .*--task": Small(
        "--demonstrations.episodes=1 --steps 2 --batch_size=4 --workers 1",
        "The trained policy is in",
    ),
    r"mate benchmark check": Small(prints="Confirmed"),
    r"mate benchmark": Small(
        "--task CokeInFridge --episodes 1 --phase-episodes 0 --videos 0 --workers 1", "Wrote"
    ),
    r"mate leaderboard": Small(prints="Wrote"),
    r"mate train": Small("--steps 2 --batch_size=4", "The trained policy is in"),
    r"mate eval": Small(f"{_SHORT} --workers 1 --videos 0", "time_limit"),
    r"mate teleop serve": Small("--host 127.0.0.1 --port 0 --time-limit 1 --json"),
    r"mate teleop join": Small("--scripted 1", "Kept a scripted episode"),
    r"mate deploy standin": Small("--scripted-operator --camera-fps 15 --json"),
    # It fails if the machine is busy, or if the stand-in stands where the page's robot hangs.
    r"mate deploy check": Small(prints="sdk +ok", exit_codes=(0, 1)),
    r"mate deploy run": Small("--trials 1 -o max_cycles=10", "Trial 1"),
    r"mate deploy release": Small("--yes", "It is released|MATE holds no robot"),
    r"ray start": Small("--num-cpus 1 --object-store-memory 100000000", "Ray runtime started"),
    r"ray ": Small(),
    r"lerobot-edit-dataset": Small(),
    r"lerobot-train": Small(
        "--steps=2 --batch_size=4 --num_workers=0 "
        "--policy.dim_model=32 --policy.dim_feedforward=32",
        "effective sample size",
    ),
    r"lerobot-eval": Small(
        """--eval.n_episodes=2 --eval.use_async_envs=false '--env.options={"max_cycles": 10}'""",
        "End of eval",
    ),
    _MEASURE + "experts": Small(f"{_SHORT} --workers 1", "0/1 succeed"),
    _MEASURE + "skills": Small(f"{_SHORT} --workers 1", "0/1 succeed"),
    _MEASURE + "variety": Small("--sources 1 --others 1 --workers 1", ": [01]/1"),
    _MEASURE + "grasp": Small(
        "--tries 1 --slips 1 --slip-seconds 1 --workers 1", "right hand: 1/1"
    ),
    _MEASURE + "walker": Small("--row 5 --workers 1", "moved by 20 N"),
    _MEASURE + "speed": Small(
        "--steps 2 --images 1 --envs 2 --processes 1 --looks 1 --resets 4 "
        "--many-workers 3 --memory-workers 0",
        "fine_images",
    ),
    _MEASURE + "warp speed": Small("--envs 2 --cpu-envs 2 --steps 2", r"\| 2 \| \d+ \|"),
    _MEASURE + "warp experts": Small("--task BottleRelay --seeds 1 --steps 2", "0 of 1 . 1 of 1"),
    _MEASURE + "filament": Small("--seeds 1", "filament, fine, random: image"),
    _MEASURE + "memory": Small(f"{_SHORT} --factor 1", r"\| 1 \| \d+ MB"),
    _MEASURE + "pages replay": Small("--repeats 1", "It opens in"),
    _MEASURE + "pages report": Small("--episodes 30 --repeats 1", "It opens in"),
    _MEASURE + "eais_contrast": Small(prints="Stillest tenth"),
    _MEASURE + "eais_speed": Small("--frames 1000", "numbers a frame"),
    _MEASURE + "eais_study.report": Small(prints=r"\| no-interaction \|"),
    _MEASURE + "eais_study.pauses": Small(prints="pauses in a minute"),
    _MEASURE + "eais_study": Small(
        "--task CokeInFridge --demonstrations 1 --steps 2 --sampler drop-idle "
        "--seed 0 --episodes 1",
        "0 of 1",
    ),
    _MEASURE + "mappo": Small("--iterations 1 --steps 20 --episodes 1", "set_down: 0 of 1"),
    _MEASURE + "robustness.ablation": Small(
        "--steps 1 --episodes 1 --rows random-backbone", ": 0 of 1"
    ),
    _MEASURE + "robustness": Small(f"{_SHORT} --rows clutter --videos 0 --workers 1", ": 0 of 1"),
    _MEASURE + "inference": Small("--calls 2", "A prediction takes"),
    _MEASURE + "rehearsal": Small(_SHORT, ": 0 of 1"),
    _MEASURE + "teleop.in_reach": Small("--trials 1", r"unseen, seed 5: lifted \d of \d"),
    _MEASURE + "teleop.reach": Small("--poses 1", "within 2 cm: 2 of 2"),
    _MEASURE + "teleop.success": Small("--episodes 1 --time-limit 1", r"verified: (\d) of \1"),
    _MEASURE + "teleop.floor_pick": Small("--episodes 1 --time-limit 1", r"verified: (\d) of \1"),
    _MEASURE + "teleop.keyboard": Small("--episodes 1 --time-limit 2", r"after \d+ s"),
    _MEASURE + "teleop.timing": Small(
        "--minutes 0.05 --robots 2 --warm-up-s 2", "the server's load"
    ),
}


def is_run(command):
    return not any(map(command.matches, NOT_RUN))


def small(command):
    """The command's entry in ``SMALL``. A command without one fails the test."""
    entries = [entry for pattern, entry in SMALL.items() if command.matches(pattern)]
    assert entries, f"Add `{command}` to SMALL or to NOT_RUN in tests/docs/sizes.py."
    return entries[0]
