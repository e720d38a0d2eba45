"""Renders the pictures of the tutorials. It needs the `lerobot` extra and Playwright's Chromium.

python docs/tools/make_tutorial_pictures.py
"""

import io
import runpy
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym
from make_pictures import IMAGES, expert_episode
from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

from mate_data import EpisodeStore, JointEpisode, Record
from mate_data.playback.rebuild import source_of, task_of
from mate_data.playback.replay import frames
from mate_envs.rendering.looks.look import sample_look
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer
from mate_envs.scene.room import SCENE_CAMERA
from mate_policies import Checkpoint

ROOT = Path(__file__).parents[2]
HEIGHT = 360
WIDTH = 480
GAP = 6
REPORT_HEIGHT = 780
REPORT_WIDTH = 740
GRASP_LEAD_TICKS = 60  # from an open hand near the bottle to the lift


def render(episode: JointEpisode, t: int, camera: str = SCENE_CAMERA) -> Image.Image:
    """What a camera shows at time step `t`."""
    with closing(Renderer(source_of(episode), RenderOptions(fine=True))) as renderer:
        renderer.pose(*episode.pose(t))
        return Image.fromarray(renderer.rgb(camera, (HEIGHT, WIDTH)))


def save_grid(panels: dict[str, Image.Image], name: str, columns: int = 2) -> None:
    """Save images side by side, each with its label."""
    rows = len(panels) // columns
    size = (columns * (WIDTH + GAP) - GAP, rows * (HEIGHT + GAP) - GAP)
    grid = Image.new("RGB", size, "white")
    for number, (label, panel) in enumerate(panels.items()):
        pen = ImageDraw.Draw(panel)
        pen.text((10, 8), label, "white", font_size=22, stroke_width=2, stroke_fill="black")
        row, column = divmod(number, columns)
        grid.paste(panel, (column * (WIDTH + GAP), row * (HEIGHT + GAP)))
    grid.save(IMAGES / name, quality=85)


def milestone_times(episode: JointEpisode) -> dict[str, int]:
    """The time step at which each milestone is reached."""
    return {event.object: event.tick for event in episode.events if event.kind == "milestone"}


def scene_panels(episode: JointEpisode, times: dict[str, int]) -> dict[str, Image.Image]:
    """The scene at each named time step."""
    return {f"{name}, {t / 50:.0f} s": render(episode, t) for name, t in times.items()}


def run_and_record() -> None:
    """The milestones of Bottle Relay, the receiver's cameras, and a frame of the video."""
    episode = expert_episode("BottleRelay")
    times = milestone_times(episode)
    save_grid(scene_panels(episode, times), "tutorial_milestones.jpg")

    t = times["lifted_by_receiver"] - GRASP_LEAD_TICKS
    cameras = ("head", "head_wide", "right_wrist")
    views = {camera: render(episode, t, f"robot_1/{camera}") for camera in cameras}
    save_grid(views, "tutorial_cameras.jpg", columns=3)

    office = sample_look(look_config("office"), task_of(episode), seed=0)
    (frame,) = frames(episode, [t], look=office)
    Image.fromarray(frame).save(IMAGES / "tutorial_replay.jpg", quality=85)


def report() -> None:
    """The report of three episodes in a browser: its top, and its list."""
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        for arguments in (
            "collect BottleRelay --episodes 3 --out my-store",
            "report my-store --out report.html",
        ):
            command = [sys.executable, "-m", "mate_cli", *arguments.split()]
            subprocess.run(command, cwd=folder, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": REPORT_WIDTH, "height": REPORT_HEIGHT})
        page.goto(Path(folder, "report.html").as_uri())
        page.wait_for_selector("article")
        overview = page.screenshot()
        page.click("#skip")
        episodes = page.screenshot()
    picture = Image.new("RGB", (2 * REPORT_WIDTH + GAP, REPORT_HEIGHT), "white")
    picture.paste(Image.open(io.BytesIO(overview)), (0, 0))
    picture.paste(Image.open(io.BytesIO(episodes)), (REPORT_WIDTH + GAP, 0))
    picture.save(IMAGES / "tutorial_report.jpg", quality=70)


def train_and_score() -> None:
    """The reference policy at work, with the images that it receives."""
    policy = Checkpoint(ROOT / "policies/bottle-relay-pixels")
    with TemporaryDirectory() as folder:
        env = Record(gym.make("mate_envs/BottleRelay-v0", **policy.env_options), folder)
        observation, _ = env.reset(seed=2**32)  # evaluation seed 0
        policy.reset(0)
        seen = []
        done = False
        while not done:
            seen.append(observation["pixels"]["head"])
            observation, _, terminated, truncated, _ = env.step(policy.act(observation))
            done = terminated or truncated
        (episode,) = EpisodeStore(folder)

    ticks_per_step = 50 // policy.control_hz
    times = milestone_times(episode)
    moments = {
        "grasping": times["lifted_by_receiver"] - GRASP_LEAD_TICKS,
        "placing": times["delivered"] - GRASP_LEAD_TICKS,
    }
    panels = {}
    for label, t in moments.items():
        step = t // ticks_per_step
        inset = Image.fromarray(seen[step])
        panels[label] = render(episode, step * ticks_per_step)
        panels[label].paste(inset, (WIDTH - inset.width - GAP, HEIGHT - inset.height - GAP))
    save_grid(panels, "tutorial_policy.jpg")


def write_a_task() -> None:
    """The start and the milestones of the tutorial's task."""
    runpy.run_path(str(ROOT / "examples/serve_a_guest.py"))
    episode = expert_episode("ServeAGuest")
    times = {"start": 0, **milestone_times(episode)}
    save_grid(scene_panels(episode, times), "tutorial_task.jpg")


if __name__ == "__main__":
    run_and_record()
    write_a_task()
    report()
    train_and_score()
