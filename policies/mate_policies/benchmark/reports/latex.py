"""A result as LaTeX tables. They need the package booktabs."""

from collections.abc import Sequence

from mate_policies.benchmark.reports.table import LEGEND, MEAN, seeds_text, suite_table
from mate_policies.benchmark.result import Benchmark

_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)


def _row(cells: Sequence[str]) -> str:
    return "    " + " & ".join(_escaped(cell).replace(" to ", "--") for cell in cells) + r" \\"


def latex(result: Benchmark) -> str:
    """Returns one `table` environment for each suite of the `result`."""
    lines = [r"% Needs \usepackage{booktabs}"]
    for suite_id in result["suites"]:
        title, heading, rows = suite_table(result, suite_id)
        caption = f"{result['name']} on {title}. {LEGEND} with MATE, on {seeds_text(result)}."
        lines += [
            r"\begin{table}",
            r"  \centering\small",
            rf"  \caption{{{_escaped(caption)}}}",
            rf"  \begin{{tabular}}{{l{'r' * (len(heading) - 1)}}}",
            r"    \toprule",
            _row(heading),
        ]
        for number, row in enumerate(rows):
            if number == 0 or row[0] == MEAN:
                lines.append(r"    \midrule")
            lines.append(_row(row))
        lines += [r"    \bottomrule", r"  \end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)
