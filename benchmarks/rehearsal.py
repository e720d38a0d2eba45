"""The reference policy through the real robot's environment and the stand-in, in real time.

    python -m benchmarks.rehearsal --walking builtin --out DIR

It needs two idle cores. Each trial has a new stand-in, with errors of its own. Run it again to
resume.
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import gymnasium

from deploy_g1.client import connection
from deploy_g1.client.trials import run_trials
from mate_cli.arguments import named_values
from mate_data import Record
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_policies.drivers.real import RealPolicy
from mate_policies.evaluation.statistics import wilson

REFERENCE = Path(__file__).parent.parent / "policies/bottle-relay-pixels"


@contextmanager
def standin(seed, arguments):
    """Start a stand-in, and wait until it is ready."""
    command = [sys.executable, "-m", "mate_cli", "deploy", "standin", "BottleRelay", "--json"]
    command += ["--model-error", "--scripted-operator", "--camera-fps", "15"]
    command += ["--seed", str(EVALUATION_SEEDS[seed])]
    command += ["--latency-ms", str(arguments.latency_ms)]
    command += ["--look", arguments.look]
    command += ["--mode-machine", str(arguments.mode_machine)]
    if arguments.walking == "lowlevel":
        command.append("--hanging")
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.terminate()


def run_trial(policy, arguments):
    """Run and record one trial. Returns the settings of the robot, which is left holding."""
    options = {
        "interface": "lo",
        "walking": arguments.walking,
        "motor_latency_ms": arguments.latency_ms + 5,
        **named_values(arguments.option),
    }
    env = gymnasium.make(
        "deploy_g1:deploy_g1/G1Real-v0", task="BottleRelay", **policy.env_options, **options
    )
    driver = policy.driver
    with closing(Record(env, arguments.out / "store", {"robot_1": driver.describe()})):
        policy.prepare(env)
        list(run_trials(env.unwrapped, driver.reset, driver.chunk, policy.every, 1, print))
    return env.unwrapped.settings


def rehearse(policy, seed, arguments):
    """Returns the outcome of one trial by the task's rules, with the stand-in's own counts."""
    with standin(seed, arguments) as robot:
        settings = run_trial(policy, arguments)
        print("status\npress L2+B", file=robot.stdin, flush=True)
        events = {}  # the stand-in may answer before it has seen the trial end
        while not {"trial", "status"} <= events.keys():
            event = json.loads(robot.stdout.readline())
            events.setdefault(event["event"], event)
        connection.release(settings)
        while connection.status(settings):  # or else it would still damp the next stand-in
            time.sleep(0.1)
    status = events["status"]
    return events["trial"] | {
        "seed": seed,
        "lost_s": round(status["lost_s"], 2),
        "rejected": status["rejected"],
        "strained": status["strained"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walking", required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--policy", default=str(REFERENCE))
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0, help="the first evaluation seed")
    parser.add_argument("--mode-machine", type=int, default=5, help="6 has a locked waist")
    parser.add_argument("--look", default="plain", help="the stand-in's room")
    parser.add_argument("--latency-ms", type=float, default=40)
    parser.add_argument("--n-action-steps", type=int, help="as in mate deploy run")
    parser.add_argument(
        "--option", "-o", action="append", metavar="NAME=VALUE", help="as in mate deploy run"
    )
    arguments = parser.parse_args()
    policy = RealPolicy(arguments.policy, ["walker"], arguments.n_action_steps)
    condition = f"{arguments.walking}-{arguments.mode_machine}-{Path(arguments.look).stem}"
    results = []
    for seed in range(arguments.seed, arguments.seed + arguments.episodes):
        file = arguments.out / f"{condition}-{seed}.json"
        if not file.exists():
            result = rehearse(policy, seed, arguments)
            file.write_text(json.dumps(result))
        results.append(json.loads(file.read_text()))
        print(results[-1], flush=True)
    successes = sum(each["is_success"] for each in results)
    low, high = wilson(successes, len(results))
    print(f"{arguments.walking}: {successes} of {len(results)} ({low:.0%} to {high:.0%})")


if __name__ == "__main__":
    main()
