"""`mate benchmark` and `mate leaderboard`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mate_cli import arguments
from mate_cli.arguments import AsJson, Overwrite, Ray, Workers
from mate_cli.progress import progress
from mate_cli.terminal import complain, count_of, say, say_json, say_table
from mate_data.jobs.executor import Executor
from mate_data.store.whole_file import written_whole
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.tasks.registry import find_task

if TYPE_CHECKING:
    from mate_policies.benchmark.result import Benchmark

_SHOWN_PROBLEMS = 20

app = typer.Typer()


@app.callback(invoke_without_command=True)
def benchmark(
    context: typer.Context,
    policy: Annotated[
        str | None,
        typer.Option(help=f"{arguments.POLICY_HELP} {{task}} in it stands for each task's name."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The result's folder.")] = None,
    suite: Annotated[
        list[str] | None,
        typer.Option(help="paper (the default), all, generalise, partners or scale. Repeatable."),
    ] = None,
    task: Annotated[
        list[str] | None,
        typer.Option(help="Run this task in place of the suites' own. Repeatable."),
    ] = None,
    variation: Annotated[
        list[str] | None,
        typer.Option(help="Run only this variation, such as 'unseen looks'. Repeatable."),
    ] = None,
    episodes: Annotated[int, typer.Option(help="How many evaluation seeds each case runs.")] = 50,
    phase_episodes: Annotated[
        int, typer.Option(help="On how many of them each phase is also run alone.")
    ] = 10,
    seed: arguments.EvaluationSeed = 0,
    agent: arguments.PolicyAgent = None,
    partner: Annotated[
        str | None, typer.Option(help="For the suite partners: a team that was trained apart.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The policy's name in tables.")] = None,
    track: arguments.Track = None,
    cameras: arguments.Cameras = None,
    image_size: arguments.PolicyImageSize = None,
    control_hz: arguments.PolicyRate = None,
    n_action_steps: arguments.ActionSteps = None,
    allow: arguments.Allow = None,
    videos: Annotated[int, typer.Option(help="Film this many failures of each case.")] = 1,
    overwrite: Overwrite = False,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Score a policy on versioned suites, and write JSON, a LaTeX table and an HTML page. Run it
    again to resume.
    """
    if context.invoked_subcommand:
        return
    if policy is None or out is None:
        raise InputError("Give --policy and --out, as in: mate benchmark --policy expert --out DIR")
    from mate_policies.benchmark.entrant import Entrant  # these are slow to import
    from mate_policies.benchmark.protocol import BenchmarkProtocol
    from mate_policies.benchmark.run import run_benchmark
    from mate_policies.benchmark.suites import find_suite

    suites = dict.fromkeys(map(find_suite, suite or ["paper"]))
    tasks = dict.fromkeys(find_task(each).id for each in task or ())
    variations = dict.fromkeys(variation or ())
    protocol = BenchmarkProtocol(
        tuple(suites), tuple(tasks), tuple(variations), seed, episodes, phase_episodes
    )
    observations = arguments.policy_observations(track, cameras, image_size, control_hz)
    entrant = Entrant(policy, agent, partner, observations, allow or (), n_action_steps)
    with progress("Episodes") as report:
        result = run_benchmark(
            entrant,
            protocol,
            out,
            name=name,
            videos=videos,
            overwrite=overwrite,
            executor=Executor(workers, ray),
            report=report,
        )
    if as_json:
        say_json(result)
        return
    _say_tables(result)
    say(f"Wrote benchmark.json, table.tex and index.html in {out}")


def _say_tables(result: "Benchmark") -> None:
    from mate_policies.benchmark.reports.table import LEGEND, seeds_text, suite_table

    for suite_id in result["suites"]:
        table = suite_table(result, suite_id)
        say(table.title)
        say_table([table.heading, *table.rows])
        say()
    say(f"{LEGEND}, on {seeds_text(result)}.")


def _say_problems(folder: Path, problems: list[str]) -> None:
    for problem in problems[:_SHOWN_PROBLEMS]:
        complain(problem)
    complain(f"Rejected: {folder} has {count_of(len(problems), 'problem')}.")


@app.command()
def check(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="From `mate benchmark`.")],
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Simulate a result's episodes again, and confirm or reject its figures. It needs no policy."""
    from mate_policies.benchmark.check import check_benchmark  # slow to import

    with progress("Checking") as report:
        result, episodes, problems = check_benchmark(folder, Executor(workers, ray), report)
    if as_json:
        say_json({"confirmed": not problems, "episodes": episodes, "problems": problems})
    elif problems:
        _say_problems(folder, problems)
    else:
        _say_tables(result)
        say(f"Confirmed by simulating {count_of(episodes, 'episode')} again.")
    if problems:
        raise typer.Exit(1)


def leaderboard(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="From `mate benchmark`.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.md", help="Write the tables here.")
    ] = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    ray: Ray = None,
) -> None:
    """Put results side by side as Markdown, with a table for each suite and track. A result that
    this machine has not confirmed yet is checked first.
    """
    from mate_policies.benchmark.check import check_benchmark  # these are slow to import
    from mate_policies.benchmark.reports import leaderboard

    results = []
    with Executor(workers, ray).kept_open() as executor:
        for folder in {user_path(each).resolve(): each for each in folders}.values():
            with progress(f"Checking {folder}") as report:
                checked = check_benchmark(folder, executor, report, trust_earlier_check=True)
            if checked.problems:
                _say_problems(folder, checked.problems)
                raise typer.Exit(1)
            results.append(checked.result)
    text = leaderboard.leaderboard(results)
    if out is None:
        say(text.rstrip())
        return
    with written_whole(user_path(out), ".md", overwrite) as file:
        file.write(text.encode())
    say(f"Wrote {out}")
